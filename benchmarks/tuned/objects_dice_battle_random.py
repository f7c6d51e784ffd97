"""Tuned Numba version of dice_battle_random. Top two dice in registers. Same random stream only because the state is copied through Numba's private _helperlib."""

# %%
import random

random.seed(2024)

# %% once
import numba
import numpy as np
from numba import _helperlib


@numba.njit
def top_two(n):
    hi = lo = 0
    for _ in range(n):
        v = random.randint(1, 6)
        hi, lo = max(hi, v), max(lo, min(hi, v))
    return hi, lo


@numba.njit
def count_wins(start_a, start_d, trials):
    wins = 0
    for _ in range(trials):
        a, d = start_a, start_d
        while a > 1 and d > 0:
            a1, a2 = top_two(min(3, a - 1))
            d1, d2 = top_two(min(2, d))
            lost = np.int64(a1 > d1)
            fought = 1
            if a2 > 0 and d2 > 0:
                lost += np.int64(a2 > d2)
                fought = 2
            a, d = a - (fought - lost), d - lost
        wins += d == 0
    return wins


def win_rate(attackers, defenders, trials):
    version, state, gauss = random.getstate()
    ptr = _helperlib.rnd_get_py_state_ptr()
    _helperlib.rnd_set_state(ptr, (state[-1], list(state[:-1])))
    wins = count_wins(attackers, defenders, trials)
    index, words = _helperlib.rnd_get_state(ptr)
    random.setstate((version, tuple(words) + (index,), gauss))
    return wins / trials


# %% timed
result = [win_rate(a, 10, 6000) for a in (6, 9, 12, 15)]

"""Monte Carlo odds for a dice battle board game using the seeded random module and small sorted lists."""

# %%
import random

random.seed(2024)


# %% jit
def roll(n):
    return sorted([random.randint(1, 6) for _ in range(n)], reverse=True)


def battle(attackers, defenders):
    while attackers > 1 and defenders > 0:
        attack = roll(min(3, attackers - 1))
        defence = roll(min(2, defenders))
        for a, d in zip(attack, defence):
            if a > d:
                defenders -= 1
            else:
                attackers -= 1
    return defenders == 0


def win_rate(attackers, defenders, trials):
    wins = 0
    for _ in range(trials):
        if battle(attackers, defenders):
            wins += 1
    return wins / trials


# %% timed
result = [win_rate(a, 10, 6000) for a in (6, 9, 12, 15)]

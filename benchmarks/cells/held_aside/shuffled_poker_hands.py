"""How often does a hand hold a pair, or a flush? Shuffles a deck of tuples, with `match`."""

# %%
import random

dealer = random.Random(10)
deck = [(rank, suit) for rank in range(2, 15) for suit in "CDHS"]

# %% jit timed
pairs = flushes = better = 0
for deal in range(18_000):
    dealer.shuffle(deck)
    hand = deck[:5]
    match len({rank for rank, suit in hand}):
        case 5:
            flushes += len({suit for rank, suit in hand}) == 1
        case 4:
            pairs += 1
        case _:
            better += 1
result = (pairs, flushes, better)

"""Will the savings last? Years of random returns and mishaps, from `random`."""

# %%
import random

random.seed(9)

# %% jit timed
broke = 0
finals = []
for life in range(9000):
    money = 500_000
    for year in range(30):
        money = money * (1 + random.gauss(0.05, 0.12)) - random.randint(25, 35) * 1000
        if random.random() < 0.05:
            money -= random.choice([5000, 20_000, 60_000])
        if money <= 0:
            broke += 1
            break
    finals.append(money)
result = (broke, sorted(finals)[len(finals) // 2], random.random())

"""The commonest words of a text, and its anagrams: strings, a Counter and a defaultdict."""

# %%
import random
from collections import Counter, defaultdict

random.seed(4)
words = ["".join(random.choices("etaoinsr", k=random.randint(2, 6))) for _ in range(3000)]
lines = [" ".join(random.choices(words, k=12)).capitalize() + "." for _ in range(22_000)]

# %% jit timed
counts = Counter()
anagrams = defaultdict(set)
for line in lines:
    for word in line.lower().split():
        word = word.strip(".,")
        counts[word] += 1
        anagrams["".join(sorted(word))].add(word)
result = ([n for word, n in counts.most_common(10)], max(len(group) for group in anagrams.values()))

"""Tokenise reviews, drop stop words and rank the commonest bigrams with defaultdict and a sort key."""

# %%
import random
from collections import defaultdict

random.seed(23)
vocab = ["".join(random.choices("etaoinshrdlu", k=random.randint(2, 8))) for _ in range(1500)]
stop_words = set(vocab[:8])
forms = [f for v in vocab for f in (v, v.title(), v + ",", v + ".")]
stream = random.choices(forms, weights=[1 / (1 + i // 4) for i in range(len(forms))], k=170_000)
reviews = [" ".join(stream[i : i + 40]) for i in range(0, len(stream) - 40, 5)]


# %% jit
def tokenize(text):
    words = [w.strip(".,!?") for w in text.lower().split()]
    return [w for w in words if w and w not in stop_words]


def top_bigrams(docs, n=25):
    counts = defaultdict(int)
    for doc in docs:
        tokens = tokenize(doc)
        for first, second in zip(tokens, tokens[1:]):
            counts[first, second] += 1
    ranked = sorted(counts.items(), key=lambda kv: (-kv[1], kv[0]))
    return [(" ".join(pair), count) for pair, count in ranked[:n]]


# %% timed
result = top_bigrams(reviews)

"""Tuned Numba version of word_bigrams. ASCII bytes, words packed in 64-bit keys (so at most 8 letters), open-addressed table; encoding is timed."""

# %%
import random

random.seed(23)
vocab = ["".join(random.choices("etaoinshrdlu", k=random.randint(2, 8))) for _ in range(1500)]
stop_words = set(vocab[:8])
forms = [f for v in vocab for f in (v, v.title(), v + ",", v + ".")]
stream = random.choices(forms, weights=[1 / (1 + i // 4) for i in range(len(forms))], k=170_000)
reviews = [" ".join(stream[i : i + 40]) for i in range(0, len(stream) - 40, 5)]

# %% once
import numba
import numpy as np


@numba.njit
def word_slot(table, key):
    slot = np.int64((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(50))
    while table[slot] != 0 and table[slot] != key:
        slot = (slot + 1) & 0x3FFF
    return slot


@numba.njit
def count_bigrams(text, stop_keys):
    table, ids = np.zeros(1 << 14, np.uint64), np.full(1 << 14, -1)
    keys, counts = np.zeros(2048, np.uint64), np.zeros((2048, 2048), np.int32)
    for key in stop_keys:
        table[word_slot(table, key)] = key
    key, prev, n_words = np.uint64(0), -1, 0
    for ch in text:
        if ch >= 65:
            key = (key << np.uint64(8)) | np.uint64(ch | 32)
        elif ch <= 32:
            if key != 0:
                slot = word_slot(table, key)
                if table[slot] == 0:
                    if n_words == len(keys):
                        raise ValueError("vocabulary too large")
                    table[slot], ids[slot], keys[n_words] = key, n_words, key
                    n_words += 1
                if ids[slot] >= 0:
                    if prev >= 0:
                        counts[prev, ids[slot]] += 1
                    prev = ids[slot]
            key = np.uint64(0)
            if ch == 10:
                prev = -1
    return keys[:n_words], counts


def top_bigrams(docs, n=25):
    text = np.frombuffer(("\n".join(docs) + "\n").encode(), np.uint8)
    stop_keys = np.array([int.from_bytes(s.encode(), "big") for s in stop_words], np.uint64)
    keys, counts = count_bigrams(text, stop_keys)
    words = [k.to_bytes(8, "big").lstrip(b"\0").decode() for k in keys.tolist()]
    used = np.flatnonzero(counts.ravel() > 0)
    values = counts.ravel()[used]
    keep = values >= np.partition(values, -n)[-n]
    ranked = sorted(
        (-c, words[p // 2048], words[p % 2048])
        for p, c in zip(used[keep].tolist(), values[keep].tolist())
    )
    return [(a + " " + b, -c) for c, a, b in ranked[:n]]


# %% timed
result = top_bigrams(reviews)

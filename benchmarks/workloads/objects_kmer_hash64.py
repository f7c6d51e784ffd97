"""MinHash sketch of DNA k-mers with a 64-bit string hash and mixer written with Python ints and a mask."""

# %%
import random

random.seed(99)
genome = "".join(random.choices("ACGT", k=90_000))
MASK64 = 0xFFFFFFFFFFFFFFFF


# %% jit
def fnv1a(text):
    h = 0xCBF29CE484222325
    for ch in text:
        h = ((h ^ ord(ch)) * 0x100000001B3) & MASK64
    return h


def mix(h, seed):
    h = (h + seed * 0x9E3779B97F4A7C15) & MASK64
    h = ((h ^ (h >> 31)) * 0xD6E8FEB86659FD93) & MASK64
    return h ^ (h >> 29)


def minhash(seq, k, n_hashes):
    sketch = [MASK64] * n_hashes
    for i in range(len(seq) - k + 1):
        h = fnv1a(seq[i : i + k])
        for s in range(n_hashes):
            value = mix(h, s)
            if value < sketch[s]:
                sketch[s] = value
    return sketch


# %% timed
result = minhash(genome, 21, 16)

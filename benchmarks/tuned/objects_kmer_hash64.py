"""Tuned Numba version of kmer_hash64. Bytes in place of str and every constant cast to uint64."""

# %%
import random

random.seed(99)
genome = "".join(random.choices("ACGT", k=90_000))
MASK64 = 0xFFFFFFFFFFFFFFFF

# %% once
import numba
import numpy as np

u64 = np.uint64


@numba.njit
def sketch_bytes(seq, k, n_hashes):
    sketch = np.full(n_hashes, u64(0xFFFFFFFFFFFFFFFF))
    for i in range(len(seq) - k + 1):
        h = u64(0xCBF29CE484222325)
        for j in range(k):
            h = (h ^ u64(seq[i + j])) * u64(0x100000001B3)
        for s in range(n_hashes):
            v = h + u64(s) * u64(0x9E3779B97F4A7C15)
            v = (v ^ (v >> u64(31))) * u64(0xD6E8FEB86659FD93)
            sketch[s] = min(sketch[s], v ^ (v >> u64(29)))
    return sketch


def minhash(seq, k, n_hashes):
    return sketch_bytes(np.frombuffer(seq.encode(), np.uint8), k, n_hashes).tolist()


# %% timed
result = minhash(genome, 21, 16)

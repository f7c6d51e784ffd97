"""Finds the open reading frames of a genome: slices of a string, a table of codons and a generator."""

# %%
import itertools
import random

random.seed(5)
dna = "".join(random.choices("ACGT", k=1_200_000))
codons = ["".join(letters) for letters in itertools.product("TCAG", repeat=3)]
table = dict(zip(codons, "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"))


# %% jit timed
def proteins(sequence, frame):
    protein = ""
    for i in range(frame, len(sequence) - 2, 3):
        acid = table[sequence[i : i + 3]]
        if acid == "*":
            if len(protein) >= 30:
                yield protein
            protein = ""
        elif protein or acid == "M":
            protein += acid


lengths = [len(protein) for frame in range(3) for protein in proteins(dna, frame)]
result = (len(lengths), max(lengths))

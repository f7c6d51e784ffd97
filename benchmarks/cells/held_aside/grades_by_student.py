"""Weighted grades of a school's students: `itertuples`, a dictionary of lists and `bisect`."""

# %%
import bisect

import numpy as np
import pandas as pd

rng = np.random.default_rng(8)
n = 130_000
marks = pd.DataFrame(
    {
        "student": rng.integers(0, 9000, n),
        "score": rng.uniform(30, 100, n),
        "credits": rng.integers(1, 5, n),
    }
)

# %% jit timed
by_student = {}
for row in marks.itertuples():
    by_student.setdefault(row.student, []).append((row.score, row.credits))
grades = [0] * 5
for student, taken in by_student.items():
    mean = sum(score * credits for score, credits in taken) / sum(
        credits for score, credits in taken
    )
    grades[bisect.bisect([58, 62, 66, 70], mean)] += 1
result = grades

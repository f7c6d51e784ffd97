"""Cleans a thermometer's log: generators that feed each other, and `try` around `float`."""

# %%
import math

log = ["n/a" if i % 211 == 0 else f"{20 + 5 * math.sin(i / 300):.2f}" for i in range(600_000)]


# %% jit timed
def readings(lines):
    for line in lines:
        try:
            yield float(line)
        except ValueError:
            continue


def smoothed(values, weight):
    level = None
    for value in values:
        level = value if level is None else weight * value + (1 - weight) * level
        yield level


warm = sum(1 for level in smoothed(readings(log), 0.1) if level > 23)
result = (warm, max(smoothed(readings(log), 0.01)))

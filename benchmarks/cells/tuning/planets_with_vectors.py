"""A planet's orbit, with a class for vectors: operators, a property and a dataclass."""

# %%
from dataclasses import dataclass


# %% jit timed
@dataclass
class Vector:
    x: float
    y: float

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor)

    @property
    def length(self):
        return (self.x**2 + self.y**2) ** 0.5


position = Vector(1.0, 0.0)
velocity = Vector(0.0, 1.1)
farthest = 0
for step in range(130_000):
    pull = position * (-1 / position.length**3)
    velocity = velocity + pull * 0.001
    position = position + velocity * 0.001
    farthest = max(farthest, position.length)
result = (position.x, position.y, farthest)

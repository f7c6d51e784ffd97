"""Damped balls bouncing in a box, written with a Vec class, operator overloading and a dataclass."""

# %%
import random
from dataclasses import dataclass

random.seed(31)
initial = [
    (
        random.uniform(1, 9),
        random.uniform(3, 9),
        random.uniform(-3, 3),
        random.uniform(-3, 3),
        random.uniform(0.5, 2),
    )
    for _ in range(600)
]


# %% jit
class Vec:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __mul__(self, k):
        return Vec(self.x * k, self.y * k)

    def length(self):
        return (self.x**2 + self.y**2) ** 0.5


@dataclass
class Ball:
    pos: Vec
    vel: Vec
    mass: float
    bounces: int = 0

    def step(self, dt, gravity):
        drag = self.vel * (-0.02 * self.vel.length() / self.mass)
        self.vel = self.vel + (gravity + drag) * dt
        self.pos = self.pos + self.vel * dt
        if self.pos.y < 0:
            self.pos.y = -self.pos.y
            self.vel.y *= -0.9
            self.bounces += 1
        if not 0 <= self.pos.x <= 10:
            self.vel.x = -self.vel.x
            self.bounces += 1


def simulate(initial, steps, dt=0.005):
    balls = [Ball(Vec(x, y), Vec(vx, vy), m) for x, y, vx, vy, m in initial]
    gravity = Vec(0.0, -9.81)
    for _ in range(steps):
        for ball in balls:
            ball.step(dt, gravity)
    energy = sum(b.mass * (0.5 * b.vel.length() ** 2 + 9.81 * b.pos.y) for b in balls)
    return energy, [b.bounces for b in balls]


# %% timed
result = simulate(initial, 480)

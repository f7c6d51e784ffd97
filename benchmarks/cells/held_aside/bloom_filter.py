"""The rate of false alarms of a Bloom filter over user names: a class, strings and a 64-bit hash."""

# %%
names = [f"user{i * 7919}" for i in range(24_000)]


# %% jit timed
class Bloom:
    def __init__(self, size):
        self.bits = [False] * size

    def places(self, text):
        h = 14695981039346656037
        for letter in text:
            h = ((h ^ ord(letter)) * 1099511628211) % 2**64
        return [(h + k * (h >> 32)) % len(self.bits) for k in range(4)]

    def add(self, text):
        for place in self.places(text):
            self.bits[place] = True

    def has(self, text):
        return all(self.bits[place] for place in self.places(text))


bloom = Bloom(150_001)
for name in names:
    bloom.add(name)
result = sum(bloom.has(name + ending) for name in names for ending in "xy")

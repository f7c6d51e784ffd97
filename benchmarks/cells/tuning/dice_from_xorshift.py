"""Is a home-made generator fair? Rolls a die with xorshift64*, and counts the faces."""

# %%
MASK = (1 << 64) - 1

# %% jit timed
state = 88172645463325252
faces = [0] * 6
for roll in range(400_000):
    state ^= state >> 12
    state ^= (state << 25) & MASK
    state ^= state >> 27
    number = (state * 2685821657736338717) & MASK
    faces[number % 6] += 1
result = (faces, str(state))

"""Counts the primes among some 18-digit numbers: modular powers and products."""

# %%
start = 10**18


# %% jit timed
def is_prime(n):
    d = n - 1
    r = 0
    while d % 2 == 0:
        d //= 2
        r += 1
    for a in (2, 3, 5, 7, 11, 13, 17, 19, 23):
        x = pow(a, d, n)
        if x == 1 or x == n - 1:
            continue
        for _ in range(r - 1):
            x = x * x % n
            if x == n - 1:
                break
        else:
            return False
    return True


count = 0
for n in range(start + 1, start + 30_000, 2):
    if is_prime(n):
        count += 1
result = count

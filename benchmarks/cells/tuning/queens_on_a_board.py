"""Counts the ways to place queens on a chessboard: recursion over sets."""

# %%
size = 10


# %% jit timed
def place(row, columns, rising, falling):
    if row == size:
        return 1
    ways = 0
    for column in range(size):
        if column in columns or row + column in rising or row - column in falling:
            continue
        ways += place(
            row + 1, columns | {column}, rising | {row + column}, falling | {row - column}
        )
    return ways


result = [place(0, set(), set(), set()) for repeat in range(4)]

"""Source text for the numbers and arrays that generated programs start from."""

SMALL = ["0", "1", "2", "3", "5", "7", "-1", "-2", "-4"]
HUGE = [str(n) for n in (2**63 - 1, -(2**63), 2**63 - 4, 2**62, -(2**62), 2**53 + 1, 2**32, 2**63)]
FLOATS = ["0.5", "1.5", "-2.25", "0.1", "3.0", "1.0", "-0.75"]
ODD_FLOATS = ["0.0", "-0.0", "1e308", "5e-324", "math.inf", "math.nan", "9007199254740992.0"]
INT_DTYPES = ["int64", "int64", "int64", "int32", "int16", "int8", "uint8", "uint32", "uint64"]
FLOAT_DTYPES = ["float64"] * 5 + ["float32", "float32", "float16", "complex128", "complex64"]


def weighted(rng, *pairs):
    """Picks from (weight, choice) pairs, and calls the choice if it is a function."""
    (choice,) = rng.choices([choice for _, choice in pairs], [weight for weight, _ in pairs])
    return choice() if callable(choice) else choice


def integer(rng):
    return weighted(
        rng,
        (20, rng.choice(SMALL)),
        (2, rng.choice(HUGE)),
        (1, rng.choice(["True", "False"])),
        (2, f"np.{rng.choice(INT_DTYPES)}({rng.choice([0, 1, 3, 100, 127])})"),
    )


def real(rng):
    return weighted(
        rng,
        (20, rng.choice(FLOATS)),
        (2, rng.choice(ODD_FLOATS)),
        (4, rng.choice(SMALL)),
        (0.5, "(1.5-2j)"),
        (3, f"np.{rng.choice(FLOAT_DTYPES)}({rng.choice(FLOATS)})"),
    )


def vector(rng, dtypes, length):
    """Its base is three times as long, so that other views can overlap it."""
    values = f"(np.arange({3 * length}) * {rng.choice([3, 5, 7])} % 11 - {rng.choice([0, 0, 4])})"
    dtype = rng.choice(dtypes)
    scale = " * 0.75" if dtype.startswith(("float", "complex")) else ""
    part = rng.choice([f":{length}"] * 4 + ["::3", f"{length - 1}::-1", f"1:{length + 1}"])
    return f"({values}{scale}).astype(np.{dtype})[{part}]"


def matrix(rng, dtypes, rows, columns):
    def whole(m, n):
        values = f"(np.arange({m * n}) * 7 % 13 - 3)"
        return f"{values}.astype(np.{rng.choice(dtypes)}).reshape({m}, {n})"

    return weighted(
        rng,
        (4, whole(rows, columns)),
        (1, f"{whole(columns, rows)}.T"),
        (1, f"{whole(rows, columns + 2)}[:, 1:-1]"),
        (1, f"{whole(rows, 2 * columns)}[::-1, ::2]"),
    )

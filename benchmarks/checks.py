"""A time counts only if the answer is right."""

import numpy as np


def assert_agrees(actual, expected, label, exactly=False):
    """Shapes and dtypes are equal. Floats may differ by what regrouping does to their precision."""
    if isinstance(expected, dict):
        assert list(actual) == list(expected), f"{label}: the keys differ"
        actual, expected = list(actual.values()), list(expected.values())
    if isinstance(expected, tuple):
        for part, wanted in zip(actual, expected, strict=True):
            assert_agrees(part, wanted, label, exactly)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    if exactly or expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, err_msg=label, strict=True)
        return
    assert np.isfinite(expected).all(), f"{label}: the expected result is not finite"
    tolerance = 1e-4 if expected.dtype == np.float32 else 1e-9
    # An element that cancels to nearly nothing keeps the error of its typical terms.
    floor = tolerance * np.abs(expected).mean()
    np.testing.assert_allclose(actual, expected, tolerance, floor, err_msg=label, strict=True)


def assert_no_internal_errors(label):
    """A bug in the compiler gives Python's answer, so only the count can show it."""
    import jupyter_jit

    assert not jupyter_jit.stats()["internal_errors"], f"{label}: the compiler failed"

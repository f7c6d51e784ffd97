"""Hashes and modular products stay native, though they pass through more than 63 bits."""

import pytest

from tests.runtime.harness import native, partly_native

SETUP = "MASK, TURN, h, m, kept = 2**64 - 1, 2**64, 7, 10**18 + 9, [2**63, -1]\n"


@pytest.mark.parametrize(
    "body",
    [
        "h = ((h ^ i) * 1099511628211) & 0xFFFFFFFFFFFFFFFF; kept[0] = min(h, kept[0])",
        "h ^= h << 13; h &= MASK; h ^= h >> 7; x = h / TURN, h % 6, h > kept[1]",
        "h = (h * 0x9E3779B97F4A7C15 + i) % TURN",
        "h = (h * h - i) % m; x = pow(h, m - 2, m)",
    ],
)
def test_large_values_on_the_way_to_a_small_one_are_native(body):
    native(f"{SETUP}for i in range(300):\n    {body}")


def test_a_small_modulus_learns_that_its_products_overflow():
    script = "h = 1\nfor i in range(20_000):\n    h = (h + i) * 6364136223846793005 % 1009"
    assert partly_native(script).count("side_exits") < 10_000


def test_a_modulus_of_zero_raises():
    script = f"{SETUP}for i in range(9, -1, -1):\n    h = (h + 5) * MASK % i"
    partly_native(script, raises=ZeroDivisionError)


def test_a_format_that_is_a_word():
    partly_native(f"{SETUP}for i in range(9):\n    h = h * MASK % m; text = f'{{h:x}} {{i:d}}'")

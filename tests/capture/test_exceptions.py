"""A handler that keeps being reached is compiled, unless it needs its exception."""

import pytest

from tests.runtime.harness import native, partly_native, programs

COMPILED = """
## division by zero, with else and finally
def f(n):
    total, errors, clean, exits = 0.0, 0, 0, 0
    for i in range(n):
        try:
            total += 1.0 / (i % 5)
            if i == 301:
                break
        except ZeroDivisionError:
            errors += 1
            continue
        else:
            clean += 1
        finally:
            exits += 1
    return total, errors, clean, exits
result = f(400)

## an index, at top level and with a name that is not used
a, out, error = np.arange(6.0), np.ones(300), "from before"
for i in range(300):
    try:
        out[i] = a[i % 9]
    except (KeyError, LookupError) as error:
        out[i] = -1

## through an inlined call and an inner handler that does not match
def inverse(x):
    try:
        return math.log(x)
    except ZeroDivisionError:
        return 0.0
out = []
for i in range(300):
    try:
        out.append(inverse(i % 4))
    except ValueError:
        out.append(None)

## the user's own class, raised again
class Odd(ValueError):
    pass
def halve(n):
    if n % 2:
        raise Odd("not even", n)
    return n // 2
def f(n):
    total = seen = 0
    for i in range(n):
        try:
            try:
                total += halve(i)
            except Odd:
                seen += 1
                raise
        except ValueError:
            total -= 1
    return total, seen
result = f(300)

## assert, and a handler that returns
def checked(n):
    try:
        assert n % 3
    except AssertionError:
        return -1
    return n
total = 0
for i in range(300):
    total += checked(i)

## what runs out, is missing, or is too large
def f(n):
    total, seen = 0, {0: 0}
    for i in range(n):
        stack, items = [1, i], iter(range(i % 3))
        try:
            total += stack.index(i % 2) + next(items) + math.exp(200 * (i % 5)) + seen.pop(i % 4)
            while True:
                total += stack.pop()
        except (IndexError, StopIteration):
            total += 1
        except (KeyError, OverflowError, ValueError):
            seen[i % 4] = i
    return total
result = f(300)

## out of an inner loop
xs, total = [1, 2, 3], 0
for i in range(200):
    try:
        for j in range(i % 6):
            total += xs[j]
    except:
        total += 100
"""


@pytest.mark.parametrize(**programs(COMPILED))
def test_a_busy_handler_is_compiled(script):
    session = partly_native(script)
    assert session.count("side_exits") < 15
    assert "python-call" not in session.kinds()


LEFT_TO_PYTHON = """
## it uses the exception
seen = []
for i in range(40):
    try:
        x = 1 // (i % 3)
    except ZeroDivisionError as error:
        seen.append((str(error), error.__traceback__.tb_lineno))

## it calls something that looks
import sys
seen = []
for i in range(40):
    try:
        x = 1 // (i % 3)
    except ZeroDivisionError:
        seen.append(repr(sys.exception()))

## it could fail after a side effect
seen, big = [], 1
for i in range(300):
    try:
        x = 1 // (i % 3)
    except ZeroDivisionError:
        seen.append(i)
        big *= 2

## its class has code of its own
made = []
class Loud(Exception):
    def __init__(self):
        made.append(1)
for i in range(40):
    try:
        if i % 3 == 0:
            raise Loud()
    except Loud:
        pass
"""


@pytest.mark.parametrize(**programs(LEFT_TO_PYTHON))
def test_a_handler_that_needs_its_exception_is_pythons(script):
    partly_native(script)


def test_an_error_in_a_compiled_handler_has_its_context():
    session = partly_native(
        """
        xs, total = [1] * 100, 0
        for i in range(200):
            try:
                total += 1 // (i % 2)
            except ZeroDivisionError:
                total += xs[i]
        """,
        raises=IndexError,
    )
    assert session.count("side_exits") < 10
    assert "ZeroDivisionError" in session.error[3]


def test_a_rare_raise_costs_not_even_its_message():
    native(
        """
        def f(n):
            for i in range(n):
                assert i < n, f"{i} is too large"
                if i < 0:
                    raise ValueError(f"negative: {i}")
        f(50)
        """
    )


def test_del_of_a_global():
    native(
        """
        kept = 1
        for i in range(5):
            temporary = i
            if i == 2:
                del kept
            del temporary
        """
    )

"""Programs to stop and resume. Each is module code that defines `f`, which takes no arguments.

A program that ends in an exception has its traceback compared too.
"""

_PRELUDE = """\
log = []
class Box:
    def __init__(self, value=0): self.value = value
    def add(self, x, scale=1): self.value += x * scale; return self
    def __enter__(self): log.append("enter"); return self
    def __exit__(self, kind, *_): log.append(kind); return kind is KeyError
    def __bool__(self): log.append("bool"); return self.value % 2 == 1
    def __lt__(self, other): return Box(self.value + other)
    def __repr__(self): return f"Box({self.value})"
def show(*args, **kwargs): return args, kwargs
def fail(x): raise ValueError(x)
"""

_SOURCE = """
# nested loops
def f():
    total = 0
    for i in range(3):
        for j in range(3):
            if j > i: break
            if j == 1: continue
            total += i * j + -i + +j + ~j
        else:
            total += 100
    return total

# return from nested loops
def f():
    for i in range(3):
        for j, k in zip("ab", (1, 2)):
            if i + k == 3:
                return i, j

# while loops
def f():
    i = n = 0
    while i < 4 and n is not None:
        i += 1
        if i == 2: continue
        n += i
    else:
        n = -n
    while True:
        i -= 1
        while True:
            n += 1
            if n % 2: break
        if not i: break
    return i, n

# loop first
def g(n, step):
    while True:
        step(n)
        n -= 1
        if n < 0: return n
def f(): return g(2, log.append)

# while with try at the top
def f():
    items, got = [1, 0, 2], []
    pop = items.pop
    while True:
        try:
            got.append(1 / pop())
        except ZeroDivisionError:
            continue
        except IndexError:
            break
    return got

# try
def f():
    for i in range(4):
        before = i
        try:
            before = -i
            x = 6 // (i - 1)
            before = None
            if i == 2: continue
            for j in (1, 0): x += i % j
        except ZeroDivisionError as error:
            for k in range(2): log.append((str(error), before, k))
        finally:
            log.append(i)
    return x

# finally with return
def f():
    try:
        for i in range(3):
            if i: return [i]
    finally:
        for j in range(2): log.append(j)

# except star
def f():
    for i in range(2):
        try: fail(i)
        except* ValueError:
            for j in range(2): log.append(j)

# with
def f():
    with Box() as box:
        for i in range(3):
            box.add(i)
        n = 2
        while n: n -= 1
        for i in range(3):
            with Box(i), Box():
                {1: 1}[i]
                continue
    with box:
        for i in range(3):
            if i: return box

# comprehensions
def f():
    x = 5
    a = [x * y for x in range(3) if x for y in range(x)]
    log.append({k: [v for v in range(k)] for k in range(3)})
    b = show(1, {z % 2 for z in a}, key=[(last := w) for w in a])
    return a, b, x, last, sum(q for q in a), any(q > 1 for q in a), tuple(q for q in a)

# comprehension that fails
def f():
    y = "kept"
    try:
        [1 / y for y in (1, 0)]
    finally:
        log.append(y)

# comprehensions and cells
def f():
    j = 7
    peek = lambda: j
    plain = [j + 1 for j in range(2)]
    captured = [lambda: i for i in range(2)]
    sums = [sum(n * m for m in range(2)) for n in range(2)]
    def inner():
        return [j for j in range(2)], j
    for _ in range(2): j += 1
    return plain, [g() for g in captured], peek(), sums, inner()

# comprehension that shadows a free variable
def f():
    x = 5
    def inner():
        for _ in range(2): log.append(x)
        made = [lambda: x for x in range(2)]
        for _ in range(2): log.append(len(made))
    return inner()

# closures
def g(start, *rest, step=2, **more):
    def bump(by: int = 1, *, times=step) -> int:
        nonlocal start
        for _ in range(times): start += by
        return start
    for i in range(2):
        start += bump(i) + (lambda: i)()
    return start, rest, more, bump.__annotations__
def f(): return g(1, 2, z=3)

# calls
def f():
    box, args, kwargs, local = Box(), [1, 2], {"k": 3}, show
    for i in range(2):
        box.add(i + 1, scale=i * 2).add(1 if i else 2).add(1, scale=2 if i else 3)
        log.append(local(i, *args, i + 1, **kwargs, z=i - 1))
        log.append(show(*args) + show(**kwargs) + box.add(*args).__repr__().partition("("))
        log.append((local if i else show)(local(i)[0], a=show(-i)))
    return box

# decorators
def f():
    for i in range(2):
        @log.append
        @(lambda g: g())
        def made(x=i): return x

# conditions
def f():
    for i in range(4):
        log.append((0 < i < 3, i and Box(i), Box(i) or i, not Box(i), i in (1, 2), i not in [i]))
        if Box(i) < 1 or 1 <= i < 2 != i: log.append(i is None)
        if (None if i else 1) is None: log.append(not (Box(i) < 2))

# items and attributes
def f():
    a, box, d = list(range(6)), Box(), {}
    for i in range(2):
        a[i], a[-1] = a[-1], a[i]
        a[i:2] = a[1:3] + a[::2][:1]
        a[i:1] += [i]
        a[i] += 1
        box.value += i
        box.other = d[i] = p, (q, r) = i, "xy"
        [] = ()
        del d[i], box.other, a[:1]
        log.append((p, q, r, {"a": i, "b": q}, {i: 1, **d}, {i, *a}, {1, 2, 3}, (*a, i), [1, 2, 3]))
        first, *rest = a
    class Keys:
        def __getitem__(self, key): return key
    return a, box, first, rest, Keys()[1:, ::2, 3]

# strings
def f():
    for i in range(2):
        log.append(f"{i}|{i!r:>{i + 2}}|{'é'!a}|{i!s}|{i / 3:.2f}" + "%s-%r" % (i, "x") + f"{i}")

# match
def f():
    for value in (1, [1, 2], (3,), "ab", {"k": 1}, Box(2), None, [1, 2, 3]):
        match value:
            case 1 | None: log.append("atom")
            case [a, b] if a < b: log.append(b)
            case [a]: log.append(a)
            case [*_, z]: log.append(z)
            case {"k": v}: log.append(v)
            case Box(value=v): log.append(v)
            case _: log.append("other")

# unbound locals
def f():
    for i in range(3):
        if i: log.append(previous)
        previous = i
        temporary = i
        del temporary
        if i == 2: del previous
    import sys  # Ends the region: the step interpreter cannot stop at a load.
    try: previous
    except UnboundLocalError: return "unbound"

# introspection
def g(a):
    for i in range(2):
        b = i + a
        c = lambda: a
    import sys
    return sorted(sys._getframe().f_locals), sys._getframe().f_locals["b"]
def f(): return g(1)

# super
class Child(Box):
    def add(self, x):
        for i in range(2): x += i
        import sys
        return super().add(x), (lambda: self)()
    def __lt__(self, x):
        for i in range(2): x += i
        import sys
        return super().__lt__(x)
def f(): return Child().add(1), Child() < 2

# generators
def g():
    for i in range(3):
        total = 0
        for j in range(i): total += j
        log.append((yield total))
    yield from (k * 2 for k in range(2))
    while i: i -= 1
    yield next(iter(()))
def f():
    for x in g(): log.append(x)

# coroutines
class Pause:
    def __await__(self): yield
async def numbers():
    for i in range(2):
        await Pause()
        yield i
async def main():
    total = 0
    async for i in numbers():
        for j in range(2): total += i + j
    for i in range(2):
        total += 1
        await Pause()
    return total, [x async for x in numbers()]
def f():
    coroutine = main()
    try:
        while True: coroutine.send(None)
    except StopIteration as stop:
        return stop.value

# module code
total = 0
for i in range(3):
    n = i
    while n: total, n = total + n, n - 1
    squares = [i * k for k in range(i)]
    later = [lambda: k for k in range(2)]
def f():
    global total
    for _ in range(2): total += 1
    return total, i, squares, "k" in globals()

# failing call
def f():
    for i in range(3):
        log.append(show(i,
                        x=i < 2 or fail(i)))

# failing iterator
def f():
    for x in map(lambda v: 1 // v, (1, 0)): log.append(x)

# failing unpacking
def f():
    for a, b in [(1, 2), (3,)]: log.append(a)

# failing attribute
def f():
    for x in ("a", 1): x.upper()

# failing truth
class Odd:
    def __bool__(self): fail(0)
    def __lt__(self, other): return self
def f():
    for x in (1, Odd()):
        if x < 2: log.append(1)

# failing while handling
def f():
    try: fail(1)
    except ValueError:
        for i in (1, 0): 1 / i

# assertion
def f():
    for i in range(3):
        assert i < 2, f"{i}"
"""


def _wide() -> str:
    """More than 256 locals, names and constants, and jumps that need EXTENDED_ARG."""
    assignments = "".join(f"        v{n} = {n}.5\n" for n in range(270))
    attributes = ", ".join(f"box.a{n}" for n in range(270))
    return (
        f"def f():\n    box = Box()\n    for i in range(2):\n{assignments}"
        f"        for j in range(2): v269 += v0 * j\n"
        f"        if i > 5: log.append(({attributes}))\n"
        f"    return {', '.join(f'v{n}' for n in range(270))}\n"
    )


PRELUDE = compile(_PRELUDE, "<prelude>", "exec")
PROGRAMS: dict[str, str] = {
    **dict(section.split("\n", 1) for section in _SOURCE.split("\n# ")[1:]),
    "wide": _wide(),
}

"""Strings, bytes and byte arrays, each against plain Python."""

import sys

import pytest

from tests.runtime.harness import native, partly_native, programs, same

pytestmark = pytest.mark.bytecode

# Every width of letter, with lengths around those of a word and of a block.
TEXTS = r"""
import random
from collections import Counter
texts = ["", "a", " ", "It was  the best,\tof times. ", "caf\xe9 cr\xe8me\xa0br\xfbl\xe9e, plain"]
texts += ["\u201cStra\xdfe\u201d \u0130 a,b\u2003c \u0663", "ab \U0001f600,\ud800 ab\0", ",,a,"]
texts += [("ab c,defghijklmnopqrstu \x1c" * 4)[n % 7 : n] for n in (16, 23, 36, 37, 38, 65, 66, 67)]
texts += ["x" * 32, "x" * 31 + " y", "y," * 32, "ab\0 ab \0ab"]
out = []
# %% jit
"""

NATIVE = r"""
## letters
for text in texts:
    for i, ch in enumerate(text):
        out.append((ch, ord(ch), text[-1 - i], chr(ord(ch) + 1), ch == "a", ch < text[0], ch != 1))
        out.append((ch in "aeiou", ch in text[:i], ch in ("a", "bc"), ch.isalpha(), ch.isdigit()))
    for a, b in zip(reversed(text), "xyz"):
        out.append(a + b if a.isspace() else "z" if a.isupper() else b.upper())
## slices
for text in texts:
    for i in range(-7, 40, 3):
        part = text[i : i + 9]
        out.append((part, len(part), part[1:-1], text[:i], text[i::-2], part == text[:9]))
        out.append((part < text, part >= text[i:], part + text[:1], part * 2, bool(part)))
## slices and letters as keys
counts, seen = {}, set()
for text in texts:
    for i in range(len(text)):
        for k in range(3):
            counts[text[i : i + k]] = counts.get(text[i : i + k], 0) + 1
        seen.add((text[i], text[i:]))
        out.append((counts[text[i]], (text[i], text[i:]) in seen, text[i:] in texts))
## splitting and stripping
for text in texts:
    out.append((text.split(), text.split(","), text[1:].split("ab"), text.split(maxsplit=1)))
    out.append((text.strip(), text.lstrip("aI\u201c"), text.rstrip(texts[3]), text[2:].strip(" ,")))
    out.append((text.partition(","), text.splitlines(), text.rsplit(" ", 1), text.split("\xe9")))
## searching
for text in texts:
    for part in ["", "a", "\u0161", "\xe9", "ab", "y", "\U0001f600"]:
        out.append((text.find(part), text[3:].count(part), part in text, text.rfind(part, 1, -1)))
        out.append((text.startswith(part), text[:-1].endswith((part, "u")), text.endswith(part, 2)))
## other methods
table = str.maketrans("abc", "xyz", ",")
for text in texts:
    out.append((text.lower(), text[1:].title(), text.replace("a", "bb"), text.translate(table)))
    out.append((text.isalpha(), text.zfill(5), text.encode("utf-8", "replace").decode()))
    out.append(("-".join(text), "".join(sorted(text[:5])), "+".join((text, "b")), list(text[:3])))
    out.append(("".join(ch for ch in text if ch != " "), "".join(reversed(text)), Counter(text)))
## adding to a string
def f(texts):
    whole = ""
    for text in texts:
        word = ""
        for ch in text:
            before = word
            word += ch
            before += "?"
            whole = whole + word[-2:]
            if word.endswith("b"):
                out.append((before, word))
        whole += text
    return whole
result = f(texts)
## formatting
for i in range(-3, 20):
    x, text = i / 7, texts[i]
    out.append(f"{i} {x:.{i + 3}f} {text!r:>9}|{text[:2]}{i > 0}{None} {np.float64(x)}")
    out.append(("%d-%s" % (i, text), "{:03d}{}".format(i, (x, 1)), str(i * 10**17), repr(x)))
    out.append((str(-(2**63) + (i + 3)), format(i, "x"), str(text), str(x), bin(i)))
## numbers
ints = ["0", "-0", "-12", "007", " 5", "+3", "1_0", "\u0663", "9" * 18, "-9223372036854775808"]
floats = ["-0.0", "1.", ".5", "0.1", "1e3", "inf", "123456789.012345", "0.1234567890123456789"]
for text in ints:
    out.append((int(text), float(text), int(text[-1]), int(text[-1:], 16)))
for text in floats:
    out.append(float(text))
## a string that gets shorter
def is_palindrome(text):
    return len(text) < 2 or (text[0] == text[-1] and is_palindrome(text[1:-1]))
for text in texts:
    out.append(is_palindrome(text))
    best = "-"
    while text:
        if text[0] > best[0]:
            best = text[:3]
        out.append(best)
        text = text[5:]
## sorting by text
words = [t[:n] for t in texts for n in (1, 7, 8, 9)] + ["\xff", "\xffa", "\u0100", "a\0", "\xfeb"]
for i in range(3):
    out.append((sorted(words), sorted(words, key=lambda w: (len(w) % 2, (w[i:], -len(w)), w))))
    out.append(sorted(words, key=lambda w: (w[:i], tuple(w[1:3])), reverse=True))
## random letters
for text in texts[1:]:
    out.append((random.choice("ACGT"), random.choice(text), "".join(random.choices(text, k=3))))
## unpacking
for pair in ["ab", "\xe9\u0130"] * 3:
    a, b = pair
    out.append(b + a)
## bytes
data = bytes(range(40, 120))
for i, byte in enumerate(data):
    part = data[i : i + 3]
    out.append((byte, data[-i], part + b"a", part.lower(), part == b"ABC", 66 in part, part.hex()))
    out.append((bytes([byte, i]), bytes(b ^ 1 for b in part), data.find(part), part.split(b"B")))
## a sieve in a byte array
def primes(n):
    sieve, found = bytearray([1]) * n, bytearray()
    for i in range(2, n):
        if sieve[i]:
            found.append(i)
            sieve[2 * i :: i] = bytes(len(range(2 * i, n, i)))
            sieve[i] = 7
    return sieve, sum(b for b in found), found.decode("latin-1")
result = primes(200)
"""

HAZARDS = r"""
## NumPy's ints are looked for as their bytes
codes, total = np.array([65, 66]), 0
for i in range(20):
    total += b"ABCA".count(codes[i % 2]) + b"ABCA".find(codes[i % 2])
## letters that change their length with their case
for _ in range(40):
    for ch in texts[5]:
        out.append(ch.upper() + ch.lower())
## an exit after a string has grown
def f():
    text, n = "", 1
    for i in range(90):
        text += "ab\u0130"[i % 3]
        n *= 3
    return text
result = f()
## an integer of any size
for n in range(15, 60):
    out.append(int("7" * n))
## a subclass of str
class Loud(str):
    def lower(self):
        return "LOUD"
    def __radd__(self, other):
        return 5
for text in [*texts, Loud("a")] * 2:
    out.append((text.lower(), "a" + text, f"{text}", "".join([text])))
## a byte array that an array views
data = bytearray(8)
view = np.frombuffer(data, np.uint8)
for i in range(40):
    before = data[0], int(view[1])
    view[0] = i
    data[1] = i
    out.append((before, data[0], int(view[1])))
## a byte array that grows under its loop
data = bytearray(b"abc")
for _ in range(3):
    for byte in data:
        if len(data) < 20:
            data.append(byte)
        out.append(byte)
## a slice that Python sees
for text in texts:
    part = text[1:]
    for i in range(3):
        print(part, text[:i], text[i : i + 1].isupper())
"""


@pytest.mark.parametrize(**programs(NATIVE))
def test_runs_natively(script):
    native(TEXTS + script)


@pytest.mark.parametrize(**programs(HAZARDS))
def test_keeps_the_answer(script):
    same(TEXTS + script)


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("text[i]", IndexError),
        ("data += data if i == 20 else b'x'", BufferError),
        ("text.index(chr(97 + i))", ValueError),
        ("int(str(i)[: 20 - i])", ValueError),
        ("float('1.5.'[: 3 + i // 20])", ValueError),
        ("ord(text[i : i + 1])", TypeError),
        ("chr(19 - i)", ValueError),
        ("text.split(text[i:])", ValueError),
        ("chr(108 + i).encode('ascii')", UnicodeEncodeError),
        ("data[0] = 236 + i", ValueError),
    ],
)
def test_raises_as_python_does(statement, error):
    script = f"""
text, data = "abcdefghijklmnopqrst", bytearray(1)
# %% jit
for i in range(21):
    {statement}
"""
    partly_native(script, raises=error)


def test_a_handler_takes_text_that_is_no_number():
    script = """
lines, total = ["1.5", "n/a", "", "-"] * 500, 0.0
# %% jit
for line in lines:
    try:
        total += float(line)
    except ValueError:
        total -= 1
"""
    assert native(script, but={"not-a-number"}).count("side_exits") < 200


def test_a_long_string_is_data():
    script = """
# %% jit
def f(text):
    total = 0
    for ch in text:
        total += ord(ch)
    return total
totals = f("ab" * 50), f("cd" * 60)
"""
    assert len(native(script).variants()) == 1


def test_no_reference_is_kept():
    script = """
text = "some words, and more " * 9
# %% jit
def f(text):
    line = ""
    for i in range(50):
        line += text[i:].strip()[:30] + f"{i}" + text.split(",")[0]
        found = {text[:]: text[i]}
    return len(line)
"""
    session = same(script)
    f, text = session["f"], session["text"]
    for _ in range(5):
        f(text)
    references, blocks = sys.getrefcount(text), sys.getallocatedblocks()
    for _ in range(100):
        f(text)
    gained = sys.getrefcount(text) - references, sys.getallocatedblocks() - blocks
    assert session.count("native_runs") >= 100
    assert gained[0] == 0
    assert gained[1] < 100

"""The IR's text form, for people, tests and cache keys.

    function (%0: f64[1C] 'a') {
      %1: i64 = dim[axis=0] %0  @ 'cell':2
      %2: f64 = for ^0 0, %1, 0, 0.0 -> (%3: i64 'i', %4: f64 'total') {
        poll[cause=0] state 1(%3, %4)
        %5: f64 = load %0, %3  @ 3
        %6: f64 = add %4, %5
        yield ^0 %6
      }
      exit[cause=1] state 2(%2)  @ 4
    }

A bare literal is an i64, f64 or bool; others are written `1:u8` or `none:object`. A span holds
until the next one. By hand, `%total` and `^outer` serve as labels too, and `#` starts a comment.
"""

import ast
import math
import re
import struct
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from jupyter_jit.ir.nodes import NOWHERE, Block, Const, Function, Op, State, Value
from jupyter_jit.ir.operations import OPERATIONS
from jupyter_jit.ir.types import BOOL, F64, I64, Scalar, Type, parse_type
from jupyter_jit.report import Span

T = TypeVar("T")

_TARGETS = ("scope", "for", "while")


def to_text(function: Function, *, spans: bool = True) -> str:
    """Equal structure gives equal text. Without `spans`, lines and value names are left out."""
    return _Printer(spans).function(function)


def successive_texts() -> Callable[[Function], str]:
    """Returns a `to_text` under which values and labels keep their numbers from call to call."""
    return _Printer(spans=True).function


def from_text(text: str) -> Function:
    """The inverse of `to_text`. Raises ValueError, naming the line, if the text is malformed."""
    return _Parser(text).function()


def _literal(constant: Const) -> str:
    if not isinstance(constant.type, Scalar):
        return f"none:{constant.type}"
    text = repr(constant.value).lower()
    if text == "nan" and (bits := struct.pack(">d", constant.value)) != struct.pack(">d", math.nan):
        text += bits.hex()
    return text if constant.type in (I64, F64, BOOL) else f"{text}:{constant.type}"


def _number(text: str) -> tuple[Any, Type]:
    """Returns a literal's value, and the type it has unless it says otherwise."""
    if text in ("true", "false"):
        return text == "true", BOOL
    if text == "none":
        return 0, I64
    if text.startswith("nan") and text != "nan":
        return struct.unpack(">d", bytes.fromhex(text[3:]))[0], F64
    return (int(text), I64) if text.lstrip("-").isdigit() else (float(text), F64)


class _Printer:
    def __init__(self, spans: bool) -> None:
        self.spans = spans
        self.span = NOWHERE
        self.numbers: dict[Value, int] = {}
        self.labels: dict[Op, int] = {}
        self.lines: list[str] = []

    def function(self, function: Function) -> str:
        fast = "fast " if function.fast else ""
        self.span = NOWHERE
        self.lines = [f"function {fast}({self.definitions(function.body.params)}) {{"]
        for op in function.body.ops:
            self.op(op, "  ")
        return "\n".join([*self.lines, "}\n"])

    def op(self, op: Op, indent: str) -> None:
        self.lines.append(indent + self.header(op) + self.location(op.span))
        for block in op.blocks:
            if block is not op.body:
                self.lines.append(indent + "} else {")
            for inner in block.ops:
                self.op(inner, indent + "  ")
        if op.blocks:
            self.lines.append(indent + "}")

    def header(self, op: Op) -> str:
        words = [self.definitions(op.results), "="] if op.results else []
        attrs = ", ".join(f"{key}={value!r}" for key, value in sorted(op.attrs.items()))
        words.append(f"{op.name}[{attrs}]" if attrs else op.name)
        if target := op if op.name in _TARGETS else op.target:
            words.append(f"^{self.labels.setdefault(target, len(self.labels))}")
        if op.operands:
            words.append(self.uses(op.operands))
        if op.state:
            words.append(f"state {op.state.point}({self.uses(op.state.values)})")
        if op.blocks:
            words.append(f"-> ({self.definitions(op.body.params)}) {{" if op.body.params else "{")
        return " ".join(words)

    def location(self, span: Span) -> str:
        if not self.spans or span == self.span:
            return ""
        previous, self.span = self.span, span
        return (
            f"  @ {span.line}" if span.file == previous.file else f"  @ {span.file!r}:{span.line}"
        )

    def use(self, value: Value) -> str:
        if isinstance(value, Const):
            return _literal(value)
        return f"%{self.numbers.setdefault(value, len(self.numbers))}"

    def uses(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.use, values))

    def definitions(self, values: Iterable[Value]) -> str:
        return ", ".join(
            f"{self.use(value)}: {value.type}"
            + (f" {value.name!r}" if self.spans and value.name else "")
            for value in values
        )


_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_TOKEN = re.compile(rf"#.*|{_STRING}|->|[%^]\w+|-?\d[\d.]*(?:e[-+]?\d+)?(?!\w)|-?\w+|\n|\S")
_AFTER_OPERANDS = ("state", "->", "{", "}", "@", "\n")


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text + "\n"
        self.tokens = [token for token in _TOKEN.finditer(self.text) if token[0][0] != "#"]
        self.position = 0
        self.span = NOWHERE
        self.values: dict[str, Value] = {}
        self.labels: dict[str, Op] = {}
        self.states: dict[State, State] = {}

    def function(self) -> Function:
        try:
            self.skip_blank_lines()
            self.expect("function")
            function = Function(fast=self.accept("fast"))
            function.body.params = self.parenthesised(lambda: self.definition(None))
            self.expect("{")
            self.fill(function.body)
            if any(token[0] != "\n" for token in self.tokens[self.position :]):
                raise ValueError("text after the function")
        except (LookupError, SyntaxError, ValueError) as error:
            start = self.tokens[max(self.position, 1) - 1].start()
            line = self.text.count("\n", 0, start) + 1
            problem = f"unknown {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"line {line} of the IR: {problem}") from None
        return function

    def fill(self, block: Block) -> None:
        self.skip_blank_lines()
        while not self.accept("}"):
            block.ops.append(self.op())
            self.skip_blank_lines()

    def op(self) -> Op:
        op = Op("")
        if self.peek().startswith("%"):
            op.results = self.separated(lambda: self.definition(op))
            self.expect("=")
        op.name = self.take()
        if op.name not in OPERATIONS:
            raise KeyError(op.name)
        if self.peek() == "[":
            op.attrs = self.attrs()
        if op.name == "yield":
            op.target = self.labels[self.take()]
        elif self.peek().startswith("^"):
            self.labels[self.take()] = op
        if self.peek() not in _AFTER_OPERANDS:
            op.operands = self.separated(self.use)
        if self.accept("state"):
            state = State(int(self.take()), tuple(self.parenthesised(self.use)))
            op.state = self.states.setdefault(state, state)
        params = self.parenthesised(lambda: self.definition(op)) if self.accept("->") else []
        if self.accept("{"):
            op.blocks.append(Block(params))
        op.span = self.location()
        if op.blocks:
            self.fill(op.body)
            if self.accept("else"):
                self.expect("{")
                op.blocks.append(Block())
                self.fill(op.blocks[1])
        return op

    def attrs(self) -> dict[str, Any]:
        start, depth = self.tokens[self.position].end(), 0
        while depth := depth + {"[": 1, "]": -1}.get(self.take(), 0):
            pass
        source = self.text[start : self.tokens[self.position - 1].start()]
        call = ast.parse(f"attrs({source})", mode="eval").body
        assert isinstance(call, ast.Call)
        return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}

    def location(self) -> Span:
        if self.accept("@"):
            if (file := self.string()) is not None:
                self.expect(":")
            self.span = Span(self.span.file if file is None else file, int(self.take()))
        return self.span

    def definition(self, op: Op | None) -> Value:
        label = self.take()
        self.expect(":")
        type = self.type()
        name = self.string() or ("" if label[1:].isdigit() else label[1:])
        self.values[label] = value = Value(type, op, name)
        return value

    def use(self) -> Value:
        token = self.take()
        if token.startswith("%"):
            return self.values[token]
        number, type = _number(token)
        return Const(self.type() if self.accept(":") else type, number)

    def type(self) -> Type:
        text = self.take()
        if self.peek() == "[":
            text += self.take() + self.take() + self.take()
        return parse_type(text)

    def string(self) -> str | None:
        return str(ast.literal_eval(self.take())) if self.peek()[0] in "'\"" else None

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def parenthesised(self, item: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = [] if self.peek() == ")" else self.separated(item)
        self.expect(")")
        return items

    def peek(self) -> str:
        if self.position == len(self.tokens):
            raise ValueError("the text ends too soon")
        return self.tokens[self.position][0]

    def take(self) -> str:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            raise ValueError(f"expected {token!r}, found {found!r}")

    def skip_blank_lines(self) -> None:
        while self.accept("\n"):
            pass

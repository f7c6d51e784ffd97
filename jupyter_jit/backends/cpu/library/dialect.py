"""A small part of Python, translated to LLVM, in which to write what native code does to objects.

An `int` is a machine word that wraps, and is an address where it stands for an object. A `float`
is a double. There are arithmetic, comparisons, `if`, `while`, `for`, assignment and calls. Whatever
depends on no word is worked out during translation, by Python itself: such an `if` picks its
branch, such a `for` is unrolled, and a function without a decorator is simply called.
"""

import ast
import builtins
import inspect
import operator
import sys
from collections.abc import Callable, Sequence
from functools import cache, reduce
from types import ModuleType
from typing import Any, TypeVar

from jupyter_jit.backends.cpu.writer import Module, Reg, Variable, Writer, i64

F = TypeVar("F", bound=Callable[..., Any])

# For each operator: Python's own, and the instructions for words and for doubles.
_OPERATORS: dict[type, tuple[Callable[[Any, Any], Any], str, str]] = {
    ast.Add: (operator.add, "add", "fadd"),
    ast.Sub: (operator.sub, "sub", "fsub"),
    ast.Mult: (operator.mul, "mul", "fmul"),
    ast.Pow: (operator.pow, "", ""),
    ast.Div: (operator.truediv, "", "fdiv"),
    ast.BitAnd: (operator.and_, "and", ""),
    ast.BitOr: (operator.or_, "or", ""),
    ast.BitXor: (operator.xor, "xor", ""),
    ast.LShift: (operator.lshift, "shl", ""),
    ast.RShift: (operator.rshift, "ashr", ""),
    ast.Eq: (operator.eq, "icmp eq", "fcmp oeq"),
    ast.NotEq: (operator.ne, "icmp ne", "fcmp une"),
    ast.Lt: (operator.lt, "icmp slt", "fcmp olt"),
    ast.LtE: (operator.le, "icmp sle", "fcmp ole"),
    ast.Gt: (operator.gt, "icmp sgt", "fcmp ogt"),
    ast.GtE: (operator.ge, "icmp sge", "fcmp oge"),
    ast.In: (lambda a, b: a in b, "", ""),
}

# What a call of each decorated function comes to, given the writer and the arguments.
_TRANSLATORS: dict[object, Callable[..., Any]] = {}
# The text of each function that has been written, with an empty part for each that it calls.
_WRITTEN: dict[str, Module] = {}


def primitive(emit: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that writes LLVM itself. It takes the writer first, but calls leave it out."""
    _TRANSLATORS[emit] = emit
    return emit


def inline(function: F) -> F:
    """For a function that is translated at each call, and so can take any Python value."""
    _TRANSLATORS[function] = lambda w, *args, **named: _Body(w, function).run(args, named)
    return function


def shared(function: F) -> F:
    """For a function of words that is not inlined, and so can call itself."""
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    _TRANSLATORS[function] = lambda w, *args: outlined(
        w, name, args, lambda own, params: _Body(own, function).run(params, {})
    )
    return function


def outlined(
    w: Writer,
    name: str,
    args: Sequence[Any],
    body: Callable[[Writer, list[Reg]], Reg],
    *,
    inlines: bool = False,
) -> Reg:
    """Calls a function of this name, whose body is written once in a process."""
    name, words = f"library {name}", [word(w, arg) for arg in args]
    if name not in _WRITTEN:
        params = [each._replace(name=f"%given.{number}") for number, each in enumerate(words)]
        head = f'internal i64 @"{name}"({", ".join(map(str, params))}){" alwaysinline" * inlines}'
        own = Writer(_WRITTEN.setdefault(name, Module()), head)
        try:
            own.do(f"ret {body(own, params)}")
            own.close()
        except BaseException:
            _WRITTEN.clear()
            raise
    if w.module in _WRITTEN.values():
        w.module.parts[name] = ""
    else:
        _include(w.module, name)
    return w.call("i64", name, *words)


def _include(module: Module, name: str) -> None:
    if name not in module.parts:
        module.parts[name] = ""
        for key, text in _WRITTEN[name].parts.items():
            if key in _WRITTEN:
                _include(module, key)
            else:
                module.parts[key] = text


def emit(w: Writer, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
    """Writes a call of a function of the dialect."""
    translate = _TRANSLATORS.get(function)
    return translate(w, *args, **named) if translate else function(*args, **named)


def word(w: Writer, value: Any) -> Reg:
    """Returns a constant, a truth or a pointer as a word. A double stays one."""
    if isinstance(value, float):
        return Reg("double", "").like(value)
    if not isinstance(value, Reg):
        return i64((int(value) + 2**63) % 2**64 - 2**63)
    conversion = {"ptr": "ptrtoint", "i1": "zext"}.get(value.element)
    return w.convert(conversion, value, "i64") if conversion else value


def truth(w: Writer, value: Any) -> Reg:
    is_bit = isinstance(value, Reg) and value.element == "i1"
    return value if is_bit else w.op("icmp ne", word(w, value), 0)


_signature = cache(inspect.signature)


@cache
def _definitions(module: ModuleType) -> dict[str, ast.FunctionDef]:
    statements = ast.parse(inspect.getsource(module)).body
    return {each.name: each for each in statements if isinstance(each, ast.FunctionDef)}


@cache
def _parsed(function: Callable[..., Any]) -> tuple[ast.FunctionDef, frozenset[str]]:
    """Returns a function's tree, and the names that it assigns to."""
    tree = _definitions(sys.modules[function.__module__])[function.__name__]
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return tree, frozenset(name.id for name in names if isinstance(name.ctx, ast.Store))


class _Body:
    """One translation of one function. A statement's method says whether control goes on."""

    def __init__(self, w: Writer, function: Callable[..., Any]) -> None:
        self.w, self.function = w, function
        self.names: dict[str, Any] = {}
        self.end = w.name("return")
        self.loops: list[tuple[str, str]] = []

    def run(self, args: Sequence[Any], named: dict[str, Any]) -> Any:
        tree, assigned = _parsed(self.function)
        bound = _signature(self.function).bind(*args, **named)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            (self.assign if name in assigned else self.names.__setitem__)(name, value)
        body = tree.body[bool(ast.get_docstring(tree)) :]
        if isinstance(body[0], ast.Return):
            return word(self.w, self.value(body[0].value))
        self.arm(self.w.label, [*body, ast.Return(None)], self.end)
        self.w.block(self.end)
        return self.names["return"].get()

    def assign(self, name: str, value: Any) -> None:
        if not isinstance(value, Reg | int | float):
            self.names[name] = value
            return
        value = word(self.w, value)
        if not isinstance(self.names.get(name), Variable):
            self.names[name] = self.w.variable(value)
        if self.names[name].like.type != value.type:
            raise TypeError(f"`{name}` of {self.function.__name__} holds values of two types")
        self.names[name].set(value)

    # Statements

    def block(self, statements: Sequence[ast.stmt]) -> bool:
        return all(map(self.statement, statements))

    def arm(self, label: str, statements: Sequence[ast.stmt], after: str) -> bool:
        if label != self.w.label:
            self.w.block(label)
        if goes_on := self.block(statements):
            self.w.jump(after)
        return goes_on

    def statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([ast.Name(name)], value):
                self.assign(name, self.value(value))
            case ast.Assign([ast.Tuple(targets)], value):
                for target, item in zip(targets, self.value(value), strict=True):
                    self.assign(ast.unparse(target), item)
            case ast.AugAssign(ast.Name(name) as target, op, value):
                self.assign(name, self.apply(op, self.value(target), self.value(value)))
            case ast.If(test, yes, no):
                return self.choose(self.value(test), yes, no)
            case ast.While(test, body):
                self.loop(lambda: self.value(test), body)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body):
                self.count(name, [0, *map(self.value, bounds)][-2:], body)
            case ast.For(target, items, body):
                for item in self.value(items):
                    names = target.elts if isinstance(target, ast.Tuple) else None
                    pairs = zip(names, item, strict=True) if names else [(target, item)]
                    self.names.update((ast.unparse(name), each) for name, each in pairs)
                    if not self.block(body):
                        return False
            case ast.Return(value):
                self.assign("return", self.value(value) if value else 0)
                self.w.jump(self.end)
            case ast.Continue() | ast.Break():
                self.w.jump(self.loops[-1][isinstance(node, ast.Break)])
            case _:
                raise SyntaxError(f"the dialect has no `{ast.unparse(node)}`")
        return not isinstance(node, ast.Return | ast.Continue | ast.Break)

    def choose(self, test: Any, yes: Sequence[ast.stmt], no: Sequence[ast.stmt]) -> bool:
        if not isinstance(test, Reg):
            return self.block(yes if test else no)
        first, second, after = map(self.w.name, ("then", "else", "after"))
        self.w.branch(truth(self.w, test), first, second)
        if goes_on := self.arm(first, yes, after) | self.arm(second, no, after):
            self.w.block(after)
        return goes_on

    def loop(self, test: Callable[[], Any], body: Sequence[ast.stmt]) -> None:
        w = self.w
        head, inside, after = w.enter("while"), w.name("do"), w.name("done")
        w.branch(truth(w, test()), inside, after)
        self.loops.append((head, after))
        self.arm(inside, body, head)
        self.loops.pop()
        w.block(after)

    def count(self, name: str, bounds: Sequence[Any], body: Sequence[ast.stmt]) -> None:
        w = self.w
        counter, stop = w.holding(word(w, bounds[0])), word(w, bounds[1])

        def advance() -> Reg:
            index = self.names[name] = counter.get()
            counter.set(w.op("add", index, 1))
            return w.op("icmp slt", index, stop)

        self.loop(advance, body)

    # Expressions

    def value(self, node: ast.expr | None) -> Any:
        w = self.w
        match node:
            case ast.Constant(constant):
                return constant
            case ast.Name(name) if name in self.names:
                found = self.names[name]
                return found.get() if isinstance(found, Variable) else found
            case ast.Name(name):
                return self.function.__globals__.get(name, vars(builtins).get(name))
            case ast.Attribute(holder, name):
                return getattr(self.value(holder), name)
            case ast.Subscript(holder, key):
                return self.value(holder)[self.value(key)]
            case ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.Call(function, args, keywords):
                named = {str(each.arg): self.value(each.value) for each in keywords}
                given: list[Any] = []
                for arg in args:
                    is_starred = isinstance(arg, ast.Starred)
                    given += self.value(arg) if is_starred else [self.value(arg)]
                return emit(w, self.value(function), *given, **named)
            case ast.Starred(items):
                return self.value(items)
            case ast.BinOp(a, op, b):
                return self.apply(op, self.value(a), self.value(b))
            case ast.UnaryOp(ast.USub(), a):
                return self.apply(ast.Sub(), 0, self.value(a))
            case ast.UnaryOp(ast.Not(), a):
                found = self.value(a)
                return w.not_(truth(w, found)) if isinstance(found, Reg) else not found
            case ast.Compare(first, ops, others):
                sides = list(map(self.value, [first, *others]))
                tests = map(self.apply, ops, sides, sides[1:])
                return reduce(lambda a, b: self.apply(ast.BitAnd(), a, b), tests)
            case ast.BoolOp(op, [first, *others]):
                rest = ast.BoolOp(op, others) if others[1:] else others[0]
                settled = ast.Constant(isinstance(op, ast.Or))
                return self.either(first, *(settled, rest)[:: 1 if settled.value else -1])
            case ast.IfExp(test, yes, no):
                return self.either(test, yes, no)
        raise SyntaxError(f"the dialect has no `{node and ast.unparse(node)}`")

    def either(self, test: ast.expr, yes: ast.expr, no: ast.expr) -> Any:
        condition = self.value(test)
        if not isinstance(condition, Reg):
            return self.value(yes if condition else no)
        result = ast.Name(self.w.name("either"))
        self.choose(condition, [ast.Assign([result], yes)], [ast.Assign([result], no)])
        return self.value(result)

    def apply(self, op: ast.AST, a: Any, b: Any) -> Any:
        in_python, on_words, on_doubles = _OPERATORS[type(op)]
        if not (isinstance(a, Reg) or isinstance(b, Reg)):
            return in_python(a, b)
        if isinstance(op, ast.In):
            tests = (self.apply(ast.Eq(), a, each) for each in b)
            return reduce(lambda x, y: self.w.op("or", x, y), tests)
        a, b = word(self.w, a), word(self.w, b)
        return self.w.op(on_doubles if a.element == "double" else on_words, a, b)

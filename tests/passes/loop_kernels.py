"""Lowers a small part of Python to the IR that the loop passes expect, to keep their tests short.

Parameters are annotated with IR types. As after the classic passes, pure operations are shared and
hoisted. A variable first assigned within a block is local to it.
"""

import ast
import textwrap

from jupyter_jit.ir import F64, I64, Array, Block, Builder, Const, Function, State, Value
from jupyter_jit.ir.types import parse_type
from jupyter_jit.ir.verifier import verify
from jupyter_jit.report import Span

BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.BitXor: "xor",
}
COMPARISONS = {ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne"}
REVERSED = {ast.Gt: "lt", ast.GtE: "le"}


def kernel(source, *, fast=False):
    (definition,) = ast.parse(textwrap.dedent(source).strip()).body
    function = Function(fast=fast)
    Lowering(function.body).function(definition)
    verify(function)
    return function


def assigned(node):
    names = (n for n in ast.walk(node) if isinstance(n, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


class Lowering:
    def __init__(self, body):
        self.builder = Builder(body)
        self.blocks = [body]
        self.homes, self.known, self.variables = {}, {}, {}
        self.loops = []
        self.points = 0

    def function(self, node):
        for argument in node.args.args:
            value = Value(parse_type(argument.annotation.value), name=argument.arg)
            self.variables[argument.arg] = value
            self.blocks[0].params.append(value)
        self.statements(node.body)
        self.exiting("exit", finished=True)

    def exiting(self, name, operands=(), types=(), **attrs):
        self.points += 1
        state = State(self.points, tuple(self.variables.values()))
        return self.local(self.builder.emit(name, operands, types, state=state, cause=0, **attrs))

    def local(self, values):
        self.homes.update(dict.fromkeys(values, len(self.blocks) - 1))
        return values

    def pure(self, name, *operands, type=None, **attrs):
        key = (name, operands, type, *attrs.items())
        if key not in self.known:
            depth = max(self.homes.get(value, 0) for value in operands)
            new = Builder(Block(), self.builder.span)
            value = new.cast(*operands, type) if type else new.op(name, *operands, **attrs)
            ops = self.blocks[depth].ops
            position = len(ops) - (depth < len(self.blocks) - 1)
            ops[position:position] = new.block.ops
            self.homes.setdefault(value, depth if new.block.ops else 0)
            self.known[key] = value
        return self.known[key]

    def nested(self, block, fill):
        variables = dict(self.variables)
        self.blocks.append(block)
        self.local(block.params)
        with self.builder.inside(block):
            fill()
        self.blocks.pop()
        self.variables = variables

    def jump(self, target, names):
        self.builder.yield_to(target, [self.variables[name] for name in names])

    def merge(self, node, fill):
        """Wraps what `fill` builds in a scope that gives the variables which the node changes."""
        names = [name for name in self.variables if name in assigned(node)]
        scope = self.builder.scope()
        self.local(scope.add_results(*(self.variables[name].type for name in names)))
        self.nested(scope.body, lambda: fill(scope, names))
        self.variables.update(zip(names, scope.results))

    def arm(self, statements, target, names):
        self.statements(statements)
        if not (statements and isinstance(statements[-1], ast.Break)):
            self.jump(target, names)

    def statements(self, nodes):
        for node in nodes:
            self.builder.span = Span("kernel", node.lineno)
            getattr(self, type(node).__name__.lower() + "_")(node)

    def if_(self, node):
        condition = self.value(node.test)

        def fill(scope, names):
            for block, body in zip(self.builder.branch(condition), (node.body, node.orelse)):
                self.nested(block, lambda: self.arm(body, scope, names))

        self.merge(node, fill)

    def for_(self, node):
        bounds = [Const(I64), *map(self.value, node.iter.args)][-2:]

        def fill(scope, names):
            loop = self.builder.loop([self.variables[name] for name in names], bounds)
            self.iterate(node, loop, scope, names)
            self.builder.yield_to(scope, self.local(loop.results))

        self.merge(node, fill)

    def while_(self, node):
        def fill(scope, names):
            loop = self.builder.loop([self.variables[name] for name in names])
            self.iterate(node, loop, scope, names)

        assert node.test.value is True
        self.merge(node, fill)

    def iterate(self, node, loop, scope, names):
        def fill():
            own = [node.target.id] if loop.name == "for" else []
            for name, value in zip([*own, *names], loop.body.params):
                self.variables[name], value.name = value, name
            self.exiting("poll")
            self.arm(node.body, loop, names)

        self.loops.append((scope, names))
        self.nested(loop.body, fill)
        self.loops.pop()

    def break_(self, node):
        self.jump(*self.loops[-1])

    def assert_(self, node):
        self.exiting("check", [self.value(node.test)])

    def assign_(self, node):
        value = self.value(node.value)
        for target in node.targets:
            if isinstance(target, ast.Name):
                self.variables[target.id] = value
                if isinstance(value.type, Array):
                    value.name = value.name or target.id
            else:
                array, *indices = self.element(target)
                self.builder.emit("store", [array, value, *indices])

    def augassign_(self, node):
        if isinstance(node.target, ast.Name):
            self.assign_(ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value)))
        else:
            array, *indices = self.element(node.target)
            old = self.load(array, *indices)
            new = self.arithmetic(BINARY[type(node.op)], old, self.value(node.value))
            self.builder.emit("store", [array, new, *indices])

    def load(self, array, *indices):
        return self.local(self.builder.emit("load", [array, *indices], [array.array.element]))[0]

    def element(self, node):
        array, indices = self.value(node.value), []
        for axis, index in enumerate(getattr(node.slice, "elts", [node.slice])):
            extent = self.pure("dim", array, axis=axis)
            indices.append(self.pure("wrap", self.value(index), extent))
            self.exiting("check", [self.pure("below", indices[-1], extent)])
        return [array, *indices]

    def value(self, node):
        match node:
            case ast.Constant(number):
                return Const(F64 if isinstance(number, float) else I64, number)
            case ast.Name(name):
                return self.variables[name]
            case ast.UnaryOp(ast.USub(), operand):
                return self.pure("neg", self.value(operand))
            case ast.BinOp(left, op, right):
                return self.arithmetic(BINARY[type(op)], self.value(left), self.value(right))
            case ast.BoolOp(op, [left, right]):
                return self.pure(type(op).__name__.lower(), self.value(left), self.value(right))
            case ast.Compare(left, [op], [right]) if type(op) in REVERSED:
                return self.pure(REVERSED[type(op)], self.value(right), self.value(left))
            case ast.Compare(left, [op], [right]):
                return self.pure(COMPARISONS[type(op)], self.value(left), self.value(right))
            case ast.IfExp(test, body, orelse):
                return self.pure("select", *map(self.value, (test, body, orelse)))
            case ast.Subscript():
                return self.load(*self.element(node))
            case ast.Call(ast.Name(name), arguments):
                return self.call(name, *map(self.value, arguments))
        raise NotImplementedError(ast.unparse(node))

    def arithmetic(self, name, a, b):
        if a.type == I64 and name in ("add", "sub", "mul"):
            overflows = self.pure(f"{name}_overflows", a, b)
            if a.made_by("load"):
                self.builder.emit("warn", [overflows], site=0)
            else:
                self.exiting("check", [self.pure("not", overflows)])
        return self.pure(name, a, b)

    def call(self, name, *operands):
        match name, operands:
            case "len", [array]:
                return self.pure("dim", array, axis=0)
            case "float", [x]:
                return self.pure("cast", x, type=F64)
            case "min" | "max", [a, b] if a.type == F64:
                return self.pure("select", self.pure("lt", *((b, a), (a, b))[name == "max"]), b, a)
            case "min" | "max" | "abs" | "sqrt", _:
                return self.pure(name, *operands)
            case "zeros", _:
                type = Array(F64, len(operands), "C")
                return self.exiting("alloc", operands, [type], zeroed=True)[0]
        value = self.builder.emit("libm", operands, [F64], name=name)[0]
        return self.local([value])[0]

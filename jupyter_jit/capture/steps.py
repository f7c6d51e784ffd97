"""What each step that does not jump means for the symbolic stack.

A rule takes the tracer, the step's argument and its operands, which are off the stack. It returns
the result, or the results, which are ignored if the step has none.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from jupyter_jit import cpython
from jupyter_jit.capture import (
    calls,
    closures,
    containers,
    displays,
    fields,
    forms,
    instances,
    iterators,
    libraries,
    members,
    objects,
    opaque,
    operators,
    patterns,
    pipes,
    protocols,
    raising,
    reasons,
    tables,
    unpacking,
    variables,
)
from jupyter_jit.capture.containers import building, cursors
from jupyter_jit.capture.frames import Place
from jupyter_jit.capture.meshed import Around
from jupyter_jit.capture.numbers import Num
from jupyter_jit.capture.symbols import (
    ANYTHING,
    NONE,
    UNBOUND,
    AnyArray,
    Cell,
    Either,
    Fld,
    Lst,
    Pushing,
    Slice,
    Sym,
    Tup,
    boolean,
    class_of,
    integer,
    known,
    literal,
)
from jupyter_jit.capture.texts import conversions
from jupyter_jit.capture.tracer import Stop, Tracer

# Guesses, in nanoseconds, of what Python spends on a step. The rest cost `_CHEAP`.
_DEAR = {"binary": 20, "unary": 15, "get_item": 35, "set_item": 35, "call": 50, "unpack": 15}
_CHEAP = 3
# And what it adds that the result is one of NumPy's numbers.
_OF_NUMPY = {"binary": 40, "unary": 30, "get_item": 40, "call": 120}


def execute(tracer: Tracer, step: cpython.Step) -> None:
    if step.kind == "unsupported":
        raise Stop(reasons.unsupported(step.arg))
    pops, pushes = cpython.stack_effect(step)
    opaque_calls = len(tracer.out.calls)
    result = RULES[step.kind](tracer, step.arg, *tracer.pop(pops))
    if tracer.path.snapshot is None:
        tracer.path.snapshot = tracer.snapshot(finishing=True, result=result)
        result = tracer.path.snapshot.result
    if step.kind in ("unpack", "unpack_starred", "special"):
        tracer.push(*reversed(result.items))
    elif pushes:
        tracer.push(raising.keep_hidden(result) if step.kind.startswith("load") else result)
    if len(tracer.out.calls) == opaque_calls:
        is_numpys = any(isinstance(x, Num) and x.is_numpy for x in forms.options_of(result))
        saved = _DEAR.get(step.kind, _CHEAP) + is_numpys * _OF_NUMPY.get(step.kind, 0)
        tracer.out.savings[tracer.innermost_loop] += round(saved * tracer.path.weight)


def _const(tracer: Tracer, value: Any) -> Sym:
    """`any` and `all` are constants only in a test that picks a loop in place of a call to them.

    The call means the same, and has a rule, so the test is made to fail.
    """
    return NONE if value is any or value is all else literal(value)


def _global(tracer: Tracer, name: str) -> Place:
    return Place("item", tracer.frame.scope.globals, name)


def _load_global(tracer: Tracer, name: str) -> Sym:
    place = _global(tracer, name)
    if variables.contents(tracer, place) != UNBOUND:
        return variables.read(tracer, place)
    if name in libraries.FRAME_READERS and name != "super":
        raise Stop(reasons.reads_frames(name))
    found = tracer.inputs.builtin(name)
    if found == UNBOUND:
        raise Stop(reasons.undefined(name))
    return found


def _unbind(tracer: Tracer, name: str, read: Callable[[Tracer, Place], Sym]) -> Sym:
    place = tracer.frame.scope.local(name)
    symbol = read(tracer, place)
    variables.write(tracer, place, UNBOUND)
    return symbol


def _delete_global(tracer: Tracer, name: str) -> None:
    variables.read(tracer, _global(tracer, name))
    variables.write(tracer, _global(tracer, name), UNBOUND)


def _copy(tracer: Tracer, depth: int) -> Sym:
    symbol = tracer.frame.stack[-depth] = opaque.lasting(tracer, tracer.frame.stack[-depth])
    return symbol


def _swap(tracer: Tracer, depth: int) -> None:
    stack = tracer.frame.stack
    stack[-1], stack[-depth] = stack[-depth], stack[-1]


def _is(tracer: Tracer, negated: bool, a: Sym, b: Sym) -> Sym:
    same = tracer.dispatch([a, b], lambda x, y: operators.identical(tracer, x, y))
    return _not(tracer, None, same) if negated else same


def _not(tracer: Tracer, _: None, operand: Sym) -> Sym:
    assert isinstance(operand, Num)
    return boolean(tracer.op("not", operand.value))


def _unpack(tracer: Tracer, count: int, symbol: Sym) -> Sym:
    symbol = tables.items_of(tracer, protocols.items_of(tracer, variables.not_none(tracer, symbol)))
    if isinstance(symbol, Pushing) and (few := pipes.sliced(tracer, symbol, integer(count + 1))):
        symbol = building.as_list(tracer, few) or symbol
    if isinstance(symbol, Tup | Lst):
        tracer.check(tracer.op("eq", len(symbol.items), count), reasons.LENGTHS_DIFFER)
        return Tup(symbol.items)
    if (
        isinstance(symbol, AnyArray | Around)
        or objects.is_sequence(symbol)
        or class_of(symbol) is str
    ):
        size = iterators.size(tracer, symbol)
        assert size
        tracer.check(tracer.op("eq", size, count), reasons.LENGTHS_DIFFER)
        items = (iterators.element(tracer, symbol, integer(i).value) for i in range(count))
        return Tup(tuple(item for item in items if item))
    names = f"({''.join(f'v{number}, ' for number in range(count))})"
    seen = tracer.experience.results.get(tracer.site)
    expected = seen if isinstance(seen, Tup) else Tup((ANYTHING,) * count)
    harmless, reason = opaque.is_plain(symbol), reasons.python_call("unpacking")
    template = f"{names} = {{0}}\n{names}"
    result = opaque.begin(tracer, template, [symbol], reason, harmless, learns=seen is None)
    return opaque.conclude(tracer, result, harmless, expected)


def _call(tracer: Tracer, arg: tuple[int, tuple[str, ...]], function: Sym, *args: Sym) -> Sym:
    if not arg[1] and raising.is_made_here(tracer, function):
        return raising.made(tracer, function)
    positional = arg[0] - len(arg[1])
    keywords = dict(zip(arg[1], args[positional:], strict=True))
    return calls.call(tracer, function, args[:positional], keywords)


def _call_unpacked(tracer: Tracer, has_keywords: bool, function: Sym, args: Sym, *rest: Sym) -> Sym:
    args = protocols.items_of(tracer, args)
    keywords = unpacking.keywords_in(tracer, *rest) if has_keywords else {}
    if isinstance(args, Tup | Lst) and keywords is not None:
        return calls.call(tracer, function, args.items, keywords)
    if (
        function == known(zip)
        and not has_keywords
        and (columns := building.transposed(tracer, args))
    ):
        return columns
    template = "{0}(*{1}, **{2})" if has_keywords else "{0}(*{1})"
    reason = reasons.python_call(opaque.title(function))
    return opaque.perform(tracer, template, [function, args, *rest], reason)


def _get_iter(tracer: Tracer, _: None, symbol: Sym) -> Sym:
    symbol = variables.with_items(tracer, variables.not_none(tracer, symbol))
    symbol = protocols.items_of(tracer, symbol)
    symbol = instances.iterator(tracer, symbol) or symbol
    if isinstance(symbol, Pushing):
        return symbol
    if cells := fields.iterate(tracer, symbol):
        return cells
    counted: Sym | None = None if isinstance(symbol, Either) else iterators.for_loop(tracer, symbol)
    counted = counted or cursors.over(tracer, symbol)
    template = f"{tracer.assumptions.constant(iter)}({{0}})"
    reason = reasons.python_call("going over this object")
    return counted or opaque.perform(tracer, template, [symbol], reason, expected=ANYTHING)


def _contains(tracer: Tracer, item: Sym, container: Sym) -> Sym | None:
    if isinstance(container, Fld):
        return fields.call_method(tracer, container, "is_active", [item], {})
    found = operators.contains(tracer, item, container)
    return boolean(found) if found else None


def _python(tracer: Tracer, arg: tuple[str, int, int, type | None], *operands: Sym) -> Sym:
    template, _, _, cls = arg
    if template in patterns.TESTS:
        return tracer.dispatch(operands, partial(patterns.test, tracer, template))
    if template in ("{0} in {1}", "{0} not in {1}"):
        operands = operands[0], variables.with_items(tracer, operands[1])
        if found := _contains(tracer, *operands):
            return _not(tracer, None, found) if "not" in template else found
    if template.startswith("{0}({1}, {2})."):
        proxy = instances.proxy(tracer, *operands)
        return _on_each(_get_attr)(tracer, template.partition(".")[2], proxy)
    if cls is dict and (keywords := unpacking.written_out(tracer, template, operands)):
        return keywords
    if template == "del {0}[{1}]" and (done := containers.operate(tracer, "del", *operands)):
        return done
    if cls in (dict, set) and (made := containers.written_out(tracer, cls, template, operands)):
        return made
    if text := conversions.of_f_string(tracer, template, operands):
        return text
    expected = None
    if cls is not None:
        expected = tracer.experience.contents.sample(cls(), tracer.site)
    what = "formatting text" if cls is str else "an operation on objects"
    return opaque.perform(tracer, template, operands, reasons.python_call(what), expected=expected)


def _on_each(rule: Callable[..., Sym]) -> Callable[..., Sym]:
    """Applies `rule(tracer, arg, operand)` to each option of a step's one operand."""
    return lambda t, arg, operand: t.dispatch([operand], lambda option: rule(t, arg, option))


def _get_attr(tracer: Tracer, name: str, holder: Sym) -> Sym:
    return members.get_attr(tracer, holder, name)


def _special(tracer: Tracer, names: tuple[str, ...], manager: Sym) -> Sym:
    """Any other manager may change how warnings are handled, so Python runs its block."""
    methods = [found for name in names if (found := instances.bound(tracer, name, manager))]
    if len(methods) < len(names):
        raise Stop(reasons.unsupported("a `with` block of this kind"))
    return Tup(tuple(methods))


def _get_item(tracer: Tracer, _: None, holder: Sym, key: Sym) -> Sym:
    def get(option: Sym) -> Sym:
        return members.with_plain_key(tracer, key, lambda k: members.get_item(tracer, option, k))

    return tracer.dispatch([variables.with_items(tracer, holder)], get)


def _set_item(tracer: Tracer, _: None, value: Sym, holder: Sym, key: Sym) -> Sym:
    def put(option: Sym) -> Sym:
        return members.with_plain_key(
            tracer, key, lambda k: members.set_item(tracer, value, option, k)
        )

    return tracer.dispatch([variables.with_items(tracer, holder)], put)


def _set_attr(tracer: Tracer, name: str, value: Sym, holder: Sym) -> Sym:
    return tracer.dispatch([holder], lambda option: members.set_attr(tracer, value, option, name))


RULES: dict[str, Callable[..., Any]] = {
    "const": _const,
    "code": closures.code,
    "load_local": lambda t, name: variables.read(t, t.frame.scope.local(name)),
    "store_local": lambda t, name, value: variables.write(t, t.frame.scope.local(name), value),
    "delete_local": lambda t, name: _unbind(t, name, variables.read),
    "take_local": lambda t, name: _unbind(t, name, variables.contents),
    "load_global": _load_global,
    "store_global": lambda t, name, value: variables.write(t, _global(t, name), value),
    "delete_global": _delete_global,
    "load_cell": lambda t, name: variables.read(t, t.frame.scope.cells[name]),
    "store_cell": lambda t, name, value: variables.write(t, t.frame.scope.cells[name], value),
    "cell": lambda t, name: Cell(t.frame.scope.cells[name]),
    "pop": lambda t, _, value: None,
    "copy": _copy,
    "swap": _swap,
    "unary": _on_each(operators.unary),
    "truth": _on_each(lambda t, _, operand: operators.truth(t, operand)),
    "not": _not,
    "binary": operators.binary,
    "is": _is,
    "get_attr": _on_each(_get_attr),
    "set_attr": _set_attr,
    "get_item": _get_item,
    "set_item": _set_item,
    "slice": lambda t, _, start, stop, step=NONE: Slice(
        *displays.all_lasting(t, (start, stop, step))
    ),
    "tuple": lambda t, _, *items: Tup(displays.all_lasting(t, items)),
    "list": lambda t, _, *items: Lst(displays.all_lasting(t, items)),
    "unpack": _on_each(_unpack),
    "unpack_starred": _on_each(patterns.unpack_starred),
    "match_class": patterns.match_class,
    "match_keys": patterns.match_keys,
    "special": _on_each(_special),
    "to_tuple": displays.to_tuple,
    "add_to": displays.add_to,
    "call": _call,
    "call_unpacked": _call_unpacked,
    "function": closures.define,
    "get_iter": _get_iter,
    "python": _python,
    "enter_handler": lambda t, _, exception: t.push(exception) or exception,
    "matches": raising.matches,
    "leave_handler": lambda t, _, exception: None,
}

"""Writes the loops that threads share, and merges what each thread has carried."""

from jupyter_jit.analysis.flow import Flow, closure
from jupyter_jit.analysis.reductions import identity
from jupyter_jit.backends.cuda import scalars
from jupyter_jit.backends.cuda.statements import Writer
from jupyter_jit.ir import Op, Value

# Several loads must be under way in each thread to keep the memory busy.
_UNROLLED, _SHORT_BODY = 4, 40


class _Carry:
    """A structure with a loop's carried values, and the last index that a thread has run."""

    def __init__(self, out: Writer, loop: Op) -> None:
        self.out, self.loop, frame = out, loop, out.frame
        self.kinds = loop.attrs["plan"]["carried"]
        self.type, self.merge, self.neutral, self.name = map(
            frame.fresh, ("Carry", "merge", "neutral", "carry")
        )
        fields = [f"{scalars.type_name(x.scalar)} c{n};" for n, x in enumerate(loop.carried)]
        frame.line(f"struct {self.type} {{ i64 index; {' '.join(fields)} }};")
        with frame.braces(f"const auto {self.merge} = [&]({self.type} a, {self.type} b)", ";"):
            self._merge()
        neutrals = (
            "jj::NEVER" if kind == "stamp" else frame(identity(kind, value.scalar))
            for (kind, *_), value in zip(self.kinds, loop.carried, strict=True)
        )
        frame.line(f"const {self.type} {self.neutral} = {self.of(list(neutrals))};")

    def of(self, values: list[str]) -> str:
        return f"{self.type}{{jj::NEVER, {', '.join(values)}}}"

    @property
    def initial(self) -> str:
        return self.of(list(map(self.out.frame, self.loop.initial)))

    @property
    def fields(self) -> list[str]:
        return [f"{self.name}.c{n}" for n in range(len(self.kinds))]

    def _merge(self) -> None:
        line = self.out.frame.line
        line(f"{self.type} m = b.index > a.index ? b : a;")
        errors = []
        for n, ((kind, *others), value) in enumerate(
            zip(self.kinds, self.loop.carried, strict=True)
        ):
            a, b, partner = f"a.c{n}", f"b.c{n}", others[0] if others else None
            if kind == "last":
                if partner is not None:
                    line(f"m.c{n} = b.c{partner} > a.c{partner} ? {b} : {a};")
                continue
            line(f"m.c{n} = {self._combined(kind, value, a, b)};")
            if partner is not None:
                errors.append(f"m.c{partner} += jj::residue({a}, {b});")
            if n in self.loop.attrs["plan"]["watched"]:
                line(f"if (jj::add_overflows({a}, {b})) jj::fail(status);")
            if kind in ("add", "mul") and (warning := self._warning(value)):
                self.out.warn_float(warning, f"m.c{n}", a, b)
        for error in errors:
            line(error)
        line("return m;")

    def _combined(self, kind: str, value: Value, a: str, b: str) -> str:
        if kind in ("min", "max", "stamp"):
            return f"jj::{'min' if kind == 'min' else 'max'}({a}, {b})"
        step = Op(kind, [value, value], [value])
        return scalars.expression(step, [a, b], fast=self.out.fast)

    def _warning(self, carried: Value) -> Op | None:
        """Returns the test of a step of a float's reduction, which a merger stands in for."""
        flow = Flow(self.loop.walk())

        def passed_on(value: Value) -> list[Value]:
            return [x for x, sources in flow.sources.items() if value in sources]

        users = (op for value in closure([carried], passed_on) for op, _ in flow.users[value])
        return (
            None
            if self.loop.attrs.get("scan")
            else next((op for op in users if op.name == "warn_float"), None)
        )


def grid(out: Writer, loop: Op) -> None:
    frame, team = out.frame, loop.attrs["team"]
    carry = _Carry(out, loop) if loop.carried else None
    lo, hi = map(frame, loop.operands[:2])
    head = f"for (idx n = jj::team<{team}>(); n < count; n += jj::teams<{team}>())"
    frame.line(f"const idx count = {hi} > {lo} ? idx({hi} - {lo}) : 0;")
    with out.in_team(team):
        _iterate(out, loop, carry, head, f"{lo} + n")
    if carry:
        if team > 1:
            frame.line(f"if (jj::member<{team}>()) {carry.name} = {carry.neutral};")
        parts = f"{carry.name}, {carry.neutral}, {carry.merge}, status, partials"
        frame.line(f"if (!jj::gather({parts})) return;")
        frame.line(f"{carry.name} = {carry.merge}({carry.initial}, {carry.name});")
        out.conclude(loop, carry.fields)


def share(out: Writer, loop: Op) -> None:
    """Writes a team's loop. They meet before and after, as each may read what another writes."""
    frame, team = out.frame, out.team
    carry = _Carry(out, loop) if loop.carried else None
    meet = f"jj::meet<{team}>();"
    frame.line(meet)
    if carry and loop.attrs.get("scan"):
        _scan(out, loop, carry)
    else:
        (lo, hi), n = map(frame, loop.operands[:2]), frame.fresh("n")
        head = f"for (i64 {n} = {lo} + jj::member<{team}>(); {n} < {hi}; {n} += {team})"
        with out.in_team(1):
            _iterate(out, loop, carry, head, n)
        _leave_if_failed(out, loop)
        if carry:
            merged = f"jj::reduce<{team}>({carry.name}, {carry.merge})"
            frame.line(f"{carry.name} = {carry.merge}({carry.initial}, {merged});")
    frame.line(meet)
    out.conclude(loop, carry.fields if carry else [])


def _iterate(out: Writer, loop: Op, carry: _Carry | None, head: str, index: str) -> None:
    frame, ops = out.frame, list(loop.body.walk())
    if carry:
        frame.line(f"{carry.type} {carry.name} = {carry.neutral};")
    with out.escaping():
        if len(ops) <= _SHORT_BODY and not any(op.is_loop for op in ops):
            frame.line(f"#pragma unroll {_UNROLLED}")
        with frame.braces(head):
            if loop.attrs.get("fails"):
                out.poll()
            frame.define(loop.index, index)
            if carry and ("last", None) in carry.kinds:
                frame.line(f"{carry.name}.index = {frame(loop.index)};")
            out.body(loop, carry.fields if carry else [])


def _scan(out: Writer, loop: Op, carry: _Carry) -> None:
    """Each lane finds what its iteration adds, learns the total before it, and runs it whole."""
    frame, (lo, hi) = out.frame, map(out.frame, loop.operands[:2])
    first, total = frame.fresh("first"), frame.fresh("total")
    frame.line(f"{carry.type} {carry.name} = {carry.initial};")
    with frame.braces(f"for (i64 {first} = {lo}; {first} < {hi}; {first} += jj::WARP)"):
        frame.line(f"const {carry.type} {total} = {carry.name};")
        frame.define(loop.index, f"{first} + jj::member<jj::WARP>()")
        for start in carry.neutral, f"jj::before({carry.name}, {total}, {carry.merge})":
            frame.line(f"{carry.name} = {start};")
            out.skips_late = start is carry.neutral
            with out.in_team(1), out.escaping(), frame.braces(f"if ({frame(loop.index)} < {hi})"):
                out.body(loop, carry.fields)
            _leave_if_failed(out, loop)
        last = f"int(jj::min<i64>({hi} - {first}, jj::WARP)) - 1"
        frame.line(f"{carry.name} = jj::shuffle({carry.name}, {last});")


def _leave_if_failed(out: Writer, loop: Op) -> None:
    if any(op.name in ("check", "exit", "poll") for op in loop.walk()):
        out.frame.line(f"if (jj::any<{out.team}>(failed)) {out.escape()}")

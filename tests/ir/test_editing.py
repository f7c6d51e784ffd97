"""Cloning, visiting and rewriting."""

from jupyter_jit.ir import (
    I64,
    Rewriter,
    Visitor,
    apply_rules,
    clone,
    clone_ops,
    const,
    equal,
    to_text,
    verify,
)
from tests.passes.rewrites import parse

SUM = """
%total: i64 = for ^l 0, %n, 0, 0 -> (%i: i64, %sum: i64) {
  poll state 1(%i, %sum)
  check %c state 1(%i, %sum)
  %next: i64 = add %sum, %m
  yield ^l %next
}
return %total
"""


def test_a_clone_is_equal_and_shares_nothing():
    function = parse(SUM)
    copy = clone(function)
    verify(copy)
    assert to_text(copy) == to_text(function)
    assert not set(copy.walk()) & set(function.walk())
    poll, check, *_ = copy.body.ops[0].body.ops
    assert poll.state is check.state
    check.attrs["cause"] = 1
    assert not equal(copy, function)


def test_cloned_operations_follow_the_mappings():
    loop, other = parse(SUM).body.ops
    mapping = {loop.index: const(7)}
    poll, _, add, jump = clone_ops(loop.body.ops, mapping, {loop: other})
    assert poll.state.values == (const(7), loop.carried[0])
    assert jump.target is other
    assert jump.operands == add.results == [mapping[loop.body.ops[2].result]]


def test_a_visitor_knows_the_enclosing_loops():
    class Adds(Visitor):
        def visit_add(self, op):
            found.append(self.loops)

    function, found = parse(SUM), []
    Adds().visit_block(function.body)
    assert found == [[function.body.ops[0]]]


def test_replacements_wait_for_the_commit_and_keep_states_shared():
    function = parse(SUM)
    loop = function.body.ops[0]
    poll, check, add, _ = loop.body.ops
    with Rewriter(function) as rewriter:
        rewriter.replace(loop.carried[0], loop.index)
        rewriter.replace(loop.index, const(5))
        assert add.operands[0] is loop.carried[0]
    assert add.operands[0] == const(5)
    assert poll.state is check.state
    assert poll.state.values == (const(5), const(5))


def test_the_rewriter_keeps_track_of_places():
    function = parse(SUM)
    loop, end = function.body.ops
    _, check, add, jump = loop.body.ops
    with Rewriter(function) as rewriter:
        assert list(rewriter.enclosing(add)) == [loop]
        assert rewriter.yields(loop) == [jump]
        rewriter.move(check, loop)
        assert rewriter.parent(check) is None
        assert rewriter.following(check) == [loop, end]
        rewriter.erase(loop)
        assert check in rewriter
        assert add not in rewriter
        assert rewriter.yields(loop) == []


def test_carried_values_go():
    text = "{} = for ^l 0, 9, 0, {} -> (%i: i64, {}) {{ yield ^l {} }} \n return"
    function = parse(text.format("%a: i64, %b: i64", "0, -1", "%c: i64, %d: i64", "%i, %d"))
    with Rewriter(function) as rewriter:
        rewriter.remove_carried(function.body.ops[0], {1})
    verify(function)
    assert equal(function, parse(text.format("%a: i64", "0", "%c: i64", "%i")))


def test_scope_results_go():
    function = parse("%1: f64, %2: i64 = scope ^s { yield ^s %x, 4 } \n return")
    with Rewriter(function) as rewriter:
        rewriter.remove_results(function.body.ops[0], {0})
    assert equal(function, parse("%1: i64 = scope ^s { yield ^s 4 } \n return"))


def test_rules_apply_to_what_rules_build():
    def peel_one(op, rewriter):
        value, count = op.operands
        if count == const(1):
            return [value]
        with rewriter.before(op) as b:
            rest = b.emit("pow", [value, const(count.value - 1)], [I64])[0]
            return [b.op("mul", rest, value)]

    function = parse("%1: i64 = pow %n, 3 \n return %1")
    apply_rules(function, {"pow": [peel_one]})
    assert equal(function, parse("%1: i64 = mul %n, %n \n %2: i64 = mul %1, %n \n return %2"))

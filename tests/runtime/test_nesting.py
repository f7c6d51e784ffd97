import sys

import jupyter_jit


class Node:
    def __init__(self, *children):
        self.children = list(children)

    @jupyter_jit.jit(eager=True)
    def size(self):
        count = 1
        for child in self.children:
            count += child.size()
        return count


def test_recursion_through_an_opaque_call_goes_nearly_as_deep_as_in_python():
    depth, chain = sys.getrecursionlimit() * 3 // 4, Node()
    for _ in range(depth):
        chain = Node(chain)
    before = jupyter_jit.stats()["native_runs"]
    assert [chain.size(), chain.size()] == [depth + 1] * 2
    assert jupyter_jit.stats()["native_runs"] > before

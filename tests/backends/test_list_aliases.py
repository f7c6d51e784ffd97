import numpy as np

import jupyter_jit


def tally(rows, counts):
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(row)):
            counts[j % 4] += row[j] % 3 + 1


def test_a_summed_array_that_is_also_a_list_item_is_read_in_order():
    def run(function):
        counts = np.zeros(4, dtype=np.int64)
        function([np.arange(40), counts] * 3000, counts)
        return counts.tolist()

    compiled = jupyter_jit.jit(tally, eager=True, threads=2)
    assert run(compiled) == run(tally)
    (variant,) = jupyter_jit.explain(compiled).regions[0].variants
    assert variant.runs
    assert variant.loops[0].parallel.applied

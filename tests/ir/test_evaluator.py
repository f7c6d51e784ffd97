from jupyter_jit.ir import OPERATIONS, arithmetic, evaluator


def test_every_operation_has_exactly_one_meaning():
    meanings = [*arithmetic.COMPUTABLE, *evaluator.CONTROL, *evaluator.RULES]
    assert sorted(meanings) == sorted(OPERATIONS)

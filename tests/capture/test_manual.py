"""The manual's lists of what compiles are those of the rule tables."""

from jupyter_jit.capture.arrays.rules import TABLES
from scripts import list_rules


def test_the_lists_are_up_to_date():
    page = list_rules.PAGE.read_text()
    assert list_rules.refreshed(page) == page, "run `python -m scripts.list_rules`"
    assert all(f"| {table.title} |" in page for table in TABLES)

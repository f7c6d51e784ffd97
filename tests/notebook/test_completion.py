import pytest
from IPython.core.completer import provisionalcompleter


def completed(notebook, text):
    """Returns the last word of `text` as each completion would leave it."""
    with provisionalcompleter():
        found = notebook.shell.Completer.completions(text, len(text))
        return [(text[: each.start] + each.text).split()[-1] for each in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%%jit --f", ["--fast"]),
        ("%%time\n%%jit --t", ["--target", "--threads"]),
        ("%%jit --threads 2 --t", ["--target"]),
        ("%%jit --target ", ["auto", "cpu", "gpu"]),
        ("%%jit --fast --target g", ["gpu"]),
        ("%jit_explain step --j", ["--json"]),
        ("%jit_explain ste", ["step"]),
        ("%%jit --fast\ndef f(velocity):\n    return velo", ["velocity"]),
    ],
)
def test_completion(notebook, text, expected):
    notebook.run("%%jit\ndef step(): pass")
    assert completed(notebook, text) == expected


def test_unloading_ends_it(notebook):
    notebook.run("%unload_ext jupyter_jit")
    assert "--fast" not in completed(notebook, "%%jit --f")

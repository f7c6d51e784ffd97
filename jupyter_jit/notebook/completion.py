"""Completes the arguments of our magics. IPython completes the body of a `%%jit` cell itself."""

import re

from IPython.core.completer import (
    CompletionContext,
    SimpleCompletion,
    SimpleMatcherResult,
    context_matcher,
)

from jupyter_jit.notebook.magics import JitMagics

_LINE = re.compile(r"\s*%(?:%(jit)|(jit_explain))\s[^#]*")
# As a magic's help gives its usage: `[--fast]`, `[--threads N]` or `[--target auto|cpu|gpu]`.
_OPTION = re.compile(r"\[(--\w+) ?([\w|]*)\]")


class ArgumentCompleter:
    """`match` is a matcher for IPython's completer."""

    def __init__(self, magics: JitMagics) -> None:
        self._magics = magics

    @context_matcher()  # type: ignore[untyped-decorator]
    def match(self, context: CompletionContext) -> SimpleMatcherResult:
        line = context.text_until_cursor
        match = _LINE.fullmatch(line)
        if not match or set(line) & set("({$"):  # inside those, it is Python
            return {"completions": []}
        *words, fragment = re.split(r"\s+", line)
        found = self._candidates(match[1] or match[2], words)
        return {
            "completions": [
                SimpleCompletion(text, type=kind)
                for text, kind in found
                if text.startswith(fragment)
            ],
            "matched_fragment": fragment,
            "suppress": True,
        }

    def _candidates(self, magic: str, words: list[str]) -> list[tuple[str, str]]:
        options = dict(_OPTION.findall(getattr(self._magics, magic).__doc__))
        if values := options.get(words[-1]):
            return [(value, "param") for value in values.split("|") if value.islower()]
        found = [(option, "param") for option in options if option not in words]
        if magic == "jit_explain":
            found += [(name, "function") for name in self._function_names()]
        return found

    def _function_names(self) -> list[str]:
        regions = (each for cell in self._magics.watcher.cells() for each in cell.report().regions)
        return sorted({r.name for r in regions if r.kind == "function" and "<" not in r.name})

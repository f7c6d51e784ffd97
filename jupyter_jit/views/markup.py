"""Builds HTML and SVG in which every string is text, whatever characters it has."""

import copy
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

Content: TypeAlias = "Element | str | Iterable[Content] | None"

# Control characters and lone surrogates have no place in HTML or in a kernel's messages.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
# With these and all that is not ASCII as references, a length is also the size in a saved notebook.
_REFERENCES = str.maketrans({character: f"&#{ord(character)};" for character in "&<>'\"\\"})
_PLAIN = re.compile(r"[\w ,.:()\[\]=+*/%-]*", re.ASCII)


class Element:
    """`Element("td.wide", "text", colspan=2)`: a tag with its classes, content and attributes.

    None is no content. An attribute that is True has no value, and one that is False or None is
    left out. An underscore in its name stands for a hyphen.
    """

    __slots__ = ("_children", "_end", "_start", "html")

    def __init__(self, selector: str, *content: Content, **attributes: object) -> None:
        tag, *classes = selector.split(".")
        if classes:
            attributes["class"] = " ".join(classes)
        self._start = f"<{tag}{''.join(map(_attribute, attributes.items()))}>"
        self._end = f"</{tag}>"
        self._fill(content)

    def _fill(self, content: Iterable[Content]) -> None:
        self._children = list(_flatten(content))
        self.html: str = "".join([self._start, *map(_html, self._children), self._end])


def clipped(content: Content, limit: int, notice: Content) -> Iterator[Content]:
    """Yields as much of the content's start as fits, and then the notice if that is not all.

    It reads no further, so the rest of a generator's content costs nothing.
    """
    for item in _flatten([content]):
        size = len(_html(item))
        if size > limit:
            if isinstance(item, Element):
                head = copy.copy(item)
                room = limit - len(item._start) - len(item._end)
                head._fill(clipped(item._children, room, None))
                yield head if head._children else None
            yield notice
            return
        limit -= size
        yield item


def joined(items: Iterable[Content], separator: Content) -> Iterator[Content]:
    """Yields the items that are not empty, with the separator between them."""
    for number, item in enumerate(filter(None, items)):
        yield (separator, item) if number else item


def _flatten(content: Iterable[Content]) -> Iterator[Element | str]:
    for item in content:
        if isinstance(item, (str, Element)):
            yield item
        elif item is not None:
            yield from _flatten(item)


def _html(child: Element | str) -> str:
    return _escape(child) if isinstance(child, str) else child.html


def _attribute(item: tuple[str, object]) -> str:
    name, value = item
    if value is None or value is False:
        return ""
    name = name.replace("_", "-")
    return f" {name}" if value is True else f" {name}='{_escape(str(value))}'"


def _escape(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    text = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text).translate(_REFERENCES)
    return text.encode("ascii", "xmlcharrefreplace").decode()

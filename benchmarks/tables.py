"""Markdown tables that line up in a terminal too, printed a row at a time."""

from statistics import geometric_mean


class Table:
    """The first column holds names, and the others figures. A missing figure is None."""

    def __init__(self, title, width, headings):
        self.widths = [width, *(max(len(heading), 6) for heading in headings)]
        self.row(title, *headings)
        print(f"|{'-' * (width + 2)}|" + "".join(f"{'-' * (n + 1)}:|" for n in self.widths[1:]))

    def row(self, name, *figures):
        cells = [f"{_text(each):>{n}}" for each, n in zip(figures, self.widths[1:], strict=True)]
        print(f"| {name:{self.widths[0]}} | {' | '.join(cells)} |", flush=True)


def _text(figure):
    if figure is None or isinstance(figure, str):
        return figure or ""
    decimals = 3 if figure < 0.1 else 2 if figure < 10 else 1 if figure < 100 else 0
    return f"{figure:.{decimals}f}"


def summary(column, summarise=geometric_mean):
    known = [figure for figure in column if figure is not None]
    return summarise(known) if known else None

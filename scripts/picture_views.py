"""Takes the manual's pictures of the views, in JupyterLab: `python -m scripts.picture_views`."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, expect

from tests.browser.lab import Book, running_lab

FOLDER = Path(__file__).parents[1] / "docs" / "views"

SETUP = """\
%load_ext jupyter_jit
import numpy as np
rod = np.random.default_rng(0).random(3000)
"""
CELL = """\
%%jit
def diffuse(u, rate, steps):
    log = []
    for n in range(steps):
        old = u.copy()
        for i in range(1, len(u) - 1):
            u[i] = old[i] + rate * (old[i - 1] - 2 * old[i] + old[i + 1])
        heat = 0.0
        for i in range(len(u)):
            heat += u[i] * u[i]
        log.append(f"{heat:.3f}")
    return log"""
CALL = "diffuse(rod, 0.2, 20_000);"
OTHER_CALL = "diffuse(rod.astype(np.float32), 0.2, 20_000);"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with running_lab(width=1060, height=1400, scale=1.5) as lab:
        lab.command("application:toggle-left-area")
        book = lab.new_notebook(SETUP, CELL, CALL)
        book.run(0, 1, 2, 2)
        view = book.output(1).locator(".jit-live")
        view.get_by_role("button").click()
        _open(book, view, "Source", ".jit-source")
        _save(book.cell(1), "source")
        lab.set_theme("dark")
        _open(book, view, "Loops", "svg")
        _save(view, "loops")
        lab.set_theme("light")
        for call in (CALL, OTHER_CALL, OTHER_CALL):
            book.run_new(call)
        _open(book, view, "Guards", ".jit-failed")
        _save(view, "guards")
        _open(book, view, "Timing", "svg")
        _save(view, "timing")
        compared = book.output(book.run_new("%jit_explain diffuse(rod, 0.2, 100) --compare"))
        _open(book, compared.locator(".jit-live"), "Compare", "svg")
        _save(compared.locator(".jit-live"), "compare")


def _open(book: Book, view: Locator, title: str, awaited: str) -> None:
    view.get_by_role("tab", name=title).click()
    expect(view.locator(f".jit-page:visible {awaited}").first).to_be_visible()
    book.select(0)
    book.lab.page.mouse.move(0, 0)


def _save(part: Locator, name: str) -> None:
    picture = Image.open(io.BytesIO(part.screenshot())).convert("RGB")
    small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()

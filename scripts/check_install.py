"""Checks that installing gives a working magic and sidebar, without Node or the checkout.

    python -m scripts.check_install wheel git

Both ways start from the source distribution, which therefore has to be complete.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import ROOT, running_lab

_NODE_PROGRAMS = {"corepack", "node", "nodejs", "npm", "npx", "yarn"}
_CELL = """\
%%jit --eager
def total(n):
    result = 0
    for i in range(n):
        result += i * i
    return result

import jupyter_jit
print(total(1000), jupyter_jit.stats()["native_runs"], jupyter_jit.__file__)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks the installed package.")
    parser.add_argument("ways", nargs="+", choices=["wheel", "git"])
    parser.add_argument(
        "--quick", action="store_true", help="borrow the dependencies of this environment"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ["PATH"] = str(_programs_but_node(folder / "bin"))
        os.environ.pop("PYTHONPATH", None)
        source = _unpacked_sdist(folder)
        for way in arguments.ways:
            requirement = _repository(source) if way == "git" else _wheel(source, folder)
            python = _environment(folder / f"venv-{way}", borrow=arguments.quick)
            pip = [sys.executable, "-m", "pip", "--python", python]
            _run(
                *pip, "install", "--ignore-installed", *["--no-deps"] * arguments.quick, requirement
            )
            _check_files(python.parents[1])
            _check_in_lab(python)
            print(f"Installed from {way}, the magic and the sidebar work.")


def _programs_but_node(folder: Path) -> Path:
    folder.mkdir()
    for directory in filter(os.path.isdir, os.get_exec_path()):
        for program in Path(directory).iterdir():
            link = folder / program.name
            if program.name not in _NODE_PROGRAMS and not link.is_symlink():
                link.symlink_to(program)
    return folder


def _unpacked_sdist(folder: Path) -> Path:
    _run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT)
    (archive,) = folder.glob("*.tar.gz")
    shutil.unpack_archive(archive, folder, filter="data")
    return folder / archive.name.removesuffix(".tar.gz")


def _wheel(source: Path, folder: Path) -> str:
    _run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source)
    (wheel,) = folder.glob("*.whl")
    return str(wheel)


def _repository(source: Path) -> str:
    git = ["git", "-C", source, "-c", "user.name=check", "-c", "user.email=check@example.invalid"]
    _run(*git, "init", "--quiet")
    _run(*git, "add", "--all")
    _run(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Check")
    return f"git+{source.as_uri()}"


def _environment(prefix: Path, *, borrow: bool) -> Path:
    venv.create(prefix, symlinks=True)
    if borrow:
        # A plain path, unlike a site folder, does not bring along an editable jupyter-jit.
        (_site_packages(prefix) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        shutil.copytree(
            Path(sys.prefix, "share/jupyter"),
            prefix / "share/jupyter",
            ignore=shutil.ignore_patterns("jupyter-jit"),
        )
    return prefix / "bin/python"


def _check_files(prefix: Path) -> None:
    """Data files too, which only some features load."""
    files = (file for file in (ROOT / "jupyter_jit").rglob("*") if file.suffix != ".pyc")
    names = [file.relative_to(ROOT) for file in files if file.is_file()]
    missing = [name for name in names if not (_site_packages(prefix) / name).exists()]
    assert not missing, f"These were not installed: {missing}"


def _check_in_lab(python: Path) -> None:
    with running_lab(installed=python) as lab:
        book = lab.new_notebook("%load_ext jupyter_jit", _CELL)
        book.run(0, 1)
        expect(book.output(1)).to_contain_text(f"332833500 1 {python.parents[1]}")
        lab.command("jupyter-jit:open")
        expect(lab.page.get_by_role("treeitem", name="total")).to_contain_text("native")


def _site_packages(prefix: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main()

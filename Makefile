# Every target sets up .venv first. Choose its Python with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test lint bench

lab: .venv/installed
	$(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) \
		--LabApp.default_url=/lab/tree/notebooks/tour.ipynb $(ARGS)

test: .venv/installed
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks $(ARGS)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.13")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

.venv/bench-installed: .venv/installed
	$(BIN)/python -m pip install --editable '.[bench]'
	touch $@

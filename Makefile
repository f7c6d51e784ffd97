# Every target sets up .venv first. Choose its Python with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
BIN := .venv/bin
# Node comes from .venv too.
NPM := PATH="$(CURDIR)/$(BIN):$$PATH" npm

BUNDLE := labextension/dist/jupyter-jit/package.json
# With the folders, whose times change when a file is removed.
BUNDLE_SOURCES := labextension/tsconfig.json jupyter_jit/views/style.css \
	$(shell find labextension/src labextension/style)
NODE_MODULES := node_modules/.package-lock.json

.PHONY: lab test lint bench

# The copy of the bundle in .venv is as old as the install, so Lab is pointed at the checkout's.
lab: $(BUNDLE)
	$(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) \
		--LabApp.extra_labextensions_path="$(CURDIR)/labextension/dist" \
		--LabApp.default_url=/lab/tree/notebooks/tour.ipynb $(ARGS)

test: $(BUNDLE)
	$(BIN)/python -m pytest $(ARGS)

lint: $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(NPM) run lint

bench: .venv/bench-installed
	$(BIN)/python -m benchmarks $(ARGS)

$(BUNDLE): $(BUNDLE_SOURCES) $(NODE_MODULES)
	$(NPM) run build

$(NODE_MODULES): package.json package-lock.json | .venv/installed
	$(NPM) install
	touch $@

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.13")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

.venv/bench-installed: .venv/installed
	$(BIN)/python -m pip install --editable '.[bench]'
	touch $@

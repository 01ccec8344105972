PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
NODE_PROJECTS := examples/shop tests/oracles

.PHONY: setup demo test lint format accuracy bench

setup: .venv/.tools

demo: .venv/.product
	$(BIN)/unwind scan examples/shop
	@echo
	@echo "The example's openapi.yaml has drifted on purpose, so this check exits 1:"
	$(BIN)/unwind check examples/shop || [ $$? -eq 1 ]

test: lint
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: .venv/.tools $(NODE_PROJECTS:%=%/node_modules/.installed)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm --prefix examples/shop run --silent typecheck

format: .venv/.tools
	$(BIN)/ruff check --fix --select I,F401 .
	$(BIN)/ruff format .

accuracy: .venv/.product
	$(BIN)/python benchmarks/corpus/score.py express fastapi --aspects routes

bench: .venv/.product
	$(BIN)/python benchmarks/speed.py

.venv/.product: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Unwind needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/.tools: .venv/.product
	$(PIP) --editable '.[dev]'
	@touch $@

%/node_modules/.installed: %/package.json
	cd $* && npm install --silent --no-audit --no-fund
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
NODE_PROJECTS := examples/shop tests/oracles editors/vscode
VSIX := dist/unwind.vsix
# The tests start hundreds of processes, each of which would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup libraries demo test test-extension test-python lint format accuracy drift flows rebuilds parity fuzz runaways soak bench docs vsix screenshots

setup: .venv/.tools

libraries: .venv/.tools $(NODE_PROJECTS:%=%/node_modules/.installed)

demo: .venv/.product
	$(BIN)/unwind scan examples/shop
	@echo
	@echo "The example's openapi.yaml has drifted on purpose, so this check exits 1:"
	$(BIN)/unwind check examples/shop || [ $$? -eq 1 ]

# The browser waits much of the time, so the rest runs beside it, at a priority that does not slow it.
test: libraries
	$(MAKE) --no-print-directory --jobs 2 --output-sync test-extension test-python

test-python: libraries
	nice $(MAKE) --no-print-directory lint
	nice $(BIN)/pytest --quiet --numprocesses 3 --dist worksteal -rsf

test-extension: vsix examples/shop/node_modules/.installed
	npm --prefix editors/vscode run --silent test

lint: libraries
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm --prefix examples/shop run --silent typecheck
	npm --prefix editors/vscode run --silent lint

format: .venv/.tools editors/vscode/node_modules/.installed
	$(BIN)/ruff check --fix --select I,F401 .
	$(BIN)/ruff format .
	npm --prefix editors/vscode run --silent format

vsix: .venv/.tools editors/vscode/node_modules/.installed
	rm -rf editors/vscode/bundled
	$(BIN)/hatchling build --target wheel --directory editors/vscode/bundled
	cp constraints.txt editors/vscode/bundled/
	cp LICENSE editors/vscode/
	mkdir -p dist
	npm --prefix editors/vscode run --silent build
	npm --prefix editors/vscode run --silent package -- --out ../../$(VSIX)

screenshots: vsix examples/shop/node_modules/.installed
	npm --prefix editors/vscode run --silent screenshots

accuracy: .venv/.tools
	$(BIN)/python -m benchmarks.accuracy

drift: .venv/.tools
	$(BIN)/python -m benchmarks.drift

flows: .venv/.product
	$(BIN)/python -m benchmarks.flows $(or $(APP_PYTHON),$(error Set APP_PYTHON: see docs/measurements.md))

rebuilds: .venv/.product
	$(BIN)/python -m benchmarks.rebuilds

parity: .venv/.product
	$(BIN)/python -m benchmarks.parity $(or $(APP_PYTHON),$(error Set APP_PYTHON: see docs/measurements.md))
	$(BIN)/python -m benchmarks.mining --python $(APP_PYTHON)

fuzz: .venv/.product
	$(BIN)/python -m benchmarks.fuzz --seed $(or $(SEED),0)

runaways: .venv/.product
	$(BIN)/python -m benchmarks.runaways '$(ONLY)'

docs: .venv/.product
	$(BIN)/python -m tests.test_docs
	$(BIN)/python -m tests.test_scenario_schemas

soak: .venv/.product
	$(BIN)/python -m benchmarks.soak --seed $(or $(SEED),1) --watcher $(or $(WATCHER),editor)

bench: .venv/.product
	$(BIN)/python -m benchmarks.speed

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

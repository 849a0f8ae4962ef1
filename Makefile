PYTHON ?= python3
BIN := .venv/bin
# pip compiles the packages that it installs, except an editable one.
COMPILE := $(BIN)/python -m compileall -q nbcore pages
# Browser tests spend much of their time waiting, so one more worker than cores keeps the cores busy.
WORKERS ?= $(shell $(BIN)/python -c 'import os; print(min(os.process_cpu_count() + 1, 4))')

.PHONY: run test test-fast lint format bench screenshots site

run: .venv/installed
	$(BIN)/nbexplain $(ARGS)

# Idle OpenBLAS threads would spin on the cores of the other workers.
test test-fast: export OPENBLAS_NUM_THREADS = 1
# Spark's JVM runs for seconds, too briefly for the optimizing compiler to repay its CPU time.
test: export SPARK_SUBMIT_OPTS = -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

test: .venv/installed-dev
	$(COMPILE)
	$(BIN)/python -m pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder $(ARGS)

test-fast: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal tests/unit nbcore $(ARGS)

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	node_modules/.bin/eslint nbcore

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

bench: .venv/installed-bench
	$(COMPILE)
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/installed-dev
	$(BIN)/python -m docs.screenshots

site: .venv/installed
	$(BIN)/python -m nbcore.export.demo.site

node_modules/installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or newer is needed: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,spark]'
	touch $@ .venv/installed

.venv/installed-bench: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	touch $@

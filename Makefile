PYTHON ?= python3
BIN := .venv/bin

MARKS = not slow
TORCH ?= torch==2.13.0

.PHONY: run test test-all

run: .venv/.run
	$(BIN)/rip-env evolve $(ARGS)

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "$(MARKS)" $(ARGS)

test-all: MARKS =
test-all: .venv/.test-all test

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/.run

.venv/.test-all: .venv/.test
	$(BIN)/pip install --quiet --no-compile --editable ".[dev,agents]" $(TORCH)
	touch $@

PYTHON ?= python3
BIN := .venv/bin

MARKS = not slow
TORCH ?= torch==2.13.0
DEBIAN = gcc-avr avr-libc arduino-core-avr arduino-builder simavr libsimavr-dev libelf-dev octave chromium
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

# Nothing is byte-compiled on installation, so without a cache each command would parse every library again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all

run: .venv/.run
	$(BIN)/rip-env evolve $(ARGS)

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/.venv/micropython/bin:$$PATH" $(BIN)/pytest --numprocesses 2 --dist loadfile -m "$(MARKS)" $(ARGS)

test-all: MARKS =
test-all: .venv/.test-all .venv/.boards test

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/.run

.venv/.test-all: .venv/.test
	$(BIN)/pip install --quiet --no-compile --editable ".[dev,agents,browser]" catboost $(TORCH)
	touch $@

# Debian's AVR tools, Octave and Chromium, and conda-forge's MicroPython, unless they are there already.
.venv/.boards: Makefile | $(BIN)/pip
	dpkg --status $(DEBIAN) >/dev/null 2>&1 || { $(SUDO) apt-get update && $(SUDO) apt-get install --yes --no-install-recommends $(DEBIAN); }
	command -v micropython || test -x .venv/micropython/bin/micropython || micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/micropython" -c conda-forge micropython
	touch $@

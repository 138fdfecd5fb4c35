PYTHON ?= python3
BIN := .venv/bin

ifneq ($(wildcard ../shared/data),)
CETALAB_DATA ?= $(abspath ../shared/data)
export CETALAB_DATA
endif

.PHONY: run test lint fetch refresh lab lock

run: .venv/current  # make run ARGS="clicks --quick"
	$(BIN)/cetalab run $(ARGS)

test: .venv/current
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/current
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fetch: .venv/current
	$(BIN)/cetalab fetch $(ARGS)

refresh: .venv/current
	$(BIN)/cetalab refresh

lab: .venv/current
	$(BIN)/jupyter lab notebooks

lock:
	uv pip compile --universal --python-version 3.11 --all-extras --no-annotate --quiet \
		--custom-compile-command "make lock" pyproject.toml -o requirements.lock

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cetalab needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing the locked packages; this takes a few minutes, once."
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	@touch $@

# numba keeps a compiled function when only a function that it calls, in another file, has changed.
.venv/current: .venv/installed $(shell grep -rlE --include='*.py' 'numba|\.compiled' src)
	@find src -name '*.nb[ic]' -delete
	@touch $@

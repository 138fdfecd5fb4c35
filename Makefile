VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

ifneq ($(wildcard ../shared/data),)
CETALAB_DATA ?= $(abspath ../shared/data)
export CETALAB_DATA
endif

.PHONY: run test lint fetch reproduce refresh lab lock

run: .venv/installed  # make run ARGS="clicks --quick"
	@$(BIN)/cetalab fetch-for-run $(ARGS)
	$(BIN)/cetalab run $(ARGS)

test: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fetch: .venv/installed
	$(BIN)/cetalab fetch $(ARGS)

reproduce: fetch
	$(BIN)/cetalab run --data published
	$(BIN)/cetalab compare-verdicts results

refresh: .venv/installed
	$(BIN)/cetalab refresh

lab: .venv/installed
	$(BIN)/jupyter lab notebooks

lock:
	uv pip compile --universal --python-version $(VERSION) --upgrade --all-extras --no-annotate --quiet \
		--custom-compile-command "make lock" pyproject.toml -o requirements.lock

.venv/installed: requirements.lock pyproject.toml .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "cetalab needs Python $(VERSION). If it has another name here: make PYTHON=python3"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@echo "Installing the locked packages; this takes a few minutes, once."
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	$(BIN)/python -m compileall -q src
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

export AWS_EC2_METADATA_DISABLED := true
export MLFLOW_DISABLE_TELEMETRY := true
export DO_NOT_TRACK := 1

.PHONY: demo test-quick test test-long lint docs install

demo: install
	$(BIN)/cortally demo

# Only files with the marker are named, since importing all the others would take half a minute.
test-quick: install
	$(PYTEST) -m "quick and not slow and not long" $$(grep -rlF --include 'test_*.py' mark.quick tests | sort)

test: install
	$(PYTEST) -m "not long"

test-long: install
	$(PYTEST) -m long --ignore tests/neuralbench
	.ci/neuralbench

lint: install docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("cortally needs Python 3.11 or later. Name one with: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --constraint constraints.txt --editable '.[demo,encoders,moabb,server,slurm,dev]'
	touch $@

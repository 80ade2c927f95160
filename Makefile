PYTHON ?= python3
BIN := .venv/bin
PROJECTS := $(sort $(shell find environments -name pyproject.toml -not -path '*/.*'))
ENVIRONMENTS := $(PROJECTS:/pyproject.toml=)
SOURCES := $(wildcard $(ENVIRONMENTS:=/src) $(ENVIRONMENTS:=/programs/*/))
CARTPOLE := environments/gymnasium/classic_control/cartpole
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

CLIENTS := $(notdir $(patsubst %/,%,$(dir $(wildcard interop/*/requirements.txt))))

.PHONY: train-example new-user demo test lint types drift interop $(CLIENTS:%=interop-%)

demo: .venv/demo-installed
	$(BIN)/python -m codegen
	$(BIN)/evopolicygym check cartpole
	$(BIN)/evopolicygym evaluate cartpole --episodes 100

test: lint types drift
	$(BIN)/python -m pytest --numprocesses auto $(PYTEST_FLAGS)

lint: .venv/test-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports

# Every Program has a module named `policy`, so each folder is checked alone.
types: .venv/test-installed
	$(BIN)/mypy codegen evopolicygym benchmarks scripts
	@set -e; for folder in $(SOURCES); do echo "mypy $$folder"; $(BIN)/mypy $$folder; done

drift: .venv/test-installed
	$(BIN)/python -m codegen --check
	$(BIN)/python -m scripts.reference --check

reference: .venv/test-installed
	$(BIN)/python -m scripts.reference

# Outside clients have pins that conflict, so each folder of interop/ gets an environment of its own.
# It has the toolkit, pytest, the folder's requirements.txt and, in .venv/conda, its conda.txt.
# What its no-deps.txt lists is installed without the packages that it asks for.
INTEROP_PYTHON ?= $(PYTHON)

interop: $(CLIENTS:%=interop-%)

$(CLIENTS:%=interop-%): interop-%: interop/%/.venv/installed
	PATH="$(CURDIR)/interop/$*/.venv/bin:$$PATH" interop/$*/.venv/bin/python -m pytest interop/$* $(PYTEST_FLAGS)

interop/sb3/.venv/installed: INTEROP_ALSO = --constraint constraints.txt $(addprefix --editable ,$(ENVIRONMENTS))
interop/sb3/.venv/installed: $(PROJECTS)

interop/%/.venv/installed: interop/%/requirements.txt pyproject.toml
	$(INTEROP_PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile pytest pytest-timeout --editable . --requirement $< $(INTEROP_ALSO)
	$(if $(wildcard interop/$*/no-deps.txt),$(@D)/bin/python -m pip install --quiet --no-compile --no-deps --requirement interop/$*/no-deps.txt)
	$(if $(wildcard interop/$*/conda.txt),micromamba create --quiet --yes --channel conda-forge --prefix $(CURDIR)/$(@D)/conda --file interop/$*/conda.txt)
	@touch $@

# SFT and then GRPO on one core. Run it again after a kill, and it goes on.
SEED ?= 0

train-example: interop/trl/.venv/installed
	OMP_NUM_THREADS=1 HF_HUB_DISABLE_TELEMETRY=1 interop/trl/.venv/bin/python examples/train_lookup.py build/train-example/seed-$(SEED) $(SEED)

# Needs no .venv: it installs unpinned libraries for the newest Python, or for NEWEST=python3.N.
new-user:
	tests/new_user.sh $(NEWEST)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml constraints.txt $(CARTPOLE)/pyproject.toml | $(BIN)/python
	$(INSTALL) --editable . --editable $(CARTPOLE)
	$(BIN)/python -m compileall -q codegen evopolicygym
	@touch $@

.venv/test-installed: pyproject.toml constraints.txt $(PROJECTS) | $(BIN)/python
	$(INSTALL) --editable '.[test]' $(addprefix --editable ,$(ENVIRONMENTS))
	$(BIN)/python -m compileall -q codegen evopolicygym
	@touch $@

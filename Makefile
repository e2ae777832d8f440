# Every target sets up what it needs inside .venv. Python 3.14+ and a C++ compiler are enough.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Options for CMake, such as -DCMAKE_COMPILE_WARNING_AS_ERROR=ON.
export CMAKE_ARGS ?=
export PATH := $(abspath $(BIN)):$(PATH)

CPP := $(shell find cpp -name '*.cpp' -o -name '*.hpp')
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo test lint lint-python lint-cpp format docs benchmark check-release build clean

demo: build
	$(BIN)/pyclust run specs/customers.yaml

# Two processes share the cores, so OpenMP's idle threads must sleep and not spin.
test: build $(VENV)/.extra-test
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: lint-python lint-cpp

lint-python: build $(VENV)/.extra-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-cpp: build $(VENV)/.extra-lint
	$(BIN)/clang-format --dry-run --Werror $(CPP)
	scripts/clang-tidy.sh $(filter %.cpp,$(CPP))

format: $(VENV)/.extra-lint
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet
	$(BIN)/clang-format -i $(CPP)

docs: build
	$(BIN)/python scripts/spec_reference.py > docs/spec.md

# Without the two settings, NumPy picks its best kernels for the peers.
benchmark: build $(VENV)/.extra-benchmark
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python benchmarks/run.py $(ONLY)

check-release: build $(VENV)/.extra-test
	scripts/check-release.sh $(ONLY)

build: $(VENV)/.built

clean:
	rm -rf $(VENV) build

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.dependencies: pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirements pyproject.toml --group build
	touch $@

$(VENV)/.extra-%: $(VENV)/.dependencies
	$(INSTALL) --requirements pyproject.toml --extra $*
	touch $@

$(VENV)/.built: $(VENV)/.dependencies CMakeLists.txt $(CPP)
	@echo "Building the C++ core (the first build takes a minute or two)"
	$(INSTALL) --no-deps --no-build-isolation --reinstall-package pyclust \
		--config-setting build-dir=build/editable --editable .
	touch $@

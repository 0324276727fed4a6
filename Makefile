PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(shell grep -rl --include="*.py" "^import cython" dnfcount) $(wildcard dnfcount/*/*.pxd) setup.py

.PHONY: run install dev test lint bench fuzz clean

run: install
	$(BIN)/dnfcount estimate samples/bingo.dnf

# A stale compiled kernel hides an edited source, so any change to one builds them again.
install: $(VENV)/.installed
$(VENV)/.installed: pyproject.toml $(KERNELS)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.13")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q dnfcount
	touch $@

dev: $(VENV)/.dev
$(VENV)/.dev: pyproject.toml | $(VENV)/.installed
	$(BIN)/pip install --quiet $$($(BIN)/python -c 'import tomllib; \
	  extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; \
	  print(*sum(extras.values(), []))')
	touch $@

test: install dev
	$(BIN)/pytest -q -n 2

lint: install dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install dev
	$(BIN)/python -m benchmarks $(BENCH)

# The kernels under AddressSanitizer, built in a copy. Needs GCC. Matplotlib fails under it.
FUZZ_SECONDS ?= 600
KERNEL_TESTS := $(patsubst %,tests/test_%.py,exact tables scans heads bounds importance shapley sweep whatif)
fuzz: install dev
	rm -rf build/fuzz && mkdir -p build/fuzz
	cp -r dnfcount samples tests setup.py pyproject.toml README.md LICENSE build/fuzz
	cd build/fuzz && find dnfcount -name "*.so" -delete && \
	  CFLAGS=-fsanitize=address $(abspath $(BIN))/python setup.py -q build_ext --inplace && \
	  export LD_PRELOAD=$$(gcc -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc && \
	  $(abspath $(BIN))/python -m pytest -q -k "not pictures" $(KERNEL_TESTS) && \
	  $(abspath $(BIN))/python -m tests.fuzzing $(FUZZ_SECONDS)

clean:
	rm -rf $(VENV) build dist *.egg-info
	find dnfcount -name "*.so" -delete

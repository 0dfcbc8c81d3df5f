# Each target makes its own environment. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN = .venv/bin
ALL = .venv-all/bin

.PHONY: demo test test-all test-bounds test-oldest test-install fuzz bench simulate figures docs

demo: .venv/has-package
	$(BIN)/concordant auc examples/breast_cancer.csv --outcome diagnosis --positive malignant \
		--score radius --score concavity --score texture

test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q

# Needs Java 17 or later, and Chromium on PATH or in CHROMIUM.
test-all: .venv-all/has-test-all
	$(ALL)/pytest -q -m heavy

# A cache of its own, since cached kernels have no bounds checks.
test-bounds: .venv/has-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.venv/checked-kernels $(BIN)/pytest -q

# Every dependency at the lowest version that pyproject.toml allows.
test-oldest: .venv/has-package
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install -q --python .venv-oldest --resolution lowest-direct -e '.[test]'
	.venv-oldest/bin/pytest -q

test-install:
	PYTHON=$(PYTHON) sh tests/install.sh

fuzz: .venv/has-test
	$(BIN)/pytest -q --hypothesis-profile long tests/test_fuzz.py

bench: .venv-all/has-bench
	$(ALL)/python benchmarks/peers.py
	$(ALL)/python benchmarks/bounds.py
	$(ALL)/python benchmarks/curves.py
	$(ALL)/python benchmarks/screen.py
	$(ALL)/python benchmarks/paths.py
	$(ALL)/python benchmarks/large.py
	$(ALL)/python benchmarks/everything.py

simulate: .venv/has-package
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/size.py
	$(BIN)/python benchmarks/rank_sums.py

# Open site/index.html. A broken link, anchor or docstring fails the build.
docs: .venv/has-docs
	rm -rf site docs/site/generated
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . site

figures: .venv-all/has-test-all
	$(ALL)/python docs/figures/draw.py

$(BIN)/pip $(ALL)/pip:
	$(PYTHON) -m venv $(@:/bin/pip=)

.venv/has-package: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[$*]'
	touch $@

.venv-all/has-%: pyproject.toml | $(ALL)/pip
	$(ALL)/pip install -q -e '.[$*]'
	touch $@

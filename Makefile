# Each target first installs what it lacks: GMP, NTL, a virtual environment and the package.
PYTHON ?= python3
VENV ?= .venv
BUILD := build/$(notdir $(VENV))
PIP := $(VENV)/bin/python -m pip --disable-pip-version-check --quiet

CXX_FILES := $(shell find cpp src -name '*.[ch]pp')

.PHONY: demo test notebooks lint format benchmark clean

demo: $(VENV)/.package $(VENV)/.extra-demo
	$(VENV)/bin/python examples/digits.py

test: $(VENV)/.package $(VENV)/.extra-test
	$(VENV)/bin/pytest

notebooks: $(VENV)/.package $(VENV)/.extra-notebooks
	$(VENV)/bin/python scripts/run-notebooks.py $(WRITE)

lint: $(VENV)/.package $(VENV)/.extra-lint
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/clang-format --dry-run --Werror $(CXX_FILES)
	sed -n 's/^ *"file": "\(.*\)",*$$/\1/p' $(BUILD)/compile_commands.json \
	  | xargs -P 2 -n 1 $(VENV)/bin/clang-tidy --quiet -p $(BUILD)

format: $(VENV)/.extra-lint
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(CXX_FILES)

benchmark: $(VENV)/.package $(VENV)/.extra-benchmark
	$(VENV)/bin/python benchmarks/peers.py
	$(VENV)/bin/python benchmarks/inner_product.py

clean:
	rm -rf build $(VENV)

$(VENV)/.tools:
	PYTHON=$(PYTHON) sh scripts/install-system-packages.sh
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --upgrade pip scikit-build-core pybind11 cmake ninja
	touch $@

# An editable install, so that only a change to the C++ needs a new one.
INSTALL = PATH="$(abspath $(VENV))/bin:$$PATH" \
  $(PIP) install --no-build-isolation --config-settings=build-dir=$(BUILD) --editable

$(VENV)/.package: $(VENV)/.tools pyproject.toml CMakeLists.txt cpp/CMakeLists.txt $(CXX_FILES)
	@echo "Building the engine. The first build takes a minute or two."
	$(INSTALL) .
	touch $@

$(VENV)/.extra-%: pyproject.toml | $(VENV)/.package
	$(INSTALL) '.[$*]'
	touch $@

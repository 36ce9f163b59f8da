# Each target first installs what it lacks: GMP, NTL, a virtual environment and the package.
PYTHON ?= python3
VENV ?= .venv
BUILD := build/$(notdir $(VENV))
PIP := $(VENV)/bin/python -m pip --disable-pip-version-check --quiet

CXX_FILES := $(shell find cpp src -name '*.[ch]pp')
ALL_CXX_FILES := $(CXX_FILES) $(shell find tests benchmarks examples -name '*.[ch]pp')
ENGINE_FILES := pyproject.toml CMakeLists.txt cpp/CMakeLists.txt \
  cpp/kernels/instruction_sets.cmake $(CXX_FILES)
TOOLS := PATH="$(abspath $(VENV))/bin:$$PATH"

# Off Arm, the NEON kernels are cross-compiled and run under QEMU.
ifeq ($(filter aarch64 arm64,$(shell uname -m)),)
build/neon/build.ninja: CROSS := -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_EXE_LINKER_FLAGS=-static
EMULATOR := qemu-aarch64 -cpu cortex-a72
endif

.PHONY: demo test test-slow test-kernels test-neon notebooks lint format benchmark \
  benchmark-kernels clean

demo: $(VENV)/.package $(VENV)/.extra-demo
	$(VENV)/bin/python examples/digits.py

test: $(VENV)/.package $(VENV)/.extra-test
	$(VENV)/bin/pytest -n 2

test-slow: $(VENV)/.package $(VENV)/.extra-test
	$(VENV)/bin/pytest -m slow

test-kernels: build/kernels/build.ninja
	$(TOOLS) cmake --build build/kernels
	build/kernels/test_kernels

test-neon: build/neon/build.ninja
	$(TOOLS) cmake --build build/neon
	$(EMULATOR) build/neon/test_kernels neon

notebooks: $(VENV)/.package $(VENV)/.extra-notebooks
	$(VENV)/bin/python scripts/run-notebooks.py $(WRITE)

# Runs clang-tidy on those files of the build $(1) whose paths match $(2).
TIDY = sed -n 's/^ *"file": "\(.*\)",*$$/\1/p' $(1)/compile_commands.json | grep -E '$(2)' \
  | xargs -P 2 -n 1 $(VENV)/bin/clang-tidy --quiet -p $(1)

lint: $(VENV)/.package $(VENV)/.extra-lint build/kernels/build.ninja build/neon/build.ninja
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/clang-format --dry-run --Werror $(ALL_CXX_FILES)
	$(call TIDY,$(BUILD),.)
	$(call TIDY,build/kernels,/(tests/kernels|benchmarks)/[a-z_]+\.cpp)
	$(call TIDY,build/neon,/cpp/kernels/fma/)
	sh scripts/install-tool.sh valgrind valgrind
	$(VENV)/bin/clang-tidy --quiet tests/secrets/*.cpp examples/cpp/*.cpp -- -std=c++20 -I$(CURDIR)/cpp

format: $(VENV)/.extra-lint
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(ALL_CXX_FILES)

benchmark: $(VENV)/.package $(VENV)/.extra-benchmark
	$(VENV)/bin/python benchmarks/peers.py
	for name in arrays scaling choices inner_product storage bootstrap aes; do \
	  $(VENV)/bin/python benchmarks/$$name.py || exit; done

benchmark-kernels: build/kernels/build.ninja
	$(TOOLS) cmake --build build/kernels --target benchmark_kernels
	build/kernels/benchmark_kernels

clean:
	rm -rf build $(VENV)

$(VENV)/.tools:
	PYTHON=$(PYTHON) sh scripts/install-system-packages.sh
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --upgrade pip scikit-build-core pybind11 cmake ninja
	touch $@

build/kernels/build.ninja: | $(VENV)/.tools
	$(TOOLS) cmake -S tests/kernels -B $(@D) -G Ninja

build/neon/build.ninja: | $(VENV)/.tools
	$(if $(CROSS),sh scripts/install-tool.sh aarch64-linux-gnu-g++ g++-aarch64-linux-gnu)
	$(if $(CROSS),sh scripts/install-tool.sh qemu-aarch64 qemu-user)
	$(TOOLS) cmake -S tests/kernels -B $(@D) -G Ninja $(CROSS)

# An editable install, so that only a change to the C++ needs a new one.
INSTALL = $(TOOLS) \
  $(PIP) install --no-build-isolation --config-settings=build-dir=$(BUILD) --editable

$(VENV)/.package: $(VENV)/.tools $(ENGINE_FILES)
	@echo "Building the engine. The first build takes a minute or two."
	$(INSTALL) .
	touch $@

$(VENV)/.extra-%: pyproject.toml | $(VENV)/.package
	$(INSTALL) '.[$*]'
	touch $@

include make/hardening.mk make/packaging.mk

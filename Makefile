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
  benchmark-long benchmark-kernels clean

demo: $(VENV)/.package $(VENV)/.extra-demo
	$(VENV)/bin/python examples/diagnosis.py

test: $(VENV)/.probe $(VENV)/.extra-test
	$(VENV)/bin/pytest -n 2 --dist worksteal

test-slow: $(VENV)/.probe $(VENV)/.extra-test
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

lint: $(VENV)/.probe $(VENV)/.extra-lint build/lint/build.ninja build/kernels/build.ninja \
  build/neon/build.ninja
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python -m mypy.stubtest cyclotome._core cyclotome._ntl cyclotome._probe
	$(VENV)/bin/clang-format --dry-run --Werror $(ALL_CXX_FILES)
	$(call TIDY,build/lint,.)
	$(call TIDY,build/kernels,/(tests/kernels|benchmarks/speed)/[a-z_]+\.cpp)
	$(call TIDY,build/neon,/cpp/kernels/fma/)
	sh scripts/install-tool.sh valgrind valgrind
	$(VENV)/bin/clang-tidy --quiet tests/secrets/*.cpp examples/cpp/*.cpp -- -std=c++20 -I$(CURDIR)/cpp

format: $(VENV)/.extra-lint
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(VENV)/bin/clang-format -i $(ALL_CXX_FILES)

# The modules of benchmarks/speed. `make benchmark ONLY="peers aes"` runs only those.
BENCHMARKS := peers reals real_programs training models compiler ranking arrays scaling \
  inner_product choices storage multiparty bootstrap aes kernels baseline
ONLY := $(BENCHMARKS)
# The commit that `baseline` compares with: the last release.
BASELINE := a8dbef4
benchmark: export CYCLOTOME_BASELINE = build/baseline-$(BASELINE)/.venv/bin/python

benchmark: $(VENV)/.probe $(VENV)/.extra-benchmark build/kernels/build.ninja \
  $(if $(filter baseline,$(ONLY)),build/baseline-$(BASELINE)/.venv/.package)
	$(TOOLS) cmake --build build/kernels --target benchmark_kernels
	status=0; for name in $(ONLY) page; do \
	  $(VENV)/bin/python -m benchmarks.speed.$$name || status=1; done; exit $$status

build/baseline-%/.venv/.package:
	mkdir -p build/baseline-$*
	git archive $* | tar -x -C build/baseline-$*
	$(MAKE) -C build/baseline-$* VENV=.venv .venv/.package
	build/baseline-$*/.venv/bin/python -m pip --quiet install cryptography

benchmark-long: $(VENV)/.probe $(VENV)/.extra-benchmark
	$(VENV)/bin/python -m benchmarks.speed.aes --only long
	$(VENV)/bin/python -m benchmarks.speed.models --only resnet
	$(VENV)/bin/python -m benchmarks.speed.page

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

# Never built. It is not a unity build, so that clang-tidy sees each file with its own includes.
build/lint/build.ninja: $(ENGINE_FILES) | $(VENV)/.tools
	$(TOOLS) cmake -S . -B $(@D) -G Ninja -DCMAKE_UNITY_BUILD=OFF -DCYCLOTOME_PYTHON=ON \
	  -DCYCLOTOME_PROBE=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python \
	  -Dpybind11_DIR=$$($(VENV)/bin/python -m pybind11 --cmakedir)

build/kernels/build.ninja: | $(VENV)/.tools
	$(TOOLS) cmake -S tests/kernels -B $(@D) -G Ninja

build/neon/build.ninja: | $(VENV)/.tools
	$(if $(CROSS),sh scripts/install-tool.sh aarch64-linux-gnu-g++ g++-aarch64-linux-gnu)
	$(if $(CROSS),sh scripts/install-tool.sh qemu-aarch64 qemu-user)
	$(TOOLS) cmake -S tests/kernels -B $(@D) -G Ninja $(CROSS)

# An editable install, so that only a change to the C++ needs a new one. $(1) says whether it has
# cyclotome._probe, the bindings for tests and benchmarks. Both kinds share one build directory.
define INSTALL
@echo "Building the engine. The first build takes up to two minutes on two cores."
rm -f $(VENV)/.package $(VENV)/.probe
$(TOOLS) $(PIP) install --no-build-isolation --config-settings=build-dir=$(BUILD) \
  --config-settings=cmake.define.CYCLOTOME_PROBE=$(1) --editable .
touch $(VENV)/.package $@
endef

$(VENV)/.package: $(VENV)/.tools $(ENGINE_FILES)
	$(call INSTALL,OFF)

$(VENV)/.probe: $(VENV)/.tools $(ENGINE_FILES)
	$(call INSTALL,ON)

$(VENV)/.extra-%: pyproject.toml | $(VENV)/.tools
	$(VENV)/bin/python scripts/requirements.py $* >$@.txt
	$(PIP) install --requirement $@.txt
	touch $@

include make/docs.mk make/hardening.mk make/packaging.mk

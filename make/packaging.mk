# Wheels, and the engine as a CMake package.
.PHONY: wheel engine test-install test-engine

WHEEL_NTL := $(abspath build/ntl)
build/ntl/.built: scripts/build-ntl.sh | $(VENV)/.tools
	sh scripts/build-ntl.sh $(@D)
	touch $@

# An sdist, and from it a wheel that holds its own GMP and NTL, with their notices.
wheel: $(VENV)/.extra-release build/ntl/.built
	rm -rf build/release dist
	$(VENV)/bin/python -m build --outdir build/release \
	  -Ccmake.define.NTL_INCLUDE_DIR=$(WHEEL_NTL)/include \
	  -Ccmake.define.NTL_LIBRARY=$(WHEEL_NTL)/lib/libntl.so
	$(TOOLS) LD_LIBRARY_PATH=$(WHEEL_NTL)/lib \
	  auditwheel repair --wheel-dir build/release/repaired build/release/*.whl
	$(VENV)/bin/python scripts/add-notices.py build/release/repaired/*.whl $(WHEEL_NTL) dist
	cp build/release/*.tar.gz dist

PYTHONS ?= $(PYTHON)
test-install: | $(VENV)/.tools
	sh scripts/check-install.sh $(PYTHONS)

PREFIX ?= build/prefix
engine: | $(VENV)/.tools
	$(TOOLS) cmake -S . -B build/engine -G Ninja
	$(TOOLS) cmake --build build/engine --target cyclotome
	$(TOOLS) cmake --install build/engine --prefix $(PREFIX) >/dev/null

# Builds the CMake project $(1) in $(2).
AGAINST_ENGINE = $(TOOLS) cmake -S $(1) -B $(2) -G Ninja -DCMAKE_PREFIX_PATH=$(abspath $(PREFIX)) \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && $(TOOLS) cmake --build $(2)

test-engine: engine
	$(call AGAINST_ENGINE,examples/cpp,build/example)
	build/example/square

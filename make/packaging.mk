# Wheels, and the engine as a CMake package.
.PHONY: wheel engine test-install test-engine

# An sdist, and from it a wheel that holds its own GMP and NTL.
wheel: $(VENV)/.extra-release
	rm -rf build/release dist
	$(VENV)/bin/python -m build --outdir build/release
	$(TOOLS) auditwheel repair --wheel-dir dist build/release/*.whl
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

# The engine under the sanitizers, the fuzzer and valgrind.
.PHONY: test-asan test-tsan test-secrets fuzz

build/asan/.package: SANITIZERS := address,undefined
build/tsan/.package: SANITIZERS := thread
build/%san/.package: $(ENGINE_FILES) $(shell find python -name '*.py') | $(VENV)/.extra-test
	$(TOOLS) $(PIP) install --no-build-isolation --no-deps --upgrade --target $(@D)/site \
	  --config-settings=build-dir=$(@D) --config-settings=cmake.build-type=None \
	  --config-settings=cmake.define.CYCLOTOME_PROBE=ON \
	  --config-settings=cmake.define.CMAKE_CXX_FLAGS="-O1 -g1 -D_GLIBCXX_ASSERTIONS \
	    -fsanitize=$(SANITIZERS) -fno-sanitize-recover=all" .
	touch $@

# Python with the package of build/$(1). -S keeps the editable install out. The interpreter is not
# instrumented, so the runtime is preloaded, and so is the C++ library whose exceptions it wraps.
SITE = $(wildcard $(VENV)/lib/python3.*/site-packages)
SANITIZED = PYTHONPATH="build/$(1)/site:tests:$(SITE)" \
  ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 TSAN_OPTIONS=halt_on_error=1 \
  OPENBLAS_NUM_THREADS=1 $(2) env \
  LD_PRELOAD="$(3) $$($(CXX) -print-file-name=lib$(1).so) $$($(CXX) -print-file-name=libstdc++.so)" \
  $(VENV)/bin/python -S

# --capture=sys lets a sanitizer's report through.
test-asan: build/asan/.package
	$(call SANITIZED,asan) -m pytest -q --capture=sys tests/probe tests/storage tests/released \
	  --ignore tests/probe/test_dispatch.py -k 'not other_processes'

# ThreadSanitizer supports neither a fork among threads nor every randomized address space.
test-tsan: build/tsan/.package
	$(call SANITIZED,tsan,setarch -R) -m pytest -q --capture=sys tests/engine/test_threads.py \
	  tests/base/test_long_work.py -k 'not fork and not exit and not limit_of_the'

# libFuzzer is loaded first, or the sanitizer would take its coverage counters.
SECONDS ?= 300
fuzz: build/asan/.package $(VENV)/.extra-fuzz
	$(CXX) -shared -o build/libfuzzer.so \
	  -Wl,--whole-archive $(SITE)/libclang_rt.fuzzer_no_main.a -Wl,--no-whole-archive
	$(call SANITIZED,asan,,build/libfuzzer.so) scripts/fuzz-loader.py build/fuzz-corpus \
	  -max_total_time=$(SECONDS) -timeout=20 -artifact_prefix=build/

# valgrind has no AVX-512, so it checks the best other set and the portable one.
test-secrets: engine
	sh scripts/install-tool.sh valgrind valgrind
	$(call AGAINST_ENGINE,tests/secrets,build/secrets)
	valgrind --quiet build/secrets/test_secrets
	CYCLOTOME_ISA=portable valgrind --quiet build/secrets/test_secrets

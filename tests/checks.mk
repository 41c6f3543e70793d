# The checks beyond `make test`. Each runs in full, or with QUICK=1 as CI runs it.
C_FILES := $(sort $(shell find $(wildcard include generators lib tests examples) -name '*.[ch]'))
CXX_FILES := $(sort $(shell find tests -name '*.cpp' -o -name '*.hpp'))
PYTHON_FILES := $(sort $(shell find lib tests -name '*.py'))
CHECK_PACKAGES := clang clang-format clang-tidy libclang-rt-dev libomp-dev llvm oclgrind cmake git mypy
CHECKS := format python tidy warnings grid oclgrind pocl7 sanitize threads fuzz

AGAIN = $(MAKE) $(PARALLEL) -s --keep-going --output-sync SHARED=$(SHARED)
QUICK_CASES := $(if $(QUICK),ONLY=quick)

.PHONY: check check-packages check-coverage format $(CHECKS:%=check-%) run-tidy run-fuzzers

run-tests: $(TEST_RUNS) run-suites

# After the tests, the checks run side by side, so that one's serial stretch leaves no core idle.
check: check-packages
	@+$(MAKE) --no-print-directory timed-check-format timed-test
	@+$(MAKE) $(PARALLEL) --keep-going timed-check-coverage timed-check-oclgrind \
	  $(addprefix timed-,check-fuzz check-threads test-install check-python check-tidy) \
	  $(if $(QUICK),,timed-check-warnings)
	@echo "All checks passed."

timed-%:
	@+began=$$(date +%s) && $(MAKE) --no-print-directory $* && \
	  echo "== $*: passed in $$(($$(date +%s) - began)) s"

# Each of these uses the kernels, the build or the scratch folder of the one before.
timed-check-sanitize timed-check-pocl7: timed-check-grid
timed-check-coverage timed-check-fuzz: timed-check-sanitize
timed-check-oclgrind: timed-check-pocl7

check-packages:
	@$(NEED) $(RUN_PACKAGES) $(TEST_PACKAGES) $(DEMO_PACKAGES) $(CHECK_PACKAGES) $(CI_PACKAGES)

format: $(PYTHON_TOOLS)/requirements.txt
	clang-format -i $(C_FILES) $(CXX_FILES)
	$(PYTHON_TOOLS)/bin/ruff format --no-cache $(PYTHON_FILES)

check-format:
	@clang-format --dry-run --Werror $(C_FILES) $(CXX_FILES)

check-python: $(PYTHON_TOOLS)/requirements.txt
	@$(PYTHON_TOOLS)/bin/ruff format --no-cache --quiet --diff $(PYTHON_FILES)
	@$(PYTHON_TOOLS)/bin/ruff check --no-cache --quiet $(PYTHON_FILES)
	@mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(filter lib/%,$(PYTHON_FILES))
	@mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy --ignore-missing-imports \
	  --no-site-packages $(filter tests/bench/%,$(PYTHON_FILES))

check-tidy:
	@+$(AGAIN) run-tidy

run-tidy: $(addprefix tidy-,$(filter %.c,$(C_FILES)))

$(addprefix tidy-,$(filter %.c,$(C_FILES))): tidy-%:
	@clang-tidy --quiet $* -- $(TEST_FLAGS) -fno-caret-diagnostics $(TIDY_FLAGS) \
	  $(if $(QUICK),-Xclang -analyzer-config -Xclang max-nodes=5000)

tidy-generators/% tidy-lib/%: TIDY_FLAGS += $(STRICT)

# The quick form leaves it out: `make test WERROR=1` has gcc's warnings, and check-tidy clang's.
check-warnings:
	@+$(AGAIN) BUILD=$(BUILD)/gcc CC=gcc CXX=g++ WERROR=1 programs
	@+$(AGAIN) BUILD=$(BUILD)/clang CC=clang CXX=clang++ WERROR=1 CFLAGS=-O0 programs

# The GPU's schedule, standard source, mirrors and staged transfers, all on PoCL.
check-grid:
	@+KW_SCHEDULE=grid KW_PORTABLE=1 $(AGAIN) $(QUICK_CASES) SKIP=native run-suites

OCLGRIND = CK_FORK=yes $(AGAIN) SKIP="native footprint" RUNNER="sh tests/scripts/oclgrind.sh"

# The random programs run once more on the CPU's schedule, with its rings and tiles.
check-oclgrind:
	@+$(OCLGRIND) ONLY="oclgrind$(if $(QUICK),, quick)" run-suites
	@+KW_SCHEDULE=chunks $(OCLGRIND) ONLY=oclgrind run-test_random_stencils \
	  $(if $(QUICK),,run-test_random_lists run-test_random_kernels)

POCL7 ?= $(SHARED)/pocl7

$(POCL7)/etc/OpenCL/vendors:
	micromamba create --quiet --yes --prefix $(POCL7) --channel conda-forge pocl-cpu=7.1

check-pocl7: $(POCL7)/etc/OpenCL/vendors
	@+OCL_ICD_VENDORS=$< $(AGAIN) $(QUICK_CASES) run-suites

# One build serves AddressSanitizer, UndefinedBehaviorSanitizer, coverage and the fuzzers. The leak
# checker crashes if it tracks the thread-local storage of the libraries that the driver loads.
SANITIZE := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all \
  -fno-omit-frame-pointer -fprofile-instr-generate
$(OBJECTS): LIBRARY_FLAGS += $(PROBES)
SANITIZED := $(BUILD)/sanitize
SANITIZED_MAKE = LLVM_PROFILE_FILE=$(abspath $(SANITIZED))/$(if $(filter check-fuzz,$@),fuzz-)profiles/%m.profraw \
  LSAN_OPTIONS=suppressions=$(abspath tests/scripts/driver-leaks.txt):print_suppressions=0 \
  ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 UBSAN_OPTIONS=print_stacktrace=1 \
  $(AGAIN) BUILD=$(SANITIZED) CC=clang CFLAGS="$(SANITIZE)" SUITE_FLAGS=-O0 \
  PROBES="-fcoverage-mapping -fsanitize=fuzzer-no-link" \
  $(if $(QUICK),KW_TEST_COUNT=1 SUITES="$(filter-out test_faults test_limits,$(SUITES))")

# MPI leaks from modules that it has unloaded, which no suppression can name.
run-mpi-split: TEST_ENV += LSAN_OPTIONS=detect_leaks=0

check-sanitize:
	@rm -rf $(SANITIZED)/profiles
	@+$(SANITIZED_MAKE) SKIP=footprint $(if $(MPI),run-mpi-split) run-suites
	@+KW_SCHEDULE=grid KW_PORTABLE=1 $(SANITIZED_MAKE) ONLY=quick SKIP="native footprint" run-suites

# Reads the counts that the last check-sanitize left.
check-coverage:
	@sh -eu tests/scripts/coverage.sh $(SANITIZED) 90 $(SOURCES)

check-threads:
	@+TSAN_OPTIONS="halt_on_error=1 suppressions=$(abspath tests/scripts/driver-races.txt)" \
	  $(AGAIN) BUILD=$(BUILD)/threads CC=clang ONLY=threads \
	  CFLAGS="$(if $(QUICK),-O0,-O1) -gline-tables-only -fsanitize=thread" \
	  $(patsubst tests/%.c,run-%,$(shell grep -lE 'tcase_set_tags.*threads' tests/test_*.c))

# Each tests/fuzz/NAME.c is a libFuzzer target, with optional NAME.dict and seeds in NAME/.
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= $(if $(QUICK),10,300)

check-fuzz:
	@+$(SANITIZED_MAKE) run-fuzzers

run-fuzzers: $(FUZZERS:%=run-fuzzer-%)

$(FUZZERS:%=$(BUILD)/tests/fuzz/%): %: %.o $(LIBRARY)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBS) -o $@

run-fuzzer-%: $(BUILD)/tests/fuzz/%
	@mkdir -p $<-corpus $(BUILD)/scratch
	$(TEST_ENV) $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<- \
	  $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $<-corpus $(wildcard tests/fuzz/$*/) \
	  2> $<.log || { tail -n 60 $<.log; false; }
	@echo "$* fuzzer: $$(tail -n 1 $<.log)"

# `make test`: every tests/test_*.c is a Check program, which `make run-test_NAME` runs alone.
SUITES := $(basename $(notdir $(sort $(wildcard tests/test_*.c))))
SCRIPTS := exports headers layers docs
TEST_PACKAGES := check g++ locales
TEST_FLAGS := $(COMMON) -Igenerators -Ilib -Itests -ffp-contract=off
CHECK_LIBS = $$(pkg-config --libs check)
TEST_LIBS = $(CHECK_LIBS)

# Other fragments add to these two.
PROGRAMS := $(SUITES:%=$(BUILD)/tests/%)
TEST_RUNS := $(SCRIPTS:%=run-script-%)

# Builds with other flags share the kernels, and a locale that has a decimal comma.
SHARED ?= $(abspath $(BUILD))
COMMA_LOCALE := $(SHARED)/locale/de_DE.UTF-8
TEST_ENV = KW_CACHE_DIR=$(SHARED)/cache/kernweave POCL_CACHE_DIR=$(SHARED)/cache/pocl \
  LOCPATH=$(SHARED)/locale KW_TEST_SCRATCH=$(abspath $(BUILD))/scratch $(if $(LONG),KW_TEST_LONG=1)

# Check's tags choose the cases; docs/building.md lists them.
CHECK_ENV = CK_EXCLUDE_TAGS="$(if $(LONG),,long) $(SKIP)" $(if $(ONLY),CK_INCLUDE_TAGS="$(ONLY)")

.PHONY: test test-long test-install run-tests run-suites portable-suites

test:
	@$(NEED) $(RUN_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) $(PARALLEL) -s --keep-going --output-sync run-tests
	@echo "All tests passed."

test-long:
	@$(MAKE) --no-print-directory test LONG=1

test-install: dist
	@$(NEED) $(RUN_PACKAGES) g++ cmake git
	@$(MAKE) --no-print-directory -s run-script-install

run-suites: $(SUITES:%=run-%)

# For a machine that has only the C library and the ICD loader.
PORTABLE := $(BUILD)/portable-suites
PORTABLE_SUITES = $(patsubst %,$(BUILD)/static-check/tests/%,$(filter-out test_files,$(SUITES)))
STATIC_CHECK = -Wl,-Bstatic $(shell pkg-config --silence-errors --libs-only-l check | \
  sed -E 's/-l(m|rt|pthread)\b//g') -Wl,-Bdynamic

portable-suites: $(COMMA_LOCALE)
	@$(MAKE) $(PARALLEL) -s BUILD=$(BUILD)/static-check CFLAGS=-O2 LDFLAGS=-s \
	  CHECK_LIBS="$(STATIC_CHECK)" $(PORTABLE_SUITES)
	@rm -rf $(PORTABLE) && mkdir -p $(PORTABLE)
	@cp -r $(PORTABLE_SUITES) $(dir $(COMMA_LOCALE)) $(PORTABLE)
	@install -m 755 tests/scripts/run-portable.sh $(PORTABLE)/run
	@echo "Copy $(PORTABLE) to the other machine, and start its script 'run'."

run-test_%: $(BUILD)/tests/test_% $(COMMA_LOCALE)
	@mkdir -p $(BUILD)/scratch
	$(TEST_ENV) $(CHECK_ENV) sh tests/scripts/suite.sh tests/test_$*.c $(RUNNER) $<

run-script-%: tests/scripts/%.sh all
	@rm -rf $(BUILD)/scratch/$* && mkdir -p $(BUILD)/scratch/$*
	$(TEST_ENV) QUICK=$(QUICK) CC="$(CC)" CXX="$(CXX)" VERSION=$(VERSION) \
	  sh -eu $< $(abspath $(BUILD)) $(abspath $(BUILD))/scratch/$*
	@echo "$*: passed"

$(COMMA_LOCALE):
	@mkdir -p $(@D)
	localedef -i de_DE -f UTF-8 $@

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LAST_FLAGS) -MMD -MP -c $< -o $@

# For builds in which a suite's own assertions would take longer to optimise than to run.
$(SUITES:%=$(BUILD)/tests/%.o): LAST_FLAGS := $(SUITE_FLAGS)

# A suite links any further objects that are named as its prerequisites.
$(PROGRAMS): %: %.o $(BUILD)/tests/support.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(TEST_LIBS) $(LIBS) -o $@

HELPED_SUITES := buffers builds cache devices explain faults guest interop machines tuning
$(HELPED_SUITES:%=$(BUILD)/tests/test_%): $(BUILD)/tests/runtime/helpers.o

# The list comes from the library itself, so a call that tests/runtime/inject.c lacks fails to link.
$(BUILD)/tests/test_faults: $(BUILD)/tests/runtime/inject.o
$(BUILD)/tests/test_faults: TEST_LIBS += $$(nm -u $(LIBRARY) $(BUILD)/tests/runtime/inject.o | sed -nE \
  's/.* (__real_)?(cl[A-Z].*|[a-z_]*alloc|.*memalign|strn?dup|free|m(un)?map|pthread_create)$$/-Wl,--wrap=\2/p' | \
  grep -v =kw)

-include $(wildcard $(BUILD)/tests/*.d $(BUILD)/tests/*/*.d)

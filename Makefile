# docs/building.md lists the targets and variables. All that is built goes under $(BUILD).
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= 2

VERSION := $(shell sed -n 's/.*define KW_VERSION "\(.*\)"/\1/p' include/kernweave/base.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
STRICT := -Wpedantic -Wconversion -Wsign-conversion -Wdouble-promotion -Wcast-qual -Wformat=2 -Wvla
COMMON := -std=c11 -D_DEFAULT_SOURCE -pthread -Iinclude $(WARNINGS)
LIBS := -lOpenCL -lm -pthread
LIBRARY := $(BUILD)/libkernweave.a

# Debian packages, for the targets that install what they need.
RUN_PACKAGES := ocl-icd-opencl-dev opencl-headers pocl-opencl-icd pkg-config
NEED := sh tests/scripts/need-packages.sh

# A make that shares the caller's jobs, or else has $(JOBS) of its own.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all demo help programs clean
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: $(LIBRARY) $(BUILD)/libkernweave.so

include lib/rules.mk lib/package/rules.mk tests/rules.mk
-include tests/reference/rules.mk tests/accuracy/rules.mk tests/bench/rules.mk
-include lib/mpi/rules.mk lib/io/rules.mk lib/fortran/rules.mk examples/rules.mk docs/rules.mk
include tests/checks.mk

demo:
	@$(NEED) $(RUN_PACKAGES) $(DEMO_PACKAGES)
	@$(MAKE) $(PARALLEL) -s run-demo

define HELP
make                 builds the libraries, in $(BUILD)/
make install         installs them under PREFIX ($(PREFIX)); 'make uninstall' removes them
make demo            runs the heat example beside a C loop
make examples        builds all examples, in $(BUILD)/examples/
make test            runs the tests; 'make run-test_NAME' runs tests/test_NAME.c alone
make test-long       runs them with their long cases
make test-install    installs into a scratch folder, and builds programs against that
make check           runs the tests and every check; QUICK=1 gives CI's short forms
make check-NAME      runs one of: $(CHECKS) coverage
make bench           prints the table of benchmarks; ARGS=--help lists the options
make bench-peers     installs Devito, Halide and lbmpy for it, from PyPI
make format          formats the C and Python code
make update-api      brings docs/api.md in step with the headers
make update-fortran  brings the Fortran module in step with them
make dist            makes the source tarball
make clean           removes $(BUILD)/

docs/building.md has the variables, such as CC, CFLAGS, BUILD and JOBS.
endef

help:
	@:$(info $(HELP))

programs: all $(PROGRAMS)

clean:
	rm -rf $(BUILD)

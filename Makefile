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

.PHONY: all demo programs clean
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

programs: all $(PROGRAMS)

clean:
	rm -rf $(BUILD)

# `make bench`: see docs/benchmarks.md. The baselines' flags are fixed, whatever CFLAGS says.
BENCH ?= $(BUILD)/bench
BENCH_ARCH ?= -march=native
BENCH_OPENMP ?= -fopenmp
BENCH_QUIET := -Wno-missing-field-initializers -Wno-unknown-pragmas -Wno-pass-failed
# GNU C, because in ISO C gcc forms no fused multiply-adds.
BENCH_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(BENCH_QUIET) -g -O3 $(BENCH_ARCH) -fopenmp
BENCH_OBJECTS := $(patsubst tests/bench/%.c,$(BENCH)/%.o,$(wildcard tests/bench/*.c)) \
  $(BENCH)/fast_math_loops.o

# The Python that has the peers, and the tree of an earlier release whose library is built.
PEERS ?= $(SHARED)/peers
EARLIER ?=
BENCH_ENV = KW_CACHE_DIR=$(abspath $(BENCH))/cache/kernweave \
  POCL_CACHE_DIR=$(abspath $(BENCH))/cache/pocl BENCH_SCRIPTS=$(abspath tests/bench/peers) \
  $(if $(wildcard $(PEERS)/bin/python),BENCH_PYTHON=$(abspath $(PEERS))/bin/python) \
  $(if $(EARLIER),BENCH_EARLIER=$(abspath $(BENCH))/first_result_earlier)

PROGRAMS += $(BENCH)/bench $(BENCH)/first_result
TEST_RUNS += run-bench-agreement
tidy-tests/bench/%: TIDY_FLAGS += -D_GNU_SOURCE -fopenmp $(BENCH_QUIET)

.PHONY: bench bench-programs bench-peers bench-portable run-bench-agreement $(BENCH)/first_result_earlier

bench:
	@$(MAKE) $(PARALLEL) -s bench-programs
	@set -f; $(BENCH_ENV) $(BENCH)/bench $(ARGS)

bench-programs: $(BENCH)/bench $(BENCH)/first_result $(if $(EARLIER),$(BENCH)/first_result_earlier) \
  $(if $(findstring --opencl-peers,$(ARGS)),$(BENCH)/peer_asl.so $(BENCH)/peer_boost.so)

bench-peers:
	@$(NEED) python3-venv python3-dev g++ clang libomp-dev
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check -r tests/bench/peers/requirements.txt

# For the host of a GPU: any CPU of this architecture, and no library but C's and the ICD loader.
bench-portable:
	@$(MAKE) $(PARALLEL) -s BENCH=$(BUILD)/bench-portable BENCH_ARCH= \
	  BENCH_OPENMP=$$($(CC) -print-file-name=libgomp.a) $(BUILD)/bench-portable/bench

# The program fails on results that disagree, and never on a time.
run-bench-agreement: $(BENCH)/bench
	$(TEST_ENV) OMP_WAIT_POLICY=passive $< --repeats 1 --warm 0 --size 40 \
	  --no-peers triad chain hdiff seismic 'small-*' > $<.log || { cat $<.log; false; }
	@echo "bench: results agree"

$(BENCH)/%.o: tests/bench/%.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -MMD -MP -c $< -o $@

# Or gcc would not vectorise a square root, nor a choice between computed values.
$(BENCH)/pipelines.o: BENCH_FLAGS += -fno-math-errno -fno-trapping-math

# Sums in vector registers. gcc keeps those of `omp simd` in memory, which is slow for short rows.
$(BENCH)/waves.o $(BENCH)/small.o: BENCH_FLAGS += -fassociative-math -fno-signed-zeros -fno-trapping-math

$(BENCH)/fast_math_loops.o: tests/bench/math_loops.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -Ofast -MMD -MP -c $< -o $@

# The peers' modules call back into the program.
$(BENCH)/bench: $(BENCH_OBJECTS) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -rdynamic $^ $(BENCH_OPENMP) $(LIBS) -ldl -o $@

$(BENCH)/first_result: %: %.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BENCH)/first_result.o: tests/bench/cold/first_result.c
	@mkdir -p $(@D)
	$(CC) $(BENCH_FLAGS) -MMD -MP -c $< -o $@

$(BENCH)/first_result_earlier: tests/bench/cold/first_result.c
	@mkdir -p $(@D)
	$(CC) -I$(EARLIER)/include $(BENCH_FLAGS) $< $(EARLIER)/build/libkernweave.a $(LIBS) -o $@

# Builds a peer's module if its header is there: $(call peer,header,compiler flags,libraries).
peer = mkdir -p $(@D); \
  if $(CXX) $(2) -E -x c++ -include $(1) /dev/null > /dev/null 2>&1; then \
    $(CXX) -std=c++14 -O2 -w -shared -fPIC -Iinclude -DCL_TARGET_OPENCL_VERSION=120 \
      $(2) $< $(3) -lOpenCL -o $@; fi
PEER_HEADERS := $(addprefix tests/bench/,peer.hpp problem.h bench.h)

$(BENCH)/peer_asl.so: tests/bench/peer_asl.cpp $(PEER_HEADERS)
	$(call peer,acl/aclTypes.h,$$(pkg-config --silence-errors --cflags ASL),-laslnum -lasl -laslacl -laslcommon)

$(BENCH)/peer_boost.so: tests/bench/peer_boost.cpp $(PEER_HEADERS)
	$(call peer,boost/compute/version.hpp)

-include $(wildcard $(BENCH)/*.d)

# `make examples` builds these into $(BUILD)/examples, and `make demo` runs heat.
EXAMPLES := heat devices plan cavity taylor_green sod euler seismic poisson multigrid particles
SERIAL_EXAMPLES := $(EXAMPLES:%=$(BUILD)/examples/%)
ALL_EXAMPLES := $(SERIAL_EXAMPLES) $(if $(MPI),$(BUILD)/examples/heat_mpi)
HELPER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard examples/helper/*.c)))
EXAMPLE_FLAGS = $(COMMON)

DEMO_PACKAGES += $(IO_PACKAGES)
PROGRAMS += $(ALL_EXAMPLES)
TEST_RUNS += run-script-examples
tidy-examples/heat_mpi.c: TIDY_FLAGS += $(MPI_FLAGS)

.PHONY: examples run-demo
examples: $(ALL_EXAMPLES)

run-demo: $(BUILD)/examples/heat
	$<

run-script-examples: $(SERIAL_EXAMPLES)

$(BUILD)/examples/%.o: examples/%.c
	@mkdir -p $(@D)
	$(CC) $(EXAMPLE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LOOP_FLAGS) -MMD -MP -c $< -o $@

$(SERIAL_EXAMPLES) $(BUILD)/examples/heat_mpi: %: %.o $(HELPER_OBJECTS) $(IO_LIBRARY) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(EXAMPLE_LIBS) $(IO_LIBRARY) $(LIBRARY) \
	  $(IO_LIBS) $(LIBS) -o $@

# -std=c11 alone would keep gcc from fusing multiplies and adds in the loop that heat must beat.
$(BUILD)/examples/heat_loop.o: LOOP_FLAGS := -O3 -march=native -fopenmp -ffp-contract=fast
$(BUILD)/examples/heat: EXAMPLE_LIBS := -fopenmp
$(BUILD)/examples/heat: $(BUILD)/examples/heat_loop.o

$(BUILD)/examples/heat_mpi.o: EXAMPLE_FLAGS += $(MPI_FLAGS)
$(BUILD)/examples/heat_mpi: EXAMPLE_LIBS = $(MPI_IO_LIBRARY) $(MPI_LIBRARY) $(MPI_LIBS)
$(BUILD)/examples/heat_mpi: $(MPI_IO_LIBRARY) $(MPI_LIBRARY)

-include $(wildcard $(BUILD)/examples/*.d $(BUILD)/examples/helper/*.d)

# libkernweave-mpi, built and installed where pkg-config knows an MPI. `MPI=NAME` picks the
# package, and `MPI=` leaves the library out.
ifeq ($(origin MPI),undefined)
MPI := $(firstword $(shell for name in mpi-c ompi-c mpich; do \
  pkg-config --exists $$name 2> /dev/null && echo $$name; done))
endif
MPI_FLAGS = $$(pkg-config --cflags $(MPI) | sed 's/\(^\| \)-I/ -isystem /g')
MPI_LIBS = $$(pkg-config --libs $(MPI))
MPI_LIBRARY := $(BUILD)/libkernweave-mpi.a
MPI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard lib/mpi/*.c)))

TEST_PACKAGES += libopenmpi-dev openmpi-bin
tidy-lib/mpi/%: TIDY_FLAGS += $(MPI_FLAGS) -D_GNU_SOURCE
tidy-tests/mpi/%: TIDY_FLAGS += $(MPI_FLAGS)

# The core's private headers are not on the path.
$(MPI_OBJECTS): LIBRARY_FLAGS = $(COMMON) $(STRICT) $(MPI_FLAGS) -D_GNU_SOURCE -fPIC -fvisibility=hidden

$(MPI_LIBRARY): $(MPI_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libkernweave-mpi.so.$(VERSION): $(MPI_OBJECTS) $(BUILD)/libkernweave.so
	$(CC) -shared -Wl,-soname,libkernweave-mpi.so.$(MAJOR) $(CFLAGS) $(LDFLAGS) $(MPI_OBJECTS) \
	  -L$(BUILD) -lkernweave $(MPI_LIBS) -o $@

MPI_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/mpi/*.c))
$(MPI_PROGRAMS:=.o): TEST_FLAGS += $(MPI_FLAGS)

$(MPI_PROGRAMS): %: %.o $(MPI_LIBRARY) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(MPI_LIBS) $(LIBS) -o $@

run-script-mpi: $(MPI_PROGRAMS) $(BUILD)/examples/heat_mpi
run-script-mpi run-mpi-split: TEST_ENV += MPI=$(MPI)

.PHONY: run-mpi-split
run-mpi-split: $(BUILD)/tests/mpi/global $(BUILD)/tests/mpi/split
	$(TEST_ENV) sh -eu tests/scripts/mpi-split.sh $(BUILD)
	@echo "mpi-split: passed"

# The hand-written side of the benchmark gets the compiler's best.
$(BUILD)/tests/mpi/speed.o: CFLAGS += -O3 -march=native

.PHONY: bench-mpi
bench-mpi: $(BUILD)/tests/mpi/speed
	sh tests/mpi/speed.sh $<

.PHONY: install-mpi
install-mpi: all
	$(call install_library,kernweave-mpi)
	install -D -m 644 include/kernweave/mpi.h "$(TO_INCLUDE)/kernweave/mpi.h"
	sed 's/@MPI@/$(MPI)/' lib/mpi/kernweave-mpi.pc.in > $(BUILD)/kernweave-mpi.pc.in
	$(call install_text,$(BUILD)/kernweave-mpi.pc.in,$(TO_LIB)/pkgconfig)

ifneq ($(MPI),)
all: $(MPI_LIBRARY) $(BUILD)/libkernweave-mpi.so
install: install-mpi
PROGRAMS += $(MPI_PROGRAMS)
TEST_RUNS += run-script-mpi run-mpi-split
endif

-include $(MPI_OBJECTS:.o=.d)

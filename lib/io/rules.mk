# libkernweave-io, built and installed where pkg-config knows HDF5 and libpng, and with an MPI also
# libkernweave-mpi-io. `HDF5=NAME` picks the package, and `HDF5=` leaves both out.
ifeq ($(origin HDF5),undefined)
HDF5 := $(firstword $(shell for name in hdf5-serial hdf5; do \
  pkg-config --exists $$name libpng 2> /dev/null && echo $$name; done))
endif
IO_FLAGS = $$(pkg-config --cflags $(HDF5) libpng | sed 's/\(^\| \)-I/ -isystem /g') -D_GNU_SOURCE
IO_LIBS = $$(pkg-config --libs $(HDF5) libpng)
IO_LIBRARY := $(BUILD)/libkernweave-io.a
MPI_IO_LIBRARY := $(BUILD)/libkernweave-mpi-io.a
MPI_IO_OBJECT := $(BUILD)/lib/io/mpi.o
IO_OBJECTS := $(filter-out $(MPI_IO_OBJECT),$(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard lib/io/*.c))))
IO_HIDDEN_OBJECTS := $(filter-out %/serial.o %/vtk_series.o,$(IO_OBJECTS))

IO_PACKAGES := libhdf5-dev libpng-dev
tidy-lib/io/%: TIDY_FLAGS += $(IO_FLAGS) $(MPI_FLAGS)

# The core's private headers are not on the path.
$(IO_OBJECTS): LIBRARY_FLAGS = $(COMMON) $(STRICT) $(IO_FLAGS) -fPIC -fvisibility=hidden
$(MPI_IO_OBJECT): LIBRARY_FLAGS = $(COMMON) $(STRICT) $(MPI_FLAGS) -fPIC -fvisibility=hidden

$(IO_LIBRARY): $(IO_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(MPI_IO_LIBRARY): $(MPI_IO_OBJECT)
	rm -f $@ && $(AR) rcs $@ $^

# HDF5 keeps the LZF filter's address, so these are never unloaded.
LINK_IO = $(CC) -shared -Wl,-soname,$(@F:.$(VERSION)=.$(MAJOR)) -Wl,-z,nodelete $(CFLAGS) \
  $(LDFLAGS) $(filter %.o,$^) -L$(BUILD) -lkernweave $(IO_LIBS) -lm -pthread $(FIND_SIBLINGS) -o $@

$(BUILD)/libkernweave-io.so.$(VERSION): $(IO_OBJECTS) $(BUILD)/libkernweave.so
	$(LINK_IO)

# It has its own copy of the hidden functions, which libkernweave-io then need not export.
$(BUILD)/libkernweave-mpi-io.so.$(VERSION): $(MPI_IO_OBJECT) $(IO_HIDDEN_OBJECTS) \
  $(BUILD)/libkernweave-mpi.so
	$(LINK_IO) -lkernweave-mpi $(MPI_LIBS)

.PHONY: install-io install-mpi-io
install-io: all
	$(call install_library,kernweave-io)
	install -D -m 644 include/kernweave/io.h "$(TO_INCLUDE)/kernweave/io.h"
	sed "s|@IO_LIBS@|$(IO_LIBS)|" lib/io/kernweave-io.pc.in > $(BUILD)/kernweave-io.pc.in
	$(call install_text,$(BUILD)/kernweave-io.pc.in,$(TO_LIB)/pkgconfig)

install-mpi-io: all
	$(call install_library,kernweave-mpi-io)
	install -D -m 644 include/kernweave/mpi_io.h "$(TO_INCLUDE)/kernweave/mpi_io.h"
	$(call install_text,lib/io/kernweave-mpi-io.pc.in,$(TO_LIB)/pkgconfig)

ifneq ($(HDF5),)
all: $(IO_LIBRARY) $(BUILD)/libkernweave-io.so
install: install-io
ifneq ($(MPI),)
all: $(MPI_IO_LIBRARY) $(BUILD)/libkernweave-mpi-io.so
install: install-mpi-io
endif
endif

-include tests/io/rules.mk $(IO_OBJECTS:.o=.d) $(MPI_IO_OBJECT:.o=.d)

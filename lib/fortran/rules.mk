# The module kernweave and libkernweave-fortran, built and installed where there is a Fortran
# compiler. `FC=NAME` picks it, and `FC=` leaves them out.
ifeq ($(origin FC),default)
FC := $(if $(shell command -v gfortran),gfortran)
endif
FFLAGS ?= -O2 -g
FORTRAN := $(BUILD)/lib/fortran
FORTRAN_FLAGS = -std=f2018 -Wall -Wextra $(if $(WERROR),-Werror) -I$(FORTRAN) -J$(@D)
FORTRAN_LIBRARY := $(BUILD)/libkernweave-fortran.a

$(FORTRAN)/kernweave.o: lib/fortran/kernweave.F90 $(wildcard lib/fortran/*.inc) $(if $(HDF5),$(IO_LIBRARY))
	@mkdir -p $(@D)
	$(FC) $(FORTRAN_FLAGS) -fPIC -frecursive $(if $(HDF5),-DKW_WITH_IO) $(FFLAGS) \
	  -fcheck=no-bounds -c $< -o $@

$(FORTRAN_LIBRARY): $(FORTRAN)/kernweave.o
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libkernweave-fortran.so.$(VERSION): $(FORTRAN)/kernweave.o $(BUILD)/libkernweave.so \
  $(if $(HDF5),$(BUILD)/libkernweave-io.so)
	$(FC) -shared -Wl,-soname,libkernweave-fortran.so.$(MAJOR) $(FFLAGS) $(LDFLAGS) $< \
	  -L$(BUILD) $(if $(HDF5),-lkernweave-io) -lkernweave $(FIND_SIBLINGS) -o $@

.PHONY: install-fortran update-fortran
install-fortran: all
	$(call install_library,kernweave-fortran)
	install -D -m 644 $(FORTRAN)/kernweave.mod "$(TO_INCLUDE)/kernweave/fortran/kernweave.mod"
	sed 's/@REQUIRED@/kernweave$(if $(HDF5),-io)/' lib/fortran/kernweave-fortran.pc.in \
	  > $(BUILD)/kernweave-fortran.pc.in
	$(call install_text,$(BUILD)/kernweave-fortran.pc.in,$(TO_LIB)/pkgconfig)

update-fortran:
	python3 lib/fortran/generate.py include lib/fortran

# The test and the example.
FORTRAN_PROGRAMS := $(BUILD)/tests/fortran/module $(BUILD)/examples/heat_fortran
TEST_PACKAGES += gfortran

$(FORTRAN_PROGRAMS): $(BUILD)/%: %.f90 $(FORTRAN_LIBRARY) $(IO_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(FC) $(FORTRAN_FLAGS) $(FFLAGS) $(LOOP_FLAGS) $(LDFLAGS) $^ $(IO_LIBS) $(LIBS) -o $@

$(BUILD)/tests/fortran/module: private LOOP_FLAGS := -Wno-compare-reals -Wno-function-elimination
$(BUILD)/examples/heat_fortran: private LOOP_FLAGS := -O3 -march=native -fopenmp

run-script-fortran: export FC := $(FC)
run-script-fortran: $(FORTRAN_PROGRAMS)

ifneq ($(FC),)
all: $(FORTRAN_LIBRARY) $(BUILD)/libkernweave-fortran.so
install: install-fortran
examples: $(BUILD)/examples/heat_fortran
PROGRAMS += $(FORTRAN_PROGRAMS)
TEST_RUNS += run-script-fortran
endif

# The tests of libkernweave-io. Debian's VTK is too old to read a time, so the readers are PyPI's.
TEST_PACKAGES += $(IO_PACKAGES) python3-venv
PYTHON ?= /usr/bin/python3
PYTHON_TOOLS := $(SHARED)/python
tidy-tests/io/%: TIDY_FLAGS += $(MPI_FLAGS)

$(PYTHON_TOOLS)/requirements.txt: tests/io/requirements.txt
	cmp -s $< $@ || { $(PYTHON) -m venv $(@D) && \
	  $(@D)/bin/pip install --quiet --no-deps --no-compile --disable-pip-version-check -r $<; }
	cp $< $@

$(BUILD)/tests/test_files: $(IO_LIBRARY)
$(BUILD)/tests/test_files: TEST_LIBS += $(IO_LIBRARY) $(LIBRARY) $(IO_LIBS)

$(BUILD)/tests/io/ranks.o: TEST_FLAGS += $(MPI_FLAGS)

$(BUILD)/tests/io/ranks: $(BUILD)/tests/io/ranks.o $(MPI_IO_LIBRARY) $(MPI_LIBRARY) $(IO_LIBRARY) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(MPI_LIBS) $(IO_LIBS) $(LIBS) -o $@

$(BUILD)/tests/io/speed: $(BUILD)/tests/io/speed.o $(IO_LIBRARY) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(IO_LIBS) $(LIBS) -o $@

.PHONY: run-readers bench-save
run-readers: all $(PYTHON_TOOLS)/requirements.txt
	@rm -rf $(BUILD)/scratch/readers && mkdir -p $(BUILD)/scratch/readers
	cd $(BUILD)/scratch/readers && $(TEST_ENV) KW_BUILD=$(abspath $(BUILD)) \
	  LD_LIBRARY_PATH=$(abspath $(BUILD)) $(PYTHON_TOOLS)/bin/python $(CURDIR)/tests/io/readers.py -q

run-script-mpi-io: $(BUILD)/tests/io/ranks

SAVE_MIB ?= 1024
SAVE_FILE ?= $(BUILD)/bench-save.h5
bench-save: $(BUILD)/tests/io/speed
	$< $(SAVE_FILE) $(SAVE_MIB)

PROGRAMS += $(BUILD)/tests/io/speed $(if $(MPI),$(BUILD)/tests/io/ranks)
TEST_RUNS += run-readers $(if $(MPI),run-script-mpi-io)

# The static and the shared library, from the same objects.
SOURCES := $(sort $(shell find generators lib -name '*.c' -not -path 'lib/mpi/*' \
  -not -path 'lib/io/*' -not -path 'lib/fortran/*'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/library_lines.o
LIBRARY_FLAGS := $(COMMON) $(STRICT) -Igenerators -Ilib -fPIC -fvisibility=hidden -ffp-contract=off

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/library_lines.c: $(sort $(wildcard generators/opencl/library/*.cl)) generators/opencl/library
	@mkdir -p $(@D)
	{ echo '#include "opencl/library.h"'; echo 'const char *const kwg_library_lines[] = {'; \
	  sed 's/[\\"?]/\\&/g; s/.*/"&",/' $(filter %.cl,$^); echo '0};'; } > $@

$(BUILD)/library_lines.o: $(BUILD)/library_lines.c
	$(CC) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(LIBRARY): $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

# The driver holds callbacks into the library, so it is never unloaded.
$(BUILD)/libkernweave.so.$(VERSION): $(OBJECTS)
	$(CC) -shared -Wl,-soname,libkernweave.so.$(MAJOR) -Wl,-z,nodelete $(CFLAGS) $(LDFLAGS) \
	  $^ $(LIBS) -o $@

$(BUILD)/%.so: $(BUILD)/%.so.$(VERSION)
	ln -sf $(<F) $@.$(MAJOR)
	ln -sf $(@F).$(MAJOR) $@

-include $(OBJECTS:.o=.d)

# The interpreter and the checks in tests/expect.c, for the suites that include their headers.
REFERENCE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/reference/*.c) tests/expect.c)
REFERENCE_SUITES := $(basename $(shell grep -lE '"(expect|reference/[a-z]+)\.h"' tests/test_*.c))

$(REFERENCE_SUITES:%=$(BUILD)/%): $(REFERENCE_OBJECTS)

include tests/nest/rules.mk

# The device without a driver. Each function that device.c stands in for is wrapped.
NEST_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/nest/*.c))
NEST_SUITES := $(addprefix $(BUILD)/,$(basename $(shell grep -l '"nest/' tests/test_*.c)))

$(NEST_SUITES): $(NEST_OBJECTS) $(REFERENCE_OBJECTS)
$(NEST_SUITES): TEST_LIBS += $$(nm $(BUILD)/tests/nest/device.o | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')

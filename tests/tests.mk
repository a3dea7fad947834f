# `make test` runs every test; `make test ONLY='call_tree/*'` runs some.

TEST_SOURCES := $(sort $(shell find tests -name '*.c' -not -path 'tests/programs/*' -not -path 'tests/fuzz/*' \
	-not -path 'tests/bench/*'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
TEST_CPPFLAGS = -Itests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"'
TEST_JOBS ?= 2

.PHONY: test
test: $(BUILD)/tuiprof $(BUILD)/run-tests
	$(BUILD)/run-tests -j$(TEST_JOBS) $(if $(ONLY),--filter '$(ONLY)')

$(BUILD)/run-tests: $(TEST_OBJECTS) $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(OWN_LDLIBS) $(shell $(PKG_CONFIG) --libs criterion vterm) $(LDLIBS) -o $@

# Criterion's macros expand to a great deal of code, which is not worth optimizing.
$(BUILD)/tests/%.o: tests/%.c | $(GENERATED) $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) $(TEST_CPPFLAGS) -Wno-conversion -Wno-format-nonliteral -O0 -c $< -o $@

-include $(TEST_OBJECTS:.o=.d)

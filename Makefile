# `make` builds build/tuiprof. See README.md for the other targets.

VERSION := 0.1.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := ncursesw libdw libelf libunwind-generic capstone libzstd libdeflate liblzma libxxhash inih jansson \
	libprotobuf-c
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wcast-qual \
	-Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough -Wno-missing-field-initializers

# These are expanded late, so that `make deps demo` asks for the libraries only after installing them.
library_flags = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
OWN_CPPFLAGS = -std=gnu17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DNCURSES_WIDECHAR=1 -DTUIPROF_VERSION='"$(VERSION)"' \
	-Isrc -isystem $(BUILD)/generated $(library_flags)
OWN_LDLIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lZydis -liberty -lm -pthread
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -pthread -MD -MP

SOURCES := $(filter-out src/main.c,$(sort $(shell find src -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
GENERATED :=

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/tuiprof

# Parts with rules of their own add to GENERATED and OBJECTS.
include $(sort $(shell find src themes -name '*.mk'))

$(BUILD)/tuiprof: $(BUILD)/src/main.o $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(OWN_LDLIBS) $(LDLIBS) -o $@

$(BUILD)/src/%.o: src/%.c | $(GENERATED) $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c $< -o $@

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d) $(BUILD)/src/main.d

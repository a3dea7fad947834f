# Tests, checks of the source, fuzzing and benchmarks. docs/development.md says how to use them.

TEST_SOURCES := $(sort $(shell find tests -name '*.c' -not -path 'tests/programs/*' -not -path 'tests/fuzz/*' \
	-not -path 'tests/bench/*' -not -path 'tests/portable/*'))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
TEST_CPPFLAGS = -Itests -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(abspath $(BUILD))"'
TEST_JOBS ?= 2

.PHONY: test test-programs
test-programs: $(BUILD)/tuiprof $(BUILD)/run-tests
test: test-programs
	$(BUILD)/run-tests -j$(TEST_JOBS) $(if $(ONLY),--filter '$(ONLY)')

$(BUILD)/run-tests: $(TEST_OBJECTS) $(OBJECTS)
	@echo "  LD $@"
	@$(LINK) -Wl,--wrap=parallel_width $(shell $(PKG_CONFIG) --libs criterion vterm)

# Criterion's macros expand to a great deal of code, which is not worth optimizing.
$(BUILD)/tests/%.o: tests/%.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) $(TEST_CPPFLAGS) -Wno-conversion -Wno-format-nonliteral $(if $(filter $<,$(TEST_SOURCES)),-O0) -c $< -o $@

.PHONY: test-svg
test-svg: $(BUILD)/tuiprof
	python3 tests/browser/flame_graph.py $<

.PHONY: lint
C_FILES = $(sort $(shell find src tests -name '*.[ch]' -o -name '*.[ch]pp'))
TIDIED = $(addprefix tidy/,$(filter %.c %.cpp,$(C_FILES)))
lint: $(TIDIED) $(addprefix musl/,$(SOURCES))
	@sh tests/includes.sh
	@clang-format --dry-run -Werror $(C_FILES)

# musl's headers come first, and the system's serve for the libraries.
MULTIARCH = $(shell $(CC) -print-multiarch)
musl/%: | $(GENERATED)
	@$(CC) -fsyntax-only -nostdinc -isystem /usr/include/$(subst gnu,musl,$(MULTIARCH)) $(OWN_CPPFLAGS) $(WARNINGS) -Werror \
		$(addprefix -idirafter ,$(shell $(CC) -print-file-name=include) /usr/include /usr/include/$(MULTIARCH)) $*

# The analyzer's usual budget for each function takes several times as long.
tidy/%: | $(GENERATED)
	@clang-tidy --quiet $* -- $(if $(filter %.cpp,$*),-std=c++17,$(OWN_CPPFLAGS) $(TEST_CPPFLAGS)) \
		-Xclang -analyzer-config -Xclang max-nodes=4000 -fno-caret-diagnostics

.PHONY: sanitize races
SANITIZED = $(MAKE) --no-print-directory CC=clang
SANITIZED_CFLAGS := -DSANITIZED -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all
sanitize:
	+$(SANITIZED) test BUILD=$(BUILD)/address CFLAGS='$(SANITIZED_CFLAGS) -fsanitize=address,undefined'

# Criterion itself cannot run under TSan, so the ordinary tests drive a program that does.
races: $(BUILD)/run-tests
	+$(SANITIZED) all BUILD=$(BUILD)/thread CFLAGS='$(SANITIZED_CFLAGS) -fsanitize=thread'
	TUIPROF_BUILD=$(abspath $(BUILD))/thread $< -j$(TEST_JOBS) --filter \
		'@(@(browser_live|browser_pipes|browser_crowds|browser_typeahead|browser_loading|remote|endings|downloads|cache|jit|read_ahead)/*|following/programs_*perf|toolchains/zlib_*)'

# Each of these needs root. What they fetch is kept in SYSTEMS.
.PHONY: test-static fetch-debian-13 test-debian-13 test-aarch64
SYSTEMS ?= $(or $(TMPDIR),/tmp)/tuiprof-systems
test-static: $(BUILD)/tuiprof-static
	sh tests/portable/empty_root.sh $<
IN_DEBIAN_13 = sh tests/portable/debian.sh trixie $(SYSTEMS)/trixie make BUILD=/build WERROR=1 CFLAGS=-O2 deps
fetch-debian-13:
	$(IN_DEBIAN_13) FOR=test
test-debian-13:
	$(IN_DEBIAN_13) test
test-aarch64:
	+LIBRARY_PACKAGES='$(LIBRARY_PACKAGES)' sh tests/portable/guest.sh $(SYSTEMS)/aarch64 $(abspath $(BUILD))/aarch64 tests/portable/aarch64.sh

.PHONY: fuzz fuzz-here
FUZZERS ?= $(notdir $(basename $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300
fuzz:
	+$(SANITIZED) fuzz-here BUILD=$(BUILD)/fuzz \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
fuzz-here: $(FUZZERS:%=run-fuzzer/%)

run-fuzzer/%: $(BUILD)/fuzz-%
	@sh tests/fuzz/seed.sh $* $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(OBJECTS)
	@$(LINK) -fsanitize=fuzzer

.PHONY: bench
bench: $(BUILD)/tuiprof $(patsubst tests/bench/%.c,$(BUILD)/bench-%,$(wildcard tests/bench/*.c))
	python3 tests/bench/compare.py $(BUILD) $(BENCH_FLAGS)

$(BUILD)/bench-%: $(BUILD)/tests/bench/%.o $(OBJECTS)
	@$(LINK)

.SECONDARY:
-include $(shell find $(BUILD)/tests -name '*.d' 2>/dev/null)

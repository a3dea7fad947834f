# The library that --heap preloads, built in as bytes. It runs inside other programs, so it takes none of CFLAGS. It is
# not linked with libc, whose symbol versions would tie it to this system; before glibc 2.34, it needs two parts of that.

PRELOAD_SOURCES := $(filter src/record/sampler/heap/preload/%,$(SOURCES))
PRELOAD_NEEDS = $(filter /%,$(foreach name,libdl.so.2 libpthread.so.0,$(shell $(CC) -print-file-name=$(name))))
OBJECTS := $(filter-out $(PRELOAD_SOURCES:%.c=$(BUILD)/%.o),$(OBJECTS))
GENERATED += $(BUILD)/generated/heap_library.inc

$(BUILD)/preload/%.o: src/record/sampler/heap/preload/%.c src/record/sampler/heap/heap.mk
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(filter-out -D_FILE_OFFSET_BITS=%,$(OWN_CPPFLAGS)) $(WARNINGS) -O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt -fno-builtin \
		-fasynchronous-unwind-tables -fno-delete-null-pointer-checks -fno-stack-protector -U_FORTIFY_SOURCE -MD -MP -c $< -o $@

$(BUILD)/preload/heap.so: $(patsubst %.c,$(BUILD)/preload/%.o,$(notdir $(PRELOAD_SOURCES)))
	@echo "  LD $@"
	@$(CC) -shared -nostdlib -Wl,--build-id,-z,now,-z,noexecstack $^ -Wl,--no-as-needed $(PRELOAD_NEEDS) -lgcc -o $@

$(BUILD)/generated/heap_library.inc: $(BUILD)/preload/heap.so
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

-include $(wildcard $(BUILD)/preload/*.d)

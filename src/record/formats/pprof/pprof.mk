# The codec of pprof's messages, made by protobuf-c.

PROTOC_C ?= $(if $(shell command -v protoc),protoc,protoc-c)
PPROF_CODEC := $(BUILD)/generated/pprof.pb-c
GENERATED += $(PPROF_CODEC).h
OBJECTS += $(PPROF_CODEC).o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/record/formats/pprof/%.proto
	@mkdir -p $(@D)
	@echo "  GEN $<"
	@$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODEC).o: $(PPROF_CODEC).c $(PPROF_CODEC).h
	@echo "  CC $<"
	@$(COMPILE) -w -c $< -o $@

# Builds the flame graph's script in, as a string.

GENERATED += $(BUILD)/generated/flame_script.inc

$(BUILD)/generated/flame_script.inc: src/record/formats/svg/flame.js src/record/formats/svg/svg.mk
	@mkdir -p $(@D)
	@sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $< > $@

# Builds the themes in, as rows of {name, text}. The first lies beneath all others; the theme key goes in this order.

THEMES := $(addprefix themes/,dark.ini light.ini high-contrast.ini colour-blind.ini mono.ini)
GENERATED += $(BUILD)/generated/themes.inc

$(BUILD)/generated/themes.inc: $(THEMES) themes/themes.mk
	@mkdir -p $(@D)
	@for theme in $(THEMES); do \
		echo "{\"$$(basename $$theme .ini)\","; sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$theme; echo '},'; \
	done > $@

# build/tuiprof-static: the same objects, linked with every library and with what standalone.c builds in.

STANDALONE := $(BUILD)/src/ui/standalone/standalone.o
TERMINALS := xterm xterm-256color screen screen-256color screen.xterm-256color tmux tmux-256color linux vt100 vt220 \
	rxvt-unicode rxvt-unicode-256color
CHARACTER_TYPES ?= /usr/lib/locale/C.utf8/LC_CTYPE
GENERATED_FOR_STANDALONE := $(BUILD)/generated/terminals.inc $(BUILD)/generated/character_types.inc
ZYDIS_ARCHIVE := $(or $(filter /%,$(shell $(CC) -print-file-name=libZydis.a)),$(BUILD)/zydis/libZydis.a)

.PHONY: static
static: $(BUILD)/tuiprof-static

$(BUILD)/tuiprof-static: $(BUILD)/src/main.o $(OBJECTS) $(STANDALONE) $(ZYDIS_ARCHIVE)
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -static -Wl,--strip-debug,--wrap=__open_nocancel,--wrap=newterm,--wrap=dlopen,--wrap=dlsym $^ \
		-Wl,--start-group $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES)) -lbz2 -lpfm -liberty -lm \
		-Wl,--end-group -pthread $(LDLIBS) -o $@

$(STANDALONE) tidy/src/ui/standalone/standalone.c: $(GENERATED_FOR_STANDALONE)

$(BUILD)/generated/terminals.inc: src/ui/standalone/standalone.mk
	@mkdir -p $(@D)
	@for name in $(TERMINALS); do \
		entry=$$(infocmp -x -0 -q -Q2 $$name) || exit; echo "{\"$$name\", \"$$entry\"},"; \
	done > $@

$(BUILD)/generated/character_types.inc: $(CHARACTER_TYPES)
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

# Debian has Zydis only as a shared library, so its source package is fetched and compiled.
$(BUILD)/zydis/libZydis.a:
	@echo "  GET zydis"
	@rm -rf $(@D) && mkdir -p $(@D)/lists/partial
	@apt-get indextargets --format 'deb-src $$(REPO_URI) $$(RELEASE) $$(COMPONENT)' 'Identifier: Packages' 'Origin: Debian' \
		| sort -u > $(@D)/sources.list
	@apt-get indextargets --format 'deb-src $$(REPO_URI) $$(RELEASE) $$(COMPONENT)' 'Identifier: Packages' 'Origin: Ubuntu' \
		| sort -u >> $(@D)/sources.list
	@cd $(@D) && apt="apt-get -qq -o Dir::State::Lists=$$PWD/lists -o Dir::Cache=$$PWD -o APT::Sandbox::User=$$(id -un) \
		-o Dir::Etc::SourceList=$$PWD/sources.list -o Dir::Etc::SourceParts=/dev/null" && $$apt update && \
		$$apt source --download-only zydis=$$(dpkg-query -W -f '$${source:Version}' libzydis-dev) && rm -rf lists *.bin && \
		tar -xf zydis_*.orig.tar.* --strip-components=1 && \
		$(CC) -O2 -w -DNDEBUG -DZYDIS_STATIC_BUILD -Iinclude -Isrc -c $$(ls src/*.c | grep -v Encoder) && $(AR) rc $(@F) *.o

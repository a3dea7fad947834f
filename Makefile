# `make` builds build/tuiprof. The other targets: deps, demo, static, install, uninstall, deb and clean,
# and those in tests/tests.mk.

VERSION := 0.1.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local

LIBRARIES := ncursesw libdw libelf libunwind-generic capstone libzstd libdeflate zlib liblzma libxxhash inih jansson \
	libprotobuf-c yaml-0.1
LIBRARY_PACKAGES := libc6-dev libncurses-dev libdw-dev libelf-dev libunwind-dev libcapstone-dev libzydis-dev \
	libiberty-dev libzstd-dev libdeflate-dev zlib1g-dev liblzma-dev libxxhash-dev libinih-dev libjansson-dev \
	libprotobuf-c-dev libyaml-dev libdebuginfod-dev libpfm4-dev

ifneq ($(filter deps,$(MAKECMDGOALS)),)

# `make deps GOAL...` installs the packages that those goals lack, and then makes them on every CPU.
# FOR='GOAL...' only installs them. Of names with | between them, the first that the system has is taken.
GOALS := $(filter-out deps,$(MAKECMDGOALS))
PERF := linux-perf|linux-tools-generic
GOLD := $(if $(shell command -v ld.gold),,binutils-gold)
FOR_BUILD := gcc g++ pkgconf protobuf-c-compiler $(LIBRARY_PACKAGES)
FOR_static := ncurses-bin ncurses-base libbz2-dev
FOR_test := libcriterion-dev libvterm-dev ncurses-base procps strace mount zsh python3 binutils xz-utils zstd dwz mandoc $(PERF) \
	$(GOLD) clang lld mold llvm debuginfod qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-powerpc64le-linux-gnu \
	libc6-dev-ppc64el-cross gcc-i686-linux-gnu libc6-dev-i386-cross musl-tools libc6-i386 \
	libjemalloc2 libtcmalloc-minimal4t64|libtcmalloc-minimal4 openssh-client
FOR_lint := $(FOR_test) $(FOR_static) clang-format clang-tidy musl-dev
FOR_fuzz := clang libclang-rt-dev
FOR_sanitize := $(FOR_test) libclang-rt-dev
FOR_races := $(FOR_sanitize)
FOR_test-static := $(FOR_static) tmux
FOR_test-debian-13 := debootstrap
FOR_test-aarch64 := gcc-aarch64-linux-gnu qemu-system-arm cpio
FOR_test-svg := chromium python3
FOR_bench := $(PERF) time python3 heaptrack
FOR_ssh := openssh-server # apart, since installing it starts a service
FOR_deb := dpkg-dev file
PACKAGES := $(foreach package,$(sort $(FOR_BUILD) $(foreach goal,$(GOALS) $(FOR),$(FOR_$(goal)))),'$(package)')

.PHONY: deps $(GOALS)
.NOTPARALLEL:
deps:
ifneq ($(shell command -v apt-get),)
	@missing=$$(for names in $(PACKAGES); do dpkg-query -W -f '$${db:Status-Status}\n' $$(echo $$names | tr '|' ' ') \
		2>/dev/null | grep -qx installed || echo $$names; done); \
	[ -z "$$missing" ] || { as_root=$$([ $$(id -u) = 0 ] || echo sudo); $$as_root apt-get update -qq; \
		chosen=$$(for names in $$missing; do for name in $$(echo $$names | tr '|' ' '); do \
			LC_ALL=C apt-cache policy $$name | grep -q 'Candidate: [0-9]' && break; done; echo $$name; done); \
		echo Installing $$chosen; \
		$$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$chosen </dev/null >/dev/null; }
else
	@has() { for header; do echo "#include <$$header>" | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 && return; done; false; }; \
	missing=$$(for name in $(LIBRARIES) libdebuginfod $(if $(filter test,$(GOALS)),criterion vterm); do \
		$(PKG_CONFIG) --exists $$name 2>/dev/null || echo $$name; done; \
		has Zydis/Zydis.h || echo zydis; has perfmon/pfmlib.h || echo libpfm; \
		has libiberty/demangle.h demangle.h || echo libiberty; \
		command -v protoc-gen-c >/dev/null || echo protoc-c); \
	[ -z "$$missing" ] || { echo "Install your system's development packages for these, by pkg-config name:" $$missing; exit 1; }
endif
ifneq ($(GOALS),)
$(GOALS): deps
	@$(MAKE) --no-print-directory -j$$(nproc) $@
endif

else

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wcast-qual \
	-Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough -Wno-missing-field-initializers $(if $(WERROR),-Werror)

ifneq ($(filter-out clean uninstall,$(or $(MAKECMDGOALS),all)),)
LIBRARY_FLAGS := $(shell $(PKG_CONFIG) --cflags --libs $(LIBRARIES))
$(if $(LIBRARY_FLAGS),,$(error Some libraries are missing. `make deps` installs or names them))
endif
OWN_CPPFLAGS := -std=gnu17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DNCURSES_WIDECHAR=1 -DTUIPROF_VERSION='"$(VERSION)"' \
	-Isrc -isystem $(BUILD)/generated $(patsubst -I%,-isystem %,$(filter -I%,$(LIBRARY_FLAGS)))
OWN_LDLIBS := $(filter -L% -l%,$(LIBRARY_FLAGS)) -lZydis -liberty -lm -pthread
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -pthread -MD -MP
# The symbol cache is keyed by the build-id.
LINK = $(CC) $(CFLAGS) -Wl,--build-id $(LDFLAGS) $(filter %.o,$^) $(OWN_LDLIBS) $(LDLIBS) -o $@

SOURCES := $(filter-out src/main.c src/ui/standalone/%,$(sort $(shell find src -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
GENERATED :=

.PHONY: all demo clean
.DELETE_ON_ERROR:
all: $(BUILD)/tuiprof

# Parts with rules of their own add to GENERATED and OBJECTS.
include $(sort $(shell find src themes -name '*.mk'))

$(BUILD)/tuiprof: $(BUILD)/src/main.o $(OBJECTS)
	@echo "  LD $@"
	@$(LINK)

$(BUILD)/src/%.o: src/%.c | $(GENERATED)
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c $< -o $@

$(BUILD)/demo: tests/programs/demo.cpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) -O2 -g $< -o $@

demo: $(BUILD)/tuiprof $(BUILD)/demo
	@if [ -t 1 ]; then $(BUILD)/tuiprof -- $(BUILD)/demo 600; \
	else $(BUILD)/tuiprof --templates short --percent-limit 0.5 -- $(BUILD)/demo 3; fi

clean:
	rm -rf $(BUILD)

# Installing. Set PREFIX, and DESTDIR to stage it elsewhere.

SHARE := $(DESTDIR)$(PREFIX)/share
MANUALS := $(wildcard man/*.[15])
COMMAND_MANUALS := $(foreach command,record report annotate script diff export info doctor,$(SHARE)/man/man1/tuiprof-$(command).1)
manual_place = $(SHARE)/man/man$(subst .,,$(suffix $(1)))/$(notdir $(1))

.PHONY: install uninstall deb
install: $(BUILD)/tuiprof
	install -D -m 755 $< $(DESTDIR)$(PREFIX)/bin/tuiprof
	install -D -m 644 -t $(SHARE)/tuiprof/themes $(THEMES)
	install -D -m 644 -t $(SHARE)/man/man1 $(filter %.1,$(MANUALS))
	install -D -m 644 -t $(SHARE)/man/man5 $(filter %.5,$(MANUALS))
	for page in $(COMMAND_MANUALS); do ln -sf tuiprof.1 $$page; done
	install -D -m 644 src/ui/cli/completion.bash $(SHARE)/bash-completion/completions/tuiprof
	install -D -m 644 src/ui/cli/completion.zsh $(SHARE)/zsh/site-functions/_tuiprof

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/tuiprof $(foreach page,$(MANUALS),$(call manual_place,$(page))) $(COMMAND_MANUALS)
	rm -f $(SHARE)/bash-completion/completions/tuiprof $(SHARE)/zsh/site-functions/_tuiprof
	rm -f $(addprefix $(SHARE)/tuiprof/,$(THEMES))
	rmdir $(SHARE)/tuiprof/themes $(SHARE)/tuiprof 2>/dev/null || true

# dpkg-shlibdeps works out the dependencies from the program itself. It wants a debian/control to exist.
STAGE := $(abspath $(BUILD))/package/debian/tuiprof
deb: $(BUILD)/tuiprof
	rm -rf $(BUILD)/package
	$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(STAGE)
	strip --strip-debug $(STAGE)/usr/bin/tuiprof
	mv $(STAGE)/usr/share/zsh/site-functions $(STAGE)/usr/share/zsh/vendor-completions
	install -D -m 644 LICENSE $(STAGE)/usr/share/doc/tuiprof/copyright
	install -m 644 -t $(STAGE)/usr/share/doc/tuiprof README.md docs/*.md
	install -d -m 755 $(STAGE)/DEBIAN
	touch $(STAGE)/../control
	cd $(BUILD)/package && depends=$$(dpkg-shlibdeps -O $(STAGE)/usr/bin/tuiprof) && printf '%s\n' \
		'Package: tuiprof' 'Version: $(VERSION)' "Architecture: $$(dpkg --print-architecture)" \
		'Maintainer: The tuiprof authors' 'Section: devel' 'Priority: optional' \
		"Installed-Size: $$(du -sk $(STAGE)/usr | cut -f1)" "Depends: $${depends#*=}" 'Recommends: libdebuginfod1, libpfm4' \
		'Suggests: libc6-dbg' 'Description: profiler for the terminal, with inlined functions in its call trees' \
		>$(STAGE)/DEBIAN/control
	dpkg-deb --root-owner-group --build $(STAGE) $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d) $(BUILD)/src/main.d

endif

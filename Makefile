# make           builds build/pmudb
# make run       builds, then serves and records this machine
# make test      the unit and end-to-end tests; tests/rules.mk has the other checks
# make static    one file for a board; see packaging/static.mk
# make install   see packaging/rules.mk

BUILD ?= build
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
DYGRAPHS ?= /usr/share/javascript/dygraphs

LIBRARIES := sqlite3 libxml-2.0 libmicrohttpd jansson libdw libelf liblzma zlib
LAYERS := common schema catalog capture importer sampler service cli

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong \
	-fstack-clash-protection -fPIE
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null)
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(HARDENING) $(CFLAGS)
# musl gives each thread a stack of this size, where its own default is 128 KB.
ALL_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack,-z,stack-size=8388608,--as-needed $(LDFLAGS)
# libiberty, for its demanglers, comes only as an archive and has no pkg-config file.
ALL_LIBS = $(LIBRARY_LIBS) -liberty -lm $(LDLIBS)

SOURCES := $(sort $(shell find $(wildcard $(LAYERS)) -name '*.c'))
COMMANDS := $(patsubst cli/commands/%.c,%,$(filter cli/commands/%,$(SOURCES)))
ASSETS := $(sort $(wildcard schema/migrations/*.sql docs/sql.md service/api/schemas.json) \
	$(shell find catalog/data service/web -type f ! -name README.md 2>/dev/null))
# Without dygraphs, the dashboard says so in place of each line chart.
VENDORED_FILES := $(wildcard $(DYGRAPHS)/dygraph.min.js)
VENDORED := $(VENDORED_FILES:%=service/web/vendor/dygraph.js=%)
# Every new database is a copy of this one. A program makes it, so a cross build must name that of
# a native build: the file is the same on every architecture.
IMAGE ?= $(BUILD)/generated/new.db
IMAGE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter common/% schema/% catalog/%,$(SOURCES)) \
	scripts/make_image.c generated/image_assets.c)
IMAGE_ASSETS := $(filter schema/% catalog/%,$(ASSETS))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out cli/main.c,$(SOURCES))) \
	$(BUILD)/generated/assets.o $(BUILD)/generated/commands.o

PEERS ?= $(BUILD)/peers
PACKAGES = CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' PYTHON='$(PYTHON)' DYGRAPHS='$(DYGRAPHS)' \
	PEERS='$(abspath $(PEERS))' scripts/packages.sh
# Targets that install packages call make again, so that pkg-config is asked afterwards.
MAKE_AGAIN = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# V=1 shows the compiler's whole command.
BRIEFLY = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,@echo '  CC $@' && )

.PHONY: all run clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmudb

run:
	@$(PACKAGES) install build run
	@+$(MAKE_AGAIN) all
	$(BUILD)/pmudb serve --record --control $(ARGS)

$(BUILD)/packages-found:
	@$(PACKAGES) check build || { echo '`make run` and `make test` install them.' >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/pmudb: $(BUILD)/cli/main.o $(BUILD)/libpmudb.a
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

$(BUILD)/libpmudb.a: $(OBJECTS) $(BUILD)/file-list
	@rm -f $@
	@$(AR) qcs $@ $(OBJECTS)

$(BUILD)/%.o: %.c | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(BRIEFLY)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(BRIEFLY)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-lto -MMD -MP -c -o $@ $<

$(BUILD)/generated/assets.c: scripts/embed.sh $(ASSETS) $(IMAGE) $(BUILD)/file-list $(VENDORED_FILES)
	@scripts/embed.sh $(ASSETS) $(VENDORED) schema/new.db=$(IMAGE) >$@

$(BUILD)/generated/image_assets.c: scripts/embed.sh $(IMAGE_ASSETS) $(BUILD)/file-list
	@scripts/embed.sh $(IMAGE_ASSETS) >$@

$(BUILD)/generated/make_image: $(IMAGE_OBJECTS)
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

$(BUILD)/generated/new.db: $(BUILD)/generated/make_image
	@rm -f $@ && $< $@

$(BUILD)/generated/commands.c: scripts/list-commands.sh $(BUILD)/file-list
	@scripts/list-commands.sh $(COMMANDS) >$@

# Changes only when a file comes or goes, which time stamps cannot show.
FILE_LIST = $(SOURCES) $(ASSETS) $(VENDORED)
$(BUILD)/file-list: FORCE | $(BUILD)/packages-found
	@mkdir -p $(BUILD)/generated
	@echo $(FILE_LIST) | cmp -s - $@ || echo $(FILE_LIST) >$@

clean:
	rm -rf $(BUILD)

include packaging/static.mk tests/rules.mk tests/portable/rules.mk
-include packaging/rules.mk
-include $(OBJECTS:.o=.d) $(BUILD)/cli/main.d $(BUILD)/scripts/make_image.d

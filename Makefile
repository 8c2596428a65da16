BUILD ?= build
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
DYGRAPHS ?= /usr/share/javascript/dygraphs

LIBRARIES := sqlite3 libxml-2.0 libmicrohttpd jansson
LAYERS := common schema catalog capture importer sampler service cli

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
HARDENING := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong \
	-fstack-clash-protection -fPIE
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null)
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread $(WARNINGS) $(HARDENING) $(CFLAGS)
ALL_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed $(LDFLAGS)
ALL_LIBS = $(LIBRARY_LIBS) -lm $(LDLIBS)

SOURCES := $(sort $(shell find $(wildcard $(LAYERS)) -name '*.c'))
COMMANDS := $(patsubst cli/cmd_%.c,%,$(filter cli/cmd_%.c,$(SOURCES)))
ASSETS := $(sort $(wildcard schema/migrations/*.sql docs/sql.md) \
	$(shell find catalog/data service/web -type f ! -name README.md 2>/dev/null))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out cli/main.c,$(SOURCES))) \
	$(BUILD)/generated/assets.o $(BUILD)/generated/commands.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: all clean test test-unit test-e2e test-fleet format FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmudb

$(BUILD)/pmudb: $(BUILD)/cli/main.o $(BUILD)/libpmudb.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

$(BUILD)/libpmudb.a: $(OBJECTS) $(BUILD)/file-list
	@rm -f $@
	@$(AR) qcs $@ $(OBJECTS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fno-lto -MMD -MP -c -o $@ $<

$(BUILD)/generated/assets.c: scripts/embed.sh $(ASSETS) $(BUILD)/file-list
	@scripts/embed.sh $(ASSETS) >$@

$(BUILD)/generated/commands.c: scripts/list-commands.sh $(BUILD)/file-list
	@scripts/list-commands.sh $(COMMANDS) >$@

# Changes only when a file comes or goes, which time stamps cannot show.
$(BUILD)/file-list: FORCE
	@mkdir -p $(BUILD)/generated
	@echo $(SOURCES) $(ASSETS) | cmp -s - $@ || echo $(SOURCES) $(ASSETS) >$@

$(BUILD)/tests/unit/test_%: $(BUILD)/tests/unit/test_%.o $(BUILD)/libpmudb.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS) -lcmocka

PYTEST = PMUDB=$(abspath $(BUILD)/pmudb) $(PYTHON) -m pytest

test: test-unit test-e2e

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit 1; done

test-e2e: $(BUILD)/pmudb
	$(PYTEST) tests/e2e

test-fleet: $(BUILD)/pmudb
	$(PYTEST) tests/fleet

format:
	clang-format -i $$(git ls-files -co --exclude-standard '*.c' '*.h')

clean:
	rm -rf $(BUILD)

-include tests/arm/rules.mk
-include $(OBJECTS:.o=.d) $(BUILD)/cli/main.d $(UNIT_TESTS:=.d)

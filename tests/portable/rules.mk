# The product beside other libraries than this machine's.
MUSL := $(BUILD)/musl

NEWEST := $(BUILD)/newest
NEWEST_LIBRARIES := $(abspath $(NEWEST))/libraries

.PHONY: check-musl musl-sources test-static test-newest newest-tests

test-static:
	@$(PACKAGES) install build static test
	@+$(MAKE_AGAIN) all $(BUILD)/pmudb-static
	$(PYTEST) tests/portable/test_static.py

test-newest:
ifeq ($(shell command -v micromamba),)
	@echo "test-newest is skipped: it needs micromamba, to fetch conda-forge's libraries."
else
	@$(PACKAGES) install build test
	@+$(MAKE_AGAIN) $(NEWEST_LIBRARIES)/done
	@+PKG_CONFIG_PATH=$(NEWEST_LIBRARIES)/lib/pkgconfig $(MAKE_AGAIN) newest-tests BUILD=$(NEWEST) \
		PEERS=$(PEERS) CFLAGS='-O0 -U_FORTIFY_SOURCE' LDFLAGS=-Wl,-rpath,$(NEWEST_LIBRARIES)/lib \
		LDLIBS=-liconv
endif

# libiconv comes along, and its header hides glibc's.
$(NEWEST_LIBRARIES)/done:
	micromamba create -y -q -p $(@D) --override-channels -c conda-forge \
		libxml2-devel libsqlite jansson libmicrohttpd elfutils zlib liblzma-devel libiconv
	@touch $@

# Those that lean most on a library's behaviour.
NEWEST_TESTS := portable/test_newest.py importer/test_import_gator.py importer/test_import_json.py \
	catalog/test_catalog_config.py capture/test_sql.py service/test_service.py release

newest-tests: $(BUILD)/pmudb
	@for name in $(LIBRARIES); do echo $$name $$($(PKG_CONFIG) --modversion $$name); done
	$(PYTEST) $(SIDE_BY_SIDE) -m 'not bulk' $(NEWEST_TESTS:%=tests/%)

check-musl:
	@$(PACKAGES) install build musl
	@+$(MAKE_AGAIN) musl-sources

musl-sources: $(patsubst %.c,$(MUSL)/%.ok,$(SOURCES) $(STATIC_SOURCES))

# The kernel's and the libraries' headers, without glibc's that lie beside them.
BESIDE_MUSL = linux asm-generic $(shell $(CC) -print-multiarch)/asm sqlite3.h microhttpd.h \
	jansson.h jansson_config.h elfutils dwarf.h libelf.h gelf.h libiberty lzma.h lzma zlib.h \
	zconf.h unicode

$(MUSL)/include: tests/portable/rules.mk
	@rm -rf $@ && mkdir -p $@ && ln -s $(BESIDE_MUSL:%=/usr/include/%) $@

$(MUSL)/%.ok: %.c | $(MUSL)/include
	@mkdir -p $(@D)
	$(BRIEFLY)musl-gcc $(ALL_CPPFLAGS) -isystem $(MUSL)/include -include tests/portable/musl.h \
		-std=c11 $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@touch $@

-include $(SOURCES:%.c=$(MUSL)/%.d)

C_FILES += $(STATIC_SOURCES)
lint-tidy: $(STATIC_SOURCES:%.c=$(BUILD)/tidy/%.ok)

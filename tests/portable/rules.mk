# The product beside other libraries than this machine's.
MUSL := $(BUILD)/musl

.PHONY: check-musl musl-sources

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

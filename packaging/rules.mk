# make install [PREFIX=/usr/local] [DESTDIR=]
# make deb       builds build/pmudb_VERSION_ARCH.deb

PREFIX ?= /usr/local
# The man page is made from its help, so a cross build must name a binary that runs here.
NATIVE_PMUDB ?= $(BUILD)/pmudb
VERSION := $(shell sed -n 's/.*PMUDB_VERSION "\(.*\)"/\1/p' common/base/base.h)
ROOT = $(DESTDIR)$(PREFIX)
INSTALLED = bin/pmudb share/man/man1/pmudb.1 share/bash-completion/completions/pmudb \
	lib/systemd/system/pmudb.service share/doc/pmudb

.PHONY: install uninstall deb test-package

install: $(BUILD)/pmudb
	install -D -m 755 $< "$(ROOT)/bin/pmudb"
	packaging/make-manual.sh $(NATIVE_PMUDB) "$(PREFIX)" >$(BUILD)/pmudb.1
	install -D -m 644 $(BUILD)/pmudb.1 "$(ROOT)/share/man/man1/pmudb.1"
	install -D -m 644 packaging/pmudb.bash "$(ROOT)/share/bash-completion/completions/pmudb"
	sed 's|@PREFIX@|$(PREFIX)|' packaging/pmudb.service | \
		install -D -m 644 /dev/stdin "$(ROOT)/lib/systemd/system/pmudb.service"
	install -D -m 644 -t "$(ROOT)/share/doc/pmudb" README.md LICENSE
	install -D -m 644 -t "$(ROOT)/share/doc/pmudb/docs" $(wildcard docs/*.md docs/*.png docs/*.c)
	install -D -m 644 -t "$(ROOT)/share/doc/pmudb/catalog/data" catalog/data/README.md

uninstall:
	rm -rf $(foreach path,$(INSTALLED),"$(ROOT)/$(path)")

deb:
	@$(PACKAGES) install build deb
	@rm -rf $(BUILD)/deb
	@+$(MAKE_AGAIN) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/pmudb
	packaging/make-deb.sh $(BUILD) $(VERSION)

test-package:
	@$(PACKAGES) install test package
	@+$(MAKE_AGAIN) deb
	$(PYTEST) tests/package

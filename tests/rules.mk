# The checks. Each installs the packages that it needs first. PYTEST_ARGS goes to pytest.

LAYER_TESTS := $(wildcard $(LAYERS:%=tests/%)) tests/release
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard $(LAYER_TESTS:=/test_*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
C_FILES = $(shell find $(LAYERS) scripts tests -name '*.[ch]' -o -name '*.inc')
SHELL_FILES = $(wildcard .ci/run packaging/*.bash) $(shell find scripts tests packaging -name '*.sh')
WITH_TOOLS = PMUDB=$(abspath $(BUILD)/pmudb) PYTHONDONTWRITEBYTECODE=1 \
	PATH="$$PATH:$(abspath $(PEERS))/usr/bin:$(abspath $(PEERS))/usr/sbin"
PYTEST = $(WITH_TOOLS) $(PYTHON) -m pytest $(PYTEST_ARGS)
# Tests spend much of their time waiting, so a worker more than there are CPUs keeps those busy.
TEST_JOBS ?= $(shell echo $$(($$(nproc) + 1)))
SIDE_BY_SIDE = -n $(TEST_JOBS) --dist loadfile
SANITIZE := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all -U_FORTIFY_SOURCE
FUZZ_SECONDS ?= 10

.PHONY: test test-unit test-e2e test-sanitize test-faults test-fleet test-browser fuzz fuzzers lint format

test:
	@$(PACKAGES) install build test
	@+$(MAKE_AGAIN) test-unit all
	@+$(MAKE_AGAIN) test-e2e

test-unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit 1; done

test-e2e: $(BUILD)/pmudb
	$(PYTEST) $(SIDE_BY_SIDE) $(if $(PMUDB_SANITIZED),-m 'not bulk') $(LAYER_TESTS)

test-sanitize:
	@+PMUDB_SANITIZED=1 $(MAKE_AGAIN) test BUILD=$(BUILD)/sanitize PEERS=$(PEERS) \
		CFLAGS='$(SANITIZE) -fsanitize=address,undefined'

test-fleet test-browser: test-%:
	@$(PACKAGES) install build $*
	@+$(MAKE_AGAIN) all
	$(PYTEST) tests/$*

test-faults:
	@$(PACKAGES) install build test
	@+$(MAKE_AGAIN) all $(BUILD)/tests/faults/stop_at.so
	$(PYTEST) $(SIDE_BY_SIDE) tests/faults

$(BUILD)/tests/faults/stop_at.so: tests/faults/stop_at.c
	@mkdir -p $(@D)
	$(BRIEFLY)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -fPIC -shared -o $@ $< -lsqlite3

$(UNIT_TESTS): %: %.o $(BUILD)/libpmudb.a
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS) -lcmocka

fuzz:
	@$(PACKAGES) install build fuzz
	@+$(MAKE_AGAIN) fuzzers CC=clang BUILD=$(BUILD)/fuzz \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link,address,undefined'
	tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzzers: $(FUZZERS) $(BUILD)/corpus/elf/shapes

$(BUILD)/corpus/elf/shapes: tests/sampler/programs/shapes.c
	@mkdir -p $(@D)
	$(BRIEFLY)$(CC) -D_GNU_SOURCE -O2 -g -pthread -Wl,-z,noseparate-code -o $@ $<

$(BUILD)/tests/fuzz/fuzz_%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/libpmudb.a
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

lint:
	@$(PACKAGES) install build test lint
	@+$(MAKE_AGAIN) lint-format lint-shell lint-python lint-web lint-layers lint-tidy

.PHONY: lint-format lint-shell lint-python lint-web lint-layers lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck $(SHELL_FILES)

lint-python:
	$(PYTHON) -m flake8 scripts tests

lint-web: node_modules/.package-lock.json
	npx eslint --max-warnings 0 .
	npx tsc
	npx prettier --log-level warn --check service/web

lint-layers: all
	scripts/check-layers.sh $(BUILD)

lint-tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) -std=c11 >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

format: node_modules/.package-lock.json
	@clang-format -i $(C_FILES)
	@npx prettier --log-level warn --write service/web

-include tests/arm/rules.mk tests/bench/rules.mk
-include $(UNIT_TESTS:=.d) $(FUZZERS:=.d)

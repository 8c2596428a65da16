# make bench   pmudb beside its peers; BENCH_ARGS='query sql' picks some, and --help lists them

.PHONY: bench

GENERATORS := $(BUILD)/tests/bench/generate $(BUILD)/tests/bench/generate_hits

bench:
	@$(PACKAGES) install build bench browser
	@+$(MAKE_AGAIN) all $(GENERATORS)
	$(WITH_TOOLS) PYTHONPATH=tests:tests/browser $(PYTHON) tests/bench/run.py $(BENCH_ARGS)

$(GENERATORS): %: %.o $(BUILD)/libpmudb.a
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(ALL_LIBS)

-include $(GENERATORS:=.d)

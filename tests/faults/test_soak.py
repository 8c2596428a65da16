"""An always-on service loses nothing and does not grow. PMUDB_SOAK_SECONDS makes the run longer."""
import contextlib
import os
import pathlib
import statistics

import pytest
from evidence import (FILE_COUNTERS, SANITIZED, assert_ticks_tile, capture_csv, copy_database,
                      descriptors, proc_field)
from soak import Soak
from traffic import fetch, open_reply, reading_paths, sql_path

from harness import Pmudb, wait_for

ROUNDS = 45
SECONDS = int(os.environ.get("PMUDB_SOAK_SECONDS", "0"))
# A short run is mostly quick rounds. In a long one each round waits for retention, and so idles.
KEEP, SLOW_EVERY = (10, 1) if SECONDS else (1, 20)
WARM_UP = 12
MOST_LOG_KB = 32 * 1024
ALLOWED_GROWTH_KB = 512
# A reader is opened, and its cache fills, when more requests overlap than ever before. That comes
# in a few steps, whose number and moments depend on the machine's load.
ALLOWED_CACHES_KB = 8 * 1024
# SQLite keeps a closed connection's descriptor for the next, so these follow the greatest overlap.
ALLOWED_DATABASE_FILES = 6
# One arena that gives back what is freed, so that its size follows what is in use.
PLAIN_HEAP = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "16384",
              "MALLOC_TRIM_THRESHOLD_": "0", "MALLOC_TOP_PAD_": "0"}

OTHER_PATHS = ["/", "/healthz", "/api/v1/openapi.json", "/api/v1/host", "/api/v1/pmus",
               "/api/v1/cpuids/cortex-a53/configuration?event=CPU_CYCLES",
               "/api/v1/catalogs/acme/diff/acme", "/api/v1/captures/old/export?format=openmetrics",
               "/api/v1/captures/old/query?expr=instructions/cycles&points=10"]
BAD_PATHS = ["/nowhere", "/api/v1/captures/none/query", "/api/v1/captures/none/live",
             "/api/v1/captures/old/query?expr=((cycles", "/api/v1/captures/old/query?counter=cycle",
             "/api/v1/captures/old/query?step=1ns", "/api/v1/captures/old/export?format=none",
             "/api/v1/cpuids/none/events", "/api/v1/captures?" + "x=1&" * 300,
             "/api/v1/captures/old/report?from=none", sql_path("DELETE FROM span"),
             sql_path("SELECT (")]


def one_round(service, number):
    with contextlib.closing(service.connect()) as connection:
        for path in reading_paths("live") + OTHER_PATHS:
            assert fetch(connection, path)[0] == 200, path
    for path in BAD_PATHS:
        assert 400 <= service.request(path).status < 500, path
    assert service.request("sql", "POST", "SELECT count(*) FROM samples").status == 200
    assert service.request("captures", "HEAD").status == 200
    assert service.request("captures", "DELETE").status == 405
    if number % 10 == 0:
        assert service.request("captures/old/export?format=sqlite").status == 200
    with open_reply(service, "/api/v1/captures/live/live") as stream:
        assert stream.status == 200 and stream.readline()
    with open_reply(service, "/api/v1/captures/long/export") as download:
        assert download.status == 200 and download.read(100)
    with contextlib.closing(service.connect()) as connection:
        connection.send(b"POST /api/v1/sql HTTP/1.1\r\nHost: localhost\r\n"
                        b"Content-Length: 99\r\n\r\nSELECT")


def tcp_sockets(process):
    others = {f"socket:[{line.split()[column]}]" for table, column in (("unix", 6), ("netlink", 9))
              for line in pathlib.Path("/proc/net", table).read_text().splitlines()}
    return sum(name.startswith("socket:") and name not in others for name in descriptors(process))


def at_rest(service):
    """Its resources once only two sockets are left: the listener and the soak's live stream."""
    process = service.process
    wait_for(lambda: tcp_sockets(process) == 2, "the service to close its connections")
    names = descriptors(process)
    on_database = sum("pmudb.db" in name for name in names)
    return {"database files": on_database, "other descriptors": len(names) - on_database,
            "threads": proc_field(process, "Threads"), "memory": proc_field(process, "RssAnon")}


def operate(soak, number):
    def meanwhile():
        soak.mark()
        soak.abandon()
        soak.back_up()

    if number % SLOW_EVERY == 0:
        soak.export_slowly(meanwhile)
    with soak.attempt("rounds of requests"):
        one_round(soak.service, number)


@pytest.fixture(scope="module")
def soak(tmp_path_factory, earlier):
    """A finished run, with the resources of `serve --record` after each round."""
    with Pmudb(tmp_path_factory.mktemp("soak")) as pmudb:
        copy_database(earlier, pmudb)
        pmudb.run("import", pmudb.write("long.csv", capture_csv(20000)))
        service = pmudb.serve("--record", "-e", FILE_COUNTERS, "-I", "1ms", "--keep", f"{KEEP}s",
                              "--name", "live", "--sql-timeout", "1m", "--access-log", "access.log",
                              env=PLAIN_HEAP)
        run = Soak(pmudb, service, KEEP)
        wait_for(lambda: pmudb.value("SELECT max(kept_from_ns) FROM captures"), "retention")
        run.at_rest = []
        while run.elapsed() < SECONDS if SECONDS else len(run.at_rest) < WARM_UP + ROUNDS:
            operate(run, len(run.at_rest))
            with run.attempt("rests"):
                run.at_rest.append(at_rest(service))
            if len(run.errors) > 100:
                break
        run.end()
        with run.attempt("clean stops"):
            assert service.stop() == 0
            assert_ticks_tile(pmudb, 3)
        print("\n" + run.report())
    return run


@pytest.fixture
def history(soak):
    return soak.at_rest[min(WARM_UP, len(soak.at_rest) // 4):]


def test_nothing_fails_and_nothing_is_lost(soak):
    assert soak.errors == []
    assert soak.counts["exports whole"] >= 16 and soak.counts["ticks heard"] > 100


def test_the_file_and_the_log_stay_small(soak):
    assert max(soak.readings["log, kB"]) < MOST_LOG_KB
    sizes = soak.readings["file, kB"]
    assert sizes[-1] - sizes[len(sizes) // 2] < 1024


def growth(history, resource):
    """From the first third to the last. A leak raises the least value; a passing peak does not."""
    values = [state[resource] for state in history]
    third = len(values) // 3
    print(resource, "at rest:", values)
    return min(values[-third:]) - min(values[:third])


def steady_growth(values):
    """What the usual round adds, over the whole run."""
    return len(values) * statistics.median(b - a for a, b in zip(values, values[1:]))


def test_descriptors_and_threads_do_not_grow(history):
    assert growth(history, "other descriptors") <= 0 and growth(history, "threads") <= 0
    assert growth(history, "database files") <= ALLOWED_DATABASE_FILES


@pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory, and reports leaks itself")
def test_memory_does_not_grow(history):
    assert growth(history, "memory") <= ALLOWED_CACHES_KB
    assert steady_growth([state["memory"] for state in history]) <= ALLOWED_GROWTH_KB


def test_a_leak_is_told_from_a_cache_that_fills():
    caches = [7300] * 8 + [8500] * 5 + [9100] * 11 + [9700] + [9050] * 20
    assert steady_growth(caches) == 0
    assert steady_growth([size + 12 * i for i, size in enumerate(caches)]) > ALLOWED_GROWTH_KB

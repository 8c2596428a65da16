"""The service and the sampler do not grow. PMUDB_SOAK_ROUNDS makes the run longer."""
import contextlib
import os
import pathlib

import pytest
from evidence import (FILE_COUNTERS, SANITIZED, assert_ticks_tile, capture_csv, copy_database,
                      descriptors, proc_field)
from traffic import fetch, open_reply, reading_paths, sql_path

from harness import Pmudb, wait_for

ROUNDS = int(os.environ.get("PMUDB_SOAK_ROUNDS", "45"))
WARM_UP = 12
ALLOWED_GROWTH_KB = 512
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
    others = {f"socket:[{line.split()[6]}]"
              for line in pathlib.Path("/proc/net/unix").read_text().splitlines()}
    return sum(name.startswith("socket:") and name not in others for name in descriptors(process))


def at_rest(service):
    """Its resources once every connection has gone: only the listener's socket is left."""
    process = service.process
    wait_for(lambda: tcp_sockets(process) == 1, "the service to close its connections")
    names = descriptors(process)
    on_database = sum("pmudb.db" in name for name in names)
    return {"database files": on_database, "other descriptors": len(names) - on_database,
            "threads": proc_field(process, "Threads"), "memory": proc_field(process, "RssAnon")}


@pytest.fixture(scope="module")
def history(tmp_path_factory, earlier):
    """The resources of `serve --record` after each round that follows the warm-up."""
    with Pmudb(tmp_path_factory.mktemp("soak")) as pmudb:
        copy_database(earlier, pmudb)
        pmudb.run("import", pmudb.write("long.csv", capture_csv(20000)))
        service = pmudb.serve("--record", "-e", FILE_COUNTERS, "-I", "1ms", "--keep", "1s",
                              "--name", "live", "--sql-timeout", "1m", "--access-log", "access.log",
                              env=PLAIN_HEAP)
        wait_for(lambda: pmudb.value("SELECT max(kept_from_ns) FROM captures"), "retention")
        seen = []
        for number in range(WARM_UP + ROUNDS):
            one_round(service, number)
            seen.append(at_rest(service))
        assert service.stop() == 0
        assert_ticks_tile(pmudb, 3)
    return seen[WARM_UP:]


def growth(history, resource):
    """From the first third to the last. A leak raises the least value; a passing peak does not."""
    values = [state[resource] for state in history]
    third = len(values) // 3
    print(resource, values)
    return min(values[-third:]) - min(values[:third])


def test_descriptors_and_threads_do_not_grow(history):
    assert growth(history, "other descriptors") <= 0 and growth(history, "threads") <= 0
    assert growth(history, "database files") <= ALLOWED_DATABASE_FILES


@pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory, and reports leaks itself")
def test_memory_does_not_grow(history):
    assert growth(history, "memory") <= ALLOWED_GROWTH_KB

"""Exports, live streams and large results of SQL, read slowly while the database changes."""
import contextlib
import csv
import fcntl
import http.client
import json
import re
import signal

import pytest
from evidence import (FILE_COUNTERS, SANITIZED, capture_csv, connect, copy_database, descriptors,
                      proc_field, rows)
from traffic import ENDLESS_SQL, FORMATS, begin_export, events, open_reply, sql_path

from harness import TIMEOUT, Pmudb, wait_for

MB = 1 << 20
# Every series' line has it, so that a few seconds of OpenMetrics are more than the sockets hold.
NAME = "live-" + "x" * 240
LACK = r"the export lacks the samples after ([\d.]+) s, up to ([\d.]+) s"


def live_range(pmudb):
    return rows(pmudb, "SELECT kept_from_ns, duration_ns FROM captures WHERE id = 2")[0]


def ticks_of_export(pmudb, format, content):
    """{t_ns: (dt_ns, values)}"""
    if format == "json":
        return {tick["t_ns"]: (tick["dt_ns"], tick["values"])
                for tick in json.loads(content)["samples"]}
    if format == "sqlite":
        with Pmudb(pmudb.folder / "copy") as copy:
            copy.db.write_bytes(content)
            return ticks_of_export(copy, "json", copy.run("export", "capture", "latest",
                                                          "--json").stdout)
    ticks = {}
    for row in csv.DictReader(content.decode().splitlines()):
        _, values = ticks.setdefault(round(float(row["time"]) * 1e9),
                                     (round(float(row["dt"]) * 1e9), []))
        values.append(float(row["value"]) if row["value"] else None)
    return ticks


@pytest.fixture(scope="module")
def overtaken(module_pmudb, earlier):
    """Exports that were read only after retention had dropped all of their samples."""
    pmudb = module_pmudb
    copy_database(earlier, pmudb)
    service = pmudb.serve("--record", "-e", f"{FILE_COUNTERS},Linux_meminfo_cached,"
                          "Linux_meminfo_bufferram", "-I", "1ms", "--keep", "4s", "--name", NAME)
    wait_for(lambda: live_range(pmudb)[0], "retention")
    # The recorder is kept from committing, so that every export sees the same capture.
    with connect(pmudb, "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        expected = {format: pmudb.run("export", "capture", 2, "--format", format, text=False).stdout
                    for format in FORMATS}
        commands = {format: begin_export(pmudb, 2, format) for format in FORMATS}
        replies = {format: open_reply(service, f"/api/v1/captures/2/export?format={format}")
                   for format in FORMATS}
        end_ns = live_range(pmudb)[1]
    wait_for(lambda: live_range(pmudb)[0] > end_ns, "retention to pass the exports")
    with connect(pmudb, "rw") as db:
        wait_for(lambda: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0,
                 "the log to be free of readers")
    assert all(export.poll() is None for export, _ in commands.values())
    got = {}
    for format, (export, start) in commands.items():
        rest, errors = export.communicate(timeout=TIMEOUT)
        assert (export.returncode, errors) == (0, b"")
        with replies[format] as reply:
            got[format] = [start + rest, reply.read()]
    assert service.stop() == 0
    return expected, got


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_that_retention_overtakes_is_whole(module_pmudb, overtaken, format):
    expected, got = overtaken
    ticks = ticks_of_export(module_pmudb, "json", expected["json"])
    assert len(ticks) > 100
    for content in got[format]:
        if format != "sqlite":
            assert content == expected[format]
        if format != "openmetrics":
            assert ticks_of_export(module_pmudb, format, content) == ticks


def test_an_export_of_a_live_capture_has_the_stored_samples(pmudb):
    """A wide capture, so that its reserve needs a file; with reals, NULLs and coverage."""
    lines = "".join(f"{tick},c,{cpu},{[tick * cpu, '', tick + 0.5][(tick + cpu) % (1 + cpu % 3)]},"
                    f"{1 if cpu % 5 else 0.25}\n" for tick in range(1, 701) for cpu in range(200))
    pmudb.run("import", pmudb.write("wide.csv", "time,counter,cpu,value,coverage\n" + lines))
    stored = {format: pmudb.run("export", "capture", 1, "--format", format).stdout
              for format in ("csv", "openmetrics")}
    # Its recorder is this test, by the row and the lock that a recorder has.
    with connect(pmudb, "rw") as db, open(f"{pmudb.db}-lock", "r+") as lock:
        db.executescript("UPDATE stored_capture SET state = 'recording', keep_ns = 800000000000")
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, 3)
        assert pmudb.json("captures")["captures"][0]["state"] == "recording"
        export, start = begin_export(pmudb, 1, "csv")
        assert any("pmudb-scratch" in name for name in descriptors(export))
        assert (start + export.communicate()[0]).decode() == stored["csv"]
        for env in ({}, {"TMPDIR": "/nonexistent"}):
            assert pmudb.run("export", "capture", 1, "--format", "openmetrics",
                             env=env).stdout == stored["openmetrics"]


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    with Pmudb(tmp_path_factory.mktemp("long")) as instance:
        instance.run("import", instance.write("long.csv", capture_csv(40000)))
        yield instance


@pytest.mark.parametrize("format, last_time", [
    ("csv", r"\n([\d.]+),instructions,3,.*\n$"), ("json", r'\n{"t":([\d.]+),.*\]}$')])
def test_an_export_of_a_capture_that_is_removed_says_what_it_lacks(pmudb, long, format, last_time):
    copy_database(long, pmudb)
    export, start = begin_export(pmudb, "long", format)
    pmudb.run("remove", "capture", "long")
    rest, errors = export.communicate(timeout=TIMEOUT)
    assert export.returncode == 1
    assert re.search(LACK + ": the capture was removed", errors.decode()).groups() == (
        re.search(last_time, (start + rest).decode())[1], "400")


@pytest.fixture(params=["another capture", "a shorter copy"])
def rival(request, pmudb, long):
    """A back-up in which the id of the long capture has other ticks."""
    copy_database(long, pmudb)
    with Pmudb(pmudb.folder / "rival") as other:
        if request.param == "another capture":
            other.run("import", other.write("other.csv", capture_csv(40001)))
        else:
            other.run("import", other.write("long.csv", capture_csv(10)))
            with connect(other, "rw") as db, db:
                db.execute("UPDATE stored_capture SET uid = ?",
                           rows(pmudb, "SELECT uid FROM captures")[0])
        return other.db


def test_an_export_does_not_go_on_in_what_a_restore_brings(pmudb, rival):
    export, start = begin_export(pmudb, "long", "csv")
    pmudb.run("restore", rival)
    rest, errors = export.communicate(timeout=TIMEOUT)
    assert export.returncode == 1
    assert re.search(LACK + ": a restore replaced 'long'", errors.decode()).groups() == (
        (start + rest).decode().splitlines()[-1].split(",")[0], "400")


def test_a_live_stream_does_not_either(pmudb, rival):
    with open_reply(pmudb.serve(), "/api/v1/captures/long/live?from=0") as reply:
        pmudb.run("restore", rival)
        assert list(events(reply))[-1] == ("end", {"state": "removed"})


def test_a_download_of_a_removed_capture_fails_and_ends_with_what_it_lacks(pmudb, long):
    copy_database(long, pmudb)
    with open_reply(pmudb.serve(), "/api/v1/captures/long/export?format=openmetrics") as reply:
        pmudb.run("remove", "capture", "long")
        with pytest.raises(http.client.IncompleteRead) as failure:
            reply.read()
    *points, _, reason = failure.value.partial.decode().splitlines()
    after, _, counter, cpu, more = re.fullmatch(
        rf"pmudb: {LACK}, of (\w+) on CPU (\d), and the whole of (\d) more series: .*removed",
        reason).groups()
    series = {line.split()[0] for line in points if line[0] != "#"}
    own = [line for line in points if re.search(rf'counter="{counter}".*cpu="{cpu}"', line)]
    assert len(series) + (not own) + int(more) == 8
    assert max(len(own) - 1, 0) == round(float(after) * 100)


def test_a_live_stream_reads_each_mark_once_wherever_it_falls(pmudb, earlier):
    copy_database(earlier, pmudb)
    recorder = pmudb.start("record", "-e", FILE_COUNTERS, "-I", "100ms")
    wait_for(lambda: rows(pmudb, "SELECT 1 FROM captures WHERE id = 2 AND ticks > 3"))
    with connect(pmudb, "rw") as db, db:
        db.executemany("INSERT INTO stored_mark (capture, t_ns, text) VALUES (2, ?, ?)",
                       ((30000 - number, "m" * 200) for number in range(30000)))
    service = pmudb.serve()
    with open_reply(service, "/api/v1/captures/2/live") as reply:
        stream = events(reply)
        marks = (data for event, data in stream if event == "mark")
        assert [next(marks)["t_ns"] for _ in range(30000)] == list(range(1, 30001))
        read = proc_field(service.process, "rchar", "io")
        for at, text in [("0.2", "later"), ("0", "sooner"), ("0", "sooner"), ("0.1", "between")]:
            pmudb.run("mark", 2, text, "--at", at)
            assert next(marks) == {"t": float(at), "t_ns": round(float(at) * 1e9), "text": text}
        # Less than even the index of the marks takes, for each of the commits.
        assert proc_field(service.process, "rchar", "io") - read < 2 * MB
        recorder.send_signal(signal.SIGINT)
        assert list(marks) == []


def test_a_live_stream_says_which_ticks_retention_took_from_it(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--record", "-e", FILE_COUNTERS, "-I", "10ms", "--keep", "1s")
    wait_for(lambda: live_range(pmudb)[0], "retention")
    with contextlib.closing(service.connect()) as connection:
        connection.request("GET", "/api/v1/captures/2/live", headers={"Last-Event-ID": "5"})
        stream = events(connection.getresponse())
        _, (event, gap), (_, tick) = next(stream), next(stream), next(stream)
    assert (event, gap) == ("gap", {"from_ns": 5, "to_ns": tick["t_ns"] - tick["dt_ns"]})


def numbered(count, cell="printf('%060d', i)"):
    return f"{ENDLESS_SQL} SELECT {cell} AS i FROM n LIMIT {count}"


def test_a_large_csv_comes_whole_in_little_memory_and_holds_no_snapshot(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--sql-timeout", "1m")
    before = proc_field(service.process, "VmHWM")
    with open_reply(service, sql_path(numbered(1_000_000)) + "&format=csv") as reply:
        assert (reply.status, reply.length) == (200, 2 + 61_000_000)
        pmudb.run("mark", "old", "meanwhile")
        with connect(pmudb, "rw") as db:
            assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
        assert reply.read() == b"i\n" + b"".join(b"%060d\n" % i for i in range(1, 1_000_001))
    assert SANITIZED or proc_field(service.process, "VmHWM") - before < 30 * 1024


def test_a_large_csv_that_is_cut_short_or_fails_late_is_an_error(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--sql-timeout", "1m", "--sql-rows", 50000)
    wide = "printf('%0200d', i)"
    for query, cause in [
            (numbered(50001, wide), "only 50000 rows fit"),
            (numbered(50000, "printf('%0999d', i)"), "only 12799 rows fit"),
            (numbered(50000, f"iif(i < 49999, {wide}, json(i || '{{'))"), "malformed JSON")]:
        assert cause in service.get("sql", 400, q=query, format="csv")["error"]["message"]
    asked = service.request("sql", q=numbered(50001, wide), format="csv", limit=50000)
    assert len(asked.body) == 2 + 201 * 50000
    assert "50000" in service.get("sql", 400, q="SELECT 1", limit=50001)["error"]["message"]
    wait_for(lambda: not any("scratch" in name for name in descriptors(service.process)))


def test_a_large_csv_does_not_fill_the_disk(disk, pmudb, earlier):
    copy_database(earlier, pmudb)
    disk.leave_free(20 * MB)
    service = pmudb.serve("--sql-timeout", "1m", env={"TMPDIR": str(disk.folder)})
    message = service.get("sql", 503, q=numbered(300_000), format="csv")["error"]["message"]
    assert f"{disk.folder} is too full" in message


def test_a_csv_that_stops_growing_ends_at_the_time_limit(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--sql-timeout", "300ms")
    query = ENDLESS_SQL + "SELECT hex(zeroblob(500000)) FROM n WHERE i < 12"
    assert "time limit" in service.get("sql", 400, q=query, format="csv")["error"]["message"]

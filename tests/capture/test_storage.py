"""Captures in the file: listing, marks, the views' plans, size, recovery and removal."""
import random
import re
import signal
import sqlite3

import pytest

from harness import wait_for
from machine import need_counting

LIVE = "record", "-e", "Linux_meminfo_memfree,Linux_net_rx,cpu-clock", "-I", "2ms"
BUSY = "--", "sh", "-c", "while kill -0 $PPID; do sleep 0.01; done 2>/dev/null"


def wide_csv(pmudb, name, ticks, cpus):
    """Four counters of very different sizes."""
    rng = random.Random(1)
    return pmudb.write(name, "time,counter,cpu,value\n" + "".join(
        f"{t / 10},c{n},{cpu},{rng.randrange(size // 2, size * 3 // 2)}\n"
        for t in range(1, ticks + 1)
        for n, size in enumerate([2 * 10**8, 2 * 10**6, 2 * 10**4, 50]) for cpu in range(cpus)))


def load(pmudb, name):
    pmudb.run("import", "--name", name,
              pmudb.write("small.csv", "time,counter,cpu,value\n1,c,0,5\n2,c,0,6\n"))


def connect(pmudb):
    return sqlite3.connect(f"file:{pmudb.db}?mode=ro", uri=True, timeout=60, isolation_level=None)


def start_recording(pmudb, *args):
    need_counting(whole_cpus=True)
    recorder = pmudb.start(*LIVE, "--name", "live", *args, *BUSY)
    wait_for(lambda: any(c["ticks"] for c in pmudb.json("captures")["captures"]), "a first commit")
    return recorder


def test_a_capture_goes_by_id_name_or_latest(pmudb):
    assert pmudb.json("captures") == {"captures": [], "total": 0, "next": None}
    for name in ("a", "b", "a", "c"):
        load(pmudb, name)
    assert [pmudb.json("captures", ref)["id"] for ref in ("1", "a", "b", "latest")] == [1, 3, 2, 4]
    assert "no capture is named 'd'" in pmudb.run("captures", "d", status=1).stderr
    assert "no capture has the id" in pmudb.run("captures", "9" * 30, status=1).stderr
    assert pmudb.json("captures", "b")["started_at"] == pmudb.value(
        "SELECT started_at FROM captures WHERE name = 'b'")
    page = pmudb.json("captures", "--limit", 2, "--offset", 1)
    assert ([c["id"] for c in page["captures"]], page["total"], page["next"]) == ([3, 2], 4, 3)
    assert [c["id"] for c in pmudb.json("captures", "--name", "a")["captures"]] == [3, 1]
    assert re.search(r"^ *4 +c +\S+Z +2 s +complete +1\b", pmudb.run("captures").stdout, re.M)


@pytest.mark.parametrize("name", ["7", "latest", "LATEST", " ", "a\nb", "x" * 256])
def test_a_name_that_could_not_be_used_is_refused(pmudb, name):
    path = pmudb.write("small.csv", "time,counter,cpu,value\n1,c,0,5\n")
    result = pmudb.run("import", "--name", name, path, status=None)
    assert result.returncode in (1, 2) and "name" in result.stderr
    assert pmudb.json("captures")["captures"] == []


def test_marks(pmudb):
    load(pmudb, "run")
    pmudb.run("mark", "run", "the end'; --")
    assert pmudb.json("mark", "run", "early", "--at", "-1.5s")["t"] == 0.5
    assert "outside the capture" in pmudb.run("mark", "run", "x", "--at", 3, status=1).stderr
    assert "needs some text" in pmudb.run("mark", "run", "", status=1).stderr
    expected = [(500000000, "early"), (2000000000, "the end'; --")]
    assert [(m["t_ns"], m["text"]) for m in pmudb.json("captures", "run")["marks"]] == expected
    assert [(m["t_ns"], m["text"]) for m in pmudb.sql("SELECT * FROM marks ORDER BY 2")] == expected


def test_query_totals_and_samples_agree_while_recording(pmudb):
    start_recording(pmudb)
    db = connect(pmudb)

    def agree():
        db.execute("BEGIN")
        (state, end, ticks), = db.execute("SELECT state, duration_ns, ticks FROM captures")
        sums = [db.execute(f"SELECT sum({column}) FROM {view} WHERE counter = 'cpu-clock'")
                .fetchone()[0] for view, column in
                [("totals", "total"), ("summaries", "total"), ("samples", "value")]]
        db.execute("COMMIT")
        (series,) = pmudb.json("query", "-e", "cpu-clock", "--to", f"{end}ns")["series"]
        assert state == "recording"
        assert sums == [sum(value or 0 for value in series["values"])] * 3 and sums[0] > 0
        return ticks > 700

    wait_for(agree, "some sealed spans")
    mark = pmudb.json("mark", "live", "now")
    assert mark["t"] > 1.4
    assert "still being recorded" in pmudb.run("remove", "capture", "live", status=1).stderr


def test_a_dead_recorder_shows_at_once_and_the_next_writer_stores_it(pmudb):
    recorder = start_recording(pmudb)
    assert pmudb.json("captures", "--state", "recording")["total"] == 1
    recorder.kill()
    recorder.wait()
    dead = pmudb.json("captures", "live")
    assert dead["state"] == "interrupted"
    assert pmudb.json("captures", "--state", "recording")["total"] == 0
    assert pmudb.value("SELECT state FROM captures") == "recording"
    pmudb.run("mark", "live", "it died")
    assert pmudb.value("SELECT state FROM captures") == "interrupted"
    assert pmudb.value("SELECT count(*) FROM samples WHERE counter = 'cpu-clock'") == dead["ticks"]


def test_keep_drops_old_samples_and_queries_start_at_what_is_left(pmudb):
    recorder = start_recording(pmudb, "--keep", "1s")
    wait_for(lambda: pmudb.json("captures", "live")["kept_from_ns"] > 5e8, "samples to be dropped")
    recorder.kill()
    recorder.wait()
    capture = pmudb.json("captures", "live")
    assert pmudb.value("SELECT min(t_ns) FROM samples") > capture["kept_from_ns"]
    assert capture["duration_ns"] - capture["kept_from_ns"] >= 1e9
    body = pmudb.json("query", "-e", "cpu-clock")
    assert body["from"] > 0.4
    assert_sound(pmudb)
    assert sum(value or 0 for value in body["series"][0]["values"]) == pmudb.value(
        "SELECT total FROM totals WHERE counter = 'cpu-clock'")


@pytest.fixture(scope="module")
def wide(module_pmudb):
    """256 series of 2,000 ticks, and the bytes that they added to the file."""
    load(module_pmudb, "small")
    before = file_size(module_pmudb)
    module_pmudb.run("import", wide_csv(module_pmudb, "wide.csv", 2000, 64))
    return module_pmudb, file_size(module_pmudb) - before


def file_size(pmudb):
    return pmudb.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")


def test_a_sample_takes_at_most_nine_bytes(wide):
    assert wide[1] / (256 * 2000) <= 9


# The work is counted in SQLite's own steps; reading all 512,000 samples takes over 15 million.
@pytest.mark.parametrize("query, rows, most_steps", [
    ("SELECT value FROM samples WHERE capture = 2 AND counter = 'c1' AND cpu = 3", 2000, 200_000),
    ("SELECT value, coverage FROM samples WHERE series = 9", 2000, 200_000),
    ("SELECT value FROM samples WHERE capture = 2 AND t_ns BETWEEN 50e9 AND 50.4e9", 1280, 150_000),
    ("SELECT value FROM samples WHERE capture = 2 AND counter = 'c1' AND cpu = 3"
     " ORDER BY t_ns DESC LIMIT 10", 10, 200_000),
    ("SELECT value FROM samples WHERE capture = 2 ORDER BY t_ns DESC LIMIT 10", 10, 10_000),
    ("SELECT value FROM samples s JOIN captures c ON c.id = s.capture"
     " WHERE c.name = 'wide' AND counter = 'c1' AND cpu = 3", 2000, 200_000),
    ("SELECT a.value, b.value FROM samples a JOIN samples b USING (capture, cpu, t_ns)"
     " WHERE capture = 2 AND a.counter = 'c0' AND b.counter = 'c1' AND cpu = 3", 2000, 1_000_000),
    ("SELECT total FROM totals WHERE capture = 2 AND counter = 'c1'", 64, 50_000),
    ("SELECT total FROM summaries WHERE capture = 2 AND counter = 'c1' AND to_ns > 190e9", 64,
     10_000),
    ("SELECT value FROM readings WHERE capture = 2 AND counter = 'c1' AND cpu = 3", 2000, 20_000),
    ("SELECT value FROM readings WHERE series = 9", 2000, 20_000),
    ("SELECT per_second FROM rates WHERE capture = 2 AND counter = 'c1'", 64, 100_000),
    ("SELECT per_second FROM block_rates WHERE series = 9", 8, 2_000),
    ("SELECT * FROM holes WHERE capture = 2", 0, 2_000),
])
def test_the_views_let_sqlite_use_every_filter(wide, query, rows, most_steps):
    db = connect(wide[0])
    db.execute("PRAGMA trusted_schema = OFF")
    steps = []
    db.set_progress_handler(lambda: steps.append(1000), 1000)
    assert len(db.execute(query).fetchall()) == rows
    assert sum(steps) <= most_steps


@pytest.mark.parametrize("view, key, total, most_bytes", [
    ("samples WHERE counter = 'c1' AND", "t_ns / 1000000000", "value * coverage", 40_000_000),
    ("readings WHERE counter = 'c1' AND", "value % 10", "value", 40_000_000),
    ("block_rates WHERE", "to_ns % 7", "dt_ns", 2_000_000)])
def test_grouping_sorts_values_and_not_their_blocks(wide, view, key, total, most_bytes):
    """With a block in each sorted row, these need several times the memory."""
    assert wide[0].sql("PRAGMA temp_store = MEMORY; PRAGMA cache_size = 10;\n.output /dev/null\n"
                       f"PRAGMA hard_heap_limit = {most_bytes};\n.output\n"
                       f"SELECT sum({total}) FROM {view} capture = 2 GROUP BY {key};")


def assert_sound(pmudb):
    assert pmudb.value("PRAGMA integrity_check") == "ok"
    assert pmudb.sql("PRAGMA foreign_key_check") == []
    # No foreign key covers these, and a later span or chapter may take a deleted one's id.
    for orphans in ("block WHERE id >> 16 NOT IN (SELECT id FROM span)",
                    "digest WHERE id >> 16 NOT IN (SELECT id FROM chapter)",
                    "tick WHERE (span, capture) NOT IN (SELECT id, capture FROM span)"):
        assert pmudb.value(f"SELECT count(*) FROM {orphans}") == 0


def kill_when(pmudb, process, state):
    """Kills it with the capture in that state, and tells whether that was in time."""
    db = connect(pmudb)
    ask = "SELECT count(*) FROM stored_capture c JOIN span ON capture = c.id WHERE state = ?"
    while process.poll() is None:
        if db.execute(ask, [state]).fetchone()[0]:
            process.send_signal(signal.SIGKILL)
            process.wait()
    return db.execute(ask, [state]).fetchone()[0] > 0


@pytest.mark.parametrize("state", ["importing", "removing"])
def test_the_next_writer_sweeps_up_after_a_kill(pmudb, wide, state):
    path = wide[0].folder / "wide.csv"
    load(pmudb, "small")
    empty = file_size(pmudb)
    for _ in range(20):
        if state == "removing":
            pmudb.run("import", path)
        args = ("import", path) if state == "importing" else ("remove", "capture", "wide")
        if kill_when(pmudb, pmudb.start(*args), state):
            break
        pmudb.run("remove", "capture", "wide", status=None)
    else:
        pytest.fail(f"in 20 tries the capture was never seen {state}")
    assert_sound(pmudb)
    assert [c["name"] for c in pmudb.json("captures")["captures"]] == ["small"]
    assert pmudb.value("SELECT sum(value) FROM samples") == 11
    load(pmudb, "next")
    assert_sound(pmudb)
    assert pmudb.value("SELECT count(*) FROM stored_capture") == 2
    assert file_size(pmudb) == empty


def test_removal_gives_the_space_back_and_spares_the_rest(pmudb, wide):
    load(pmudb, "before")
    empty = pmudb.db.stat().st_size
    pmudb.run("import", wide[0].folder / "wide.csv")
    load(pmudb, "after")
    pmudb.run("remove", "capture", "wide")
    assert pmudb.db.stat().st_size <= empty + 4 * 16384
    assert_sound(pmudb)
    assert pmudb.sql("SELECT capture, total FROM totals") == [
        {"capture": 1, "total": 11}, {"capture": 3, "total": 11}]
    pmudb.run("remove", "capture", "after")
    load(pmudb, "last")
    assert pmudb.json("captures", "last")["id"] == 4
    assert pmudb.value("SELECT id FROM series WHERE capture = 4") == 1 + 256 + 1 + 1


def test_a_capture_inherits_nothing_from_a_removed_one(pmudb):
    """Its span takes the old one's id, and has no block of its own to hide a leftover."""
    load(pmudb, "old")
    pmudb.run("remove", "capture", "old")
    pmudb.run("import", pmudb.write("new.csv", "time,counter,cpu,value\n1,c,0,\n"))
    assert pmudb.sql("SELECT t_ns, value FROM samples") == [{"t_ns": 10**9, "value": None}]
    assert pmudb.json("query")["series"][0]["values"] == [None]
    assert_sound(pmudb)


@pytest.mark.parametrize("damage", [
    "UPDATE block SET vals = '[5,x]'", "UPDATE span SET times = x'ff'",
    "UPDATE chapter SET spans = x'0101'", "UPDATE digest SET summaries = x'02'",
    "DELETE FROM span"])
def test_damage_is_reported_and_not_answered(pmudb, damage):
    load(pmudb, "run")
    db = sqlite3.connect(pmudb.db, isolation_level=None)
    db.execute(damage)
    db.close()
    points = 1 if "digest" in damage else 2
    assert "damaged" in pmudb.run("query", "--points", points, status=1).stderr

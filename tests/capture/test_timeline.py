"""Timelines, wall-clock anchors and --expire."""
import contextlib
import json
import math
import random
import re
import sqlite3
import time

import pytest

from harness import Pmudb, wait_for
from machine import need_counting

START = 1_700_000_000  # 2023-11-14 22:13:20 UTC
SECOND = 10**9
UTC = {"env": {"TZ": "UTC"}}
QUIET = ("-e", "Linux_meminfo_memfree", "-I", "20ms")


def load(pmudb, ticks, name="m", **values):
    """Imports a capture with a tick at each of those seconds after START."""
    pmudb.run("import", "--name", name, pmudb.write("run.csv", "time,counter,cpu,value\n" + "".join(
        f"{START + at},{counter},0,{value(at) if callable(value) else value}\n"
        for at in ticks for counter, value in values.items())))


def change(pmudb, statement, *values):
    """Gives a capture a past that only a clock could give it."""
    with contextlib.closing(sqlite3.connect(pmudb.db)) as db, db:
        db.execute(statement, values)


def anchor(pmudb, capture, at, shift):
    change(pmudb, "INSERT INTO stored_anchor VALUES (?, ?, ?)",
           capture, at * SECOND, shift * SECOND)


def points(answer, index=0):
    return {at - START: value for at, value in zip(answer["t"], answer["series"][index]["values"])
            if value is not None}


def query(pmudb, *options):
    return pmudb.json("query", "--timeline", "m", *options, **UTC)


@pytest.fixture(scope="module")
def joined(module_pmudb):
    """Captures that abut, nest, overlap and leave gaps, and each second's owner's values."""
    rng, owned = random.Random(5), {}
    spans = [(0, 300), (300, 317), (20, 50), (335, 700), (690, 721), (723, 726), (800, 830)]
    values = {span: {at: (rng.randrange(1000), rng.randrange(1, 1000))
                     for at in range(span[0] + 1, span[1] + 1)} for span in spans}
    for span in rng.sample(spans, len(spans)):
        ticks = values[span]
        load(module_pmudb, ticks, a=lambda at: ticks[at][0], b=lambda at: ticks[at][1])
    for span in sorted(spans, reverse=True):
        owned.update(values[span])
    load(module_pmudb, range(1, 900), "other", a=1)
    return module_pmudb, owned


REFERENCES = {
    "sum": sum, "min": min, "max": max, "last": lambda values: values[-1],
    "rate": lambda values: sum(values) / len(values),
    "p90": lambda values: sorted(values)[math.ceil(len(values) * 9 / 10) - 1],
}


@pytest.mark.parametrize("agg", REFERENCES)
@pytest.mark.parametrize("step, begin, end, split", [
    (1, 0, 830, ()), (7, 3, 811, ()), (40, -40, 900, ("--split",)), (830, 0, 830, ())])
def test_each_second_is_counted_once_in_its_bucket(joined, agg, step, begin, end, split):
    pmudb, owned = joined
    answer = query(pmudb, "-e", "a", "--expr", "a / b", "-e", "b", "--agg", agg, "--step", step,
                   "--from", START + begin, "--to", START + end, *split)
    counts, ratios, _ = answer["series"]
    assert answer["t"] == [START + at + step for at in range(begin, end, step)]
    for index, at in enumerate(range(begin, end, step)):
        seconds = range(max(at, 0) + 1, min(at + step, end, 830) + 1)
        ticks = [owned[second] for second in seconds if second in owned]
        if not ticks:
            assert counts["values"][index] is None and ratios["values"][index] is None
            continue
        tops, bottoms = zip(*ticks)
        assert counts["values"][index] == pytest.approx(REFERENCES[agg](tops))
        assert ratios["values"][index] == pytest.approx(
            REFERENCES[agg]([a / b for a, b in ticks])
            if agg == "p90" else sum(tops) / sum(bottoms))
        coverage = counts["coverage"][index] if "coverage" in counts else 1
        assert coverage == pytest.approx(len(ticks) / len(seconds))


def test_ticks_rows_notes_and_pieces(joined):
    pmudb, owned = joined
    answer = query(pmudb, "-e", "a", "--step", "tick")
    assert points(answer) == {at: a for at, (a, _) in owned.items()}
    assert len(answer["captures"]) == 6 and set(answer["dt"]) == {1}
    assert [word for word in ("gaps", "overlap") if word not in str(answer["notes"])] == []
    service = pmudb.serve()
    rows = service.get("timelines/m/query", counter="a", format="rows", points=10)
    assert len(rows) <= 10 and all(row["time"] == row["t"] * 1000 for row in rows)
    assert sum(row["value"] for row in rows) == sum(a for a, _ in owned.values())
    assert [(piece["from"] - START, piece["to"] - START)
            for piece in service.get("timelines/m")["pieces"]] == [
        (0, 300), (300, 317), (335, 700), (700, 721), (723, 726), (800, 830)]
    outside = service.get("timelines/m/query", from_="2030-01-01T00:00:00Z", to="2100-01-01 00:00")
    assert points(outside) == {} and "no samples" in outside["notes"][0]
    service.get("timelines/m/query", 404, counter="c")
    service.get("timelines/none/query", 404)


def test_a_tick_across_an_overlaps_end_is_shared_or_dropped_but_never_whole(pmudb):
    load(pmudb, range(1, 11), a=1)
    load(pmudb, range(8, 21, 4), a=4)
    assert sum(points(query(pmudb, "--step", 1, "--split")).values()) == 20
    whole = query(pmudb, "--step", 20)
    assert (points(whole), whole["series"][0]["coverage"]) == ({20: 18}, [0.9])


def test_a_counter_that_some_captures_lack_is_null_there_and_marks_span_them(pmudb):
    load(pmudb, (1, 2), a=1)
    load(pmudb, (3, 4), a=2, b=5)
    answer = query(pmudb, "-e", "b", "-e", "a", "--step", 2)
    assert (points(answer, 0), points(answer, 1)) == ({4: 10}, {2: 2, 4: 4})
    assert query(pmudb, "-e", "b", "--step", 4)["series"][0]["coverage"] == [0.5]
    pmudb.run("mark", 1, "begin", "--at", 1)
    pmudb.run("mark", 2, "end", "--at", 1)
    assert points(query(pmudb, "-e", "a", "--from", "begin", "--to", "end")) == {2: 1, 3: 2}
    pmudb.run("query", "m", "--timeline", "m", status=2)


@pytest.fixture
def stepped(pmudb):
    """30 s. The machine slept for an hour after 10 s, and after 20 s its clock went back by 4 s."""
    load(pmudb, range(1, 31), a=lambda at: at)
    anchor(pmudb, 1, 10, 3600)
    anchor(pmudb, 1, 20, 3596)
    return pmudb


def shown(at):
    return at + (0 if at <= 10 else 3600 if at <= 20 else 3596)


def test_anchors_place_rows_sql_and_copies(stepped, tmp_path_factory):
    expected = [(START + shown(at)) * 1000 for at in range(1, 31)]
    stepped.run("export", "capture", "m", "--format", "sqlite", "-o", "copy.db")
    with Pmudb(tmp_path_factory.mktemp("copy")) as copy:
        copy.run("import", stepped.folder / "copy.db")
        rows = json.loads(copy.run("query", "--step", "tick", "--format", "rows").stdout)
        assert [row["time"] for row in rows] == expected
        assert [row["ms"] for row in copy.sql(
            "SELECT (t_ns + offset_ns) / 1000000 AS ms FROM samples JOIN anchors USING (capture) "
            "WHERE t_ns > after_ns AND t_ns <= until_ns ORDER BY t_ns")] == expected


def test_a_time_that_came_twice_is_the_later(stepped):
    kept = [at for at in range(1, 31) if not 16 < at <= 20]
    answer = query(stepped, "--step", 1)
    assert points(answer) == {shown(at): at for at in kept} and "set back" in str(answer["notes"])
    text = stepped.run("export", "capture", "m", "--format", "openmetrics").stdout
    lines = re.findall(r"} (\d+) (\d+)\n", text)
    assert [(int(at) - START, int(total)) for total, at in lines] == (
        sorted([(0, 0), (3610, 55)] + [(shown(at), at * (at + 1) // 2) for at in kept]))


@pytest.mark.parametrize("text, at", [
    ("22:13:25", 5), ("2023-11-14T22:13:25Z", 5), ("23:13:32", 12), ("2023-11-14 23:13:32", 12),
    ("2023-11-14T23:13:32Z", 12), ("22:45", 10), ("23:13:38", 22), ("23:13:45", 29)])
def test_wall_clock_ranges_follow_the_anchors(stepped, text, at):
    assert stepped.json("query", "m", "--from", text, "--step", 1, **UTC)["from"] == at


def test_a_miss_is_told_by_the_wall_clock(stepped):
    asleep = stepped.run("report", "m", "--from", "22:30", "--to", "22:40", status=1, **UTC)
    assert "slept" in asleep.stderr
    load(stepped, (1, 2), "other", a=1)
    assert "capture 1 (m)" in stepped.run("report", "other", "--from", 3615, status=1).stderr
    assert "no other" in stepped.run("report", "other", "--from", 25, status=1).stderr
    found = stepped.json("captures", "--since", "2023-11-14T23:00:00Z")["captures"]
    assert [capture["name"] for capture in found] == ["m"]
    stepped.run("remove", "capture", "--older-than", "2023-11-14T23:00:00Z")
    assert ids(stepped) == [1]


def test_top_adds_up_across_restarts_and_counts_an_overlap_once(pmudb):
    need_counting()
    busy = ("--name", "m", "--tasks", "-I", "20ms", "--", "sh", "-c", "seq 99999 | gzip; sleep 0.1")
    for events in ("page-faults", "page-faults,cs", "page-faults,cs"):
        pmudb.run("record", "-e", events, *busy, text=False)
    pmudb.run("record", "--name", "m", *QUIET, "--duration", "50ms")
    for capture, at in enumerate((0, 1000, 1000, 2000), 1):
        change(pmudb, "UPDATE stored_capture SET started_ns = ? WHERE id = ?",
               (START + at) * SECOND, capture)
    change(pmudb, "UPDATE stored_capture SET duration_ns = ? WHERE id = 2", 500 * SECOND)
    first, second = ({row["comm"]: row["totals"] for row in pmudb.json("top", capture)["rows"]}
                     for capture in (1, 2))
    answer = pmudb.json("top", "--timeline", "m", "-e", "page-faults", "-e", "cs")
    (row,) = [row for row in answer["rows"] if row["comm"] == "gzip"]
    assert row["totals"] == {
        "page-faults": first["gzip"]["page-faults"] + second["gzip"]["page-faults"],
        "cs": second["gzip"]["cs"]}
    assert (answer["captures"], row["processes"], row["partial"]) == ([1, 2], 2, ["cs"])
    assert None in row["trend"] and len(row["trend"]) == len(answer["t"]) and answer["t"][0] > START
    assert "Timeline m: 2 captures" in pmudb.run("top", "--timeline", "m").stdout


@pytest.mark.parametrize("by", ["name", "process", "thread"])
def test_a_process_that_outlives_a_restart_is_one_row(pmudb, by):
    need_counting()
    worker = pmudb.start("record", "--db", "other.db", *QUIET)
    for _ in range(2):
        pmudb.run("record", "--name", "m", "--tasks", "-p", worker.pid, "--duration", "200ms")
    answer = pmudb.json("top", "--timeline", "m", "--by", by, "--tid", worker.pid)
    (row,) = answer["rows"]
    assert (row["pid"], row["processes"], answer["all"]["processes"]) == (worker.pid, 1, 1)
    assert row["totals"]["cpu_time"] == pmudb.value(
        f"SELECT sum(total) FROM task_totals WHERE counter = 'cpu_time' AND tid = {worker.pid}")


def ids(pmudb):
    return [row["id"] for row in pmudb.sql("SELECT id FROM stored_capture ORDER BY id")]


def test_expire_drops_only_its_names_old_captures(pmudb):
    for name in ("m", "other", "m", "m"):
        load(pmudb, (1, 2), name, a=1)
    anchor(pmudb, 3, 1, int(time.time()) - START - 600)
    anchor(pmudb, 4, 1, int(time.time()) - START - 7200)
    record = ("record", "--name", "m", *QUIET, "--duration", "20ms")
    pmudb.run(*record, "--keep", "1s")
    assert ids(pmudb) == [1, 2, 3, 4, 5]
    pmudb.run(*record, "--expire", "1h", "--keep", "3h")
    assert ids(pmudb) == [2, 3, 4, 5, 6]
    pmudb.run(*record, "--expire", "1h")
    assert ids(pmudb) == [2, 3, 5, 6, 7]
    assert pmudb.json("captures", 7)["keep_ns"] == 3600 * SECOND


def test_captures_expire_while_it_records_but_not_a_live_one(pmudb):
    pmudb.run("record", *QUIET, "--duration", "20ms")
    pmudb.start("record", *QUIET, "-I", "1h")
    wait_for(lambda: ids(pmudb) == [1, 2])
    pmudb.run("record", *QUIET, "--duration", "20ms")
    service = pmudb.serve("--record", "--no-tasks", *QUIET, "--expire", "1s")
    wait_for(lambda: ids(pmudb) == [2, 4], "the ended captures to expire")
    assert service.get("captures/4")["state"] == "recording"


def test_a_scrape_carries_labels_under_names_that_cannot_collide(pmudb):
    labels = ['commit=a"b', "cpu=big", "a.b=1", "a-b=2", "label_a_b=3", "__name__=x"]
    service = pmudb.serve("--record", "--no-tasks", *QUIET, *(f"--label={text}" for text in labels))
    line = wait_for(lambda: re.search(r"^pmudb_reading.*", service.request("/metrics").text, re.M))
    pairs = re.findall(r'(\w+)="((?:\\.|[^"])*)"', line[0])
    assert len(dict(pairs)) == len(pairs)
    assert {("commit", r'a\"b'), ("label_cpu", "big"), ("label_a_b", "3"), ("label_a_b_", "2"),
            ("label_a_b__", "1"), ("label___name__", "x")} <= set(pairs)


@pytest.mark.parametrize("agg", ["mean", "max", "last", "p99"])
def test_a_bucket_with_ticks_of_one_capture_borrows_none_from_the_next(pmudb, agg):
    load(pmudb, [1, 2], x=10)
    load(pmudb, [4, 5], x=1000)
    answer = query(pmudb, "--from", START, "--step", "3.5s", "--agg", agg, "--split")
    assert answer["series"][0]["values"] == [10, 1000]

"""Wall-clock times, ranges that do not fit the capture or its ticks, and what is said of them."""
import datetime
import json
import re

import pytest

BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def load_minutes(pmudb, start, minutes, name="run"):
    """A count of 1 for each minute after a time in UTC."""
    start = datetime.datetime.fromisoformat(start)
    pmudb.run("import", pmudb.write(f"{name}.csv", "time,counter,value\n" + "".join(
        f"{(start + datetime.timedelta(minutes=i + 1)).isoformat()}Z,c,1\n"
        for i in range(minutes))))


def minutes_of(pmudb, *options):
    body = pmudb.json("report", *options, env=BERLIN)
    return body["from"] / 60, body["to"] / 60


@pytest.fixture(scope="module")
def days(module_pmudb):
    load_minutes(module_pmudb, "2025-12-25T13:00", 60, "noon")  # 14:00 to 15:00
    load_minutes(module_pmudb, "2025-12-25T22:30", 60, "midnight")
    load_minutes(module_pmudb, "2025-12-26T23:01", 60, "early")
    load_minutes(module_pmudb, "2025-11-01T11:00", 3 * 1440, "days")
    load_minutes(module_pmudb, "2025-03-30T00:00", 180, "spring")  # 01:00 to 05:00
    load_minutes(module_pmudb, "2025-10-25T23:00", 240, "autumn")  # 01:00 to 04:00
    load_minutes(module_pmudb, "2025-10-26T01:00", 120, "late-autumn")  # the second 02:00 on
    return module_pmudb


@pytest.mark.parametrize("capture, start, stop, minutes", [
    ("noon", "14:03", "14:05:30", (3, 5.5)),
    ("noon", "2025-12-25 14:03", "2:10 pm", (3, 10)),
    ("noon", "2025-12-25T14:03:00", "2025-12-25 13:04Z", (3, 4)),
    ("noon", "13:50", "16:00", (0, 60)),
    ("noon", "2025-12-25", "-1m", (0, 59)),
    ("midnight", "23:50", "0:10", (20, 40)),
    ("midnight", "00:05", "00:10", (35, 40)),
    ("early", "23:58", "00:05", (0, 4)),
    ("days", "2025-11-02 14:00", "14:05", (1560, 1565)),
    ("days", "2025-11-02 14:00", "13:00", (1560, 2940)),
    ("spring", "01:30", "03:30", (30, 90)),
    ("autumn", "01:30", "03:30", (30, 210)),
    ("autumn", "01:30", "02:30", (30, 90)),
    ("autumn", "2025-10-26 02:10 +0100", "02:30", (130, 150)),
    ("late-autumn", "02:10", "2025-10-26 02:30", (10, 30)),
])
def test_local_time(days, capture, start, stop, minutes):
    assert minutes_of(days, capture, "--from", start, "--to", stop) == minutes


@pytest.mark.parametrize("capture, options, cause", [
    ("days", ["--from", "14:03"], "'2025-11-01 14:03:00 +0100' or '2025-11-02 14:03:00 +0100'"),
    ("days", ["--to", "14:03"], "more than once"),
    ("autumn", ["--from", "02:30"], "'2025-10-26 02:30:00 +0200' or '2025-10-26 02:30:00 +0100'"),
    ("autumn", ["--from", "2025-10-26 02:30"], "more than once"),
    ("spring", ["--from", "02:30"], "skipped"),
    ("spring", ["--to", "2025-03-30 02:30"], "skipped"),
    ("noon", ["--from", "14:05", "--to", "14:03"], "must be before"),
    ("noon", ["--from", "24:00"], "is not a time"),
])
def test_a_local_time_is_never_guessed(days, capture, options, cause):
    assert cause in days.run("query", capture, *options, status=2, env=BERLIN).stderr


def test_a_mark_that_reads_as_a_local_time_stays_a_mark(pmudb):
    load_minutes(pmudb, "2025-12-25T13:00", 60)
    pmudb.run("mark", "run", "14:03", "--at", "14:20", env=BERLIN)
    assert minutes_of(pmudb, "--from", "14:03") == (20, 60)
    assert minutes_of(pmudb, "--from", "14:03:00") == (3, 60)


@pytest.mark.parametrize("command", [["query", "midnight"], ["report", "midnight"],
                                     ["compare", "midnight", "noon"]])
def test_a_range_that_misses_names_the_captures_that_cover_it(days, command):
    error = days.run(*command, "--from", "14:03", "--to", "14:05", status=1, env=BERLIN).stderr
    assert "misses capture 2, which has samples from 2025-12-25 23:30:00 +0100" in error
    assert error.rstrip().endswith("that time is in capture 1 (noon)")
    assert "no other capture" in days.run(*command, "--to", "2020-01-01", status=1).stderr


def test_the_service_takes_its_own_local_time(days):
    service = days.serve(env=BERLIN)
    assert service.get("captures/noon/query", from_="14:58", step="1m")["t"] == [3540, 3600]
    error = service.get("captures/noon/query", 404, from_="2025-12-25 23:45")["error"]
    assert "capture 2 (midnight)" in error["message"]


@pytest.mark.parametrize("how", [["--step", "10m"], ["--points", 6], ["--step", "tick"]])
def test_a_range_that_begins_too_early_has_no_empty_buckets_and_says_so(days, how):
    args = "query", "midnight", "--from", "2025-12-25 14:30", *how
    body = days.json(*args, env=BERLIN)
    assert sum(body["series"][0]["values"]) == 60
    assert re.fullmatch(r"the range begins before capture 2, .* capture 1 \(noon\)", *body["notes"])
    assert body["notes"][0] in days.run(*args, env=BERLIN).stderr


def load_ticks(pmudb, ticks):
    """Each of (t, dt) has 1000 cycles a second, and twice as many instructions."""
    pmudb.run("import", pmudb.write("run.csv", "time,counter,value,dt\n" + "".join(
        f"{t},cycles,{round(1000 * dt)},{dt}\n{t},instructions,{round(2000 * dt)},{dt}\n"
        for t, dt in ticks)))


@pytest.mark.parametrize("start, stop, total, coverage, note", [
    (2.2, 2.7, None, 0, "finer than the ticks (1 s)"),
    (2.7, 3, 1000, 0.3, "finer than the ticks (1 s)"),
    (2.75, 3.25, 1000, 0.2, "take in 750 ms before it and leave out its last 250 ms"),
    (1.5, 4, 3000, 2.5 / 3, "cuts through ticks"),
    (2, 3, 1000, 1, None),
    (0.5, 200, 200000, 1, None),
])
def test_a_range_that_cuts_ticks_says_so(pmudb, start, stop, total, coverage, note):
    load_ticks(pmudb, [(t, 1) for t in range(1, 201)])
    for text, at in (("a", start), ("b", stop)):
        pmudb.run("mark", "run", text, "--at", at)
    words = "--from", "a", "--to", "b"
    report = pmudb.json("report", *words)
    assert report["counters"][0]["total"] == total
    assert [row["coverage"] for row in report["counters"] + report["metrics"]] == pytest.approx(
        [coverage] * 3)
    for command in (["report"], ["query"], ["compare", 1, 1]):
        result = pmudb.run(*command, *words)
        assert ((note or "Note:") in result.stdout + result.stderr) == bool(note)
        assert bool(pmudb.json(*command, *words)["notes"]) == bool(note)


def test_a_share_of_one_tick_is_called_an_estimate(pmudb):
    load_ticks(pmudb, [(1, 1), (2, 1)])
    body = pmudb.json("query", "-e", "cycles", "--from", 1.25, "--to", 1.5, "--split")
    assert (body["series"][0]["values"], body["series"][0]["coverage"]) == ([250], [0.25])
    assert "estimates" in body["notes"][0]


@pytest.mark.parametrize("ticks, coverage, shape", [
    ([(1, 1), (2, 1), (7, 1), (8, 1)], 0.5, "xx    xx"),
    ([(5, 1), (6, 1), (7, 1), (8, 1)], 0.5, "    xxxx"),
    ([(1, 1), (3, 1), (4, 1), (8, 2)], 0.625, "x xx  x"),
    ([(t, 0.5) for t in range(1, 9)], 0.5, "xxxxxxxx"),
    ([(1, 1), (7, 6), (8, 1)], 1, "xxx"),
    ([(0.997, 1), (2.003, 1), (2.999, 1), (4.002, 1)], 1, "xxxx"),
])
def test_holes_lower_coverage_and_break_the_trend(pmudb, ticks, coverage, shape):
    load_ticks(pmudb, ticks)
    report = pmudb.json("report", "--points", 8)
    for row in report["counters"] + report["metrics"]:
        assert row["coverage"] == coverage
        assert "".join(" " if value is None else "x" for value in row["trend"]) == shape
    assert report["counters"][0]["rate"] == 1000 and len(report["t"]) == len(shape)
    assert any("holes" in note for note in report["notes"]) == (coverage < 1)
    assert pmudb.json("compare", 1, 1)["counters"][0]["a"]["coverage"] == coverage


def test_a_short_hole_in_a_long_capture_is_not_lost(pmudb):
    load_ticks(pmudb, [(t, 1) for t in range(1, 10001) if t != 4321])
    report = pmudb.json("report")
    assert report["counters"][0]["coverage"] == 0.9999 and "1 s of these" in report["notes"][0]
    for command in ("report", "query"):
        assert "lies in a hole" in pmudb.json(command, "--from", 4320, "--to", 4321)["notes"][0]


def test_a_split_step_finer_than_the_ticks_says_so(pmudb):
    load_ticks(pmudb, [(t, 1) for t in range(1, 5)])
    assert pmudb.json("query", "--split", "--step", 1)["notes"] == []
    (note,) = pmudb.json("query", "--split", "--step", "250ms")["notes"]
    assert "step is finer than the ticks (1 s)" in note and "estimate" in note


def test_split_makes_a_steady_count_flat(pmudb):
    times = [t + (t * 7 % 9 - 4) / 1000 for t in range(1, 60)] + [60.004]
    pmudb.run("import", pmudb.write("run.csv", "time,counter,value\n" + "".join(
        f"{t:.3f},c,1000000\n" for t in times)))
    assert {None, 2000000} <= set(pmudb.json("query", "--step", 1)["series"][0]["values"])
    for agg in ("rate", "sum"):
        values = pmudb.json("query", "--split", "--step", 1, "--agg", agg)["series"][0]["values"]
        assert values == pytest.approx([1e6] * 60, rel=0.01)
    assert sum(values) == pytest.approx(60e6, rel=1e-14)


@pytest.mark.parametrize("end, values", [
    (4.002, [1000, 1000, 1000, 1002]), (4.1, [1000, 1000, 1000, 1000, 100])])
def test_only_a_late_last_tick_joins_the_bucket_before(pmudb, end, values):
    times = [0, *(t / 10 + 0.001 for t in range(1, 40)), end]
    load_ticks(pmudb, [(round(t, 3), round(t - before, 3)) for before, t in zip(times, times[1:])])
    body = pmudb.serve().get("captures/run/query", counter="cycles", step="1s", split="true")
    assert body["series"][0]["values"] == pytest.approx(values)
    assert "coverage" not in body["series"][0]


def test_each_tick_has_its_interval_in_every_format(pmudb):
    load_ticks(pmudb, [(1, 1), (3.5, 0.5)])
    args = "query", "-e", "cycles", "--step", "tick"
    body = pmudb.json(*args)
    assert (body["step"], body["t"], body["dt"]) == (None, [1, 3.5], [1, 0.5])
    rows = json.loads(pmudb.run(*args, "--format", "rows").stdout)
    assert [row["dt"] for row in rows] == [1, 0.5]
    assert [line.split(",")[-1] for line in pmudb.run(*args, "--csv").stdout.split()] == [
        "dt", "1", "0.5"]
    assert pmudb.run(*args).stdout.splitlines()[-1].split() == ["3.5", "0.5", "500"]


def test_more_ticks_than_an_answer_may_hold_are_refused(pmudb):
    load_ticks(pmudb, [(t, 1) for t in range(1, 1002)])
    error = pmudb.run("query", "--step", "tick", *["-e", "cycles"] * 2000, status=1).stderr
    assert "more than 1000 ticks" in error

"""`pmudb report` and `pmudb compare`, and their routes."""
import contextlib
import fcntl
import os
import pty
import random
import re
import sqlite3
import statistics
import struct
import termios

import pytest

CAPTURE = """time,counter,cpu,value,kind,unit
1,cycles,0,100,,
1,cycles,1,900,,
1,instructions,0,400,,
1,instructions,1,900,,
1,memory,,1048576,gauge,B
1,never,,,,
2,cycles,0,300,,
2,cycles,1,700,,
2,instructions,0,300,,
2,instructions,1,,,
2,memory,,2097152,gauge,B
2,never,,,,
4,cycles,0,4000,,
4,cycles,1,4000,,
4,instructions,0,1000,,
4,instructions,1,1000,,
4,memory,,4194304,gauge,B
4,never,,,,
"""


@pytest.fixture(scope="module")
def db(module_pmudb):
    module_pmudb.run("import", "--name", "job", module_pmudb.write("job.csv", CAPTURE))
    for text, at in [("phase", 1), ("phase", 2), ("\x1b[2Jend", 4)]:
        module_pmudb.run("mark", "job", text, "--at", at)
    return module_pmudb


def row(body, name, cpu=None):
    (found,) = [item for item in body["counters"] + body["metrics"]
                if item.get("counter", item.get("name")) == name and item["cpu"] == cpu]
    return found


def pick(item, *keys):
    return tuple(item[key] for key in keys)


def test_figures(db):
    report = db.json("report")
    assert pick(report, "from", "to") == (0, 4)
    assert pick(row(report, "cycles"), "total", "rate", "min", "max", "n", "coverage", "trend") == (
        10000, 2500, 1000, 8000, 3, 1, [1000, 1000, 4000])
    assert pick(row(report, "instructions"), "total", "coverage") == (3600, 0.875)
    assert pick(row(report, "memory"), "total", "rate", "mean", "last") == (
        None, None, 2.75 * 2**20, 2**22)
    assert pick(row(report, "never"), "total", "rate", "min", "coverage", "trend") == (
        None, None, None, 0, [None] * 3)


def test_a_metric_is_its_formula_over_what_was_measured_together(db):
    ipc = row(db.json("report"), "ipc")
    assert ipc["value"] == pytest.approx(3600 / 9300)
    assert ipc["trend"] == [1.3, 1, 0.25]


def test_per_cpu(db):
    report = db.json("report", "--per-cpu")
    assert [row(report, "cycles", cpu)["total"] for cpu in (0, 1)] == [4400, 5600]
    assert row(report, "ipc", 1)["value"] == pytest.approx(1900 / 4900)
    assert row(report, "memory")["max"] == 2**22
    assert row(db.json("report", "--cpu", 1), "cycles")["total"] == 5600


@pytest.mark.parametrize("options, total", [
    (["--from", "phase", "--to", "phase"], 1000),
    (["--from", "phase"], 9000),
    (["--to", "phase"], 1000),
    (["--from", "-2s"], 8000),
    (["--from", "0", "--to", "1h"], 10000),
    (["--from", "4"], None),
])
def test_ranges(db, options, total):
    assert row(db.json("report", *options), "cycles")["total"] == total


@pytest.mark.parametrize("options, status, cause", [
    (["--from", "phaze"], 2, "no mark"),
    (["--from", "3", "--to", "phase"], 2, "must be before"),
    (["--from", "9"], 1, "misses capture 1"),
    (["--counter", "nothing"], 1, "no counter"),
    (["--cpu", "7"], 1, "no series"),
    (["other"], 1, "other"),
])
def test_mistakes(db, options, status, cause):
    assert cause in db.run("report", *options, status=status).stderr


def test_text(db):
    text = db.run("report", env={"LC_ALL": "C.UTF-8"}).stdout
    assert re.search(r"^cycles +10000 +2500/s +1000 +8000 +100% +▃▃█$", text, re.M)
    assert re.search(r"^memory +2.75 MiB +1 MiB +4 MiB +4 MiB +100%", text, re.M)
    assert re.search(r"^never +- +- +- +- +0%$", text, re.M)
    assert re.search(r"^ipc +0.3871 ", text, re.M)
    assert "\x1b" not in text
    assert db.run("report", env={"LC_ALL": "C"}).stdout.isascii()


def test_a_narrow_terminal_shortens_the_trend_and_keeps_names_and_spikes(pmudb):
    rows = [f"{t},Linux_meminfo_memused,,{(9 if t == 24 else 1) * 1234567},gauge,B\n"
            for t in range(1, 25)]
    pmudb.run("import", pmudb.write("a.csv", "time,counter,cpu,value,kind,unit\n" + "".join(rows)))
    reader, terminal = pty.openpty()
    with os.fdopen(reader, encoding="utf-8") as screen, os.fdopen(terminal):
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        pmudb.run("report", stdout=terminal, env={"LC_ALL": "C.UTF-8", "COLUMNS": "80"})
        line = next(line for line in screen if line.startswith("Linux")).rstrip()
    assert len(line) <= 80 and line.startswith("Linux_meminfo_memused ") and line.endswith("▂█")


def test_the_routes_answer_as_the_commands_do(db):
    service = db.serve()
    assert service.get("captures/job/report", by="cpu", from_="phase") == db.json(
        "report", "job", "--per-cpu", "--from", "phase")
    assert service.get("captures/1/compare/job") == db.json("compare", 1, "job")
    service.get("captures/job/compare/other", status=404)


def import_run(pmudb, name, totals, seconds=1):
    """As `perf stat` prints it, which is how a user-mode count comes in."""
    lines = [f"{seconds:16.9f},{total},,{event},1000000000,100.00,,\n"
             for event, total in totals.items()]
    pmudb.run("import", "--name", name, pmudb.write("run.txt", "".join(lines)))


def test_single_runs_get_a_change_and_no_verdict(pmudb):
    import_run(pmudb, "a", {"faults": 200, "cycles": 10, "instructions": 10, "cs": 0, "old": 1})
    import_run(pmudb, "b", {"page-faults": 150, "cycles": 10, "instructions": 20, "cs": 3}, 2)
    body = pmudb.json("compare", "a", "b")
    assert pick(row(body, "faults"), "change", "percent", "significant", "verdict") == (
        -50, -25, None, "single runs")
    assert pick(row(body, "ipc"), "change", "percent") == (1, 100)
    assert pick(row(body, "cs"), "change", "percent") == (3, None)
    assert pick(row(body, "old"), "b", "change", "verdict") == (None, None, "only in a")
    assert "differ in length" in body["notes"][0]
    assert row(pmudb.json("compare", "a", "b", "--agg", "rate"), "faults")["b"]["value"] == 75


def test_runs_give_a_spread_and_a_verdict(pmudb):
    rng = random.Random(5)
    runs = {name: [{"cycles": round(rng.gauss(cycles, 1e4)), "faults": round(rng.gauss(1e3, 100))}
                   for _ in range(5)] for name, cycles in [("before", 1e6), ("after", 9e5)]}
    for name, totals in runs.items():
        for run in totals:
            import_run(pmudb, name, run)
    body = pmudb.json("compare", "before", "after")
    cycles = [run["cycles"] for run in runs["before"]]
    assert pick(row(body, "cycles")["a"], "value", "stddev", "min", "max", "runs") == pytest.approx(
        (statistics.mean(cycles), statistics.stdev(cycles), min(cycles), max(cycles), 5))
    assert pick(row(body, "cycles"), "significant", "verdict") == (True, "lower")
    assert pick(row(body, "faults"), "significant", "verdict") == (False, "within noise")
    assert row(body, "faults")["change"] != 0
    assert pmudb.json("compare", 2, "latest")["b"]["captures"] == [10]
    assert re.search(r"^cycles .* lower, beyond the noise$",
                     pmudb.run("compare", "before", "after").stdout, re.M)


def test_modes_are_not_compared_silently(pmudb):
    import_run(pmudb, "all", {"cycles": 100, "instructions": 100, "cs": 5, "cs:u": 1})
    import_run(pmudb, "user", {"cycles:u": 50, "instructions:u": 80, "cs:u": 2})
    body = pmudb.json("compare", "all", "user")
    for name in ("cycles", "ipc"):
        assert pick(row(body, name), "change", "verdict", "reason") == (
            None, "not comparable", "b counts user mode only")
    assert row(body, "cs:u")["change"] == 1
    assert row(body, "cs")["verdict"] == "only in a"
    assert "user mode only" in pmudb.run("compare", "all", "user").stdout


@pytest.mark.parametrize("events", [
    {"cycles": 100, "instructions:u": 50}, {"cycles:k": 100, "instructions": 50}])
def test_modes_do_not_meet_in_a_metric(pmudb, events):
    import_run(pmudb, "mixed", events)
    assert pmudb.json("report")["metrics"] == []


@pytest.mark.parametrize("command", ["report", "query"])
def test_a_misspelt_counter_gets_near_names(pmudb, command):
    pmudb.run("import", pmudb.write("run.csv", "time,counter,cpu,value\n1,heat,0,1\n1,heat,1,1\n"))
    error = pmudb.run(command, "-e", "haet", status=1).stderr
    assert "no counter 'haet'" in error and error.count("heat") == 1


def test_compare_notes_unlike_scopes(pmudb):
    for _ in range(3):
        pmudb.run("import", pmudb.write("run.csv", "time,counter,value\n1,a,1\n"))
    with contextlib.closing(sqlite3.connect(pmudb.db, isolation_level=None)) as db:
        db.execute("UPDATE stored_capture SET scope = iif(id = 3, 'machine', 'pid ' || id)")
    assert pmudb.json("compare", 1, 2)["notes"] == []
    assert pmudb.json("compare", 1, 3)["notes"] == [
        "the scopes differ: 'pid 1' in a, 'machine' in b"]


@pytest.mark.parametrize("time", [1, 0], ids=["timed", "totals"])
@pytest.mark.parametrize("share, other_cpu, estimate, coverage", [
    (0.01, 5, True, 0.505), (0.01, "", True, 0.005), (1, "", False, 0.5), (1, 5, False, 1)])
def test_a_ratio_of_multiplexed_counts_is_called_an_estimate(pmudb, time, share, other_cpu,
                                                             estimate, coverage):
    pmudb.run("import", pmudb.write("run.csv", f"""time,counter,cpu,value,coverage
{time},cycles,0,100,{share}
{time},instructions,0,12400,
{time},cycles,1,{other_cpu},
{time},instructions,1,5,
"""))
    report, query = pmudb.json("report"), pmudb.json("query", "-M", "ipc")
    compare = pmudb.json("compare", 1, 1)
    for body, item in ((report, row(report, "ipc")), (query, query["series"][0]),
                       (compare, row(compare, "ipc")["b"])):
        assert item["estimate"] == estimate
        assert any("multiplexed" in note for note in body["notes"]) == estimate
    assert row(report, "ipc")["coverage"] == pytest.approx(coverage)
    for command in (["report"], ["query", "-M", "ipc"], ["compare", 1, 1]):
        result = pmudb.run(*command)
        assert bool(re.search(r"ipc .*estimate", result.stdout)) == estimate
        assert ("multiplexed" in result.stdout + result.stderr) == estimate


def test_totals_without_an_elapsed_time_have_no_rates(pmudb):
    pmudb.run("import", pmudb.write("run.csv", "time,counter,value\n0,cycles,5\n"))
    report = pmudb.json("report")
    assert pick(row(report, "cycles"), "total", "rate", "coverage", "trend") == (5, None, 1, [None])
    assert report["notes"] == ["the elapsed time is not known, so there are no rates"]
    assert "0 s" not in pmudb.run("report").stdout.splitlines()[0]
    compare = pmudb.json("compare", 1, 1, "--agg", "rate")
    assert compare["duration"]["a"]["value"] is row(compare, "cycles")["a"]["value"] is None
    for how in (["--split"], ["--step", "tick"], ["--step", "1s", "--split"]):
        for agg, value in (("sum", 5), ("p50", 5), ("rate", None)):
            assert pmudb.json("query", *how, "--agg", agg)["series"][0]["values"] == [value]

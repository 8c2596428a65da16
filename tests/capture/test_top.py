"""`top`, the views of tasks and all that carries them, against a reference from the export."""
import collections
import json
import os
import signal
import sqlite3

import pytest
from harness import TIMEOUT, Pmudb, cookbook, wait_for
from machine import need_counting

SCRIPT = "for i in $(seq {}); do head -c 300000 /dev/urandom | gzip >/dev/null; sleep 0.03; done"
ALL_SAMPLES = ("SELECT task & 0xffffffff, pid, tid, comm, counter, t_ns, dt_ns, value "
               "FROM task_samples ORDER BY t_ns, task, counter")


@pytest.fixture(scope="module")
def db(module_pmudb):
    need_counting()
    module_pmudb.run("record", "--tasks", "-I", "20ms", "--", "sh", "-c", SCRIPT.format(20))
    return module_pmudb


@pytest.fixture(scope="module")
def export(db):
    return json.loads(db.run("export", "capture", "latest", "--format", "json").stdout)


def reference(export, key, after_ns=0, until_ns=2**62):
    """{key: {counter: total}}, with the peak for a gauge."""
    tasks = {task["id"]: task for task in export["tasks"]}
    rows = collections.defaultdict(dict)
    for sample in export["task_samples"]:
        task = tasks[sample["task"]]
        for counter, value in zip(export["task_counters"], sample["values"]):
            if value and after_ns < sample["t_ns"] <= until_ns:
                row = rows[key(task, tasks[task["leader"]])]
                join = max if counter["kind"] == "gauge" else sum
                row[counter["counter"]] = join([row.get(counter["counter"], 0), value])
    return rows


def nonzero(totals):
    return {counter: value for counter, value in totals.items() if value}


@pytest.mark.parametrize("by, name, key", [
    ("name", "comm", lambda task, leader: leader["comm"]),
    ("process", "pid", lambda task, leader: task["pid"]),
    ("thread", "task", lambda task, leader: task["id"])])
@pytest.mark.parametrize("span", [(), (200, 500)])
def test_rows_are_the_sums_of_their_tasks(db, export, by, name, key, span):
    times = [word for flag, ms in zip(("--from", "--to"), span) for word in (flag, f"{ms}ms")]
    answer = db.json("top", "--by", by, "--limit", 1000, *times)
    assert {row[name]: nonzero(row["totals"]) for row in answer["rows"]} == reference(
        export, key, *(ms * 10**6 for ms in span))
    times = [row["totals"]["cpu_time"] for row in answer["rows"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) == answer["all"]["totals"]["cpu_time"]


def test_the_views_give_the_same_in_the_stock_shell_and_at_the_route(db, export):
    query = "SELECT task, counter, total FROM task_totals WHERE total <> 0"
    expected = {(task, counter, total) for task, totals in
                reference(export, lambda task, _: task["id"]).items()
                for counter, total in totals.items()}
    assert {tuple(row.values()) for row in db.sql(query)} == expected
    assert set(map(tuple, db.serve().get("sql", q=query)["rows"])) == expected
    assert db.value("SELECT count(*) FROM task_samples WHERE value = 0") == 0


def test_counters_sort_by_any_spelling_and_rows_are_filtered_and_paged(db):
    answer = db.json("top", "-e", "faults", "-e", "CPU_TIME", "--by", "process", "--comm", "gzip",
                     "--limit", 5, "--offset", 15)
    assert [counter["counter"] for counter in answer["counters"]] == ["page-faults", "cpu_time"]
    assert (answer["total"], answer["next"], answer["all"]["processes"]) == (20, None, 20)
    faults = [row["totals"]["page-faults"] or 0 for row in answer["rows"]]
    assert len(faults) == 5 and faults == sorted(faults, reverse=True)
    pid = answer["rows"][0]["pid"]
    assert [(row["comm"], row["tid"]) for row in db.json("top", "--by", "thread", "-p", pid)["rows"]
            ] in ([("gzip", pid), ("sh", pid)], [("sh", pid), ("gzip", pid)])


def test_a_trend_is_the_first_counter_for_each_second(db):
    answer = db.json("top", "--points", 1)
    for row in [*answer["rows"], answer["all"]]:
        assert row["trend"] == [pytest.approx(row["totals"]["cpu_time"] / answer["to"])]
    answer = db.json("top", "--points", 7)
    assert [sum(points) for points in zip(*(row["trend"] for row in answer["rows"]))] == (
        pytest.approx(answer["all"]["trend"]))


def test_a_metric_is_worked_out_for_each_row(db):
    answer = db.json("top", "-M", "cpus_utilised")
    assert [row["metrics"]["cpus_utilised"] for row in answer["rows"]] == [
        clock and pytest.approx(clock / 1e9 / answer["to"])
        for clock in (row["totals"]["task-clock"] for row in answer["rows"])]
    assert "cpus_utilised" in db.run("top", "-M", "cpus_utilised").stdout


def test_a_range_that_does_not_fit_the_steps_says_so(db):
    assert "whole steps" in db.run("top", "--from", "210ms", "--to", "250ms").stdout
    assert "no step" in db.run("top", "--from", "1us", "--to", "2us").stdout
    assert "misses" in db.run("top", "--from", "1h", status=1).stderr


@pytest.mark.parametrize("args, status, cause", [
    (["-e", "cpu_tiem"], 1, "cpu_time"), (["-M", "nothing"], 1, "nothing"),
    (["--by", "cpu"], 2, "thread"), (["--pid", "x"], 2, "pid")])
def test_a_wrong_request_names_its_cause(db, args, status, cause):
    assert cause in db.run("top", *args, status=status).stderr


def test_the_cookbook(db, export):
    by_name = reference(export, lambda task, leader: leader["comm"])
    programs = db.sql(cookbook()["Where did a build's time go, by program?"])
    assert {row["program"]: row["cpu_s"] for row in programs if row["cpu_s"]} == {
        name: pytest.approx(totals["cpu_time"] / 1e9) for name, totals in by_name.items()
        if "cpu_time" in totals}
    busiest = db.sql(cookbook()["Which processes were the busiest in a minute?"])
    assert [(row["pid"], row["cpu_s"]) for row in busiest] == sorted(
        ((pid, totals["cpu_time"] / 1e9) for (pid, _), totals in reference(
            export, lambda task, leader: (task["pid"], leader["comm"])).items()
         if "cpu_time" in totals), key=lambda pair: -pair[1])[:10]


def test_an_exported_database_has_the_same_tasks_and_a_removal_leaves_none(db, pmudb):
    db.run("export", "capture", "latest", "--format", "sqlite", "-o", pmudb.folder / "copy.db")
    pmudb.run("import", pmudb.write("first.csv", "time,counter,value\n1,a,1\n"))
    pmudb.run("import", "copy.db")
    assert pmudb.sql(ALL_SAMPLES) == db.sql(ALL_SAMPLES)
    columns = "SELECT pid, tid, ppid, comm, process, start_ns, end_ns, command FROM tasks"
    assert pmudb.sql(columns) == db.sql(columns)
    pmudb.run("remove", "capture", "latest")
    assert pmudb.value("SELECT (SELECT count(*) FROM stored_task) + count(*) FROM task_step") == 0


def test_retention_a_kill_and_merging_keep_tasks_level_with_the_samples(pmudb):
    need_counting()
    recorder = pmudb.start("record", "--tasks", "-I", "20ms", "--keep", "400ms", "--", "timeout",
                           TIMEOUT, "sh", "-c", SCRIPT.format(10000))

    def kept_from():
        found = pmudb.run("captures", "--json", "latest", status=None).stdout
        return found and json.loads(found)["kept_from_ns"] or 0

    wait_for(kept_from)
    pmudb.run("backup", "early.db")
    early_end = pmudb.json("captures", "latest")["duration_ns"]
    wait_for(lambda: kept_from() > early_end + 10**8)
    command = pmudb.value("SELECT pid FROM tasks WHERE comm = 'timeout'")
    recorder.kill()
    recorder.wait(TIMEOUT)
    os.kill(command, signal.SIGTERM)
    assert not pmudb.sql("SELECT * FROM tasks, captures WHERE end_ns < kept_from_ns - 1e9")
    assert pmudb.value("SELECT count(*) < max(id & 0xffffffff) FROM tasks")
    with Pmudb(pmudb.folder / "merged") as merged:
        merged.run("import", pmudb.db)
        merged.run("import", pmudb.folder / "early.db")
        for each in (pmudb, merged):
            faults = "SELECT sum(total) FROM {} WHERE counter = 'page-faults'"
            assert each.value(faults.format("task_totals")) == each.value(faults.format("totals"))
            assert each.value("SELECT count(*) - count(process) FROM tasks") == 0
        assert any("holes" in note for note in merged.json("top")["notes"])


@pytest.mark.parametrize("vals", ["[[0,1", "[[999999,1]]", "[[0,x]]", "[[-1,1]]", "",
                                  "[[0" + ",1" * 99 + "]]", "[[0,1e999]]"])
def test_a_damaged_step_is_an_error_and_no_number(db, pmudb, vals):
    db.run("backup", pmudb.db)
    with sqlite3.connect(pmudb.db) as connection:
        connection.execute("UPDATE task_step SET vals = ? WHERE id = 3", [vals])
    connection.close()
    assert "damaged" in pmudb.run("top", status=1).stderr

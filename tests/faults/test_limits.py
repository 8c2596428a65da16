"""Each limit of docs/limits.md, passed under a cap on memory and on CPU time."""
import contextlib
import json
import os
import re
import resource
import select
import subprocess

import pytest
from evidence import (SANITIZED, capture_csv, connect, contents, copy_database, perf_script,
                      write_catalogue)
from traffic import open_reply

from harness import Pmudb, wait_for
from machine import need_counting

MB = 1 << 20
HEADER = "time,counter,cpu,value\n"


def capped(memory=resource.RLIMIT_AS):
    if not SANITIZED:
        resource.setrlimit(memory, (512 * MB, 512 * MB))
    seconds = 100 if SANITIZED else 10
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def repeat(pattern, count):
    """The pattern so many times, with its number in place of each #."""
    return "".join(pattern.replace("#", str(number)) for number in range(1, count + 1))


def category(content):
    return f'<category name="c">{content}</category>'


def core(number):
    return f'<pmu pmnc_name="P{number}" cpuid="{number:#07x}" core_name="P" pmnc_counters="1"/>'


def linux_tree(events, rows=1):
    return {"arch/arm64/mapfile.csv": "0x00000000410fd030,v1,acme/one,core\n" * rows,
            "arch/arm64/acme/one/events.json": json.dumps(events)}


def event(**more):
    return {"EventName": "E", "EventCode": "0x1", **more}


def specification(number):
    return json.dumps({"product_configuration": {
        "product_name": f"P{number}", "part_num": hex(number), "implementer": "0x41",
        "major_revision": 0, "minor_revision": 0}, "events": {}, "metrics": {}})


# The files of an import, and what its refusal must say.
IMPORTS = {
    "file size": (lambda: {"e.xml": category(" " * 17 * MB)}, "limit of 16777216 bytes"),
    "XML items": (lambda: {"e.xml": category('<a b="" c="" d=""/>' * 260_000)},
                  "limit of 1000000 elements"),
    "JSON values": (lambda: linux_tree([event(List=[0] * 3_000_000)]), "limit of 1000000 JSON"),
    "import size": (lambda: dict.fromkeys(repeat("e#.xml ", 18).split(), category(" " * 15 * MB)),
                    "limit of 256 MiB"),
    "records": (lambda: dict.fromkeys(repeat("e#.xml ", 6).split(),
                                      category('<event event="1"/>' * 100_000)),
                "limit of 500000 records"),
    "XML nesting": (lambda: {"e.xml": category("<a>" * 1_000_000)}, "limit of 32"),
    "JSON nesting": (lambda: {**linux_tree([]), "arch/arm64/acme/one/events.json":
                              '[{"EventName": ' + "[" * 100_000}, "depth"),
    "folder nesting": (lambda: {"a/" * 40 + "e.xml": category("")}, "limit of 32"),
    "attributes": (lambda: {"e.xml": category("<event %s/>" % repeat('a#="" ', 400_000))},
                   "limit of 256 attributes"),
    "fields": (lambda: linux_tree([event(**{f"F{i}": "x" for i in range(100_000)})]),
               "limit of 256 fields"),
    "option sets": (lambda: {"e.xml": category(repeat('<option_set name="s#"/>', 50_000))},
                    "limit of 256 option sets"),
    "options": (lambda: {"e.xml": category('<option_set name="s">%s</option_set>' % repeat(
        '<option event_delta="#" name="o#"/>', 50_000))}, "1024 options"),
    "map rows": (lambda: linux_tree([event()], 100_000), "limit of 4096 rows"),
    "units": (lambda: linux_tree([event(Unit=f"u{i}") for i in range(50_000)]), "256 units"),
    "specifications": (lambda: {f"s{i}.json": specification(i) for i in range(1, 1100)},
                       "limit of 1024 telemetry"),
    "PMUs": (lambda: {"pmus.xml": "<pmus>%s</pmus>" % "".join(map(core, range(1, 50_000)))},
             "at most 4096 PMUs"),
    "configuration entries": (lambda: {"c.xml": '<configurations revision="3">%s</configurations>'
                                       % repeat('<configuration counter="c#"/>', 100_000)},
                              "at most 10000"),
    "cores times events": (lambda: {
        "pmus.xml": "<pmus>%s</pmus>" % "".join(
            core(i).replace("<pmu ", '<pmu counter_set="S" ') for i in range(1, 4001)),
        "e.xml": '<counter_set name="S_cnt" count="1"/><category name="c" counter_set="S_cnt">'
                 + repeat('<event event="#" name="e#"/>', 20_000) + "</category>"},
        "more than 1000000 events"),
    "row length": (lambda: {"run.csv": HEADER + "1," + "a" * 50 * MB}, "longer than 65536 bytes"),
    "open quote": (lambda: {"run.csv": HEADER + '1,"a' + "1,a,0,1\n" * MB}, "quote is not closed"),
    "cells": (lambda: {"run.csv": HEADER + "1,a,0,1" + ",1" * 30_000 + "\n"}, "cells"),
    "preamble": (lambda: {"run.csv": "title\n" * 100_000 + HEADER + "1,a,0,1\n"}, "run.csv"),
    "series": (lambda: {"run.csv": HEADER + repeat("1,c#,0,1\n", 500_000)}, "at most 32768 series"),
    "CPU number": (lambda: {"run.csv": HEADER + "1,a,65536,1\n"}, "65535"),
    "series' text": (lambda: {"run.csv": HEADER + f"1,{'a' * 4097},0,1\n"}, "longer than 4096"),
    "absent samples": (lambda: {"run.csv": HEADER + repeat("#,c,#,1\n", 30_000)},
                       "share almost no times"),
    "length": (lambda: {"run.csv": HEADER + "1971-01-01T00:00:00Z,a,0,1\n"
                        "1971-01-01T00:00:01Z,a,0,1\n2150-01-01T00:00:00Z,a,0,1\n"}, "73 years"),
    "value": (lambda: {"run.csv": HEADER + "1,a,0,1e201\n"}, "too large"),
    "sampled events": (lambda: {"run.csv": perf_script(5000, "e#")}, "more than 64 sampled"),
    "weight": (lambda: {"run.csv": perf_script(2, weight=2**53 + 1)}, "over 2^53"),
    "folded weight": (lambda: {"run.csv": f"main;leaf {2**53 + 1}\n"}, "over 2^53"),
    "folded line": (lambda: {"run.csv": "main;leaf 1\n" + "f;" * 25 * MB + "g 1\n"}, "longer than"),
}


@pytest.fixture(scope="module")
def stocked(module_pmudb, earlier):
    copy_database(earlier, module_pmudb)
    module_pmudb.run("import", module_pmudb.write("wide.csv", HEADER + "".join(
        repeat(f"{tick},c,#,1\n", 4000) for tick in range(1, 3))))
    module_pmudb.run("import", module_pmudb.write("heavy.txt", perf_script(1025, weight=2**53)))
    return module_pmudb


@pytest.mark.parametrize("limit", IMPORTS)
def test_an_import_past_a_limit(pmudb, earlier, limit):
    make_files, cause = IMPORTS[limit]
    copy_database(earlier, pmudb)
    paths = [pmudb.write(f"input/{name}", content) for name, content in make_files().items()]
    source = "input/run.csv" if paths[0].name == "run.csv" else "input"
    message = pmudb.run("import", source, status=1, preexec_fn=capped).stderr
    for path in paths:
        path.unlink()
    assert cause in message and len(message) < 50_000
    assert contents(pmudb) == contents(earlier)


def test_a_folder_of_too_many_files(disk, pmudb):
    for number in range(100_001):
        os.mknod(disk.folder / f"{number}.txt")
    assert "limit of 100000 files" in pmudb.run("import", disk.folder, status=1,
                                                preexec_fn=capped).stderr


def test_a_file_without_an_end(pmudb):
    for args in (["config", "check"], ["record", "--dry-run", "--config"]):
        assert "limit of" in pmudb.run(*args, "/dev/zero", status=1, preexec_fn=capped).stderr
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert "65536 bytes" in pmudb.run("sql", "-", stdin=endless.stdout, status=1,
                                          preexec_fn=capped).stderr


COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
DRY_RUN = ["record", "--dry-run"]
COMMANDS = {
    "capture name": (["import", "--name", "n" * 256, "wide.csv"], "255 bytes"),
    "catalogue name": (["import", "--name", "n" * 201, "acme"], "200 bytes"),
    "mark": (["mark", "old", "m" * 4097], "longer than 4096 bytes"),
    "page": (["events", "--limit", 100_001], "100000"),
    "events to fit": (["config", "make", "--cpuid", "cortex-a53", "-e", "CPU_CYCLES," * 9000 + "1"],
                      "at most 256 events"),
    "buckets": (["query", "old", "--step", "1ns"], "limit"),
    "points": (["query", "old", "--points", 1_000_001], "1000000"),
    "values": (["query", "wide", "--by", "cpu", "--step", "1ms"], "limit for 4000 series"),
    "series drawn on": (["query", "wide", *["-e", "c"] * 200], "more than 65536 series"),
    "formulas": (["query", "old", *["--expr", "cycles"] * 257], "more than 256 formulas"),
    "CPU ranges": (["query", "old", "--cpu", repeat("#,", 5000) + "0"], "more than 4096 items"),
    "report points": (["report", "old", "--json", "--points", 1001], "1000"),
    "formula length": (["query", "old", "--expr", "1+" * 60_000 + "1"], "longer than 8192 bytes"),
    "formula nesting": (["query", "old", "--expr", "(" * 8000], "nested more than 64 deep"),
    "formula signs": (["query", "old", "--expr=" + "-" * 8000 + "1"], "nested more than 64 deep"),
    "formula chain": (["query", "old", "--expr", "cycles+" * 1000 + "1"], "more than 256 operat"),
    "statement": (["sql", "SELECT 1" + " " * 65536], "longer than 65536 bytes"),
    "table cells": (["sql", COUNTING + "SELECT i, i, i, i, i, i, i, i, i, i FROM n"],
                    "at most 2000000 cells"),
    "events": ([*DRY_RUN, "-e", repeat("r#,", 1024) + "r0"], "more than 1024 events"),
    "event length": ([*DRY_RUN, "-e", "e" * 100_000], "longer than 512 bytes"),
    "metrics": ([*DRY_RUN, "-M", repeat("m#,", 256) + "m"], "more than 256 metrics"),
    "repeats": (["record", "--repeat", 10_001, "--", "true"], "10000"),
    "CPUs": ([*DRY_RUN, "-C", "0-2000000000"], "8191"),
    "period": ([*DRY_RUN, "--period", 2**53 + 1], str(2**53)),
    "weights": (["profile", "heavy"], "more than 2^63"),
    "nodes": (["profile", "heavy", "--format", "tree", "--nodes", 50_001], "50000"),
    "labels": (["label", "old", *repeat("k#=v ", 65).split()], "more than 64 labels"),
    "label's value": (["label", "old", "k=" + "v" * 1025], "longer than 1024 bytes"),
    "runs": (["bench", "--runs", 201, "true"], "200"),
    "commands": (["bench", *["true"] * 17], "more than 16 commands"),
}


@pytest.mark.parametrize("limit", COMMANDS)
def test_a_command_past_a_limit(stocked, limit):
    args, cause = COMMANDS[limit]
    write_catalogue(stocked, "acme", 1)
    result = stocked.run(*args, status=None, preexec_fn=capped)
    assert result.returncode in (1, 2) and cause in result.stderr, result.stderr[:500]
    assert len(result.stderr) < 2000


def test_too_many_events_to_sample(pmudb):
    need_counting()
    events = ("cpu-clock,task-clock,page-faults,minor-faults,major-faults,alignment-faults,"
              "emulation-faults,page-faults:u,minor-faults:u")
    assert "at most 8 events" in pmudb.run(*DRY_RUN, "--sample", events, status=1).stderr


def test_a_stack_past_the_limit_keeps_its_innermost_frames(pmudb):
    pmudb.run("import", pmudb.write("deep.txt", perf_script(2, depth=100_000)), preexec_fn=capped)
    assert pmudb.value("SELECT max(depth) FROM stacks") == 1023
    assert pmudb.value("SELECT function FROM hits WHERE t_ns = 0") == "f0"
    tree = pmudb.run("profile", "--format", "tree", "--json", preexec_fn=capped).stdout
    assert re.findall(r'"pruned": ?([1-9]\d*)', tree) == ["1000"] * 2


def test_many_short_tasks_are_ranked_in_bounded_memory(pmudb):
    need_counting()
    pmudb.run("record", "--tasks", "-e", "page-faults", "--", "true")
    with connect(pmudb, "rw") as db, db:
        db.execute(COUNTING.replace("FROM n", "FROM n WHERE i < 100000") +
                   "INSERT INTO stored_task (id, pid, tid, comm, leader, origin)"
                   " SELECT (1 << 32) + 9 + i, i, i, 'job', 9 + i, 9 + i FROM n")
        db.execute("UPDATE task_step SET vals = (SELECT json_group_array(json_array(leader, 1))"
                   " FROM stored_task WHERE comm = 'job') WHERE id = 1")
    args = ("--by", "thread", "--comm", "job", "--points", 1000)
    body = pmudb.json("top", *args, preexec_fn=capped)
    assert body["total"] == body["all"]["totals"]["cpu_time"] == 100_000
    assert "more than 1000000 values" in pmudb.run("top", *args, "--limit", 100_000, status=1,
                                                   preexec_fn=capped).stderr


@pytest.mark.parametrize("formula, cause", [("m{} + 1", "more than 32 deep"),
                                            ("m{0} + m{0} + m{0}", "more than 8192 terms")])
def test_metrics_that_refer_to_one_another(pmudb, formula, cause):
    metrics = [{"MetricName": f"m{i}", "MetricExpr": formula.format(i - 1) if i else "E"}
               for i in range(2000)]
    for name, content in linux_tree([event(), *metrics]).items():
        pmudb.write(f"tree/{name}", content)
    pmudb.run("import", "tree", preexec_fn=capped)
    listing = pmudb.run("metrics", "--json", "0x41d03", "--catalog", "tree", preexec_fn=capped)
    assert cause in listing.stdout


@pytest.fixture
def service(stocked):
    """Capped on data, since each thread's stack and heap reserve much address space."""
    with Pmudb(stocked.folder) as pmudb:
        yield pmudb.serve("--record", "-e", "Linux_net_rx", "--name", "live",
                          preexec_fn=lambda: capped(resource.RLIMIT_DATA))
        assert pmudb.services[0].get("captures/old")["ticks"] == 600


def test_requests_past_a_limit(service):
    assert service.request("sql", "POST", headers={"Content-Length": str(1 << 40)}).status == 413
    assert service.request("sql", "POST", iter([b" " * 65536] * 17)).status == 413
    assert service.request("events?q=" + "a" * 33000).status == 414
    assert service.request("events", headers={"X-Filler": "a" * 33000}).status == 431
    for path, query, cause in [
            ("captures", {"name": ["x"] * 257}, "more than 256 parameters"),
            ("captures/old/report", {"points": 1001}, "1000"),
            ("captures/wide/report", {"points": 1000, "by": "cpu"}, "more than 1000000 values"),
            ("sql", {"q": "SELECT 1", "limit": 1_000_001}, "1000000"),
            ("sql", {"q": "SELECT zeroblob(9000000)"}, "size limit")]:
        assert cause in service.get(path, 400, **query)["error"]["message"]


def test_live_streams_past_the_limit(service):
    path = "/api/v1/captures/live/live"
    with contextlib.ExitStack() as streams:
        assert {streams.enter_context(open_reply(service, path)).status for _ in range(64)} == {200}
        assert "live streams" in service.get(path, 503)["error"]["message"]

    def has_room():
        with open_reply(service, path) as stream:
            return stream.status == 200
    wait_for(has_room, "room for another stream")


def test_a_download_past_the_limit_waits_for_its_turn(stocked, service):
    stocked.run("import", stocked.write("long.csv", capture_csv(40000)))
    path = "/api/v1/captures/long/export?format=openmetrics"
    with contextlib.ExitStack() as stack:
        downloads = [stack.enter_context(open_reply(service, path)) for _ in range(32)]
        late = stack.enter_context(contextlib.closing(service.connect()))
        late.request("GET", path)
        assert service.get("captures/long")["ticks"] == 40000
        assert select.select([late.sock], [], [], 0.5)[0] == []
        downloads[0].close()
        assert late.getresponse().status == 200

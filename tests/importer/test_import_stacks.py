"""Importing the output of `perf script`, from the real perf too, and folded stacks."""
import collections
import re
import subprocess

import pytest
from captures_in import load, refusal
from harness import ROOT, TIMEOUT, need_program
from machine import need_counting
from workload import build_workload

SEEDS = ROOT / "tests/fuzz/seeds"
SCRIPT = (SEEDS / "perf_script/chains.txt").read_text()
FOLDED = (SEEDS / "folded/plain.txt").read_text()
FRAMES = ("SELECT s.function, s.module, inlined, s.kernel FROM hits JOIN stacks s USING (stack) "
          "ORDER BY t_ns, depth")


def perf(*args):
    return subprocess.run([need_program("perf"), *map(str, args)], capture_output=True, text=True,
                          timeout=TIMEOUT, check=True).stdout


@pytest.mark.parametrize("recording, forms", [
    ("-g", ["", "--header -F +pid --ns", "--show-task-events --show-mmap-events"]),
    ("--sample-cpu", ["", "-F +misc,+pid"]),
    ("--call-graph dwarf,512", ["--no-inline"]),
    ("-g --per-thread", [""])])
def test_what_perf_prints_gives_the_functions_that_it_reports(pmudb, recording, forms):
    need_counting()
    data = pmudb.folder / "perf.data"
    perf("record", "-N", "-o", data, "-e", "page-faults:u", "-c", 3, *recording.split(), "--",
         build_workload(pmudb.folder), "children", 2, 50)
    expected = collections.Counter()
    for period, module, name in re.findall(r"^ *(\d+) +(\S+) +\[.\] (\S+)", perf(
            "report", "-i", data, "--stdio", "--no-children", "--no-inline", "-g", "none",
            "-F", "period,dso,sym"), re.M):
        expected[module, None if name.startswith("0x") else name] += int(period)
    assert len(expected) > 3
    for form in forms:
        pmudb.run("import", "--strict", "-", input=perf("script", "-i", data, *form.split()))
        found = collections.Counter()
        for row in pmudb.json("profile", "--limit", 1000)["rows"]:
            unnamed = re.search(r"\+0x|^\[unknown", row["function"])
            found[row["module"], None if unnamed else row["function"]] += row["self"]
        # Where its unwinder fails, perf prints no frame at all, though its report has the leaf.
        frameless = found.pop((None, None), 0) if "dwarf" in recording else 0
        assert (found - expected, sum((expected - found).values())) == ({}, frameless), form
        assert frameless < sum(expected.values()) / 4
    assert "perf script" in pmudb.run("import", data, status=1).stderr


@pytest.mark.parametrize("saved", [
    SCRIPT, SCRIPT.replace("\n", "\r\n"), SCRIPT.replace("\t", "    "), SCRIPT.rstrip(),
    SCRIPT.replace("\n\n", "\n"), SCRIPT.encode("utf-16")], ids=range(6))
def test_frames_keep_their_names_however_the_file_was_saved(pmudb, saved):
    load(pmudb, saved, "--strict")
    assert [tuple(row.values()) for row in pmudb.sql(FRAMES)] == [
        ("do_fault", "[kernel]", 0, 1), ("[unknown]", "[kernel]", 0, 1),
        ("step", "my prog (1)", 1, 0), ("a::operator+(int) const", "my prog (1)", 0, 0),
        ("libc.so.6+0x27249", "libc.so.6", 0, 0), ("[unknown]", None, 0, 0),
        ("main", "old", 0, 0), ("[unknown]", None, 0, 0)]
    assert [tuple(row.values()) for row in pmudb.sql(
        "SELECT event, t_ns, cpu, pid, tid, comm, weight FROM hits ORDER BY t_ns")] == [
            ("cpu-clock:pppH", 0, 1, None, 70, "my prog 2", 250000),
            ("cpu-clock:pppH", 15000000, 0, None, 71, "abc", 250000),
            ("sched:sched_switch", 20000000, 0, None, 0, "swapper", 1)]
    answer = pmudb.json("profile", "-e", "cpu-clock")
    assert (answer["unit"], answer["lost"], answer["capture"]["host"]) == ("ns", 12, "box")
    assert "12 lost" in pmudb.run("profile").stdout


def test_a_thread_that_is_hit_before_its_main_thread_is_of_that_process(pmudb):
    hits = [("worker", 11, 5), ("app", 10, 7), ("worker", 11, 11)]
    pmudb.run("import", pmudb.write("hits.txt", "".join(
        f"{comm} 10/{tid} [000] 100.{i}00000: {period} cycles:\n\t1 f+0x1 (/bin/a)\n\n"
        for i, (comm, tid, period) in enumerate(hits))))
    assert pmudb.json("profile", "--comm", "app")["weight"] == 23
    assert pmudb.sql("SELECT comm, process FROM tasks ORDER BY tid") == [
        {"comm": comm, "process": "app"} for comm in ("app", "worker")]


def test_a_stray_line_is_named(pmudb):
    stray = SCRIPT + "Segmentation fault\n"
    assert "Segmentation" in refusal(pmudb, stray, "--strict")
    assert load(pmudb, stray).stderr.count("Segmentation") == 1


def test_folded_stacks_have_weights_and_no_times(pmudb):
    load(pmudb, FOLDED, "--strict")
    answer = pmudb.json("profile")
    assert {row["function"]: (row["self"], row["total"], row["kernel"]) for row in answer["rows"]} \
        == {"main": (1, 50, False), "parse (a.py:7)": (42, 49, False), "sys_read": (7, 7, True)}
    assert answer["hits"] is answer["from"] is None
    assert pmudb.value("SELECT count(t_ns) + count(cpu) + count(task) FROM hits") == 0
    assert "no times" in pmudb.run("profile", "--from", 0, status=2).stderr
    assert "left out" in pmudb.run("profile", "--cpu", 0).stdout


def test_stacks_of_one_frame_are_known_by_the_files_name(pmudb):
    assert "*.folded" in refusal(pmudb, "main 10\nparse 5\n")
    pmudb.run("import", "--strict", pmudb.write("flat.Folded", "main 10\nparse 5\n"))
    assert [(row["function"], row["self"]) for row in pmudb.json("profile")["rows"]] == [
        ("main", 10), ("parse", 5)]


@pytest.mark.parametrize("content, words", [
    ("a;b 1\na;c 1.5\n", "run.csv:2: a folded stack ends"), ("a;b 1 2\na 3 4\n", "two numbers"),
    ("a;b 0\n", "no hits"), (f"a;b {2**60}\n", "2^53"),
    ("".join(f"a 1 1.0: 1 e{i}:\n" for i in range(65)), "more than 64"),
    ("a 1 1.0: 5 e:\na 1 2.0: e:\n", "only some hits")], ids=range(6))
def test_a_bad_file_names_its_cause(pmudb, content, words):
    assert words in refusal(pmudb, content)

"""`perf stat -I`: from the real perf, and as it prints what this machine cannot count."""
import json
import subprocess

import pytest

from captures_in import SECOND, load, refusal, rows, values
from harness import TIMEOUT, need_program
from machine import need_counting

WORK = ["sh", "-c", "for i in 1 2 3; do ls / >/dev/null; sleep 0.03; done"]


def perf_stat(pmudb, *options):
    """The file that the real perf writes."""
    need_counting(whole_cpus="-a" in options)
    path = pmudb.folder / "perf.txt"
    result = subprocess.run([need_program("perf"), "stat", *options, "-o", path, "--", *WORK],
                            capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode == 0, result.stderr
    return path


def counts_in(path, form):
    """(time, cpu, event, value) from a plain reading of perf's output."""
    for line in path.read_text().splitlines()[2:]:
        if form == "-j":
            item = json.loads(line)
            yield item["interval"], item.get("cpu"), item["event"], item["counter-value"]
        else:
            time, *rest = line.strip().split(form[2:])
            cpu = rest.pop(0)[3:] if rest[0].startswith("CPU") else None
            yield float(time), cpu, rest[2], rest[0]


@pytest.mark.parametrize("scope", [[], ["-a", "-A"]], ids=["command", "each cpu"])
@pytest.mark.parametrize("form", ["-x,", "-x;", "-x\t", "-j"])
def test_every_count_of_the_real_perf(pmudb, form, scope):
    path = perf_stat(pmudb, "-I", "20", form, *scope, "-e", "task-clock,faults:u,cycles")
    assert pmudb.json("import", path)["format"] == "perf-stat"
    expected = {
        (round(time * SECOND), event, cpu and int(cpu)): None if value.startswith("<")
        else round(float(value) * (10**6 if event.startswith("task-clock") else 1))
        for time, cpu, event, value in counts_in(path, form)}
    assert any(expected.values())
    assert {row[:3]: row[3] for row in rows(pmudb)} == expected
    assert {row["event"]: row["unit"] for row in pmudb.sql("SELECT * FROM series")} == {
        "task-clock": "ns", "page-faults": None, "cycles": None}
    assert pmudb.value("SELECT DISTINCT mode FROM series WHERE counter = 'faults:u'") == "user"


@pytest.mark.parametrize("form", ["-x,", "-j"])
@pytest.mark.parametrize("option, device", [
    ("--per-core", "S%-C%"), ("--per-socket", "S%"), ("--per-node", "N%"), ("--summary", "")])
def test_other_layouts_of_the_real_perf(pmudb, form, option, device):
    event = "software/config=2,period=5/"
    result = pmudb.run("import", perf_stat(pmudb, "-I", "20", form, "-a", option, "-e", event))
    assert "left out" not in result.stderr
    assert pmudb.value(f"SELECT sum(total) FROM totals WHERE counter = '{event}' "
                       f"AND ifnull(device, '') LIKE '{device}'") > 0


MULTIPLEXED = """\
# started on Wed Jan 31 08:00:00 2024

     1.000000001,2000,,cpu-cycles,500000000,50.00,,
     1.000000001,3000,,instructions,333300000,33.33,1.50,insn per cycle
     1.000000001,,,,,0.10,stalled cycles per insn
     2.000000002,<not counted>,,cpu-cycles,0,0.00,,
     2.000000002,7,,instructions,12,0.00,,
"""


def test_running_percentage_is_coverage_and_not_counted_is_null(pmudb):
    pmudb.run("import", "--strict", pmudb.write("perf.txt", MULTIPLEXED), env={"TZ": "EST5"})
    assert rows(pmudb, "dt_ns, value, round(coverage, 9)") == [
        (SECOND + 1, 2000, 0.5), (SECOND + 1, 3000, 0.3333),
        (SECOND + 1, None, 0), (SECOND + 1, 7, 0.0001)]
    assert pmudb.value("SELECT started_at FROM captures") == "2024-01-31T13:00:00.000Z"


def test_cycles_and_instructions_give_ipc(pmudb):
    load(pmudb, MULTIPLEXED)
    answer = pmudb.serve().get("captures/latest/query", metric="ipc", step=10)
    assert answer["series"][0]["values"] == [1.5]


@pytest.mark.parametrize("line, counter, device, value, coverage", [
    ("1,71,msec,task-clock,1709650,50,25,0,CPUs utilized", "task-clock", None, 1710000, 0.5025),
    ("12.25,Joules,power/energy-pkg/,10,100.00,,", "power/energy-pkg/", None, 12.25, 1),
    ("my app-41,5,,cs,10,100.00,,", "cs", "my app-41", 5, 1),
    ("5,,cs,system.slice,10,100.00,,", "cs", "system.slice", 5, 1),
    (' "5", "", "cs" , "10", "100"', "cs", None, 5, 1),
    ("S0-D0-C1,461,,cs/percore=1/,10,100.00,,", "cs/percore=1/", "S0-D0-C1", 461, 1),
    ("S0-D0-C1,4,61,MiB,m/percore=1/,10,100,00,,", "m/percore=1/", "S0-D0-C1", 4.61, 1),
    ("S0-D0-C1,2,61,,cs/percore=1/,10,100.00,,", "cs/percore=1/", "S0-D0-C1", 61, 1),
    ("5,,cs,1,25%,10,75,00,,", "cs", None, 5, 0.75),
    ("1.250000,,task-clock,10,100.00", "task-clock", None, 1250000, 1),
    ("5,,cs,1.25%,10,75.00,,", "cs", None, 5, 0.75),
])
@pytest.mark.parametrize("time", ["0.100000000,", ""], ids=["interval", "total"])
def test_layouts(pmudb, time, line, counter, device, value, coverage):
    load(pmudb, f"{time}{line}\n")
    assert rows(pmudb, "counter, device, value, round(coverage, 9)") == [
        (counter, device, value, coverage)]


@pytest.mark.parametrize("time", ["1.000000000,", ""], ids=["interval", "total"])
@pytest.mark.parametrize("place", ["", "CPU1,", "S0,4,"])
def test_topdown_lines_are_passed_over(pmudb, time, place):
    load(pmudb, "".join(f"{time}{place}{line}\n" for line in (
        "8,,cycles,10,100.00,,", ",10,50.00,,,,TopdownL1", ",,,,,40.0,%  tma_retiring",
        ",10,100.00,,,0.0,%  tma_core_bound")), "--strict")
    assert rows(pmudb, "counter, value, coverage") == [("cycles", 8, 1)]


def test_a_repeated_or_narrowed_event_is_kept_apart(pmudb):
    load(pmudb, "".join(f"0.100000000,1,,{event},10,100.00,,\n"
                        for event in ("cycles", "cycles", "cycles:k", "cpu/instructions/u")))
    assert [tuple(row.values())
            for row in pmudb.sql("SELECT event, mode FROM series ORDER BY id")] == [
        ("cycles", "all"), ("cycles#2", "all"), ("cycles:k", "all"), ("instructions", "user")]


def test_the_commands_own_output_and_a_cut_last_line_are_left_out(pmudb):
    result = load(pmudb, "starting\n1,2,3\n0.100000000,4,,cs,10,100.00,,\n0.200000000,5,,cs,10,10")
    assert "(2 in all)" in result.stderr and "run.csv:4: the last line is cut" in result.stderr
    assert values(pmudb) == [4]


@pytest.mark.parametrize("more, message", [
    ("1.000000001,5,,instructions,1,100.00,,\n", "run.csv:8: the time goes back"),
    ("3.000000003;1.234;;cpu-cycles;5;100.00;;\n", "run.csv:8: the count may have a fraction"),
    ('3.000000003,7,,cpu-cycles,"1,000,000",100.00,,\n', "run.csv:8: its numbers have sep"),
    ("3.000000003,CPU70000,1,,cpu-cycles,5,100.00,,\n", "past the limit of 65535"),
    ('{"interval" : 3.0, "counter-value" : "3,25", "pcnt-running" : 100,00}\n', "LC_ALL=C"),
    ("3.000000003,12x,,cpu-cycles,0,0.00,,\n", "run.csv:8: this is not a count"),
    ("3.000000003,12,,cpu-cycles\n", "run.csv:8: this is not a count"),
    ('3.000000003,"1,234",msec,task-clock,5,100.00,,\n', "run.csv:8: this is not a count"),
], ids=["sorted", "ambiguous", "grouped run time", "cpu", "json",
        "bad value", "short line", "thousands"])
def test_damage_is_refused(pmudb, more, message):
    assert message in refusal(pmudb, MULTIPLEXED + more)

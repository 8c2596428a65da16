"""`perf stat` as people keep it: plain text, totals, and several runs in one file."""
import re
import subprocess

import pytest

from captures_in import SECOND, load, refusal, rows, values
from harness import TIMEOUT, need_program
from machine import need_counting

WORK = ["sh", "-c", "echo 42 apples >&2; ls / >/dev/null; sleep 0.03"]
FORMS = {"plain": [], "-x": ["-x,"], "-x space": ["-x", " "], "-j": ["-j"]}


def perf(*arguments):
    """What the real perf writes to standard error."""
    need_counting(whole_cpus="-a" in arguments)
    result = subprocess.run([need_program("perf"), *arguments], capture_output=True, text=True,
                            timeout=TIMEOUT, env={"LC_ALL": "C", "PATH": "/usr/bin:/bin"})
    assert result.returncode == 0, result.stderr
    return result.stderr


def fault_counts(text):
    return [int(count) for count in re.findall(
        r'(\d+)(?:[ ,]+|\.0+", "unit" : "", "event" : ")faults', text)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options, place", [
    ([], "||"), (["-r", "2"], "||"), (["-I", "20"], "||"), (["-I", "20", "--summary"], "||"),
    (["-a", "-A"], "_%||"), (["-a", "--per-core"], "||S%-C%"),
    (["-a", "--per-socket", "-I", "20"], "||S%")], ids=lambda item: "".join(item))
def test_every_count_of_the_real_perf_among_the_commands_output(pmudb, form, options, place):
    text = perf("stat", *FORMS[form], *options, "-e", "task-clock,faults", "--", *WORK)
    assert "are left out" in load(pmudb, text).stderr
    expected = fault_counts(text)[:-1 if "--summary" in options else None]
    found = pmudb.sql("SELECT value FROM samples WHERE counter GLOB 'faults*' AND value NOTNULL "
                      f"AND ifnull(cpu, '') || '||' || ifnull(device, '') LIKE '{place}'")
    assert sum(expected) > 0 and sorted(row["value"] for row in found) == sorted(expected)
    assert pmudb.value("SELECT count(DISTINCT counter) FROM series") == 2


@pytest.mark.parametrize("options", [*FORMS.values(), ["-I", "20"]], ids="".join)
def test_appended_runs_of_the_real_perf_are_captures_of_one_name(pmudb, options):
    path = pmudb.folder / "runs.txt"
    for _ in range(3):
        perf("stat", *options, "-o", path, "--append", "-e", "faults", "--", *WORK)
    assert [c["name"] for c in pmudb.json("import", "--strict", path)["captures"]] == ["runs"] * 3
    assert [row["total"] for row in pmudb.sql("SELECT total FROM totals ORDER BY capture")] == [
        sum(fault_counts(run)) for run in path.read_text().split("# started")[1:]]


TOTALS = """
 Performance counter stats for './demo --fast' (5 runs):

  {clock:>16} msec task-clock        #    0{mark}625 CPUs utilized     ( +-  1{mark}10% )
  {small:>16}      page-faults       #   24{mark}800 K/sec             ( +-  0{mark}20% )
  {large:>16}      cycles            #    0{mark}064 GHz     ( +-  2{mark}00% )  (50{mark}25%)
               310      instructions      #    1{mark}50  insn per cycle
                                          #    0{mark}20  stalled cycles per insn  (75{mark}00%)
                 7      branches          #    0{mark}26% of all branches
          TopdownL1 (cpu_core)            #     40{mark}0 %  tma_backend_bound
                                          #     35{mark}0 %  tma_retiring    (10{mark}00%)
     <not counted>      branch-misses                                        (0{mark}00%)

          2{mark}500 +- 0{mark}004 seconds time elapsed  ( +-  2{mark}00% )

Some events weren't counted. Try disabling the NMI watchdog:
\techo 0 > /proc/sys/kernel/nmi_watchdog
\tperf stat ...
\techo 1 > /proc/sys/kernel/nmi_watchdog
"""
LOCALES = {
    name: TOTALS.format(mark=mark, clock=f"1{group}234{mark}50", small=f"800{group}000",
                        large=f"1{group}234{group}567{group}890")
    for name, group, mark in [
        ("C", "", "."), ("English", ",", "."), ("German", ".", ","), ("space", " ", ","),
        ("no-break space", "\u00a0", ","), ("narrow space", "\u202f", ","), ("Swiss", "'", "."),
        ("typographic Swiss", "\u2019", "."), ("Pashto", "\u066c", "\u066b")]}
LOCALES["Indian"] = TOTALS.format(mark=".", clock="1,234.50", small="8,00,000",
                                  large="1,23,45,67,890")
LOCALES["fours"] = TOTALS.format(mark=".", clock="1234.50", small="80,0000", large="12,3456,7890")
LOCALES["pasted"] = re.sub(" +", " ", LOCALES["space"])
ENGLISH = LOCALES["English"]


@pytest.mark.parametrize("locale", LOCALES)
def test_plain_totals_in_any_locale(pmudb, locale):
    load(pmudb, LOCALES[locale].encode(), "--strict")
    assert rows(pmudb, "counter, value, round(coverage, 9)") == [
        ("branch-misses", None, 0), ("branches", 7, 1), ("cycles", 1234567890, 0.5025),
        ("instructions", 310, 0.75), ("page-faults", 800000, 1), ("task-clock", 1234500000, 1)]
    assert pmudb.sql("SELECT duration_ns, command FROM captures") == [
        {"duration_ns": 2500000000, "command": "./demo --fast"}]


@pytest.mark.parametrize("line, counter, cpu, device, value", [
    ("CPU3          1 234      cs", "cs", 3, None, 1234),
    ("S1        2           234      cs", "cs", None, "S1", 234),
    ("S1 2 234 cs", "cs", None, "S1", 234),
    ("S0-D0-C1          2 234      cs/percore=1/", "cs/percore=1/", None, "S0-D0-C1", 2234),
    ("S0-D0-L3-ID0  8    1,500.25 MiB  imc/reads/", "imc/reads/", None, "S0-D0-L3-ID0", 1500.25),
    ("Web (2) #1-77      1.500      cs    #  1,0 /sec", "cs", None, "Web (2) #1-77", 1500),
    ("7z-8               5      cs", "cs", None, "7z-8", 5),
    ("5      my-event    system.slice # 1.0 /sec", "my-event", None, "system.slice", 5),
    ("5      unc_m.rd [uncore_imc_0]   [50.00%]", "unc_m.rd [uncore_imc_0]", None, None, 5),
    ("1.250000      task-clock (msec)  # 1.0 CPUs", "task-clock", None, None, 1250000),
])
@pytest.mark.parametrize("layout", [
    " Performance counter stats for 'system wide':\n   {}\n  1 seconds time elapsed\n",
    "#           time counts unit events\n     1.000000000 {}\n"], ids=["total", "interval"])
def test_plain_layouts(pmudb, layout, line, counter, cpu, device, value):
    load(pmudb, layout.format(line), "--strict")
    assert rows(pmudb, "t_ns, counter, cpu, device, value") == [
        (SECOND, counter, cpu, device, value)]


@pytest.mark.parametrize("text, options, message", [
    (ENGLISH.replace("800,000", "800.000"), [], "run.csv:5: the file shows both"),
    (ENGLISH, ["--decimal", "comma"], "contradict --decimal"),
    (LOCALES["no-break space"].encode("latin-1"), [], "--encoding latin1"),
    (ENGLISH[ENGLISH.index(":") + 1:], [], "keep all its lines"),
    (ENGLISH + ENGLISH.replace("310", "3x0"), [], "the count is no number"),
    (ENGLISH + ENGLISH.replace("branches ", "b" * 5000 + " ", 1), [], "longer than 4096 bytes"),
], ids=["both", "option", "encoding", "no banner", "second run", "limit"])
def test_what_cannot_be_read_is_named_and_leaves_no_run(pmudb, text, options, message):
    assert message in refusal(pmudb, text, *options)


@pytest.mark.parametrize("prefix", [
    "2024-01-31T12:00:{:02}.5Z ", "[  7.{:03}] ", "# ", "> ", "{} "])
def test_totals_in_a_log_or_a_quotation(pmudb, prefix):
    load(pmudb, ENGLISH)
    clean = rows(pmudb, "t_ns, counter, value, coverage")
    load(pmudb, "".join(prefix.format(10 + number) + line
                        for number, line in enumerate(ENGLISH.splitlines(True))))
    assert rows(pmudb, "t_ns, counter, value, coverage") == clean


@pytest.mark.parametrize("text", [
    " time,GHz,insn per cycle,\n     1.000123456,2.30,1.20,\n",
    "time;%  tma_retiring;%  tma_backend_bound;\n1.000123456;30,0;20,0;\n",
    " time,retiring,bad speculation,frontend bound,\n     1.000123456,30.0,5.0,20.0,\n",
    "#           time    %  tma_retiring\n     1.000123456       11.5\n",
    "GHz,insn per cycle,\n2.30,1.20,\n", '{"GHz" : "2.3", "insn per cycle" : "1.20"}\n',
    '{"unit" : "GHz"}\n{"interval" : 1.000123456}{"metric-value" : "2.3"}\n'])
def test_ratios_are_not_taken_for_counts(pmudb, text):
    assert "--metric-only" in refusal(pmudb, text)


@pytest.mark.parametrize("line", [
    '"600,000",,cycles,"250,000,000",100.00,,', "600000.0,,cycles,250000000.0,100.0,,"])
def test_a_total_that_a_spreadsheet_rewrote_is_not_left_out(pmudb, line):
    assert "run.csv:2: its numbers have separators" in refusal(
        pmudb, f"5,,cs,10,100.00,,\n{line}\n")


@pytest.mark.parametrize("line", [
    "2.50,msec,task-clock,10,100.00,,",
    '{"counter-value" : "2.500000", "unit" : "msec", "event" : "task-clock", '
    '"pcnt-running" : 100.00}'], ids=["-x", "-j"])
def test_no_form_may_contradict_the_decimal_option(pmudb, line):
    assert "contradict --decimal" in refusal(pmudb, line + "\n", "--decimal", "comma")


def test_a_thread_may_be_named_like_a_socket(pmudb):
    load(pmudb, " Performance counter stats for 'system wide':\n   S3 upload-78     8      cs\n"
                " 1.000000000 seconds time elapsed\n", "--strict")
    assert rows(pmudb, "device, value") == [("S3 upload-78", 8)]


def test_totals_may_follow_much_output(pmudb):
    result = load(pmudb, "[1/9] 12 files compiled, 3 to go\n" * 20000 + ENGLISH)
    assert "(20000 in all)" in result.stderr and len(values(pmudb)) == 6


X_TOTALS = "250.00,msec,task-clock,250000000,100.00,0.500,CPUs utilized\n120,,faults,9,100.00,,\n"


@pytest.mark.parametrize("more, rate, cpus", [
    ("", None, None), ("500000000,ns,duration_time,500000000,100.00,,\n", 240, 0.5)])
def test_without_an_elapsed_time_there_are_no_rates(pmudb, more, rate, cpus):
    load(pmudb, X_TOTALS + more, "--strict")
    pmudb.run("import", "-", input=pmudb.run("export", "capture", "run", "--format", "csv").stdout)
    for name in ("run", "stdin"):
        report = pmudb.json("report", name)
        assert (report["counters"][1]["total"], report["counters"][1]["rate"]) == (120, rate)
        assert [m["value"] for m in report["metrics"] if m["name"] == "cpus_utilised"] == [cpus]
        answer = pmudb.json("query", name, "-e", "faults", "--agg", "rate", "--points", 1)
        assert answer["series"][0]["values"] == [rate]
    assert rows(pmudb, "value * 1e9 / dt_ns")[-2] == (rate,)


@pytest.mark.parametrize("run, series", [
    (ENGLISH, 6), (X_TOTALS, 2), ("1.000000001,1,,cs,9,100.00\n2.000000002,1,,cs,9,100.00\n", 1)],
    ids=["plain", "totals", "intervals"])
def test_runs_from_standard_error_are_told_apart(pmudb, run, series):
    summary = pmudb.json("import", pmudb.write("runs.txt", run * 3))
    assert [capture["series_count"] for capture in summary["captures"]] == [series] * 3


def test_a_count_past_64_bits_gets_a_warning(pmudb):
    assert "run.csv:1: integers from 2^63" in load(pmudb, f"{2**64 - 1},,cs,9,100.00\n").stderr


def test_a_json_metric_that_is_no_number_costs_no_count(pmudb):
    load(pmudb, '{"counter-value" : "5.000000", "unit" : "", "event" : "cs", "pcnt-running" : '
                '100.00, "metric-value" : -nan, "metric-unit" : "/sec"}\n', "--strict")
    assert values(pmudb) == [5]


@pytest.mark.parametrize("content, words", [
    (b"PERFILE2\x68\0\0\0", ["perf.data", "perf script"]),
    (b"\x96\xd5\x75\x21\x0c\x06", ["sar", "pmudb record"]),
    ("Linux 6.1.0 (box) \t01/31/24 \t_x86_64_\t(8 CPU)\n\n12:00:01 CPU %user\n", ["sar"]),
    ("# hostname;interval;timestamp;CPU;%user\nbox;1;2024-01-31 12:00:01 UTC;-1;5\n", ["sar"]),
    ("Timestamp,Area,Value,Unit,Description\n1.000000000,Retiring,9.0,% Slots,,,0.0,100.0,,\n",
     ["toplev", "pmudb record -M"]),
    ("FE     Frontend_Bound     % Slots     42.0\n", ["toplev"]),
    (b"\x1f\x8b\x08\0", ["compressed", "zcat"]),
], ids=["perf.data", "sa", "sar", "sadf", "toplev csv", "toplev", "gzip"])
def test_a_neighbours_file_is_named(pmudb, content, words):
    message = refusal(pmudb, content)
    assert all(word in message for word in words), message


def test_a_gator_capture_is_not_taken_for_its_catalogue(pmudb):
    folder = pmudb.folder / "run.apc"
    folder.mkdir()
    (folder / "captured.xml").write_text('<captured version="1"/>')
    (folder / "events.xml").write_text(
        '<events><category name="A"><event counter="a" name="a"/></category></events>')
    assert "Streamline" in pmudb.run("import", folder, status=1).stderr
    assert pmudb.json("import", folder / "events.xml")["counts"]["events"] == 1

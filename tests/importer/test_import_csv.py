"""The capture CSV, as programs, people and spreadsheets save it."""
import os
import random

import pytest

from captures_in import HEADER, SECOND, load, refusal, rows, values

CLEAN = HEADER + "0.5,cycles,0,1234567\n0.5,temp,,-41.5\n1,cycles,0,\n1,temp,,1200.25\n"
SAMPLES = [(SECOND // 2, "cycles", 0, 1234567), (SECOND // 2, "temp", None, -41.5),
           (SECOND, "cycles", 0, None), (SECOND, "temp", None, 1200.25)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234567", "1.234.567").replace("1200,", "1.200,"),
    "thousands spaces": GERMAN.replace("1234567", "1\u00a0234\u00a0567"),
    "thousands commas": CLEAN.replace("1234567", '"1,234,567"').replace("1200.25", '"1,200.25"'),
    "exponents": CLEAN.replace("1234567", "1.234567E+06").replace("0.5", "5e-1"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "titles": 'sep=,\nA "run,,,\nTime,noon,,\n,,,\n' + CLEAN,
    "empty rows": CLEAN.replace("\n1,", "\n\n,,,\n  \n1,") + ",,,\n",
    "capitals": CLEAN.replace(HEADER, "Time, COUNTER ,CPU,Value\n"),
    "all quoted": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "columns reversed": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "empty last column": each_line(lambda line: line + ","),
    "joined files": CLEAN.replace("\n1,cycles", "\n\ufeff" + HEADER + "1,cycles"),
    "remarks": "# " + CLEAN + "# the end\n",
    "named cpus": CLEAN.replace(",0,", ",CPU0,").replace("temp,,", "temp,all,"),
    "null words": CLEAN.replace("0,\n", "0,N/A\n"),
    "clock times": CLEAN.replace("0.5,", "0:00:00.5,").replace("\n1,", "\n00:00:01,"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_samples(pmudb, form):
    load(pmudb, SAVED[form], "--strict")
    assert rows(pmudb) == SAMPLES


def test_summary_and_default_name(pmudb):
    summary = pmudb.json("import", pmudb.write("2024.csv", CLEAN))
    assert summary == {"format": "csv", "warnings": 0, "captures": [
        {"id": 1, "name": "capture-2024", "series_count": 2, "ticks": 2, "duration_ns": SECOND,
         "status": "imported"}]}


def test_optional_columns(pmudb):
    load(pmudb, "time,counter,cpu,value,device,kind,unit,dt,coverage\n"
                "2,temp,,40,soc,Gauge,°C,0.25,\n2,cpu-cycles:u,1,8,,,,0.25,50%\n"
                "3,temp,,41,soc,,,,1\n3,cpu-cycles:u,1,,,,,,0.5\n")
    assert rows(pmudb, "dt_ns, device, value, coverage") == [
        (SECOND // 4, None, 8, 0.5), (SECOND // 4, "soc", 40, 1),
        (SECOND, None, None, 0), (SECOND, "soc", 41, 1)]
    assert pmudb.sql("SELECT event, kind, unit, mode FROM series ORDER BY id") == [
        {"event": "temp", "kind": "gauge", "unit": "°C", "mode": "all"},
        {"event": "cycles", "kind": "delta", "unit": None, "mode": "user"}]


def test_times_and_integers_are_exact(pmudb):
    load(pmudb, HEADER + "0.3,a,,9007199254740993\n86400000.000000001,a,,-9223372036854775808\n")
    assert rows(pmudb, "t_ns, value") == [(300_000_000, 2**53 + 1), (86400000 * SECOND + 1, -2**63)]


@pytest.mark.parametrize("first, dt_ns", [(6, SECOND), (0, 0)])
def test_a_sample_at_time_zero_is_kept_and_does_not_raise_the_rate(pmudb, first, dt_ns):
    load(pmudb, HEADER + f"0,a,,{first}\n1,a,,6\n")
    assert rows(pmudb, "t_ns, dt_ns, value") == [(0, dt_ns, first), (SECOND, SECOND, 6)]
    (counter,) = pmudb.json("report")["counters"]
    assert (counter["total"], counter["rate"]) == (first + 6, 6)


@pytest.mark.parametrize("spelling", [
    "2024-01-31T13:00:0{}Z", "2024-01-31 18:30:0{}+05:30", "2024/01/31 13:00:0{}",
    "31.01.2024 13:00:0{}", "1/31/24 1:00:0{} PM", "31-Jan-2024 13:00:0{} UTC", "170670600{}"])
def test_dates_set_the_start_one_interval_earlier(pmudb, spelling):
    text = HEADER + "".join(f"{spelling.format(n)},a,,{n}\n" for n in (4, 2))
    pmudb.run("import", pmudb.write("run.csv", text), env={"TZ": "America/New_York"})
    assert pmudb.value("SELECT started_at FROM captures") == "2024-01-31T13:00:00.000Z"
    assert rows(pmudb, "t_ns, dt_ns, value") == [(2 * SECOND, 2 * SECOND, 2),
                                                 (4 * SECOND, 2 * SECOND, 4)]


@pytest.mark.parametrize("later, options, first", [
    ("2,5", [], 1234), ("2.5", [], 1.234), ("1.000.000", [], 1234),
    ("2", ["--decimal", "comma"], 1234), ("2", ["--decimal", "point"], 1.234)])
def test_a_later_row_or_an_option_settles_an_ambiguous_number(pmudb, later, options, first):
    text = f"time;counter;cpu;value\n1;a;;1.234\n2;a;;{later}\n"
    pmudb.run("import", *options, "-", input=text)
    assert values(pmudb)[0] == first


def test_with_commas_between_cells_a_point_is_decimal(pmudb):
    load(pmudb, HEADER + "1.000,a,,1.234\n")
    assert rows(pmudb, "t_ns, value") == [(SECOND, 1.234)]


@pytest.mark.parametrize("later, options, start", [
    ("01/13/2024", [], "2024-01-02"), ("13/02/2024", [], "2024-02-01"),
    ("03/03/2024", ["--date-order", "mdy"], "2024-01-02")])
def test_a_later_row_or_an_option_settles_an_ambiguous_date(pmudb, later, options, start):
    result = load(pmudb, f"time,counter,value,dt\n01/02/2024 10:00,a,1,60\n{later},a,1,60\n",
                  *options)
    assert pmudb.value("SELECT started_at FROM captures") == start + "T09:59:00.000Z"
    assert "taken as UTC" in result.stderr


@pytest.mark.parametrize("text, message", [
    ("time;counter;cpu;value\n1;a;;1.234\n", "run.csv:2: '1.234' may have a fraction"),
    (HEADER + '1,a,,7\n2,a,,"1,234"\n', "run.csv:3: '1,234' may have a fraction"),
    (HEADER + '1,a,,"0,5"\n2,a,,0.5\n3,a,,1.234\n', "run.csv:4: '1.234' may have a fraction"),
    (HEADER + '1,a,,1.500\n2,a,,2.250\n3,a,,"7,5"\n', "both conventions, with '7,5' on line 4"),
    (HEADER + "01/02/2024 10:00,a,,1\n", "--date-order"),
    (HEADER + "1,a,0,1\n2,a,0,1\n1.0,a,0,1\n",
     "run.csv:4: a on CPU 0 already has a sample at this time, on line 2"),
    (HEADER + "1,a,0,1,234\n", "run.csv:2: the row has 5 cells and the header 4"),
    (HEADER + "1,a,0,5\n2,a,0", "run.csv:3: the row has 3 cells"),
    (HEADER + "1,a,0,12 kB\n", "run.csv:2: value '12 kB' is not a number"),
    (HEADER + "1,a,0,1e999\n", "too large"),
    (HEADER + "-1,a,0,1\n", "time '-1' is out of range"),
    (HEADER + "2023-02-29,a,0,1\n", "is neither seconds nor a date"),
    (HEADER + "1,a,0,1\n2024-01-31T00:00:00Z,a,0,1\n", "run.csv:3: time '2024"),
    (HEADER + "1,a,0,1\n#REF!,a,0,1\n", "run.csv:3: time '#REF!'"),
    (HEADER + "1,a,0.5,1\n", "cpu '0.5'"),
    (HEADER + "1,,0,1\n", "the counter is empty"),
    (HEADER + '1,"a,0,1\n2,a,0,1\n', "run.csv:2: a quote is not closed"),
    (HEADER + "1,a\0,0,1\n", "run.csv:2: a NUL byte"),
    ((HEADER + "1,é,0,1\n").encode("latin-1"), "--encoding"),
    (HEADER, "holds no samples"),
    ("time,cpu,value\n1,0,1\n", "run.csv:1: there is no 'counter' column"),
    ("time,event,count\n1,cycles,1\n", "there is no 'counter' column"),
    ("time,a,b,a\n1,1,2,3\n", "two 'a' columns"),
    ("time,a,b\n1,1,2\n2,3\n", "run.csv:3: the row has 2 cells and the header 3"),
    ("time,a,note\n1,1,fine\n", "run.csv:2: 'fine' in the column 'note' is not a number"),
    ("time,counter,value,Value\n1,a,1,2\n", "two 'value' columns"),
    ("time,counter,value,kind\n1,a,1,rate\n", "kind 'rate' is neither delta nor gauge"),
    ("time,counter,cpu,value,unit\n1,a,0,1,B\n1,a,1,1,kB\n", "run.csv:3: unit 'kB'"),
    ("time,counter,value,coverage\n1,a,1,50\n", "coverage '50'"),
    ("time,counter,value,dt\n1,a,1,1\n1,b,1,0.1\n",
     "run.csv:3: the dt of b differs from that of a at the same time, on line 2"),
], ids=lambda item: repr(item)[-24:])
def test_bad_input_is_refused_with_its_line_and_cause(pmudb, text, message):
    assert message in refusal(pmudb, text)


@pytest.mark.parametrize("cell, options, message", [
    ("1;a;2.5", ["--decimal", "comma"], "run.csv:2: '2.5' contradicts --decimal comma"),
    ("1;a;1.234.567", ["--decimal", "point"], "contradicts --decimal point"),
    ("0,5;a;1", ["--decimal", "point"], "'0,5' contradicts"),
    ("01/13/2024;a;1", ["--date-order", "dmy"], "'01/13/2024' contradicts --date-order dmy")])
def test_a_cell_may_not_contradict_an_option(pmudb, cell, options, message):
    assert message in refusal(pmudb, f"time;counter;value\n{cell}\n", *options)


def test_points_that_group_thousands_between_commas_need_a_number_that_shows_it(pmudb):
    load(pmudb, HEADER + '1,a,,1.500\n2,a,,1.000.000\n3,a,,"7,5"\n', "--strict")
    assert values(pmudb) == [1500, 10**6, 7.5]


WIDE = "time,cycles,instructions\n1,1000,1500\n2,3000,\n"


@pytest.mark.parametrize("text", [
    WIDE, WIDE.replace(",", ";").replace("time", "Time (s)"), "Time,noon,\nRun 5,,\n" + WIDE,
    WIDE.replace("\n2", "\ntime,cycles,instructions\n2"), "# " + WIDE,
    ",cycles,time,instructions\n0,1000,1,1500\n1,3000,2,NaN\n"],
    ids=["clean", "semicolons", "titles", "joined", "numpy", "pandas"])
def test_a_column_for_each_counter(pmudb, text):
    load(pmudb, text, "--strict")
    assert rows(pmudb, "t_ns, counter, value") == [
        (SECOND, "cycles", 1000), (SECOND, "instructions", 1500),
        (2 * SECOND, "cycles", 3000), (2 * SECOND, "instructions", None)]


def test_other_known_columns_hold_for_each_counter_of_the_row(pmudb):
    load(pmudb, "time,cpu,coverage,a,b\n1,0,50%,1,2\n1,1,25%,3,4\n", "--strict")
    assert rows(pmudb, "counter, cpu, value, coverage") == [
        ("a", 0, 1, 0.5), ("a", 1, 3, 0.25), ("b", 0, 2, 0.5), ("b", 1, 4, 0.25)]


def test_limits(pmudb):
    assert "limit of 100 lines" in refusal(pmudb, "a title\n" * 100 + CLEAN)
    assert "limit of 256 cells" in refusal(pmudb, "time" + ",a" * 256 + "\n")
    assert "limit of 256 cells" in refusal(pmudb, HEADER + "1,a,0,1" + "," * 256 + "\n")
    assert "longer than 65536 bytes" in refusal(pmudb, "time,counter,value," + "a" * 70000)
    assert "longer than 65536 bytes" in refusal(pmudb, HEADER + "1," + "a" * 70000 + ",0,1\n")
    assert "at most 32768 series" in refusal(
        pmudb, HEADER + "".join(f"1,a,{cpu},1\n" for cpu in range(32769)))
    assert "share almost no times" in refusal(
        pmudb, HEADER + "".join(f"{cpu},a,{cpu},1\n" for cpu in range(20000)))


@pytest.mark.parametrize("text, warning, stored", [
    (HEADER + "1,a,,1\n1,b,,2\n2,a,,3\n", "run.csv:4: b has no row", [1, 2, 3, None]),
    ("time,counter,value,note\n1,a,1,x\n", "'note'", [1]),
    ("time,counter,value,coverage\n1,a,0,0\n", "coverage 0", [None]),
    (HEADER + "1,A,,1\n1,a,,2\n", "letter case", [1, 2]),
    (HEADER + "1,Linux_meminfo_memfree,,1\n", "is a reading in the catalogue", [1]),
    (HEADER + "1,a,all,3\n1,a,0,1\n1,a,1,2\n", "run.csv:3: a counter has rows both", [3, 1, 2]),
    (HEADER + f"1,a,,{2**63 - 1}\n2,a,,{2**63 + 1}\n", "run.csv:3: integers from 2^63",
     [2**63 - 1, pytest.approx(2**63)]),
    (HEADER + '1,a,,0.5\n2,a,,"7,5"\n', "run.csv:3: the file shows both conventions", [0.5, 7.5]),
    (HEADER + "5000,a,,1\n5001,a,,2\n", "first interval", [1, 2]),
])
def test_what_is_doubtful_gets_a_warning_that_strict_makes_fatal(pmudb, text, warning, stored):
    assert warning in refusal(pmudb, text, "--strict")
    assert warning in load(pmudb, text).stderr
    assert values(pmudb) == stored


def timed(times, more=None):
    """{counter: its times in ms}, each row with the value 10 and its counter's "kind,dt"."""
    return "time,counter,value,kind,dt\n" + "".join(
        f"{t / 1000},{counter},10,{(more or {}).get(counter, ',')}\n"
        for counter in times for t in times[counter])


def every(step, until=20000, late=0):
    return [t + late for t in range(step, until + 1, step)]


def jittered(seed):
    rng = random.Random(seed)
    return [t + rng.randrange(5) for t in every(1000)]


@pytest.mark.parametrize("times, more, message", [
    ({"a": every(100), "b": every(1000)}, {}, "b has a row every 1 s, but other series"),
    ({"a": every(100, 2000), "b": every(1000, 2000)}, {}, "run.csv:23: b has a row every 1 s"),
    ({"a": every(100), "b": every(200)}, {}, "b has a row every 200 ms"),
    ({"a": every(100), "b": every(150)}, {}, "a has a row every 100 ms"),
    ({"a": every(100), "b": every(1000)[:5] + every(1000)[7:]}, {}, "b has a row every 1 s"),
    ({"a": every(100), "b": every(1000)}, {"a": "gauge,"}, "b has a row every 1 s"),
    ({"a": every(100), "b": every(1000)}, {"a": ",0.1"}, "b has a row every 1 s"),
    ({"a": every(1000), "b": every(1000, late=1)}, {}, "a has a row every 1 s"),
    ({"a": jittered(1), "b": jittered(2)}, {}, "has a row every"),
    ({"a": every(1000), "b": [t + (t == 7000) for t in every(1000)]}, {}, "a has a row every 1 s"),
    ({"a": every(100), "b": every(1000)}, {"b": ",1"}, "the dt of b reaches back"),
    ({"a": every(1000), "b": every(1000, late=1)}, {"a": ",1", "b": ",1"}, "dt of b reaches back"),
])
def test_counts_with_times_of_their_own_are_refused(pmudb, times, more, message):
    error = refusal(pmudb, timed(times, more))
    assert message in error and "a capture of its own" in error


@pytest.mark.parametrize("times, more", [
    ([1000, 3000], {}), (every(100)[50:], {}), (every(100)[:20] + every(100)[120:], {}),
    *((random.Random(count).sample(every(100), count), {}) for count in (10, 60, 100, 180)),
    (every(1000), {"b": ",0.1"}), (every(1000), {"b": "gauge,"})])
def test_absent_rows_are_gaps(pmudb, times, more):
    load(pmudb, timed({"a": every(100), "b": times}, more))
    a, b = pmudb.json("query", "--agg", "rate", "--points", 1)["series"]
    assert (a["values"], b["values"], b["coverage"]) == ([100], [100], [len(times) / 200])


def test_the_catalogue_says_how_a_counter_is_combined(pmudb):
    load(pmudb, "time,counter,cpu,value,kind\n" + "".join(
        f"{t},{counter},{cpu},{10 * t + 20 * cpu},gauge\n" for t in (1, 2) for cpu in (0, 1)
        for counter in ("Linux_cpu_user", "Linux_cpu_system", "Linux_power_cpu_freq", "mine")))
    assert [(s["agg"], s["values"]) for s in pmudb.json("query", "--points", 1)["series"]] == [
        ("time_mean", [25]), ("time_mean", [25]), ("max", [30]), ("max", [60])]
    assert [(m["name"], m["value"]) for m in pmudb.json("report")["metrics"]] == [
        ("cpu_utilisation", 50)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_keeps_the_line_ends_in_its_quoted_cells(pmudb, end, encoding):
    name = f"a\U0001f600{end}bc"
    rows = [HEADER.strip()] + [f'{t},"{name}",0,1' for t in range(1, 20001)]
    load(pmudb, end.join(rows).encode(encoding))
    assert pmudb.sql("SELECT counter, count(*) AS n FROM samples GROUP BY 1") == [
        {"counter": name, "n": 20000}]


def test_another_encoding(pmudb):
    load(pmudb, (HEADER + "1,é,0,1\n").encode("cp1252"), "--encoding", "windows-1252")
    assert pmudb.value("SELECT counter FROM series") == "é"


def test_a_pipe_by_its_path(pmudb):
    reading, writing = os.pipe()
    os.write(writing, CLEAN.encode())
    os.close(writing)
    pmudb.run("import", f"/dev/fd/{reading}", pass_fds=[reading])
    os.close(reading)
    assert rows(pmudb) == SAMPLES


@pytest.mark.parametrize("order", ["ticks", "series", "shuffled"])
def test_rows_may_come_in_any_order_and_outgrow_memory(pmudb, order):
    rng = random.Random(5)
    samples = [(tick, cpu, rng.randrange(10**6)) for tick in range(1, 35001) for cpu in range(8)]
    if order == "series":
        samples.sort(key=lambda sample: sample[1])
    elif order == "shuffled":
        rng.shuffle(samples)
    load(pmudb, HEADER + "".join(f"{tick},a,{cpu},{value}\r\n" for tick, cpu, value in samples))
    assert pmudb.value("SELECT sum(total) FROM totals") == sum(sample[2] for sample in samples)
    assert pmudb.value(f"SELECT sum(t_ns / {SECOND} * value) FROM samples WHERE cpu = 7") == sum(
        tick * value for tick, cpu, value in samples if cpu == 7)
    assert not list(pmudb.folder.glob("*scratch*"))


def test_a_fault_found_after_many_commits_leaves_nothing(pmudb):
    text = HEADER + "".join(f"{tick},a,,1\n" for tick in range(1, 20001)) + "20000,a,,1\n"
    assert "run.csv:20002" in refusal(pmudb, text)
    assert pmudb.value("SELECT count(*) FROM tick") == 0

"""The parameters and formats of `query`, on captures small enough to work out by eye."""
import csv
import io
import json

import pytest

START_MS = 1735732800000  # 2025-01-01T12:00:00Z


@pytest.fixture(scope="module")
def db(module_pmudb):
    """Ten seconds in which CPU 0 retires t instructions in 2 cycles, and CPU 1 ten times that."""
    rows = ["time,counter,cpu,value,kind,unit"]
    for t in range(1, 11):
        time = f"2025-01-01T12:00:{t:02d}Z"
        for cpu, scale in enumerate([1, 10]):
            rows += [f"{time},instructions,{cpu},{t * scale},,", f"{time},cpu-cycles,{cpu},2,,"]
        rows.append(f"{time},'=heat,,{'' if t == 3 else 40 + t % 4},gauge,<C>")
    module_pmudb.run("import", module_pmudb.write("small.csv", "\n".join(rows) + "\n"))
    return module_pmudb


def values(db, *args):
    return [series["values"] for series in db.json("query", "small", *args)["series"]]


def test_defaults_sum_a_delta_and_take_a_gauges_maximum(db):
    body = db.json("query", "--step", "5")
    assert (body["step"], body["t"]) == (5, [5, 10])
    assert [(s["counter"], s["agg"], s["unit"], s["values"], s.get("coverage"))
            for s in body["series"]] == [
        ("instructions", "sum", None, [165, 440], None),
        ("cpu-cycles", "sum", None, [20, 20], None),
        ("=heat", "max", "<C>", [42, 43], [0.8, 1])]


def test_without_a_step_no_bucket_is_shorter_than_a_tick(db):
    assert db.json("query")["t"] == list(range(1, 11))


@pytest.mark.parametrize("start, stop", [
    ("6", "9"), ("0.1m", "9000ms"), ("-4", "-1s"),
    ("2025-01-01T12:00:06Z", "2025-01-01T13:00:09+01:00")])
def test_every_spelling_of_a_range(db, start, stop):
    assert values(db, "-e", "instructions", "-C", 0, "--from", start, "--to", stop) == [[7, 8, 9]]


def test_a_bucket_is_open_at_its_start_to_the_nanosecond(db):
    def total(start, stop):
        return values(db, "-e", "instructions", "-C", 0, "--from", start, "--to", stop,
                      "--step", "1h")

    assert total("2.999999999", "4") == [[7]]
    assert total("3", "4") == [[4]]
    assert total("3", "3.999999999") == [[None]]


def test_ranges_beyond_the_capture(db):
    args = "-e", "cpu-cycles", "--step", "10"
    assert values(db, *args, "--to", "30") == [[40, None, None]]
    assert values(db, *args, "--from", "2025-01-01T11:59:50Z") == [[40]]
    assert values(db, *args, "--from", "2025-01-01T11:00:03Z") == [[12, 28]]
    assert values(db, *args, "--from", "-1h") == [[40]]
    assert values(db, *args, "--from", "10") == [[]]


@pytest.mark.parametrize("name", ["cpu-cycles", "CPU-Cycles", "cycles"])
def test_a_counter_goes_by_its_name_in_any_case_or_by_its_event(db, name):
    assert values(db, "-e", name, "--points", 1) == [[40]]


def test_a_metric_is_the_ratio_of_sums(db):
    (series,) = db.json("query", "-M", "ipc", "--points", 1)["series"]
    assert (series["counter"], series["kind"], series["values"]) == ("ipc", "metric", [605 / 40])
    assert values(db, "-M", "ipc", "--by", "cpu", "--points", 1) == [[55 / 20], [550 / 20]]


def test_a_list_of_metrics_keeps_its_place_among_the_series(pmudb):
    rows = "time,cycles,instructions,branch-misses\n1,2000,4000,12\n"
    pmudb.run("import", pmudb.write("small.csv", rows))
    assert values(pmudb, "-M", "branch_mpki, ipc", "-e", "cycles", "-M", "ipc") == [
        [3], [2], [2000], [2]]
    assert "a name is missing" in pmudb.run("query", "-M", "ipc,", status=2).stderr


def test_series_come_in_the_order_asked_for(db):
    assert values(db, "--expr", 'instructions / ("cpu-cycles" - 40)', "-e", "cpu-cycles",
                  "--expr", "instructions / duration_time", "--points", 1) == [[None], [40], [60.5]]


def test_csv_holds_no_spreadsheet_formula(db):
    text = db.run("query", "-e", "=heat", "--from", 1, "--to", 3, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(r["time"], r["counter"], r["value"], r["coverage"]) for r in rows] == [
        ("2", "'=heat", "42", "1"), ("3", "'=heat", "", "0")]


def test_rows_have_unix_milliseconds(db):
    rows = json.loads(db.run("query", "-e", "instructions", "--by", "cpu", "--step", 5,
                             "--format", "rows").stdout)
    assert [(r["time"] - START_MS, r["cpu"], r["value"]) for r in rows] == [
        (5000, 0, 15), (5000, 1, 150), (10000, 0, 40), (10000, 1, 400)]


def test_the_table_marks_gaps_and_partial_figures(db):
    lines = db.run("query", "-e", "=heat", "--from", 2, "--step", 2, "--to", 4).stdout.splitlines()
    assert [line.split() for line in lines] == [
        ["TIME", "=heat", "(max,", "<C>)"], ["4", "(50%)", "40"]]


def test_a_long_answer_is_whole_in_every_format(db):
    args = "query", "--step", "250us"
    body = db.json(*args)
    assert [len(body["t"]), *(len(s["values"]) for s in body["series"])] == [40000] * 4
    rows = json.loads(db.run(*args, "--format", "rows").stdout)
    table = list(csv.DictReader(io.StringIO(db.run(*args, "--format", "csv").stdout)))
    expected = [s["values"][i] for i in range(40000) for s in body["series"]]
    assert [row["value"] for row in rows] == expected
    assert [int(row["value"]) if row["value"] else None for row in table] == expected


@pytest.mark.parametrize("query, status, message", [
    ({"step": "0"}, 400, "step"),
    ({"step": "1ns"}, 400, "limit"),
    ({"step": "1", "points": "5"}, 400, "not both"),
    ({"points": "0"}, 400, "points"),
    ({"from": "soon"}, 400, "from: 'soon' is not a time"),
    ({"to": "2200-01-01T00:00:00Z"}, 400, "73 years"),
    ({"from": "5", "to": "2"}, 400, "must be before"),
    ({"agg": "median"}, 400, "agg: 'median'"),
    ({"agg": "p100.1"}, 400, "from p0 to p100"),
    ({"agg": "p1e1"}, 400, "agg: 'p1e1'"),
    ({"agg": "p"}, 400, "agg: 'p'"),
    ({"step": "tick", "points": "5"}, 400, "not both"),
    ({"split": "half"}, 400, "split"),
    ({"from": "11"}, 404, "misses capture 1"),
    ({"by": "core"}, 400, "by: 'core'"),
    ({"cpu": "3-1"}, 400, "cpu: '3-1'"),
    ({"format": "xml"}, 400, "format"),
    ({"expr": "1 +"}, 400, "expr"),
    ({"counter": "instrutions"}, 404, "no counter 'instrutions'"),
    ({"counter": "instructions", "cpu": "7"}, 404, "no series for that cpu"),
    ({"metric": "no_such_metric"}, 404, "no_such_metric"),
])
def test_a_bad_request_names_its_fault(db, service, query, status, message):
    assert message in service.get("captures/small/query", status, **query)["error"]["message"]


@pytest.fixture(scope="module")
def service(db):
    return db.serve()


def test_the_route_and_the_command_agree(db, service):
    assert service.get("captures/1/query", counter=["instructions", "cycles"], by="cpu", step=3) \
        == db.json("query", "-e", "instructions", "-e", "cycles", "--by", "cpu", "--step", 3)
    reply = service.request("captures/latest/query", format="csv")
    assert reply.headers["Content-Type"].startswith("text/csv")
    assert reply.text == db.run("query", "--format", "csv").stdout


def load(pmudb, rows):
    pmudb.run("import", pmudb.write("run.csv", "time,counter,cpu,value\n" + "".join(
        f"{time},c,{cpu},{value}\n" for time, cpu, value in rows)))


def test_a_spike_survives_an_overview_from_summaries(pmudb):
    ticks = 70000
    load(pmudb, ((t, 0, 10**9 if t == 43210 else t % 10) for t in range(1, ticks + 1)))
    body = pmudb.json("query", "--agg", "max", "--points", 200)
    assert body["step"] == 500
    assert body["series"][0]["values"] == [10**9 if k == 86 else 9 for k in range(140)]


def test_a_sum_past_64_bits_becomes_a_real(pmudb):
    load(pmudb, ((t, cpu, 2**62) for t in (1, 2, 3) for cpu in (0, 1)))
    assert pmudb.json("query", "--points", 1)["series"][0]["values"] == [float(6 * 2**62)]
    assert pmudb.json("query", "-C", 0, "--to", 1)["series"][0]["values"] == [2**62]
    assert pmudb.sql("SELECT typeof(total) AS type, total = 3.0 * (1 << 62) AS same"
                     " FROM totals") == [{"type": "real", "same": 1}] * 2


def test_totals_stay_exact_when_blocks_overflow_only_together(pmudb):
    signs = {1: 1, 301: 1, 601: 1, 901: -1, 1201: -1}
    load(pmudb, ((t, 0, signs.get(t, 0) * (2**62 + 1)) for t in range(1, 1300)))
    assert pmudb.value("SELECT total FROM totals") == 2**62 + 1
    assert pmudb.json("query", "--points", 1)["series"][0]["values"] == [2**62 + 1]


def test_a_wide_answer_gets_fewer_points_and_too_wide_a_query_is_refused(pmudb):
    load(pmudb, ((t, cpu, 1) for t in (1, 2, 2000) for cpu in range(4000)))
    body = pmudb.json("query", "--by", "cpu", "--points", 1000000)
    assert len(body["series"]) == 4000 and len(body["t"]) <= 500
    assert "more than 65536 series" in pmudb.run("query", *["-e", "c"] * 17, status=1).stderr


def test_a_sample_at_time_zero_is_not_lost(pmudb):
    load(pmudb, [(0, 0, 5), (1, 0, 7)])
    assert sum(pmudb.json("query")["series"][0]["values"]) == 12


def test_one_cpu_is_not_mistaken_for_the_whole_counter(pmudb):
    """Enough series for a combined block, and enough ticks to seal one."""
    parts = [(0, "a", 1), (0, "b", 10), (1, "a", 100), (2, "a", 1000)]
    pmudb.run("import", pmudb.write("small.csv", "time,counter,cpu,device,value\n" + "".join(
        f"{t},reads,{cpu},{device},{value}\n"
        for t in range(1, 601) for cpu, device, value in parts)))
    for cpu, total in ((0, 6600), (1, 60000)):
        assert values(pmudb, "-e", "reads", "-C", cpu, "--step", 600) == [[total]]
    assert "no series" in pmudb.run("query", "-e", "reads", "-C", 3, status=1).stderr


@pytest.mark.parametrize("value", [10**16 - 1, 10**16, 2**62, -1, -2**62])
def test_a_sum_never_wraps(pmudb, value):
    pmudb.run("import", pmudb.write("small.csv", "time,counter,value\n" + "".join(
        f"{t},reads,{value}\n" for t in range(1, 401))))
    assert values(pmudb, "--step", 200) == [[pytest.approx(200 * value, rel=1e-15)] * 2]


def test_a_sum_goes_on_past_a_value_that_is_no_count(pmudb):
    pmudb.run("import", pmudb.write("small.csv", "time,counter,value\n" + "".join(
        f"{t},reads,{-0.5 if t == 15 else 2}\n" for t in range(1, 31))))
    assert values(pmudb, "--step", 10) == [[20, 17.5, 20]]

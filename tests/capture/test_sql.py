"""`pmudb sql`, the /sql route and its sandbox, and the cookbook of docs/sql.md."""
import concurrent.futures
import csv
import io
import json
import math
import random
import re

import pytest
from harness import ROOT, cookbook, wait_for

TICKS = 700  # two whole blocks and a part of one
STEP = 100_000_000
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
PAGE = (ROOT / "docs" / "sql.md").read_text()
# Those on tasks and on hits are tested with them.
COOKBOOK = {question: query for question, query in cookbook().items()
            if "task_" not in query and " hits" not in query}


def make_samples(seed):
    """{(counter, cpu, device): a value for each tick}."""
    rng = random.Random(seed)
    data = {("page-faults", cpu, None): [rng.randrange(1000 * (cpu + 1)) for _ in range(TICKS)]
            for cpu in range(3)}
    data |= {("context-switches", cpu, None): [rng.randrange(1, 50) for _ in range(TICKS)]
             for cpu in range(2)}
    data["context-switches", 1, None][250:520] = [None] * 270
    data["heat", None, "zone0"] = [rng.randrange(-40, 400) / 8 for _ in range(TICKS)]
    return data


def import_samples(pmudb, name, data):
    lines = ["time,counter,cpu,device,value,kind,coverage"]
    for tick in range(TICKS):
        for (counter, cpu, device), values in data.items():
            kind = "gauge" if device else "delta"
            coverage = "" if values[tick] is None else 0.5 if device and tick % 2 else 1
            cells = [(tick + 1) / 10, counter, cpu, device, values[tick], kind, coverage]
            lines.append(",".join("" if cell is None else str(cell) for cell in cells))
    pmudb.run("import", "--name", name, pmudb.write("samples.csv", "\n".join(lines) + "\n"))


EARLIER, LATEST = make_samples(1), make_samples(2)


@pytest.fixture(scope="module")
def db(module_pmudb):
    import_samples(module_pmudb, "earlier", EARLIER)
    import_samples(module_pmudb, "later", LATEST)
    module_pmudb.run("mark", "later", "start", "--at", "10")
    module_pmudb.run("mark", "later", "stop", "--at", "30")
    return module_pmudb


@pytest.fixture(scope="module")
def service(db):
    return db.serve("--sql-timeout", "60s")


def own_rows(db, query):
    return db.json("sql", query)["rows"]


def stock_rows(db, query):
    return [list(row.values()) for row in db.sql(query)]


def test_formats(db):
    query = "SELECT 1 AS n, 0.1 AS r, NULL AS z, '=a,\"b' AS t, x'00ff' AS b, 9e999 AS i"
    assert db.json("sql", query) == {"columns": list("nrztbi"), "truncated": False,
                                     "rows": [[1, 0.1, None, '=a,"b', "00ff", None]]}
    rows = list(csv.reader(io.StringIO(db.run("sql", "--format", "csv", query).stdout)))
    assert rows == [list("nrztbi"), ["1", "0.1", "", "'=a,\"b", "00ff", "Inf"]]
    table = db.run("sql", "-", input="SELECT id, name FROM captures ORDER BY id; -- both").stdout
    assert table == "id  name\n 1  earlier\n 2  later\n"


def test_a_limit_is_reported(db):
    assert db.json("sql", "--limit", 2, ENDLESS + "SELECT i FROM n") == {
        "columns": ["i"], "rows": [[1], [2]], "truncated": True}
    assert not db.json("sql", "--limit", 2, "VALUES (1), (2)")["truncated"]
    late = db.run("sql", "--timeout", "50ms", ENDLESS + "SELECT max(i) FROM n", status=1)
    assert "time limit" in late.stderr


def test_without_a_database_the_catalogue_answers(pmudb):
    assert own_rows(pmudb, "SELECT DISTINCT core FROM pmus WHERE cpuid = '0x41d03'") == [
        ["Cortex-A53"]]
    assert "read-only" in pmudb.run("sql", "DELETE FROM catalog", status=1).stderr
    assert not pmudb.db.exists()


FILTERS = [
    "1", "capture = 2 AND counter = 'page-faults'", "capture = '1' AND cpu = '1'",
    "counter = 'PAGE-FAULTS'", "counter = 'PAGE-FAULTS' COLLATE NOCASE", "counter LIKE 'PAGE%'",
    "counter <> 'HEAT' COLLATE NOCASE AND t_ns < 3e8",
    "counter GLOB '*a*' AND cpu IS NOT NULL AND capture <> 1", "cpu IS NULL AND capture = 2",
    "cpu IS NOT 1 AND t_ns < 3e8", "cpu IN (0, 2) AND capture IN (2, 1, 9)", "cpu > 0.5",
    "device = 'zone0' AND value > '10'", "series = 3 OR cpu = 2 OR t_ns = 25600000000",
    "t_ns BETWEEN 25500000000 AND 25700000000", "t_ns > 25600000000 AND t_ns < 25800000000",
    "t_ns >= 99999999.5 AND t_ns <= 200000000.5", "t_ns IN (100000000, 150, 70000000000)",
    "t_ns > 9e99", "t_ns > -9e99 AND t_ns < 9e99 AND series = 1", "t_ns = NULL", "cpu = NULL",
    "t_ns = '200000000'", "t_ns < 'text' AND series = 2", "t_ns < 0", "counter = ''",
    "value IS NULL", "coverage < 1", "(cpu, t_ns) > (1, 69900000000) AND capture = 1",
]
QUERIES = [f"SELECT * FROM samples WHERE {where} ORDER BY series, t_ns" for where in FILTERS] + [
    "SELECT t_ns, value FROM samples WHERE series = 8 ORDER BY t_ns DESC",
    "SELECT t_ns FROM samples WHERE capture = 2 AND t_ns < 256e8 ORDER BY t_ns DESC LIMIT 9",
    "SELECT t_ns FROM samples WHERE capture IN (1, 2) ORDER BY t_ns LIMIT 20",
    "SELECT t_ns, count(*), sum(value) FROM samples WHERE capture = 1 GROUP BY t_ns",
    "SELECT min(t_ns), (SELECT max(t_ns) FROM samples WHERE capture = 1) FROM samples",
    "SELECT typeof(value), typeof(coverage), count(*) FROM samples GROUP BY 1, 2",
    "SELECT c.name, s.kind, sum(v.value) FROM samples v JOIN series s ON s.id = v.series"
    " JOIN captures c ON c.id = v.capture GROUP BY 1, 2",
    "SELECT c.name, v.t_ns FROM captures c JOIN samples v ON v.capture = c.id AND v.t_ns < 3e8"
    " ORDER BY v.t_ns, 1",
    "SELECT sum(a.value - b.value) FROM samples a JOIN samples b"
    " ON b.series = a.series AND b.t_ns = a.t_ns - a.dt_ns WHERE a.capture = 2",
    "SELECT count(*), count(b.t_ns), sum(b.value) FROM samples a LEFT JOIN samples b"
    " ON b.capture = 1 AND b.counter = 'context-switches' AND b.cpu = a.cpu AND b.t_ns = a.t_ns"
    " WHERE a.capture = 2",
    "SELECT s.id, count(*) FROM series s LEFT JOIN samples v ON v.series = s.id AND v.cpu = 1"
    " WHERE v.cpu IS NULL GROUP BY 1",
    "SELECT id, (SELECT max(value) FROM samples WHERE series = s.id) FROM series s ORDER BY id",
]


@pytest.mark.parametrize("query", QUERIES)
def test_the_virtual_table_gives_what_the_view_gives(db, query):
    assert own_rows(db, query) == stock_rows(db, query)


def test_readings_are_the_samples_that_have_a_value(db):
    columns = "capture, series, counter, cpu, device, value, typeof(value)"
    expected = stock_rows(db, f"SELECT {columns} FROM samples WHERE value NOT NULL ORDER BY 2, 6")
    assert len(expected) == 2 * (6 * TICKS - 270)
    query = f"SELECT {columns} FROM readings ORDER BY 2, 6"
    assert own_rows(db, query) == stock_rows(db, query) == expected


def test_extreme_values_and_nulls_anywhere_in_a_block_read_back(pmudb):
    cells = ["", "", -2**63, 2**63 - 1, "", -1.5, 1e-30, 1e200, 0, "", ""]
    pmudb.run("import", pmudb.write("edges.csv", "time,counter,value\n" + "".join(
        f"{tick + 1},a,{cell}\n" for tick, cell in enumerate(cells))))
    for source in ("readings", "main.samples WHERE value NOT NULL", "samples WHERE coverage"):
        assert [value for (value,) in own_rows(pmudb, f"SELECT value FROM {source}")] == [
            cell if isinstance(cell, int) else pytest.approx(cell, rel=1e-15, abs=0)
            for cell in cells if cell != ""]


def test_the_virtual_table_is_in_use_and_has_the_samples(db):
    assert "VIRTUAL TABLE" in str(own_rows(db, "EXPLAIN QUERY PLAN SELECT * FROM samples"))
    rows = own_rows(db, "SELECT value FROM samples"
                        " WHERE capture = 2 AND counter = 'context-switches' AND cpu = 1")
    assert [value for (value,) in rows] == LATEST["context-switches", 1, None]


def test_a_live_capture_is_read_and_a_dead_one_is_interrupted(pmudb):
    recorder = pmudb.start("record", "-e", "Linux_meminfo_memfree", "-I", "10ms")
    live = "SELECT state FROM captures WHERE id IN (SELECT capture FROM samples)"
    wait_for(lambda: "recording" in pmudb.run("sql", live, status=None).stdout, "samples")
    recorder.kill()
    recorder.wait()
    assert own_rows(pmudb, live) == [["interrupted"]]
    everything = "SELECT * FROM samples ORDER BY t_ns"
    assert own_rows(pmudb, everything) == stock_rows(pmudb, everything)


@pytest.mark.parametrize("query, cause", [
    ("DELETE FROM stored_mark", "read-only"),
    ("WITH x AS (SELECT 1) UPDATE stored_capture SET name = 'y' RETURNING id", "read-only"),
    ("UPDATE sqlite_master SET sql = ''", "read-only"),
    ("DELETE FROM captures", "read-only"),
    ("-- tidy\n/* up */ insert INTO nothing_here VALUES (1)", "read-only"),
    ("WITH x AS (SELECT 1) UPDATE captures SET name = 'y'", "read-only"),
    ("CREATE TEMP TABLE t (x)", "read-only"),
    ("DROP TABLE samples", "read-only"),
    ("ATTACH 'made.db' AS other", "read-only"),
    ("VACUUM INTO 'made.db'", "read-only"),
    ("COMMIT", "read-only"),
    ("PRAGMA journal_mode = OFF", "not allowed"),
    ("SELECT * FROM pragma_database_list", "not allowed"),
    ("SELECT load_extension('made')", "not allowed"),
    ("SELECT fts3_tokenizer('simple')", "fts3_tokenizer"),
    ("SELECT readfile('samples.csv')", "no such function"),
    ("SELECT 1; SELECT 2", "one statement"),
    ("SELECT 1; DELETE FROM stored_mark", "one statement"),
    (" -- nothing", "empty"),
    ("SELECT ?", "parameter"),
    ("SELECT \"nmae\" FROM captures", "no such column"),
])
def test_refusals(db, service, query, cause):
    assert cause in db.run("sql", query, status=1).stderr
    assert cause in service.get("sql", status=400, q=query)["error"]["message"]
    assert not (db.folder / "made.db").exists()
    assert db.value("SELECT count(*) FROM marks") == 2


def test_the_route_answers_as_the_command_does(db, service):
    query = ("SELECT name, (SELECT sum(value) FROM json_each('[1, 2]')), sqrt(4),"
             " (SELECT count(*) FROM samples) FROM pragma_table_info('marks')")
    assert service.get("sql", q=query) == db.json("sql", query)
    assert service.request("sql", "POST", query).json() == db.json("sql", query)
    download = service.request("sql", q=query, format="csv")
    assert download.text == db.run("sql", "--csv", query).stdout


def test_rows_and_bytes_are_limited(service):
    endless = ENDLESS + "SELECT i FROM n"
    body = service.get("sql", q=endless)
    assert body["truncated"] and body["rows"][-1] == [10000]
    wide = ENDLESS + "SELECT hex(zeroblob(500000)) FROM n"
    body = service.get("sql", q=wide)
    assert body["truncated"] and len(body["rows"]) == 8
    assert service.request("sql", q=endless, format="csv", limit=2).text == "i\n1\n2\n"


@pytest.mark.parametrize("query, cause", [
    (ENDLESS + "SELECT hex(zeroblob(1000000)) || i FROM n ORDER BY 1", "memory limit"),
    ("SELECT zeroblob(900000000)", "size limit"),
])
def test_memory_is_limited(service, query, cause):
    assert cause in service.get("sql", status=400, q=query)["error"]["message"]


def test_time_is_limited_even_inside_one_function(db):
    service = db.serve("--sql-timeout", "300ms")
    one_call = "SELECT instr(hex(zeroblob(4000000)), hex(zeroblob(2000000)) || 'x')"
    queries = [one_call, ENDLESS + "SELECT max(i) FROM n"] * 3
    with concurrent.futures.ThreadPoolExecutor(len(queries)) as pool:
        replies = [pool.submit(service.get, "sql", status=400, q=query) for query in queries]
        assert service.get("captures")["total"] == 2
    assert all("time limit" in reply.result()["error"]["message"] for reply in replies)


def test_the_documented_columns_are_the_views(db):
    documented = re.findall(r"^\| `(\w+)` \| [^|]+ \| (`.+) \|$", PAGE, re.M)
    views = db.sql("SELECT name FROM sqlite_schema WHERE type = 'view'")
    assert sorted(view for view, _ in documented) == sorted(row["name"] for row in views)
    for view, cell in documented:
        columns = [row["name"] for row in db.sql(f"PRAGMA table_info({view})")]
        assert re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", cell)) == columns, view
        assert own_rows(db, f"SELECT count(*) FROM (SELECT * FROM {view} LIMIT 9)")


def by_cpu(counter, data=LATEST):
    return {cpu: values for (name, cpu, _), values in data.items() if name == counter}


def total(counter, data=LATEST, ticks=slice(None), cpus=range(3)):
    return sum(value or 0 for cpu, values in by_cpu(counter, data).items() if cpu in cpus
               for value in values[ticks])


def cookbook_answers():
    """What each question's rows must be, or end with, worked out from the samples."""
    counters = ["context-switches", "page-faults"]
    faults, switches = by_cpu("page-faults"), by_cpu("context-switches")
    per_tick = [sum(values) for values in zip(*faults.values())]

    readings = sorted(value for values in faults.values() for value in values)

    def ratio(second):
        pairs = [(faults[cpu][t], switches[cpu][t]) for cpu in switches
                 for t in range(second * 10 - 10, second * 10) if switches[cpu][t] is not None]
        return sum(a for a, _ in pairs) / sum(b for _, b in pairs)

    def busiest(counter):
        most, cpu = max((total(counter, cpus=[cpu]), cpu) for cpu in range(3))
        return [counter, cpu, most, round(100 * most / total(counter), 1)]

    return {
        "What did this capture count?": [[c, total(c), None, total(c) / 70] for c in counters],
        "How did a ratio change over time?": [[s, ratio(s)] for s in range(11, 71)],
        "How do I left-join a counter that some CPUs lack?": [
            [(t + 1) * STEP, cpu, faults[cpu][t], switches[cpu][t] if cpu < 2 else None]
            for t in range(100) for cpu in range(3)],
        "Which CPU was the busiest?": [busiest(c) for c in counters],
        "What are a counter's percentiles?": [
            [sorted(per_tick)[math.ceil(TICKS * p / 100) - 1] for p in (50, 90, 99, 100)]],
        "What do the values above a threshold add up to?": [
            [cpu, len(high), sum(high)] for cpu in faults
            for high in [[value for value in faults[cpu] if value > 500]]],
        "How are the values spread?": [
            [low, sum(low <= value < low + 100 for value in readings)]
            for low in range(0, 3000, 100)],
        "What is their 99th percentile?": [[readings[math.ceil(len(readings) * 0.99) - 1]]],
        "When were the spikes?": [[(t + 1) / 10, per_tick[t]]
                                  for t in sorted(range(TICKS), key=lambda t: -per_tick[t])[:5]],
        "How do two runs compare, side by side?": [
            [c, total(c, EARLIER), total(c), round(100 * (total(c) / total(c, EARLIER) - 1), 1)]
            for c in counters],
        "What happened between the marks?": [["start", 20, sum(per_tick[100:300])],
                                             ["stop", 40, sum(per_tick[300:])]],
        "Which series were not fully measured?": [["context-switches", 1, None, 270, 0.55],
                                                  ["heat", None, "zone0", 0, 0.75]],
    }


ANSWERS = cookbook_answers()


def ask(db, question):
    rows = stock_rows(db, COOKBOOK[question])
    assert own_rows(db, COOKBOOK[question]) == [pytest.approx(row) for row in rows]
    return rows


@pytest.mark.parametrize("question", ANSWERS)
def test_cookbook(db, question):
    expected = ANSWERS[question]
    rows = [row[-len(expected[0]):] for row in ask(db, question)]
    assert rows == [pytest.approx(row) for row in expected]


def test_the_rest_of_the_cookbook(db):
    overview, meanings, lacking = (ask(db, question) for question in COOKBOOK
                                   if question not in ANSWERS)
    rates = [(0, 0)] + [(end, rate) for end, counter, rate in overview if counter == "page-faults"]
    assert len(rates) > 3
    for (start, _), (end, rate) in zip(rates, rates[1:]):
        ticks = slice(round(start * 10), round(end * 10))
        assert rate == pytest.approx(total("page-faults", ticks=ticks) / (end - start))
    assert meanings[1][:2] == ["page-faults", total("page-faults", ticks=slice(-1, None))]
    assert "page" in meanings[1][2]
    assert ["0x41d03", "Cortex-A53"] in lacking and "0x41d0c" not in json.dumps(lacking)

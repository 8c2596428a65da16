"""Time that no tick covers: how merging makes and fills it, and what views and exports say."""
import contextlib
import itertools
import json
import re
import sqlite3

import pytest

from captures_in import SECOND, load, rows
from harness import ROOT, Pmudb

PAGE = (ROOT / "docs" / "sql.md").read_text()
TENTH = SECOND // 10
# The ticks that three copies of one rolling capture hold. Each counts 100 in 0.1 s.
COPIES = {"first": range(1, 11), "middle": range(31, 41), "last": range(68, 81)}


def csv_of(ticks):
    return "time,counter,cpu,value,dt\n" + "".join(f"{tick / 10},a,0,100,0.1\n" for tick in ticks)


def recipe(question):
    return re.search(rf"### {re.escape(question)}\n.*?```sql\n(.*?)```", PAGE, re.S)[1]


def table(pmudb, query):
    """As the stock shell and pmudb's own SQL both give it."""
    stock = [list(row.values()) for row in pmudb.sql(query)]
    assert pmudb.json("sql", query)["rows"] == [pytest.approx(row) for row in stock]
    return stock


def holes(pmudb):
    return [(start / TENTH, end / TENTH)
            for start, end in table(pmudb, "SELECT from_ns, to_ns FROM holes ORDER BY 1")]


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    paths = {}
    for name, ticks in COPIES.items():
        with Pmudb(tmp_path_factory.mktemp(name)) as board:
            load(board, csv_of(ticks))
        with contextlib.closing(sqlite3.connect(board.db)) as db, db:
            db.execute("UPDATE stored_capture SET uid = 'one', started_ns = 0, kept_from_ns = ?",
                       [(ticks[0] - 1) * TENTH])
            db.execute("UPDATE stored_series SET dropped = ?", [(ticks[0] - 1) * 100])
        paths[name] = board.db
    return paths


def merge(pmudb, path):
    (capture,) = pmudb.json("import", path)["captures"]
    return capture["status"]


@pytest.fixture(scope="module", params=["merged", "in one span"])
def holed(request, copies, tmp_path_factory):
    """Release one merged the copies into one span, as an import of so few ticks does."""
    with Pmudb(tmp_path_factory.mktemp("holed")) as pmudb:
        if request.param == "merged":
            assert [merge(pmudb, copies[name]) for name in ("first", "last")] == [
                "imported", "updated"]
        else:
            load(pmudb, csv_of([*COPIES["first"], *COPIES["last"]]))
        assert pmudb.value("SELECT count(*) FROM span") == (2 if request.param == "merged" else 1)
        yield pmudb


def test_the_views_leave_the_hole_out_of_every_rate(holed):
    assert holes(holed) == [(10, 67)]
    assert table(holed, "SELECT DISTINCT dt_ns FROM samples") == [[TENTH]]
    assert table(holed, "SELECT total, dt_ns, per_second FROM rates") == [[2300, 23 * TENTH, 1000]]
    assert table(holed, "SELECT DISTINCT per_second FROM block_rates") == [[1000]]
    assert table(holed, recipe("What did this capture count?")) == [["a", 2300, None, 1000]]
    overview = table(holed, recipe("What does a long capture look like?"))
    assert {row[-1] for row in overview} == {1000}
    assert table(holed, recipe("Which series were not fully measured?")) == [
        ["a", 0, None, 0, pytest.approx(23 / 80, abs=0.001)]]


@pytest.mark.parametrize("form", ["csv", "sqlite"])
def test_the_hole_survives_an_export_and_import(holed, pmudb, form):
    holed.run("export", "capture", "latest", "--format", form, "-o", pmudb.folder / "out")
    pmudb.run("import", "out")
    assert holes(pmudb) == [(10, 67)]
    assert rows(pmudb, "t_ns, dt_ns, value") == rows(holed, "t_ns, dt_ns, value")


def test_json_and_openmetrics_name_the_hole(holed):
    def export(form):
        return holed.run("export", "capture", "latest", "--format", form).stdout

    assert json.loads(export("json"))["holes"] == [{"from_ns": 10 * TENTH, "to_ns": 67 * TENTH}]
    start = holed.value("SELECT started_ns FROM captures") / SECOND
    lines = export("openmetrics").splitlines()

    def points(family):
        return [(round((float(line.split()[-1]) - start) * 10), int(line.split()[-2]))
                for line in lines if line.startswith(family + "{")]

    assert points("pmudb_hole") == [(10, 1), (67, 0)]
    assert points("pmudb_events_total")[9:13] == [(9, 900), (10, 1000), (67, 1000), (68, 1100)]


@pytest.mark.parametrize("order", itertools.permutations(COPIES), ids="-".join)
def test_copies_merge_to_all_their_ticks_in_any_order(pmudb, copies, order):
    assert [merge(pmudb, copies[name]) for name in order] == ["imported", "updated", "updated"]
    assert [merge(pmudb, copies[name]) for name in order] == ["present"] * 3
    assert rows(pmudb, "t_ns") == [(tick * TENTH,) for tick in itertools.chain(*COPIES.values())]
    assert holes(pmudb) == [(10, 30), (40, 67)]
    assert pmudb.value("SELECT dropped FROM stored_series") == 0
    assert table(pmudb, "SELECT total * 1e9 / (to_ns - from_ns) FROM summaries") == [[1000]] * 3


def test_a_capture_full_of_holes_is_still_stored_in_blocks(pmudb):
    load(pmudb, csv_of(tick for tick in range(1, 4001) if tick % 4))
    assert pmudb.value("SELECT count(*) FROM span") < 3000 / 40
    assert len(holes(pmudb)) == 999
    assert table(pmudb, "SELECT per_second FROM rates") == [[1000]]


def test_a_rate_counts_only_the_time_in_which_its_series_had_a_value(pmudb):
    load(pmudb, "time,counter,value\n" + "".join(
        f"{tick},some,{'' if tick % 3 or 250 < tick < 600 else 6}\n{tick},none,\n"
        for tick in range(1, 701)))
    assert table(pmudb, "SELECT counter, dt_ns / 1e9, per_second FROM rates ORDER BY 1") == [
        ["none", 0, None], ["some", 117, 6]]
    assert holes(pmudb) == []


def test_totals_of_unknown_length_have_no_rate(pmudb):
    load(pmudb, "time,counter,value,dt\n0,a,5,0\n")
    for view in ("rates", "block_rates"):
        assert table(pmudb, f"SELECT total, per_second FROM {view}") == [[5, None]]
    assert table(pmudb, recipe("What did this capture count?")) == [["a", 5, None, None]]
    assert table(pmudb, recipe("Which series were not fully measured?")) == []
    assert holes(pmudb) == []

"""A database of format 1, kept as SQL text, opens whole. Never regenerate format-1.sql."""
import pathlib
import sqlite3

import pytest

from harness import Pmudb

SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY 1, 2"


def restore(pmudb):
    db = sqlite3.connect(pmudb.db)
    db.executescript(pathlib.Path(__file__).with_name("format-1.sql").read_text())
    db.close()


@pytest.fixture(scope="module")
def old(module_pmudb):
    restore(module_pmudb)
    return module_pmudb


def test_its_catalogue_answers_beside_a_fresh_built_in_one(old):
    assert [catalog["name"] for catalog in old.json("catalogs")["catalogs"]] == ["builtin", "acme"]
    core = old.json("events", "0x99001")
    assert [(event["code"], event["name"]) for event in core["events"]] == [
        ("0x01", "Widgets"), ("0x11", "Cycles")]
    assert [option["code"] for option in core["events"][0]["options"]] == ["0x01", "0x101"]
    assert old.json("config", "show", "acme one")["entries"][0]["option"]["name"] == "Far"
    assert old.json("events", "--search", "sprocket")["events"][0]["name"] == "Widgets"


def test_its_sealed_capture_is_whole_in_sql_and_in_queries(old):
    # Tick t, at t seconds, holds t + cpu; CPU 3 has none at tick 2.
    expected = sum(t + cpu for t in range(1, 301) for cpu in range(4)) - 5
    where = "WHERE capture = 1 AND counter = 'cycles'"
    assert old.value(f"SELECT sum(value) FROM samples {where}") == expected
    assert old.value(f"SELECT sum(total) FROM totals {where}") == expected
    for points in (1, 300):
        answer = old.json("query", "1", "-e", "cycles", "--points", points)
        assert sum(answer["series"][0]["values"]) == expected
    assert old.sql(f"SELECT value, coverage FROM samples {where} AND cpu = 3 AND t_ns <= 3e9") == [
        {"value": 4, "coverage": 1}, {"value": None, "coverage": 0}, {"value": 6, "coverage": 0.5}]
    assert old.json("query", "1", "-e", "heat", "--points", 1, "--agg", "max")[
        "series"][0]["values"] == [36.5]
    assert old.sql("SELECT t_ns, text FROM marks") == [{"t_ns": 10**10, "text": "warm"}]


def test_its_killed_recording_keeps_its_open_spans(old):
    capture = old.json("captures", "killed")
    assert capture["state"] == "interrupted"
    assert old.value("SELECT count(value) FROM samples WHERE capture = 2") == capture["ticks"] > 0


def test_it_can_be_written_and_then_has_todays_schema(pmudb, tmp_path):
    restore(pmudb)
    csv = pmudb.write("run.csv", "time,counter,cpu,value\n1,a,0,5\n")
    pmudb.run("import", csv)
    pmudb.run("remove", "capture", "1")
    assert pmudb.value("PRAGMA integrity_check") == "ok"
    assert pmudb.sql("PRAGMA foreign_key_check") == []
    # So an edit to a released migration fails here.
    with Pmudb(tmp_path / "new") as new:
        new.run("import", csv)
        assert pmudb.sql(SCHEMA) == new.sql(SCHEMA)

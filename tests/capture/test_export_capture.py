"""Captures out, and back in; and merging databases."""
import csv
import io
import json
import os
import random
import sqlite3
import subprocess

import pytest

from captures_in import HEADER, SECOND, load, refusal, rows
from harness import Pmudb, need_program, wait_for

TEXTS = ["=1+2", "+1", "-x", "@SUM(A1)", "''=quoted", "'plain", " =padded ",
         'a,"b";c', "two\r\nlines", "\ttab", "back\\slash", "温度"]
EVERYTHING = "t_ns, dt_ns, counter, cpu, device, value, coverage"


def awkward_csv():
    """More than two blocks of uneven ticks, with gaps, reals and awkward text."""
    rng = random.Random(8)
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow("time counter cpu device kind unit value coverage".split())
    for tick in range(1, 601):
        time = f"{tick}.{rng.randrange(SECOND):09}"
        for i, text in enumerate(TEXTS):
            value = rng.choice(["", rng.random(), rng.randrange(2**50), 2**62, 1e-30, 1.234])
            writer.writerow([time, text, i % 3 or "", text, ["delta", "gauge"][i % 2], text, value,
                             rng.choice([1, 1, 0.125, rng.random()])])
    return out.getvalue()


@pytest.fixture(scope="module")
def source(module_pmudb):
    load(module_pmudb, awkward_csv(), "--name", "awkward")
    module_pmudb.run("mark", "awkward", "a </b> mark")
    return module_pmudb


@pytest.fixture
def board(tmp_path_factory):
    """A second database."""
    with Pmudb(tmp_path_factory.mktemp("board")) as instance:
        yield instance


def export(pmudb, form):
    path = pmudb.folder / f"export.{form}"
    path.unlink(missing_ok=True)
    pmudb.run("export", "capture", "latest", "--format", form, "-o", path)
    return path


def described(pmudb, view):
    return [{name: value for name, value in row.items() if name not in ("id", "capture")}
            for row in pmudb.sql(f"SELECT * FROM {view}")]


def test_csv_round_trips_the_samples(source, pmudb):
    pmudb.run("import", "--strict", export(source, "csv"))
    assert rows(pmudb, EVERYTHING) == rows(source, EVERYTHING)
    assert described(pmudb, "series") == described(source, "series")


def test_no_csv_cell_is_a_formula(source):
    with export(source, "csv").open(newline="") as file:
        table = list(csv.DictReader(file))
    assert list(table[0]) == "time counter cpu value device kind unit dt coverage".split()
    cells = {row[column] for row in table for column in ("counter", "device", "unit")}
    assert len(cells) == len(TEXTS)
    assert not [cell for cell in cells if cell.lstrip(" ")[0] in "=+-@\t\r"]


def test_csv_keeps_an_event_and_mode_that_the_counter_does_not_tell(pmudb):
    load(pmudb, "time,counter,value,event,mode\n1,r08,5,INST_RETIRED,user\n")
    assert export(pmudb, "csv").read_text().endswith("\n1,r08,,5,,delta,,1,1,INST_RETIRED,user\n")


def test_json_holds_everything(source):
    document = json.loads(export(source, "json").read_text())
    assert document["name"] == "awkward" and document["marks"][0]["text"] == "a </b> mark"
    exported = {(tick["t_ns"], tick["dt_ns"], series["counter"]): value
                for tick in document["samples"]
                for series, value in zip(document["series"], tick["values"], strict=True)}
    stored = {row[:3]: row[3] for row in rows(source, "t_ns, dt_ns, counter, value")}
    assert exported == pytest.approx(stored, rel=1e-15, abs=0)


def test_sqlite_round_trips_exactly(source, pmudb):
    pmudb.run("import", export(source, "sqlite"))
    assert rows(pmudb, EVERYTHING) == rows(source, EVERYTHING)
    for view in ("captures", "series", "marks"):
        assert described(pmudb, view) == described(source, view)


def test_sqlite_file_stands_alone(pmudb, board, tmp_path_factory):
    pmudb.run("record", "-e", "faults,task-clock", "-I", "10ms", "--", "sleep", "0.1")
    scratch = tmp_path_factory.mktemp("scratch")
    pmudb.run("export", "capture", "latest", "--format", "sqlite", "-o", board.db,
              env={"TMPDIR": str(scratch)})
    assert board.value("PRAGMA journal_mode") == "delete"
    assert board.value("PRAGMA integrity_check") == "ok"
    assert os.listdir(board.folder) == ["pmudb.db"] and not os.listdir(scratch)
    for view in ("captures", "series", "totals"):
        assert described(board, view) == described(pmudb, view)
    assert board.json("report") == pmudb.json("report")


@pytest.mark.parametrize("form", ["csv", "json", "openmetrics"])
def test_the_route_gives_the_same_bytes(source, form):
    reply = source.serve().request("captures/awkward/export", format=form)
    assert reply.status == 200 and reply.body == export(source, form).read_bytes()


def test_the_route_gives_a_database(source, pmudb):
    reply = source.serve().request("captures/awkward/export", format="sqlite")
    assert "awkward.db" in reply.headers["Content-Disposition"]
    pmudb.db.write_bytes(reply.body)
    assert rows(pmudb) == rows(source)


def test_openmetrics_has_running_sums_from_zero(pmudb):
    load(pmudb, "time,counter,cpu,value,kind,dt\n" + "".join(
        f"2024-01-31T13:00:{time}Z,{name},,{value},{kind},{dt}\n"
        for time, dt, *samples in [("01", 1, 5, -1, 40), ("02", 1, "", 3, ""),
                                   ("03", 1, 2, 0, 41), ("03.0005", 0.0005, 1, 0, 42.5)]
        for name, kind, value in zip("abc", ["delta", "delta", "gauge"], samples)))
    lines = export(pmudb, "openmetrics").read_text().splitlines()
    points = [(line.split("{")[0], line.split()[-2], int(line.split()[-1]) % 100)
              for line in lines if not line.startswith("#")]
    assert points == [
        *(("pmudb_events_total", *point) for point in [("0", 0), ("5", 1), ("8", 3)]),
        *(("pmudb_net_change", *point) for point in [("0", 0), ("-1", 1), ("2", 2), ("2", 3)]),
        *(("pmudb_reading", *point) for point in [("40", 1), ("42.5", 3)])]
    assert "# TYPE pmudb_events counter" in lines and lines[-1] == "# EOF"


def test_promtool_reads_awkward_labels(source, tmp_path):
    result = subprocess.run([need_program("promtool"), "tsdb", "create-blocks-from", "openmetrics",
                             export(source, "openmetrics"), tmp_path], capture_output=True)
    assert result.returncode == 0 and os.listdir(tmp_path), result.stderr


def statuses(pmudb, path, *options):
    return [(item["name"], item["status"])
            for item in pmudb.json("import", *options, path)["captures"]]


def test_merging_adds_only_what_is_new(pmudb, board):
    load(pmudb, HEADER + "1,a,,1\n")
    load(board, HEADER + "1,a,,2\n")
    assert statuses(pmudb, board.db) == [("run", "imported")]
    load(board, HEADER + "1,a,,3\n", "--name", "second")
    assert statuses(pmudb, board.db, "--name", "pi") == [("run", "present"),
                                                         ("pi-second", "imported")]
    board.run("mark", "second", "noted later")
    assert statuses(pmudb, board.db) == [("run", "present"), ("pi-second", "updated")]
    assert sorted(status for _, status in statuses(board, pmudb.db)) == [
        "imported", "present", "present"]
    assert sorted(row["total"] for row in pmudb.sql("SELECT total FROM totals")) == [1, 2, 3]
    assert pmudb.value("SELECT text FROM marks") == "noted later"


def test_merging_a_rolling_capture_again_keeps_what_the_board_dropped(pmudb, board):
    recorder = board.start("record", "-e", "task-clock", "-I", "10ms", "--keep", "2s", "--name",
                           "roll", "--", "cat", stdin=subprocess.PIPE)
    wait_for(lambda: any(item["ticks"] for item in board.json("captures")["captures"]))
    assert statuses(pmudb, board.db) == [("roll", "imported")]
    pmudb.run("mark", "roll", "ours")
    early = rows(pmudb)
    wait_for(lambda: board.value("SELECT kept_from_ns FROM captures") > early[0][0])
    recorder.communicate()
    assert statuses(pmudb, board.db) == [("roll", "updated")]
    assert rows(pmudb) == sorted(set(early) | set(rows(board)))
    assert pmudb.value("SELECT state FROM stored_capture") == "complete"
    assert pmudb.value("SELECT text FROM marks") == "ours"
    assert statuses(pmudb, board.db) == [("roll", "present")]


def test_a_damaged_capture_takes_back_the_whole_merge(pmudb, board):
    load(board, HEADER + "1,a,,1\n")
    load(board, HEADER + "1,a,,2\n")
    database = sqlite3.connect(board.db, isolation_level=None)
    database.execute("UPDATE span SET times = x'' WHERE capture = 2")
    database.close()
    assert "damaged" in refusal(pmudb, board.db.read_bytes())


def test_a_foreign_database_or_its_own_is_refused(pmudb):
    database = sqlite3.connect(pmudb.folder / "other.db", isolation_level=None)
    database.execute("CREATE TABLE t (a)")
    database.close()
    assert "not a pmudb database" in pmudb.run("import", "other.db", status=1).stderr
    assert "this is the database" in pmudb.run("import", pmudb.db, status=1).stderr

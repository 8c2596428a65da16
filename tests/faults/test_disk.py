"""A full disk, read-only media and a damaged file."""
import os
import random
import re

import pytest
from evidence import (FILE_COUNTERS, assert_sound, assert_swept, assert_ticks_tile, capture_csv,
                      connect, contents, copy_database, imported_captures, rows, write_catalogue)

from harness import TIMEOUT, Pmudb, wait_for

KB = 1024
FULL = re.compile("the disk is full|No space left on device")
READ_ONLY = re.compile("read-only|Read-only file system|Permission denied")
RECORD = ["record", "-e", FILE_COUNTERS, "-I", "1ms"]
TOTAL = "SELECT sum(value) FROM samples WHERE capture = 1"
READINGS = [("captures", "old"), ("query", "old"), ("report", "old"), ("compare", "old", "old"),
            ("export", "capture", "old"), ("catalogs",), ("events", "0x7f001"), ("sql", TOTAL)]


def assert_refused(pmudb, cause, *args):
    message = pmudb.run(*args, status=1).stderr
    assert cause.search(message), (args, message)


@pytest.fixture(scope="module")
def inputs(module_pmudb):
    module_pmudb.run("import", module_pmudb.write("long.csv", capture_csv(9000)))
    write_catalogue(module_pmudb, "acme", 3000, "other")
    return module_pmudb.folder


@pytest.mark.parametrize("free", [0, 40 * KB, 300 * KB, 900 * KB])
@pytest.mark.parametrize("name", ["long.csv", "pmudb.db", "acme"])
def test_an_import_that_fills_the_disk_changes_nothing(disk, disk_pmudb, earlier, inputs, name,
                                                       free):
    copy_database(earlier, disk_pmudb)
    disk.leave_free(free)
    assert_refused(disk_pmudb, FULL, "import", inputs / name)
    for reading in READINGS:
        disk_pmudb.run(*reading)
    disk.leave_free(50_000 * KB)
    assert contents(disk_pmudb) == contents(earlier)
    assert_swept(disk_pmudb)
    disk_pmudb.run("import", inputs / name)


def test_a_recorder_that_fills_the_disk_keeps_what_it_had(disk, disk_pmudb, earlier):
    copy_database(earlier, disk_pmudb)
    service = disk_pmudb.serve()
    recorder = disk_pmudb.start(*RECORD)
    stored = wait_for(lambda: rows(disk_pmudb, "SELECT ticks FROM captures WHERE id = 2 AND ticks"))
    disk.leave_free(100 * KB)
    assert recorder.wait(TIMEOUT) == 1
    assert re.search("capture 2 ends here: .*the disk is full", recorder.stderr.read())
    capture = service.get("captures/2")
    assert capture["state"] == "interrupted" and capture["ticks"] >= stored[0][0]
    assert service.get("sql", q=TOTAL) == earlier.json("sql", TOTAL)
    assert_sound(disk_pmudb)
    assert_ticks_tile(disk_pmudb, 2)
    assert contents(disk_pmudb) == contents(earlier)


@pytest.mark.parametrize("free", [0, 20 * KB, 100 * KB, 700 * KB])
def test_a_database_that_could_not_be_made_can_be_made_later(disk, disk_pmudb, earlier, free):
    (disk.folder / "other").write_text("a size of 0 would mean no limit")
    disk.leave_free(free)
    assert_refused(disk_pmudb, FULL, "import", earlier.folder / "old.csv")
    disk.leave_free(50_000 * KB)
    disk_pmudb.run("import", earlier.folder / "old.csv")
    assert_swept(disk_pmudb)
    assert imported_captures(disk_pmudb) == imported_captures(earlier)


def test_removal_needs_some_room_and_makes_more(disk, disk_pmudb, earlier, inputs):
    copy_database(earlier, disk_pmudb)
    disk_pmudb.run("import", inputs / "long.csv")
    size = disk_pmudb.db.stat().st_size
    disk.leave_free(0)
    assert_refused(disk_pmudb, FULL, "remove", "capture", "long")
    disk.leave_free(8000 * KB)
    disk_pmudb.run("remove", "capture", "long")
    assert disk_pmudb.db.stat().st_size < size - 500 * KB
    assert contents(disk_pmudb) == contents(earlier)


@pytest.mark.parametrize("args, target", [
    *((["capture", "old", "--format", form], "kept") for form in ("csv", "json", "openmetrics",
                                                                  "sqlite")),
    (["catalog", "acme"], "xml")])
def test_an_export_that_fills_the_disk_leaves_no_part_of_a_file(disk, earlier, args, target):
    (disk.folder / "kept").write_text("an earlier export")
    disk.leave_free(16 * KB)
    assert_refused(earlier, FULL, "export", *args, "-o", disk.folder / target)
    assert {path.name: path.read_text() for path in disk.folder.rglob("*") if path.is_file()} == {
        "kept": "an earlier export"}


def test_a_full_temporary_folder_is_named(disk, earlier):
    (disk.folder / "other").write_text("x")
    disk.leave_free(100 * KB)
    message = earlier.run("export", "capture", "old", "-o", "old.db", status=1,
                          env={"TMPDIR": str(disk.folder)}).stderr
    assert FULL.search(message) and str(disk.folder) in message
    assert os.listdir(disk.folder) == ["other"] and not (earlier.folder / "old.db").exists()


def closed_by_a_writer(pmudb):
    pmudb.run("mark", "old", "here")


def closed_by_a_reader(pmudb):
    pmudb.run("query", "old")


def left_by_a_killed_writer(pmudb):
    recorder = pmudb.start(*RECORD)
    wait_for(lambda: any(capture["state"] == "recording" and capture["ticks"]
                         for capture in pmudb.json("captures")["captures"]))
    recorder.kill()
    recorder.wait()
    assert os.path.getsize(f"{pmudb.db}-wal") > 0


def copied_with_its_log_alone(pmudb):
    left_by_a_killed_writer(pmudb)
    for suffix in ("-shm", "-lock"):
        os.unlink(f"{pmudb.db}{suffix}")


HISTORIES = [closed_by_a_writer, closed_by_a_reader, left_by_a_killed_writer,
             copied_with_its_log_alone]


def assert_answers(pmudb, earlier, history):
    states = ["complete"] if history.__name__.startswith("closed") else ["interrupted", "complete"]
    listing = pmudb.json("captures")["captures"]
    assert [capture["state"] for capture in listing] == states
    assert all(capture["ticks"] > 0 for capture in listing)
    for reading in READINGS:
        pmudb.run(*reading)
    assert pmudb.json("sql", TOTAL) == earlier.json("sql", TOTAL)

    service = pmudb.serve()
    assert service.get("captures")["captures"] == listing
    assert service.get("sql", q=TOTAL) == earlier.json("sql", TOTAL)
    assert service.get("sql", q="SELECT count(*) FROM captures")["rows"] == [[len(states)]]
    assert service.get("captures/old/query") == earlier.json("query", "old")
    for path in ("cpuids/0x7f001/events", "captures/old/export?format=sqlite", "/metrics"):
        assert service.request(path).status == 200


def assert_answers_but_takes_nothing(pmudb, earlier, history):
    files = {path: path.read_bytes() for path in pmudb.db.parent.glob("pmudb.db*")
             if not path.name.endswith("-shm")}
    assert_answers(pmudb, earlier, history)
    for writing in ([*RECORD, "--duration", "10ms"], ["import", "new.csv"], ["mark", "old", "x"],
                    ["remove", "capture", "old"], ["remove", "catalog", "acme"],
                    ["serve", "--listen", "127.0.0.1:0", "--record", "-e", FILE_COUNTERS]):
        assert_refused(pmudb, READ_ONLY, *writing)
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.parametrize("history", HISTORIES)
def test_a_read_only_mount(disk, disk_pmudb, earlier, history):
    copy_database(earlier, disk_pmudb)
    disk_pmudb.write("new.csv", capture_csv(2))
    history(disk_pmudb)
    disk.make_read_only()
    assert_answers_but_takes_nothing(disk_pmudb, earlier, history)


@pytest.mark.parametrize("history", HISTORIES)
def test_a_full_disk_can_be_read(disk, disk_pmudb, earlier, history):
    copy_database(earlier, disk_pmudb)
    history(disk_pmudb)
    disk.leave_free(0)
    assert_answers(disk_pmudb, earlier, history)


@pytest.mark.parametrize("history, locked", [
    *((history, locked) for history in HISTORIES for locked in ("files", "both")),
    (closed_by_a_writer, "folder")])
def test_no_permission_to_write(user_pmudb, earlier, history, locked):
    folder = user_pmudb.write("new.csv", capture_csv(2)).parent / "data"
    folder.mkdir()
    folder.chmod(0o777)
    user_pmudb.db = folder / "pmudb.db"
    copy_database(earlier, user_pmudb)
    history(user_pmudb)
    if locked != "folder":
        for path in folder.iterdir():
            path.chmod(0o444)
    if locked != "files":
        folder.chmod(0o555)
    assert_answers_but_takes_nothing(user_pmudb, earlier, history)

    # Reading must have left nothing that stands in the way once writing is allowed again.
    user_pmudb.close()
    folder.chmod(0o777)
    for path in (user_pmudb.db, *folder.glob("*-lock")):
        path.chmod(0o644)
    user_pmudb.run("mark", "old", "writable again")


def test_no_database_can_be_made_in_a_read_only_folder(user_pmudb):
    path = user_pmudb.write("new.csv", capture_csv(2))
    user_pmudb.folder.chmod(0o555)
    assert_refused(user_pmudb, re.compile("cannot create a database in .*Permission denied"),
                   "import", path)


def pages_of(pmudb, table):
    with connect(pmudb) as db:
        return db.execute("SELECT pgoffset, pgsize FROM dbstat WHERE name = ?", [table]).fetchall()


@pytest.mark.parametrize("filling", ["zeros", "noise"])
@pytest.mark.parametrize("table", ["block", "span", "digest", "stored_series", "stored_capture",
                                   "event", "event_text", "pmu", "sqlite_schema"])
def test_a_damaged_page_gives_an_error_and_never_another_answer(tmp_path, earlier, table, filling):
    with Pmudb(tmp_path / "whole") as whole, Pmudb(tmp_path / "damaged") as damaged:
        copy_database(earlier, whole)
        copy_database(earlier, damaged)
        offset, size = pages_of(whole, table)[-1]
        with damaged.db.open("r+b") as file:
            file.seek(offset)
            file.write(bytes(size) if filling == "zeros" else random.Random(1).randbytes(size))
        before, refusals = damaged.db.read_bytes(), 0
        for reading in [*READINGS, ("query", "old", "--points", 1), ("pmus",), ("events",)]:
            result = damaged.run(*reading, status=None)
            if result.returncode == 0:
                assert result.stdout == whole.run(*reading).stdout, reading
            else:
                assert result.returncode == 1 and "damaged" in result.stderr, (reading, result)
                refusals += 1
        assert refusals > 0 and damaged.db.read_bytes() == before


def test_the_service_reports_damage_and_goes_on(pmudb, earlier):
    copy_database(earlier, pmudb)
    with pmudb.db.open("r+b") as file:
        for offset, size in pages_of(earlier, "block"):
            file.seek(offset)
            file.write(bytes(size))
    service = pmudb.serve()
    for path, query in [("captures/old/query", {}), ("captures/old/export", {}),
                        ("sql", {"q": TOTAL})]:
        assert "damaged" in service.get(path, 500, **query)["error"]["message"]
    assert service.get("cpuids/0x7f001/events") == earlier.json("events", "0x7f001")

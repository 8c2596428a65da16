"""A database's files are removed, moved, copied or replaced, under a writer or after a kill."""
import contextlib
import glob
import os
import shutil
import signal
import sqlite3
import subprocess

import pytest
from evidence import (FILE_COUNTERS, SERVE, assert_sound, assert_swept, capture_csv, connect,
                      copy_database, imported_captures, live_ticks, names, rows, start_recorder,
                      start_stopped)

from harness import TIMEOUT, Pmudb, wait_for


def shell(pmudb, command):
    subprocess.run(command, shell=True, check=True, cwd=pmudb.folder, timeout=TIMEOUT)


def other_file(pmudb, name):
    other = Pmudb(pmudb.folder)
    other.db = pmudb.folder / name
    return other


def assert_gave_up(process, errors, message):
    assert process.wait(TIMEOUT) == 1
    assert f"{message} while in use" in errors()


def kill(process):
    process.kill()
    process.wait()


@pytest.fixture
def pmudb(pmudb, earlier):
    copy_database(earlier, pmudb)
    return pmudb


@pytest.mark.parametrize("command, message, kept", [
    ("rm pmudb.db*", "was removed or moved", None),
    ("rm pmudb.db", "pmudb.db was removed or moved", None),
    ("mv pmudb.db new.db", "pmudb.db was removed or moved", "new.db"),
    ("mkdir new; mv pmudb.db* new", "was removed or moved", "new/pmudb.db"),
    ("rm pmudb.db-wal", "pmudb.db-wal was removed or moved", "pmudb.db"),
    ("rm pmudb.db-shm", "pmudb.db-shm was removed or moved", "pmudb.db"),
    ("rm pmudb.db-lock", "pmudb.db-lock was removed or moved", "pmudb.db"),
    ("rm pmudb.db-*", "was removed or moved", "pmudb.db"),
    (": >x; mv x pmudb.db-lock", "pmudb.db-lock was replaced", "pmudb.db"),
    (": >x; mv x pmudb.db-wal", "pmudb.db-wal was replaced", "pmudb.db"),
])
@pytest.mark.parametrize("writer", ["record", SERVE], ids=["record", "serve"])
def test_a_recorder_stops_and_its_file_keeps_all_that_was_committed(pmudb, earlier, writer, command,
                                                                    message, kept):
    recorder = start_recorder(pmudb, command=writer)
    ticks = live_ticks(pmudb)
    shell(pmudb, command)
    assert_gave_up(recorder, recorder.log.read_text, message)
    if kept:
        survivor = other_file(pmudb, kept)
        assert_swept(survivor)
        assert rows(survivor, f"SELECT state, ticks >= {ticks} FROM captures WHERE id = 2") == [
            ("interrupted", 1)]
        assert imported_captures(survivor) == imported_captures(earlier)
    if kept != "pmudb.db":
        assert not pmudb.db.exists()
        pmudb.run("import", pmudb.write("fresh.csv", capture_csv(3)))
        assert names(pmudb) == ["fresh"]
        assert_sound(pmudb)


def test_a_recorder_notices_between_ticks(pmudb):
    recorder = pmudb.start("record", "-e", FILE_COUNTERS, "-I", "1h")
    wait_for(lambda: len(names(pmudb)) == 2)
    pmudb.db.unlink()
    assert_gave_up(recorder, recorder.stderr.read, "removed or moved")


def test_an_emptied_log_is_noticed(pmudb, earlier):
    recorder = start_recorder(pmudb)
    holder = start_stopped(pmudb, "INSERT INTO stored_mark*", 1, "mark", "old", "x")
    os.truncate(f"{pmudb.db}-wal", 0)
    kill(holder)
    assert_gave_up(recorder, recorder.log.read_text, "pmudb.db-wal was overwritten")
    assert_swept(pmudb)
    assert imported_captures(pmudb) == imported_captures(earlier)


def test_an_import_notices_while_its_input_is_silent(pmudb):
    importer = pmudb.start("import", "-", stdin=subprocess.PIPE)
    with importer.stdin:
        importer.stdin.write(capture_csv(3000))  # more than a pipe holds, so it is reading
        importer.stdin.flush()
        pmudb.db.unlink()
        assert_gave_up(importer, importer.stderr.read, "removed or moved")


def test_an_import_notices_inside_a_transaction(pmudb, earlier):
    path = pmudb.write("long.csv", capture_csv(3000))
    importer = start_stopped(pmudb, "INSERT INTO span*", 1, "import", path)
    shell(pmudb, "mv pmudb.db new.db")
    importer.send_signal(signal.SIGCONT)
    assert_gave_up(importer, importer.stderr.read, "removed or moved")
    assert_swept(other_file(pmudb, "new.db"))
    assert imported_captures(other_file(pmudb, "new.db")) == imported_captures(earlier)


def test_old_and_new_writers_harm_neither_file(pmudb):
    """The old one wakes only once the new one is at work under its name."""
    old = start_recorder(pmudb)
    ticks = live_ticks(pmudb)
    holder = start_stopped(pmudb, "INSERT INTO stored_mark*", 1, "mark", "old", "x")
    old.send_signal(signal.SIGSTOP)
    kill(holder)
    shell(pmudb, "mv pmudb.db moved.db")
    pmudb.run("import", pmudb.write("fresh.csv", capture_csv(3)))
    new = start_recorder(pmudb)
    old.send_signal(signal.SIGCONT)
    assert_gave_up(old, old.log.read_text, "pmudb.db was replaced")
    new.terminate()
    assert new.wait(TIMEOUT) == 0
    assert names(pmudb) == ["live", "fresh"]
    assert_swept(pmudb)
    moved = other_file(pmudb, "moved.db")
    assert_swept(moved)
    assert rows(moved, f"SELECT ticks >= {ticks} FROM captures WHERE id = 2") == [(1,)]


def vacuumed(pmudb, copy):
    with connect(pmudb) as db:
        db.execute("VACUUM INTO ?", [str(copy.db)])


def vacuumed_and_opened(pmudb, copy):
    vacuumed(pmudb, copy)
    copy.run("mark", "nothing", "is written", status=1)


def older(pmudb, copy):
    copy_database(pmudb, copy)
    pmudb.run("import", pmudb.write("later.csv", capture_csv(2000)))


def diverged(pmudb, copy):
    copy_database(pmudb, copy)
    copy.run("import", pmudb.write("other.csv", capture_csv(2000)))


def unrelated(pmudb, copy):
    copy.run("import", pmudb.write("other.csv", capture_csv(2000)))


def identical(pmudb, copy):
    copy_database(pmudb, copy)


COPIES = [vacuumed, vacuumed_and_opened, older, diverged, unrelated]
# A copy of the very bytes that the log began from can be told only by its inode.
RESTORES = [(how, make) for how in ("mv", "cp") for make in COPIES] + [("mv", identical)]


def make_copy(pmudb, make):
    copy = other_file(pmudb, "copy.db")
    make(pmudb, copy)
    expected = imported_captures(copy), names(copy)
    return copy, expected


def assert_holds(pmudb, expected):
    assert (names(pmudb), imported_captures(pmudb)) == expected[::-1]
    assert_swept(pmudb)


@pytest.mark.parametrize("how, make", RESTORES)
@pytest.mark.parametrize("first", [["captures"], ["mark", "1", "x"]], ids=["reader", "writer"])
def test_the_log_of_a_killed_service_is_not_applied_to_a_copy(pmudb, how, make, first):
    _, expected = make_copy(pmudb, make)
    kill(start_recorder(pmudb, command=SERVE))
    log = (pmudb.folder / "pmudb.db-wal").read_bytes()
    shell(pmudb, f"{how} copy.db pmudb.db")
    message = pmudb.run(*first).stderr
    (aside,) = pmudb.folder.glob("pmudb.db-wal.stale-*")
    assert f"is kept as {aside}" in message and aside.read_bytes() == log
    assert_holds(pmudb, expected)


@pytest.mark.parametrize("how, make", RESTORES)
def test_the_log_of_a_running_service_is_not_applied_to_a_copy(pmudb, how, make):
    _, expected = make_copy(pmudb, make)
    service = start_recorder(pmudb, command=SERVE)
    shell(pmudb, f"{how} copy.db pmudb.db")
    pmudb.run("mark", 1, "at once")
    assert service.wait(TIMEOUT) == 1 and "while in use" in service.log.read_text()
    assert_holds(pmudb, expected)
    assert rows(pmudb, "SELECT count(*) FROM marks WHERE text = 'at once'") == [(1,)]


@pytest.mark.parametrize("how", ["mv", "cp"])
def test_a_recorder_takes_its_log_out_of_the_way_of_other_programs(pmudb, how):
    make_copy(pmudb, vacuumed)
    recorder = start_recorder(pmudb)
    shell(pmudb, f"{how} copy.db pmudb.db")
    assert_gave_up(recorder, recorder.log.read_text, {"mv": "replaced", "cp": "overwritten"}[how])
    assert rows(pmudb, "SELECT name FROM captures") == [("old",)]
    assert_sound(pmudb)


@pytest.mark.parametrize("how, make", [("mv", vacuumed), ("mv", diverged), ("cp", vacuumed)])
def test_a_service_that_only_reads_follows_the_new_file(pmudb, how, make):
    _, expected = make_copy(pmudb, make)
    service = pmudb.serve()
    service.get("captures")
    pmudb.run("import", pmudb.write("lost.csv", capture_csv(3)))
    assert service.get("captures")["total"] == 2
    shell(pmudb, f"{how} copy.db pmudb.db")
    if how == "cp":  # until its next request it has that very file open, and writers would wait
        assert service.get("captures")["total"] == 1
    assert_holds(pmudb, expected)
    assert service.get("captures") == pmudb.json("captures")


def test_a_reader_that_cannot_move_the_log_ignores_it(user_pmudb, earlier):
    copy_database(earlier, user_pmudb)
    _, expected = make_copy(user_pmudb, diverged)
    kill(start_recorder(user_pmudb))
    shell(user_pmudb, "mv copy.db pmudb.db")
    user_pmudb.folder.chmod(0o555)
    assert "reading the file alone" in user_pmudb.run("captures").stderr
    assert names(user_pmudb) == expected[1]
    assert "left from another database" in user_pmudb.run("mark", 1, "x", status=1).stderr


def test_a_log_that_was_set_aside_still_fits_its_own_file(pmudb):
    kill(start_recorder(pmudb))
    shell(pmudb, "mv pmudb.db moved.db")
    assert "is kept as" in pmudb.run("import", pmudb.write("fresh.csv", capture_csv(3))).stderr
    shell(pmudb, "mv pmudb.db-wal.stale-* moved.db-wal")
    assert names(other_file(pmudb, "moved.db")) == ["live", "old"]
    assert names(pmudb) == ["fresh"]


@pytest.mark.parametrize("command, name", [
    ("mkdir new; mv pmudb.db* new", "new/pmudb.db"),
    ("mkdir new; cp -a pmudb.db* new", "new/pmudb.db"),
    ("cp pmudb.db new.db; cp pmudb.db-wal new.db-wal", "new.db"),
    ("cp pmudb.db new.db; mv pmudb.db-wal new.db-wal", "new.db"),
    ("mv pmudb.db new.db; cp pmudb.db-wal new.db-wal", "new.db"),
    ("tar cf all.tar pmudb.db*; rm pmudb.db*; tar xf all.tar", "pmudb.db"),
    ("mkdir new; cp pmudb.db* new; rm pmudb.db*; cp $(ls -r new/*) .", "pmudb.db"),
    ("touch pmudb.db; chmod 600 pmudb.db", "pmudb.db"),
])
def test_a_database_that_travels_with_its_log_loses_nothing(pmudb, command, name):
    recorder = start_recorder(pmudb)
    ticks = live_ticks(pmudb)
    kill(recorder)
    shell(pmudb, command)
    moved = other_file(pmudb, name)
    assert moved.run("captures").stderr == ""
    assert rows(moved, f"SELECT ticks >= {ticks} FROM captures WHERE id = 2") == [(1,)]
    assert_swept(moved)


def test_a_file_and_its_log_arrive_beside_a_service(pmudb, tmp_path_factory):
    with Pmudb(tmp_path_factory.mktemp("board")) as board:
        copy_database(pmudb, board)
        kill(start_recorder(board))
    service = pmudb.serve()
    service.get("captures")
    for suffix in ("", "-wal"):
        shutil.move(f"{board.db}{suffix}", f"{pmudb.db}{suffix}")
    assert_swept(pmudb)
    assert names(pmudb) == ["live", "old"]
    assert service.get("captures") == pmudb.json("captures")


def test_a_log_that_another_program_began_is_trusted(pmudb):
    service = pmudb.serve()
    service.get("captures")
    with contextlib.closing(sqlite3.connect(pmudb.db, isolation_level=None)) as db:
        db.executescript("VACUUM; UPDATE stored_capture SET name = 'renamed'")
    assert os.path.getsize(f"{pmudb.db}-wal") > 0
    assert names(pmudb) == ["renamed"]
    assert not glob.glob(f"{pmudb.db}*stale*")


@pytest.mark.parametrize("write", ["UPDATE stored_capture SET name = 'renamed'", "SELECT 1"])
def test_a_log_that_another_program_uses_for_the_earlier_file_is_refused(pmudb, write):
    copy, expected = make_copy(pmudb, diverged)
    content = copy.db.read_bytes()
    with contextlib.closing(sqlite3.connect(pmudb.db, isolation_level=None)) as db:
        db.executescript(f"SELECT * FROM captures; {write}")
        shell(pmudb, "mv copy.db pmudb.db")
        assert "another program seems to use" in pmudb.run("mark", 1, "x", status=1).stderr
        pmudb.run("captures", status=0 if write == "SELECT 1" else 1)
    assert pmudb.db.read_bytes() == content
    shell(pmudb, "rm -f pmudb.db-wal pmudb.db-shm")
    assert_holds(pmudb, expected)

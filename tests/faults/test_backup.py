"""`pmudb backup` and `pmudb restore`, beside other processes and after kills."""
import shutil
import signal

import pytest
from evidence import (SERVE, assert_sound, assert_swept, assert_ticks_tile, capture_csv, connect,
                      contents, copy_database, live_ticks, names, rows, start_recorder,
                      start_stopped, write_catalogue)

from harness import TIMEOUT, Pmudb


@pytest.fixture
def pmudb(pmudb, earlier):
    copy_database(earlier, pmudb)
    return pmudb


@pytest.fixture
def copy(tmp_path):
    """The back-up, alone in its folder."""
    with Pmudb(tmp_path / "backups") as instance:
        yield instance


def files(pmudb):
    return {path.name: path.read_bytes() for path in pmudb.folder.iterdir()}


def move_on(pmudb):
    pmudb.run("import", pmudb.write("later.csv", capture_csv(2000)))
    pmudb.run("import", write_catalogue(pmudb, "acme", 7, "other"))


def damage(pmudb, table):
    with connect(pmudb) as db:
        offset, size = db.execute("SELECT pgoffset, pgsize FROM dbstat WHERE name = ?",
                                  [table]).fetchall()[-1]
    with pmudb.db.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(size))


@pytest.mark.parametrize("killed", [False, True], ids=["running", "killed"])
def test_a_backup_holds_all_that_was_committed(pmudb, earlier, copy, killed):
    service = start_recorder(pmudb, command=SERVE)
    ticks = live_ticks(pmudb)
    if killed:
        service.kill()
        service.wait()
    pmudb.run("backup", copy.db)
    assert rows(copy, f"SELECT ticks >= {ticks} FROM captures WHERE id = 2") == [(1,)]
    assert_sound(copy)
    assert_ticks_tile(copy, 2)
    assert contents(copy) == contents(earlier)
    assert list(files(copy)) == ["pmudb.db"]
    service.terminate()
    assert service.wait(TIMEOUT) == (-9 if killed else 0)


def test_a_backup_does_not_wait_for_a_writer(pmudb, earlier, copy):
    start_stopped(pmudb, "INSERT INTO stored_mark*", 1, "mark", "old", "x")
    pmudb.run("backup", copy.db)
    assert contents(copy) == contents(earlier)


def test_a_backup_is_as_private_as_its_database(pmudb, copy):
    pmudb.db.chmod(0o600)
    pmudb.run("backup", copy.db)
    assert copy.db.stat().st_mode & 0o777 == 0o600


def test_a_backup_refuses_to_do_harm(pmudb, copy):
    for name in ("pmudb.db", "pmudb.db-wal", "backups", "-"):
        assert_sound(pmudb)
        pmudb.run("backup", name, status=2)
    assert "No such file" in pmudb.run("backup", "nowhere/copy.db", status=1).stderr
    pmudb.run("backup", copy.db)
    good = files(copy)
    damage(pmudb, "block")
    assert "damaged" in pmudb.run("backup", copy.db, status=1).stderr
    assert files(copy) == good


@pytest.mark.parametrize("command", [["backup"], ["export", "capture", 1, "-o"]],
                         ids=["backup", "export"])
def test_no_copy_is_put_where_a_log_would_harm_it(pmudb, copy, command):
    copy.db.write_text("earlier")
    (pmudb.folder / "link.db").symlink_to(copy.db)
    for suffix in ("-wal", "-journal"):
        log = copy.write("pmudb.db" + suffix, "log")
        for name in (copy.db, "link.db"):
            assert f"{log} exists" in pmudb.run(*command, name, status=1).stderr
        log.unlink()
    assert files(copy) == {"pmudb.db": b"earlier"}
    assert "part of the database" in pmudb.run(*command, "pmudb.db-journal", status=2).stderr


def test_a_full_disk_keeps_the_earlier_backup(disk, pmudb):
    (disk.folder / "copy.db").write_text("earlier")
    disk.leave_free(100 << 10)
    assert "disk is full" in pmudb.run("backup", disk.folder / "copy.db", status=1).stderr
    assert [path.read_text() for path in disk.folder.iterdir()] == ["earlier"]


def test_a_restore_beside_a_service(pmudb, earlier, copy):
    pmudb.run("backup", copy.db)
    before = files(copy)
    move_on(pmudb)
    service = pmudb.serve()
    assert service.get("cpuids/0x7f001/events") != earlier.json("events", "0x7f001")
    pmudb.run("restore", copy.db)
    assert service.get("cpuids/0x7f001/events") == earlier.json("events", "0x7f001")
    assert service.get("captures") == earlier.json("captures")
    assert contents(pmudb) == contents(earlier) and files(copy) == before
    assert_swept(pmudb)


def test_a_restore_refuses_beside_a_recorder_and_works_after_its_kill(pmudb, earlier, copy):
    service = start_recorder(pmudb, command=SERVE)
    pmudb.run("backup", copy.db)
    move_on(pmudb)
    assert "capture 2 is being written" in pmudb.run("restore", copy.db, status=1).stderr
    assert service.poll() is None and names(pmudb) == ["later", "live", "old"]
    service.kill()
    service.wait()
    pmudb.run("restore", copy.db)
    assert rows(pmudb, "SELECT state FROM captures ORDER BY id") == [("complete",),
                                                                     ("interrupted",)]
    assert contents(pmudb) == contents(earlier)
    assert_swept(pmudb)


@pytest.mark.parametrize("phase, moment, is_restored", [
    ("SELECT generation FROM catalog_state", 30, False),
    ("UPDATE catalog_state SET generation = max*", 1, True),
    ("checkpoint", 3, True), ("checkpoint", 40, True)])
def test_a_killed_restore_happened_wholly_or_not_at_all(pmudb, earlier, copy, phase, moment,
                                                        is_restored):
    with connect(pmudb) as db:
        db.execute("VACUUM INTO ?", [str(copy.db)])
    move_on(pmudb)
    before = contents(pmudb)
    restore = start_stopped(pmudb, phase, moment, "restore", copy.db)
    restore.kill()
    restore.wait()
    assert pmudb.run("captures").stderr == ""
    assert contents(pmudb) == (contents(earlier) if is_restored else before)
    assert_swept(pmudb)


def test_no_writer_waits_to_use_an_id_that_a_restore_gives_to_another_capture(pmudb, copy):
    copy.run("import", copy.write("other.csv", capture_csv(3)))
    restore = start_stopped(pmudb, "SELECT generation FROM catalog_state", 30, "restore", copy.db)
    for command in (["remove", "capture", "old"], ["mark", "old", "x"]):
        assert "is being restored" in pmudb.run(*command, status=1).stderr
    restore.send_signal(signal.SIGCONT)
    assert restore.wait(TIMEOUT) == 0
    assert names(pmudb) == ["other"] and rows(pmudb, "SELECT * FROM marks") == []


def test_a_restore_mends_a_damaged_or_missing_database(pmudb, earlier, copy):
    pmudb.run("backup", copy.db)
    damage(pmudb, "stored_capture")
    pmudb.run("restore", copy.db)
    assert contents(pmudb) == contents(earlier)
    pmudb.db.write_text("something else")
    assert "move that file away" in pmudb.run("restore", copy.db, status=1).stderr
    assert pmudb.db.read_text() == "something else"
    pmudb.db.unlink()
    pmudb.run("restore", copy.db)
    assert contents(pmudb) == contents(earlier)
    assert_swept(pmudb)


def test_a_bad_backup_is_refused(pmudb, earlier, copy):
    move_on(pmudb)
    before = contents(pmudb)
    copy_database(earlier, copy)
    whole = copy.db.read_bytes()
    pmudb.write("cut.db", whole[:len(whole) // 2])
    pmudb.write("empty.db", "")
    shutil.copy(pmudb.folder / "later.csv", pmudb.folder / "text.db")
    damage(copy, "block")
    for name, cause in [(copy.db, "damaged"), ("cut.db", "truncated"), ("empty.db", "empty"),
                        ("text.db", "not a pmudb database"), ("missing.db", "No such file"),
                        ("pmudb.db", "the database itself")]:
        result = pmudb.run("restore", name, status=None)
        assert result.returncode in (1, 2) and cause in result.stderr
    assert contents(pmudb) == before

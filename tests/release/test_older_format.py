"""A file in an older format reads as if it were migrated, and a reader harms no older pmudb.

The tables and views are found in the schema, so a new one is tested without being named here.
"""
import contextlib
import os
import shutil
import sqlite3
import tempfile

import pytest

from harness import BINARY, NOBODY, Pmudb, need_root
from replay import HERE, add_inputs, database_bytes, restore, write_to

RELEASE = HERE / "1.0.0"
# Releases of SQLite write a real with different numbers of digits.
LENGTH = """total(length(iif(typeof("{0}") = 'real', printf('%.9e', "{0}"), "{0}")))"""
OBJECTS = ("SELECT name, type FROM pragma_table_list WHERE schema = 'main'"
           " AND type <> 'shadow' AND name NOT GLOB 'sqlite_*'")
SOME_READINGS = "SELECT count(*), total(value) FROM readings WHERE counter = 'page-faults'"


def version(pmudb):
    return pmudb.value("PRAGMA user_version")


@contextlib.contextmanager
def held_open(pmudb):
    """As by an older pmudb that records or serves."""
    with contextlib.closing(sqlite3.connect(pmudb.db, isolation_level=None)) as db:
        db.execute("SELECT count(*) FROM captures").fetchall()
        yield db


@pytest.fixture
def old(pmudb):
    restore(RELEASE, pmudb.db)
    add_inputs(pmudb)
    return pmudb


@pytest.fixture(scope="module")
def migrated(module_pmudb):
    """By the migrations alone, with no refresh of the catalogue and no recovery."""
    restore(RELEASE, module_pmudb.db)
    with contextlib.closing(sqlite3.connect(module_pmudb.db)) as db:
        for path in sorted((HERE.parents[1] / "schema/migrations").glob("*.sql")):
            if not path.name.startswith("001-"):
                db.executescript(path.read_text())
    return module_pmudb


@pytest.mark.bulk
def test_every_table_and_view_reads_as_after_the_migration(old, migrated):
    released = {row["name"] for row in old.sql(OBJECTS)}
    objects = migrated.sql(OBJECTS)
    assert "readings" in {row["name"] for row in objects} - released
    with held_open(old):
        service = old.serve("--sql-timeout", "100s")
        for name, kind in (row.values() for row in objects):
            columns = [row["name"] for row in migrated.sql(f"PRAGMA table_xinfo({name})")
                       if row["hidden"] != 1]
            assert service.get("sql", q=f"SELECT * FROM {name} LIMIT 1")["columns"] == columns
            # What a migration works out for a private column is only ever a short cut.
            sums = [LENGTH.format(column) for column in columns
                    if kind == "view" and (name, column) != ("captures", "state")]
            query = f"SELECT {', '.join(['count(*)', *sums])} FROM {name}"
            (expected,) = migrated.sql(query)
            assert service.get("sql", q=query)["rows"] == [list(expected.values())], name
    assert old.db.read_bytes() == database_bytes(RELEASE)


@pytest.mark.parametrize("file_mode, folder_mode, is_own", [
    (0o444, 0o755, True), (0o644, 0o555, True), (0o444, 0o555, True), (0o644, 0o755, False)])
def test_one_that_cannot_be_written_is_read_served_exported_and_imported(
        migrated, file_mode, folder_mode, is_own):
    if not is_own:
        need_root()
    user = NOBODY if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as top, Pmudb(top, shutil.copy(BINARY, top), user) as pmudb:
        pmudb.db = pmudb.folder / "media" / "pmudb.db"
        pmudb.db.parent.mkdir()
        restore(RELEASE, pmudb.db)
        pmudb.db.chmod(file_mode)
        pmudb.db.parent.chmod(folder_mode)
        for path in [top, *[pmudb.db, pmudb.db.parent] * is_own] if user else []:
            os.chown(path, user, user)

        expected = [list(row.values()) for row in migrated.sql(SOME_READINGS)]
        assert expected[0][0] > 0
        assert pmudb.json("sql", SOME_READINGS)["rows"] == [pytest.approx(expected[0])]
        assert pmudb.serve().get("captures/small")["name"] == "small"
        pmudb.run("export", "capture", "small", "--format", "sqlite", "-o", "small.db")
        pmudb.run("import", "--db", "all.db", "small.db")
        pmudb.run("import", "--db", "all.db", pmudb.db)
        assert pmudb.json("sql", "--db", "all.db", SOME_READINGS)["rows"] == [
            pytest.approx(expected[0])]
        assert pmudb.db.read_bytes() == database_bytes(RELEASE)


def test_a_reader_migrates_only_a_file_that_nothing_else_has_open(old):
    with held_open(old):
        assert old.json("captures", "killed")["state"] == "interrupted"
        assert version(old) == 1
    old.run("captures")
    assert version(old) == 2


def test_it_is_backed_up_and_restored_without_being_changed(old, migrated):
    old.run("backup", "copy.db")
    copy = (old.folder / "copy.db").read_bytes()
    old.run("import", "--db", "new.db", "small.csv")
    old.run("restore", "--db", "new.db", "copy.db")
    assert old.db.read_bytes() == database_bytes(RELEASE)
    assert (old.folder / "copy.db").read_bytes() == copy and not list(old.folder.glob("*.part*"))
    old.db = old.folder / "new.db"
    assert version(old) == 2
    assert old.sql(SOME_READINGS) == migrated.sql(SOME_READINGS)


def test_a_service_follows_a_migration_beside_it(old):
    with held_open(old):
        service = old.serve()
    before = service.get("captures")["total"]
    assert version(old) == 1
    old.run("import", "small.csv")
    assert version(old) == 2
    assert service.get("captures")["total"] == before + 1


def test_spans_that_an_older_recorder_adds_after_the_migration_are_read_right(old):
    write_to(old)
    views = "SELECT * FROM rates ORDER BY series", "SELECT * FROM holes ORDER BY 1, 2"
    expected = [old.sql(view) for view in views]
    with held_open(old) as db:
        assert db.execute("UPDATE span SET unbroken = 0 WHERE unbroken").rowcount > 0
    assert [old.sql(view) for view in views] == expected

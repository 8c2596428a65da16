"""kill -9, a full disk and a long capture, while a file of release one is migrated."""
import pytest
from evidence import assert_sound, assert_swept, connect, digest, rows
from test_disk import FULL, KB, assert_refused
from test_kill import CHECKPOINT, Trials
from test_limits import capped

from replay import HERE, restore

MIGRATING = "*ALTER TABLE*"
VIEWS = ["samples WHERE t_ns < 5e9", "totals", "summaries", "marks", "series"]


def held(pmudb):
    return [digest(rows(pmudb, f"SELECT * FROM {view} ORDER BY 1, 2, 3")) for view in VIEWS]


def test_a_killed_migration_loses_nothing(tmp_path, pmudb):
    restore(HERE / "1.0.0", pmudb.db)
    before = held(pmudb)
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    old_schema = rows(pmudb, schema)

    def check(killed, _):
        ((version,),) = rows(killed, "PRAGMA user_version")
        assert (rows(killed, schema) == old_schema) == (version == 1)
        assert_sound(killed)
        assert held(killed) == before
        killed.run("captures")
        assert rows(killed, "PRAGMA user_version") == [(2,)]
        assert held(killed) == before
        assert_swept(killed)
        return version

    outcomes = Trials(tmp_path / "trials", pmudb, ["captures"]).run(
        {MIGRATING: 6, CHECKPOINT: 3}, check)
    assert outcomes >= {(MIGRATING, 1), (MIGRATING, 2), (CHECKPOINT, 2)}


@pytest.mark.parametrize("free", [0, 100 * KB])
def test_a_file_that_has_no_room_to_be_migrated_is_still_read(disk, disk_pmudb, free):
    restore(HERE / "1.0.0", disk_pmudb.db)
    before = held(disk_pmudb)
    disk.leave_free(free)
    report = disk_pmudb.json("report", "small")
    assert disk_pmudb.json("sql", "SELECT count(*) FROM hits")["rows"] == [[0]]
    assert_refused(disk_pmudb, FULL, "label", "small", "k=v")
    disk.leave_free(50_000 * KB)
    assert rows(disk_pmudb, "PRAGMA user_version") == [(1,)] and held(disk_pmudb) == before
    assert disk_pmudb.json("report", "small") == report
    assert rows(disk_pmudb, "PRAGMA user_version") == [(2,)] and held(disk_pmudb) == before
    assert_swept(disk_pmudb)


def test_a_long_capture_is_migrated_under_a_cap_on_memory_and_time(pmudb):
    """Only its ticks are made up, since the migration reads nothing else of it."""
    restore(HERE / "1.0.0", pmudb.db)
    with connect(pmudb, "rw") as db:
        db.executescript("""
            CREATE TEMP TABLE made AS
                WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 255999)
                SELECT 1000000000000000 + i * 10 AS t_ns, 100000 + i / 256 AS span, i % 256 AS pos
                FROM n;
            INSERT INTO tick SELECT 1, t_ns, iif(span = 100500 AND pos = 9, 4, 10), span, pos
                FROM made;
            INSERT INTO span SELECT span, 1, t_ns - 2560, t_ns, 256, 1, x'' FROM made
                WHERE pos = 255""")
    pmudb.run("label", 1, "k=v", preexec_fn=capped)
    assert rows(pmudb, "SELECT id FROM span WHERE id >= 100000 AND NOT unbroken") == [(100500,)]

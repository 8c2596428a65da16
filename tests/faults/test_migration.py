"""kill -9 while a file of release one is migrated."""
from evidence import assert_sound, assert_swept, digest, rows
from test_kill import CHECKPOINT, Trials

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

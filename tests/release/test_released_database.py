"""A database that a release wrote opens whole. Never regenerate one."""
import csv
import functools
import io

import pytest

from bodies import number_or_text
from contents import long_samples
from harness import Pmudb
from replay import FORMAT, RELEASES, add_inputs, database_bytes, release_format, restore, write_to

SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY 1, 2"


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def old(pmudb, release):
    restore(release, pmudb.db)
    add_inputs(pmudb)
    return pmudb


def test_every_format_is_frozen():
    assert {release_format(release) for release in RELEASES} == set(range(1, FORMAT + 1))


def test_every_sample_of_the_long_capture_is_the_one_that_was_imported(old):
    write_to(old)
    header, *rows = csv.reader(io.StringIO(old.run("export", "capture", "long").stdout))
    columns = [*map(header.index, ("time", "counter", "cpu", "device", "value", "coverage"))]
    cell = functools.cache(lambda text: number_or_text(text) if text else None)
    expected = list(long_samples())
    for row, sample in zip(rows, expected, strict=True):
        assert tuple([cell(row[column]) for column in columns]) == sample

    faults = sum(value or 0 for _, counter, _, _, value, _ in expected if counter == "page-faults")
    where = "JOIN captures c ON c.id = capture WHERE c.name = 'long' AND counter = 'page-faults'"
    assert old.value(f"SELECT sum(value) FROM samples {where}") == faults
    assert old.value(f"SELECT sum(total) FROM totals {where}") == faults
    for points in (1, 9000):
        (series,) = old.json("query", "long", "-e", "page-faults", "--points", points)["series"]
        assert sum(value or 0 for value in series["values"]) == faults


def test_it_uses_every_level_of_storage(old):
    assert old.value("SELECT max(n) FROM (SELECT count(*) AS n FROM chapter GROUP BY capture)") > 1
    for rows in ("span WHERE NOT sealed", "block WHERE parts > 1", "digest WHERE parts > 1",
                 "block WHERE coverage NOT NULL", "stored_series WHERE dropped > 0",
                 "captures WHERE state = 'recording'", "catalogs WHERE name = 'builtin'"):
        assert old.value(f"SELECT count(*) FROM {rows}") > 0, rows


def test_from_format_2_it_has_rows_in_every_table_of_a_capture(pmudb):
    restore(RELEASES[-1], pmudb.db)
    tables = pmudb.sql("SELECT t.name FROM sqlite_master t, pragma_foreign_key_list(t.name) k "
                       "WHERE t.type = 'table' AND k.\"table\" = 'stored_capture'")
    assert len(tables) > 5
    for name in ("hits", "stacks", "lost_hits", "task_samples", *(row["name"] for row in tables)):
        assert pmudb.value(f"SELECT count(*) FROM {name}") > 0, name


def test_its_killed_recording_keeps_its_open_spans(old):
    ticks = old.value("SELECT ticks FROM captures WHERE name = 'killed'")
    write_to(old)
    capture = old.json("captures", "killed")
    assert (capture["state"], capture["ticks"]) == ("interrupted", ticks)
    assert old.value(f"SELECT count(value) FROM samples WHERE capture = {capture['id']} "
                     "AND counter = 'Linux_meminfo_memfree'") == ticks


def test_it_can_be_merged_into_a_new_database_untouched(old, release, tmp_path):
    totals = ("SELECT uid, counter, cpu, device, total, min, max, n FROM totals "
              "JOIN captures c ON c.id = capture ORDER BY 1, 2, 3, 4")
    with Pmudb(tmp_path / "new") as new:
        new.run("import", old.db)
        assert new.sql(totals) == old.sql(totals) != []
    assert old.db.read_bytes() == database_bytes(release)


def test_it_can_be_written_and_then_has_todays_schema_and_built_in_catalogue(old, tmp_path):
    old.run("import", "small.csv")
    old.run("remove", "capture", "long")
    assert old.value("PRAGMA integrity_check") == "ok"
    assert old.sql("PRAGMA foreign_key_check") == []
    with Pmudb(tmp_path / "new") as new:
        new.run("import", old.folder / "small.csv")
        # So an edit to a released migration fails here.
        assert old.sql(SCHEMA) == new.sql(SCHEMA)
        assert old.value("PRAGMA user_version") == new.value("PRAGMA user_version")
        assert old.json("events", "cortex-a53") == new.json("events", "cortex-a53")

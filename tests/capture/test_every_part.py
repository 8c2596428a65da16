"""Each part of a capture, along each path that moves or drops one.

The views and tables are found in the schema, so a new part is tested without being named here.
"""
import contextlib
import gzip
import json
import sqlite3

import pytest

from machine import need_counting

SCRIPT = ('for mark in one two three; do i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done;'
          ' "$0" mark latest $mark; done')
HOUR = 3600 * 10**9
# A copy numbers these anew.
IDS = {"capture", "id", "series", "task", "stack"}
# The catalogue remembers the cores that it has met.
LASTING = {"recorded_cpuid", "merged_core", "merged_event", "sqlite_sequence"}
WITH_CAPTURE = ("SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c"
                " WHERE t.type = 'view' AND c.name = 'capture'")
SUMS = ["SELECT sum(value) FROM samples WHERE counter = 'page-faults'",
        "SELECT sum(value) FROM task_samples WHERE counter = 'page-faults'",
        "SELECT sum(weight) FROM hits"]


def rows(pmudb, query, *values):
    with contextlib.closing(sqlite3.connect(pmudb.db, 60)) as db, db:
        return db.execute(query, values).fetchall()


def parts(pmudb):
    """What every view has of the newest capture, in a form to compare between databases."""
    seen = {}
    with contextlib.closing(sqlite3.connect(pmudb.db, 60)) as db:
        for (view,) in db.execute(WITH_CAPTURE).fetchall():
            columns = {row[1] for row in db.execute(f"PRAGMA table_info({view})")} - IDS
            # Where blocks begin is the writer's choice.
            if not {"from_ns", "total"} <= columns and "span" not in columns:
                seen[view] = sorted(map(repr, db.execute(
                    f"SELECT [{'], ['.join(sorted(columns))}] FROM {view}"
                    " WHERE capture = (SELECT max(id) FROM captures)")))
    return seen


def stored_rows(pmudb):
    with contextlib.closing(sqlite3.connect(pmudb.db, 60)) as db:
        return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone() for (table,) in
                db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
                if table not in LASTING}


@pytest.fixture(scope="module")
def whole(module_pmudb):
    """A real recording that has every part. Its clock is then made to have jumped, and a loss."""
    need_counting()
    module_pmudb.run("record", "--name", "whole", "--label", "k=v", "-e", "page-faults", "-I",
                     "10ms", "--sample", "cpu-clock", "--stacks", "fp", "--", "sh", "-c", SCRIPT,
                     module_pmudb.binary)
    rows(module_pmudb, "INSERT INTO stored_anchor SELECT 1, t_ns, ? FROM marks WHERE text = 'one'",
         HOUR)
    rows(module_pmudb, "INSERT OR IGNORE INTO hit_loss VALUES (1, 10000000, 0, 3, 1)")
    seen = parts(module_pmudb)
    assert {view for view in seen if not seen[view]} <= {"holes", "constants"}
    assert {"samples", "marks", "task_samples", "hits", "stacks", "labels", "facts"} < set(seen)
    return module_pmudb


@pytest.fixture
def other(pmudb):
    """A database in which a copy gets other ids."""
    pmudb.run("import", pmudb.write("first.folded", "main;leaf 1\n"))
    return pmudb


def test_an_export_an_import_and_a_restore_carry_all_of_it(whole, other):
    expected = parts(whole)
    whole.run("export", "capture", "whole", "-o", other.folder / "whole.db")
    for status in ("imported", "present"):
        assert other.json("import", "whole.db")["captures"][0]["status"] == status
        assert parts(other) == expected
    other.run("backup", "copy.db")
    other.run("remove", "capture", "whole")
    other.run("restore", "copy.db")
    assert parts(other) == expected


@pytest.mark.parametrize("expires", [False, True])
def test_removal_leaves_no_row_behind(whole, other, expires):
    before = stored_rows(other)
    other.run("import", whole.db)
    if expires:
        rows(other, "UPDATE stored_capture SET started_ns = started_ns - 2 * ?", HOUR)
        other.run("record", "--name", "whole", "--expire", "1s", "-e", "page-faults", "--", "true")
    other.run("remove", "capture", "whole")
    assert stored_rows(other) == before


def test_the_services_sql_and_the_json_export_have_all_of_it(whole):
    service = whole.serve("--sql-timeout", "100s")
    for (view,) in rows(whole, WITH_CAPTURE):
        query = f"SELECT count(*) FROM {view}"
        assert service.get("sql", q=query)["rows"] == [list(*rows(whole, query))], view
    service.stop()
    export = json.loads(whole.run("export", "capture", "whole", "--json").stdout)
    for part in ("marks", "tasks", "hits", "labels", "facts", "lost_hits"):
        assert [(len(export[part]),)] == rows(whole, f"SELECT count(*) FROM {part}"), part
    assert [anchor["shift_ns"] for anchor in export["anchors"]] == [HOUR]


def test_marks_and_the_wall_clock_bound_every_answer_alike(whole):
    (after, until), = rows(whole, "SELECT min(t_ns), max(t_ns) FROM marks WHERE text <> 'one'")
    faults, of_tasks, weight = (
        rows(whole, f"{query} {'AND' if 'WHERE' in query else 'WHERE'} t_ns > ? AND t_ns <= ?",
             after, until)[0][0] for query in SUMS)
    assert faults == of_tasks > 0
    ((start,),) = rows(whole, "SELECT started_ns + ? FROM captures", HOUR)
    dates = [rows(whole, "SELECT strftime('%Y-%m-%dT%H:%M:%S', ?, 'unixepoch')", ns // 10**9)[0][0]
             + f".{ns % 10**9:09}Z" for ns in (start + after, start + until)]
    for first, last in (("two", "three"), dates):
        bounds = ("--from", first, "--to", last)
        assert whole.json("report", *bounds)["counters"][0]["total"] == faults
        for subject in ((), ("--timeline", "whole")):
            assert sum(filter(None, whole.json("query", *subject, *bounds)["series"][0]["values"])
                       ) == faults
            assert whole.json("top", *subject, *bounds)["all"]["totals"]["page-faults"] == faults
        assert whole.json("profile", *bounds)["weight"] == weight
        folded = whole.run("export", "capture", "whole", "--format", "folded", *bounds).stdout
        assert sum(int(line.split()[-1]) for line in folded.splitlines()) == weight
        pprof = whole.run("export", "capture", "whole", "--format", "pprof", *bounds, text=False)
        assert b"\x48" + varint(start + after) in gzip.decompress(pprof.stdout)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def test_metrics_are_listed_alike_everywhere(pmudb):
    need_counting()
    pmudb.run("record", "--tasks", "-e", "task-clock", "--sample", "task-clock", "--", "true")
    for command in ("top", "profile", "compare 1 1", "record --dry-run"):
        pmudb.run(*command.split(), "-M", "cpus_utilised, CPUS_UTILISED")
        assert "a name is missing" in pmudb.run(*command.split(), "-M", "ipc,", status=2).stderr


def test_a_profile_tells_of_a_hole_in_its_range(pmudb):
    pmudb.run("import", pmudb.write("run.txt", "".join(
        f"app 1/1 [000] {100 + n / 100:.6f}: 7 cycles:\n\t1f work+0x1 (/bin/app)\n\n"
        for n in range(1001))))
    rows(pmudb, "DELETE FROM span WHERE from_ns > 0 AND to_ns < 6e9")
    ((begin, end),) = rows(pmudb, "SELECT from_ns, to_ns FROM holes")
    assert f"the capture has holes: {(end - begin) / 1e9} s are missing from the weights" in \
        pmudb.json("profile")["notes"]
    assert pmudb.json("profile", "--to", "1s")["notes"] == []

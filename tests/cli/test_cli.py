"""What every command shares: help, options, exit status and which files it accepts."""
import re
import sqlite3

import pytest

from harness import ROOT


def command_names(pmudb):
    return re.findall(r"^  ([a-z]+) ", pmudb.run("--help").stdout, re.M)


def test_every_command_has_help_and_is_in_the_manual(pmudb):
    cells = re.findall(r"^\| (`[^|]+)", (ROOT / "docs/commands.md").read_text(), re.M)
    listed = re.findall(r"`([a-z]+)`", "".join(cells))
    assert set(command_names(pmudb)) == set(listed) >= {"import", "record", "serve"}
    for name in command_names(pmudb):
        assert pmudb.run(name, "--help").stdout.startswith(f"Usage: pmudb {name}")
    assert not pmudb.db.exists()


def test_version_gives_the_format_too(pmudb):
    text = pmudb.run("--version").stdout
    assert re.fullmatch(r"pmudb \d+\.\d+\.\d+ \(database format 2\)\n", text)


@pytest.mark.parametrize("args, message", [
    (["recrod"], "Did you mean record?"),
    (["cata"], "Did you mean catalogs?"),
    (["record", "--durration-s", "1"], "Did you mean --duration?"),
    (["events", "--serach", "x"], "Did you mean --search?"),
    (["events", "--sea", "x"], "unknown option '--sea'"),
    (["events", "--search"], "--search needs a value"),
    (["import", "--strict=yes", "x"], "--strict takes no value"),
    (["diff", "a"], "missing argument"),
    (["catalogs", "extra"], "unexpected argument 'extra'"),
    (["remove", "thing", "x"], "expected 'capture' or 'catalog'"),
    (["query", "--json", "--csv"], "not both csv and json"),
    (["sql", "--csv", "--format", "table", "SELECT 1"], "not both table and csv"),
    (["export", "capture", "1", "--json", "--format", "csv"], "not both csv and json"),
    (["serve", "-e", "cycles"], "needs --record"),
])
def test_wrong_usage_exits_with_2(pmudb, args, message):
    result = pmudb.run(*args, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_the_database_is_the_option_then_the_variable_then_the_default(pmudb):
    csv = pmudb.write("in/run.csv", "time,counter,cpu,value\n1,a,0,5\n")
    pmudb.run("import", csv, "--db", "option.db", env={"PMUDB_DB": "unused.db"})
    pmudb.run("--db", "before.db", "import", csv)
    pmudb.run("import", csv, env={"PMUDB_DB": "variable.db"})
    pmudb.run("import", csv, env={"PMUDB_DB": ""})
    assert sorted(path.name for path in pmudb.folder.glob("*.db")) == [
        "before.db", "option.db", "pmudb.db", "variable.db"]


def test_a_new_database_is_stamped_and_in_wal_mode(pmudb):
    pmudb.serve().stop()
    assert pmudb.value("PRAGMA application_id") == int.from_bytes(b"PMUD", "big")
    assert pmudb.value("PRAGMA user_version") == 2
    assert pmudb.value("PRAGMA journal_mode") == "wal"
    assert pmudb.value("PRAGMA page_size") == 16384


def test_several_processes_can_create_one_database_at_once(pmudb):
    csv = pmudb.write("run.csv", "time,counter,cpu,value\n1,a,0,5\n")
    imports = [pmudb.start("import", csv) for _ in range(8)]
    assert [process.communicate()[1] for process in imports] == [""] * 8
    assert pmudb.value("SELECT sum(total) FROM totals") == 40


def foreign_sqlite(pmudb):
    db = sqlite3.connect(pmudb.db)
    db.executescript("CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine')")
    db.close()


def newer_format(pmudb):
    pmudb.serve().stop()
    db = sqlite3.connect(pmudb.db)
    db.execute("PRAGMA user_version = 3")
    db.close()


def truncated(pmudb):
    pmudb.serve().stop()
    pmudb.db.write_bytes(pmudb.db.read_bytes()[:100000])


@pytest.mark.parametrize("make, message", [
    (lambda pmudb: pmudb.db.write_text("my notes\n" * 100), "not a pmudb database"),
    (lambda pmudb: pmudb.db.write_text("x"), "not a pmudb database"),
    (foreign_sqlite, "not a pmudb database"),
    (newer_format, "written by a newer pmudb"),
    (truncated, "damaged or truncated"),
])
def test_a_file_that_is_not_ours_is_refused_untouched(pmudb, make, message):
    make(pmudb)
    csv = pmudb.write("run.csv", "time,counter,cpu,value\n1,a,0,5\n")
    before = pmudb.db.read_bytes()
    for args in (["catalogs"], ["captures"], ["import", csv], ["sql", "SELECT 1"],
                 ["record", "--duration", "100ms"], ["serve", "--listen", "127.0.0.1:0"],
                 ["remove", "capture", "1"]):
        assert message in pmudb.run(*args, status=1).stderr, args
    assert pmudb.db.read_bytes() == before


CSV = "time,counter,cpu,value\n1,a,0,1\n1,a,1,2\n1,b,0,4\n"


def test_the_commands_on_captures_choose_series_alike(pmudb):
    pmudb.run("import", pmudb.write("run.csv", CSV))
    for args, key in [(["query"], "series"), (["report"], "counters"),
                      (["compare", 1, 1], "counters")]:
        rows = pmudb.json(*args, "-e", "a", "--per-cpu", "--cpu", 1)[key]
        assert [(row["counter"], row["cpu"]) for row in rows] == [("a", 1)]
    assert pmudb.serve().get("captures/1/compare/1", counter="a", by="cpu", cpu=1)[key] == rows


@pytest.mark.parametrize("name", ["pmudb.db", "pmudb.db-lock"])
@pytest.mark.parametrize("args", [["export", "capture", 1], ["config", "show", "cortex-a53"]])
def test_output_never_replaces_the_database(pmudb, args, name):
    pmudb.run("import", pmudb.write("run.csv", CSV))
    assert "the database itself" in pmudb.run(*args, "-o", name, status=2).stderr
    assert pmudb.value("SELECT count(*) FROM captures") == 1


def test_a_private_file_stays_private_when_it_is_replaced(pmudb):
    pmudb.run("import", pmudb.write("run.csv", CSV))
    path = pmudb.write("OUT.JSON", "old")
    path.chmod(0o600)
    pmudb.run("export", "capture", 1, "-o", path)
    assert (path.stat().st_mode & 0o777, path.read_text()[0]) == (0o600, "{")

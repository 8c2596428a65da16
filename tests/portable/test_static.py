"""The static build, beside the full one. Run by `make test-static`; tests/arm boots it."""
import re
import subprocess

import pytest

from harness import BINARY, ROOT, Pmudb

STATIC = BINARY.with_name("pmudb-static")
CSV = "time,counter,value\n1,café,5\n2,café,7\n"


@pytest.fixture
def static(tmp_path):
    with Pmudb(tmp_path, STATIC) as instance:
        yield instance


def test_it_names_no_loader_and_no_library():
    elf = subprocess.check_output(["readelf", "-W", "--segments", "--dynamic", STATIC], text=True)
    assert "LOAD" in elf and not re.search("INTERP|NEEDED", elf)


@pytest.mark.parametrize("command", [
    ["events", "cortex-a53"], ["events", "--search", "cache refill"], ["report", "latest"],
    ["sql", "SELECT counter, total FROM totals"],
    ["config", "make", "--cpuid", "cortex-a53", "-e", "CPU_CYCLES"],
], ids=lambda command: command[0])
def test_it_answers_as_the_full_build_does(static, pmudb, command):
    static.run("import", static.write("a.csv", CSV))
    assert static.json(*command) == pmudb.json(*command)


@pytest.mark.parametrize("command, left_out", [
    ("serve", "`serve`"), ("serve --record --listen 127.0.0.1:0", "`serve`"),
    ("serve --help", "`serve`"), ("help serve", "`serve`"),
    ("import xml/events.xml", "XML"), ("import xml", "XML"),
    ("export catalog builtin -o out", "XML"),
    ("config make --cpuid cortex-a53 -e CPU_CYCLES -o out", "XML"),
    ("config check xml/configuration.xml --cpuid cortex-a53", "XML"),
    ("record --config xml/configuration.xml -- touch out", "XML"),
    ("import wide.csv", "UTF-16"), ("import wide.xml", "UTF-16"), ("import wide.json", "UTF-16"),
    ("import --encoding latin1 narrow.csv", "latin1"),
])
def test_what_is_left_out_is_named_and_nothing_is_written(static, command, left_out):
    events = '<category name="A"><event event="1" title="a" name="b" description="c"/></category>'
    static.write("xml/events.xml", events)
    static.write("xml/configuration.xml", '<configurations revision="3"/>')
    static.write("wide.xml", events.encode("utf-16"))
    static.write("wide.json", '[{"EventName": "a", "EventCode": "0x1"}]'.encode("utf-16"))
    static.write("wide.csv", CSV.encode("utf-16"))
    static.write("narrow.csv", CSV.encode("latin-1"))
    result = static.run(*command.split(), status=1)
    assert re.search(f"this static build of pmudb leaves out .*{left_out}", result.stderr)
    assert not result.stdout and not (static.folder / "out").exists()
    if static.db.exists():
        assert static.value("SELECT count(*) FROM captures") == 0
        assert static.value("SELECT group_concat(name) FROM catalogs") == "builtin"


def test_help_differs_only_in_serve(static, pmudb):
    lines = set(static.run("--help").stdout.splitlines())
    (line,) = lines - set(pmudb.run("--help").stdout.splitlines())
    assert re.match(r" +serve +Left out .*XML", line)


@pytest.mark.parametrize("typed, offered", [("record --du", ["--duration"]), ("serve --", [])])
def test_completion_offers_only_options_that_exist(typed, offered):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=2
        _pmudb "$1" "$3" "$2"; echo "${COMPREPLY[@]}" """
    assert subprocess.check_output(["bash", "-c", script, "-", ROOT / "packaging/pmudb.bash",
                                    STATIC, *typed.split()], text=True).split() == offered

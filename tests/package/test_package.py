"""The product as users get it: from the package, from `make install`, and from a clone."""
import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import BINARY, ROOT, Pmudb, Service, need_program

MAKE_VARIABLES = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "BUILD")
CLEAN_ENV = {name: value for name, value in os.environ.items() if name not in MAKE_VARIABLES}


def output(*command, **settings):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, env=CLEAN_ENV,
                            **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def package():
    return max(BINARY.parent.glob("pmudb_*.deb"), key=os.path.getmtime)


@pytest.fixture(scope="module")
def usr(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    output("dpkg", "-x", package, root)
    return root / "usr"


def test_the_main_job_runs_from_the_package(usr, tmp_path):
    with Pmudb(tmp_path, usr / "bin/pmudb") as pmudb:
        pmudb.run("import", pmudb.write(
            "events-mine.xml", '<category name="A53" counter_set="ARMv8_Cortex_A53_cnt"><event '
            'event="0x7f0" title="Mine" name="Mine" description="Mine"/></category>'))
        pmudb.run("record", "-e", "Linux_meminfo_memfree", "--duration", "300ms")
        service = pmudb.serve()
        codes = [event["code"] for event in service.get("cpuids/0x41d03/events")["events"]]
        assert {"0x08", "0x7f0"} <= set(codes)
        assert service.get("sql", q="SELECT max(max) FROM totals")["rows"] == [
            service.get("captures/1/query", points=1, agg="max")["series"][0]["values"]]
        assert "Dygraph" in service.request("/vendor/dygraph.js").text


def test_the_package_names_its_libraries_and_can_be_installed(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(f"lib{name}" in depends for name in ("sqlite3", "xml2", "microhttpd", "jansson"))
    assert "Inst pmudb" in output("apt-get", "install", "--simulate", "--reinstall", package)


def test_the_binary_is_hardened(usr):
    elf = output("readelf", "-W", "--dynamic", "--segments", "--dyn-syms", usr / "bin/pmudb")
    for mark in ("PIE", "BIND_NOW", "GNU_RELRO", "__stack_chk_fail", "printf_chk"):
        assert mark in elf
    assert re.search(r"GNU_STACK .* RW ", elf)


def test_the_man_page_is_sound_and_has_the_commands(usr):
    page = usr / "share/man/man1/pmudb.1.gz"
    output(need_program("mandoc"), "-T", "lint", "-W", "warning", page)
    text = re.sub(".\b", "", output("mandoc", "-T", "ascii", page))
    for words in ("pmudb record [OPTIONS]", "--allow-origin ORIGIN", "/usr/share/doc/pmudb"):
        assert words in text


@pytest.mark.parametrize("typed, offered", [
    ("re", ["record", "remove", "report", "restore"]), ("record --du", ["--duration"]),
    ("remove cat", ["catalog"]), ("events --catalog b", ["builtin"]),
    ("top l", ["latest"]), ("profile l", ["latest"]), ("export capture --format p", ["pprof"]),
])
def test_bash_completes(usr, tmp_path, typed, offered):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _pmudb "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    assert output("bash", "-c", script, "-", usr / "share/bash-completion/completions/pmudb",
                  usr / "bin/pmudb", *typed.split(), cwd=tmp_path).split() == offered


def test_install_honours_prefix_and_destdir_and_uninstall_undoes_it(tmp_path):
    build = os.path.relpath(BINARY.parent, ROOT)
    where = [f"BUILD={build}", "PREFIX=/opt/p", f"DESTDIR={tmp_path}"]
    output("make", "-C", ROOT, "install", *where)
    assert output(tmp_path / "opt/p/bin/pmudb", "--version").startswith("pmudb ")
    unit = (tmp_path / "opt/p/lib/systemd/system/pmudb.service").read_text()
    assert "ExecStart=/opt/p/bin/pmudb serve --record" in unit
    output("make", "-C", ROOT, "uninstall", *where)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_plain_make_only_names_what_is_missing(tmp_path):
    result = subprocess.run(["make", "-C", ROOT, f"BUILD={tmp_path}/build", "PKG_CONFIG=false"],
                            capture_output=True, text=True, env=CLEAN_ENV)
    assert result.returncode != 0
    assert "apt-get install libsqlite3-dev" in result.stderr
    assert "+ " not in result.stderr


def test_make_run_in_a_clone_prints_curl_lines_that_work(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    output("git", "clone", "-q", f"file://{ROOT}", tmp_path / "clone")
    output("make", f"-j{os.cpu_count()}", "CFLAGS=-O0", cwd=tmp_path / "clone")
    log = tmp_path / "run.log"
    with log.open("w") as out:
        make = subprocess.Popen(
            ["make", "run", "ARGS=--listen 127.0.0.1:0"], cwd=tmp_path / "clone", stdout=out,
            stderr=out, env=CLEAN_ENV, start_new_session=True)
    try:
        assert Service(make, log).get("captures/latest")["state"] == "recording"
        lines = re.findall(r"^  curl (.*)", log.read_text(), re.M)
        assert len(lines) == 4
        for line in lines:
            assert output("curl", "-fsS", "--noproxy", "*", *shlex.split(line)).startswith("{")
    finally:
        os.killpg(make.pid, signal.SIGINT)
        make.wait(60)
    assert output("git", "status", "--porcelain", cwd=tmp_path / "clone") == ""

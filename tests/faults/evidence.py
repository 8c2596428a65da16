"""Inputs for the tests of faults, and the checks of what a fault leaves behind."""
import contextlib
import hashlib
import os
import pathlib
import re
import shutil
import sqlite3

from harness import BINARY, wait_for

STOP_AT = BINARY.parent / "tests" / "faults" / "stop_at.so"
SERVE = "serve --listen 127.0.0.1:0 --record"
SECOND = 10**9
SANITIZED = bool(os.environ.get("PMUDB_SANITIZED"))
# Read from procfs, so they need no permission to count.
FILE_COUNTERS = "Linux_meminfo_memused,Linux_meminfo_memfree,Linux_net_rx,Linux_net_tx"

# What no foreign key covers.
BROKEN_LINKS = {
    "blocks without a span": "block WHERE id / 65536 NOT IN (SELECT id FROM span)",
    "ticks without a span": "tick WHERE span NOT IN (SELECT id FROM span)",
    "digests without a chapter": "digest WHERE id / 65536 NOT IN (SELECT id FROM chapter)",
    "spans that lack ticks":
        "span p WHERE n <> (SELECT count(*) FROM tick WHERE capture = p.capture AND span = p.id"
        " AND t_ns BETWEEN p.from_ns AND p.to_ns)",
    "captures that miscount their ticks":
        "captures c WHERE ticks <> (SELECT count(*) FROM tick WHERE capture = c.id)",
}
CATALOGUE_VIEWS = ["pmus", "events", "cpu_events", "metrics"]


def capture_csv(ticks, cpus=4):
    """Two counters at 10 ms, with values that do not repeat."""
    return "time,counter,cpu,value\n" + "".join(
        f"{tick / 100},{counter},{cpu},{(tick * 7919 + cpu * 104729 + len(counter)) % 1000003}\n"
        for tick in range(1, ticks + 1) for counter in ("cycles", "instructions")
        for cpu in range(cpus))


def perf_script(hits, event="cycles", weight=1000, depth=6):
    """Hits of 50 threads at 1 ms, with few stacks alike. A # in the event is the hit's number."""
    return "".join(
        f"app 10/{10 + hit % 50} [000] {100 + hit / 1000:.6f}: {weight} "
        f"{event.replace('#', str(hit))}:\n" + "".join(
            f"\t1f f{(hit * 7919 + level) % (997 + level)}+0x1 (/bin/app)\n"
            for level in range(depth)) + "\n" for hit in range(hits))


def write_catalogue(pmudb, folder, events, word="plain"):
    """A catalogue of one core, whose descriptions all hold the word."""
    pmudb.write(f"{folder}/pmus.xml", '<pmus><pmu pmnc_name="Acme_X1" cpuid="0x7f001" '
                'core_name="Acme X1" pmnc_counters="6"/></pmus>')
    pmudb.write(f"{folder}/events-Acme.xml", (
        '<counter_set name="Acme_X1_cnt" count="6"/>'
        '<category name="Acme" counter_set="Acme_X1_cnt" per_cpu="yes">' + "".join(
            f'<event event="{code:#x}" title="Unit {code % 7}" name="Thing {code}" '
            f'description="Counts {word} thing {code}{", and so on" * 20}"/>\n'
            for code in range(events)) + "</category>"))
    return pmudb.folder / folder


def stop_settings(phase, moment):
    assert STOP_AT.exists(), "run these tests with `make test-faults`"
    return {"LD_PRELOAD": str(STOP_AT), "STOP_PHASE": phase, "STOP_MOMENT": str(moment),
            "ASAN_OPTIONS": "verify_asan_link_order=0"}


def has_halted(process):
    return os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT)


def start_stopped(pmudb, phase, moment, *args, env=None, **settings):
    """A command that stop_at.c has stopped."""
    process = pmudb.start(*args, env={**stop_settings(phase, moment), **(env or {})}, **settings)
    halt = wait_for(lambda: has_halted(process), "the command to stop")
    assert halt.si_code == os.CLD_STOPPED, process.stderr.read()
    return process


def live_ticks(pmudb):
    """Of the newest capture, if it is recording."""
    newest = pmudb.json("captures")["captures"][0]
    return newest["ticks"] if newest["state"] == "recording" else 0


def start_recorder(pmudb, *args, command="record"):
    """Gives it once it has committed ticks. Its stderr is in the file at .log."""
    args = ["-e", FILE_COUNTERS, "-I", "10ms", "--name", "live", *args]
    log = pmudb.folder / f"recorder-{len(pmudb.processes)}.log"
    with log.open("w") as out:
        process = pmudb.start(*command.split(), *args, stderr=out)
    process.log = log
    wait_for(lambda: live_ticks(pmudb), "the first ticks")
    return process


def names(pmudb):
    return [capture["name"] for capture in pmudb.json("captures")["captures"]]


def copy_database(source, target):
    """Copies the main file alone, which is whole after a writer has closed it."""
    shutil.copyfile(source.db, target.db)
    if target.user:
        os.chown(target.db, target.user, target.user)


def connect(pmudb, mode="ro"):
    return contextlib.closing(sqlite3.connect(f"file:{pmudb.db}?mode={mode}", 60, uri=True))


def rows(pmudb, query):
    with connect(pmudb) as db:
        return db.execute(query).fetchall()


def assert_sound(pmudb):
    with connect(pmudb) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        for what, source in BROKEN_LINKS.items():
            assert db.execute(f"SELECT count(*) FROM {source}").fetchone() == (0,), what


def assert_swept(pmudb):
    """After any command that writes, nothing is left half done."""
    pmudb.run("mark", 1, "swept")
    assert_sound(pmudb)
    assert rows(pmudb, "SELECT id, state FROM stored_capture"
                " WHERE state NOT IN ('complete', 'interrupted')") == []


def assert_ticks_tile(pmudb, capture):
    """Each interval begins where the one before it ended, and the last ends the capture."""
    ((end, duration),) = rows(
        pmudb, f"SELECT kept_from_ns, duration_ns FROM captures WHERE id = {capture}")
    for t_ns, dt_ns in rows(pmudb, f"SELECT t_ns, dt_ns FROM tick WHERE capture = {capture}"
                            " ORDER BY t_ns"):
        assert t_ns - dt_ns == end
        end = t_ns
    assert end == duration


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()


def imported_captures(pmudb):
    """The name and a digest of each capture that was not recorded here."""
    return [(name, digest(pmudb.run("export", "capture", number).stdout)) for number, name in rows(
        pmudb, "SELECT id, name FROM captures WHERE source <> 'record' ORDER BY id")]


def contents(pmudb):
    """All that users see of the catalogues and the imported captures, in a form to compare."""
    with connect(pmudb) as db:
        seen = {view: digest(db.execute(f"SELECT * FROM {view}").fetchall())
                for view in CATALOGUE_VIEWS}
        seen["searchable"] = db.execute(
            "SELECT count(*) FROM event_search WHERE event_search MATCH 'plain'").fetchall()
    return {**seen, "captures": imported_captures(pmudb)}


def descriptors(process):
    """What each of its descriptors is open on."""
    names = []
    for link in pathlib.Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            names.append(os.readlink(link))
    return names


def proc_field(process, name, file="status"):
    text = pathlib.Path(f"/proc/{process.pid}/{file}").read_text()
    return int(re.search(rf"^{name}:\s+(\d+)", text, re.M)[1])

"""What the tests of a real recording share."""
import contextlib
import os
import pathlib
import sqlite3
import subprocess
import sys

import pytest
from harness import need_program, need_root, wait_for

PAGES = 20000
TOUCH = f"""
import mmap
def touch():
    area = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE)
    for at in range(0, len(area), mmap.PAGESIZE):
        area[at] = 1
"""
FAULTER = [sys.executable, "-c", TOUCH + "touch()"]
FILE_COUNTER = "Linux_meminfo_memfree"
CPUS = os.sysconf("SC_NPROCESSORS_ONLN")


def total(pmudb, counter):
    return pmudb.value(f"SELECT sum(total) FROM totals WHERE counter = '{counter}'")


def ticks(pmudb):
    """How many have been committed, also while the database is yet to be made."""
    try:
        db = sqlite3.connect(f"file:{pmudb.db}?mode=ro", uri=True)
        try:
            return db.execute("SELECT count(DISTINCT t_ns) FROM samples").fetchone()[0]
        finally:
            db.close()
    except sqlite3.OperationalError:
        return 0


def start(pmudb, *args, **settings):
    process = pmudb.start("record", "-I", "10ms", *args, **settings)
    wait_for(lambda: ticks(pmudb) or process.poll() is not None, "the first commit")
    assert process.poll() is None, process.stderr.read()
    return process


@contextlib.contextmanager
def cgroup(name):
    """The folder of a new cgroup, in the hierarchy that perf counts by."""
    mounts = [line.split() for line in pathlib.Path("/proc/mounts").read_text().splitlines()]
    roots = ([m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]]
             or [m[1] for m in mounts if m[2] == "cgroup2"])
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("cannot make a cgroup")
    group = pathlib.Path(roots[0], f"pmudb-test-{os.getpid()}-{name}")
    group.mkdir()
    try:
        yield group
    finally:
        group.rmdir()


def with_tracefs(group):
    """The start of a command line that runs the rest where those tracepoints can be had."""
    need_root()
    mounted = [need_program("unshare"), "-m", "sh", "-c",
               'mountpoint -q $0 || mount -t tracefs nodev $0 && exec "$@"', "/sys/kernel/tracing"]
    if subprocess.run([*mounted, "test", "-d", f"/sys/kernel/tracing/events/{group}"]).returncode:
        pytest.skip(f"there are no {group} tracepoints")
    return mounted


def top(pmudb, *args, by="name", key="comm"):
    rows = pmudb.json("top", "--by", by, "--limit", 10000, *args)["rows"]
    return {row[key]: row["totals"] for row in rows}


def assert_adds_up(pmudb, counter):
    """In every step, and so in every range."""
    steps = pmudb.sql(f"""
        SELECT sum(value) AS tasks, (SELECT sum(value) FROM samples WHERE capture = t.capture
            AND counter = t.counter AND t_ns > t.t_ns - t.dt_ns AND t_ns <= t.t_ns) AS series
        FROM task_samples t WHERE counter = '{counter}' GROUP BY t_ns HAVING tasks > 0""")
    assert steps and all(step["tasks"] == step["series"] for step in steps)
    assert sum(step["tasks"] for step in steps) == total(pmudb, counter)

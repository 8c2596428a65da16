"""What the tests of a real recording share."""
import os
import sqlite3
import sys

from harness import wait_for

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

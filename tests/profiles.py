"""Builds the program whose stacks are known, and reads a profile back with stock SQL."""
import collections
import pathlib
import signal
import subprocess

import pytest

from harness import ROOT, TIMEOUT, need_program, wait_for

SOURCE = ROOT / "tests" / "sampler" / "programs" / "shapes.c"
WITH_POINTERS = ("-fno-omit-frame-pointer",)
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
PAGES, NAPS = 5000, 50

Hit = collections.namedtuple("Hit", "event comm tid cpu weight cut functions modules")


def build(path, *flags):
    subprocess.run([need_program("gcc"), "-D_GNU_SOURCE", "-O2", "-pthread", "-fomit-frame-pointer",
                    *flags, "-o", path, SOURCE], check=True)
    return path


def stop_after_work(recorder, tid):
    """Ends a recording that has begun, once the thread has had 100 ms more of a CPU."""
    def used_ns():
        return int(pathlib.Path(f"/proc/{tid}/schedstat").read_text().split()[0])
    enough = used_ns() + 10**8
    wait_for(lambda: used_ns() > enough, "the thread to run")
    recorder.send_signal(signal.SIGINT)
    errors = recorder.communicate(timeout=TIMEOUT)[1]
    assert recorder.returncode == 0, errors


def read_hits(database, capture=None):
    """Of the capture of that name, or the newest. Each stack is from its leaf."""
    named = f"WHERE name = '{capture}'" if capture else ""
    chosen = f"capture = (SELECT max(id) FROM captures {named})"
    stacks = collections.defaultdict(list)
    for row in database.sql(f"SELECT * FROM stacks WHERE {chosen} ORDER BY stack, depth"):
        stacks[row["stack"]].append(row)
    return [Hit(*(row[key] for key in Hit._fields[:6]),
                *([frame[key] for frame in stacks[row["stack"]]] for key in ("function", "module")))
            for row in database.sql(f"SELECT * FROM hits WHERE {chosen}")]


def share(hits, test):
    assert hits
    return sum(hit.weight for hit in hits if test(hit)) / sum(hit.weight for hit in hits)


def through(*calls):
    """A test of whether a stack has these functions in a row, given from the outermost."""
    return lambda hit: ";".join(("", *reversed(calls), "")) in ";".join(("", *hit.functions, ""))


def within(hits, function):
    return [hit for hit in hits if function in hit.functions]


def assert_whole(hits, *calls):
    """Nearly all of them reach their root, by way of those calls."""
    assert len(hits) > 20
    assert share(hits, lambda hit: not hit.cut and through(*calls)(hit)) > 0.95, hits[::20]


def assert_known_paths(hits):
    shares = [share(hits, through("main", "paths", name, "spin"))
              for name in ("sixty", "thirty", "ten")]
    assert shares == pytest.approx([0.6, 0.3, 0.1], abs=0.02)
    assert share(hits, lambda hit: hit.cut) < 0.01

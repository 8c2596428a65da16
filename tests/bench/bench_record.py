"""Recording every CPU, beside perf stat."""
import collections
import csv
import os
import statistics
import sys

from figures import Figure
from harness import BINARY
from measure import agree, interleave, median, require, run, run_with_memory

EVENTS = ("cpu-clock,task-clock,page-faults,minor-faults,major-faults,context-switches,"
          "cpu-migrations,alignment-faults")
SECONDS = 10
ROUNDS = 3
PAGES = 200000
FAULTS = f"""import mmap
for _ in range({PAGES // 100}):
    mmap.mmap(-1, 100 * mmap.PAGESIZE)[::mmap.PAGESIZE] = bytes(100)"""

Recording = collections.namedtuple("Recording", "cpu memory ticks seconds totals")


def record_command(pmudb, interval_ms):
    return [BINARY, "record", "--db", pmudb.db, "-a", "-e", EVENTS, "-I", f"{interval_ms}ms"]


def perf_command(path, interval_ms):
    return ["env", "LC_ALL=C", "perf", "stat", "-a", "-A", "-I", interval_ms, "-x,", "-e", EVENTS,
            "-o", path]


def read_capture(pmudb):
    """The ticks, seconds and totals of the newest capture."""
    (capture,) = pmudb.sql("SELECT * FROM captures ORDER BY id DESC LIMIT 1")
    rows = pmudb.sql("SELECT counter, sum(total) AS total FROM totals "
                     f"WHERE capture = {capture['id']} GROUP BY counter")
    return (capture["ticks"], capture["duration_ns"] / 1e9,
            {row["counter"]: row["total"] for row in rows})


def read_perf(path):
    times, totals = set(), collections.Counter()
    with path.open() as lines:
        for time, _, value, unit, event, *_ in (row for row in csv.reader(lines) if len(row) > 4):
            times.add(float(time))
            if not value.startswith("<"):
                totals[event] += float(value) * (1e6 if unit == "msec" else 1)
    return len(times), max(times), totals


def check_counts(pmudb, path):
    """Both watch one workload at once; pmudb, being outside, also sees perf start."""
    run(*record_command(pmudb, 10), "--", *perf_command(path, 10), "--", sys.executable, "-c",
        FAULTS)
    ours, theirs = read_capture(pmudb)[2], read_perf(path)[2]
    require(set(ours) == set(EVENTS.split(",")), f"pmudb recorded {sorted(ours)}")
    for event in ("page-faults", "minor-faults"):
        require(ours[event] >= theirs[event] >= PAGES, f"{event}: {ours} against {theirs}")
        agree(event, [ours[event]], [theirs[event]], 0.2)


def compare(pmudb, path, interval_ms):
    def record():
        cost = run_with_memory(*record_command(pmudb, interval_ms), "--duration", f"{SECONDS}s")
        return Recording(cost.cpu / SECONDS, cost.memory, *read_capture(pmudb))

    def perf():
        cost = run_with_memory(*perf_command(path, interval_ms), "--", "sleep", SECONDS)
        return Recording(cost.cpu / SECONDS, cost.memory, *read_perf(path))

    sides = interleave(ROUNDS, record, perf)
    clocks = [statistics.median(one.totals["cpu-clock"] / one.seconds for one in side)
              for side in sides]
    agree("cpu-clock a second", clocks, [os.cpu_count() * 1e9] * 2, 0.02)
    agree("cpu-clock a second", clocks[:1], clocks[1:], 0.02)
    cpu, memory, ticks = ([median(side, field) for side in sides]
                          for field in ("cpu", "memory", "ticks"))
    due = SECONDS * 1000 / interval_ms
    work = f"Recording at {interval_ms} ms"
    yield Figure(f"{work}: CPU", "% of a CPU", cpu[0], "perf", cpu[1], ratio=("at most", 0.15))
    yield Figure(f"{work}: memory", "MB", memory[0], "perf", memory[1], ratio=("at most", 1))
    yield Figure(f"{work}: ticks kept", "%", ticks[0] / due, "perf", ticks[1] / due,
                 limit=("at least", 0.97))


def measure(workspace):
    pmudb, path = workspace.database(), workspace.root / "perf.csv"
    check_counts(pmudb, path)
    for interval_ms in (10, 1):
        yield from compare(pmudb, path, interval_ms)

"""Following tasks: beside pidstat, and what it costs the work that is followed."""
import contextlib
import os
import re
import subprocess
import time

from figures import Figure
from harness import BINARY, ROOT
from measure import agree, interleave, median, require, run, run_with_memory
from workload import build_workload

SECONDS = 10
IDLE_SECONDS = 60
SWITCHES = 100000
PROCESSES = 100000


@contextlib.contextmanager
def crowd(workload):
    """500 idle processes and two busy ones, whose pids it gives."""
    with contextlib.ExitStack() as stack:
        idle = stack.enter_context(subprocess.Popen(
            [workload, "idle", "500"], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        idle.stdout.readline()
        busy = [stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
                for _ in range(2)]
        for process in busy:
            stack.callback(process.kill)
        yield [process.pid for process in busy]


def beside_pidstat(pmudb, workload):
    with crowd(workload) as busy:
        ours, theirs = interleave(
            3, lambda: run(BINARY, "record", "--db", pmudb.db, "-a", "--tasks", "-I", "1s",
                           "--duration", f"{SECONDS}s"),
            lambda: run("env", "LC_ALL=C", "pidstat", "-u", "-r", "-d", "-w", 1, SECONDS))
    rows = {row["pid"]: row["totals"] for row in pmudb.json("top", "--by", "process")["rows"]}
    averages = [re.search(rf"\nAverage:\s+\d+\s+{pid}\s+(?:\S+\s+){{4}}(\S+)", theirs[-1].output)
                for pid in busy]
    agree("the busy processes' CPU", [sum(rows[pid]["cpu_time"] for pid in busy) / 1e9 / SECONDS],
          [sum(float(found[1]) for found in averages) / 100], 0.1)
    yield Figure("Tasks of 500 idle and 2 busy processes at 1 s: CPU", "% of a CPU",
                 median(ours, "cpu") / SECONDS, "pidstat", median(theirs, "cpu") / SECONDS,
                 ratio=("at most", 0.5))


def slowdown(pmudb, rounds, *command):
    """The command's own elapsed time when followed, and when not."""
    def followed():
        run(BINARY, "record", "--db", pmudb.db, "--tasks", "--", *command)
        return pmudb.json("captures", "latest")["duration"]

    sides = interleave(rounds, followed, lambda: run(*command).seconds)
    return [sorted(side)[rounds // 2] for side in sides]


def costs_to_the_work(workspace, pmudb, workload):
    folder = workspace.folder()
    ours, plain = slowdown(pmudb, 3, "make", "-s", "-B", "-C", ROOT, f"-j{os.cpu_count()}",
                           f"BUILD={folder}", "CFLAGS=-O0", "HARDENING=-fPIE", f"{folder}/pmudb")
    programs = {row["comm"]: row["processes"] for row in pmudb.json("top")["rows"]}
    require(programs["as"] == len(list(folder.rglob("*.o"))), f"the build ran {programs}")
    yield Figure("Building pmudb at -O0, with `--tasks`", "ms", ours, "without", plain,
                 ratio=("at most", 1.02))
    ours, plain = slowdown(pmudb, 5, "taskset", "-c", min(os.sched_getaffinity(0)), workload,
                           "switch", SWITCHES)
    switches = pmudb.json("top", "-e", "context-switches")["all"]["totals"]["context-switches"]
    agree("the switches", [switches], [2 * SWITCHES], 0.1)
    yield Figure(f"{2 * SWITCHES:,} switches and nothing else, with `--tasks`", "ms", ours,
                 "without", plain)


def many_processes(pmudb, workload):
    few, many = (run_with_memory(BINARY, "record", "--db", pmudb.db, "--tasks", "--", workload,
                                 "children", count, 0) for count in (PROCESSES // 10, PROCESSES))
    yield Figure(f"Following {PROCESSES:,} short processes: memory", "MB", many.memory,
                 "a tenth as many", few.memory, ratio=("at most", 1.2))
    for by in ("name", "process"):
        require(pmudb.json("top", "--by", by)["all"]["processes"] == PROCESSES + 1,
                "a process is missing")
        (costs,) = interleave(5, lambda: run(BINARY, "top", "--db", pmudb.db, "--by", by))
        yield Figure(f"`top --by {by}` over them", "ms", median(costs), limit=("under", 0.2))


def idle_machine(pmudb):
    service = pmudb.serve("--record")
    time.sleep(IDLE_SECONDS)
    service.stop()
    # The first step's tasks are stored only once. A row and its index take 40 bytes more.
    (steps,) = pmudb.sql("SELECT sum(length(vals) + 40) AS bytes, sum(dt_ns) / 1e9 AS seconds "
                         "FROM task_step WHERE capture = (SELECT max(id) FROM captures) "
                         "AND t_ns > 2e9")
    yield Figure("Tasks of an idle machine under `serve --record`, for a day", "MB",
                 steps["bytes"] / steps["seconds"] * 86400, limit=("under", 20e6))


def measure(workspace):
    pmudb, workload = workspace.database(), build_workload(workspace.folder())
    yield from idle_machine(pmudb)
    yield from beside_pidstat(pmudb, workload)
    yield from costs_to_the_work(workspace, pmudb, workload)
    yield from many_processes(pmudb, workload)

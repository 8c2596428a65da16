"""`pmudb bench` beside hyperfine: verdicts under a load that drifts, and what a run costs."""
import contextlib
import json
import math
import os
import subprocess
import sys

from figures import Figure
from harness import BINARY
from measure import interleave, median, require, run

NULL_TRIALS, PLANTED_TRIALS = 60, 10
NULL_RUNS, PLANTED_RUNS = 10, 100
OVERHEAD_RUNS = 200
STEPS = 10000  # of the shell's loop: about 15 ms

# Busy for a share of each 4 ms that wanders between none and all, in a few seconds.
LOAD = """
import math, sys, time
period = float(sys.argv[1])
while True:
    start = time.monotonic()
    share = (1 + math.sin(2 * math.pi * start / period)) / 2
    while time.monotonic() < start + 0.004 * share:
        pass
    time.sleep(0.004 * (1 - share))
"""


@contextlib.contextmanager
def drifting_load():
    with contextlib.ExitStack() as stack:
        for index, cpu in enumerate(sorted(os.sched_getaffinity(0))):
            process = stack.enter_context(subprocess.Popen(
                ["taskset", "-c", str(cpu), sys.executable, "-c", LOAD, str(2 + index % 4 / 2)]))
            stack.callback(process.kill)
        yield


def work(steps):
    return f"i=0; while [ $i -lt {steps} ]; do i=$((i+1)); done"


def our_verdict(pmudb, runs, *commands):
    """1 if the second command is called slower, -1 if quicker, else 0."""
    duration = pmudb.json("bench", "--runs", runs, *commands)["duration"]
    require(duration["a"]["runs"] == duration["b"]["runs"] == runs, "a run is missing")
    return {"higher": 1, "lower": -1, "within noise": 0}[duration["verdict"]]


def their_verdict(pmudb, runs, *commands):
    """hyperfine gives none, so this is Welch's test of its times, by the t of 18 degrees."""
    path = pmudb.folder / "hyperfine.json"
    run("hyperfine", "-N", "--warmup", 1, "--runs", runs, "--export-json", path,
        *[f"sh -c '{command}'" for command in commands])
    a, b = json.loads(path.read_text())["results"]
    t = (b["mean"] - a["mean"]) / math.sqrt((a["stddev"] ** 2 + b["stddev"] ** 2) / runs)
    return (t > 2.1) - (t < -2.1)


def verdicts(pmudb, trials, runs, *commands):
    return interleave(trials, lambda: our_verdict(pmudb, runs, *commands),
                      lambda: their_verdict(pmudb, runs, *commands))


def under_load(pmudb):
    with drifting_load():
        same = verdicts(pmudb, NULL_TRIALS, NULL_RUNS, work(STEPS // 2), work(STEPS // 2))
        planted = verdicts(pmudb, PLANTED_TRIALS, PLANTED_RUNS, work(STEPS), work(STEPS * 11 // 10))
    ours, theirs = (1 - side.count(0) / NULL_TRIALS for side in same)
    yield Figure(f"`bench` under a drifting load: false alarms in {NULL_TRIALS}", "%",
                 round(ours, 9), "hyperfine, by a t-test", theirs, limit=("at most", 0.05))
    ours, theirs = (side.count(1) / PLANTED_TRIALS for side in planted)
    yield Figure(f"A planted 10%, found in {PLANTED_RUNS} runs", "%", ours,
                 "hyperfine, by a t-test", theirs, limit=("at least", 0.9))


def overhead(pmudb):
    """All the time that is not in a measured run, the comparison included."""
    def ours():
        cost = run(BINARY, "bench", "--db", pmudb.db, "--json", "--warmup", 0, "--runs",
                   OVERHEAD_RUNS, "true", ":")
        duration = json.loads(cost.output)["duration"]
        measured = (duration["a"]["value"] + duration["b"]["value"]) / 2
        return cost._replace(seconds=cost.seconds / OVERHEAD_RUNS / 2 - measured, output=measured)

    def theirs():
        path = pmudb.folder / "hyperfine.json"
        cost = run("hyperfine", "-N", "--runs", 2 * OVERHEAD_RUNS, "--export-json", path,
                   "sh -c true")
        measured = json.loads(path.read_text())["results"][0]["mean"]
        return cost._replace(seconds=cost.seconds / OVERHEAD_RUNS / 2 - measured, output=measured)

    our_costs, their_costs = interleave(3, ours, theirs)
    yield Figure("`bench`: overhead of a run, outside the measured time", "ms", median(our_costs),
                 "hyperfine", median(their_costs), limit=("under", 0.005))
    yield Figure("The measured time of an empty command", "ms", median(our_costs, "output"),
                 "hyperfine", median(their_costs, "output"))


def measure(workspace):
    yield from overhead(workspace.database())
    yield from under_load(workspace.database())

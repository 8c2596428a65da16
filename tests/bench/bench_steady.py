"""A real recording's last minute, beside its first."""
import time

from bench_growth import SAME
from bench_record import EVENTS
from figures import Figure
from harness import wait_for
from measure import TIMEOUT, process_cpu, require

MINUTES = 2


def measure(workspace):
    pmudb = workspace.database()
    recorder = pmudb.start("record", "-a", "-e", EVENTS, "-I", "1ms", "--duration", f"{TIMEOUT}s")
    wait_for(lambda: pmudb.json("captures")["total"] == 2, "the recording to start")
    used = [process_cpu(recorder)]
    for _ in range(MINUTES):
        time.sleep(60)
        used.append(process_cpu(recorder))
    require(recorder.poll() is None, "the recorder ended early")
    recorder.terminate()
    require(recorder.wait(TIMEOUT) == 0, "the recorder failed")
    yield Figure(f"Recording at 1 ms for {MINUTES} minutes: the last", "% of a CPU",
                 (used[-1] - used[-2]) / 60, "the first", (used[1] - used[0]) / 60, ratio=SAME)

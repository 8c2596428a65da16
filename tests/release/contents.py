"""What a frozen database holds, put there by the released binary itself but for one anchor."""
import contextlib
import datetime
import sqlite3

from harness import ROOT, wait_for
from profiles import build

START = datetime.datetime(2024, 1, 31, 12, tzinfo=datetime.timezone.utc)
# More than a chapter of 32 spans, and it ends part-way through a span.
LONG_TICKS = 8700


def long_samples():
    """(second, counter, cpu, device, value, coverage). The periods are prime, so spans differ."""
    for t in range(1, LONG_TICKS + 1):
        if 5000 < t <= 5010:  # no ticks, so the next is a long one
            continue
        for cpu in range(4):
            offline = cpu == 3 and 2000 < t <= 2600  # for longer than a span
            faults = 10**6 + t if t % 1777 == cpu else (t * 7 + cpu * 13) % 97 + t // 1000 * 50
            yield t, "page-faults", cpu, None, None if offline else faults, 0 if offline else 1
        for cpu in range(4):
            coverage = (0, 0.25, 0.5)[t % 3] if cpu == 1 and 4000 < t <= 4400 else 1
            switches = (t + cpu) % 11 + 1 if coverage else None
            yield t, "context-switches", cpu, None, switches, coverage
        for cpu in range(2):
            yield t, "acme_heat", cpu, None, 30.125 + (t + cpu * 5) % 23 / 4, 1
        yield t, "written", None, "sda", t % 13 * 4096, 1
        yield t, "written", None, "sdb", t % 5 * 2**33 if t > 300 else None, int(t > 300)
        yield t, "energy", None, None, t % 7 / 10, 1


def long_csv():
    kinds = {"acme_heat": "gauge,C", "written": "delta,B", "energy": "delta,J"}
    lines = ["time,counter,cpu,device,value,coverage,kind,unit"]
    for t, counter, *cells in long_samples():
        time = (START + datetime.timedelta(seconds=t)).isoformat()
        cells = ["" if cell is None else str(cell) for cell in cells]
        lines.append(",".join([time, counter, *cells, kinds.get(counter, "delta,")]))
    return "\n".join(lines) + "\n"


def night_csv(hour):
    return "time,counter,cpu,device,value\n" + "".join(
        f"2024-02-01T0{hour}:00:0{t}Z,hits,{cpu},,{hour * t + cpu}\n"
        f"2024-02-01T0{hour}:00:0{t}Z,sent,,eth{cpu},{t}\n"
        for t in range(1, 7) for cpu in range(2))


def fill_causes(pmudb):
    """Tasks and hits. They are of commands alone, so the freezing machine's stay out of it."""
    build(pmudb.folder / "shapes", "-g", f"-ffile-prefix-map={ROOT}=.")
    work = ('./shapes faulting; echo start >$PMUDB_MARKS; ./shapes paths {0} & '
            './shapes threaded 60; wait; echo end >$PMUDB_MARKS; ./shapes mangled 40')
    for milliseconds in (200, 400):
        pmudb.run("record", "--name", "work", "--label", f"size={milliseconds}", "--tasks",
                  "--task-interval", "100ms", "-e", "task-clock,page-faults", "--sample",
                  "cpu-clock,page-faults", "--", "sh", "-c", work.format(milliseconds))
    pmudb.run("import", "--name", "script", "perf-script.txt")
    pmudb.run("import", "--name", "folded", "stacks.folded")


def fill_many(pmudb):
    """A benchmark, a history and a timeline."""
    pmudb.run("bench", "--runs", 3, "--name", "small-dd", "--name", "large-dd", "-e", "page-faults",
              *(f"dd if=/dev/zero of=/dev/null bs={size} count=1" for size in ("1M", "16M")))
    for run in range(1, 7):
        pmudb.run("import", "--name", "nightly", "--label", f"commit={'ab'[run > 3]}",
                  "--label", "board=é \"1\"", f"runs/{run}.csv")
    for hour in (1, 2):
        pmudb.run("import", pmudb.write("night.csv", night_csv(hour)).name)


def fill(pmudb):
    """Needs the right to count whole CPUs. `long` comes last, as the cookbook reads the latest."""
    for catalog in ("acme", "acme-next", "pmu-events", "arm-json"):
        pmudb.run("import", "--strict", catalog)
    pmudb.run("import", "--strict", "small.csv")
    pmudb.run("mark", "small", "half, \"way\"", "--at", "2")
    pmudb.run("import", "--strict", "--name", "arm", "perf-stat.txt", env={"TZ": "UTC"})
    for name, size in (("before", "1M"), ("after", "32M")):
        pmudb.run("record", "--name", name, "--repeat", 3, "-e", "task-clock,page-faults", "--",
                  "dd", "if=/dev/zero", "of=/dev/null", f"bs={size}", "count=1")
    pmudb.run("record", "--name", "failed", "-e", "page-faults:u", "--", "false", status=1)
    machine = ("-a", "-I", "10ms", "-e", "context-switches,Linux_meminfo_memfree")
    pmudb.run("record", "--name", "kept", "--keep", "400ms", "--duration", "2s", *machine)
    pmudb.run("mark", "kept", "dropped", "--at", "100ms")
    fill_causes(pmudb)
    fill_many(pmudb)
    # What a recorder writes after an hour's suspend, which cannot be arranged here.
    with contextlib.closing(sqlite3.connect(pmudb.db)) as db, db:
        db.execute("INSERT INTO stored_anchor SELECT max(id), 3000000000, 3600000000000 "
                   "FROM captures WHERE name = 'night'")

    # Killed after the last write, which would otherwise tidy it up.
    recorder = pmudb.start("record", "--name", "killed", *machine)
    ticks = "SELECT max(ticks) FROM captures WHERE name = 'killed'"
    wait_for(lambda: pmudb.value(ticks), "the first tick")
    pmudb.run("mark", "killed", "live")
    pmudb.run("import", "--strict", pmudb.write("long.csv", long_csv()).name)
    for text, time in (("warm", "10m"), ("peak", "1h"), ("cool", "8100.5")):
        pmudb.run("mark", "long", text, "--at", time)
    wait_for(lambda: pmudb.value(ticks) > 300, "a sealed span and an open one")
    recorder.kill()
    recorder.wait()

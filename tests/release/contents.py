"""What a frozen database holds, put there by the released binary itself."""
import datetime

from harness import wait_for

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

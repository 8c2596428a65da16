"""What an operator does to an always-on recorder, and what is seen meanwhile."""
import collections
import contextlib
import csv
import json
import os
import pathlib
import statistics
import threading
import time

from evidence import SECOND, assert_sound, assert_ticks_tile, descriptors, proc_field, rows
from traffic import (ENDLESS_SQL, FORMATS, begin_export, events, heavy_path, open_reply, send,
                     sql_path)

from harness import TIMEOUT, Pmudb, wait_for

LIVE = "FROM captures WHERE name = 'live'"


def assert_whole(pmudb, format, content, keep):
    """It ends as a whole export does, and its ticks cover the time that is kept without a hole."""
    if format == "openmetrics":
        assert content.endswith(b"\n# EOF\n") and b"pmudb_hole" not in content
        starts = {}
        for line in content.splitlines():
            if line.startswith(b"pmudb_reading"):
                starts.setdefault(line.split()[0], line.split()[-1])
        assert len(set(starts.values())) == 1, starts
        return
    if format == "sqlite":
        with Pmudb(pmudb.folder / "copy") as copy:
            copy.db.write_bytes(content)
            ticks = rows(copy, "SELECT t_ns, dt_ns FROM tick ORDER BY t_ns")
    elif format == "json":
        ticks = [(tick["t_ns"], tick["dt_ns"]) for tick in json.loads(content)["samples"]]
    else:
        ticks = sorted({(round(float(row[0]) * SECOND), round(float(row[7]) * SECOND))
                        for row in csv.reader(content.decode().splitlines()[1:])})
    assert all(t_ns - dt_ns == before for (before, _), (t_ns, dt_ns) in zip(ticks, ticks[1:]))
    assert sum(dt_ns for _, dt_ns in ticks) >= keep * SECOND


class Soak:
    """Watches `serve --record` from two threads: its resources, and its stream of ticks."""

    def __init__(self, pmudb, service, keep):
        self.pmudb, self.service, self.keep = pmudb, service, keep
        self.began = time.monotonic()
        self.counts, self.errors = collections.Counter(), []
        self.readings = collections.defaultdict(list)
        self.marks_added, self.marks_heard = [], []
        self.longest_tick_ns = self.most_lag = 0
        self.ending = threading.Event()
        self.watcher = threading.Thread(target=self.watch, daemon=True)
        self.follower = threading.Thread(target=self.follow, daemon=True)
        self.stream = open_reply(service, "/api/v1/captures/live/live?from=0")
        self.watcher.start()
        self.follower.start()

    @contextlib.contextmanager
    def attempt(self, what):
        """Notes a failure and goes on, so that a long run still has its report."""
        try:
            yield
            self.counts[what] += 1
        except Exception as error:
            self.errors.append(f"{self.elapsed():.0f} s, {what}: {error!r:.300}")

    def elapsed(self):
        return time.monotonic() - self.began

    def watch(self):
        process = self.service.process
        with self.attempt("watches"):
            while not self.ending.wait(0.2):
                for name, value in [
                        ("file, kB", self.pmudb.db.stat().st_size // 1024),
                        ("log, kB", os.path.getsize(f"{self.pmudb.db}-wal") // 1024),
                        ("memory, kB", proc_field(process, "RssAnon")),
                        ("descriptors", len(descriptors(process))),
                        ("threads", proc_field(process, "Threads"))]:
                    self.readings[name].append(value)

    def follow(self):
        last_ns = None
        with self.attempt("live streams"), self.stream:
            for event, data in events(self.stream):
                if event == "tick":
                    assert last_ns in (None, data["t_ns"] - data["dt_ns"]), "a tick is missing"
                    last_ns = data["t_ns"]
                    self.longest_tick_ns = max(self.longest_tick_ns, data["dt_ns"])
                    self.counts["ticks heard"] += 1
                elif event == "gap":
                    last_ns = data["to_ns"]
                    self.counts["gaps in the stream"] += 1
                elif event == "mark":
                    self.marks_heard.append(data["text"])
                if self.ending.is_set():
                    break

    def check_health(self):
        (recorder,) = self.service.request("/healthz").json()["recorders"]
        self.most_lag = max(self.most_lag, recorder["lag"])
        self.counts["checks of health"] += 1
        self.counts["checks that said behind"] += recorder["behind"]

    def mark(self):
        for place in ([], ["--at", "0"]):
            with self.attempt("marks"):
                text = f"mark {len(self.marks_added)}"
                self.pmudb.run("mark", "live", text, *place)
                self.marks_added.append(text)

    def back_up(self):
        with self.attempt("back-ups"), Pmudb(self.pmudb.folder / "backup") as copy:
            self.pmudb.run("backup", copy.db)
            assert_sound(copy)
            assert_ticks_tile(copy, rows(copy, f"SELECT id {LIVE}")[0][0])

    def abandon(self):
        for path in (heavy_path("long"), sql_path(ENDLESS_SQL + "SELECT max(i) FROM n")):
            with self.attempt("abandoned clients"):
                send(self.service, path).close()

    def export_slowly(self, meanwhile):
        """Each format by command and by route, sipped until retention has dropped all it holds."""
        readers = []
        for format in FORMATS:
            with self.attempt("exports begun"):
                export, start = begin_export(self.pmudb, "live", format)
                readers.append((format, export, export.stdout, bytearray(start)))
            with self.attempt("exports begun"):
                reply = open_reply(self.service, f"/api/v1/captures/live/export?format={format}")
                readers.append((format, None, reply, bytearray()))
        ((end_ns,),) = rows(self.pmudb, f"SELECT duration_ns {LIVE}")
        meanwhile()

        def is_overtaken():
            for _, _, source, content in readers:
                content += source.read(4096)
            self.check_health()
            time.sleep(0.1)
            return rows(self.pmudb, f"SELECT kept_from_ns {LIVE}")[0][0] > end_ns
        with self.attempt("waits for retention"):
            wait_for(is_overtaken, "retention to pass the exports")
        for format, export, source, content in readers:
            with self.attempt("exports whole"), source:
                content += source.read()
                if export:
                    self.pmudb.processes.remove(export)
                    with export.stderr:
                        assert export.wait(TIMEOUT) == 0, export.stderr.read()
                assert_whole(self.pmudb, format, bytes(content), self.keep)

    def end(self):
        with self.attempt("checks of the marks"):
            wait_for(lambda: sorted(self.marks_heard) == sorted(self.marks_added), "each mark once")
        self.ending.set()
        self.watcher.join()
        self.follower.join(TIMEOUT)
        times = pathlib.Path(f"/proc/{self.service.process.pid}/stat").read_text().split()[13:17]
        self.cpu_seconds = sum(map(int, times)) / os.sysconf("SC_CLK_TCK")

    def report(self):
        ((ticks, kept_ns, duration_ns),) = rows(
            self.pmudb, f"SELECT ticks, duration_ns - kept_from_ns, duration_ns {LIVE}")
        lines = [f"soak of {self.elapsed():.0f} s with --keep {self.keep}s; "
                 f"the service used {self.cpu_seconds:.0f} s of CPU",
                 f"recorded {duration_ns / SECOND:.1f} s; kept {ticks} ticks of "
                 f"{kept_ns / SECOND:.1f} s; longest tick {self.longest_tick_ns / 1e6:.0f} ms; "
                 f"most lag {self.most_lag} s",
                 ", ".join(f"{count} {what}" for what, count in self.counts.items()),
                 f"{len(self.errors)} errors", *self.errors[:20],
                 f"{'':12} {'peak':>8}   median of each quarter"]
        for name, values in self.readings.items():
            size = len(values) // 4
            quarters = [statistics.median_low(values[i * size:(i + 1) * size]) for i in range(4)]
            lines.append(f"{name:12} {max(values):8} " + "".join(f"{q:8}" for q in quarters))
        return "\n".join(lines)

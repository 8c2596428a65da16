"""The data that several benchmarks share, made when first asked for."""
import functools
import pathlib
import tempfile

import peers
from harness import BINARY, Pmudb, wait_for
from measure import Client, run

TICKS, SERIES = 40960, 256
SAMPLES = TICKS * SERIES
SECONDS = TICKS // 10
START = 1700000000  # as in generate.c
QUERY = "/api/v1/captures/large/query"


class Workspace:
    """Whatever it starts ends with `stack`, and its files go with it."""

    def __init__(self, stack):
        self.stack = stack
        self.root = pathlib.Path(stack.enter_context(
            tempfile.TemporaryDirectory(prefix="bench-", dir=BINARY.parent))).resolve()

    def folder(self):
        return pathlib.Path(tempfile.mkdtemp(dir=self.root))

    def database(self):
        """An existing database: it has the built-in catalogue and one tiny capture."""
        pmudb = self.stack.enter_context(Pmudb(self.folder()))
        pmudb.run("import", pmudb.write("tiny.csv", "time,counter,cpu,value\n1,tiny,0,1\n"))
        return pmudb

    @staticmethod
    def generate(form, path, ticks=TICKS):
        output = run(BINARY.parent / "tests" / "bench" / "generate", form, ticks, path).output
        run("sync", path)  # or the kernel would write it back during a measurement
        return output

    def _generated(self, form):
        self.generate(form, self.root / f"large.{form}")
        return self.root / f"large.{form}"

    @functools.cached_property
    def csv(self):
        return self._generated("csv")

    @functools.cached_property
    def json_lines(self):
        return self._generated("jsonl")

    @functools.cached_property
    def large(self):
        """A database with the large capture, imported as a user would."""
        pmudb = self.database()
        pmudb.run("import", self.csv)
        return pmudb

    @functools.cached_property
    def victoria_folder(self):
        """VictoriaMetrics' data for the large capture, merged as it would be in time."""
        folder = self.folder()
        with peers.victoria(folder) as server, Client(server.port) as client:
            peers.victoria_import(server, self.json_lines)
            client.fetch("/internal/force_merge")
            wait_for(lambda: "successfully finished" in (folder / "log").read_text(), "the merge")
        return folder

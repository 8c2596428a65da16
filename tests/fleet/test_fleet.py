"""Prometheus and VictoriaMetrics, on loopback, arrive at pmudb's own totals."""
import contextlib
import http.client
import json
import random
import re
import secrets
import socket
import subprocess
import time
import urllib.parse

import pytest

from harness import ROOT, TIMEOUT, need_program, wait_for


class Engine:
    """A time-series database, which runs inside a `with` block."""

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.config = folder / "scrape.yml"
        self.config.write_text("scrape_configs: []\n")

    def scrape(self, service, token):
        self.config.write_text(json.dumps({"scrape_configs": [{
            "job_name": "pmudb", "scrape_interval": "1s",
            "authorization": {"credentials_file": str(token)},
            "static_configs": [{"targets": [f"127.0.0.1:{service.port}"]}]}]}))

    @contextlib.contextmanager
    def running(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self.command(f"127.0.0.1:{self.port}"), stdout=log,
                                            stderr=log)
        try:
            wait_for(self.is_ready, "the engine to start")
            yield
        finally:
            self.process.terminate()
            self.process.wait(TIMEOUT)

    def request(self, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port,
                                                           timeout=TIMEOUT)) as connection:
            connection.request("POST" if body else "GET", path, body)
            response = connection.getresponse()
            return response.status, response.read()

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.request("/api/v1/labels")[0] == 200
        except OSError:
            return False

    def query(self, expression, **more):
        """The value of each series, by counter and CPU."""
        status, body = self.request("/api/v1/query?" + urllib.parse.urlencode(
            {"query": expression, "nocache": 1, **more}))
        assert status == 200, body
        return {(item["metric"].get("counter"), item["metric"].get("cpu")): float(item["value"][1])
                for item in json.loads(body)["data"]["result"]}


class Prometheus(Engine):
    def command(self, address):
        return [need_program("prometheus"), f"--web.listen-address={address}",
                f"--config.file={self.config}", f"--storage.tsdb.path={self.data}"]

    def backfill(self, path):
        subprocess.run([need_program("promtool"), "tsdb", "create-blocks-from", "openmetrics",
                        path, self.data], check=True, timeout=TIMEOUT)


class VictoriaMetrics(Engine):
    def command(self, address):
        return [need_program("victoria-metrics"), f"-httpListenAddr={address}",
                f"-promscrape.config={self.config}", f"-storageDataPath={self.data}",
                "-search.latencyOffset=1s"]

    def backfill(self, path):
        with self.running():
            assert self.request("/api/v1/import/prometheus", path.read_bytes())[0] == 204


@pytest.fixture(params=[Prometheus, VictoriaMetrics])
def engine(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("engine"))


def own(pmudb, column, kind="delta"):
    return {(row["counter"], row["cpu"]): row["value"] for row in pmudb.sql(
        f"SELECT counter, CAST(cpu AS TEXT) AS cpu, {column} AS value FROM totals "
        f"WHERE kind = '{kind}'")}


def test_a_scrape_gives_pmudbs_totals(pmudb, engine):
    # The command waits for input, so its totals stand still while the capture goes on.
    recorder = pmudb.start("record", "-e", "page-faults,task-clock", "-I", "50ms", "--", "cat",
                           stdin=subprocess.PIPE)
    wait_for(lambda: any(item["ticks"] for item in pmudb.json("captures")["captures"]))
    token = pmudb.write("token", secrets.token_hex(16))
    token.chmod(0o600)
    engine.scrape(pmudb.serve("--token-file", token), token)
    with engine.running():
        wait_for(lambda: engine.query("pmudb_events_total") == own(pmudb, "total"),
                 "the scraped totals to be pmudb's", TIMEOUT)
    totals = own(pmudb, "total")
    assert len(totals) == 2 and all(totals.values())
    recorder.communicate()


def test_the_documented_promql_counts_two_recordings_of_a_machine_once(pmudb, engine):
    now = int(time.time())
    for run, seconds in enumerate((600, 500)):
        pmudb.run("import", "--name", "machine", "--label", f"rack.row={run}", pmudb.write(
            "run.csv", "time,counter,cpu,value\n" + "".join(
                f"{at},{counter},{cpu},{value}\n" for at in range(now - seconds, now - 300)
                for cpu in range(2)
                for counter, value in [("page-faults", 50), ("instructions", 30), ("cycles", 20)])))
        pmudb.run("export", "capture", "latest", "--format", "openmetrics", "-o", f"{run}.om")
    lines = [line for run in range(2) for line in (pmudb.folder / f"{run}.om").open()]
    engine.backfill(pmudb.write("both.om", "".join(
        lines[:2] + [line for line in lines if line[0] != "#"] + lines[-1:])))
    page = (ROOT / "docs/fleets.md").read_text()
    faults, ipc = re.search(r"```promql\n(.*?)```", page, re.S)[1].split("\n\n")

    def value(expression):
        return engine.query(expression, time=now - 320).get((None, None))

    with engine.running():
        every = 'sum(rate(pmudb_events_total{event="page-faults", label_rack_row=~"0|1"}[1m]))'
        wait_for(lambda: value(every) == pytest.approx(200), "both recordings")
        assert (value(faults), value(ipc)) == pytest.approx((100, 1.5))


def test_a_backfill_gives_pmudbs_totals_at_full_resolution(pmudb, engine):
    rng = random.Random(3)
    start = int(time.time()) - 600
    lines = ["time,counter,cpu,value,kind"]
    for tick in range(1, 1001):
        at = f"{start + tick // 100}.{tick % 100:02}"
        for cpu in range(2):
            gap = tick % 97 == cpu + 10
            lines.append(f"{at},cycles,{cpu},{'' if gap else rng.randrange(10**8)},delta")
        lines.append(f'{at},"a ""b"" \\ c",,{rng.randrange(50)},delta')
        lines.append(f"{at},temp,,{rng.randrange(400) / 4},gauge")
    pmudb.run("import", pmudb.write("run.csv", "\n".join(lines)))
    pmudb.run("export", "capture", "run", "--format", "openmetrics", "-o", "run.om")
    engine.backfill(pmudb.folder / "run.om")
    with engine.running():
        wait_for(lambda: engine.query("count_over_time(pmudb_reading[1h])"))
        assert engine.query("last_over_time(pmudb_events_total[1h])") == own(pmudb, "total")
        assert engine.query("count_over_time(pmudb_events_total[1h])") == own(pmudb, "n + 1")
        assert set(engine.query("min_over_time(pmudb_events_total[1h])").values()) == {0}
        assert engine.query("max_over_time(pmudb_reading[1h])") == own(pmudb, "max", "gauge")
        assert engine.query("count_over_time(pmudb_reading[1h])") == own(pmudb, "n", "gauge")


def test_the_documented_grafana_url_gives_rates_in_unix_milliseconds(pmudb):
    pmudb.run("import", pmudb.write("machine.csv", "time,counter,cpu,value\n" + "".join(
        f"2024-01-31T13:00:0{second}Z,page-faults,0,{second * 100}\n" for second in (2, 4))))
    pmudb.run("import", pmudb.write("later.csv", "time,counter,cpu,value\n1,other,0,1\n"))
    url = re.search(r"board1:8417(/api/\S+)`", (ROOT / "docs/fleets.md").read_text())[1]
    url = url.replace("${__from:date:iso}", "2024-01-31T12:59:00.000Z")
    url = url.replace("${__to:date:iso}", "2024-01-31T13:01:00.000Z")
    assert [(row["time"], row["counter"], row["value"]) for row in pmudb.serve().get(url)
            if row["value"] is not None] == [(1706706002000, "page-faults", 100),
                                             (1706706004000, "page-faults", 200)]

"""A core's events over HTTP, beside nginx serving the same bytes from a file."""
import concurrent.futures
import re
import statistics

import peers
from figures import Figure
from measure import Client, interleave, require, run

ROUTE = "/api/v1/cpuids/0x41d03/events"
ROUNDS, SECONDS = 5, 2
IMPORTS = 10
EXTENSION = """<category name="Cortex-A53" counter_set="ARMv8_Cortex_A53_cnt" per_cpu="yes">
<event event="0x3ff" title="Probe" name="{}" description="Shows which import is served"/>
</category>"""


def rate(port, path):
    report = run("wrk", "-t2", "-c32", f"-d{SECONDS}s", f"http://127.0.0.1:{port}{path}").output
    require("Non-2xx" not in report and "Socket errors" not in report, report)
    return float(re.search(r"Requests/sec:\s*(\S+)", report)[1])


def check_never_stale(pmudb, service):
    """Under load, the first request after each import has what it brought."""
    with concurrent.futures.ThreadPoolExecutor() as pool:
        load = pool.submit(rate, service.port, ROUTE)
        for number in range(IMPORTS):
            name = f"import-{number}"
            pmudb.run("import", pmudb.write("events-probe.xml", EXTENSION.format(name)))
            require(name in service.request(ROUTE).text, f"a stale answer after {name}")
        load.result()


def measure(workspace):
    pmudb, folder = workspace.database(), workspace.folder()
    service = pmudb.serve()
    body = service.request(ROUTE).body
    (folder / "events").write_bytes(body)
    with peers.nginx(folder) as nginx:
        ours, theirs = interleave(ROUNDS, lambda: rate(service.port, ROUTE),
                                  lambda: rate(nginx.port, "/events"))
        with Client(nginx.port) as client:
            require(client.fetch("/events").output == service.request(ROUTE).body,
                    "nginx and pmudb serve different bytes")
    check_never_stale(pmudb, service)
    yield Figure(f"A core's events ({len(body) / 1000:.0f} kB), 32 connections", "a second",
                 statistics.median(ours), "nginx", statistics.median(theirs),
                 ratio=("at least", 0.7))

"""Ten times the large capture, beside the large capture."""
import concurrent.futures
import json
import shutil

from figures import Figure
from measure import Client, agree, interleave, median, process_memory
from workspace import QUERY, TICKS

ROUNDS = 201
SAME = ("at most", 1.2)  # "the same", with room for the noise between two runs
OVERVIEW = {"counter": "cycles", "points": 1000}
WINDOW = {"counter": "cycles", "from": 2000, "to": 2060}


def values(cost):
    return json.loads(cost.output)["series"][0]["values"]


def browse(service):
    """Every counter at once, combined and for each CPU, as several dashboards would ask."""
    def ask(query):
        with Client(service.port) as client:
            client.fetch(QUERY, query)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, [{"counter": counter, **split} for split in ({}, {"by": "cpu"}) * 3
                            for counter in ("cycles", "misses", "faults", "switches")]))


def measure(workspace):
    pmudb = workspace.database()
    first, last = map(float, workspace.generate("recording", pmudb.db, 10 * TICKS).split())
    service = pmudb.serve()
    with Client(service.port) as huge, Client(workspace.large.serve().port) as large:
        overviews, windows = (
            interleave(ROUNDS, lambda: huge.fetch(QUERY, query), lambda: large.fetch(QUERY, query))
            for query in (OVERVIEW, WINDOW))
    agree("the overview's sum", [sum(values(overviews[0][0]))],
          [pmudb.value("SELECT sum(total) FROM totals WHERE capture = 2 AND counter = 'cycles'")])
    agree("the window", values(windows[0][0]), values(windows[1][0]))
    browse(service)
    memory = process_memory(service.process)
    service.stop()
    pmudb.services.clear()
    shutil.rmtree(pmudb.folder)

    work, peer = "105 million samples", "10.5 million"
    yield Figure(f"{work}: an overview", "ms", median(overviews[0]), peer, median(overviews[1]),
                 ratio=("at most", 2))
    yield Figure(f"{work}: one minute", "ms", median(windows[0]), peer, median(windows[1]),
                 ratio=SAME)
    yield Figure(f"{work}: the service's memory", "MB", memory, limit=("under", 100e6))
    yield Figure(f"{work}: CPU to store the last minute", "ms", last, "the first", first,
                 ratio=SAME)

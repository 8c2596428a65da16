"""Ten times the large capture, beside the large capture."""
import concurrent.futures
import shutil
import statistics

from figures import Figure
from measure import Client, agree, latencies, process_memory, with_query
from workspace import QUERY, TICKS

ROUNDS, RECORDINGS = 201, 3
SAME = ("at most", 1.2)  # "the same", with room for the noise between two runs
OVERVIEW = with_query(QUERY, {"counter": "cycles", "points": 1000})
WINDOW = with_query(QUERY, {"counter": "cycles", "from": 2000, "to": 2060})


def values(client, target):
    return client.json(target)["series"][0]["values"]


def browse(service):
    """Every counter at once, combined and for each CPU, as several dashboards would ask."""
    def ask(query):
        with Client(service.port) as client:
            client.fetch(with_query(QUERY, query))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, [{"counter": counter, **split} for split in ({}, {"by": "cpu"}) * 3
                            for counter in ("cycles", "misses", "faults", "switches")]))


def record_huge(workspace):
    """The last of several such databases, and the median cost of their first and last minutes."""
    pmudb, minutes = None, []
    for _ in range(RECORDINGS):
        if pmudb:
            shutil.rmtree(pmudb.folder)
        pmudb = workspace.database()
        minutes.append(map(float, workspace.generate("growth", pmudb.db, 10 * TICKS).split()))
    return pmudb, *map(statistics.median, zip(*minutes))


def measure(workspace):
    pmudb, first, last = record_huge(workspace)
    tenth = workspace.database()
    workspace.generate("recording", tenth.db)
    service = pmudb.serve()
    with Client(service.port) as huge, Client(tenth.serve().port) as large:
        agree("the overview's sum", [sum(values(huge, OVERVIEW))],
              [pmudb.value("SELECT sum(total) FROM totals WHERE counter = 'cycles'")])
        agree("the window", values(huge, WINDOW), values(large, WINDOW))
        overviews, windows = (latencies(ROUNDS, huge.url(target), large.url(target))
                              for target in (OVERVIEW, WINDOW))
    browse(service)
    memory = process_memory(service.process)
    service.stop()
    pmudb.services.clear()
    shutil.rmtree(pmudb.folder)

    work, peer = "105 million samples", "10.5 million"
    yield Figure(f"{work}: an overview", "ms", overviews[0], peer, overviews[1],
                 ratio=("at most", 2))
    yield Figure(f"{work}: one minute", "ms", windows[0], peer, windows[1], ratio=SAME)
    yield Figure(f"{work}: the service's memory", "MB", memory, limit=("under", 100e6))
    yield Figure(f"{work}: CPU to store the last minute", "ms", last, "the first", first,
                 ratio=SAME)

"""Importing the large capture, and its size, beside VictoriaMetrics."""
import shutil

import peers
from figures import Figure
from harness import BINARY
from measure import (Client, Cost, agree, interleave, median, process_cpu, process_memory,
                     run_with_memory, with_query)
from workspace import SAMPLES, SECONDS, START

ROUNDS = 3


def import_csv(workspace):
    """Its output is each series' total and count."""
    pmudb = workspace.database()
    cost = run_with_memory(BINARY, "import", "--db", pmudb.db, workspace.csv)
    rows = pmudb.sql("SELECT total, n FROM totals WHERE capture = 2 ORDER BY counter, cpu")
    shutil.rmtree(pmudb.folder)
    return cost._replace(output=[row[column] for column in ("total", "n") for row in rows])


def by_series(client, function):
    reply = client.json(with_query("/api/v1/query", {
        "query": f'{function}({{cpu!=""}}[{SECONDS}s]) keep_metric_names',
        "time": START + SECONDS}))
    return [value for *_, value in sorted(
        (item["metric"]["__name__"], int(item["metric"]["cpu"]), float(item["value"][1]))
        for item in reply["data"]["result"])]


def import_json_lines(workspace):
    path = workspace.json_lines
    with peers.victoria(workspace.folder()) as server, Client(server.port) as client:
        idle = process_cpu(server)
        peers.victoria_import(server, path)
        return Cost(0, process_cpu(server) - idle, process_memory(server),
                    by_series(client, "sum_over_time") + by_series(client, "count_over_time"))


def size(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


def measure(workspace):
    ours, theirs = interleave(ROUNDS, lambda: import_csv(workspace),
                              lambda: import_json_lines(workspace))
    agree("each series' total and count", ours[-1].output, theirs[-1].output)
    work, peer = "Importing the large capture", "VictoriaMetrics"
    yield Figure(f"{work}: CPU", "s", median(ours, "cpu"), peer, median(theirs, "cpu"),
                 ratio=("at most", 0.5))
    yield Figure(f"{work}: memory", "MB", median(ours, "memory"), peer, median(theirs, "memory"),
                 limit=("under", 64e6))
    yield Figure("Its size, for each sample", "bytes",
                 size(workspace.large.folder.glob("pmudb.db*")) / SAMPLES, peer,
                 size((workspace.victoria_folder / "data" / "data").rglob("*")) / SAMPLES,
                 limit=("at most", 9))

"""Queries of the large capture, beside VictoriaMetrics."""
import peers
from figures import Figure
from measure import Client, agree, latencies, with_query
from workspace import QUERY, SECONDS, START

ROUNDS = 101

# work, pmudb's parameters, the peer's expression, step, target
QUERIES = [
    ("One series in 1,024 steps", {"counter": "cycles", "cpu": 7},
     'sum_over_time(cycles{cpu="7"}[4s])', 4, 0.5),
    ("A counter summed over 64 CPUs", {"counter": "cycles"},
     "sum(sum_over_time(cycles[4s]))", 4, 0.5),
    ("The ratio of two such sums", {"expr": "misses / cycles"},
     "sum(sum_over_time(misses[4s])) / sum(sum_over_time(cycles[4s]))", 4, 0.5),
    ("A counter's total", {"counter": "cycles"},
     f"sum(sum_over_time(cycles[{SECONDS}s]))", SECONDS, 0.1),
]


def compare(client, peer, work, parameters, expression, step, target):
    span = {"start": START + step, "end": START + SECONDS, "step": step}
    ours = with_query(QUERY, {**parameters, "step": step})
    theirs = with_query("/api/v1/query_range", {"query": expression, "nocache": 1, **span})
    answer = client.json(ours)
    (result,) = peer.json(theirs)["data"]["result"]
    times, values = zip(*result["values"])
    agree(f"{work}, times", [START + t for t in answer["t"]], times)
    agree(work, answer["series"][0]["values"], list(map(float, values)),
          1e-12 if "expr" in parameters else 0)
    seconds = latencies(ROUNDS, client.url(ours), peer.url(theirs))
    return Figure(work, "ms", seconds[0], "VictoriaMetrics", seconds[1], ratio=("at most", target))


def measure(workspace):
    service = workspace.large.serve()
    with peers.victoria(workspace.victoria_folder) as server, Client(server.port) as peer, \
            Client(service.port) as client:
        for query in QUERIES:
            yield compare(client, peer, *query)

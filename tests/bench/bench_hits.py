"""A million hits: the memory to store them, and the time to answer."""
from figures import Figure
from harness import BINARY
from measure import Client, latencies, require, run_with_memory

HITS = 1000000
GENERATE = BINARY.parent / "tests" / "bench" / "generate_hits"
QUESTIONS = {
    "top functions": "",
    "a flame graph": "format=tree",
    "an inverted flame graph": "format=tree&inverted",
    "a flame graph of the middle half": "format=tree&from=30&to=93",
    "top functions of one second": "from=60&to=61",
    "top functions of one thread": "tid=3",
}


def measure(workspace):
    pmudb = workspace.database()
    many, one = (run_with_memory(GENERATE, pmudb.db, count) for count in (4 * HITS, HITS))
    yield Figure(f"Storing {4 * HITS:,} hits: memory", "MB", many.memory, "a quarter as many",
                 one.memory, ratio=("at most", 1.2))
    with Client(pmudb.serve().port) as client:
        for question, query in QUESTIONS.items():
            target = f"/api/v1/captures/latest/profile?{query}"
            answer = client.json(target)
            require((answer["hits"], answer["weight"]) == (HITS, int(one.output))
                    if "from" not in query and "tid" not in query else 0 < answer["hits"] < HITS,
                    f"{question}: {answer['hits']} hits")
            (seconds,) = latencies(7, client.url(target))
            yield Figure(f"From {HITS:,} hits, {question}", "ms", seconds, limit=("under", 0.3))

"""A formula where one CPU has no values, beside the same where all have."""
from figures import Figure
from measure import Client, agree, latencies, with_query
from workspace import QUERY

ROUNDS, TICKS = 51, 86400
TOTAL = "SELECT sum(total) FROM totals WHERE counter = '{}' AND cpu < 63"


def measure(workspace):
    whole, lacking = workspace.database(), workspace.database()
    workspace.generate("recording", whole.db, TICKS)
    workspace.generate("lacking", lacking.db, TICKS)
    with Client(lacking.serve().port) as ours, Client(whole.serve().port) as theirs:
        for above, which in (("misses", "both inputs"), ("faults", "one input")):
            formula = f"{above} / cycles"
            overall = ours.json(with_query(QUERY, {"expr": formula, "points": 1}))
            expected = whole.value(TOTAL.format(above)) / whole.value(TOTAL.format("cycles"))
            agree(formula, overall["series"][0]["values"], [expected], 1e-12)
            target = with_query(QUERY, {"expr": formula, "points": 1000})
            slow, quick = latencies(ROUNDS, ours.url(target), theirs.url(target))
            yield Figure(f"A ratio where one of 64 CPUs lacks {which}", "ms", slow, "none lacking",
                         quick, ratio=("at most", 2))

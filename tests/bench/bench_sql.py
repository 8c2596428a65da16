"""A sum over `samples`, beside a row for each sample in stock sqlite3."""
import json

from figures import Figure
from harness import BINARY
from measure import Client, agree, interleave, median, run, with_query

ROUNDS = 11
SUM = "SELECT sum(value) FROM samples WHERE counter = 'cycles'"
PLAIN_SUM = "SELECT sum(value) FROM samples WHERE counter = 0"


def measure(workspace):
    table, pmudb = workspace.root / "plain.db", workspace.large
    workspace.generate("table", table)
    with Client(pmudb.serve().port) as client:
        command, route, plain = interleave(
            ROUNDS, lambda: run(BINARY, "sql", "--db", pmudb.db, "--json", SUM),
            lambda: client.fetch(with_query("/api/v1/sql", {"q": SUM})),
            lambda: run("sqlite3", "-readonly", table, PLAIN_SUM))
    view = run("sqlite3", "-readonly", pmudb.db, SUM)
    table.unlink()
    sums = [json.loads(cost.output)["rows"][0][0] for cost in command + route] + [int(view.output)]
    agree("sum(value)", sums, [int(plain[0].output)] * len(sums))
    for work, costs, target in (("`pmudb sql`", command, ("at most", 1)),
                                ("`/sql`", route, ("at most", 1)),
                                ("the view in stock `sqlite3`", [view], None)):
        yield Figure(f"`sum(value)` of a counter: {work}", "ms", median(costs), "a plain table",
                     median(plain), ratio=target)

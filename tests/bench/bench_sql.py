"""Sums over `samples` and `readings`, beside a row for each sample in stock sqlite3."""
import json
import re

from figures import Figure
from harness import BINARY, ROOT
from measure import Client, agree, interleave, median, run, with_query

ROUNDS, SLOW_ROUNDS = 11, 3
SUM = "SELECT sum(value) FROM samples WHERE counter = 'cycles'"
READINGS_SUM = SUM.replace("samples", "readings")
PLAIN_SUM = "SELECT sum(value) FROM samples WHERE counter = 0"


def stock(path, script):
    return run("sqlite3", "-readonly", path, script)


def released_view():
    """Hides today's `samples` behind release one's."""
    views = (ROOT / "schema" / "migrations" / "001-capture_views.sql").read_text()
    return re.search(r"CREATE VIEW samples .*?;", views, re.S)[0].replace("VIEW", "TEMP VIEW")


def measure(workspace):
    clustered, flat = workspace.root / "plain.db", workspace.root / "flat.db"
    pmudb = workspace.large
    workspace.generate("table", clustered)
    run("sqlite3", pmudb.db, f"ATTACH '{flat}' AS flat; PRAGMA flat.page_size = 16384;"
        " CREATE TABLE flat.readings AS SELECT * FROM readings;"
        " CREATE INDEX flat.by_counter ON readings (counter)")
    with Client(pmudb.serve().port) as client:
        command, route, own_readings, plain, readings, copy = interleave(
            ROUNDS, lambda: run(BINARY, "sql", "--db", pmudb.db, "--json", SUM),
            lambda: client.fetch(with_query("/api/v1/sql", {"q": SUM})),
            lambda: run(BINARY, "sql", "--db", pmudb.db, "--json", READINGS_SUM),
            lambda: stock(clustered, PLAIN_SUM), lambda: stock(pmudb.db, READINGS_SUM),
            lambda: stock(flat, READINGS_SUM))
    view, released = interleave(SLOW_ROUNDS, lambda: stock(pmudb.db, SUM),
                                lambda: stock(pmudb.db, released_view() + SUM))
    clustered.unlink()
    flat.unlink()
    sums = [json.loads(cost.output)["rows"][0][0] for cost in command + route + own_readings]
    sums += [int(cost.output) for cost in view + released + readings + copy]
    agree("sum(value)", sums, [int(plain[0].output)] * len(sums))
    for work, ours in (("`pmudb sql`", command), ("`/sql`", route)):
        yield Figure(f"`sum(value)` of a counter: {work}", "ms", median(ours), "a clustered table",
                     median(plain), ratio=("at most", 1))
    for name, ours, peer, theirs in (("samples", view, "release one's view", released),
                                     ("readings", readings, "its rows as a table", copy),
                                     ("readings", readings, "a clustered table", plain)):
        yield Figure(f"`sum(value)` of a counter: CPU for `{name}` in stock `sqlite3`", "ms",
                     median(ours, "cpu"), peer, median(theirs, "cpu"), ratio=("at most", 0.5))

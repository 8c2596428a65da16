"""What the built-in catalogue costs: a look-up with no database, and a new database."""
import json

from figures import Figure
from harness import BINARY
from measure import interleave, median, require, run

ROUNDS = 21
CORES = {"Cortex-A53": "0x41d03", "Sapphire Rapids": "GenuineIntel-6-8F-8",
         "both cores of Alder Lake": "GenuineIntel-6-97-2"}
# What release one took to make a database and import one row, over its time to start.
FIRST_RELEASE_RATIO = 15


def measure(workspace):
    folder = workspace.folder()
    absent = folder / "absent.db"
    for name, cpuid in CORES.items():
        look_up = (BINARY, "events", "--db", absent, cpuid)
        count = len(json.loads(run(*look_up, "--json").output)["events"])
        costs, starts = interleave(ROUNDS, lambda: run(*look_up), lambda: run(BINARY, "--version"))
        require(count and not absent.exists(), f"{name} has no events, or needed a database")
        yield Figure(f"The {count} events of {name}, with no database", "ms", median(costs),
                     "`pmudb --version`", median(starts), limit=("at most", 0.015))

    row = folder / "row.csv"
    row.write_text("time,counter,value\n1,cycles,5\n")
    databases = [workspace.database() for _ in range(ROUNDS)]
    unused = iter(databases)
    costs, starts = interleave(ROUNDS, lambda: run(BINARY, "import", "--db", next(unused).db, row),
                               lambda: run(BINARY, "--version"))
    require(databases[0].value("SELECT count(DISTINCT cpuid) FROM cpu_events") > 150,
            "a new database lacks the built-in catalogue")
    yield Figure("Making a database", "ms", median(costs), "`pmudb --version`", median(starts),
                 ratio=("at most", FIRST_RELEASE_RATIO))
    yield Figure("A new database", "MB", databases[0].db.stat().st_size, limit=("at most", 6e6))

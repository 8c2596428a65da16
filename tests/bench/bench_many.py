"""A database of many captures, beside one of a tenth as many."""
import json
import shutil

from figures import Figure
from harness import BINARY
from measure import agree, interleave, median, run

FEW, MANY, ROUNDS = 500, 5000, 5


def board_with(workspace, count):
    pmudb = workspace.database()
    workspace.generate("captures", pmudb.db, count - 1)
    return pmudb


def costs(workspace, board, count):
    """Those of each step, on a new database."""
    pmudb = workspace.database()

    def command(*args):
        return run(BINARY, *args, "--db", pmudb.db)

    steps = {"importing their database": command("import", board.db),
             "importing it again": command("import", board.db),
             "listing them all": command("captures", "--json", "--limit", count)}
    agree("the captures and their total",
          [len(json.loads(steps["listing them all"].output)["captures"]),
           pmudb.value("SELECT sum(total) FROM totals WHERE capture > 1")],
          [count, board.value("SELECT sum(total) FROM totals")])
    steps["a report of one"] = command("report", "run")
    steps["removing one"] = command("remove", "capture", "run")
    shutil.rmtree(pmudb.folder)
    return steps


def measure(workspace):
    few, many = board_with(workspace, FEW), board_with(workspace, MANY)
    small, large = interleave(ROUNDS, lambda: costs(workspace, few, FEW),
                              lambda: costs(workspace, many, MANY))
    for work in large[0]:
        yield Figure(f"{MANY:,} captures, {work}: CPU", "ms",
                     median([steps[work] for steps in large], "cpu"), f"{FEW} captures",
                     median([steps[work] for steps in small], "cpu"),
                     ratio=("at most", 2 if work.endswith(" one") else 12))

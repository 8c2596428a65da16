"""Runs pmudb beside its peers. Fails if their answers disagree; a missed target is only shown."""
import argparse
import contextlib
import importlib
import os
import signal
import sys

import figures
from measure import Failure
from workspace import Workspace

NAMES = ["record", "query", "sql", "import", "http", "catalog", "gator", "growth", "lacking",
         "many", "tasks", "verdict", "profile", "hits", "steady", "dashboard"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="any of " + ", ".join(NAMES))
    parser.add_argument("--write", action="store_true",
                        help="put a whole run's figures in docs/performance.md")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark is called {name}; there are {', '.join(NAMES)}")
    if arguments.write and arguments.names:
        parser.error("--write needs a whole run")
    return arguments


def measure(names):
    with contextlib.ExitStack() as stack:
        workspace = Workspace(stack)
        for name in names:
            yield from importlib.import_module(f"bench_{name}").measure(workspace)


def main():
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up
    machine = figures.describe_machine(os.getloadavg()[0])
    print(machine, figures.HEADER, sep="\n", end="", flush=True)
    measured = []
    for figure in measure(arguments.names or NAMES):
        print(figure, flush=True)
        measured.append(figure)
    results = [figure.result for figure in measured if figure.result]
    print(f"\nThe answers agree. Targets met: {results.count('met')} of {len(results)}. "
          f"The load average is now {os.getloadavg()[0]:.2f}, this run's own included.")
    if arguments.write:
        figures.write_page(machine, measured)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"bench: {failure}")

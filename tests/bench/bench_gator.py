"""Importing gator's catalogue, beside xmllint merely parsing it."""
import re

from figures import Figure
from harness import BINARY, SHARED_DATA
from measure import agree, interleave, median, run

RELEASE = SHARED_DATA / "gator" / "9.7.2"
ROUNDS = 15


def join_fragments(path):
    """As gator's build does. Given a fragment, xmllint would stop after its first element."""
    parts = [RELEASE / "events_header.xml", *sorted(RELEASE.glob("events-*.xml")),
             RELEASE / "events_footer.xml"]
    path.write_bytes(b"".join(re.sub(rb"<\?xml.*?\?>", b"", part.read_bytes()) for part in parts))


def measure(workspace):
    if not RELEASE.is_dir():
        print(f"skipped: gator's files are not in {RELEASE}")
        return
    events = workspace.root / "events.xml"
    join_fragments(events)
    databases = [workspace.database() for _ in range(ROUNDS)]
    unused = iter(databases)
    first, again, theirs = interleave(
        ROUNDS, lambda: run(BINARY, "import", "--db", next(unused).db, RELEASE),
        lambda: run(BINARY, "import", "--db", databases[0].db, RELEASE),
        lambda: run("xmllint", "--noout", events, RELEASE / "pmus.xml", RELEASE / "defaults.xml"))
    agree("events and options",
          [databases[0].value(f"SELECT count(*) FROM {view} WHERE catalog = '{RELEASE.name}'")
           for view in ("events", "options")],
          [int(run("xmllint", "--xpath", f"count({path})", events).output)
           for path in ("//category/event", "//option")])
    yield Figure("Importing gator 9.7.2", "ms", median(first), "xmllint", median(theirs),
                 ratio=("at most", 4))
    yield Figure("Importing it again, in place of itself", "ms", median(again), "xmllint",
                 median(theirs), ratio=("at most", 4))

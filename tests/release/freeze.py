"""Freezes a release: a database that its binary wrote, and its answers to cases.py.

    PYTHONPATH=tests python3 tests/release/freeze.py BINARY tests/release/VERSION

Run it as root, in a checkout of that release. It keeps a database that is already there, so more
cases can be put to an old binary. `xzcat` shows both files. Frozen answers depend on the files of
inputs/, so add to those and change none.
"""
import json
import lzma
import pathlib
import subprocess
import sys
import tempfile

import contents
from cases import counting_cases
from cases_investigation import investigation_cases
from harness import Pmudb
from replay import ANSWERS, DATABASE, Replay, add_inputs, restore, write_to

# A dump leaves these out.
PRAGMAS = ("page_size", "auto_vacuum", "journal_mode", "application_id", "user_version")


def save(path, text):
    path.write_bytes(lzma.compress(text.encode(), preset=9 | lzma.PRESET_EXTREME))


def dump(pmudb):
    header = "".join(f"PRAGMA {name} = {pmudb.value(f'PRAGMA {name}')};\n" for name in PRAGMAS)
    return header + subprocess.check_output(["sqlite3", pmudb.db, ".dump"], text=True)


def has_failed(answer):
    return answer.get("status", 0) not in (0, *range(200, 400))


def freeze(binary, release, scratch):
    release.mkdir(exist_ok=True)
    if not (release / DATABASE).exists():
        with Pmudb(scratch / "first", binary) as pmudb:
            add_inputs(pmudb)
            contents.fill(pmudb)
            save(release / DATABASE, dump(pmudb))
    with Pmudb(scratch / "restored", binary) as pmudb:
        add_inputs(pmudb)
        restore(release, pmudb.db)
        write_to(pmudb)
        replay = Replay(pmudb, pmudb.serve())
        cases = [{**case, "answers": replay.answers(case)}
                 for case in (*counting_cases(), *investigation_cases())]
    mistaken = [f"{case['name']}: {case['answers'][-1]}" for case in cases
                if has_failed(case["answers"][-1]) != case["fails"]]
    if mistaken:
        sys.exit("Not the outcome that the case is for:\n" + "\n".join(mistaken))
    save(release / ANSWERS, "".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        freeze(pathlib.Path(sys.argv[1]).resolve(), pathlib.Path(sys.argv[2]), pathlib.Path(folder))

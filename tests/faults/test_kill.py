"""kill -9 at seeded random moments: inside each phase of a command, and at any time at all."""
import concurrent.futures
import os
import pathlib
import random
import re
import shutil
import time

import pytest
from evidence import (FILE_COUNTERS, SECOND, assert_sound, assert_swept, assert_ticks_tile,
                      capture_csv, connect, contents, copy_database, has_halted, imported_captures,
                      rows, stop_settings, write_catalogue)

from harness import Pmudb, wait_for

SEED = os.environ.get("PMUDB_SEED", "1")
RECORD = ["record", "-e", FILE_COUNTERS, "-I", "1ms", "--name", "live"]

# See stop_at.c. Each must be met, so a change to the SQL cannot quietly empty a test.
ANY_TIME = None
CHECKPOINT = "checkpoint"
CREATING = "INSERT INTO stored_capture*"
FLUSHING = "INSERT INTO span *, 0, x'*"
SEALING = "INSERT INTO span *, 1, x'*"
DIGESTING = "INSERT INTO digest*"
ENDING = "UPDATE stored_capture SET state = 'complete'*"
DROPPING = "UPDATE stored_series SET dropped*"
HIDING = "UPDATE stored_capture SET state = 'removing'*"
DELETING = "DELETE FROM span WHERE id IN*"
SHRINKING = "PRAGMA incremental_vacuum*"
COPYING_IMAGE = "SELECT page_size = *"
ADDING_CATALOGUE = "INSERT INTO catalog *"
DELETING_CATALOGUE = "DELETE FROM catalog *"


def starved_ns(process):
    """How long its threads have waited for a CPU, which is no fault of theirs."""
    return sum(int(path.read_text().split()[1])
               for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/schedstat"))


class Trials:
    """Runs one command again and again, each time on a new copy of a database."""

    def __init__(self, folder, base, args):
        self.folder, self.base, self.args = folder, base, args

    def fresh(self, name):
        pmudb = Pmudb(self.folder / name)
        if self.base:
            copy_database(self.base, pmudb)
        return pmudb

    def rehearse(self, phase):
        """The length of a phase: in moments, or in seconds for ANY_TIME."""
        with self.fresh("rehearsal") as pmudb:
            began = time.monotonic()
            result = pmudb.run(*self.args, env=phase and stop_settings(phase, 0))
            length = time.monotonic() - began
        shutil.rmtree(pmudb.folder)
        if phase:
            length = int(re.search(r"(\d+) moments", result.stderr)[1])
            assert length > 0, f"the command has no phase {phase}"
        return length

    def kill(self, pmudb, phase, moment):
        """Gives the Unix time up to which the process had its chance to work; None if it ended."""
        process = pmudb.start(*self.args, env=phase and stop_settings(phase, moment))
        if phase:
            wait_for(lambda: has_halted(process), "the command to stop or end")
        else:
            time.sleep(moment)
        killed_ns = time.time_ns()
        starved = starved_ns(process)
        process.kill()
        errors = process.communicate()[1]
        assert process.returncode in (0, -9), errors
        if process.returncode == 0:
            return None
        return (int(re.search(r"stopped at (\d+)", errors)[1]) if phase else killed_ns) - starved

    def attempt(self, check, number, phase, moment):
        with self.fresh(str(number)) as pmudb:
            killed_ns = self.kill(pmudb, phase, moment)
            try:
                outcome = check(pmudb, killed_ns)
            except AssertionError as failure:
                raise AssertionError(f"{pmudb.db}, killed at {moment} of {phase}") from failure
        shutil.rmtree(pmudb.folder)
        return (phase, outcome) if killed_ns else None

    def run(self, kills, check):
        """Kills so many times in each phase; gives the set of (phase, what check returned)."""
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            outcomes = set()
            for phase, count in kills.items():
                outcomes |= self.run_phase(pool, phase, count, check)
        return outcomes

    def run_phase(self, pool, phase, count, check):
        chance, length = random.Random(f"{SEED} {phase}"), self.rehearse(phase)
        # One in each equal part of the phase, with both of its ends.
        shares = [0, *((i + chance.random()) / (count - 2) for i in range(count - 2)), 1]
        landed = []
        while shares:
            moments = [1 + round(share * (length - 1)) if phase else share * length
                       for share in shares]
            results = list(pool.map(lambda job: self.attempt(check, job[0], phase, job[1]),
                                    enumerate(moments)))
            landed += filter(None, results)
            assert landed, f"no kill landed in {phase}"
            # A run that ended before its moment does not count, and is killed earlier.
            shares = [share * 0.7 for share, result in zip(shares, results) if not result]
        return set(landed)


def check_recording(earlier):
    old = imported_captures(earlier)

    def check(pmudb, killed_ns):
        listed = pmudb.json("captures", "--name", "live")["captures"]
        assert_sound(pmudb)
        assert imported_captures(pmudb) == old
        assert_swept(pmudb)
        if not listed:
            return "absent"
        ((state, started_ns, duration_ns, ticks),) = rows(
            pmudb, "SELECT state, started_ns, duration_ns, ticks FROM captures WHERE id = 2")
        assert listed[0]["state"] == state
        assert state == "interrupted" or duration_ns >= 1.4 * SECOND
        assert_ticks_tile(pmudb, 2)
        if state == "interrupted":
            assert killed_ns - (started_ns + duration_ns) <= SECOND
        assert {count for (count,) in rows(
            pmudb, "SELECT n FROM totals WHERE capture = 2")} <= {ticks}
        if ticks:
            assert_query_agrees_with_samples(pmudb)
        return state if ticks else "empty"
    return check


def assert_query_agrees_with_samples(pmudb):
    counter = "Linux_meminfo_memused"
    (series,) = pmudb.json("query", 2, "-e", counter, "--agg", "max", "--points", 1)["series"]
    assert [tuple(series["values"])] == rows(
        pmudb, f"SELECT max(value) FROM samples WHERE capture = 2 AND counter = '{counter}'")


def test_a_killed_recorder_loses_at_most_its_last_second(tmp_path, earlier):
    outcomes = Trials(tmp_path, earlier, [*RECORD, "--duration", "1.4s"]).run(
        {CREATING: 4, FLUSHING: 8, SEALING: 24, DIGESTING: 4, CHECKPOINT: 4, ANY_TIME: 16},
        check_recording(earlier))
    assert outcomes >= {(CREATING, "absent"), (FLUSHING, "interrupted"), (SEALING, "empty"),
                        (SEALING, "interrupted"), (DIGESTING, "interrupted"),
                        (CHECKPOINT, "complete"), (ANY_TIME, "interrupted")}


def test_a_recorder_killed_while_it_drops_old_samples(tmp_path, earlier):
    outcomes = Trials(tmp_path, earlier, [*RECORD, "--duration", "1.4s", "--keep", "1s"]).run(
        {DROPPING: 8}, check_recording(earlier))
    assert (DROPPING, "interrupted") in outcomes


def assert_all_or_nothing(tmp_path, base, args, kills):
    """Every kill leaves things as they were or as a whole run leaves them. Gives the outcomes."""
    trials = Trials(tmp_path, base, args)
    with trials.fresh("whole") as pmudb:
        before = contents(pmudb)
        pmudb.run(*args)
        after = contents(pmudb)
    assert before != after

    def check(pmudb, _):
        pmudb.run("captures")
        assert_sound(pmudb)
        found = contents(pmudb)
        assert found in (before, after)
        hidden = rows(pmudb, "SELECT 1 FROM stored_capture WHERE state <> 'complete'")
        assert_swept(pmudb)
        assert imported_captures(pmudb) == found["captures"]
        return ("all" if found == after else "nothing") + (", with hidden rows" if hidden else "")
    return trials.run(kills, check)


@pytest.fixture(scope="module")
def long_csv(module_pmudb):
    """Several transactions' worth, and more than a chapter."""
    return module_pmudb.write("long.csv", capture_csv(9000))


def test_a_killed_capture_import_is_all_or_nothing(tmp_path, earlier, long_csv):
    outcomes = assert_all_or_nothing(
        tmp_path, earlier, ["import", long_csv],
        {CREATING: 4, SEALING: 16, DIGESTING: 4, ENDING: 4, CHECKPOINT: 4, ANY_TIME: 8})
    assert outcomes >= {(CREATING, "nothing"), (SEALING, "nothing, with hidden rows"),
                        (ENDING, "nothing, with hidden rows"), (CHECKPOINT, "all")}


def test_a_killed_merge_of_a_database_is_all_or_nothing(tmp_path, earlier, pmudb):
    """It adds two captures, and replaces a third of which only the start was here."""
    with Pmudb(tmp_path / "board") as board:
        for name in ("first", "second", "third"):
            board.run("import", board.write(f"{name}.csv", capture_csv(300 + len(name))))
        uid = board.value("SELECT uid FROM captures WHERE name = 'second'")
    copy_database(earlier, pmudb)
    pmudb.run("import", pmudb.write("second.csv", capture_csv(100)))
    with connect(pmudb, "rw") as db, db:
        db.execute("UPDATE stored_capture SET uid = ? WHERE name = 'second'", [uid])
    outcomes = assert_all_or_nothing(tmp_path, pmudb, ["import", board.db],
                                     {SEALING: 8, ENDING: 6, DELETING: 3})
    assert outcomes >= {(SEALING, "nothing, with hidden rows"),
                        (ENDING, "nothing, with hidden rows"), (DELETING, "all, with hidden rows")}


@pytest.mark.parametrize("name", ["acme", "another"])
def test_a_killed_catalogue_import_is_all_or_nothing(tmp_path, earlier, pmudb, name):
    folder = write_catalogue(pmudb, "new", 1500, "other")
    outcomes = assert_all_or_nothing(tmp_path, earlier, ["import", "--name", name, folder],
                                     {ADDING_CATALOGUE: 10, CHECKPOINT: 3, ANY_TIME: 5})
    assert outcomes >= {(ADDING_CATALOGUE, "nothing"), (CHECKPOINT, "all")}


def test_a_killed_capture_removal_is_all_or_nothing(tmp_path, earlier, pmudb, long_csv):
    copy_database(earlier, pmudb)
    pmudb.run("import", long_csv)
    outcomes = assert_all_or_nothing(
        tmp_path, pmudb, ["remove", "capture", "long"],
        {HIDING: 4, DELETING: 10, SHRINKING: 5, CHECKPOINT: 4, ANY_TIME: 5})
    assert outcomes >= {(HIDING, "nothing"), (DELETING, "all, with hidden rows"),
                        (SHRINKING, "all")}


def test_a_killed_catalogue_removal_is_all_or_nothing(tmp_path, earlier):
    outcomes = assert_all_or_nothing(tmp_path, earlier, ["remove", "catalog", "acme"],
                                     {DELETING_CATALOGUE: 8, SHRINKING: 3, CHECKPOINT: 3})
    assert outcomes >= {(DELETING_CATALOGUE, "nothing"), (SHRINKING, "all")}


def test_a_database_killed_while_it_is_made_can_be_used(tmp_path, earlier):
    args = ["import", earlier.folder / "old.csv"]
    old = imported_captures(earlier)

    def check(pmudb, _):
        pmudb.run("captures")
        made = "no such database" not in pmudb.run("query", status=None).stderr
        pmudb.run("events", "cortex-a53")
        pmudb.run(*args)
        assert_swept(pmudb)
        assert imported_captures(pmudb) in (old, old * 2)
        return "made" if made else "not made"
    outcomes = Trials(tmp_path, None, args).run(
        {"PRAGMA auto_vacuum*": 6, COPYING_IMAGE: 8, CHECKPOINT: 4}, check)
    assert outcomes >= {(COPYING_IMAGE, "not made"), (CHECKPOINT, "made")}

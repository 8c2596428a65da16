"""kill -9 and a full disk, while tasks and hits are recorded, copied and removed."""
import os
import re
import subprocess

import pytest
from evidence import (assert_sound, assert_swept, assert_ticks_tile, connect, copy_database, digest,
                      perf_script, rows)
from test_disk import FULL, KB, assert_refused
from test_kill import ENDING, Trials

from harness import TIMEOUT, wait_for
from machine import need_counting

STEPPING = "INSERT INTO task_step*"
HITTING = "INSERT INTO hit_block*"
DROPPING_HITS = "DELETE FROM hit_block WHERE capture*"
DELETING_HITS = "DELETE FROM hit_block WHERE id IN*"
DELETING_TASKS = "DELETE FROM stored_task WHERE id IN*"

PROFILE = ["record", "--name", "live", "-e", "page-faults", "-I", "20ms", "--task-interval", "20ms",
           "--sample", "page-faults", "--period", 10, "--stacks", "fp"]
VIEWS = ["SELECT pid, tid, comm, process, start_ns, end_ns FROM tasks",
         "SELECT tid, comm, counter, t_ns, value FROM task_samples",
         "SELECT event, t_ns, tid, weight, function FROM hits",
         "SELECT depth, function FROM stacks"]
BROKEN_LINKS = {
    "tasks without a capture": "stored_task WHERE id >> 32 NOT IN (SELECT id FROM stored_capture)",
    "tasks without a process": "tasks WHERE process IS NULL",
    "steps that name no task":
        "captures c JOIN task_step s ON s.capture = c.id, json_each(s.vals) e WHERE"
        " (c.id << 32) + CAST(substr(e.value, 2) AS INTEGER) NOT IN (SELECT id FROM stored_task)",
    "steps past the last tick":
        "captures c JOIN task_step s ON s.capture = c.id WHERE t_ns > duration_ns",
    "hits without a task or a frame": "hits WHERE task IS NULL OR function IS NULL",
    "frames without a name": "stacks WHERE function IS NULL",
    **{f"{table} without a set": f"{table} WHERE id >> 20 NOT IN (SELECT id FROM stack_set)"
       for table in ("stored_stack", "stored_frame", "frame_text")},
}


def assert_linked(pmudb):
    assert_sound(pmudb)
    with connect(pmudb) as db:
        for what, source in BROKEN_LINKS.items():
            assert db.execute(f"SELECT count(*) FROM {source}").fetchone() == (0,), what


def held(pmudb):
    with connect(pmudb) as db:
        return [digest(sorted(map(repr, db.execute(view)))) for view in VIEWS]


def assert_answers_agree(pmudb):
    """Of capture 2, however it ended. Gives whether it has hits."""
    assert_linked(pmudb)
    assert_ticks_tile(pmudb, 2)
    ((of_tasks, counted, weight),) = rows(pmudb, """
        SELECT (SELECT sum(value) FROM task_samples WHERE counter = 'page-faults'),
            (SELECT sum(value) FROM samples WHERE capture = 2 AND t_ns <= end AND t_ns > begin),
            (SELECT sum(weight) FROM hits)
        FROM (SELECT min(t_ns - dt_ns) AS begin, max(t_ns) AS end FROM task_step)""")
    assert (of_tasks or 0) == (counted or 0)
    if of_tasks:
        assert pmudb.json("top", 2)["all"]["totals"]["page-faults"] == of_tasks
    assert pmudb.json("profile", 2)["weight"] == (weight or 0)
    return bool(weight)


@pytest.fixture(scope="module")
def forker():
    """The pid of a shell whose children come and go, and use little CPU."""
    need_counting()
    with subprocess.Popen(["sh", "-c", "while :; do sleep 0.03; done"]) as shell:
        yield shell.pid
        shell.kill()


def test_a_killed_profiler_leaves_no_hit_without_its_stack_and_task(tmp_path, earlier, forker):
    def check(pmudb, _):
        assert_swept(pmudb)
        return assert_answers_agree(pmudb)
    args = [*PROFILE, "-p", forker, "--duration", "1.2s", "--keep", "300ms"]
    Trials(tmp_path, earlier, args).run({STEPPING: 3, HITTING: 4, DROPPING_HITS: 3}, check)


@pytest.fixture(scope="module")
def board(module_pmudb):
    """A recording with tasks and hits, and a longer profile."""
    need_counting()
    module_pmudb.run(*PROFILE, "--", "sh", "-c", "for i in 1 2 3 4; do sleep 0.02; done")
    module_pmudb.run("import", module_pmudb.write("perf.txt", perf_script(3000)))
    return module_pmudb


def assert_all_or_nothing(tmp_path, base, args, kills):
    trials = Trials(tmp_path, base, args)
    with trials.fresh("whole") as pmudb:
        before = held(pmudb)
        pmudb.run(*args)
        states = {"nothing": before, "all": held(pmudb)}
    assert states["nothing"] != states["all"]

    def check(pmudb, _):
        found = held(pmudb)
        assert found in states.values()
        assert_swept(pmudb)
        assert_linked(pmudb)
        assert held(pmudb) == found
        return "all" if found == states["all"] else "nothing"
    return trials.run(kills, check)


def test_a_killed_merge_of_tasks_and_hits_is_all_or_nothing(tmp_path, earlier, board):
    assert assert_all_or_nothing(
        tmp_path, earlier, ["import", board.db], {STEPPING: 3, HITTING: 4, ENDING: 3}) >= {
            (STEPPING, "nothing"), (HITTING, "nothing"), (ENDING, "nothing")}


def test_a_killed_removal_of_tasks_and_hits_is_all_or_nothing(tmp_path, board):
    assert assert_all_or_nothing(
        tmp_path, board, ["remove", "capture", "perf"], {DELETING_HITS: 3, DELETING_TASKS: 3}) == {
            (DELETING_HITS, "all"), (DELETING_TASKS, "all")}


def test_a_profiler_that_fills_the_disk_keeps_what_it_had(disk, disk_pmudb, earlier, forker):
    copy_database(earlier, disk_pmudb)
    recorder = disk_pmudb.start(*PROFILE, "-p", forker)
    count = "SELECT count(*) FROM hits HAVING count(*) AND EXISTS (SELECT 1 FROM task_samples)"
    stored = wait_for(lambda: rows(disk_pmudb, count), "hits")
    disk.leave_free(0)
    assert re.search("capture 2 ends here: .*the disk is full",
                     recorder.communicate(timeout=TIMEOUT)[1])
    assert recorder.returncode == 1
    assert assert_answers_agree(disk_pmudb) and rows(disk_pmudb, count) >= stored


@pytest.mark.parametrize("name", ["perf.txt", "pmudb.db"])
def test_an_import_of_hits_that_fills_the_disk_changes_nothing(disk, disk_pmudb, earlier, board,
                                                               name):
    copy_database(earlier, disk_pmudb)
    disk.leave_free(200 * KB)
    assert_refused(disk_pmudb, FULL, "import", board.folder / name)
    disk.leave_free(50_000 * KB)
    assert_swept(disk_pmudb)
    for table in ("stored_task", "task_step", "hit_block", "stack_set", "stored_stack"):
        assert rows(disk_pmudb, f"SELECT count(*) FROM {table}") == [(0,)]
    disk_pmudb.run("import", board.folder / name)
    assert disk_pmudb.json("profile", "perf")["hits"] == 3000


@pytest.mark.parametrize("form", ["folded", "pprof", "json"])
def test_an_export_of_hits_that_fills_the_disk_leaves_no_part_of_a_file(disk, board, form):
    (disk.folder / "kept").write_text("an earlier export")
    disk.leave_free(4 * KB)
    assert_refused(board, FULL, "export", "capture", "perf", "--format", form, "-o",
                   disk.folder / "kept")
    assert {path.name: path.read_text() for path in disk.folder.iterdir()} == {
        "kept": "an earlier export"}


def test_hits_that_fill_the_temporary_folder_give_no_short_export(disk, board):
    (disk.folder / "other").write_text("x")
    disk.leave_free(16 * KB)
    result = board.run("export", "capture", "perf", "--json", status=1,
                       env={"TMPDIR": str(disk.folder)})
    assert f"{disk.folder} is too full" in result.stderr
    assert result.stdout == "" and os.listdir(disk.folder) == ["other"]

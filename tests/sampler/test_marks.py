"""Marks on a live recording."""
import contextlib
import fcntl
import os
import signal
import socket
import stat
import subprocess
import sys
import time

import pytest
from harness import BINARY, TIMEOUT, need_program, need_root, wait_for
from recording import FILE_COUNTER, PAGES, TOUCH, start, ticks

# A mark's tick is over once the mark can be read, so the phases need no sleep between them.
PHASES = TOUCH + """
import os, sqlite3, subprocess, sys, time
def mark(text):
    if sys.argv[1] == "pipe":
        with open(os.environ["PMUDB_MARKS"], "w") as marks:
            print(text, file=marks)
    else:
        subprocess.run([sys.argv[1], "mark", "latest", text], check=True)
    db = sqlite3.connect(os.environ["PMUDB_DB"])
    while not db.execute("SELECT 1 FROM marks WHERE text = ?", [text]).fetchone():
        time.sleep(0.02)
mark("work")
touch()
mark("rest")
mark("end")
"""


def marks(pmudb):
    return [row["text"] for row in pmudb.sql("SELECT text FROM marks ORDER BY t_ns")]


def marks_off_ticks(pmudb):
    return pmudb.value("SELECT count(*) FROM marks WHERE t_ns NOT IN (SELECT t_ns FROM samples)")


def wants_the_lock(pid):
    with contextlib.suppress(FileNotFoundError):  # a descriptor that was closed meanwhile
        return any(os.readlink(fd).endswith("-lock") and os.lstat(fd).st_mode & stat.S_IWUSR
                   for fd in os.scandir(f"/proc/{pid}/fd"))


def record_script(pmudb, script, *options, **settings):
    return pmudb.run("record", "-e", FILE_COUNTER, "-I", "1h", *options, "--", "sh", "-c", script,
                     pmudb.binary, **settings)


@pytest.mark.parametrize("way", ["pipe", BINARY], ids=["pipe", "command"])
def test_work_between_two_marks_is_credited_to_its_own_phase(task, way):
    task.run("record", "-e", "page-faults", "-I", "1h", "--", sys.executable, "-c", PHASES, way)

    def faults(first, last):
        (row,) = task.json("report", "--from", first, "--to", last)["counters"]
        return row["total"]

    assert marks_off_ticks(task) == 0
    assert faults("work", "rest") >= PAGES > 2 * faults("rest", "end")


def test_lines_are_marks_however_they_are_written(pmudb):
    result = record_script(pmudb, r"""
        printf 'a\r\n\n  b c\n' >$PMUDB_MARKS; printf 'in ' >>$PMUDB_MARKS; echo two >$PMUDB_MARKS
        printf '%070000d\nbad \377\nopen' 0 >$PMUDB_MARKS""")
    assert sorted(marks(pmudb)) == ["a", "b c", "bad \ufffd", "in two", "open"]
    assert result.stderr.count("cannot be longer than 4096 bytes") == 1
    assert marks_off_ticks(pmudb) == 0


def test_a_flood_of_marks_is_cut_off_and_the_capture_kept(pmudb):
    result = record_script(pmudb, "seq 150000 >$PMUDB_MARKS")
    assert result.stderr.count("takes 100000 marks") == 1
    assert pmudb.sql("SELECT count(*) n, max(text + 0) last FROM marks") == [
        {"n": 100000, "last": 100000}]


def test_each_run_has_its_own_marks(pmudb):
    record_script(pmudb, 'echo x >$PMUDB_MARKS; "$0" mark latest y', "--repeat", 2)
    assert pmudb.sql("SELECT capture || text m FROM marks ORDER BY 1") == [
        {"m": m} for m in ("1x", "1y", "2x", "2y")]


def test_latest_in_a_command_is_its_own_capture(pmudb):
    pmudb.run("record", "-e", FILE_COUNTER, "--name", "old", "--duration", "1ms")
    record_script(pmudb, f"""set -e
        "$0" record -e {FILE_COUNTER} --db other.db --name newer --duration 1ms
        "$0" mark latest own; "$0" mark mine named; "$0" mark --db other.db latest same
        "$0" mark old there; "$0" mark --db pmudb.db latest told""",
                  "--db", "other.db", "--name", "mine")
    assert sorted(marks(pmudb)) == ["there", "told"]
    pmudb.db = pmudb.folder / "other.db"
    assert marks(pmudb) == ["own", "named", "same"]
    assert pmudb.value("SELECT max(capture) FROM marks") == 1


def test_a_mark_is_stamped_before_it_waits_for_the_lock(pmudb):
    start(pmudb, "-e", FILE_COUNTER)
    started_ns = pmudb.value("SELECT started_ns FROM captures")
    with open(f"{pmudb.db}-lock", "r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 2)
        marker = pmudb.start("mark", "latest", "x")
        wait_for(lambda: wants_the_lock(marker.pid), "mark to queue")
        queued_ns = time.time_ns()
    assert marker.wait(TIMEOUT) == 0
    assert started_ns + pmudb.value("SELECT t_ns FROM marks") < queued_ns
    wait_for(lambda: marks_off_ticks(pmudb) == 0, "the mark's tick")


def test_a_stopped_recorder_leaves_the_mark_with_a_warning(pmudb):
    recorder = pmudb.start("record", "-e", FILE_COUNTER, "-I", "1h")
    wait_for(lambda: pmudb.run("mark", "latest", "first", status=None).returncode == 0)
    with open(f"{pmudb.db}-lock", "r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 2)  # so that it is not stopped in a commit
        recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
    assert "does not answer" in pmudb.run("mark", "latest", "x").stderr
    assert marks(pmudb) == ["first", "x"]


def test_only_who_knows_the_uid_can_end_a_tick(pmudb):
    pmudb.start("record", "-e", FILE_COUNTER, "-I", "1h")
    wait_for(lambda: pmudb.run("mark", "latest", "a", status=None).returncode == 0)
    name = pmudb.value("SELECT substr(uid, 1, 16) FROM captures")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stranger:
        stranger.sendto(name.encode(), f"\0pmudb-{name}")
    pmudb.run("mark", "latest", "b")
    wait_for(lambda: marks_off_ticks(pmudb) == 0, "the marks' ticks")
    assert ticks(pmudb) == 2


def test_a_command_that_outlives_a_killed_recorder_is_not_blocked(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER, "--", "sh", "-c",
                     "read go; echo x >$PMUDB_MARKS; echo went on", stdin=subprocess.PIPE)
    recorder.kill()
    recorder.wait()
    assert recorder.communicate("\n", TIMEOUT)[0] == "went on\n"


def test_marks_reach_a_recorder_with_file_capabilities(user_pmudb):
    need_root()
    subprocess.run([need_program("setcap"), "cap_perfmon+ep", user_pmudb.binary], check=True)
    result = record_script(user_pmudb, "echo x >$PMUDB_MARKS; echo $PMUDB_MARKS",
                           env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert marks(user_pmudb) == ["x"]
    assert not os.path.exists(os.path.dirname(result.stdout))

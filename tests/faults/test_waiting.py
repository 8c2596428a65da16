"""A writer is stopped, and others want its lock."""
import os
import signal

import pytest
from evidence import (FILE_COUNTERS, SERVE, assert_swept, assert_ticks_tile, capture_csv, connect,
                      copy_database, live_ticks, names, rows, start_recorder, start_stopped)

from harness import TIMEOUT, wait_for

IMPORT = ["import", "long.csv"]


@pytest.fixture
def pmudb(pmudb, earlier):
    copy_database(earlier, pmudb)
    pmudb.write("long.csv", capture_csv(3000))
    return pmudb


def stop_a_holder(pmudb):
    return start_stopped(pmudb, "INSERT INTO span*", 1, *IMPORT)


def assert_names(line, holder):
    assert f"waiting for process {holder.pid} (pmudb import long.csv), which is stopped" in line


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU])
@pytest.mark.parametrize("args, phase", [
    (IMPORT, "INSERT INTO span*"), (IMPORT, "checkpoint"),
    (["record", "-e", FILE_COUNTERS, "-I", "10ms", "--duration", "1s"], "INSERT INTO span*")],
    ids=["import", "checkpoint", "threads"])
def test_ctrl_z_takes_effect_once_the_lock_is_free(pmudb, args, phase, stop):
    # In a group of its own, as a shell's job is: the kernel does not stop an orphaned one.
    writer = start_stopped(
        pmudb, phase, 1, *args, env={"STOP_SIGNAL": str(int(stop))},
        preexec_fn=lambda: (os.setpgid(0, 0), signal.signal(stop, signal.SIG_DFL)))
    assert os.waitid(os.P_PID, writer.pid, os.WSTOPPED).si_status == stop
    pmudb.run("mark", "old", "meanwhile")
    writer.send_signal(signal.SIGCONT)
    assert writer.wait(TIMEOUT) == 0
    assert rows(pmudb, "SELECT state FROM captures") == [("complete",)] * 2
    assert_swept(pmudb)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", ["mark old x", "record", SERVE])
def test_a_new_writer_says_for_whom_it_waits_and_obeys_signals(pmudb, command, stop):
    holder = stop_a_holder(pmudb)
    waiter = pmudb.start(*command.split(), preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    assert_names(waiter.stderr.readline(), holder)
    waiter.send_signal(stop)
    assert waiter.wait(TIMEOUT) in (-stop, 1)
    holder.send_signal(signal.SIGCONT)
    assert holder.wait(TIMEOUT) == 0
    assert names(pmudb) == ["long", "old"]


def waits(recorder):
    return wait_for(lambda: "waiting for" in (text := recorder.log.read_text()) and text)


def test_a_recorder_that_had_to_wait_loses_nothing(pmudb):
    recorder = start_recorder(pmudb)
    holder = stop_a_holder(pmudb)
    assert_names(waits(recorder), holder)
    holder.send_signal(signal.SIGCONT)
    recorder.terminate()
    assert holder.wait(TIMEOUT) == recorder.wait(TIMEOUT) == 0
    assert_ticks_tile(pmudb, 2)


@pytest.mark.parametrize("command, args", [("record", []), ("record", ["--", "sleep", "600"]),
                                           (SERVE, [])], ids=["record", "command", "serve"])
def test_a_recorder_that_is_told_to_stop_gives_up_and_says_so(pmudb, command, args):
    recorder = start_recorder(pmudb, *(["-a"] if args else []), *args, command=command)
    holder = stop_a_holder(pmudb)
    waits(recorder)
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 1
    assert "the newest data is not saved: gave up waiting" in recorder.log.read_text()
    holder.send_signal(signal.SIGCONT)
    assert holder.wait(TIMEOUT) == 0
    assert_swept(pmudb)
    assert_ticks_tile(pmudb, 2)


def test_the_same_holds_for_a_lock_of_another_program(pmudb):
    recorder = start_recorder(pmudb)
    with connect(pmudb, "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        assert "waiting for another program" in waits(recorder)
        recorder.terminate()
        assert recorder.wait(TIMEOUT) == 1
    assert "gave up waiting" in recorder.log.read_text()


def test_a_stopped_waiter_holds_nobody_up(pmudb):
    holder = stop_a_holder(pmudb)
    waiter = pmudb.start("mark", "old", "late")
    assert_names(waiter.stderr.readline(), holder)
    waiter.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, waiter.pid, os.WSTOPPED)
    holder.send_signal(signal.SIGCONT)
    assert holder.wait(TIMEOUT) == 0
    start_recorder(pmudb)
    waiter.send_signal(signal.SIGCONT)
    assert waiter.wait(TIMEOUT) == 0 and live_ticks(pmudb)


def test_a_waiter_notices_that_the_file_has_gone(pmudb):
    recorder = start_recorder(pmudb)
    stop_a_holder(pmudb)
    waits(recorder)
    pmudb.db.unlink()
    assert recorder.wait(TIMEOUT) == 1 and "removed or moved" in recorder.log.read_text()

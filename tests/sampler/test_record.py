"""`record` on the running kernel."""
import fcntl
import os
import pathlib
import pty
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
from harness import BINARY, TIMEOUT, need_program, need_root, wait_for
from recording import (CPUS, FAULTER, FILE_COUNTER, PAGES, TOUCH, cgroup, start, ticks, total,
                       with_tracefs)


def test_page_faults_agree_with_perf_stat(task):
    command = ["sh", "-c", '"$@"; "$@"', "sh", *FAULTER]
    perf = subprocess.run([need_program("perf"), "stat", "-x,", "-e", "page-faults", "--",
                           *command], capture_output=True, text=True, check=True)
    expected = int(perf.stderr.splitlines()[-1].split(",")[0])
    result = task.run("record", "-I", "10ms", "-e", "PAGE-FAULTS,task-clock", "--", *command)
    assert expected > 2 * PAGES
    assert total(task, "PAGE-FAULTS") == pytest.approx(expected, rel=0.02)
    assert task.value("SELECT min(coverage) FROM samples") == 1
    assert task.sql("SELECT event, cpu, unit FROM series ORDER BY id") == [
        {"event": "page-faults", "cpu": None, "unit": None},
        {"event": "task-clock", "cpu": None, "unit": "ns"}]
    assert "PAGE-FAULTS" in result.stderr and not result.stdout


def test_the_machine_is_counted_cpu_by_cpu(machine):
    machine.run("record", "-e", "cpu-clock,page-faults", "-a", "--", "sh", "-c", '"$@"; sleep 1',
                "sh", *FAULTER)
    duration = machine.value("SELECT duration_ns FROM captures")
    clocks = machine.sql("SELECT total FROM totals WHERE counter = 'cpu-clock'")
    assert [row["total"] for row in clocks] == pytest.approx([duration] * CPUS, rel=0.2)
    assert total(machine, "page-faults") > PAGES


def test_a_cpu_list(machine):
    cpu = max(os.sched_getaffinity(0))
    machine.run("record", "-e", "cs,Linux_cpu_user", "-C", cpu, "--duration", "50ms")
    assert machine.sql("SELECT DISTINCT cpu FROM series") == [{"cpu": cpu}]


def test_a_process_with_its_old_and_new_threads(task):
    script = TOUCH + """
import sys, threading
go = threading.Event()
threads = [threading.Thread(target=lambda: go.wait() and touch()) for _ in range(3)]
threads[0].start(), threads[1].start(), print(flush=True)
sys.stdin.read(), go.set(), threads[2].start()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        recorder = start(task, "-e", "page-faults", "-p", target.pid)
        target.stdin.close()
        assert recorder.wait(TIMEOUT) == 0
    assert total(task, "page-faults") == pytest.approx(3 * PAGES, rel=0.02)


def test_a_cgroup_counts_its_own_tasks_only(machine):
    with cgroup("own") as group:
        machine.run("record", "-e", "page-faults", "-I", "10ms", "-G", group.name, "--", "sh", "-c",
                    f'"$@"; echo $$ > {group}/cgroup.procs; exec "$@"', "sh", *FAULTER)
    assert PAGES < total(machine, "page-faults") < 1.2 * PAGES
    assert machine.value("SELECT count(*) - count(value) FROM samples") == 0


def test_a_pmu_from_sysfs(machine):
    if not pathlib.Path("/sys/bus/event_source/devices/msr/events/tsc").exists():
        pytest.skip("there is no msr PMU")
    machine.run("record", "-e", "MSR/TSC/,msr/event=0/", "--duration", "200ms")
    assert total(machine, "MSR/TSC/") > 1e7
    assert total(machine, "MSR/TSC/") == pytest.approx(total(machine, "msr/event=0/"), rel=0.05)


def test_tracepoints_count_hits_and_sum_fields(task):
    mounted = with_tracefs("syscalls")
    hits, sizes = "SYSCALLS:sys_enter_write", "syscalls:sys_enter_write/arg=count/"
    subprocess.run([*mounted, BINARY, "record", "--db", task.db, "-e", f"{hits},{sizes}", "--",
                    "dd", "if=/dev/zero", "of=/dev/null", "bs=123", "count=300", "status=none"],
                   check=True)
    assert (total(task, hits), total(task, sizes)) == (300, 300 * 123)


def test_an_ordinary_user_gets_user_space_counts_labelled_so(restricted):
    result = restricted.run("record", "-e", "page-faults", "--", *FAULTER)
    assert "user space only" in result.stderr
    assert restricted.value("SELECT mode FROM series") == "user"
    assert total(restricted, "page-faults") > PAGES


def test_an_ordinary_user_gets_true_context_switches(restricted):
    script = ("import resource, time\nfor _ in range(300): time.sleep(0.001)\n"
              "use = resource.getrusage(0); print(use.ru_nvcsw + use.ru_nivcsw)")
    result = restricted.run("record", "-e", "cs", "--", sys.executable, "-c", script)
    assert total(restricted, "cs") == pytest.approx(int(result.stdout), rel=0.2)


@pytest.mark.parametrize("args", [["cpu-migrations", "--", "true"], ["cs", "-a"],
                                  ["page-faults:k", "--", "true"]])
def test_an_ordinary_user_is_told_what_is_forbidden(restricted, args):
    assert "perf_event_paranoid" in restricted.run("record", "-e", *args, status=1).stderr
    assert restricted.value("SELECT count(*) FROM captures") == 0


def test_a_program_that_the_kernel_does_not_follow_has_no_false_zeros(restricted):
    need_root()
    unreadable = shutil.copy(need_program("true"), restricted.folder)
    os.chmod(unreadable, 0o711)
    result = restricted.run("record", "-e", "task-clock,faults,cs", "--", unreadable)
    assert "set-user-ID" in result.stderr
    assert restricted.value("SELECT count(*) >= 3 AND count(value) = 0 FROM samples")


def test_an_ordinary_user_has_a_default_set(user_pmudb):
    user_pmudb.run("record", "--duration", "300ms")
    measured = {row["counter"] for row in user_pmudb.sql("SELECT counter FROM totals WHERE n > 0")}
    assert {"Linux_cpu_user", "Linux_meminfo_memused", "Linux_net_rx"} <= measured


@pytest.mark.parametrize("era", ["older", "newer"])
def test_a_real_configuration_says_briefly_what_is_left_out(pmudb, shared_data, era):
    path = shared_data / "seed-records" / era / "configuration.xml"
    notes = [line for line in pmudb.run("record", "--config", path, "--duration", "200ms")
             .stderr.splitlines() if "left out" in line]
    assert 1 <= len(notes) <= 2 and "ARM_ARM11" in notes[0]
    assert pmudb.value("SELECT min FROM totals WHERE counter = 'Linux_meminfo_memused'") > 0


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_commands_status_is_passed_on_after_a_last_partial_tick(pmudb, script, status):
    pmudb.run("record", "-e", FILE_COUNTER, "-I", "1h", "--", "sh", "-c", script, status=status)
    assert pmudb.sql("SELECT name, state, command FROM captures") == [
        {"name": "sh", "state": "complete", "command": f"sh -c '{script}'"}]
    assert ticks(pmudb) == 1


def test_a_command_that_cannot_run_leaves_no_capture(pmudb):
    result = pmudb.run("record", "-e", FILE_COUNTER, "--", "./missing", status=127)
    assert "cannot run ./missing" in result.stderr
    assert pmudb.value("SELECT count(*) FROM captures") == 0


def test_the_command_inherits_nothing_of_the_recorder(task):
    script = "ulimit -n; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]

    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, hard))

    events = ",".join(f"software/config=2,name=faults{i}/" for i in range(40))
    recorded = task.run("record", "-e", events, "--", "sh", "-c", script, preexec_fn=lower)
    assert recorded.stdout == subprocess.check_output(["sh", "-c", script], text=True,
                                                      preexec_fn=lower)
    assert task.value("SELECT count(*) FROM totals WHERE total > 0") == 40


def test_the_hard_descriptor_limit_is_named(restricted):
    events = ",".join(f"software/config=2,name=faults{i}/" for i in range(60))
    result = restricted.run("record", "-e", events, "--", "true", status=1,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50)))
    assert "descriptors" in result.stderr and "ulimit" in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [[], ["--", "sleep", "600"]])
def test_a_signal_ends_the_capture_cleanly(pmudb, stop, command):
    recorder = start(pmudb, "-e", FILE_COUNTER, *command)
    recorder.send_signal(stop)
    assert recorder.wait(TIMEOUT) == (128 + stop if command else 0)
    assert pmudb.value("SELECT state FROM captures") == "complete"


def test_a_duration_ends_the_command(pmudb):
    pmudb.run("record", "-e", FILE_COUNTER, "--duration", "250ms", "--", "sleep", "600")
    assert pmudb.value("SELECT duration_ns FROM captures") >= 250e6


def test_a_command_that_has_stopped_is_ended_too(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER, "--", "sh", "-c", "echo $$ >pid; kill -STOP $$")
    pid = pmudb.folder / "pid"
    wait_for(lambda: pid.exists() and pid.read_text(), "the command to start")
    state = pathlib.Path("/proc", pid.read_text().strip(), "status")
    wait_for(lambda: "stopped" in state.read_text(), "the command to stop")
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 128 + signal.SIGTERM


def test_only_a_pmus_own_events_have_a_code(task):
    task.run("record", "-e", "page-faults", "--", "true")
    assert task.value("SELECT code IS NULL FROM series")


def test_a_late_tick_keeps_its_true_interval(machine):
    recorder = start(machine, "-e", "cpu-clock", "-C", "0")
    recorder.send_signal(signal.SIGSTOP)
    time.sleep(1)
    recorder.send_signal(signal.SIGCONT)
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 0
    rows = machine.sql("SELECT t_ns, dt_ns, value FROM samples ORDER BY t_ns")
    assert [r["t_ns"] - r["dt_ns"] for r in rows] == [0] + [r["t_ns"] for r in rows[:-1]]
    assert max(r["dt_ns"] for r in rows) > 0.9e9 and max(r["value"] for r in rows) > 0.9e9
    steps = [r["t_ns"] // 10**7 for r in rows[:-1]]
    assert len(set(steps)) == len(steps)


def test_ticks_go_on_while_the_database_is_locked(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER)
    db = sqlite3.connect(pmudb.db, timeout=TIMEOUT, isolation_level=None)
    db.execute("BEGIN IMMEDIATE")
    time.sleep(3)
    db.close()
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 0
    assert pmudb.value("SELECT max(t_ns) > 3e9 AND max(dt_ns) < 2e9 FROM samples")


def test_a_killed_recorder_keeps_what_it_committed(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER)
    committed = ticks(pmudb)
    recorder.kill()
    recorder.wait()
    assert pmudb.json("captures")["captures"][0]["state"] == "interrupted"
    assert ticks(pmudb) >= committed


def test_a_failed_write_ends_the_recording_with_an_error(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER)
    committed = ticks(pmudb)
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (1, 1))
    assert recorder.wait(TIMEOUT) == 1
    assert "capture 1 ends here" in recorder.stderr.read()
    assert ticks(pmudb) >= committed and pmudb.value("PRAGMA integrity_check") == "ok"


def test_repeat_keeps_every_run_and_stops_at_a_failure(task):
    task.run("record", "-e", "faults", "--repeat", 3, "--name", "runs", "--", "true")
    task.run("record", "-e", "faults", "--repeat", 3, "--", "false", status=1)
    assert [row["name"] for row in task.sql(
        "SELECT c.name FROM captures c JOIN totals t ON t.capture = c.id AND t.total > 0"
        " ORDER BY c.id")] == ["runs"] * 3 + ["false"]


def test_keep_drops_old_samples(pmudb):
    recorder = start(pmudb, "-e", FILE_COUNTER, "-I", "1ms", "--keep", "200ms")
    wait_for(lambda: pmudb.value("SELECT min(t_ns) - dt_ns FROM samples") > 0, "samples to go")
    assert recorder.poll() is None


def test_a_terminal_shows_progress_and_a_summary(pmudb):
    ours, theirs = pty.openpty()
    fcntl.fcntl(ours, fcntl.F_SETFL, os.O_NONBLOCK)
    recorder = pmudb.start("record", "-e", FILE_COUNTER, stderr=theirs, env={"TERM": "xterm"})
    shown = bytearray()

    def has_shown(text):
        try:
            shown.extend(os.read(ours, 65536))
        except BlockingIOError:
            pass
        return text.encode() in shown

    wait_for(lambda: has_shown("ticks of 1 series"), "progress")
    recorder.terminate()
    wait_for(lambda: has_shown("Linux_meminfo"), "the summary")
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("args", [
    ["-I", "0.5ms"], ["-I", "soon"], ["--duration", "0"], ["-e", "{a"], ["-M", "ipc,"],
    ["-C", "a"], ["-a", "-p", "1"], ["--repeat", "2"], ["--name", "latest"],
    ["--json"]])
def test_wrong_usage_creates_nothing(pmudb, args):
    pmudb.run("record", *args, status=2)
    assert not pmudb.db.exists()


@pytest.mark.parametrize("args, cause", [
    (["-C", "8000"], "does not exist"), (["-p", "2147483647"], "no process"),
    (["-G", "pmudb-none"], "no cgroup"), (["--config", "none.xml"], "none.xml")])
def test_a_missing_target_is_named(pmudb, args, cause):
    assert cause in pmudb.run("record", *args, status=1).stderr


def test_a_threads_id_stands_for_its_process_and_says_so(task):
    with subprocess.Popen([sys.executable, "-c", """
import sys, threading
threading.Thread(target=lambda: (print(threading.get_native_id(), flush=True), input())).start()
"""], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as target:
        thread = int(target.stdout.readline())
        result = task.run("record", "-e", "page-faults", "-p", thread, "--duration", "10ms")
        target.communicate("\n")
    assert f"{thread} is a thread of process {target.pid}" in result.stderr
    assert task.sql("SELECT name, scope FROM captures") == [
        {"name": f"pid-{target.pid}", "scope": f"pid {target.pid}"}]


def test_a_capture_ends_with_its_process_though_the_command_would_go_on(task):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
        recorder = start(task, "-e", "page-faults", "-p", target.pid, "--", "sleep", "1000")
    assert recorder.wait(TIMEOUT) == 0
    assert f"process {target.pid} has ended" in recorder.stderr.read()
    assert task.sql("SELECT state, exit_status FROM captures") == [
        {"state": "complete", "exit_status": None}]


def test_an_interrupt_is_no_success_when_the_command_outlives_it(pmudb):
    recorder = pmudb.start("record", "-e", FILE_COUNTER, "--", "sh", "-c",
                           "trap '' INT; echo ready; cat", stdin=subprocess.PIPE)
    recorder.stdout.readline()
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(TIMEOUT) == 128 + signal.SIGINT
    recorder.stdin.close()
    assert "goes on as process" in recorder.stderr.read()
    assert pmudb.value("SELECT exit_status FROM captures") is None

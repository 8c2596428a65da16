"""What tasks are given when the kernel's records come faster than they are read."""
import os
import signal
import subprocess
import sys

import pytest
from harness import TIMEOUT, wait_for
from recording import assert_adds_up, cgroup, start, top, total


def flood(workload):
    """A command that fills any buffer of records between two lines of input."""
    return ["sh", "-c", f"read line; taskset -c {min(os.sched_getaffinity(0))} {workload} switch "
            "40000; echo; read line; sleep 0.3"]


def lose_records(recorder, flooder):
    recorder.send_signal(signal.SIGSTOP)
    print(file=flooder.stdin, flush=True)
    flooder.stdout.readline()
    recorder.send_signal(signal.SIGCONT)
    print(file=flooder.stdin, flush=True)
    assert "faster than they could be followed" in recorder.communicate(timeout=TIMEOUT)[1]


@pytest.mark.parametrize("way", ["root", "user"])
def test_a_loss_brings_no_outsider_into_a_commands_capture(request, workload, way):
    pmudb = request.getfixturevalue("restricted" if way == "user" else "task")
    recorder = start(pmudb, "--tasks", "--", *flood(workload), stdin=subprocess.PIPE)
    lose_records(recorder, recorder)
    assert set(top(pmudb)) <= {"sh", "taskset", "workload", "sleep", "(unattributed)"}
    assert 0 < total(pmudb, "cpu_time") < 1.1 * pmudb.value("SELECT duration_ns FROM captures")


def test_a_loss_lowers_the_coverage_of_a_processs_cpu_time(task, workload):
    with subprocess.Popen(flood(workload), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as flooder:
        lose_records(start(task, "-e", "cpu_time", "-p", flooder.pid), flooder)
    assert task.value("SELECT min(coverage) < 0.9 AND max(coverage) = 1 FROM samples")


def test_lost_records_are_told_of_and_invent_nothing(machine, workload):
    recorder = start(machine, "--tasks", "-e", "cs", "--", *flood(workload), stdin=subprocess.PIPE)
    lose_records(recorder, recorder)
    assert 1000 < total(machine, "cs") < 80000
    assert machine.value("SELECT min(coverage) FROM samples") < 1
    assert_adds_up(machine, "cs")


def test_an_exec_after_a_loss_is_not_given_the_first_programs_time_again(machine, workload):
    first, last = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
    machine.write("twice.py", f"""import os, subprocess, time
input()
flood = subprocess.Popen("taskset -c {first} {workload} switch 40000".split())
os.sched_setaffinity(0, [{last}])
while time.process_time() < 0.4: pass
flood.wait()
os.execvp("sh", ["sh", "-c", "echo; read line; sleep 0.3"])""")
    recorder = start(machine, "--tasks", "--", sys.executable, "twice.py", stdin=subprocess.PIPE)
    lose_records(recorder, recorder)
    pid = machine.value("SELECT pid FROM tasks WHERE pid > 0 ORDER BY id LIMIT 1")
    assert 0.3e9 < top(machine, by="process", key="pid")[pid]["cpu_time"] < 0.65e9


def test_many_threads_that_ran_during_a_loss_keep_their_time(machine, workload):
    machine.write("many.py", f"""import os, subprocess, threading, time
os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
input()
subprocess.run("{workload} switch 40000".split())
worked = threading.Barrier(101)
def work():
    while time.thread_time() < 0.002: pass
    worked.wait(); time.sleep(600)
for _ in range(100): threading.Thread(target=work, daemon=True).start()
worked.wait(); print(flush=True); input(); time.sleep(0.5)""")
    recorder = start(machine, "--tasks", "--", sys.executable, "many.py", stdin=subprocess.PIPE)
    lose_records(recorder, recorder)
    assert machine.value("SELECT sum(total) FROM task_totals WHERE counter = 'cpu_time' "
                         "AND tid <> pid") > 0.19e9


def test_a_loss_brings_no_outsider_into_a_cgroups_capture(machine, workload):
    with cgroup("a") as group, subprocess.Popen(
            flood(workload), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as flooder:
        recorder = start(machine, "--tasks", "-G", group, "--", "cat", stdin=subprocess.PIPE)
        lose_records(recorder, flooder)
    assert machine.value("SELECT count(*) FROM tasks WHERE pid > 0") == 0


def test_a_zombie_is_not_counted_again_after_a_loss(task, workload):
    task.write("parent.py", f"""import os, subprocess, time
child = os.spawnl(os.P_NOWAIT, "{workload}", "w", "spin", "200")
os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
print(child, flush=True); input()
subprocess.run(["taskset", "-c", "{min(os.sched_getaffinity(0))}", "{workload}", "switch", "40000"])
print(flush=True); input(); time.sleep(0.3)""")
    recorder = start(task, "--tasks", "-e", "faults", "--", sys.executable, "parent.py",
                     stdin=subprocess.PIPE)
    zombie = int(recorder.stdout.readline())
    wait_for(lambda: task.value(f"SELECT duration_ns > max(end_ns) + 5e8 FROM captures, tasks "
                                f"WHERE pid = {zombie} AND comm = 'workload'"), "its sweeping")
    lose_records(recorder, recorder)
    assert task.json("top", "--by", "process", "--pid", zombie)["total"] == 1

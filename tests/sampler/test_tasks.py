"""Who did it: real recordings of processes and threads, with and without privilege."""
import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time

import pytest
from harness import BINARY, TIMEOUT, need_program, need_root, wait_for
from machine import KILL, seccomp
from recording import (FAULTER, PAGES, assert_adds_up, cgroup, start, ticks, top, total,
                       with_tracefs)

FIGURES = ["cpu_time", "user_time", "system_time", "run_delay", "rss", "read_bytes", "write_bytes",
           "voluntary_switches", "involuntary_switches"]
SPIN = "import time\nwhile time.process_time() < 0.3: pass"
SPINNER = [sys.executable, "-c", SPIN]


@contextlib.contextmanager
def threads_of(workload, user=None):
    """A process whose threads do their work when it is called."""
    with subprocess.Popen([workload, "threads", str(PAGES // 4)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, user=user, group=user) as process:
        def work():
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        assert process.stdout.readline() == "ready\n"
        work.pid = process.pid
        work.tids = {path.read_text().strip(): int(path.parent.name)
                     for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/comm")}
        yield work


def finish(recorder):
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 0, recorder.stderr.read()


@pytest.mark.parametrize("scope", [[], ["-a"]], ids=["command", "machine"])
def test_each_of_a_thousand_short_children_gets_its_own_faults(machine, workload, scope):
    result = machine.run("record", "--tasks", *scope, "-e", "page-faults", "--",
                         workload, "children", 1000, 200)
    known = [list(map(int, line.split())) for line in result.stdout.splitlines()]
    found = top(machine, by="process", key="pid")
    assert len(known) == 1000
    for pid, pages, faults in known:
        assert pages <= found[pid]["page-faults"] == pytest.approx(faults, rel=0.02)
        assert found[pid]["cpu_time"] > 0
    assert_adds_up(machine, "page-faults")


def test_threads_agree_with_perf(machine, workload):
    with threads_of(workload) as work:
        recorder = start(machine, "--tasks", "-e", "page-faults,task-clock", "-p", work.pid)
        with subprocess.Popen([need_program("perf"), "stat", "--per-thread", "-x,", "-p",
                               str(work.pid), "-e", "page-faults,task-clock", "--", "sh", "-c",
                               "echo; read line"], env={**os.environ, "LC_ALL": "C"}, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as perf:
            perf.stdout.readline()
            time.sleep(0.2)  # perf starts its command, and then its counters
            work()
            lines = [line.split(",") for line in perf.communicate("\n")[1].splitlines()]
        finish(recorder)
    ours = top(machine, by="thread", key="tid")
    theirs = {(int(cells[0].rpartition("-")[2]), cells[3]): cells[1] for cells in lines
              if len(cells) > 3}
    for rank in (1, 2, 3):
        tid = work.tids[f"t{rank}"]
        assert ours[tid]["page-faults"] == int(theirs[tid, "page-faults"]) >= rank * PAGES // 4
        clock_ns = float(theirs[tid, "task-clock"]) * 1e6
        assert ours[tid]["task-clock"] == pytest.approx(clock_ns, rel=0.05, abs=1e6)
        assert ours[tid]["cpu_time"] == pytest.approx(clock_ns, rel=0.05, abs=1e6)
        assert ours[tid]["rss"] is None
    assert ours[work.pid]["rss"] > 1.5 * PAGES * 4096


def test_an_ordinary_user_gets_the_threads_of_a_process(restricted, workload):
    with threads_of(workload, restricted.user) as work:
        recorder = start(restricted, "--tasks", "-e", "page-faults,cs", "-p", work.pid)
        work()
        finish(recorder)
    ours = top(restricted, by="thread")
    for rank in (1, 2, 3):
        assert ours[f"t{rank}"]["page-faults"] == pytest.approx(rank * PAGES // 4, abs=10)
        assert ours[f"t{rank}"]["cpu_time"] > 0 and ours[f"t{rank}"]["cs"] > 0
    assert_adds_up(restricted, "page-faults")


def test_an_ordinary_user_sees_every_child_and_the_rest_as_unattributed(restricted, workload):
    restricted.run("record", "--tasks", "--", workload, "children", 200, 50)
    answer = restricted.json("top", "-e", "page-faults", "-e", "cpu_time")
    rows = {row["comm"]: row for row in answer["rows"]}
    assert rows["workload"]["processes"] == 201 and "page-faults" in rows["workload"]["partial"]
    assert rows["(unattributed)"]["totals"]["page-faults"] > 0
    assert "of page-faults" in answer["notes"][0]
    assert rows["workload"]["totals"]["cpu_time"] == pytest.approx(
        total(restricted, "task-clock"), rel=0.25)
    for counter in ("page-faults", "task-clock", "context-switches", "cpu_time", "user_time"):
        assert_adds_up(restricted, counter)


def test_an_ordinary_user_finds_the_machines_busy_process(restricted, workload):
    recorder = start(restricted, "--tasks", "-a")
    with subprocess.Popen([*SPINNER[:2], SPIN + "\nprint(flush=True); input()"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as spinner:
        spinner.stdout.readline()
        subprocess.run([workload, "children", "300", "300"], stdout=subprocess.DEVNULL, check=True)
        finish(recorder)
        spinner.communicate(b"\n")
    rows = top(restricted, by="process", key="pid")
    assert rows[spinner.pid]["cpu_time"] == pytest.approx(0.3e9, rel=0.2)
    assert rows[spinner.pid]["rss"] > 1e6
    assert rows[None]["cpu_time"] > 0.02e9
    assert rows[spinner.pid]["write_bytes"] == (None if restricted.user else 0)
    assert restricted.value("SELECT count(command) FROM tasks") == 0


@pytest.mark.parametrize("way", ["root", "user", "no perf"])
def test_a_commands_figures_are_those_of_its_whole_tree(request, workload, way):
    pmudb = request.getfixturevalue("restricted" if way == "user" else "task")
    pmudb.write("spin.py", SPIN)
    script = (f"{sys.executable} spin.py & {sys.executable} spin.py; wait; "
              f"{workload} children 200 100 >/dev/null; sleep 0.3; times")
    result = pmudb.run("record", "--", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
                       script, **({"preexec_fn": seccomp(KILL)} if way == "no perf" else {}))
    seconds = sum(float(time.strip("s").replace("0m", "")) for time in result.stdout.split())
    elapsed, user, system = (float(word) for word in next(
        line for line in result.stderr.splitlines() if "peak memory" in line).split()[:7:3])
    assert user + system == pytest.approx(seconds, abs=0.06) and elapsed > user + system + 0.25
    assert total(pmudb, "user_time") + total(pmudb, "system_time") == pytest.approx(
        (user + system) * 1e9, rel=0.1)
    assert total(pmudb, "cpu_time") == pytest.approx((user + system) * 1e9, rel=0.2)
    assert total(pmudb, "run_delay") > 0.2e9  # the two shared one CPU
    assert pmudb.value("SELECT max FROM totals WHERE counter = 'rss'") > 10e6
    assert pmudb.value("SELECT count(*) FROM tasks") == 0
    if way == "no perf":
        assert pmudb.value("SELECT min(coverage) FROM samples WHERE counter = 'run_delay'") < 1
    else:
        assert total(pmudb, "voluntary_switches") > 150 and total(pmudb, "involuntary_switches") > 5


@pytest.mark.parametrize("way", ["root", "user"])
def test_user_and_system_time_add_up_to_the_commands_whatever_is_counted(request, workload, way):
    pmudb = request.getfixturevalue("restricted" if way == "user" else "task")
    pmudb.run("record", "--tasks", "-e", "page-faults", "--", "sh", "-c",
              f'"$@"; {workload} children 500 20 >/dev/null; "$@"', "sh", *SPINNER)
    totals = pmudb.json("top")["all"]["totals"]
    assert totals["user_time"] + totals["system_time"] == pytest.approx(
        totals["cpu_time"], rel=0.15)


def test_switches_and_exits_are_in_a_tasks_exact_time(machine, workload):
    need_root()
    machine.run("record", "--tasks", "--", "taskset", "-c", min(os.sched_getaffinity(0)), workload,
                "switch", 3000)
    assert total(machine, "cpu_time") == pytest.approx(total(machine, "task-clock"), rel=0.05)
    machine.run("record", "--tasks", "--", "sh", "-c", f"{workload} children 1 100000; true")
    split = {name: (row["user_time"] or 0) + (row["system_time"] or 0)
             for name, row in top(machine).items()}
    assert split.get("(unattributed)", 0) < 0.02 * split["workload"] + 5e6
    assert split["workload"] < 1.02 * top(machine)["workload"]["cpu_time"] + 10e6


@pytest.mark.parametrize("way", ["root", "user"])
def test_a_commands_switches_are_in_the_ticks_that_had_them(request, workload, way):
    pmudb = request.getfixturevalue("restricted" if way == "user" else "task")
    pmudb.run("record", "--", "taskset", "-c", min(os.sched_getaffinity(0)), "sh", "-c",
              f"{workload} switch 100000; sleep 0.3")
    last = "SELECT value FROM samples WHERE counter = 'cpu_time' ORDER BY t_ns DESC LIMIT 1"
    if pmudb.value("SELECT min(coverage) FROM samples WHERE counter = 'cpu_time'") == 1:
        assert pmudb.value(last) < 0.05 * total(pmudb, "cpu_time")
    assert total(pmudb, "cpu_time") > 0.8 * total(pmudb, "system_time")


def test_bytes_written_to_storage_belong_to_the_process(task):
    with tempfile.TemporaryDirectory(dir=BINARY.parent) as folder:
        task.run("record", "--tasks", "--", "sh", "-c",
                 f"dd if=/dev/zero of={folder}/out bs=1M count=8 conv=fsync status=none; true")
    assert 8 << 20 <= total(task, "write_bytes") < 9 << 20
    assert_adds_up(task, "write_bytes")
    if os.geteuid() == 0:
        assert top(task)["dd"]["write_bytes"] >= 8 << 20


def test_the_peak_memory_is_not_that_of_the_recorder(task):
    assert "at most" in task.run("record", "-e", "cs", "--", "true").stderr
    line = next(line for line in task.run("record", "-e", "cs", "--", *FAULTER).stderr.splitlines()
                if "peak memory" in line)
    assert 1 < float(line.split()[-4]) * 2**20 / (PAGES * os.sysconf("SC_PAGE_SIZE")) < 1.3


def test_an_exec_is_a_new_task_of_the_same_process(machine):
    machine.write("first.py", FAULTER[2] + "\nimport os; os.execvp('sleep', ['sleep', '0.3'])")
    subprocess.run([*with_tracefs("task"), BINARY, "record", "--db", machine.db, "--tasks", "-e",
                    "page-faults", "--", sys.executable, machine.folder / "first.py"], check=True)
    first, second = machine.sql("SELECT * FROM tasks WHERE pid > 0 ORDER BY start_ns")
    assert (first["pid"], first["end_ns"]) == (second["pid"], second["start_ns"])
    assert (second["comm"], second["command"], second["ppid"] > 0) == ("sleep", "sleep 0.3", True)
    by_name = top(machine)
    assert by_name[first["comm"]]["page-faults"] > PAGES > 50 * by_name["sleep"]["page-faults"] > 0
    assert list(top(machine, by="process", key="pid"))[0] == first["pid"]


def test_a_program_that_the_kernel_does_not_follow_is_not_taken_for_idle(restricted, workload):
    need_root()
    unreadable = shutil.copy(workload, restricted.folder)
    os.chmod(unreadable, 0o711)
    restricted.run("record", "--tasks", "--", unreadable, "spin", 200)
    assert restricted.value("SELECT count(*) > 9 AND count(value) = 0 FROM samples")
    assert restricted.value("SELECT count(*) FROM task_samples") == 0
    restricted.run("record", "--tasks", "--", "sh", "-c", f"{unreadable} spin 200; true")
    assert total(restricted, "cpu_time") >= top(restricted)["(unattributed)"]["cpu_time"] > 0.1e9


def test_brief_threads_are_there_once_and_their_time_is_not_doubled(machine, workload):
    result = machine.run("record", "--tasks", "-I", "1ms", "--", workload, "churn", 1000)
    user, system = (float(word) for word in next(
        line for line in result.stderr.splitlines() if "peak memory" in line).split()[3:7:3])
    rest = top(machine).get("(unattributed)", {})
    split = total(machine, "user_time") + total(machine, "system_time")
    added = rest.get("user_time", 0) + rest.get("system_time", 0)
    assert split <= max((user + system) * 1e9, split - added) + 0.012e9
    assert machine.value("SELECT count(*) = count(end_ns) AND count(*) = count(DISTINCT tid) "
                         "AND count(*) > 500 FROM tasks WHERE pid > 0")


def test_a_main_thread_that_ends_first_still_names_its_process(task, workload):
    recorder = start(task, "--tasks", "--keep", "300ms", "--", workload, "outlive", 100,
                     stdin=subprocess.PIPE)
    wait_for(lambda: task.value(
        "SELECT (SELECT count(*) FROM tasks WHERE tid <> pid) AND kept_from_ns > 0 AND NOT EXISTS "
        "(SELECT * FROM task_samples) FROM captures"), "retention to pass the thread's work")
    assert task.sql("SELECT process FROM tasks WHERE tid <> pid") == [{"process": "workload"}]
    recorder.communicate("\n", TIMEOUT)
    assert task.value("SELECT command FROM tasks WHERE tid = pid AND pid > 0") == (
        f"{workload} outlive 100")
    assert task.value("SELECT count(*) = count(retired_ns) FROM stored_task WHERE pid > 0")


def test_an_exec_from_a_second_thread_does_not_get_the_main_threads_time(machine, workload):
    machine.run("record", "--tasks", "-I", "1h", "--", workload, "exec", 200)
    rows = top(machine)
    assert rows["workload"]["cpu_time"] > 0.15e9
    assert (rows["true"]["user_time"] or 0) + (rows["true"]["system_time"] or 0) < 0.1e9


def test_memory_that_was_never_read_is_not_zero(task):
    task.run("record", "--tasks", "-I", "1h", "--", "sh", "-c", "exec true")
    assert top(task)["sh"]["rss"] is None


def test_without_records_an_exec_leaves_the_first_program_its_time(restricted):
    script = SPIN + "\nimport os; input(); os.execvp('cat', ['cat'])"
    recorder = start(restricted, "--tasks", "-a")
    with subprocess.Popen([*SPINNER[:2], script], stdin=subprocess.PIPE, text=True) as process:
        times = ("SELECT comm, total FROM task_totals "
                 f"WHERE pid = {process.pid} AND counter = 'cpu_time'")
        wait_for(lambda: sum(row["total"] for row in restricted.sql(times)) > 0.25e9)
        print(file=process.stdin, flush=True)
        wait_for(lambda: "cat" in [row["comm"] for row in restricted.sql(times)])
    finish(recorder)
    found = {row["comm"]: row["total"] for row in restricted.sql(times)}
    assert found.pop("cat") < 0.1e9 < sum(found.values())


def test_a_reused_pid_is_a_new_task(machine):
    need_root()
    script = ("for p in /bin/true /bin/false; do echo 99 >/proc/sys/kernel/ns_last_pid; "
              "$p; done; true")
    subprocess.run([need_program("unshare"), "-pf", "--mount-proc", BINARY, "record", "--db",
                    machine.db, "--tasks", "--", "sh", "-c", script], check=True)
    rows = machine.json("top", "--by", "process", "--pid", 100)["rows"]
    assert sorted(row["comm"] for row in rows) == ["false", "true"]


def test_a_scope_of_cpus_has_only_what_ran_there(machine):
    here, *others = sorted(os.sched_getaffinity(0))
    elsewhere = f"taskset -c {others[0]} ./there -c '{SPIN}'" if others else "true"
    for name in ("here", "there"):
        (machine.folder / name).symlink_to(sys.executable)
    machine.run("record", "--tasks", "-C", here, "-e", "cpu-clock", "--", "sh", "-c",
                f"taskset -c {here} ./here -c '{SPIN}'; {elsewhere}")
    rows = top(machine)
    assert rows["here"]["cpu_time"] == pytest.approx(rows["here"]["cpu-clock"], rel=0.05)
    assert rows["here"]["cpu_time"] > 0.25e9 and "there" not in rows
    assert_adds_up(machine, "cpu-clock")


def test_short_steps_give_a_task_none_of_its_time_on_other_cpus(machine):
    here, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("there is only one CPU")
    machine.write("hop.py", f"""import os, time
for cpu, seconds in [({here}, 0.0005), ({others[0]}, 0.005)] * 80:
    os.sched_setaffinity(0, [cpu])
    end = time.process_time() + seconds
    while time.process_time() < end: pass""")
    (machine.folder / "hop").symlink_to(sys.executable)
    machine.run("record", "--tasks", "-C", here, "-I", "10ms", "--task-interval", "10ms", "--",
                "./hop", "hop.py")
    hop = top(machine)["hop"]
    assert (hop["user_time"] or 0) + (hop["system_time"] or 0) < hop["cpu_time"] + 0.15e9


def test_cgroups_are_added_up_once_and_have_only_their_own_tasks(machine):
    (machine.folder / "outside").symlink_to(sys.executable)
    with cgroup("a") as a, cgroup("b") as b, cgroup("a/inner") as inner:
        script = "; ".join(f'(echo 0 > {group}/cgroup.procs; exec "$@")' for group in (inner, b))
        machine.run("record", "--tasks", "-e", "page-faults", "-G", f"{inner},{b}", "-G", a, "--",
                    "sh", "-c", f"./outside -c '{SPIN}'; {script}", "sh", *FAULTER)
    assert machine.value("SELECT scope FROM captures") == f"cgroup {b},{a}"
    assert 2 * PAGES < total(machine, "page-faults") < 2.4 * PAGES
    rows = machine.json("top", "--by", "process", "-e", "page-faults", "-e", "cpu_time")["rows"]
    assert [PAGES < row["totals"]["page-faults"] < 1.2 * PAGES and row["totals"]["cpu_time"] > 1e7
            for row in rows[:2]] == [True, True]
    assert "outside" not in top(machine) and BINARY.name not in top(machine)
    assert_adds_up(machine, "page-faults")


@contextlib.contextmanager
def spinning(workload, cpu, group=None):
    enter = f"echo 0 > {group}/cgroup.procs; " if group else ""
    with subprocess.Popen(["sh", "-c", f"{enter}echo; exec taskset -c {cpu} {workload} spin 60000"],
                          stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process.pid
        finally:
            process.kill()


def test_a_cgroup_that_is_running_at_the_start_has_its_own_times(machine, workload):
    cpu = max(os.sched_getaffinity(0))
    with cgroup("a") as group, spinning(workload, cpu, group) as a, \
            spinning(workload, cpu, group) as b:
        for _ in range(3):
            machine.run("record", "--tasks", "-e", "task-clock", "-G", group, "--duration", "300ms")
            rows = top(machine, by="process", key="pid")
            assert set(rows) - {None} == {a, b}
            for pid in (a, b):
                assert rows[pid]["cpu_time"] == pytest.approx(rows[pid]["task-clock"], rel=0.1)


def test_a_cgroups_short_processes_keep_their_user_and_system_time(machine):
    need_root()
    with cgroup("a") as group:
        machine.run("record", "--tasks", "-G", group, "--", "sh", "-c",
                    f"echo 0 > {group}/cgroup.procs; for i in $(seq 300); do /bin/true; done")
    own = top(machine)["true"]
    assert own["user_time"] + own["system_time"] > 0.5 * own["cpu_time"]


def test_an_ordinary_users_time_is_counted_once_on_crowded_cpus(restricted, workload):
    result = restricted.run("record", "-I", "10ms", "--", "bash", "-c",
                            f"for i in {{1..60}}; do {workload} spin 30 & done; wait; times")
    seconds = sum(float(time.strip("s").replace("0m", "")) for time in result.stdout.split())
    clock_ns = total(restricted, "task-clock")
    assert total(restricted, "cpu_time") < 1.03 * max(seconds * 1e9, clock_ns)


def test_a_process_that_is_hit_and_ends_within_a_step_has_its_peak_memory(machine):
    need_root()
    machine.run("record", "--profile", "-I", "1h", "--", "sh", "-c", '"$@"; true', "sh",
                *FAULTER[:2], f"{FAULTER[2]}\n{SPIN}\ntime.sleep(0.5)")
    assert machine.json("top", "-e", "rss")["rows"][0]["totals"]["rss"] > PAGES * 4096


def test_a_command_on_a_crowded_cpu_waits_no_longer_than_it_lasts(task):
    def pin():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with contextlib.ExitStack() as stack:
        for _ in range(4):
            stack.callback(stack.enter_context(
                subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=pin)).kill)
        task.run("record", "--repeat", 20, "--", "true", preexec_fn=pin)
    shares = [row["share"] for row in task.sql(
        "SELECT 1.0 * total / duration_ns AS share FROM totals JOIN captures c ON c.id = capture "
        "WHERE counter = 'run_delay'")]
    assert len(shares) == 20 and 0 < max(shares) <= 1, shares


def test_a_thread_that_never_leaves_its_cpu_is_found(machine):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as spinner:
        try:
            machine.run("record", "--tasks", "-p", spinner.pid, "-e", "task-clock", "--duration",
                        "1s")
        finally:
            spinner.kill()
    assert machine.value("SELECT min(coverage) FROM samples") == 1
    (row,) = machine.json("top")["rows"]
    assert row["totals"]["cpu_time"] + row["totals"]["run_delay"] == pytest.approx(
        machine.value("SELECT duration_ns FROM captures"), rel=0.3)


@pytest.mark.parametrize("tasks", [[], ["--tasks"]], ids=["totals", "tasks"])
def test_threads_and_processes_are_named_in_lists(task, workload, tasks):
    with threads_of(workload) as a, threads_of(workload) as b, threads_of(workload) as c:
        recorder = start(task, *tasks, "-e", "page-faults", "-p", f"{a.pid},{b.pid}", "-p", a.pid)
        other = task.start("record", "--db", "t.db", *tasks, "-e", "page-faults", "-I", "10ms",
                           "-t", f"{c.tids['t1']} {c.tids['t3']}")
        wait_for(lambda: '"ticks": 0' not in (out := task.run(
            "captures", "--db", "t.db", "--json", "latest", status=None).stdout) and out)
        a(), b(), c()
    assert (recorder.wait(TIMEOUT), other.wait(TIMEOUT)) == (0, 0)
    assert total(task, "page-faults") == pytest.approx(3 * PAGES, rel=0.01)
    assert task.value("SELECT scope FROM captures") == f"pid {a.pid},{b.pid}"
    task.db = task.folder / "t.db"
    assert total(task, "page-faults") == pytest.approx(PAGES, rel=0.01)
    assert task.value("SELECT scope FROM captures") == f"tid {c.tids['t1']},{c.tids['t3']}"
    if tasks:
        assert task.sql("SELECT comm, process FROM tasks WHERE tid <> pid ORDER BY comm") == [
            {"comm": name, "process": "workload"} for name in ("t1", "t3")]


def test_outside_a_namespace_the_time_on_cpus_is_unknown_and_not_zero(machine):
    need_root()
    subprocess.run([need_program("unshare"), "-pf", "--mount-proc", BINARY, "record", "--db",
                    machine.db, "--tasks", "-a", "-e", "cpu-clock", "--duration", "200ms"],
                   check=True)
    assert machine.value("SELECT count(*) FROM task_samples WHERE pid IS NULL "
                         "AND counter = 'cpu_time' AND value IS NULL") > 0


def test_a_name_stays_text(task):
    name = b'a) "<b>\n\xff\x1b[2J'
    shutil.copy(shutil.which("sleep"), os.path.join(os.fsencode(task.folder), name))
    for settings in ({}, {"preexec_fn": seccomp(KILL)}):
        task.run("record", "--tasks", "--", "sh", "-c", "./a*J 0.3; true", **settings)
        assert 'a) "<b>\n\ufffd\x1b[2J' in top(task)
        assert "\x1b" not in task.run("top", "--by", "process").stdout


def test_serve_records_processes_by_the_second_unless_told_not_to(pmudb):
    service = pmudb.serve("--record")
    wait_for(lambda: ticks(pmudb) > 25, "two steps")
    answer = service.get("captures/latest/top", by="process", limit=1000)
    assert service.process.pid in [row["pid"] for row in answer["rows"]]
    assert [counter["counter"] for counter in answer["counters"]][:9] == FIGURES
    assert 0.5e9 < pmudb.value("SELECT avg(dt_ns) FROM task_samples") < 1.5e9
    assert pmudb.value("SELECT count(command) FROM tasks") == 0
    service.stop()
    assert "--tasks" in pmudb.serve("--record", "--no-tasks").get(
        "captures/latest/top", 404)["error"]["message"]


def test_a_mark_ends_a_step(task):
    task.write("touch.py", FAULTER[2])
    task.run("record", "-e", "page-faults", "--task-interval", "1h", "--", "sh", "-c",
             f"cat /dev/null; sleep 0.1; echo go > $PMUDB_MARKS; sleep 0.1; {sys.executable} "
             "touch.py; sleep 0.1; echo stop > $PMUDB_MARKS; sleep 0.1")
    answer = task.json("top", "--from", "go", "--to", "stop", "-e", "page-faults")
    assert answer["all"]["totals"]["page-faults"] > PAGES
    assert "cat" not in [row["comm"] for row in answer["rows"]]
    assert not any("whole steps" in note for note in answer["notes"])


@pytest.mark.parametrize("args, cause", [
    (["--tasks", "--no-tasks"], "either"), (["-p", "1", "-t", "1"], "one scope"),
    (["-p", "1,,2"], "whole number"), (["-t", "x"], "whole number"),
    (["-a", "-e", "rss"], "--tasks"), (["-t", "1", "-e", "rss"], "-p"),
    (["--task-interval", "0"], "interval"), (["--tasks", "--sysroot", "/"], "sysroot")])
def test_what_makes_no_sense_is_refused(pmudb, args, cause):
    assert cause in pmudb.run("record", "--duration", "1ms", *args, status=2).stderr

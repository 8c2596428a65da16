"""What is sampled, in each scope, and what becomes of hits."""
import os
import resource
import shutil
import subprocess

import pytest
from recording import cgroup, start, total, with_tracefs

from harness import BINARY, wait_for
from machine import has_hardware_pmu
from profiles import (NAPS, PAGES, assert_whole, build, read_hits, share, stop_after_work, through,
                      within)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "shapes")


@pytest.fixture
def running(shapes):
    with subprocess.Popen([shapes, "threaded", "60000"]) as process:
        try:
            wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2, "its thread")
            yield process
        finally:
            process.kill()


def weight(hits):
    return sum(hit.weight for hit in hits)


def test_the_default_is_999_hz_beside_the_counters_and_tasks(task, shapes):
    event = "cycles" if has_hardware_pmu() else "cpu-clock"
    (sampled,) = task.json("record", "--dry-run", "--profile", "--", "true")["sampled"]
    assert (sampled["counter"], sampled["hz"], sampled["stacks"]) == (event, 999, "auto")
    task.run("record", "--sample", "cpu-clock", "--", shapes, "paths", 300)
    assert weight(read_hits(task)) == pytest.approx(total(task, "task-clock"), rel=0.2)
    assert task.value("SELECT count(*) FROM hits h JOIN captures c WHERE t_ns NOT BETWEEN 1 AND "
                      "duration_ns OR task NOT IN (SELECT task FROM task_totals)") == 0


@pytest.mark.parametrize("period", [7, 100])
def test_a_period_gives_one_hit_for_so_many_events(task, shapes, period):
    task.run("record", "--sample", "page-faults", "--period", period, "--stacks", "none", "--",
             shapes, "faulting")
    hits = within(read_hits(task), "faulting")
    assert weight(hits) == pytest.approx(PAGES, abs=period * os.cpu_count())
    assert {(hit.weight, len(hit.functions), hit.cut) for hit in hits} == {(period, 1, 0)}


def test_several_events_are_kept_apart(machine, shapes):
    machine.run("record", "--sample", "cs", "--sample", "faults,CS", "--period", 1, "--", shapes,
                "napping")
    hits = read_hits(machine)
    assert {hit.event for hit in hits} == {"cs", "faults"}
    # A nap may be over before its task has left the CPU, and a task may be preempted.
    assert len([hit for hit in within(hits, "usleep") if hit.event == "cs"]) > NAPS / 2
    assert not [hit for hit in hits if hit.event == "cs" and hit.modules[0] != "[kernel]"]


def test_a_tracepoint(task, shapes):
    subprocess.run([*with_tracefs("syscalls"), BINARY, "record", "--db", task.db, "--period", "1",
                    "--sample", "syscalls:sys_enter_clock_nanosleep", "--", shapes, "napping"],
                   check=True, capture_output=True)
    assert [through("main", "napping", "usleep")(hit) for hit in read_hits(task)] == [True] * NAPS


def test_a_configurations_count_is_a_period(task, shapes):
    task.write("c.xml", """<configurations revision="3">
        <configuration counter="page-faults" count="100"/><configuration counter="task-clock"/>
        <configuration counter="Linux_meminfo_memfree" count="5"/></configurations>""")
    errors = task.run("record", "--config", "c.xml", "--", shapes, "faulting").stderr
    hits = read_hits(task)
    assert {(hit.event, hit.weight) for hit in hits} == {("page-faults", 100)}
    assert weight(hits) == pytest.approx(total(task, "page-faults"), abs=100 * os.cpu_count())
    assert_whole(hits[2:], "main", "faulting")
    assert "Linux_meminfo_memfree has a `count`, but is not sampled" in errors


@pytest.mark.parametrize("scope", ["-a", "-C", "-p", "-t"])
@pytest.mark.parametrize("tasks", [(), ("--no-tasks",)])
def test_a_running_program_in_each_scope(machine, running, scope, tasks):
    cpu = max(os.sched_getaffinity(0))
    tid = max(set(map(int, os.listdir(f"/proc/{running.pid}/task"))) - {running.pid})
    os.sched_setaffinity(tid, {cpu})
    stop_after_work(start(machine, "--profile", *tasks, scope,
                          *{"-a": [], "-C": [cpu], "-p": [running.pid], "-t": [tid]}[scope]), tid)
    hits = read_hits(machine)
    ours = [hit for hit in hits if hit.tid == tid]
    assert_whole(ours, "worker", "spin")
    assert {(hit.comm, hit.cpu) for hit in ours} == {("worker", cpu)}
    assert scope == "-a" or {hit.cpu for hit in hits} == {cpu}
    assert scope in ("-a", "-C") or ours == hits
    assert bool(machine.value("SELECT count(*) FROM task_samples")) == (not tasks)


def test_a_cgroup_has_only_its_own_hits(machine, shapes):
    with cgroup("hits") as group:
        machine.run("record", "--profile", "-G", group, "--", "sh", "-c",
                    f'"$0" threaded 99; echo $$ >{group}/cgroup.procs; exec "$0" paths 99', shapes)
    hits = read_hits(machine)
    assert_whole(within(hits, "leaf"), "main", "paths")
    assert not within(hits, "worker")


@pytest.mark.parametrize("tasks", [(), ("--no-tasks",)])
def test_a_hit_belongs_to_the_program_that_its_process_then_ran(task, shapes, tasks):
    task.run("record", "--profile", *tasks, "-I", "10ms", "--", "sh", "-c",
             'i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exec "$0" paths 50', shapes)
    hits = read_hits(task)
    assert {hit.comm for hit in hits} == {"sh", "shapes"} and len({hit.tid for hit in hits}) == 1
    shell = os.path.basename(os.path.realpath(shutil.which("sh")))
    for comm, module in (("sh", shell), ("shapes", "shapes")):
        assert {hit.comm for hit in hits if module in hit.modules} == {comm}


@pytest.mark.parametrize("locked", [None, 0])
def test_an_ordinary_user_profiles_their_own_programs(restricted, shapes, locked):
    def limit():
        if locked is not None:
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (locked, locked))
    restricted.run("record", "--profile", "-F", 299, "--", shutil.copy(shapes, restricted.folder),
                   "paths", 400, preexec_fn=limit)
    hits = read_hits(restricted)
    assert_whole(hits, "main", "paths")
    assert share(hits, lambda hit: "[kernel]" in hit.modules) == 0


def test_an_ordinary_user_is_told_what_takes_privilege(restricted):
    for args in (["--sample", "context-switches", "--", "true"], ["--profile", "-a"]):
        errors = restricted.run("record", *args, status=1).stderr
        assert "cannot sample" in errors and "perf_event_paranoid" in errors


@pytest.mark.parametrize("then", ["", "./shapes faulting"])
def test_lost_hits_and_kept_ones_add_up(task, shapes, then):
    shutil.copy(shapes, task.folder)
    script = f"kill -STOP $PPID; ./shapes faulting; kill -CONT $PPID; {then}"
    errors = task.run("record", "--sample", "page-faults", "--period", 1, "-e", "page-faults",
                      "--no-tasks", "--", "sh", "-c", script).stderr
    lost, hits = task.value("SELECT sum(lost) FROM lost_hits"), read_hits(task)
    assert lost > PAGES / 2 and f"{lost} of {lost + len(hits)} hits were lost" in errors
    assert hits and lost + len(hits) == total(task, "page-faults")


def test_a_killed_recorder_leaves_its_hits_and_keep_drops_the_old(task, running):
    recorder = start(task, "--profile", "-p", running.pid, "--keep", "500ms")
    wait_for(lambda: (task.value("SELECT min(t_ns) FROM hits") or 0) > 2e8, "old hits to go")
    recorder.kill()
    recorder.wait()
    assert task.json("captures")["captures"][0]["state"] == "interrupted"
    hits = read_hits(task)
    assert share(hits, through("worker", "spin")) > 0.9 and {hit.comm for hit in hits} == {"worker"}


def test_recorded_hits_are_merged_once_and_removed_alone(task, shapes):
    def facts(name):
        return sorted(map(repr, read_hits(task, name)))
    for name, shape in (("first", "threaded"), ("second", "mangled")):
        task.run("record", "--name", name, "--sample", "cpu-clock,page-faults", "--", shapes, shape,
                 40)
    first, second = facts("first"), facts("second")
    assert "worker" in "".join(first) and "crate::work" in "".join(second)
    task.run("export", "capture", "first", "-o", "copy.db")
    task.run("remove", "capture", "first")
    assert facts("second") == second and task.value("SELECT count(*) FROM hits") == len(second)
    for _ in range(2):
        task.run("import", "copy.db")
        assert (facts("first"), facts("second")) == (first, second)
    for name in ("first", "second"):
        task.run("remove", "capture", name)
    for table in ("hit_block", "stack_set", "stored_stack", "stored_frame", "frame_text"):
        assert task.value(f"SELECT count(*) FROM {table}") == 0


@pytest.mark.parametrize("args, status, cause", [
    (["-F", "0"], 2, "frequency"),
    (["-F", "99", "--period", "5"], 2, "either -F or --period"),
    (["-F", "2000000000"], 1, "perf_event_max_sample_rate"),
    (["--stacks", "dwarf"], 2, "auto"),
    (["--sample", "cpu-clock", "--period", "100"], 2, "nanoseconds"),
    (["--sample", "cycles:p"], 2, "'p' is no modifier"),
    (["--sample", "page-fault"], 1, "page-faults"),
    (["--sample", "Linux_net_rx"], 1, "only counted"),
    (["--sample", "cpu_time"], 1, "only counted"),
    (["--sample", ",".join(f"{e}:{m}" for e in ("faults", "minor-faults", "major-faults")
                           for m in ("u", "uH", "uI"))], 1, "at most 8"),
])
def test_what_cannot_be_sampled_is_refused(task, args, status, cause):
    assert cause in task.run("record", *args, "--", "true", status=status).stderr

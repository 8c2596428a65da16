"""`pmudb bench` on real commands. No test depends on how long one takes."""
import signal
import subprocess

import pytest

from harness import BINARY, TIMEOUT, wait_for
from machine import need_counting
from recording import with_tracefs

ANY = ("-e", "Linux_meminfo_memfree")


def test_commands_take_turns_in_shuffled_rounds(pmudb):
    body = pmudb.json("bench", *ANY, "--runs", 24, "--warmup", 2, "--name", "a", "--label", "k=v",
                      "--prepare", "printf p >>log", "printf a >>log; echo noise; cat",
                      'printf b >>log; echo mark >"$PMUDB_MARKS"', input="not for the command")
    log = (pmudb.folder / "log").read_text()
    rounds = [log[at:at + 4] for at in range(0, len(log), 4)]
    assert len(rounds) == 26 and set(rounds) == {"papb", "pbpa"}
    runs = pmudb.json("captures", "--order", "asc")["captures"]
    assert "".join(run["command"][7] for run in runs) == log[8:].replace("p", "")
    assert [run["labels"] for run in runs] == [
        {"k": "v", "bench": runs[0]["labels"]["bench"], "round": str(n // 2 + 1)}
        for n in range(48)]
    assert body.pop("others") == [] and body["paired"] and body["interleaved"]
    assert body == pmudb.json("compare", "a", body["b"]["name"])


def test_each_command_is_compared_with_the_first_on_this_benchmarks_runs(pmudb):
    alone = pmudb.json("bench", *ANY, "--runs", 3, "true")
    assert [row["runs"] for row in alone["rows"]] == [3]
    body = pmudb.json("bench", *ANY, "--runs", 2, "true", "true", ":")
    assert [(each["a"]["name"], each["b"]["name"], each["duration"]["a"]["runs"])
            for each in (body, *body["others"])] == [("true", "true (2)", 2), ("true", ":", 2)]


def test_the_gate_judges_the_events_and_not_what_prepares(pmudb):
    need_counting()
    heavy = "for i in 1 2 3 4 5 6 7 8; do /bin/true; done"
    words = ("bench", "--runs", 5, "-e", "page-faults", "--fail-over", "50%")
    result = pmudb.run(*words, "--format", "markdown", "true", heavy, status=3)
    assert "- Failed: page-faults is" in result.stdout
    pmudb.run(*words, "--prepare", "true", "--prepare", heavy, "true", "true")


def test_the_gate_judges_all_that_a_wildcard_names(pmudb):
    result = subprocess.run(
        [*with_tracefs("syscalls"), BINARY, "bench", "--db", pmudb.db, "--runs", "3", "-e",
         "syscalls:sys_enter_writ*", "--fail-over", "50%", "echo", "echo; " * 50],
        capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode == 3 and "sys_enter_write is 4900.0% higher" in result.stderr


@pytest.mark.parametrize("words, message, statuses", [
    (["echo why >&2; exit 7"], "status 7:\nwhy", []),
    (["--warmup", "0", "kill -9 $$"], "status 137", [137]),
    (["--prepare", "exit 2", "true"], "`exit 2` failed", []),
    (["--warmup", "0", "--duration", "50ms", "exec sleep 60"], "did not end", []),
    (["--duration", "50ms", "exec sleep 1000"], "did not end", []),
    (["--", "sleep", "0"], "quote one that has several words", []),
])
def test_a_failed_run_fails_the_benchmark(pmudb, words, message, statuses):
    result = pmudb.run("bench", *ANY, *words, status=1)
    assert message in result.stderr and result.stdout == ""
    assert [run["exit_status"] for run in pmudb.json("captures")["captures"]] == statuses


@pytest.mark.parametrize("warmup", [0, 1])
def test_a_stop_leaves_no_run_that_was_cut_short(pmudb, warmup):
    bench = pmudb.start("bench", *ANY, "--warmup", warmup, "touch begun; exec sleep 100")
    wait_for((pmudb.folder / "begun").exists)
    bench.send_signal(signal.SIGTERM)
    assert "stopped" in bench.communicate(timeout=60)[1] and bench.returncode == 1
    assert pmudb.json("captures")["captures"] == []


@pytest.mark.parametrize("words, cause", [
    ("--name a --name a x y", "two commands are named"), ("--name a --name b x", "more names"),
    ("--name 1234567 x", "--label"), ("--runs 201 x", "200"), ("--label round=1 x", "itself"),
    ("--fail-over 5% x", "second command"), ("--fail-over much x y", "percentage"),
    ("--keep 1h x", "unknown option"), ("--format html x", "markdown"),
    ("--prepare a --prepare b x y z", "one for each"),
])
def test_a_mistake_is_refused_before_anything_runs(pmudb, words, cause):
    assert cause in pmudb.run("bench", *words.split(), status=2).stderr
    assert not pmudb.db.exists()

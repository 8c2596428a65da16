"""Intervals, gates, Markdown and histories, on runs whose figures are known."""
import math
import sqlite3

import pytest

from captures_in import HEADER

NOISE = (-0.01, 0, 0.01)


def add(pmudb, name, seconds, labels=(), **counts):
    rows = "".join(f"{seconds},{counter},0,{round(n)}\n" for counter, n in counts.items())
    pmudb.run("import", "--name", name, *[f"--label={label}" for label in labels],
              pmudb.write("run.csv", HEADER + rows))


def change(pmudb, statement):
    with sqlite3.connect(pmudb.db) as db:
        db.executescript(statement)
    db.close()


@pytest.fixture(scope="module")
def runs(module_pmudb):
    for noise in NOISE:
        add(module_pmudb, "base", 1 + noise, cycles=1000 + 1000 * noise, instructions=500, misses=0)
        add(module_pmudb, "slow", 1.2 + noise, cycles=1000 + 1000 * noise, instructions=900,
            misses=50)
    return module_pmudb


def test_an_interval_is_welchs_at_the_level_of_its_test(runs):
    row = runs.json("compare", "base", "slow", "-e", "cycles")["duration"]
    reach = 3.4954 * math.sqrt(2 * 0.01 ** 2 / 3)  # Student's t for 4 degrees and 5% / 2
    assert [0.2 - row["change_low"], row["change_high"] - 0.2] == pytest.approx([reach] * 2, 1e-4)
    assert 16 < row["percent_low"] < 20 < row["percent_high"] < 24
    assert runs.json("compare", "1", "2")["duration"]["percent_low"] is None


def add_gappy(pmudb, name, label, first, later):
    for noise in (1, 2, 3):
        pmudb.run("import", "--name", name, f"--label=commit={label}", pmudb.write(
            "run.csv", f"time,x\n1,{first + noise}\n2,{first}\n3,{later}\n4,{later}\n"))


def test_a_total_with_gaps_passes_no_gate_and_is_no_step(pmudb):
    for commit in range(6):
        add_gappy(pmudb, "h", f"c{commit}", 100, 100 if commit < 3 else "")
    add_gappy(pmudb, "more", "c", 150, "")
    gate = ["compare", "h@commit=c0", "more", "-e", "x", "--fail-over", "5%"]
    assert pmudb.json(*gate, status=1)["gate"]["reason"] == "x covers only part of a run"
    assert pmudb.json(*gate, "--agg", "rate", status=3)["gate"]["result"] == "fail"
    history = pmudb.json("history", "h")
    assert [(row["counters"]["x"]["partial"], row["changed"]) for row in history["rows"]] == [
        (False, False)] * 3 + [(True, False)] * 3
    assert "only part of a run" in history["notes"][0]


def test_what_retention_left_of_a_run_passes_no_gate(pmudb):
    for name, seconds in (("a", 0.4), ("b", 0.8)):
        pmudb.run("record", "--name", name, "--repeat", 2, "--keep", "100ms", "-I", "10ms", "-e",
                  "Linux_meminfo_memfree", "--", "sleep", seconds)
    body = pmudb.json("compare", "a", "b", "--fail-over", "5%", status=1)
    assert body["gate"]["reason"] == "duration covers only part of a run"
    assert any("only the end of a run was kept" in note for note in body["notes"])


def test_named_metrics_are_the_only_rows(runs):
    body = runs.json("compare", "base", "slow", "-M", "ipc")
    assert body["counters"] == [] and [row["name"] for row in body["metrics"]] == ["ipc"]
    assert body["metrics"][0]["percent"] == pytest.approx(80)
    assert "ipc" in runs.run("compare", "base", "slow", "-M", "ipk", status=1).stderr


@pytest.mark.parametrize("words, status, reason", [
    ("base slow --fail-over 5%", 3, "duration is 20.0% higher"),
    ("base slow --fail-over 25%", 0, ""), ("slow base --fail-over 0", 0, ""),
    ("base slow --fail-over 5% -e cycles", 0, ""),
    ("base slow --fail-over 50% -e cycles -e instructions", 3, "instructions is 80.0%"),
    ("base slow --fail-over 5% -e misses", 3, "rose from 0"), ("base slow", 0, ""),
    ("1 2 --fail-over 5%", 1, "single runs"), ("base 1 --fail-over 5%", 1, "both sides"),
    ("base slow --fail-over 5% --to 500ms", 1, "the range sets the duration"),
    ("base slow --fail-over 5% --from 100ms", 3, "duration is 22.2% higher"),
    ("base slow --fail-over 0.05", 2, "such as 5%"), ("base slow --fail-over=-1%", 2, "such as"),
])
def test_the_gate_sets_the_exit_status(runs, words, status, reason):
    assert reason in runs.run("compare", *words.split(), status=status).stderr


def test_a_crashed_candidate_cannot_pass_and_differing_facts_are_noted(pmudb):
    for name, command in (("good", "true"), ("bad", "false"), ("bad", "true")):
        pmudb.run("record", "-e", "Linux_meminfo_memfree", "--repeat", "2", "--name", name, "--",
                  command, status=None)
    change(pmudb, "UPDATE capture_fact SET value = '2.6' WHERE key = 'kernel' AND capture > 2")
    body = pmudb.json("compare", "good", "bad", "--fail-over", "5%", status=1)
    assert body["gate"] == {"limit": 5, "result": "cannot judge",
                            "reason": "the command of capture 3 failed with status 1"}
    notes = " ".join(body["notes"])
    assert body["interleaved"] is False and "not interleaved" in notes
    assert "the kernel differs" in notes and "'2.6' in b" in notes
    change(pmudb, "UPDATE stored_capture SET name = iif(id % 2, 'bad', 'good')")
    assert pmudb.json("compare", "good", "bad")["interleaved"] is True


def test_a_command_that_was_timed_out_cannot_pass(pmudb):
    counter = ("-e", "Linux_meminfo_memfree")
    pmudb.run("record", *counter, "--repeat", 2, "--name", "ends", "--label", "commit=a", "--",
              "true")
    for name in ("hangs", "too"):
        pmudb.run("record", *counter, "--repeat", 2, "--name", name, "--label", "commit=b",
                  "--duration", "20ms", "--", "sleep", 1000)
    gate = ("--fail-over", "1000000%")
    body = pmudb.json("compare", "ends", "hangs", *counter, *gate, status=1)
    assert body["gate"]["reason"] == "capture 3 ended before its command did"
    assert "b: a run ended before its command did" in body["notes"]
    assert "not that of a command" in pmudb.run("compare", "hangs", "too", *gate, status=1).stderr
    pmudb.run("compare", "hangs", "too", *counter, *gate)
    change(pmudb, "UPDATE stored_capture SET name = 'ends' WHERE name = 'too'")
    body = pmudb.json("history", "ends")
    assert [row["label"] for row in body["rows"]] == ["a"]
    assert body["notes"] == ["timed-out runs left out: 2"]
    assert pmudb.json("history", "hangs")["rows"][0]["runs"] == 2


def test_rounds_are_compared_in_pairs_which_cancels_drift(pmudb):
    rounds = list(enumerate((1, 3, 2, 1.5)))
    for name, order, more in (("a", rounds, 0), ("b", reversed(rounds), 0.2)):
        for n, load in order:
            add(pmudb, name, load + more * (1 + n / 50), ["bench=x", f"round={n}"], cycles=1)
    body = pmudb.json("compare", "a", "b")
    assert body["paired"] and body["duration"]["verdict"] == "higher"
    pmudb.run("label", "b", "bench=y")
    body = pmudb.json("compare", "a", "b")
    assert not body["paired"] and body["duration"]["verdict"] == "within noise"


def test_markdown_keeps_text_as_text_and_fits_a_comment(pmudb):
    quiet = {f"c{n}": 5 for n in range(60)}
    for name, count in [("<b>@all *x*", 100), ("[a](http://x) #1", 900)] * 2:
        add(pmudb, name, 1, **quiet, **{"a|b`c_d_": count})
    text = pmudb.run("compare", "<b>@all *x*", "[a](http://x) #1", "--format", "markdown").stdout
    assert r"- A: &lt;b&gt;@&#8288;all \*x\*, the" in text
    assert r"- B: \[a\](http\://x) #&#8288;1, the" in text
    table = [line for line in text.splitlines() if line.startswith("|")]
    assert len(table) == 43 and "21 more rows" in text
    assert table[-1].startswith(r"| a\|b\`c_d\_ | 100 |")
    assert {line.replace(r"\|", "").count("|") for line in table} == {10}


def test_a_history_points_at_the_step(pmudb):
    commits = {"9e": 1.01, "1234567": 0.99, "ab": 1, "0c": 1.5, "f1": 1.51, "77": 1.49}
    for commit, level in commits.items():
        for noise in NOISE[::2]:
            add(pmudb, "gz", 1 + noise, [f"commit={commit}"], cycles=1000 * (level + noise))
    add(pmudb, "gz", 9, cycles=1)
    add(pmudb, "gz", 9, ["commit=ab"], cycles=1)
    change(pmudb, "UPDATE stored_capture SET exit_status = 1 WHERE id = 14")
    body = pmudb.json("history", "gz", "--by-label", "commit")
    rows = body["rows"]
    assert [(row["label"], row["runs"], row["changed"]) for row in rows] == [
        (commit, 2, commit == "0c") for commit in commits]
    assert rows[3]["counters"]["cycles"] == {
        "partial": False,
        "mean": 1500, "stddev": pytest.approx(math.sqrt(200)), "min": 1490, "max": 1510, "runs": 2,
        "unit": None, "changed": True, "percent": pytest.approx(50)}
    assert body["notes"] == ["failed runs left out: 1", "unlabelled runs left out: 1"]
    step = pmudb.json("compare", rows[1]["reference"], rows[3]["reference"])
    assert (step["a"]["captures"], step["b"]["captures"]) == ([3, 4], [7, 8])
    marked = [line for line in pmudb.run("history", "gz").stdout.splitlines() if "+50.0%" in line]
    assert [line.split()[0] for line in marked] == ["0c"]
    assert [row["label"] for row in pmudb.json("history", "gz", "--limit", 1)["rows"]] == ["77"]
    assert "commit" in pmudb.run("history", "gz", "--by-label", "sha", status=1).stderr
    assert "cycles" in pmudb.run("history", "gz", "-e", "cycle", status=1).stderr


def test_the_routes_spell_their_parameters_as_json_keys_are(pmudb):
    for sha, seconds in (("a", 1), ("b", 2)):
        for noise in NOISE:
            add(pmudb, "gz", seconds + noise, [f"sha={sha}"], cycles=1)
    service = pmudb.serve()
    assert service.get("history/gz", by_label="sha") == pmudb.json(
        "history", "gz", "--by-label", "sha")
    assert service.get("captures/gz@sha=a/compare/gz@sha=b", fail_over="5%") == pmudb.json(
        "compare", "gz@sha=a", "gz@sha=b", "--fail-over", "5%", status=3)


def test_a_count_is_not_said_to_fall_by_more_than_all_of_it(pmudb):
    for steady, wild in ((100, 1), (101, 300), (99, 2)):
        add(pmudb, "steady", 1, cycles=steady)
        add(pmudb, "wild", 1, cycles=wild)
    (row,) = pmudb.json("compare", "steady", "wild", "-e", "cycles")["counters"]
    assert row["percent_low"] == -100 and row["percent_high"] > 100

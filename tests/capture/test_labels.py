"""Labels and facts: setting them, finding captures by them, and carrying them along."""
import json
import platform
import urllib.parse

import pytest

from captures_in import HEADER
from harness import Pmudb


def add(pmudb, name, *labels, when="1"):
    pmudb.run("import", "--name", name, *[f"--label={label}" for label in labels],
              pmudb.write("run.csv", f"{HEADER}{when},cycles,0,1\n"))


def ids(pmudb, *options):
    return [capture["id"] for capture in pmudb.json("captures", *options)["captures"]]


def labels(pmudb, capture="latest"):
    return pmudb.json("captures", capture)["labels"]


@pytest.fixture(scope="module")
def many(module_pmudb):
    add(module_pmudb, "gz", "commit=1234567", "os=linux", when="2020-01-01T00:00:00Z")
    add(module_pmudb, "gz", "commit=1234567", "os=bsd", when="2021-01-01T00:00:00Z")
    add(module_pmudb, "gz", "commit=abc", "flags=-O2,-g", "by=me@x=y", when="5")
    add(module_pmudb, "Xz", "commit=1234567", when="9")
    add(module_pmudb, "gz@commit=abc", when="2")
    return module_pmudb


@pytest.mark.parametrize("reference, runs", [
    ("gz", [1, 2, 3]), ("gz@commit=1234567", [1, 2]), ("gz@os=linux,commit=1234567", [1]),
    ("gz@flags=-O2,-g,commit=abc", [3]), ("gz@by=me@x=y", [3]), ("@commit=1234567", [1, 2, 4]),
    ("latest@commit=1234567", [4]), ("gz@commit=abc", [5]),
])
def test_a_reference_selects_by_label_unless_it_is_a_name(many, reference, runs):
    assert many.json("compare", reference, "1")["a"]["captures"] == runs
    assert many.json("captures", reference)["id"] == runs[-1]


def test_a_label_that_no_run_has_names_those_that_some_do(many):
    message = many.run("report", "gz@commit=12", status=1).stderr
    assert "labelled commit=12" in message and "gz@commit=1234567" in message


@pytest.mark.parametrize("options, found", [
    ("--label commit=1234567", [4, 2, 1]), ("--label os", [2, 1]), ("--label os=Linux", []),
    ("--label commit=1234567 --label os=bsd", [2]), ("--name gz --label commit=abc", [3]),
    ("--search xZ", [4]), ("--search LINUX", [1]), ("--search %", []),
    ("--until 2020-06-01", [1]), ("--since 2020-06-01 --until 2d", [2]), ("--since 1d", [5, 4, 3]),
    ("--sort name", [3, 2, 1, 5, 4]), ("--sort duration --limit 2", [4, 3]),
    ("--order asc --offset 3", [4, 5]),
])
def test_the_list_is_filtered_and_sorted(many, options, found):
    assert ids(many, *options.split()) == found


def test_the_routes_take_the_same_words(many):
    service = many.serve()
    assert service.get("captures", label="commit=1234567", q="GZ", since="2020-06-01")["total"] == 1
    assert service.get("captures/" + urllib.parse.quote("gz@os=linux"))["id"] == 1
    assert "needs a unit" in service.get("captures", 400, since="7")["error"]["message"]


@pytest.mark.parametrize("label, cause", [
    ("commit", "KEY=VALUE"), ("commit=", "no value"), ("1a=b", "no label's key"),
    ("a=1,b=2", "several labels"), ("a=x\ny", "control"), ("a=" + "x" * 1025, "longer"),
], ids=lambda text: text[:12])
def test_a_bad_label_is_refused_before_anything_is_made(pmudb, label, cause):
    assert cause in pmudb.run("record", "--label", label, "--", "true", status=2).stderr
    assert not pmudb.db.exists()


def test_a_name_of_digits_is_refused_with_the_remedy(pmudb):
    result = pmudb.run("record", "--name", "1234567", "--", "true", status=2)
    assert "--label commit=1234567" in result.stderr


def test_a_recording_keeps_its_labels_and_facts(pmudb):
    pmudb.run("record", "-e", "Linux_meminfo_memfree", "--label", "k=it's é", "--", "true")
    assert pmudb.sql("SELECT * FROM labels") == [{"capture": 1, "key": "k", "value": "it's é"}]
    facts = pmudb.json("captures", "1")["facts"]
    assert facts["kernel"] == platform.release()
    assert facts["version"] in pmudb.run("--version").stdout


def test_labels_are_changed_later_all_or_nothing(pmudb):
    add(pmudb, "gz", "a=1", *[f"k{n}=v" for n in range(62)])
    add(pmudb, "gz", "a=1", "b=2")
    assert "--all" in pmudb.run("label", "gz", "a=3", "--remove", "b").stderr
    assert (labels(pmudb, "1")["a"], labels(pmudb)) == ("1", {"a": "3"})
    assert "64 labels" in pmudb.run("label", "gz", "--all", "x=1", "y=1", status=1).stderr
    pmudb.run("label", "gz", "--all", "y=1")
    assert (ids(pmudb, "--label", "x"), ids(pmudb, "--label", "y")) == ([], [2, 1])


def test_exports_and_merges_carry_labels_and_every_run(pmudb, tmp_path):
    pmudb.run("record", "-e", "Linux_meminfo_memfree", "--name", "gz", "--label", "a=1",
              "--repeat", "2", "--", "true")
    one = pmudb.run("export", "capture", "gz", "--json")
    assert "newest of 2 runs; --all" in one.stderr
    assert json.loads(one.stdout)["labels"] == {"a": "1"}
    pmudb.run("export", "capture", "gz", "--all", "-o", "runs", "--format", "json")
    assert (pmudb.folder / "runs/2.json").read_text() == one.stdout
    assert (pmudb.folder / "runs/1.json").exists()
    assert "FOLDER" in pmudb.run("export", "capture", "gz", "--all", "-o", "a.csv", status=2).stderr
    pmudb.run("export", "capture", "gz", "--all", "-o", "runs.db")
    with Pmudb(tmp_path / "other") as other:
        other.run("import", "--label", "from=ci", pmudb.folder / "runs.db")
        assert [labels(other, n) for n in "12"] == [{"a": "1", "from": "ci"}] * 2
        assert other.sql("SELECT * FROM facts") == pmudb.sql("SELECT * FROM facts") != []
        pmudb.run("label", "2", "a=2", "b=3")
        merged = other.json("import", pmudb.db)["captures"]
        assert [capture["status"] for capture in merged] == ["present", "updated"]
        assert labels(other) == {"a": "1", "b": "3", "from": "ci"}


def test_importing_a_database_again_relabels_none_of_its_earlier_captures(pmudb, tmp_path):
    with Pmudb(tmp_path / "board") as board:
        for commit in "ab":
            add(board, "gz", "a=1")
            pmudb.run("import", "--label", f"commit={commit}", board.db)
        assert [labels(pmudb, n)["commit"] for n in "12"] == ["a", "b"]
        merged = pmudb.json("import", "--label", "board=pi", board.db)["captures"]
    assert [capture["status"] for capture in merged] == ["updated"] * 2
    assert labels(pmudb, "1") == {"a": "1", "commit": "a", "board": "pi"}


def test_remove_takes_all_runs_or_the_old_ones(pmudb):
    for name in ("old", "gz"):
        add(pmudb, name, "a=1", when="2020-01-01T00:00:00Z")
    for name in ("gz", "gz", "gz", "xz"):
        add(pmudb, name, "a=1")
    for wrong in (["--all"], ["--older-than", "7"], ["--older-than", "soon"]):
        pmudb.run("remove", "capture", *wrong, status=2)
    assert "newest of 4 runs; --all" in pmudb.run("remove", "capture", "gz").stderr
    pmudb.run("remove", "capture", "gz", "--older-than", "30d")
    assert ids(pmudb) == [6, 4, 3, 1]
    pmudb.run("remove", "capture", "gz", "--all")
    pmudb.run("remove", "capture", "--older-than", "30d")
    assert pmudb.sql("SELECT capture FROM stored_label") == [{"capture": 6}] and ids(pmudb) == [6]

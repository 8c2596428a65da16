"""The built-in tables against Linux's tree, which they are extracted from."""
import csv
import itertools
import json
import re
import subprocess
import sys
import tarfile

import pytest
from harness import BINARY, ROOT, Pmudb

ARCHITECTURES = ("x86", "arm64", "riscv", "powerpc")
LEVEL_ONE = {"frontend_bound", "backend_bound", "bad_speculation", "retiring"}
PIECE = re.compile(r"(\([^)]*\)|\[[^]]*\]|.)(\+|\{\d+\})?")


def unpack(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def arch(shared_data, tmp_path_factory):
    archive = shared_data / "linux-7.3-pmu-events.tar.xz"
    return unpack(archive, tmp_path_factory.mktemp("linux")) / "arch"


@pytest.fixture(scope="module")
def imported(module_pmudb, arch):
    module_pmudb.run("import", "--name", "tree", arch)
    return module_pmudb.serve()


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    with Pmudb(tmp_path_factory.mktemp("fresh")) as pmudb:
        yield pmudb.serve()


def examples(pattern):
    """Ids that a map row matches: every branch, with both ends of each class."""
    choices = []
    for atom, repeat in PIECE.findall(pattern.replace("[[:xdigit:]]", "[0-F]")):
        if atom[0] == "(":
            options = [id for branch in atom[1:-1].split("|") for id in examples(branch)]
        else:
            options = [atom[1], atom[-2]] if atom[0] == "[" else [atom]
        if repeat == "+":
            options = ["A0", "30"]
        elif repeat:
            options = [option * int(repeat[1:-1]) for option in options]
        choices.append(options)
    return sorted({"".join(parts) for parts in itertools.product(*choices)})


def map_rows(folder):
    with open(folder / "mapfile.csv") as file:
        return [row for row in csv.reader(file) if row and row[0][0] != "#" and row[-1] == "core"]


def encodings(answer):
    return {tuple(map(event.get, ("pmu", "mnemonic", "code", "config1", "perf")))
            for event in answer["events"] if "offcore_rsp" not in event.get("terms", "")}


@pytest.mark.bulk
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_map_row_answers_with_the_codes_of_an_import(arch, imported, fresh, architecture):
    rows = map_rows(arch / architecture)
    assert len(rows) >= 6
    for pattern, _, folder, _ in rows:
        reached = set()
        for cpuid in examples(pattern):
            theirs = imported.get(f"cpuids/{cpuid}/events", catalog="tree")
            ours = fresh.get(f"cpuids/{cpuid}/events")
            reached.add(theirs["pmu"]["counter_set"])
            assert theirs["events"], cpuid
            if architecture == "arm64":
                # Arm's and gator's data give these cores further events.
                assert ({event["code"] for event in theirs["events"]}
                        <= {event["code"] for event in ours["events"]}), cpuid
            else:
                assert encodings(ours) == encodings(theirs), cpuid
        assert f"linux:{architecture}/{folder}" in reached, pattern


@pytest.mark.bulk
def test_the_script_writes_the_committed_tables(arch, tmp_path):
    result = subprocess.run([sys.executable, ROOT / "scripts/extract-pmu-events.py", arch,
                             "--pmudb", BINARY, "--into", tmp_path], capture_output=True, text=True)
    assert result.returncode == 0 and "add to the set" not in result.stderr, result.stderr

    def tables(folder):
        return {path.relative_to(folder): path.read_text() for path in folder.glob("*/tree-*.txt")}

    assert tables(tmp_path) == tables(ROOT / "catalog/data") != {}


@pytest.mark.parametrize("cpuid", ["GenuineIntel-6-8F", "GenuineIntel-6-97", "AuthenticAMD-25-11",
                                   "0x48d01"])
def test_a_notes_command_adds_what_it_promises(pmudb, arch, cpuid):
    before = pmudb.json("events", cpuid)
    (folder,) = re.findall(r"pmudb import linux/tools/perf/pmu-events/arch/([^\s;]+)",
                           before["note"])
    pmudb.run("import", "--strict", arch / folder)
    after = pmudb.json("events", cpuid)
    assert after["uncore_pmus"] and "git clone" not in after.get("note", "")
    assert after["pmu"]["core"] == before["pmu"]["core"]
    assert {event["code"] for event in before["events"]} <= {e["code"] for e in after["events"]}


@pytest.mark.parametrize("machine, codes", [
    ("spr", {(4, 0x400), (4, 0x8000), (4, 0x8100), (4, 0x8200), (4, 0x8300), (4, 0x10ad)}),
    ("adl", {(4, 0x400), (4, 0x8000), (4, 0x10ad), (8, 0x71), (8, 0x74), (8, 0xc2)}),
    ("zen5", {(4, 0x76), (4, 0xc1), (4, 0x7aa), (4, 0x1000001a0), (4, 0x100001ea0)})])
def test_top_down_plans_with_no_import(pmudb, shared_data, tmp_path_factory, machine, codes):
    root = unpack(shared_data / "machines/made-up.tar.xz", tmp_path_factory.mktemp("machines"))
    result = pmudb.run("record", "--json", "--dry-run", "--sysroot", root / machine,
                       "-M", "topdown")
    events = json.loads(result.stdout)["events"]
    assert codes <= {(event["type"], int(event["config"], 16)) for event in events}
    assert result.stderr == "" and not list(pmudb.folder.iterdir())


def test_every_x86_core_since_skylake_and_zen_4_has_the_basic_metrics(pmudb, fresh):
    models = ("5E 55-4 55-7 7E 6A 8C A7 97 BE 8F CF AD AF B6 DD AA BD C6 CC 96 86".split())
    for cpuid in ([f"GenuineIntel-6-{model}" for model in models]
                  + ["GenuineIntel-18-1", "AuthenticAMD-25-11", "AuthenticAMD-26-2",
                     "AuthenticAMD-26-50"]):
        names = {metric["name"] for metric in fresh.get(f"cpuids/{cpuid}/metrics")["metrics"]}
        assert ({name.partition(".")[0] for name in names}
                >= LEVEL_ONE | {"ipc", "branch_mpki", "l1d_cache_mpki", "dtlb_mpki"}), cpuid
        assert pmudb.json("record", "--dry-run", "--cpuid", cpuid, "-M", "topdown")["groups"]

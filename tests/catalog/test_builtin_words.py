"""The descriptions of x86's families and of Arm cores' own ways."""
import collections
import json
import re
import tarfile

import pytest

DESCRIBED_ARM_CORES = ("Cortex-A53", "Cortex-A55", "Cortex-A72", "Cortex-A76", "Neoverse-%")
X86_SETS = "counter_set IN (SELECT counter_set || '_cnt' FROM pmus WHERE {})".format(
    "cpuid LIKE 'GenuineIntel%' OR cpuid LIKE 'AuthenticAMD%' OR device LIKE 'cpu!_%' ESCAPE '!'")


@pytest.fixture(scope="module")
def builtin(module_pmudb):
    module_pmudb.run("import", module_pmudb.write("one.csv", "time,counter,value\n1,x,1\n"))
    return module_pmudb


@pytest.fixture(scope="module")
def x86(builtin):
    return builtin.sql(f"SELECT DISTINCT mnemonic, description FROM events WHERE {X86_SETS}")


def runs_of_words(text, length=9):
    words = re.findall(r"[a-z0-9]+", text.lower())
    return {tuple(words[at:at + length]) for at in range(len(words) - length + 1)}


def test_every_x86_event_is_described(x86):
    assert len(x86) > 2500
    assert [event["mnemonic"] for event in x86 if not event["description"]] == []


def test_an_event_of_a_metric_has_words_apart_from_its_family(builtin, x86):
    used = {name for row in builtin.sql("SELECT DISTINCT formula FROM metrics")
            for name in re.findall(r"[A-Za-z]\w*\.[\w.]+", row["formula"])}
    sharers = collections.defaultdict(set)
    for event in x86:
        sharers[event["description"]].add(event["mnemonic"])
    assert len(used) > 40 and used <= {event["mnemonic"] for event in x86}
    assert [names for names in sharers.values() if names & used and len(names) > 2] == []


@pytest.mark.parametrize("core", DESCRIBED_ARM_CORES)
def test_every_event_of_a_widespread_arm_core_is_described(builtin, core):
    events = builtin.sql(f"SELECT code, description FROM cpu_events WHERE core LIKE '{core}'")
    assert events and [event for event in events if not event["description"]] == []


def test_a_correction_holds_for_its_own_core_alone(builtin):
    def describe(core):
        (event,) = builtin.json("events", core, "--counter", "LD_SPEC")["events"]
        return event["description"]

    assert "LD_RETIRED" in describe("cortex-a55") and "wrong-path" not in describe("cortex-a55")
    assert "wrong-path" in describe("cortex-a76")


def test_arms_remarks_on_a_core_are_in_its_descriptions(builtin, shared_data):
    ours = {(row["cpuid"], row["code"]): row["description"]
            for row in builtin.sql("SELECT cpuid, code, description FROM cpu_events")}
    remarks = []
    for path in (shared_data / "arm-data/pmu").glob("*.json"):
        core = json.loads(path.read_text())
        for event in core.get("events", []) if "cpuid" in core else []:
            key = (core["cpuid"].lower(), event.get("code"))
            if key in ours and not 0xc0 <= key[1] < 0x4000:
                remarks += [(key, word) for word in re.findall(
                    r"EXTLLC|(?<=event duplicates )[A-Z_0-9]+", event.get("description", ""))]
    assert len(remarks) > 100
    assert [(key, word) for key, word in remarks if word not in ours[key]] == []


def test_no_description_follows_the_wording_of_linuxs_tree(builtin, shared_data):
    ours = {run for row in builtin.sql("SELECT DISTINCT description FROM events")
            for run in runs_of_words(row["description"] or "")}
    theirs = set()
    with tarfile.open(shared_data / "linux-7.3-pmu-events.tar.xz") as tree:
        for member in tree:
            if member.isfile() and "/x86/" in member.name and "uncore" not in member.name:
                theirs.update(re.findall(rb'Description": "(.*)"', tree.extractfile(member).read()))
    assert len(theirs) > 5000
    assert [text for text in theirs if runs_of_words(text.decode()) & ours] == []

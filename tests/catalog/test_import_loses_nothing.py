"""Whatever answered before an import still answers after it."""
import re
import tarfile
import urllib.parse

import pytest

LINUX = "linux-7.3-pmu-events.tar.xz"
ARM = ["cpuids/cortex-a76", "cpuids/0xd05", "cpuids/graviton3"]
GATOR = ["cpuids/0x41c09", "cpuids/a53", "cpuids/krait", "pmus/CCI_400", "pmus/l2c_310", "pmus/DSU"]
INTEL = ["cpuids/skylake", "cpuids/Alder%20Lake"]
# Every event is looked for in the whole list, and every STRIDEth through each filter.
STRIDE = 47


def own_tree(pmudb):
    pmudb.write("own/arm64/mapfile.csv", "0x00000000410fd0b0,v1,arm/mine,core\n")
    pmudb.write("own/arm64/arm/mine/topic.json", """[
        {"EventCode": "0x21", "EventName": "OTHER_NAME"},
        {"EventCode": "0x00", "EventName": "FIRST", "BriefDescription": "Zorble"},
        {"MetricName": "IPC", "MetricExpr": "FIRST / 2", "MetricGroup": "Mine"}]""")
    return pmudb.folder / "own"


def unpack(pmudb, path):
    if path.is_dir():
        return path
    with tarfile.open(path) as archive:
        archive.extractall(pmudb.folder / "source")
    (top,) = (pmudb.folder / "source").iterdir()
    return top


def forms(answer, **required):
    """What would be programmed, which no import may change."""
    return {(event.get("pmu", "").rpartition(".")[2], form["code"], event.get("config1"))
            for event in answer["events"] for form in event["options"] or [event]
            if all(event[key] for key in required)}


def filters(answer):
    yield from {("title", event["title"]) for event in answer["events"] if event["title"]}
    for event in answer["events"][::STRIDE]:
        yield from (("counter", event[key]) for key in ("mnemonic", "counter") if event[key])
        yield from (("q", event[key]) for key in ("name", "description") if event[key])
        yield from (("code", form["code"]) for form in event["options"] or [event] if form["code"])


def survey(service, subject, narrowings):
    """Each question's answer, as a set that may only grow."""
    whole = service.get(f"{subject}/events")
    found = {"whole": forms(whole), "described": forms(whole, description=True),
             "spelt": forms(whole, perf=True)}
    for name, value in narrowings:
        found[name, value] = forms(service.get(f"{subject}/events", **{name: value}))
    if subject.startswith("cpuids/"):
        found["metrics"] = {(metric["name"].lower(), group.lower())
                            for metric in service.get(f"{subject}/metrics")["metrics"]
                            if metric["supported"] for group in ["", *metric["groups"]]}
    return found


def losses(pmudb, source, subjects):
    service = pmudb.serve()
    wholes = {subject: service.get(f"{subject}/events") for subject in subjects}
    # The core's name and its PMU's id must go on leading to its events.
    aliases = {f"cpuids/{urllib.parse.quote(whole['pmu'][key], safe='')}": []
               for whole in wholes.values() if "cpuid" in whole for key in ("core", "id")}
    asked = {**aliases, **{subject: list(filters(whole)) for subject, whole in wholes.items()}}
    before = {subject: survey(service, subject, asked[subject]) for subject in asked}
    pmudb.run("import", source)
    after = {subject: survey(service, subject, asked[subject]) for subject in asked}
    return {(subject, key): lost for subject in asked for key, old in before[subject].items()
            if (lost := old - after[subject][key])}


def test_a_source_that_says_less_takes_nothing_away(pmudb):
    assert losses(pmudb, own_tree(pmudb), ARM[:1]) == {}
    branches = pmudb.json("events", "cortex-a76", "--title", "Branches")["events"]
    assert ("OTHER_NAME", "Branches") in [(event["mnemonic"], event["title"]) for event in branches]


def test_a_label_stays_with_the_event_that_had_it_first(pmudb):
    for name, code in [("first", 0x700), ("second", 0x701)]:
        pmudb.run("import", "--name", name, pmudb.write(
            "events-Mine.xml", '<category name="Mine" counter_set="ARMv8_Cortex_A53_cnt">'
            f'<event event="{code}" name="Zorble"/></category>'))
        made = pmudb.json("config", "make", "--cpuid", "a53", "-e", "Zorble")
        assert [entry["code"] for entry in made["entries"]] == ["0x700"]


@pytest.mark.parametrize("source, subjects", [
    pytest.param(LINUX, [*ARM, *INTEL, "cpuids/Zen%204", "cpuids/power9"], marks=pytest.mark.bulk),
    ("intel-perfmon.tar.xz", INTEL),
    ("arm-data", ARM), ("arm-telemetry", ARM), ("gator/5.14", GATOR), ("gator/9.7.2", GATOR)],
    ids=lambda value: value if isinstance(value, str) else "")
def test_a_real_source_takes_nothing_away(pmudb, shared_data, source, subjects):
    assert losses(pmudb, unpack(pmudb, shared_data / source), subjects) == {}


def test_the_note_gives_the_import_that_adds_the_rest(pmudb, shared_data):
    note = pmudb.json("events", "Sapphire Rapids")["note"]
    folder = re.search(r"pmudb import linux/tools/perf/pmu-events/arch/(\S+)$", note)[1]
    pmudb.run("import", unpack(pmudb, shared_data / LINUX) / folder)
    answer = pmudb.json("events", "Sapphire Rapids")
    assert "note" not in answer and "sapphirerapids.iMC" in answer["uncore_pmus"]

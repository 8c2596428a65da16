"""The catalogue's answers on real sources, against a separate reading of them."""
import collections
import json

import pytest

RELEASES = ["5.9", "5.14", "5.17", "5.24", "6.9", "7.6.0", "9.7.2"]
GATOR = {"seed-older": "seed-records/older", "seed-newer": "seed-records/newer",
         **{f"gator-{release}": f"gator/{release}" for release in RELEASES}}
OTHERS = ["arm-data", "arm-telemetry", "linux-pmu-events"]


@pytest.fixture(scope="module")
def everything(module_pmudb, shared_data):
    for name, folder in {**GATOR, **{name: name for name in OTHERS}}.items():
        module_pmudb.run("import", "--name", name, shared_data / folder)
    return module_pmudb


@pytest.fixture(scope="module")
def service(everything):
    return everything.serve()


def codes(answer):
    return {event["code"] for event in answer["events"]} - {None}


@pytest.mark.parametrize("name", GATOR)
def test_counts_and_codes_match(service, shared_data, name):
    expected = json.loads((shared_data / "expected" / f"{name}.json").read_text())
    catalogs = {catalog["name"]: catalog for catalog in service.get("catalogs")["catalogs"]}
    assert catalogs[name]["counts"] == expected["counts"]
    assert service.get("events", catalog=name, limit=1)["total"] == expected["counts"]["events"]
    for cpuid, core in expected["cpuids"].items():
        answer = service.get(f"cpuids/{cpuid}/events", catalog=name)
        assert (answer["pmu"]["core"], answer["pmu"]["counters"]) == (
            core["core"], core["counters"])
        assert codes(answer) == set(core["codes"]), cpuid
        assert codes(service.get(f"cpuids/{cpuid}/events")) >= set(core["codes"]), cpuid


def test_the_view_agrees_with_the_route(everything, service):
    keys = ("catalog", "counter", "mnemonic", "title", "name", "description")
    cores = collections.defaultdict(collections.Counter)
    for row in everything.sql("SELECT * FROM cpu_events WHERE cpuid NOT LIKE '%-%'"):
        code = None if row["code"] is None else f"0x{row['code'] % 2**64:02x}"
        cores[row["cpuid"]][(row["core"], code, *(row[key] for key in keys))] += 1
    assert len(cores) >= 95
    for cpuid, rows in cores.items():
        answer = service.get(f"cpuids/{cpuid}/events")
        assert rows == collections.Counter(
            (answer["pmu"]["core"], event["code"], *(event[key] for key in keys))
            for event in answer["events"]), cpuid


def test_one_core_is_read_from_the_view_without_a_scan(everything):
    plan = everything.sql(".explain off\n.eqp off\nEXPLAIN QUERY PLAN"
                          " SELECT name FROM cpu_events WHERE cpuid = '0x41d03' AND code = 8")
    assert [step["detail"].split()[0] for step in plan] == ["SEARCH"] * 5


def test_the_seed_records_link_up_across_eras(service):
    seed = {"catalog": "seed-newer"}
    for cpuid in ("0x51049", "0x5104d", "0x5106f"):
        assert len(service.get(f"cpuids/{cpuid}/events", **seed)["events"]) == 19
    entries = service.get("cpuids/0x5104d/configuration", **seed)["entries"]
    assert [entry["counter"] for entry in entries[:3]] == ["Krait_ccnt", "Krait_cnt0", "Krait_cnt1"]
    assert entries[2]["event"]["name"] == "Mispredicted"
    assert {entry["counter"][:6] for entry in entries[3:]} == {"Linux_"}
    a9 = service.get("cpuids/0x41c09/configuration", **seed)["entries"]
    assert "ARM_Cortex-A9_cnt0" in [entry["counter"] for entry in a9]
    (event,) = service.get("pmus/CCI_400_r1/events", code="0x60", **seed)["events"]
    assert (event["name"], event["option"]["name"]) == ("Read: any", "S3")


def test_the_seed_diff(service):
    diff = service.get("catalogs/seed-older/diff/seed-newer")

    def tally(items):
        return collections.Counter((item["kind"], item.get("counter_set")) for item in items)

    assert diff["removed"] == []
    assert tally(diff["added"]) == {("event", "cci-400-r1_cnt"): 40,
                                    ("option", "cci-400-r1_cnt"): 8, ("configuration", None): 10}
    assert tally(diff["changed"]) == {("event", "ARM_ARM11_cntX"): 4, ("event", "cci-400_cnt"): 1,
                                      ("configuration", None): 44}
    assert all(item["fields"]["title"][1] is None
               for item in diff["changed"] if item["kind"] == "configuration")


def test_a_release_without_pmus_still_answers_alone(service):
    answer = service.get("cpuids/cortex-a9/events", catalog="gator-5.9")
    assert {event["catalog"] for event in answer["events"]} == {"gator-5.9"}


def test_a_folder_name_neither_renames_a_core_nor_lends_it_events(service):
    assert service.get("cpuids/0x41d83/events")["pmu"]["core"].endswith("V3AE")
    assert service.get("cpuids/neoverse-v3/events")["cpuid"] == "0x41d84"
    assert "linux-pmu-events" not in {e["catalog"] for e in service.get("cpuids/0x41d84/events")[
        "events"]}


@pytest.mark.parametrize("cpuid, model", [
    ("AuthenticAMD-25-1", "amdzen3"), ("authenticamd-25-1-1", "amdzen3"),
    ("AuthenticAMD-25-11", "amdzen4"), ("GenuineIntel-6-5E", "skylake"),
    ("GenuineIntel-6-55-4", "skylakex"), ("GenuineIntel-6-55-7", "cascadelakex"),
    ("0x489-0x8000000000000007-0x4210427", "bullet")])
def test_the_first_whole_pattern_wins(service, cpuid, model):
    answer = service.get(f"cpuids/{cpuid}/events")
    assert answer["pmu"]["id"] == model
    assert any(event["catalog"] != "builtin" for event in answer["events"]) == (
        model in ("amdzen3", "skylake", "bullet"))


def test_two_revisions_of_a_specification_do_not_double_its_events(service):
    for cpuid in ("0x41d49", "0x410fd490", "0x410fd493"):
        answer = service.get(f"cpuids/{cpuid}/events", catalog="arm-telemetry")
        assert len(answer["events"]) == len(codes(answer)) == 155


def test_diff_shows_where_two_sources_disagree_on_a_core(service):
    path = "catalogs/gator-9.7.2/diff/arm-data"
    diff = service.get(path, cpuid="0x41d03")
    assert ([item["code"] for item in diff["added"]], diff["removed"]) == (["0x1e"], [])
    added = [item["code"] for item in service.get(path)["added"]
             if item["kind"] == "event" and "Cortex-A53" in (item["counter_set"] or "")]
    assert added == ["0x1e"]


def test_gator_names_outlive_a_newer_source(service):
    entries = service.get("cpuids/0x41d03/configuration", event="cycles,L1D_CACHE")["entries"]
    assert [entry["counter"] for entry in entries] == [
        "ARMv8_Cortex_A53_ccnt", "ARMv8_Cortex_A53_cnt0"]
    assert service.get("cpuids/0x41d03/configuration")["catalog"] == "gator-9.7.2"

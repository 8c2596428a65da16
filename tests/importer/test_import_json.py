"""Importing Arm's JSON and Linux's pmu-events, checked against separate readings of the files."""
import collections
import csv
import json
import os

import pytest


def load(path):
    return json.loads(path.read_text())


def events_of(pmudb, cpuid, catalog):
    events = pmudb.json("events", cpuid, "--catalog", catalog)["events"]
    return collections.Counter((event["mnemonic"], event["code"] and int(event["code"], 16))
                               for event in events)


@pytest.fixture(scope="module")
def linux(module_pmudb, shared_data):
    """The sample of Linux's tree, imported as `linux`; gives the import's summary."""
    return module_pmudb.json("import", "--name", "linux", shared_data / "linux-pmu-events")


def test_arm_data_gives_every_core_its_events(pmudb, shared_data):
    folder = shared_data / "arm-data"
    files = [load(path) for path in folder.glob("pmu/*.json") if "schema" not in path.name]
    cores = [file for file in files if "cpuid" in file]
    cpuids = {int(core["cpuid"], 16) for core in cores + load(folder / "cpus.json")["cpus"]}
    counts = pmudb.json("import", "--strict", folder)["counts"]
    assert counts["events"] == sum(len(file["events"]) for file in files)
    assert counts["cpuids"] == len(cpuids)
    for core in cores:
        assert events_of(pmudb, core["cpuid"], "arm-data") == collections.Counter(
            (event.get("name"), event.get("code")) for event in core["events"])


def test_telemetry_gives_each_revision_its_events_and_formulas(pmudb, shared_data):
    folder = shared_data / "arm-telemetry"
    specs = [load(path) for path in folder.glob("data/pmu/**/*.json")]
    counts = pmudb.json("import", "--strict", folder)["counts"]
    assert counts["events"] == sum(len(spec["events"]) for spec in specs)
    assert counts["metrics"] == sum(len(spec["metrics"]) for spec in specs)
    assert counts["unsupported_metrics"] == 0
    for spec in specs:
        product = spec["product_configuration"]
        midr = hex(0x410f0000 | int(product["major_revision"]) << 20
                   | int(product["part_num"], 16) << 4 | int(product["minor_revision"]))
        assert events_of(pmudb, midr, "arm-telemetry") == collections.Counter(
            (name, int(event["code"], 16)) for name, event in spec["events"].items())
        metrics = pmudb.json("metrics", midr, "--catalog", "arm-telemetry")["metrics"]
        assert {metric["name"]: (metric["formula"], metric["unit"]) for metric in metrics} == {
            name: (metric["formula"], metric["units"]) for name, metric in spec["metrics"].items()}
        for metric in metrics:
            assert set(metric["groups"]) == {
                name for name, group in spec["groups"]["metrics"].items()
                if metric["name"] in group["metrics"]}


def test_the_telemetry_mapping_lends_events_but_no_name(pmudb, shared_data):
    before = pmudb.json("events", "0x41d83")["pmu"]["core"]
    pmudb.run("import", shared_data / "arm-telemetry")
    assert events_of(pmudb, "0x41d83", "arm-telemetry") == events_of(
        pmudb, "0x41d84", "arm-telemetry")
    assert pmudb.json("events", "0x41d83")["pmu"]["core"] == before


def linux_entries(arch, folder):
    """The entries of the files in a folder, with ArchStdEvent resolved."""
    standard = {entry.get("EventName", entry.get("MetricName")).lower(): entry
                for path in arch.glob("*.json") for entry in load(path)}
    return [{**(standard[entry["ArchStdEvent"].lower()] if "ArchStdEvent" in entry else {}),
             **entry}
            for path in folder.glob("*.json") if path.name != "metricgroups.json"
            for entry in load(path)]


def map_rows(arch):
    lines = (arch / "mapfile.csv").read_text().splitlines()
    return [row for row in csv.reader(line for line in lines if not line.startswith("#"))
            if row and row[1] != "Version"]


def test_linux_counts_match_and_only_absent_folders_are_warned_of(linux, shared_data):
    arches = list((shared_data / "linux-pmu-events/arch").iterdir())
    entries = [entry for arch in arches for folder in arch.glob("**")
               for entry in linux_entries(arch, folder)]
    rows = [(arch, row) for arch in arches if arch.name != "common" for row in map_rows(arch)]
    assert linux["counts"]["events"] == sum("EventName" in entry for entry in entries)
    assert linux["counts"]["metrics"] == sum("MetricName" in entry for entry in entries)
    assert linux["counts"]["cpuids"] == len(rows)
    assert linux["counts"]["unsupported_metrics"] <= 0.1 * linux["counts"]["metrics"]
    absent = [row[2] for arch, row in rows if not (arch / row[2]).exists()]
    assert len(linux["warnings"]) == len(absent) > 0
    assert all(f"folder {name} is absent" in text for name, text in zip(absent, linux["warnings"]))


def test_linux_gives_arm_and_risc_v_cores_their_codes(module_pmudb, linux, shared_data):
    arm64, riscv = (shared_data / "linux-pmu-events/arch" / name for name in ("arm64", "riscv"))
    cores = [(arm64, hex(int(row[0], 16)), row[2]) for row in map_rows(arm64)] + [
        (riscv, "0x489-0x8000000000000007-0x20181004", "sifive/bullet"),
        (riscv, "0x489-0x8000000000000107-0xd1", "sifive/bullet-0d"),
        (riscv, "0x5b7-0x0-0x0", "thead/c900-legacy")]
    for arch, cpuid, folder in cores:
        assert events_of(module_pmudb, cpuid, "linux") == collections.Counter(
            (entry["EventName"], int(entry.get("ConfigCode", entry.get("EventCode")), 0))
            for entry in linux_entries(arch, arch / folder)
            if "EventName" in entry and "Unit" not in entry), cpuid


@pytest.mark.parametrize("pmu, event, code", [
    ("amdzen3.L3PMC", "l3_misses", 0x104),
    ("amdzen3.DFPMC", "remote_outbound_data_controller_0", 0x7000002c7),
    ("skylake.ARB", "UNC_ARB_TRK_OCCUPANCY.CYCLES_WITH_ANY_REQUEST", 0x1000180),
    ("cmn.arm_cmn", "hnf_cache_fill", 0x30005),
    ("hip08.hisi_sccl_l3c", "rd_cpipe", 0),
])
def test_linux_uncore_events_belong_to_their_units(module_pmudb, linux, pmu, event, code):
    events = module_pmudb.serve().get(f"pmus/{pmu}/events")["events"]
    assert [int(found["code"], 16) for found in events if found["mnemonic"] == event] == [code]


@pytest.mark.parametrize("path", ["arch", "arch/x86", "arch/x86/mapfile.csv", "arch/x86/amdzen3"])
def test_any_level_of_the_tree_gives_a_model_the_same_events(
        pmudb, module_pmudb, linux, shared_data, path):
    pmudb.run("import", "--name", "part", shared_data / "linux-pmu-events" / path)
    assert events_of(pmudb, "AuthenticAMD-25-1", "part") == events_of(
        module_pmudb, "AuthenticAMD-25-1", "linux")


def write_tree(pmudb, rows, files):
    pmudb.write("x86/mapfile.csv", "Family-model,Version,Filename,EventType\r\n"
                + "".join(f"{pattern},v1,{folder},core\r\n" for pattern, folder in rows))
    for name, entries in files.items():
        pmudb.write(f"x86/{name}", json.dumps(entries, indent=1))


@pytest.mark.parametrize("path", ["x86", "x86/wide"])
def test_a_cpu_whose_folder_is_absent_does_not_get_another_s_events(pmudb, path):
    write_tree(pmudb, [("GenuineIntel-6-1", "absent"), ("GenuineIntel-6-[[:xdigit:]]+", "wide")],
               {"wide/a.json": [{"EventName": "A", "EventCode": "0x1"}]})
    pmudb.run("import", "--name", "t", path)
    assert events_of(pmudb, "GenuineIntel-6-1A", "t") == {("A", 1): 1}
    assert events_of(pmudb, "GenuineIntel-6-1", "t") == {}


def test_local_fields_override_a_standard_event_and_linked_files_count_for_each_model(pmudb):
    write_tree(pmudb, [("GenuineIntel-6-1", "one"), ("GenuineIntel-6-2", "two")], {
        "std.json": [{"EventName": "A", "EventCode": "0x1", "PublicDescription": "standard"}],
        "one/a.json": [{"ArchStdEvent": "a", "UMask": "0x2", "BriefDescription": "local"}]})
    (pmudb.folder / "x86/two").mkdir()
    os.symlink("../one/a.json", pmudb.folder / "x86/two/a.json")
    pmudb.run("import", "--strict", "x86")
    for cpuid in ("GenuineIntel-6-1", "GenuineIntel-6-2"):
        (event,) = pmudb.json("events", cpuid, "--catalog", "x86")["events"]
        assert (event["mnemonic"], int(event["code"], 16), event["description"]) == (
            "A", 0x201, "local")


@pytest.mark.parametrize("entry, warning", [
    ({"EventCode": "0x1", "UMask": "1b"}, "UMask"),
    ({"EventCode": "1,000"}, "EventCode"),
    ({"EventCode": -1}, "EventCode"),
    ({"EventCode": 1.5}, "EventCode"),
    ({}, "no event code"),
    ({"UMask": "0x1", "Counter": "0,1"}, "no event code"),
    ({"EventCode": "0x1", "UMask": "0xc817fe01", "Unit": "CHA"}, None),
    ({"EventCode": "0x1", "PortMask": "0x1", "Unit": "IIO"}, None),
    ({"EventCode": "0x1", "Filter": "filter_opc=0x182", "Unit": "CBO"}, None),
])
def test_a_code_that_cannot_be_finished_is_null(pmudb, entry, warning):
    write_tree(pmudb, [("GenuineIntel-6-1", "one")], {"one/a.json": [{"EventName": "A", **entry}]})
    warnings = pmudb.json("import", "x86")["warnings"]
    assert [warning in text for text in warnings] == ([True] if warning else [])
    assert pmudb.sql("SELECT code FROM events WHERE catalog = 'x86'") == [{"code": None}]


def test_a_map_file_with_its_columns_moved_is_refused(pmudb):
    pmudb.write("x86/mapfile.csv", "Filename,Version,Family-model\none,v1,GenuineIntel-6-1\n")
    assert "mapfile.csv:1: a row must be" in pmudb.run("import", "x86", status=1).stderr


def test_a_metric_gets_its_scale_and_unit_or_the_reason_that_it_is_unsupported(pmudb):
    write_tree(pmudb, [("GenuineIntel-6-1", "one")], {"one/m.json": [
        {"MetricName": "a", "MetricExpr": "X / Y", "ScaleUnit": "6.1e-5MiB"},
        {"MetricName": "b", "MetricExpr": "mystery(X)"}]})
    pmudb.run("import", "--strict", "x86")
    a, b = pmudb.sql("SELECT * FROM metrics WHERE catalog = 'x86' ORDER BY name")
    assert (a["scale"], a["unit"], a["unsupported"]) == (pytest.approx(6.1e-5), "MiB", None)
    assert b["formula"] == "mystery(X)" and "mystery" in b["unsupported"]


CORE = json.dumps({"_type": "Events", "cpu": "Acme", "cpuid": "0x7a001",
                   "events": [{"code": 8.0, "name": "É", "odd key": 1, "title": "t"}]},
                  indent=1, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_recognised_by_content_and_odd_fields_survive_export(pmudb, encoding):
    pmudb.run("import", "--strict", pmudb.write("cat/core.txt", CORE.encode(encoding)).parent)
    assert events_of(pmudb, "0x7a001", "cat") == {("É", 8): 1}
    pmudb.run("export", "catalog", "cat", "-o", "again")
    pmudb.run("import", "--strict", "again")
    attributes = pmudb.value("SELECT attributes FROM events WHERE catalog = 'again'")
    assert json.loads(attributes) == {"odd key": "1", "title": "t"}


@pytest.mark.parametrize("content, message", [
    (CORE[:-20], "core.json:10: invalid JSON"),
    ("<!DOCTYPE html>\n<script>" + CORE, "core.json:1: this is a web page"),
])
def test_a_damaged_json_catalogue_in_a_folder_is_not_passed_over(pmudb, content, message):
    pmudb.write("cat/good.json", CORE)
    pmudb.write("cat/core.json", content)
    assert message in pmudb.run("import", "cat", status=1).stderr


def test_a_pattern_that_imports_also_matches(pmudb):
    write_tree(pmudb, [("GenuineIntel-6-[0-9]{2}", "m")],
               {"m/a.json": [{"EventName": "A", "EventCode": "0x1"}]})
    pmudb.run("import", "--strict", "--name", "t", "x86")
    assert events_of(pmudb, "GenuineIntel-6-12", "t") == {("A", 1): 1}

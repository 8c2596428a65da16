"""Intel's perfmon as a catalogue, and as a second source for the x86 codes."""
import json
import shutil

import pytest

HEADER = "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
MAP = HEADER + """GenuineIntel-6-F1,V1,/ONE/events/onelake_core.json,core,,,
GenuineIntel-6-F1,V1,/ONE/events/onelake_uncore.json,uncore,,,
GenuineIntel-6-F1,V1,/ONE/metrics/onelake_metrics.json,metrics,,,
GenuineIntel-6-F2,V1,/TWO/events/twolake_small_core.json,hybridcore,0x20,0x000001,Atom
GenuineIntel-6-F2,V1,/TWO/events/twolake_big_core.json,hybridcore,0x40,0x000001,Core
"""
CORE_FILE = "intel/ONE/events/onelake_core.json"
CORE_CODES = {"RING.BUSY": ("0x832", None), "RING.IDLE": ("0x2840132", None),
              "OCR.ANY": ("0x12a", "0x10001"), "INST_RETIRED.ANY": ("0xc0", None)}


def event(name, code, mask, **more):
    return {"EventName": name, "EventCode": code, "UMask": mask, "BriefDescription": "Made up.",
            "MSRIndex": "0x00", "MSRValue": "0x00", "CounterMask": "0", "Invert": "0", **more}


def write_events(pmudb, path, *events):
    pmudb.write(path, json.dumps({"Header": {"Version": "1"}, "Events": events}))


@pytest.fixture
def checkout(pmudb):
    pmudb.write("intel/mapfile.csv", MAP)
    write_events(pmudb, CORE_FILE, event("RING.BUSY", "0x32", "0x08"),
                 event("RING.IDLE", "0x32", "0x01", CounterMask="2", Invert="1", EdgeDetect="1"),
                 event("OCR.ANY", "0x2A,0x2B", "0x01", MSRIndex="0x1a6,0x1a7", MSRValue="0x10001"),
                 event("INST_RETIRED.ANY", "0x00", "0x01", Counter="Fixed counter 0"))
    write_events(pmudb, "intel/ONE/events/onelake_uncore.json",
                 event("UNC_CBO_LOOKUP", "0x34", "0x86", Unit="CBO"),
                 event("UNC_CBO_FREE", "0x00", "0x00", Unit="CBO", CounterType="FREERUN"))
    pmudb.write("intel/ONE/metrics/onelake_metrics.json",
                '{"Header": {}, "Metrics": [{"MetricName": "cpi", "Formula": "a / b"}]}')
    write_events(pmudb, "intel/TWO/events/twolake_small_core.json", event("SAME", "0x11", "0x01"))
    write_events(pmudb, "intel/TWO/events/twolake_big_core.json", event("SAME", "0x22", "0x02"))


def codes(pmudb, *subject):
    return {event["mnemonic"]: (event["code"], event.get("config1"))
            for event in pmudb.json("events", *subject)["events"]}


def codes_by_pmu(pmudb, *subject):
    return {(event.get("pmu", "").partition(".")[2], event["mnemonic"]):
            (event["code"], event.get("config1"))
            for event in pmudb.json("events", *subject)["events"]}


@pytest.mark.parametrize("path", ["intel", "intel/mapfile.csv", "intel/ONE", CORE_FILE])
def test_any_part_of_a_checkout_gives_its_cpus_their_events(pmudb, checkout, path):
    pmudb.run("import", "--strict", path)
    assert codes(pmudb, "GenuineIntel-6-F1") == CORE_CODES


def test_units_and_kinds_of_core_are_pmus(pmudb, checkout):
    pmudb.run("import", "--strict", "intel")
    assert codes(pmudb, "--pmu", "onelake.CBOX") == {
        "UNC_CBO_LOOKUP": ("0x8634", None), "UNC_CBO_FREE": (None, None)}
    assert codes_by_pmu(pmudb, "GenuineIntel-6-F2") == {("cpu_atom", "SAME"): ("0x111", None),
                                                        ("cpu_core", "SAME"): ("0x222", None)}


def test_a_file_without_its_map_says_that_it_has_no_cpu(pmudb, checkout):
    (pmudb.folder / "intel/mapfile.csv").unlink()
    assert "its events belong to no CPU" in pmudb.run("import", CORE_FILE).stderr
    assert pmudb.value("SELECT code FROM events WHERE mnemonic = 'RING.BUSY'") == 0x832


@pytest.mark.parametrize("before, cut, message", [
    ("// saved today\n", None, "does not begin as JSON"), ("", -9, "invalid JSON"),
    ("<!DOCTYPE html>\n", None, "web page")])
def test_a_damaged_file_is_not_passed_over(pmudb, checkout, before, cut, message):
    pmudb.write(CORE_FILE, before + (pmudb.folder / CORE_FILE).read_text()[:cut])
    errors = pmudb.run("import", "intel", status=1).stderr
    assert CORE_FILE in errors and message in errors


@pytest.fixture(scope="module")
def both(module_pmudb, shared_data):
    """Intel's own files as the catalogue perfmon, and the same models of Linux's as linux."""
    for archive in ("intel-perfmon.tar.xz", "linux-7.3-pmu-events.tar.xz"):
        shutil.unpack_archive(shared_data / archive, module_pmudb.folder)
    (x86,) = module_pmudb.folder.glob("**/x86")
    module_pmudb.run("import", "--strict", "perfmon")
    module_pmudb.run("import", "--name", "linux", x86 / "skylake", x86 / "alderlake")
    return module_pmudb


@pytest.mark.parametrize("cpuid, least", [
    ("GenuineIntel-6-5E", 300), ("GenuineIntel-6-97", 480), ("GenuineIntel-6-BE", 170)])
def test_every_built_in_code_is_intels(both, cpuid, least):
    ours = codes_by_pmu(both, cpuid, "--catalog", "builtin")
    intels = codes_by_pmu(both, cpuid, "--catalog", "perfmon")
    assert len(ours) >= least and ours == {key: intels.get(key) for key in ours}


@pytest.mark.parametrize("pmu", ["skylake.CBOX", "skylake.ARB", "alderlake.ARB", "alderlake.iMC",
                                 "alderlake.CLOCK"])
def test_uncore_codes_are_those_of_linux(both, pmu):
    intels, linux = (codes(both, "--pmu", pmu, "--catalog", name)
                     for name in ("perfmon", "linux"))
    shared = intels.keys() & linux.keys()
    assert shared and {name: intels[name] for name in shared} == {
        name: linux[name] for name in shared}


def test_a_core_keeps_its_name(both):
    assert both.json("events", "GenuineIntel-6-5E")["pmu"]["core"] == "Skylake"

"""What is peculiar to x86: ids that catalogues know by patterns, and hybrid CPUs."""
import json
import sqlite3

import pytest

HYBRID = "GenuineIntel-6-97-2"
ENTRIES = [
    {"EventName": "WORK", "EventCode": "0xc2", "UMask": "0x2", "Unit": "cpu_core"},
    {"EventName": "WORK", "EventCode": "0xc2", "Unit": "cpu_atom"},
    {"EventName": "TICKS", "EventCode": "0x3c", "Unit": "cpu_core"},
    {"EventName": "TICKS", "EventCode": "0x3c", "Unit": "cpu_atom"},
    {"EventName": "UNC_READS", "EventCode": "0x22", "Unit": "iMC"},
    {"MetricName": "slots", "MetricExpr": "5 * cpu_atom@TICKS@", "Unit": "cpu_atom"},
    {"MetricName": "slots", "MetricExpr": "6 * TICKS", "Unit": "cpu_core"},
    {"MetricName": "busy", "MetricExpr": "WORK / slots", "Unit": "cpu_atom"},
    {"MetricName": "busy", "MetricExpr": "WORK / slots", "Unit": "cpu_core"},
]


def import_tree(pmudb):
    pmudb.write("x86/mapfile.csv", "GenuineIntel-6-(97|9A),v1,mixed,core\n"
                "GenuineIntel-6-5E,v1,narrow,core\nGenuineIntel-6-[[:xdigit:]]+,v1,wide,core\n")
    pmudb.write("x86/mixed/pipeline.json", json.dumps(ENTRIES))
    for model in ("narrow", "wide"):
        pmudb.write(f"x86/{model}/pipeline.json", json.dumps(
            [{"EventName": "TICKS", "EventCode": "0x3c", "BriefDescription": model}]))
    pmudb.run("import", "--strict", "--name", "linux", "x86")


@pytest.fixture(scope="module")
def tree(module_pmudb):
    import_tree(module_pmudb)
    return module_pmudb


def test_a_hybrid_lists_the_events_of_each_kind_of_core(tree):
    answer = tree.json("events", HYBRID)
    assert {(event["pmu"], event["mnemonic"], event["code"]) for event in answer["events"]} == {
        ("mixed.cpu_core", "WORK", "0x2c2"), ("mixed.cpu_atom", "WORK", "0xc2"),
        ("mixed.cpu_core", "TICKS", "0x3c"), ("mixed.cpu_atom", "TICKS", "0x3c")}
    assert answer["uncore_pmus"] == ["mixed.iMC"] and "hybrid" in answer["note"]
    assert len(tree.json("events", HYBRID, "--search", "work")["events"]) == 2
    assert "mixed.cpu_atom" in tree.run("events", HYBRID, "--code", "0xc2").stdout
    assert len(tree.json("diff", "GenuineIntel-6-5E", HYBRID)["added"]) == 4


def test_a_hybrids_metric_reads_one_kind_of_core(tree):
    found = {metric["name"]: metric for metric in tree.json("metrics", HYBRID)["metrics"]}
    assert "busy" not in found
    assert found["busy.cpu_core"]["expanded"] == '"cpu_core/WORK/" / (6 * "cpu_core/TICKS/")'
    assert found["busy.cpu_atom"]["expanded"] == '"cpu_atom/WORK/" / (5 * "cpu_atom/TICKS/")'


def test_a_hybrid_records_each_kinds_code(tree):
    tree.write("root/proc/cpuinfo", "".join(
        f"processor : {cpu}\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 151\n"
        "stepping : 2\n\n" for cpu in range(2)))
    for device, kind, cpu in [("cpu_core", 4, 0), ("cpu_atom", 10, 1)]:
        for name, text in {"type": kind, "cpus": cpu, "format/event": "config:0-7",
                           "format/umask": "config:8-15"}.items():
            tree.write(f"root/sys/bus/event_source/devices/{device}/{name}", f"{text}\n")

    def opens(*args):
        plan = tree.json("record", "--dry-run", "--sysroot", "root", *args)
        return {(event["type"], event["config"], event["cpus"]) for event in plan["events"]}

    assert opens("-e", "WORK") == {(4, "0x2c2", "0"), (10, "0xc2", "1")}
    assert opens("-M", "busy.cpu_atom") == {(10, "0xc2", "1"), (10, "0x3c", "1")}


@pytest.mark.parametrize("catalogue_first", [True, False])
def test_a_series_joins_to_its_cores_events(pmudb, catalogue_first):
    pmudb.run("import", "--db", "board.db", pmudb.write("c.csv", "time,counter,cpu,value\n"
                                                                 "1,TICKS,0,5\n"))
    connection = sqlite3.connect(pmudb.folder / "board.db")
    with connection:
        connection.execute("UPDATE stored_series SET cpuid = 'GenuineIntel-6-5E-3', code = 0x3c")
    connection.close()
    if catalogue_first:
        import_tree(pmudb)
    pmudb.run("import", "board.db")
    if not catalogue_first:
        import_tree(pmudb)
    assert pmudb.value("SELECT e.description FROM series"
                       " JOIN cpu_events e USING (cpuid, code)") == "narrow"

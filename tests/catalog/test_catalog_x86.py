"""What is peculiar to x86: ids that catalogues know by patterns, and hybrid CPUs."""
import json
import sqlite3

import pytest

# Models that the built-in catalogue lacks.
HYBRID = "GenuineIntel-6-F7-2"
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
    pmudb.write("x86/mapfile.csv", "GenuineIntel-6-(F7|FA),v1,mixed,core\n"
                "GenuineIntel-6-F5,v1,narrow,core\nGenuineIntel-6-[[:xdigit:]]+,v1,wide,core\n")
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
    assert len(tree.json("events", "--pmu", "mixed.cpu_atom")["events"]) == 2
    assert len(tree.json("diff", "GenuineIntel-6-F5", HYBRID)["added"]) == 4


def test_a_hybrids_metric_reads_one_kind_of_core(tree):
    found = {metric["name"]: metric for metric in tree.json("metrics", HYBRID)["metrics"]}
    assert "busy" not in found
    assert found["busy.cpu_core"]["expanded"] == '"cpu_core/WORK/" / (6 * "cpu_core/TICKS/")'
    assert found["busy.cpu_atom"]["expanded"] == '"cpu_atom/WORK/" / (5 * "cpu_atom/TICKS/")'


def test_no_built_in_core_doubles_a_join_and_hybrids_have_rows(tree):
    assert tree.sql("SELECT cpuid, mnemonic FROM cpu_events WHERE mnemonic IS NOT NULL"
                    " GROUP BY cpuid, code, mnemonic HAVING count(*) > 1") == []
    rows = tree.sql("SELECT mnemonic, code, kinds FROM cpu_events WHERE core = 'mixed'")
    assert {tuple(row.values()) for row in rows} == {
        ("WORK", 0x2c2, "cpu_core"), ("WORK", 0xc2, "cpu_atom"),
        ("TICKS", 0x3c, "cpu_core cpu_atom")}


def planned(pmudb, model, devices, *args):
    """What `record` would open on an Intel CPU with {device: (type, cpus)}."""
    pmudb.write(f"{model}/proc/cpuinfo", "".join(
        f"processor : {cpu}\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : {model}\n"
        "stepping : 2\n\n" for cpu in range(2)))
    for device, (kind, cpus) in devices.items():
        files = {"type": kind, "cpumask" if device.startswith("uncore") else "cpus": cpus,
                 "format/event": "config:0-7", "format/umask": "config:8-15",
                 "format/edge": "config:18", "format/cmask": "config:24-31"}
        for name, text in files.items():
            pmudb.write(f"{model}/sys/bus/event_source/devices/{device}/{name}", f"{text}\n")
    result = pmudb.run("record", "--json", "--dry-run", "--sysroot", model, *args)
    assert "does not list" not in result.stderr
    return {(event["type"], event["config"], event["cpus"])
            for event in json.loads(result.stdout)["events"]}


def test_a_hybrid_records_each_kinds_code(tree):
    machine = (tree, 0xF7, {"cpu_core": (4, 0), "cpu_atom": (10, 1)})
    assert planned(*machine, "-e", "WORK") == {(4, "0x2c2", "0"), (10, "0xc2", "1")}
    assert planned(*machine, "-M", "busy.cpu_atom") == {(10, "0xc2", "1"), (10, "0x3c", "1")}


def test_a_catalogues_event_takes_further_terms(tree):
    machine = (tree, 0xFA, {"cpu_core": (4, 0), "cpu_atom": (10, 1), "uncore_imc_0": (11, 0)})
    assert planned(*machine, "-e", "cpu_core/WORK,cmask=1,edge/") == {(4, "0x10402c2", "0")}
    assert planned(*machine, "-e", "UNC_READS/cmask=2/") == {(11, "0x2000022", "0")}


@pytest.mark.parametrize("catalogue_first", [True, False])
def test_a_series_joins_to_its_cores_events(pmudb, catalogue_first):
    pmudb.run("import", "--db", "board.db", pmudb.write("c.csv", "time,counter,cpu,value\n"
                                                                 "1,TICKS,0,5\n"))
    connection = sqlite3.connect(pmudb.folder / "board.db")
    with connection:
        connection.execute("UPDATE stored_series SET cpuid = 'GenuineIntel-6-F5-3', code = 0x3c")
    connection.close()
    if catalogue_first:
        import_tree(pmudb)
    pmudb.run("import", "board.db")
    if not catalogue_first:
        import_tree(pmudb)
    assert pmudb.value("SELECT e.description FROM series"
                       " JOIN cpu_events e USING (cpuid, code)") == "narrow"

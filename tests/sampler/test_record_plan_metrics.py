"""How the events of metrics are grouped, on made-up machines with a catalogue of the test's own."""
import json
import random
import re
import subprocess

import pytest
from board import Board
from harness import BINARY
from test_record_plan_x86 import INTEL_FORMAT, machine

TOPDOWN = {"slots": "event=0x00,umask=0x4", "topdown-retiring": "event=0x00,umask=0x80",
           "topdown-be-bound": "event=0x00,umask=0x83"}
SHARES = r"(topdown\-retiring + topdown\-be\-bound) / slots"
EVENTS = [{"EventName": f"E{n}", "EventCode": hex(0xa0 + n), "Counter": "0,1,2,3"}
          for n in range(12)] + [
    {"EventName": f"LOW{n}", "EventCode": hex(0x10 + n), "Counter": "0"} for n in range(2)] + [
    {"EventName": f"FRONT{n}", "EventCode": "0xc6", "UMask": "1", "MSRIndex": "0x3F7",
     "MSRValue": hex(n + 1), "Counter": "0,1,2,3"} for n in range(2)] + [
    {"EventName": "TIMED", "EventCode": "0xd0", "RetirementLatencyMean": 2.5},
    {"EventName": "UNC_M_CAS_COUNT.RD", "EventCode": "5", "UMask": "0xcf", "Unit": "iMC"},
    {"Unit": "core", "CountersNumGeneric": "4"}]


def intel(pmudb, metrics, **constraints):
    """A core with 4 general counters, and these {name: formula} in the group `all`."""
    pmudb.write("x86/mapfile.csv", "GenuineIntel-6-F1,v1,new,core\n")
    pmudb.write("x86/new/all.json", json.dumps(EVENTS + [
        {"MetricName": name, "MetricExpr": formula, "MetricGroup": "all",
         "MetricConstraint": constraints.get(name, "")} for name, formula in metrics.items()]))
    pmudb.run("import", "x86")
    return machine(pmudb, "GenuineIntel", 6, 0xf1, cpus=2).device("cpu", INTEL_FORMAT, TOPDOWN)


def total(numbers):
    return " + ".join(f"E{n}" for n in numbers)


def test_a_metric_too_big_for_one_group_fills_few(pmudb):
    board = intel(pmudb, {"big": f"{total(range(12))} + {SHARES}"})
    groups = board.groups("-M", "big")
    assert sorted(sum(name.startswith("E") for name in group) for group in groups) == [4, 4, 4]
    assert any(set(TOPDOWN) <= set(group) for group in groups)
    said = board.run("-M", "big").stderr
    assert "big: " in said and "estimate" in said and "too short" not in said
    assert "use -I 12ms or more" in board.run("-M", "big", "-I", "10").stderr
    board.write("sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms", "1")
    assert "too short" not in board.run("-M", "big", "-I", "10").stderr


def test_each_metric_that_fits_lies_whole_in_one_group(pmudb):
    draw = random.Random(7)
    inputs = {f"m{n}": draw.sample(range(12), draw.randint(1, 4)) for n in range(30)}
    board = intel(pmudb, {name: total(numbers) for name, numbers in inputs.items()})
    groups = [{name.split("@")[0] for name in group} for group in board.groups("-M", "all")]
    assert max(map(len, groups)) == 4 and len(groups) < 20
    for numbers in inputs.values():
        assert any({f"E{n}" for n in numbers} <= group for group in groups)


def test_the_caches_of_a_neoverse_n1_take_three_groups(pmudb):
    n1 = Board(pmudb, [0x414fd0c1]).device("armv8_pmuv3", {"event": "config:0-15"}, cpus="0")
    assert len(n1.groups("-M", "caches")) == 3
    assert n1.run("-M", "caches").stderr == ""


def test_fixed_counters_take_no_general_one_unless_the_watchdog_has_it(pmudb):
    board = intel(pmudb, {})
    events = "E0,E1,E2,E3,instructions,cycles,ref-cycles,slots"
    (group,) = board.plan("-e", events)["groups"]
    assert (group["general"], group["fixed"]) == (4, 4)
    board.write("proc/sys/kernel/nmi_watchdog", "1")
    assert board.plan("-e", events)["multiplexed"] is True


def test_amd_has_no_cycle_counter(pmudb):
    zen = machine(pmudb, "AuthenticAMD", 25, 1).device("cpu", {"event": "config:0-7"})
    assert zen.plan("-e", "cycles,rc0,rc1,rc2,rc3,rc4")["multiplexed"] is False
    assert zen.plan("-e", "cycles,rc0,rc1,rc2,rc3,rc4,rc5")["multiplexed"] is True


def test_events_that_need_one_counter_or_register_are_kept_apart(pmudb):
    board = intel(pmudb, {"low": "LOW0 / LOW1", "front": "FRONT0 / FRONT1",
                          "moved": "(E0 + E1 + E2) / LOW0"})
    assert [len(board.groups("-M", name)) for name in ("low", "front", "moved")] == [2, 2, 1]


def test_a_constraint_keeps_a_metric_from_being_one_group(pmudb):
    board = intel(pmudb, dict.fromkeys(["always", "nmi", "smt"], total(range(3))),
                  always="NO_GROUP_EVENTS", nmi="NO_GROUP_EVENTS_NMI", smt="NO_GROUP_EVENTS_SMT")

    def counts():
        return [len(board.groups("-M", name)) for name in ("always", "nmi", "smt")]

    assert counts() == [2, 1, 1]
    board.write("proc/sys/kernel/nmi_watchdog", "1")
    assert counts() == [2, 2, 1]
    board.write("sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0-1")
    assert counts() == [2, 2, 2]


def test_a_member_that_cannot_be_had_is_left_out_whole(pmudb):
    board = intel(pmudb, {"good": "E0 / E1", "absent": "E2 / nothing@x@", "odd": "E3 * #nothing"})
    plan = board.plan("-M", "all")
    assert [e["counter"] for e in plan["events"]] == ["E0", "E1"]
    assert [o["counter"] for o in plan["left_out"]] == ["absent", "odd"]
    assert "warning: left out the metric absent: cannot count nothing/x/" in board.run(
        "-M", "all").stderr
    assert "the metric absent: cannot count" in board.refusal("-M", "absent")


def test_a_formula_asks_the_machine_for_its_events_and_its_parts(pmudb):
    board = intel(pmudb, {"tsx": r"cycles\-t / cycles if has_event(cycles\-t) else 0",
                          "pmem": "E0 if #has_pmem > 0 else E1",
                          "dies": "E2 if #num_dies == 2 else E3"})
    for cpu in (0, 1):
        board.write(f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id", "0")
    assert board.groups("-M", "all") == [["E1", "E3"]]
    assert "default set" in board.run("-M", "tsx").stderr
    board.write("sys/bus/event_source/devices/cpu/events/cycles-t", "event=0x3c,cmask=1")
    board.write("sys/firmware/acpi/tables/NFIT", "")
    for cpu in (0, 1):
        board.write(f"sys/devices/system/cpu/cpu{cpu}/topology/die_cpus_list", str(cpu))
    assert board.groups("-M", "all") == [["cycles-t", "cycles", "E0", "E2"]]


def test_a_retirement_latency_is_the_catalogues_typical_one(pmudb):
    board = intel(pmudb, {"typical": "TIMED * TIMED:R", "untimed": "E0 * E0:R"})
    listed = {m["name"]: m for m in pmudb.json("metrics", "GenuineIntel-6-F1")["metrics"]}
    assert listed["typical"]["expanded"] == "TIMED * 2.5"
    assert "typical latency" in board.run("-M", "typical").stderr
    assert "retirement latency of E0" in board.refusal("-M", "untimed")


def test_the_term_cpu_confines_an_event_to_a_kind_of_core(pmudb):
    hybrid = (machine(pmudb, "GenuineIntel", 6, 0x97, cpus=4)
              .device("cpu_core", INTEL_FORMAT, cpus="0-1")
              .device("cpu_atom", INTEL_FORMAT, cpus="2-3")
              .device("msr", {"event": "config:0-63"}, {"tsc": "event=0"}))
    assert hybrid.opens("-e", "msr/tsc,cpu=cpu_atom/,msr/tsc,cpu=1/") == [
        (10, 0, "2-3"), (10, 0, "1")]
    assert "neither a core PMU" in hybrid.refusal("-e", "msr/tsc,cpu=other/")


@pytest.mark.parametrize("scale, event", [
    ("6.103515625e-5", "uncore_imc_0/cas_count_read/"), ("1", "UNC_M_CAS_COUNT.RD")])
def test_only_a_raw_count_takes_the_catalogues_name(pmudb, scale, event):
    board = intel(pmudb, {}).device("uncore_imc_0", INTEL_FORMAT, cpumask="0", events={
        "cas_count_read": "event=5,umask=0xcf", "cas_count_read.scale": scale})
    assert board.plan("-e", "uncore_imc/cas_count_read/")["events"][0]["event"] == event


def test_a_large_catalogue_is_not_read_again_for_each_event(pmudb):
    pmudb.write("x86/mapfile.csv", "GenuineIntel-6-F1,v1,new,core\nGenuineIntel-6-F2,v1,big,core\n")
    pmudb.write("x86/new/all.json", json.dumps(EVENTS))
    pmudb.write("x86/big/all.json", json.dumps([
        {"EventName": f"BIG{n}", "EventCode": "1", "BriefDescription": f"{n} " * 400}
        for n in range(8000)]))
    pmudb.run("import", "x86")
    # A shell's figures take in those of the children that it has waited for.
    script = '"$0" record --db "$1" --dry-run --cpuid GenuineIntel-6-F1 -e "$2" && cat /proc/$$/io'
    shown = subprocess.run(
        ["sh", "-c", script, BINARY, pmudb.db, ",".join(f"E{n}" for n in range(12))],
        capture_output=True, text=True, check=True).stdout
    assert int(re.search(r"rchar: (\d+)", shown)[1]) < pmudb.db.stat().st_size / 2

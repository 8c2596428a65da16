"""What `record` would open on x86 machines, from sysfs trees made here."""
import pytest
from board import Board

INTEL_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
                "any": "config:21", "inv": "config:23", "cmask": "config:24-31",
                "offcore_rsp": "config1:0-63", "frontend": "config1:0-23"}
ALDER_LAKE = "GenuineIntel-6-97-2"


def machine(pmudb, vendor, family, model, cpus=1):
    board = Board(pmudb, [0] * cpus)
    board.write("proc/cpuinfo", "".join(
        f"processor\t: {cpu}\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
        f"model\t\t: {model}\nstepping\t: 2\n\n" for cpu in range(cpus)))
    return board


@pytest.fixture
def hybrid(pmudb):
    topdown = {"slots": "event=0x00,umask=0x4", "topdown-retiring": "event=0x00,umask=0x80",
               "topdown-be-bound": "event=0x00,umask=0x83"}
    return (machine(pmudb, "GenuineIntel", 6, 0x97, cpus=4)
            .device("cpu_core", INTEL_FORMAT, topdown, cpus="0-1")
            .device("cpu_atom", INTEL_FORMAT, cpus="2-3"))


def test_amd_events_are_encoded_through_the_format(pmudb, shared_data):
    pmudb.run("import", shared_data / "linux-pmu-events")
    zen = machine(pmudb, "AuthenticAMD", 25, 1)
    zen.device("cpu", {"event": "config:0-7,32-35", "umask": "config:8-15"})
    zen.device("amd_l3", {"event": "config:0-7", "umask": "config:8-15"}, cpumask="0")
    assert zen.opens("-e", "EX_RET_INSTR,op_cache_hit_miss.op_cache_miss,"
                     "l3_lookup_state.all_l3_req_typs") == [
        (8, 0xc0, "0"), (8, 0x20000048f, "0"), (9, 0xff04, "0")]


def test_intel_fixed_counters_and_extra_registers(pmudb, shared_data):
    pmudb.run("import", shared_data / "linux-pmu-events")
    skylake = machine(pmudb, "GenuineIntel", 6, 0x5e).device("cpu", INTEL_FORMAT)
    events = skylake.plan("-e", "inst_retired.any,cpu_clk_unhalted.ref_tsc",
                          "-e", "uops_issued.stall_cycles,"
                          "offcore_response.demand_data_rd.any_response")["events"]
    assert [(int(e["config"], 16), int(e["config1"], 16)) for e in events] == [
        (0xc0, 0), (0x300, 0), (0x180010e, 0), (0x1b7, 0x10001)]


def test_a_generic_event_names_each_pmu_of_a_hybrid(hybrid):
    assert hybrid.opens("-e", "instructions") == [(0, 8 << 32 | 1, "0-1"), (0, 9 << 32 | 1, "2-3")]
    assert hybrid.opens("-e", "cpu_atom/cycles/") == [(0, 9 << 32, "2-3")]


def test_a_tasks_count_on_one_kind_of_core_is_set_apart_from_whole_ones(hybrid):
    def cpuids(events):
        return {e["event"]: e["cpuid"] for e in hybrid.plan("-e", events, "--", "true")["events"]}

    assert cpuids("cycles,instructions") == {"cycles": ALDER_LAKE, "instructions": ALDER_LAKE}
    assert cpuids("cpu_core/cycles/,instructions") == {
        "cycles": ALDER_LAKE, "instructions": f"{ALDER_LAKE}+{ALDER_LAKE}"}


def test_top_down_events_stay_together_on_a_crowded_pmu(hybrid):
    crowd = ",".join(f"r{code}" for code in range(1, 20))
    first, *others = hybrid.groups("-C", "0", "-e",
                                   f"topdown-retiring,{crowd},slots,topdown-be-bound")
    assert others and {"topdown-retiring", "slots", "topdown-be-bound"} <= set(first)

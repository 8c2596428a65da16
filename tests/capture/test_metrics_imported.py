"""Metrics over counters as perf names them: by their PMU, or by an uncore's event."""
import pytest

from captures_in import HEADER, load


def perf(*counts):
    """Each count is (value, event), or also its CPU and running percentage."""
    def line(value, event, cpu=None, percent=100):
        where = "" if cpu is None else f"CPU{cpu},"
        return f"1.000000000,{where}{value},,{event},1000,{percent}.00,,\n"
    return "".join(line(*count) for count in counts)


def metric(pmudb, name="ipc"):
    return {row["cpuid"]: row["value"] for row in pmudb.json("report")["metrics"]
            if row["name"] == name}


def formula(pmudb, text, *options):
    return [series["values"][0] for series in
            pmudb.json("query", "--expr", text, "--points", 1, *options)["series"]]


def hybrid(spelling="{pmu}/{event}/", pmus=("cpu_core", "cpu_atom"), cpus=(None, None),
           percents=(100, 100)):
    return [(value, spelling.format(pmu=pmu, event=event), cpu, percent)
            for pmu, values, cpu, percent in zip(pmus, ((300, 900), (100, 50)), cpus, percents)
            for event, value in zip(("cpu-cycles", "instructions"), values)]


@pytest.mark.parametrize("spelling", ["{pmu}/{event}/", "{pmu}/{event}/u", "{pmu}/{event}:u/",
                                      "{event} [{pmu}]"])
@pytest.mark.parametrize("cpus", [(None, None), (0, 1)])
def test_each_kind_of_core_has_its_ipc_and_so_have_all(pmudb, spelling, cpus):
    load(pmudb, perf(*hybrid(spelling, cpus=cpus), (7000, "arm_dsu_0/cycles/", cpus[0])))
    assert metric(pmudb) == {None: 950 / 400, "cpu_core": 3, "cpu_atom": 0.5}


def test_a_formula_takes_events_by_kind_of_core_and_counters_at_their_word(pmudb):
    load(pmudb, perf(*hybrid(pmus=("armv8_cortex_a72", "armv8_cortex_a53")), (10, "faults")))
    assert formula(pmudb, "instructions - cycles") == [550, 600, -50]
    assert formula(pmudb, "cycles / faults") == [40]
    assert formula(pmudb, '"armv8_cortex_a72/cpu-cycles/" / "armv8_cortex_a53/cpu-cycles/"') == [3]


def test_counts_that_perf_scaled_on_each_pmu_are_not_added_up(pmudb):
    load(pmudb, perf(*hybrid(percents=(99, 1))))
    assert metric(pmudb) == {None: None, "cpu_core": 3, "cpu_atom": 0.5}


@pytest.mark.parametrize("cycles, ipc", [
    ("armv8_pmuv3_0/cpu_cycles/", {None: 2}), ("cpu/cycles/", {None: 2}), ("cpu_core/cycles/", {}),
    ("arm_dsu_0/cycles/", {}), ("cycles [arm_cmn_0]", {}), ("cpu/cycles/k", {}),
    ("cpu/cycles:k/", {})])
def test_only_the_cycles_of_every_core_go_with_plain_instructions(pmudb, cycles, ipc):
    load(pmudb, perf((50, cycles), (100, "instructions")))
    assert metric(pmudb) == ipc


@pytest.mark.parametrize("uncore", ["UNC_M_CAS_COUNT.RD", "dram_reads", "imc/reads/"])
def test_an_uncore_count_is_the_whole_packages(pmudb, uncore):
    load(pmudb, perf((600, "instructions", 0), (400, "instructions", 1), (100, uncore, 0)))
    text = f'"{uncore}" / instructions'
    assert formula(pmudb, text) == [0.1]
    assert "whole package's" in pmudb.run("query", "--expr", text, "--cpu", 0, status=1).stderr
    assert "same CPU" in pmudb.run("query", "--expr", text, "--cpu", 1, status=1).stderr


def test_in_a_csv_file_only_its_name_shows_an_uncore_event(pmudb):
    load(pmudb, HEADER + "1,instructions,0,600\n1,instructions,1,400\n"
                         "1,unc_m_cas_count.rd,0,100\n1,cycles,0,300\n")
    assert formula(pmudb, "unc_m_cas_count.rd / instructions") == [0.1]
    assert metric(pmudb) == {None: 2}


def test_a_tick_of_no_length_has_no_duration(pmudb):
    load(pmudb, "time,counter,value,dt\n0,a,5,0\n")
    assert formula(pmudb, "a * duration") == [None]

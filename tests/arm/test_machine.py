"""Two CPUs: the default configuration, the service, hotplug, and a PMU for each."""
import itertools

import pytest

from qemu import LOOP_INSTRUCTIONS, Guest, two_pmu_tree


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return Guest(tmp_path_factory.mktemp("two-cpus"), "two_cpus", cpus=2)


@pytest.fixture(scope="module")
def two_pmus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-pmus")
    return Guest(folder, "two_pmus", cpus=2, tree=two_pmu_tree(folder))


def assert_cycles_follow_time(ticks):
    """QEMU counts a cycle in every nanosecond, even on an idle CPU."""
    assert ticks
    assert sum(tick["value"] for tick in ticks) == pytest.approx(
        sum(tick["dt_ns"] for tick in ticks), rel=0.1)


def test_the_default_configuration_is_recorded_and_served(guest):
    events = {series["event"] for series in guest.rows("series", "configured")}
    assert {"CPU_CYCLES", "INST_RETIRED", "Linux_meminfo_memused"} <= events
    assert guest.total("configured", "INST_RETIRED") > 0.9 * LOOP_INSTRUCTIONS

    stored = guest.rows("totals", "configured", "counter = 'CPU_CYCLES'")
    served = guest.json("served-query")["series"]
    assert [row["cpu"] for row in stored] == [0, 1]
    assert [(series["cpu"], sum(filter(None, series["values"]))) for series in served] == [
        (row["cpu"], row["total"]) for row in stored]
    assert [cpu["core"] for cpu in guest.json("served-host")["cpus"]] == ["Cortex-A53"] * 2


def test_the_default_set_has_hardware_events(guest):
    assert_cycles_follow_time(guest.rows("samples", "default", "counter = 'CPU_CYCLES'"))


@pytest.mark.parametrize("counter", ["CPU_CYCLES", "INST_RETIRED", "cpu-clock", "Linux_cpu_idle"])
def test_a_cpu_gives_nulls_while_offline_and_counts_when_back(guest, counter):
    ticks = guest.rows("samples", "hotplug", f"counter = '{counter}' AND dt_ns > 5e7", "t_ns")

    def phases(cpu):
        measured = (tick["value"] is not None for tick in ticks if tick["cpu"] == cpu)
        return [phase for phase, _ in itertools.groupby(measured)]

    assert phases(0) == [True]
    assert phases(1) == [True, False, True]
    assert all((tick["value"] is None) == (tick["coverage"] == 0) for tick in ticks)


def test_a_reopened_counter_is_alive(guest):
    ticks = guest.rows("samples", "hotplug", "counter = 'CPU_CYCLES' AND cpu = 1", "t_ns")
    assert_cycles_follow_time(ticks[-4:])


def test_an_offline_cpu_takes_its_identity_from_its_cluster(guest):
    cpu = guest.json("offline-host")["cpus"][1]
    assert (cpu["online"], cpu["cpuid"], cpu["origin"]) == (False, "0x41d03", "cluster")


def test_recording_only_an_offline_cpu_says_so(guest):
    assert "offline" in guest.refusal("offline-cpu")


def test_pmus_are_bound_by_their_cpus_and_not_their_names(two_pmus):
    clusters = two_pmus.json("host")["clusters"]
    assert [(each["cpus"], each["device"], each["core"], each["counters_from"], each["counters"])
            for each in clusters] == [("0", "armv8_cortex_a53", "Cortex-A53", "trial", 6),
                                      ("1", "armv8_cortex_a72", "Cortex-A53", "trial", 6)]


@pytest.mark.parametrize("cpu", [0, 1])
def test_each_cpu_counts_on_its_own_pmu(two_pmus, cpu):
    assert_cycles_follow_time(two_pmus.rows("samples", "machine", f"cpu = {cpu}"))


@pytest.mark.parametrize("capture, counter, loops", [
    ("pinned", "INST_RETIRED:u", 1),
    ("migrating", "INST_RETIRED:u", 2),
    ("migrating", "instructions:u", 2),
])
def test_a_task_is_summed_over_clusters_and_never_scaled(two_pmus, capture, counter, loops):
    # QEMU lets some of the other CPU's instructions into the count. Scaling would double it.
    assert 0.999 < two_pmus.total(capture, counter) / (loops * LOOP_INSTRUCTIONS) < 1.15
    assert min(tick["coverage"] for tick in two_pmus.rows("samples", capture)) > 0.99


def test_tasks_are_followed_on_a_cpu_that_has_come_back(guest):
    assert 0.99 < guest.by_task("hotplug-tasks", "CPU_CYCLES")["loop"] / LOOP_INSTRUCTIONS < 1.3


def test_a_cpu_that_has_come_back_is_sampled(guest):
    hits = guest.rows("hits", "hotplug-tasks", "comm = 'loop' AND module = 'loop'", "t_ns")
    assert len(hits) > 10 and {hit["cpu"] for hit in hits} == {1}


def test_tasks_are_counted_on_both_clusters_or_on_the_one_that_has_the_event(two_pmus):
    one = "armv8_cortex_a72/inst_retired/u"
    assert 1.99 < two_pmus.by_task("shared", "INST_RETIRED:u")["loop"] / LOOP_INSTRUCTIONS < 2.3
    assert 0.99 < two_pmus.by_task("shared", one)["loop"] / LOOP_INSTRUCTIONS < 1.15
    ticks = two_pmus.rows("samples", "shared", f"counter = '{one}'", "t_ns")
    assert ticks[0]["coverage"] < 0.5

"""What `record` would open on Arm machines, from sysfs trees made here."""
import pytest
from board import Board

A53, A72, A55, A76, A7 = 0x410fd034, 0x410fd083, 0x411fd050, 0x414fd0b1, 0x410fc075
ARM_FORMAT = {"event": "config:0-15", "long": "config1:0"}
CCI_FORMAT = {"event": "config:0-4", "source": "config:5-7"}


@pytest.fixture(scope="module")
def catalogue(module_pmudb):
    """A database, so that each plan need not load the built-in catalogue afresh."""
    module_pmudb.run("record", "-e", "Linux_meminfo_memfree", "--duration", "1ms")
    return module_pmudb.db


@pytest.fixture
def board(pmudb, catalogue):
    pmudb.db = catalogue
    return lambda midrs: Board(pmudb, midrs)


@pytest.fixture
def a53(board):
    return board([A53] * 4).device("armv8_pmuv3", ARM_FORMAT, cpus="0-3")


@pytest.fixture
def big_little(board):
    # The names say nothing of the cores: a device is bound by its CPUs.
    return (board([A53] * 4 + [A72] * 2).device("armv8_pmuv3_1", ARM_FORMAT, cpus="0-3")
            .device("armv8_pmuv3_0", ARM_FORMAT, cpus="4-5"))


@pytest.mark.parametrize("spelling", [
    "INST_RETIRED", "inst_retired", "r08", "R8", "0x08", "armv8_pmuv3/event=0x8/", "cpu/r08/",
    "ARMV8_PMUV3/INST_RETIRED/", "ARMv8_Cortex_A53_cnt0:0x08", "ARMv8_Cortex_A53:0x08"])
def test_every_spelling_gives_one_canonical_event(a53, spelling):
    (event,) = a53.plan("-e", spelling)["events"]
    assert (event["counter"], event["event"]) == (spelling, "INST_RETIRED")
    assert (event["type"], event["config"], event["cpus"]) == (8, "0x08", "0-3")


def test_modifiers_set_the_mode_and_a_kernel_share_is_another_event(a53):
    events = a53.plan("-e", "r08:u,r08:k,r08")["events"]
    assert [(e["event"], e["mode"]) for e in events] == [
        ("INST_RETIRED", "user"), ("INST_RETIRED:k", "all"), ("INST_RETIRED", "all")]


@pytest.mark.parametrize("pmu", ["cpu", "armv8_pmuv3"])
def test_perfs_name_between_slashes_is_perfs_event(a53, pmu):
    assert a53.opens("-e", f"{pmu}/cycles/") == a53.opens("-e", "cycles") == [(0, 0, "0-3")]


def test_each_cluster_counts_on_its_own_pmu(big_little):
    assert big_little.opens("-e", "INST_RETIRED") == [(8, 8, "0-3"), (9, 8, "4-5")]
    assert big_little.opens("-e", "INST_RETIRED", "-C", "3,5") == [(8, 8, "3"), (9, 8, "5")]


def test_a_task_is_one_series_over_both_pmus(big_little):
    args = ("-e", "INST_RETIRED", "--", "true")
    assert big_little.opens(*args) == [(8, 8, None), (9, 8, None)]
    assert big_little.plan(*args)["series_count"] == 1


def test_a_task_is_not_counted_twice_when_clusters_share_a_pmu(board):
    shared = board([A53] * 2 + [A72] * 2).device("armv8_pmuv3", ARM_FORMAT, cpus="0-3")
    assert shared.opens("-e", "INST_RETIRED", "--", "true") == [(8, 8, None)]
    assert shared.opens("-e", "INST_SPEC", "--", "true") == [(8, 0x1b, "2-3")]


def test_a_generic_event_of_a_task_reaches_both_pmus(board):
    names = {"cpu_cycles": "event=0x11"}
    pair = (board([A53, A72]).device("little", ARM_FORMAT, names, cpus="0")
            .device("big", ARM_FORMAT, names, cpus="1"))
    assert pair.opens("-e", "cycles", "--", "true") == [(8, 0x11, None), (9, 0x11, None)]
    assert pair.opens("-e", "branches", "--", "true") == [(0, 4, "0"), (0, 4, "1")]


def test_an_event_that_a_core_lacks_is_not_opened_on_it(big_little):
    assert big_little.opens("-e", "INST_SPEC") == [(9, 0x1b, "4-5")]
    assert "not counted on Cortex-A53" in big_little.run("-e", "INST_SPEC").stderr
    assert "lacks this event" in big_little.refusal("-e", "INST_SPEC", "-C", "0")


def test_a_raw_code_is_opened_with_a_warning_if_unlisted(big_little):
    assert big_little.opens("-e", "r1b") == [(8, 0x1b, "0-3"), (9, 0x1b, "4-5")]
    (warning,) = big_little.run("-e", "r1b").stderr.splitlines()
    assert "0x1b for Cortex-A53" in warning


def test_a_code_that_the_driver_would_cut_short_is_refused(a53):
    assert "too wide" in a53.refusal("-e", "r10011")


def test_the_v7_driver_counts_cycles_as_0xff(board):
    pi = board([A53] * 4).device("armv7_cortex_a7", {"event": "config:0-7"}, cpus="0-3")
    assert pi.opens("-e", "CPU_CYCLES,ARMv8_Cortex_A53_ccnt") == [(8, 0xff, "0-3")] * 2


def test_an_unknown_core_has_the_architectural_and_sysfs_events(board):
    new = board([0x410feee0]).device("armv8_pmuv3", ARM_FORMAT, {"novel": "event=0x77"}, cpus="0")
    assert new.opens("-e", "INST_RETIRED,NOVEL") == [(8, 8, "0"), (8, 0x77, "0")]
    assert "no catalogue knows 0x41eee" in new.run("-e", "INST_RETIRED").stderr


def test_an_unknown_apple_core_has_no_architectural_events(board):
    mac = board([0x610f0320]).device("apple_blizzard_pmu", {"event": "config:0-7"}, cpus="0")
    assert "lacks this event" in mac.refusal("-e", "INST_RETIRED")
    assert mac.opens("-e", "instructions") == [(0, 1, "0")]


def test_an_old_catalogues_cycle_code_is_not_given_to_a_v8_pmu(pmudb):
    pmudb.run("import", pmudb.write("events-Old.xml", """
        <counter_set name="Other_cnt" count="6"/><category name="Other" counter_set="Other_cnt">
        <event counter="Other_ccnt" event="0xff" title="Clock" name="Cycles" description="All"/>
        </category>"""))
    new = Board(pmudb, [0x410feee0])
    new.device("armv8_pmuv3", ARM_FORMAT, {"cpu_cycles": "event=0x11"}, cpus="0")
    assert new.opens("-e", "Other_ccnt") == [(8, 0x11, "0")]


def test_an_event_that_the_kernel_denies_is_flagged_and_not_a_default(board):
    names = {"cpu_cycles": "event=0x11", "inst_retired": "event=0x08"}
    emulated = board([A53]).device("armv8_pmuv3", ARM_FORMAT, names, cpus="0")
    assert "L1D_CACHE: the catalogue lists" in emulated.run("-e", "L1D_CACHE,r08").stderr
    assert {e["event"] for e in emulated.plan()["events"] if e["type"] == 8} == {
        "CPU_CYCLES", "INST_RETIRED"}


def test_events_that_fit_share_a_group(a53):
    assert a53.groups("-e", "r1,cs,r2,r3,r4,r5,r8,r11,faults") == [
        ["r1", "r2", "r3", "r4", "r5", "r8", "r11"], ["cs", "faults"]]


def test_multiplexing_keeps_cycles_with_instructions(a53):
    assert a53.groups("-e", "r8,r1,r2,r3,r4,r5,r6,r11") == [
        ["r8", "r11"], ["r1"], ["r2"], ["r3"], ["r4"], ["r5"], ["r6"]]


def test_braces_count_towards_a_crowded_pmu(a53):
    assert a53.groups("-e", "{r1,r2,r3,r4},r5,r6,r7") == [
        ["r1", "r2", "r3", "r4"], ["r5"], ["r6"], ["r7"]]


def test_braces_are_obeyed(a53):
    assert a53.groups("-e", "{r1,r2},{r1,r3},r4,r4") == [["r1", "r2"], ["r1#2", "r3"], ["r4"]]
    assert "does not fit the 6 counters" in a53.refusal("-e", "{r1,r2,r3,r4,r5,r6,r7}")


def test_metrics_that_fit_share_their_events(a53):
    assert a53.groups("-M", "ipc,l1d_cache_mpki") == [
        ["INST_RETIRED", "CPU_CYCLES", "L1D_CACHE_REFILL"]]


def test_metrics_share_a_group_on_a_crowded_pmu(a53):
    assert ["INST_RETIRED", "CPU_CYCLES", "L1D_CACHE_REFILL"] in a53.groups(
        "-M", "ipc,l1d_cache_mpki", "-e", "r1,r2,r5,r6,r7")


def test_a_metric_gets_a_copy_of_what_braces_hold_on_a_crowded_pmu(a53):
    assert a53.groups("-e", "{INST_RETIRED,r1,r2,r5,r6,r7}", "-M", "l1d_cache_mpki")[1] == [
        "L1D_CACHE_REFILL", "INST_RETIRED@l1d_cache_mpki"]


def test_a_metric_takes_each_clusters_own_formula(board):
    mixed = (board([A53, A76]).device("little", ARM_FORMAT, cpus="0")
             .device("big", ARM_FORMAT, cpus="1"))
    assert sorted(mixed.opens("-M", "branch_mpki")) == [
        (8, 0x08, "0"), (8, 0x10, "0"), (9, 0x08, "1"), (9, 0x22, "1")]


def test_a_tasks_metric_is_summed_only_if_the_formulas_agree(board):
    mixed = (board([A53, A76]).device("little", ARM_FORMAT, cpus="0")
             .device("big", ARM_FORMAT, cpus="1"))
    plan = mixed.plan("-M", "ipc,branch_mpki", "--", "true")
    assert plan["series_count"] == 6
    assert {(e["counter"], e["cpuid"]) for e in plan["events"]} == {
        ("INST_RETIRED", "0x41d03+0x41d0b"), ("CPU_CYCLES", "0x41d03+0x41d0b"),
        ("BR_MIS_PRED@branch_mpki", "0x41d03"), ("INST_RETIRED@branch_mpki", "0x41d03"),
        ("BR_MIS_PRED_RETIRED@branch_mpki", "0x41d0b"), ("INST_RETIRED@branch_mpki", "0x41d0b")}


def test_a_group_of_metrics_and_an_unknown_one(a53):
    assert (8, 0x10, "0-3") in a53.opens("-M", "Branches")
    assert "nonesuch" in a53.refusal("-M", "nonesuch")


@pytest.mark.parametrize("device, formats, event, config", [
    ("CCI_400_r1", CCI_FORMAT, "CCI_400_r1/Reads:S3/", 0x60),
    ("CCI_400_r1", CCI_FORMAT, "CCI_400_r1/source=3,event=1/", 0x61),
    ("CCI_400_r1", CCI_FORMAT, "CCI_400_r1/Outgoing address clash:M1/", 0xc1),
    ("CCI_400", CCI_FORMAT, "CCI_400/Outgoing address clash:M1/", 0xd5),
    ("CCI_400", CCI_FORMAT, "cci_400_ccnt", 0xff),
    ("CCI_400", CCI_FORMAT, "CCI_400_cnt1:0x6c", 0x6c),
    ("CCI_500", {"event": "config:0-4", "source": "config:5-8"}, "CCI_500:0x1e1", 0x1e1),
    ("CCI_500", {"event": "config:0-4", "source": "config:5-8"}, "CCI_500/source=9,event=2/",
     0x122),
    ("l2c_310", {}, "L2C-310_cnt0:0x2", 0x02),
    ("any_pmu", {"event": "config:0-3,8-11"}, "any_pmu/event=0xab/", 0xa0b),
])
def test_uncore_events_are_opened_on_the_cpumask_alone(a53, device, formats, event, config):
    a53.device(device, formats, cpumask="2")
    for scope in (["-a"], ["-C", "0"], ["--", "true"]):
        assert a53.opens("-e", event, *scope) == [(9, config, "2")]


def test_an_event_with_options_needs_one(a53):
    a53.device("CCI_400", CCI_FORMAT, cpumask="0")
    assert "Reads:S0, Reads:S1" in a53.refusal("-e", "CCI_400/Reads/")


def test_each_dsu_is_a_device_and_never_passes_for_a_core(board):
    two = board([A55] * 4).device("armv8_pmuv3", ARM_FORMAT, cpus="0-3")
    for number, cpu in enumerate("02"):
        two.device(f"arm_dsu_{number}", {"event": "config:0-31"}, cpumask=cpu)
    assert two.opens("-e", "arm_dsu/event=0x2b/") == [(9, 0x2b, "0"), (10, 0x2b, "2")]
    assert two.opens("-e", "arm_dsu_1_cnt0:0x2b") == [(10, 0x2b, "2")]
    assert two.opens("-e", "L3D_CACHE") == [(8, 0x2b, "0-3")]
    assert two.plan("-e", "arm_dsu_0/L3D_CACHE/")["events"][0]["event"] == "DSU:0x2b"


def test_a_family_of_devices_may_be_numbered_in_hex(a53):
    for name in ("smmuv3_pmcg_28002", "smmuv3_pmcg_ff88840", "smmuv3_pmcg_df"):
        a53.device(name, {"event": "config:0-15"}, cpumask="0")
    assert [e["pmu"] for e in a53.plan("-e", "smmuv3_pmcg/event=1/")["events"]] == [
        "smmuv3_pmcg_28002", "smmuv3_pmcg_ff88840"]


def test_sysfs_gives_scale_and_unit(a53):
    a53.device("power", {"event": "config:0-7"}, cpumask="0", events={
        "energy": "event=2", "energy.scale": "0.25", "energy.unit": "Joules"})
    (event,) = a53.plan("-e", "power/energy/")["events"]
    assert (event["scale"], event["unit"]) == (0.25, "Joules")


def test_a_kernel_tracepoint_is_never_counted_in_user_space(a53):
    for number, name in enumerate(["sched/sched_switch", "syscalls/sys_enter_read"]):
        a53.write(f"sys/kernel/tracing/events/{name}/format", f"name: x\nID: {number}")
    assert "always read 0" in a53.refusal("-e", "sched:sched_switch:u")
    assert a53.opens("-e", "syscalls:sys_enter_read:u") == [(2, 1, "0-3")]


def test_wildcards_stand_for_each_tracepoint_that_fits(a53):
    for number, name in enumerate(["sys_enter_read", "sys_enter_write", "sys_exit_read"]):
        a53.write(f"sys/kernel/tracing/events/syscalls/{name}/format", f"name: x\nID: {number}")
    a53.write("sys/kernel/tracing/events/syscalls/enable", "0")
    events = a53.plan("-e", "SYS*:sys_enter_*:u,syscalls:*_rea?")["events"]
    assert [(e["counter"], e["config"]) for e in events] == [
        ("syscalls:sys_enter_read:u", "0x00"), ("syscalls:sys_enter_write:u", "0x01"),
        ("syscalls:sys_enter_read", "0x00"), ("syscalls:sys_exit_read", "0x02")]
    assert len(a53.opens("-e", "syscalls:*")) == 3
    assert "no tracepoint of this kernel fits" in a53.refusal("-e", "sched:*")
    assert "at most 1024 tracepoints" in a53.refusal("-e", ",".join(["syscalls:*"] * 342))


def test_many_cpus(board):
    large = board([A76] * 320).device("armv8_pmuv3", ARM_FORMAT, cpus="0-319")
    assert large.plan("-e", "cycles,r08,cs")["series_count"] == 960
    assert "at most 32768 series" in large.refusal(
        "-e", ",".join(f"r{code:x}" for code in range(1, 110)))


def test_the_default_set_is_each_cores_configuration(big_little):
    events = big_little.plan()["events"]
    assert [e["cpus"] for e in events if e["counter"] == "CPU_CYCLES"] == ["0-3", "4-5"]


def test_a_configuration_gives_what_the_machine_has(big_little, pmudb):
    big_little.device("CCI_400", CCI_FORMAT, cpumask="0")
    pmudb.write("c.xml", """<configurations revision="3">
        <configuration counter="ARM_Cortex-A53_ccnt" event="0x11"/>
        <configuration counter="ARM_Cortex-A53_cnt0" event="10" count="5000"/>
        <configuration counter="ARM_Cortex-A53_cnt6" event="0x3"/>
        <configuration counter="ARMv8_Cortex_A72_cnt0" event="0x8"/>
        <configuration counter="ARMv8_Cortex_A72_switch"/>
        <configuration counter="ARMv8_Cortex_A57_freq"/>
        <configuration counter="cci-400_cnt0" event="0x60"/>
        <configuration counter="Krait_cnt0" event="0x8"/>
        <configuration counter="ARM_Mali-T6xx_cnt0" event="0x1"/>
        <spe id="arm_neoverse_n1_spe_pmu"/>
        </configurations>""")
    assert big_little.opens("--config", "c.xml") == [
        (8, 0x11, "0-3"), (8, 0x10, "0-3"), (9, 8, "4-5"), (1, 3, "4-5"), (10, 0x60, "0")]
    reasons = {o["counter"]: o["reason"] for o in big_little.plan("--config", "c.xml")["left_out"]}
    assert "only 6 counters" in reasons.pop("ARM_Cortex-A53_cnt6")
    assert "Mali" in reasons.pop("ARM_Mali-T6xx_cnt0")
    assert "SPE" in reasons.pop("<spe>")
    assert reasons == dict.fromkeys(["ARMv8_Cortex_A57_freq", "Krait_cnt0"],
                                    "it is meant for other hardware")
    assert [(e["config"], e["cpus"], e["period"])
            for e in big_little.plan("--config", "c.xml")["sampled"]] == [("0x10", "0-3", 5000)]


def test_an_event_is_sampled_on_each_clusters_own_pmu(big_little):
    sampled = big_little.plan("--sample", "L1D_CACHE_REFILL", "-F", "99", "--", "true")["sampled"]
    assert [(e["pmu"], e["config"], e["cpus"], e["hz"]) for e in sampled] == [
        ("armv8_pmuv3_1", "0x03", "0-3", 99), ("armv8_pmuv3_0", "0x03", "4-5", 99)]
    assert {e["counter"] for e in big_little.plan("--profile")["sampled"]} == {"cycles"}


def test_a_sampled_event_leaves_one_counter_fewer(a53):
    full = ["-e", "CPU_CYCLES,r01,r02,r03,r04,r05,r08"]
    assert a53.plan(*full)["multiplexed"] is False
    for sampled in ("cycles", "r10"):
        assert a53.plan(*full, "--sample", sampled)["multiplexed"] is True
    assert "hold every counter" in a53.refusal("-e", "r08", "--sample", "r1,r2,r3,r4,r5,r6")
    assert "no counter left" in a53.refusal("--sample", "r1,r2,r3,r4,r5,r6,r7")


@pytest.mark.parametrize("event, cause", [
    ("page-fault", "page-faults"),
    ("INST_RETIRD", "INST_RETIRED"),
    ("nothing/event=1/", "no PMU named 'nothing'"),
    ("armv8_pmuv3/umask=1/", "umask"),
    ("arm_spe_0//", "trace"),
    ("ARM_Mali-G71_GPU_ACTIVE", "Mali"),
    ("Linux_net_drv", "obsolete"),
    ("Krait_cnt0:0x8", "no such PMU"),
    ("context-switches:u", "always read 0"),
    ("sched:sched_switch", "tracefs"),
])
def test_what_cannot_be_counted_says_why(a53, event, cause):
    a53.device("arm_spe_0", cpumask="0-3")
    assert cause in a53.refusal("-e", event)


@pytest.mark.parametrize("event", ["normalised_ops", "malign", "arm_speed", "atraced", "androids"])
def test_a_part_of_a_name_is_no_sign_of_its_hardware(a53, event):
    assert f"cannot count {event}: unknown event" in a53.refusal("-e", event)


def test_a_reason_holds_nothing_of_its_counters_name(a53, pmudb):
    pmudb.write("c.xml", """<configurations revision="3"><configuration counter="page-faults"/>
        <configuration counter="cycles: x"/>
        </configurations>""")
    (omission,) = a53.plan("--config", "c.xml")["left_out"]
    assert omission == {"counter": "cycles: x",
                        "reason": "its modifiers must be among u, k, h, I, G, H and D"}


@pytest.mark.parametrize("model, virtual", [
    ("linux,dummy-virt", True), ("KVM Virtual Machine", True), ("Xilinx Virtex-7 VC707", False)])
def test_only_a_virtual_board_is_told_of_its_hypervisor(board, model, virtual):
    bare = board([A7]).device("software")
    bare.write("sys/firmware/devicetree/base/model", model)
    assert ("hypervisor" in bare.refusal("-e", "cycles")) == virtual


@pytest.mark.parametrize("spelling, event, mode", [
    ("page-faults:uI", "page-faults:uI", "user"),
    ("faults:Iu", "page-faults:uI", "user"),
    ("faults:kD", "page-faults:k", "all"),
    ("cpu-cycles:uH", "cycles", "user"),
    ("cycles:uk", "cycles", "all"),
    ("cycles:G", "cycles:G", "all"),
    ("cpu/cycles/k", "cycles:k", "all"),
    ("msr/tsc/k", "msr/tsc/k", "all"),
])
def test_modifiers_mean_the_same_recorded_and_imported(a53, pmudb, spelling, event, mode):
    a53.device("msr", {"event": "config:0-63"}, {"tsc": "event=0x00"})
    (planned,) = a53.plan("-e", spelling)["events"]
    assert (planned["event"], planned["mode"]) == (event, mode)
    pmudb.db = pmudb.folder / "imported.db"
    pmudb.write("stat.csv", f"1.000000000,7,,{spelling},1000000000,100.00,,\n")
    pmudb.run("import", "stat.csv")
    assert pmudb.sql("SELECT event, mode FROM series") == [{"event": event, "mode": mode}]


def test_no_pmu_is_the_cause_for_every_hardware_spelling(board):
    bare = board([A7])
    for event in ("cycles", "r08", "INST_RETIRED", "STALL_SLOT"):
        assert "PMU" in bare.refusal("-e", event)

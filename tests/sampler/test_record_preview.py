"""Plans for a core that is not here: `record --dry-run --cpuid`."""
import os
import subprocess

import pytest
from board import Board


def plan(pmudb, cpuid, *args):
    return pmudb.json("record", "--dry-run", "--cpuid", cpuid, *args)


def test_it_is_the_plan_of_such_a_machine(pmudb):
    n1 = Board(pmudb, [0x414fd0c1]).device("armv8_pmuv3", {"event": "config:0-15"}, cpus="0")
    args = ("-M", "caches,ipc", "-e", "{BR_PRED,BR_MIS_PRED},page-faults")
    imagined, real = plan(pmudb, "neoverse-n1", *args), n1.plan(*args)
    for key in ("groups", "counters", "multiplexed"):
        assert imagined[key] == real[key]
    assert imagined["multiplexed"] is True
    assert (imagined["cpuid"], imagined["core"]) == ("0x41d0c", "Neoverse-N1")


def test_the_counters_used_and_the_commands(pmudb):
    answer = plan(pmudb, "cortex-a53", "-M", "ipc,cpu_utilisation", "-e", "L1D_CACHE:u,cs")
    assert answer["counters"] == [
        {"pmu": "armv8_pmuv3", "general": 6, "needed": 2, "groups": 1, "multiplexed": False}]
    assert answer["groups"][0] == {"group": 1, "pmu": "armv8_pmuv3", "general": 2, "fixed": 1,
                                   "events": ["L1D_CACHE:u", "INST_RETIRED", "CPU_CYCLES"]}
    assert answer["record"] == "pmudb record -e L1D_CACHE:u,cs -M ipc,cpu_utilisation"
    assert answer["perf"] == "perf stat -e '{r04:u,r08,r11},context-switches'"
    assert [file["counter"] for file in answer["files"]] == ["Linux_cpu_user", "Linux_cpu_system"]


def test_slots_lead_perfs_group_on_each_kind_of_intel_core(pmudb):
    assert plan(pmudb, "GenuineIntel-6-8F", "-e", "topdown-retiring,INST_RETIRED.ANY")["perf"] == (
        "perf stat -e '{slots,topdown-retiring,rc0}'")
    hybrid = plan(pmudb, "GenuineIntel-6-97", "-e", "cycles,msr/tsc,cpu=cpu_atom/")
    assert set(hybrid["perf"].split(" ")[-1].replace("/,", "/ ").split()) == {
        "cpu_core/cycles/", "cpu_atom/cycles/", "msr/tsc,cpu=cpu_atom/"}


def test_a_shell_gives_back_the_words_as_they_were(pmudb):
    events = "cpu/r08,name=a'b$(touch x)`touch y`;*!/"
    line = plan(pmudb, "cortex-a53", "-e", events, "--", "make", "two words")["record"]
    echoed = subprocess.run(["sh", "-c", f"pmudb() {{ printf '%s\\n' \"$@\"; }}; {line}"],
                            cwd=pmudb.folder, capture_output=True, text=True, check=True)
    assert echoed.stdout.splitlines() == ["record", "-e", events, "--", "make", "two words"]
    assert not {"x", "y"} & set(os.listdir(pmudb.folder))


@pytest.mark.parametrize("args, status, cause", [
    (["cortex-a53", "-e", "INST_SPEC"], 1, "`pmudb events cortex-a53`"),
    (["cortex-a53", "-e", "sched:sched_switch"], 1, "depend on the kernel"),
    (["cortex-a53", "-e", "cpu/r08,name=a\x15b/"], 2, "control character"),
    (["cortex-a53", "-C", "0"], 2, "takes no --cpu"),
    (["zen 3", "-M", "topdown"], 1, "no catalogue has top-down formulas"),
    (["cortex-m55"], 1, "microcontroller"),
    (["0x41fff"], 1, "0x41fff"),
])
def test_what_cannot_be_planned_says_why(pmudb, args, status, cause):
    assert cause in pmudb.run("record", "--dry-run", "--cpuid", *args, status=status).stderr


def test_it_records_nothing(pmudb):
    assert "--dry-run" in pmudb.run("record", "--cpuid", "cortex-a53", status=2).stderr

"""`pmudb host`: on real boards' cpuinfo, on QEMU guests' trees, on made-up ones and here."""
import os
import pathlib

import pytest

A53, A55, A57, A72, A76 = "0x41d03", "0x41d05", "0x41d07", "0x41d08", "0x41d0b"
U74 = "0x489-0x8000000000000007-0x4210427"
CPU = "sys/devices/system/cpu"
DEVICES = "sys/bus/event_source/devices"

BOARDS = {
    "raspberry-pi-1": ["0x41b76"],
    "raspberry-pi-3-32bit": [A53] * 4,
    "raspberry-pi-4": [A72] * 4,
    "raspberry-pi-5": [A76] * 4,
    "rk3399": [A53] * 4 + [A72] * 2,
    "rk3588": [A55] * 4 + [A76] * 4,
    "pandaboard-es-shared-footer": ["0x41c09"] * 2,
    "nexus4-krait": ["0x5106f"] * 4,
    "nexus6p-biglittle-shared-footer": [A53] * 8,
    "allwinner-h6-arm64-shared-footer": [A53] * 4,
    "jetson-tx2-offline-cpus": [A57, None, None, A57, A57, A57],
    "graviton2": ["0x41d0c"] * 16,
    "graviton3": ["0x41d40"],
    "apple-m1-pro-asahi": ["0x61024"] * 2 + ["0x61025"] * 8,
    "visionfive2-riscv": [U74] * 4,
}


def arm_cpuinfo(parts):
    """parts maps CPU numbers to Arm's part numbers."""
    return "".join(f"processor\t: {cpu}\nCPU implementer\t: 0x41\nCPU variant\t: 0x1\n"
                   f"CPU part\t: {part:#x}\nCPU revision\t: 2\n\n" for cpu, part in parts.items())


def make_root(pmudb, cpuinfo, files=None):
    for name, content in {"proc/cpuinfo": cpuinfo, **(files or {})}.items():
        pmudb.write(f"root/{name}", content)
    return pmudb.folder / "root"


def describe(pmudb, cpuinfo, files=None):
    return pmudb.json("host", "--sysroot", make_root(pmudb, cpuinfo, files))


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.mark.parametrize("board", BOARDS)
def test_a_board_is_identified_from_its_cpuinfo_alone(pmudb, shared_data, board):
    host = describe(pmudb, (shared_data / "machines/cpuinfo" / f"{board}.txt").read_bytes())
    assert columns(host["cpus"], "cpu", "cpuid") == [
        (cpu, cpuid) for cpu, cpuid in enumerate(BOARDS[board]) if cpuid]
    assert all(cpu["core"] for cpu in host["cpus"])
    assert len(host["clusters"]) == len(set(BOARDS[board]) - {None})
    assert any("big.LITTLE" in note for note in host["notes"]) == (
        "shared-footer" in board or board == "nexus4-krait")
    assert not pmudb.db.exists()


@pytest.mark.parametrize("machine, clusters", [
    ("cortex-a15-vexpress", [("0-1", "Cortex-A15", "armv7_cortex_a15")]),
    ("cortex-a7", [("0-1", "Cortex-A7", None)]),
    ("cortex-a53-icount", [("0-1", "Cortex-A53", "armv8_pmuv3")]),
    ("neoverse-n1", [("0-1", "Neoverse-N1", "armv8_pmuv3")]),
    ("cortex-a53-two-pmus", [("0", "Cortex-A53", "armv8_cortex_a53"),
                             ("1", "Cortex-A53", "armv8_cortex_a72")]),
])
def test_a_guests_tree_is_bound_to_its_devices(pmudb, shared_data, machine, clusters):
    host = pmudb.json("host", "--sysroot", shared_data / "machines" / f"qemu-{machine}")
    assert columns(host["clusters"], "cpus", "core", "device") == clusters
    assert host["kernel"].startswith("6.1.") and host["abilities"] == []


def test_an_a53_under_the_a7_driver_is_an_a53(pmudb):
    host = describe(pmudb, arm_cpuinfo({0: 0xd03, 1: 0xd03}), {
        f"{DEVICES}/armv7_cortex_a7/type": "6\n", f"{DEVICES}/armv7_cortex_a7/cpus": "0-1\n"})
    assert columns(host["clusters"], "core", "device", "midr") == [
        ("Cortex-A53", "armv7_cortex_a7", "0x411fd032")]
    assert columns(host["devices"], "type", "kind", "pmu") == [(6, "core", "ARMv8_Cortex_A53")]


def test_an_uncore_device_is_matched_to_the_catalogue(pmudb):
    (device,) = describe(pmudb, arm_cpuinfo({0: 0xc07, 1: 0xc07}), {
        f"{DEVICES}/CCI_400_r1/type": "7\n", f"{DEVICES}/CCI_400_r1/cpumask": "1\n",
        f"{DEVICES}/CCI_400_r1/format/source": "config1:5-7,9\n"})["devices"]
    assert (device["kind"], device["cpus"], device["pmu"], device["format"]) == (
        "uncore", "1", "CCI_400_r1", {"source": "config1:5-7,9"})


def test_the_register_beats_a_shared_footer(pmudb):
    cpuinfo = "processor : 0\nprocessor : 1\nCPU implementer : 0x41\nCPU part : 0xd03"
    host = describe(pmudb, cpuinfo, {
        f"{CPU}/cpu{cpu}/regs/identification/midr_el1": f"{midr:#018x}\n"
        for cpu, midr in enumerate([0x410fd034, 0x411fd071])})
    assert columns(host["cpus"], "cpuid", "origin") == [(A53, "midr_el1"), (A57, "midr_el1")]
    assert (host["cpuid"], host["notes"]) == (A57, [])


def test_an_offline_cpu_is_identified_only_by_mates_that_agree(pmudb):
    host = describe(pmudb, arm_cpuinfo({0: 0xd03, 2: 0xd08}), {
        f"{CPU}/present": "0-3\n", f"{CPU}/online": "0,2\n",
        f"{CPU}/cpu1/cpufreq/related_cpus": "0 1\n",
        f"{DEVICES}/armv8_pmuv3/type": "8\n", f"{DEVICES}/armv8_pmuv3/cpus": "0-3\n"})
    assert columns(host["cpus"], "online", "cpuid") == [
        (True, A53), (False, A53), (True, A72), (False, None)]
    assert host["notes"][0].startswith("CPU 3: ")


def test_an_unknown_core_gets_a_note(pmudb):
    host = describe(pmudb, arm_cpuinfo({0: 0xeee}))
    assert columns(host["cpus"], "cpuid", "core") == [("0x41eee", None)]
    assert "0x41eee" in host["notes"][0] and "architectural" in host["notes"][0]


def test_a_hybrid_x86_has_a_cluster_for_each_pmu(pmudb):
    cpuinfo = "".join(f"processor\t: {cpu}\nvendor_id\t: GenuineIntel\ncpu family\t: 6\n"
                      "model\t\t: 154\nmodel name\t: Example\nstepping\t: 10\n\n"
                      for cpu in range(300))
    host = describe(pmudb, cpuinfo, {
        f"{DEVICES}/cpu_core/type": "4\n", f"{DEVICES}/cpu_core/cpus": "0-99\n",
        f"{DEVICES}/cpu_atom/type": "10\n", f"{DEVICES}/cpu_atom/cpus": "100-299\n"})
    assert columns(host["clusters"], "cpus", "cpuid", "core", "device") == [
        ("0-99", "GenuineIntel-6-9A-A", "Alder Lake/Raptor Lake", "cpu_core"),
        ("100-299", "GenuineIntel-6-9A-A", "Alder Lake/Raptor Lake", "cpu_atom")]


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text,
    lambda text: text.replace(" ", "\xa0"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace("\t", "   ").replace("\n\n", "\n"),
    lambda text: text.replace("\n", " \n\n"),
    lambda text: "$ cat /proc/cpuinfo\n" + text.replace("0xd0", "0xD0").strip(),
])
def test_a_pasted_cpuinfo_reads_the_same(pmudb, save):
    host = describe(pmudb, save(arm_cpuinfo({0: 0xd03, 1: 0xd08})))
    assert (columns(host["cpus"], "cpu", "cpuid"), host["notes"]) == ([(0, A53), (1, A72)], [])


@pytest.mark.parametrize("cpuinfo, cause", [
    ("", "lists no processor"),
    ("<html>Not found</html>", "lists no processor"),
    ("processor : 0\nCPU part : 0xd0g\n", 'cpuinfo:2: "0xd0g" is not a valid CPU part'),
    ("processor : 0\nprocessor : 0\n", "cpuinfo:2: processor 0 is listed twice"),
    ("processor : 0\nCPU part : 0xd03 &\n", "is not a valid CPU part"),
    ("processor : 99999\n", "below 8192"),
    ("processor : 0\nCPU part : 0xd03\nCPU part : 0xd08\n", "cpuinfo:3: a second CPU part"),
    ("processor : 0\n".encode("utf-16-le"), "UTF-8"),
])
def test_a_bad_cpuinfo_is_refused_with_the_cause(pmudb, cpuinfo, cause):
    assert cause in pmudb.run("host", "--sysroot", make_root(pmudb, cpuinfo), status=1).stderr


def power_cpuinfo(name, pvr):
    return "".join(f"processor\t: {cpu}\ncpu\t\t: {name}, altivec supported\n"
                   f"revision\t: 2.1 (pvr {pvr})\n\n" for cpu in (0, 8)) + "model\t\t: Box\n"


OTHER_LAYOUTS = {
    "loongarch": ("".join(f"processor : {cpu}\n{family} : Loongson-64bit\n{model} : Loongson-3X1\n"
                          "CPU Revision : 0x11\nISA : loongarch32 loongarch64\n\n"
                          for cpu, family, model in [(0, "cpu family", "model name"),
                                                     (1, "CPU Family", "Model Name")]),
                  [(0, "Loongson-3X1"), (1, "Loongson-3X1")], "cycles"),
    "power": (power_cpuinfo("POWER10 (architected)", "0080 0201"),
              [(0, "0x00800201"), (8, "0x00800201")], "PM_LD_REF_L1"),
    "power run as an older one": (power_cpuinfo("POWER9 (architected)", "0080 0201"),
                                  [(0, "0x00ffffff"), (8, "0x00ffffff")], "PM_CYC"),
    "harts alone": ("hart : 1\nisa : rv64imac\n\nhart : 4\nisa : rv64imac\n",
                    [(0, None), (1, None)], "cycles"),
    "harts after processors": ("processor : 0\nhart : 2\nisa : rv64imac\n", [(0, None)], "cycles"),
    "capital processor": ("Processor : AArch64 Processor rev 1\n" + arm_cpuinfo(
        {0: 0xd03, 1: 0xd08}).replace("processor", "Processor"), [(0, A53), (1, A72)], "LD_SPEC"),
    "two ids in a line": ("processor : 0\n\nprocessor : 1\n\nCPU implementer : 0x41\n"
                          "CPU part : 0xd03 & 0xd07\nCPU revision : 2 & 0\n",
                          [(0, None), (1, None)], "LD_SPEC"),
    "s390": ("vendor_id : IBM/S390\nprocessor 0: version = FF\nprocessor 1: version = FF\n",
             [(0, None), (1, None)], "cycles"),
    "mips": ("processor : 0\ncpu model : MIPS 24Kc V7.4\nisa : mips1\n", [(0, None)], "cycles"),
    "unknown arm": (arm_cpuinfo({0: 0xeee}), [(0, "0x41eee")], "INST_RETIRED"),
    "apple m2": (arm_cpuinfo({0: 0x32}).replace("0x41", "0x61"), [(0, "0x61032")], "INST_ALL"),
    "apple m3": (arm_cpuinfo({0: 0x42}).replace("0x41", "0x61"), [(0, "0x61042")], "cycles"),
}


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_every_layout_is_online_has_events_and_plans(pmudb, layout):
    cpuinfo, cpus, event = OTHER_LAYOUTS[layout]
    root = make_root(pmudb, cpuinfo)
    host = pmudb.json("host", "--sysroot", root)
    assert columns(host["cpus"], "cpu", "cpuid") == cpus
    assert "offline" not in " ".join(host["notes"])
    assert ("architectural" in " ".join(host["notes"])) == (layout == "unknown arm")
    answer = pmudb.json("events", "host", "--sysroot", root)
    assert event in [each["mnemonic"] for each in answer["events"]]
    assert ("no catalogue" in answer.get("note", "")) == (event in ("cycles", "INST_RETIRED"))
    plan = pmudb.json("record", "--dry-run", "--sysroot", root, "-a", "-e", "task-clock")
    assert [each["event"] for each in plan["events"]] == ["task-clock"]


def test_kinds_that_cannot_be_placed_are_still_named(pmudb):
    host = describe(pmudb, OTHER_LAYOUTS["two ids in a line"][0])
    assert columns(host["kinds"], "cpuid", "core") == [(A57, "Cortex-A57"), (A53, "Cortex-A53")]
    assert A53 in host["notes"][0] and A57 in host["notes"][0]


def test_host_is_the_core_with_the_most_capacity(pmudb):
    root = make_root(pmudb, arm_cpuinfo({0: 0xd0b, 1: 0xd05}), {
        f"{CPU}/cpu0/cpu_capacity": "1024\n", f"{CPU}/cpu1/cpu_capacity": "400\n"})
    answer = pmudb.json("events", "host", "--sysroot", root)
    assert (answer["cpuid"], answer["others"], answer["revision"]) == (A76, [A55], "r1p2")
    assert pmudb.json("metrics", "host", "--sysroot", root)["cpuid"] == A76


def test_tracepoints_come_on_request_and_are_filtered(pmudb):
    names = ["irq:softirq_exit", "sched:sched_switch", "sched:sched_waking"]
    root = make_root(pmudb, arm_cpuinfo({0: 0xd03}))
    ask = ["events", "host", "--sysroot", root]
    assert "tracefs" in pmudb.run(*ask, "--tracepoints", status=1).stderr
    for name in names:
        pmudb.write(f"root/sys/kernel/tracing/events/{name.replace(':', '/')}/format", "ID: 7\n")

    def spellings(*more):
        return [event["perf"] for event in pmudb.json(*ask, *more)["events"]]

    assert spellings("--tracepoints") == spellings() + names
    assert spellings("--tracepoints", "--title", "sched") == names[1:]
    assert spellings("--tracepoints", "--search", "sched switch") == ["sched:sched_switch"]
    assert "host" in pmudb.run("events", "a53", "--tracepoints", status=2).stderr


def test_the_events_of_this_machine(pmudb):
    answer = pmudb.json("events", "host")
    assert answer["events"] and answer["cpuid"] == pmudb.json("host")["cpuid"]


def test_a_missing_sysroot_is_named(pmudb):
    assert "nowhere/proc/cpuinfo" in pmudb.run("host", "--sysroot", "nowhere", status=1).stderr


def test_no_serial_number_is_shown(pmudb):
    root = make_root(pmudb, arm_cpuinfo({0: 0xd08}) + "Serial : 10000000c0ffee42\nModel : Pi\n")
    for form in [[], ["--json"]]:
        shown = pmudb.run("host", "--sysroot", root, *form).stdout
        assert "Cortex-A72" in shown and "Pi" in shown and "c0ffee42" not in shown


def test_this_machine(pmudb):
    host = pmudb.json("host")
    assert sum(cpu["online"] for cpu in host["cpus"]) == os.sysconf("SC_NPROCESSORS_ONLN")
    assert (host["name"], host["kernel"]) == (os.uname().nodename, os.uname().release)
    assert {device["name"]: device["type"] for device in host["devices"]} == {
        path.name: int((path / "type").read_text())
        for path in pathlib.Path("/", DEVICES).glob("*")}
    assert {"Linux_cpu_user", "Linux_net_rx"} <= {each["counter"] for each in host["counters"]}


def test_the_route_is_the_command_and_takes_no_sysroot(pmudb):
    service = pmudb.serve()
    assert service.get("host") == pmudb.json("host")
    assert "sysroot" in service.get("host", status=400, sysroot=pmudb.folder)["error"]["message"]

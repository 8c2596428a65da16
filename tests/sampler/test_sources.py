"""The procfs and sysfs counters, recorded from the real kernel and from files that change."""
import os
import pathlib
import re
import signal
import sys

import pytest
from board import Board

from harness import wait_for

SEND_TEN_MEGABYTES = """
import socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
peer, _ = server.accept()
for _ in range(1000):
    client.sendall(bytes(10000))
    peer.recv(10000, socket.MSG_WAITALL)
"""


def kernel_figure(path, key):
    return int(re.search(rf"^{key}:? +(\d+)", pathlib.Path(path).read_text(), re.MULTILINE)[1])


def test_used_and_free_memory_add_up_to_the_total(pmudb):
    pmudb.run("record", "-e", "Linux_meminfo_memused2,Linux_meminfo_memfree", "--duration", "300ms")
    sums = pmudb.sql("SELECT DISTINCT sum(value) AS bytes FROM samples GROUP BY t_ns")
    assert sums == [{"bytes": kernel_figure("/proc/meminfo", "MemTotal") * 1024}]


def test_the_five_shares_of_a_cpus_time_add_up(user_pmudb):
    shares = "Linux_cpu_user,Linux_cpu_system,Linux_cpu_idle,Linux_cpu_wait_io,Linux_cpu_steal"
    user_pmudb.run("record", "-e", shares, "-I", "100ms", "--duration", "600ms")
    sums = user_pmudb.sql("SELECT sum(value) AS percent FROM samples GROUP BY t_ns, cpu "
                          "HAVING count(value) = 5")
    assert sums and all(row["percent"] == pytest.approx(100, abs=0.03) for row in sums)


def test_loopback_traffic_is_counted(pmudb):
    pmudb.run("record", "-a", "-e", "Linux_net_rx,Linux_net_tx", "--",
              sys.executable, "-c", SEND_TEN_MEGABYTES)
    assert [row["total"] >= 10_000_000 for row in pmudb.sql("SELECT * FROM totals")] == [True] * 2


def test_an_ordinary_user_gets_real_switches_and_interrupts(user_pmudb):
    before = kernel_figure("/proc/stat", "ctxt")
    user_pmudb.run("record", "-e", "Linux_sched_switch,Linux_irq_softirq", "--duration", "500ms")
    totals = {row["counter"]: row["total"] for row in
              user_pmudb.sql("SELECT counter, sum(total) AS total FROM totals GROUP BY counter")}
    assert 0 < totals["Linux_sched_switch"] <= kernel_figure("/proc/stat", "ctxt") - before
    assert totals["Linux_irq_softirq"] > 0


def test_a_reset_and_a_failing_file_give_gaps_and_the_capture_goes_on(pmudb):
    def interface(received):
        return f"eth0: {received:9} 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n"

    def overwrite(path, text):
        with path.open("r+") as file:
            file.write(text)

    def await_samples(counter, condition):
        wait_for(lambda: pmudb.value(
            f"SELECT count(*) FROM samples WHERE counter = '{counter}' AND {condition}"), condition)

    pmudb.write("root/proc/cpuinfo", "processor : 0\n")
    network = pmudb.write("root/proc/net/dev", interface(1000))
    zone = pmudb.write("root/sys/class/thermal/thermal_zone0/temp", "40500\n")
    pmudb.run("record", "-e", "Linux_meminfo_memfree", "--duration", "10ms")
    recorder = pmudb.start("record", "--sysroot", pmudb.folder / "root", "-I", "20ms",
                           "-e", "Linux_net_rx,thermal")
    await_samples("Linux_thermal_temp", "value = 40.5")
    overwrite(network, interface(1700))
    overwrite(zone, "fault\n")
    await_samples("Linux_net_rx", "value = 700")
    overwrite(network, interface(5))
    await_samples("Linux_net_rx", "value IS NULL AND coverage = 0")
    overwrite(network, interface(35))
    overwrite(zone, "41000\n")
    await_samples("Linux_thermal_temp", "value = 41")
    os.kill(recorder.pid, signal.SIGINT)
    recorder.wait(60)

    assert pmudb.value("SELECT total FROM totals WHERE counter = 'Linux_net_rx'") == 730
    assert pmudb.sql("SELECT DISTINCT value FROM samples WHERE counter = 'Linux_thermal_temp' "
                     "ORDER BY value") == [{"value": None}, {"value": 40.5}, {"value": 41}]
    assert pmudb.sql("SELECT DISTINCT state FROM captures") == [{"state": "complete"}]


def test_a_filesystem_counter_is_read_only_when_asked_for_by_name(pmudb):
    level = pmudb.write("level", "depth 21\n")
    pmudb.run("import", pmudb.write("events-Mine.xml", f"""<category name="Filesystem">
        <event counter="filesystem_depth" path="{level}" regex="depth ([0-9]+)" multiplier="2"
               class="absolute" title="Queue" name="Depth" description="Jobs that wait"/>
        </category>"""))
    configuration = pmudb.write("configuration.xml", """<configurations revision="3">
        <configuration counter="filesystem_depth"/><configuration counter="Linux_net_rx"/>
        </configurations>""")
    pmudb.run("record", "--duration", "100ms")
    pmudb.run("record", "--config", configuration, "--duration", "100ms")
    assert not pmudb.sql("SELECT * FROM series WHERE counter LIKE 'filesystem%'")

    pmudb.run("record", "-e", "filesystem_depth", "--duration", "100ms")
    assert pmudb.sql("SELECT DISTINCT title, value FROM samples JOIN series s ON s.id = series "
                     "WHERE s.counter = 'filesystem_depth'") == [{"title": "Queue", "value": 42}]


@pytest.mark.parametrize("prefix, cpus", [("${cluster}", [0, 1]), ("ARMv8_Cortex_A72", [1])])
def test_gators_names_for_a_cluster_are_recorded_on_its_cpus(pmudb, prefix, cpus):
    board = Board(pmudb, [0x410fd034, 0x410fd083])
    board.write("proc/stat", "cpu0 0 0 0 0 0 0 0 0\ncpu1 0 0 0 0 0 0 0 0")
    for name in ("interrupts", "softirqs"):
        board.write(f"proc/{name}", " CPU0 CPU1\n 11: 1 2")
    for cpu in (0, 1):
        board.write(f"sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_cur_freq", f"{cpu + 1}000")
    events = {f"{prefix}_freq": "Linux_power_cpu_freq", f"{prefix}_user": "Linux_cpu_user",
              f"{prefix}_system": "Linux_cpu_system", f"{prefix}_irq": "Linux_irq_irq",
              f"{prefix}_softirq": "Linux_irq_softirq"}
    pmudb.run("record", "--sysroot", "root", "-e", ",".join(events), "--duration", "10ms")
    series = pmudb.sql("SELECT counter, event, cpu FROM series ORDER BY id")
    assert series == [{"counter": counter, "event": event, "cpu": cpu}
                      for counter, event in events.items() for cpu in cpus]
    clocks = pmudb.sql("SELECT DISTINCT cpu, value FROM samples WHERE counter LIKE '%freq' "
                       "ORDER BY cpu")
    assert clocks == [{"cpu": cpu, "value": (cpu + 1) * 10**6} for cpu in cpus]


def test_the_default_set_shows_what_the_machine_waits_for(pmudb):
    pmudb.write("root/proc/cpuinfo", "processor : 0\n")
    pmudb.write("root/proc/loadavg", "1.25 0.50 0.10 2/80 900\n")
    pmudb.write("root/proc/meminfo", "MemAvailable: 7 kB\nSwapTotal: 100 kB\nSwapFree: 60 kB\n")
    for resource in ("cpu", "memory", "io"):
        pmudb.write(f"root/proc/pressure/{resource}", "some avg10=9.00 total=500\n")
    pmudb.run("record", "--sysroot", pmudb.folder / "root", "--duration", "100ms")
    assert {row["counter"]: row["max"] for row in pmudb.sql("SELECT * FROM totals")} == {
        "Linux_load_average": 1.25, "Linux_meminfo_memavailable": 7 * 1024,
        "Linux_meminfo_swapused": 40 * 1024, "Linux_cpu_wait_contention": 0,
        "Linux_pressure_memory": 0, "Linux_pressure_io": 0}

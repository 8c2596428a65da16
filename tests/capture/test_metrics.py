"""A core's metrics, and metrics and formulas over captures."""
import json
import re
import sqlite3

import pytest

N2_R0P0, N2_R0P3, V2, A53 = 0x410FD490, 0x410FD493, 0x410FD4F0, 0x410FD034
TOP_DOWN = {"CPU_CYCLES": 1000, "INST_RETIRED": 1500, "STALL_SLOT_FRONTEND": 2000,
            "BR_MIS_PRED": 10}


def metrics(pmudb, *args):
    return {metric["name"]: metric for metric in pmudb.json("metrics", *args)["metrics"]}


def import_counts(pmudb, counts, midrs=()):
    """One tick of {cpu: {counter: value}}, as if recorded on cores with these MIDRs."""
    rows = [f"2,{counter},{cpu},{value}\n" for cpu, values in counts.items()
            for counter, value in values.items()]
    pmudb.run("import", pmudb.write("counts.csv", "time,counter,cpu,value\n" + "".join(rows)))
    connection = sqlite3.connect(pmudb.db)
    with connection:
        for cpu, midr in enumerate(midrs):
            connection.execute(
                "UPDATE stored_series SET midr = ?, cpuid = ? WHERE cpu = ?"
                " AND capture = (SELECT max(id) FROM captures)",
                (midr, f"0x{midr >> 24:02x}{midr >> 4 & 0xfff:03x}", cpu))
    connection.close()


def import_formulas(pmudb, formulas):
    """A Linux tree that gives the Cortex-A53 these {name: (formula, scale and unit)}."""
    pmudb.write("tree/arm64/mapfile.csv", "0x00000000410fd030,v1,arm/cortex-a53,core\n")
    pmudb.write("tree/arm64/arm/cortex-a53/metrics.json", json.dumps(
        [{"MetricName": name, "MetricExpr": formula, "ScaleUnit": unit}
         for name, (formula, unit) in formulas.items()]))
    pmudb.run("import", "--name", "own", pmudb.folder / "tree")


def reported(pmudb, name):
    return {metric["cpuid"]: metric["value"] for metric in pmudb.json("report")["metrics"]
            if metric["name"] == name}


def test_a_core_has_the_metrics_that_its_events_allow(pmudb):
    a53 = metrics(pmudb, "cortex-a53")
    assert a53["ipc"]["events"] == ["INST_RETIRED", "CPU_CYCLES"]
    assert {"cpu_utilisation", "l1d_cache_mpki", "branch_misprediction_ratio"} <= set(a53)
    assert not {"frontend_stalled_cycles", "frontend_bound"} & set(a53)
    assert {"frontend_stalled_cycles", "frontend_bound"} <= set(metrics(pmudb, "neoverse-n2"))
    assert re.search(r"^ipc .* INST_RETIRED / CPU_CYCLES$", pmudb.run("metrics", "41D03").stdout,
                     re.M)
    assert "0x41fff" in pmudb.run("metrics", "0x41fff", status=1).stderr


def test_c1_nano_misses_are_demand_reads_and_writes(pmudb):
    events = {name: metric["events"] for name, metric in metrics(pmudb, "c1-nano").items()}
    refills = ["L1D_CACHE_REFILL_RD", "L1D_CACHE_REFILL_WR"]
    assert events["l1d_cache_miss_ratio"] == refills + ["L1D_CACHE_RW"]
    assert events["l1d_cache_mpki"] == refills + ["INST_RETIRED"]
    assert events["l3_cache_miss_ratio"] == ["L3D_CACHE_REFILL_RD", "L3D_CACHE_RD"]
    assert events["l3_cache_mpki"] == ["L3D_CACHE_REFILL_RD", "INST_RETIRED"]


def test_generic_events_are_listed_only_where_the_core_may_count_them(pmudb):
    software = {"cpu_utilisation", "cpus_utilised"}
    assert set(metrics(pmudb, "cortex-m4")) == software
    apple = metrics(pmudb, "0x61024")
    assert "ipc" in apple and "cache_miss_ratio" not in apple
    arm11 = metrics(pmudb, "arm1176")
    assert {"ipc", "branch_mpki"} <= set(arm11) and "ll_cache_read_mpki" not in arm11
    assert "ll_cache_read_mpki" not in metrics(pmudb, "cortex-a9")


@pytest.mark.parametrize("cpuid", ["AuthenticAMD-99-1-1", "0x999-0x8000000000000007-0x0",
                                   "0xc00fac90"])
def test_a_machine_that_no_catalogue_knows_has_the_generic_metrics(pmudb, cpuid):
    answer = pmudb.json("metrics", cpuid)
    assert (answer["cpuid"], answer["core"]) == (cpuid, None) and "generic" in answer["note"]
    assert metrics(pmudb, cpuid)["ipc"]["events"] == ["instructions", "cycles"]
    pmudb.run("metrics", cpuid, "--catalog", "builtin", status=1)


@pytest.mark.parametrize("midr, slots, idle_in", [
    (0x411FD8B2, 5, ["STALL_SLOT_BACKEND"]),
    (0x410FD8C0, 10, ["STALL_SLOT_FRONTEND", "STALL_FRONTEND_FLUSH"]),
    (0x410FD900, 10, ["STALL_SLOT_FRONTEND", "STALL_FRONTEND_FLUSH"])])
def test_cycles_spent_waiting_do_not_change_a_c1s_top_down(pmudb, midr, slots, idle_in):
    counts = {"CPU_CYCLES": 1000, "STALL_SLOT_FRONTEND": 300 * slots, "STALL_FRONTEND_FLUSH": 50,
              "STALL_SLOT_BACKEND": 200 * slots, "STALL_SLOT": 500 * slots, "OP_SPEC": 500 * slots,
              "OP_RETIRED": 400 * slots, "r225": 0}
    for name in ["CPU_CYCLES", "r225", "STALL_SLOT", *idle_in]:
        counts[name] += 700 * (slots if "SLOT" in name else 1)
    import_counts(pmudb, {0: counts}, [midr])
    shares = {"frontend_bound": 25, "backend_bound": 20, "bad_speculation": 15, "retiring": 40}
    assert {name: reported(pmudb, name)[None] for name in shares} == pytest.approx(shares)


def test_references_scales_and_unsupported_formulas(pmudb):
    import_formulas(pmudb, {
        "share": ("L1D_CACHE / CPU_CYCLES", "100%"),
        "rest": ("1 - Share", "100%"),
        "ipc": ("2 * INST_RETIRED / CPU_CYCLES", "1x"),
        "odd": ("source_count(CPU_CYCLES)", "1x"),
        "uses_odd": ("odd + 1", "1x"),
        "hen": ("egg", "1x"),
        "egg": ("hen", "1x"),
        "smt": ("CPU_CYCLES / 2 if #SMT_on else CPU_CYCLES", "1x"),
        **{f"twice{n}": (f"twice{n + 1} + twice{n + 1}", "1x") for n in range(20)},
    })
    found = metrics(pmudb, "cortex-a53")
    assert found["rest"]["expanded"] == "(1 - L1D_CACHE / CPU_CYCLES) * 100"
    assert found["ipc"]["catalog"] == "own"
    assert metrics(pmudb, "cortex-a53", "--catalog", "builtin")["ipc"]["catalog"] == "builtin"
    for name, cause in [("odd", "source_count"), ("uses_odd", "source_count"), ("hen", "itself"),
                        ("twice0", "terms")]:
        assert not found[name]["supported"] and cause in found[name]["reason"]

    import_counts(pmudb, {0: {"CPU_CYCLES": 1000, "L1D_CACHE": 250}}, [A53])
    assert reported(pmudb, "rest") == {None: 75}
    assert reported(pmudb, "smt") == {}
    service = pmudb.serve()
    assert service.get("captures/1/query", expr="share / 5")["series"][0]["values"] == [5]
    assert "#smt_on" in service.request("captures/1/query", metric="smt").text
    assert service.get("cpuids/0x41d03/metrics") == pmudb.json("metrics", "0x41d03")


def test_each_cluster_gets_its_own_formula(pmudb):
    little = {"CPU_CYCLES": 3000, "INST_RETIRED": 500}
    import_counts(pmudb, {0: TOP_DOWN, 1: TOP_DOWN, 2: little}, [N2_R0P0, N2_R0P3, A53])
    assert reported(pmudb, "ipc") == {None: 3500 / 5000}
    assert reported(pmudb, "frontend_bound") == pytest.approx({"0x410fd490": 19, "0x410fd493": 39})


def test_only_cpus_with_every_input_count(pmudb):
    import_counts(pmudb, {0: {"cycles": 100, "INST_RETIRED": 200}, 1: {"cycles": 900}})
    assert reported(pmudb, "ipc") == {None: 2}


def test_a_metric_takes_the_copy_that_was_counted_for_it(pmudb):
    import_counts(pmudb, {0: {"CPU_CYCLES": 100, "CPU_CYCLES@ipc": 50, "INST_RETIRED": 200}})
    assert reported(pmudb, "ipc") == {None: 4}


def test_cpus_utilised_is_only_for_tasks(pmudb):
    import_counts(pmudb, {"": {"task-clock": 10**9}})
    assert reported(pmudb, "cpus_utilised") == {None: 0.5}
    import_counts(pmudb, {cpu: {"task-clock": 2 * 10**9} for cpu in range(2)})
    assert reported(pmudb, "cpus_utilised") == {}
    assert "idle time" in pmudb.run("query", "-M", "cpus_utilised", status=1).stderr


def test_users_formulas(pmudb):
    import_counts(pmudb, {0: {"page-faults": 30, "cycles": 0}, 1: {"page-faults": 10, "cycles": 0}})
    service = pmudb.serve()

    def values(expr, **more):
        body = service.get("captures/1/query", expr=expr, points=1, **more)
        return [series["values"][0] for series in body["series"]]

    assert values('"page-faults" / duration') == [20]
    assert values("FAULTS * 2", by="cpu") == [60, 20]
    assert values("faults / cycles") == [None]
    for expr, cause in [("page-faults", "double quotes"), ("faults +", "at the end"),
                        ("1 + 1", "no counter"), ("(" * 99, "nested")]:
        assert cause in service.get("captures/1/query", status=400, expr=expr)["error"]["message"]


@pytest.mark.parametrize("folder", ["arm-telemetry", "linux-pmu-events"])
def test_vendors_top_down_follows_the_revision(pmudb, shared_data, folder):
    pmudb.run("import", "--name", "vendor", shared_data / folder)
    assert metrics(pmudb, "0x41d49")["frontend_bound"]["catalog"] == "vendor"
    for midr, expected in [(N2_R0P0, 19), (N2_R0P3, 39), (V2, 24)]:
        import_counts(pmudb, {0: TOP_DOWN}, [midr])
        assert reported(pmudb, "frontend_bound") == {None: pytest.approx(expected)}

    rows = pmudb.sql("SELECT unsupported FROM metrics WHERE catalog = 'vendor'")
    parsed = sum(row["unsupported"] is None for row in rows) / len(rows)
    assert parsed >= (1 if folder == "arm-telemetry" else 0.9)


def test_intels_metrics_expand_to_events(pmudb, shared_data):
    pmudb.run("import", shared_data / "linux-pmu-events")
    found = metrics(pmudb, "GenuineIntel-6-5E")
    assert found["tma_info_thread_ipc"]["expanded"] == "INST_RETIRED.ANY / CPU_CLK_UNHALTED.THREAD"
    # Its formula is for the raw energy count, and a capture has joules.
    assert [name for name in found if not found[name]["supported"]] == ["tma_info_system_power"]
    assert not [event for metric in found.values() for event in metric["events"]
                if event.startswith("tma_")]

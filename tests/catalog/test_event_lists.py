"""From a list of events to a measurement: perf's spellings, CSV, and what else a search finds."""
import csv
import io
import json
import re
import subprocess

import pytest

from harness import need_program


@pytest.fixture(scope="module")
def service(module_pmudb):
    return module_pmudb.serve()


@pytest.mark.parametrize("path, narrowing, spellings", [
    ("cpuids/a53/events", {"counter": "INST_RETIRED"}, ["r08"]),
    ("cpuids/a9/events", {"counter": "ARMv7_Cortex_A9_ccnt"}, ["cycles"]),
    ("cpuids/cortex-m55/events", {"code": "2"}, [None]),
    ("cpuids/spr/events", {"counter": "MEM_LOAD_RETIRED.L1_MISS"}, ["r8d1"]),
    ("cpuids/spr/events", {"counter": "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4"},
     ["cpu/event=0xcd,umask=0x1,ldlat=0x4/"]),
    ("cpuids/adl/events", {"counter": "LONGEST_LAT_CACHE.MISS"},
     ["cpu_atom/event=0x2e,umask=0x41/", "cpu_core/event=0x2e,umask=0x41/"]),
    ("pmus/CCI_400/events", {"code": "0x61"}, ["CCI_400/config=0x61/"]),
    ("pmus/DSU/events", {"counter": "CYCLES"}, ["arm_dsu_*/config=0x11/"]),
    ("pmus/Perf_Hardware/events", {"code": "5"}, ["branch-misses"]),
    ("events", {"counter": "PERF_COUNT_SW_PAGE_FAULTS"}, ["page-faults"]),
    ("events", {"counter": "Linux_net_rx"}, [None]),
    ("events", {"q": "L1D_CACHE_REFILL", "limit": 1}, ["r03"]),
])
def test_an_event_has_perfs_spelling(service, path, narrowing, spellings):
    events = service.get(path, **narrowing)["events"]
    assert sorted(event["perf"] for event in events) == spellings


def test_an_event_with_options_is_spelt_for_each(service):
    (event,) = [event for event in service.get("pmus/CCI_400/events")["events"]
                if event["name"] == "Device reads"]
    assert event["perf"] is None
    assert [option["perf"] for option in event["options"]] == [
        f"CCI_400/config={1 + 0x20 * port:#x}/" for port in range(5)]


def test_text_that_perf_or_a_shell_would_misread_gets_no_spelling(pmudb):
    pmudb.write("odd/pmus.xml", '<pmus version="2"><uncore_pmu id="a;b" counter_set="Odd" '
                'core_name="Odd" pmnc_counters="1"/></pmus>')
    pmudb.write("odd/events-Odd.xml", '<category name="Odd" counter_set="Odd_cnt">'
                '<event event="1" name="One"/></category>')
    pmudb.run("import", "odd")
    assert [event["perf"] for event in pmudb.json("events", "--pmu", "a;b")["events"]] == [None]


def test_perf_reads_the_spellings_as_the_catalogues_codes(service):
    """perf opens a raw code anywhere, and shows the attribute that it made of it."""
    perf = need_program("perf")
    events = [event for core in ("neoverse-v2", "genoa", "power9")
              for event in service.get(f"cpuids/{core}/events")["events"][1::9]]
    for at in range(0, len(events), 50):
        part = events[at:at + 50]
        shown = subprocess.run([perf, "stat", "-vv", "-e", ",".join(e["perf"] for e in part),
                                "true"], capture_output=True, text=True).stderr
        if "perf_event_paranoid" in shown:
            pytest.skip("perf_event_open is not allowed")
        configs = {int(code, 0) for code in re.findall(r"^ +config +(\w+)", shown, re.M)}
        assert {int(event["code"], 16) for event in part} - {0} <= configs


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_is_whole_keeps_text_as_text_and_has_no_partial_matches(pmudb):
    events = "".join(f'<event event="{n}" name="=1+{n}" description="a, &quot;b&quot;"/>'
                     for n in range(1200))
    pmudb.run("import", "--name", "mine", pmudb.write(
        "events-Mine.xml", f'<category name="Mine" counter_set="Mine_cnt">{events}</category>'))
    rows = rows_of(pmudb.run("events", "--catalog", "mine", "--csv").stdout)
    assert (len(rows), rows[0]["name"], rows[0]["description"]) == (1200, "'=1+0", 'a, "b"')
    assert rows_of(pmudb.run("events", "--csv", "--search", "cache xyzzy").stdout) == []


@pytest.mark.parametrize("command, route", [
    ("rpi5", "cpuids/rpi5/events?"), ("adl --search l2", "cpuids/adl/events?q=l2&"),
    ("host", "cpuids/host/events?"), ("--pmu CCI_400", "pmus/CCI_400/events?"),
    ("--search refill", "events?q=refill&"), ("", "events?")])
def test_a_route_gives_the_commands_csv(module_pmudb, service, command, route):
    expected = module_pmudb.run("events", "--csv", *command.split()).stdout
    assert len(rows_of(expected)) > 5
    for _ in ("built", "cached"):
        reply = service.request(f"/api/v1/{route}format=csv")
        assert (reply.headers.get_content_type(), reply.text) == ("text/csv", expected)
    assert "csv" in service.request(f"/api/v1/{route}format=xml").json()["error"]["message"]


def test_the_route_answers_for_the_host_as_the_command_does(module_pmudb, service):
    assert service.get("cpuids/host/events") == module_pmudb.json("events", "host")
    assert "host" in service.get("cpuids/a53/events", 400, tracepoints="true")["error"]["message"]
    command = module_pmudb.run("events", "host", "--tracepoints", "--json", status=None)
    answer = service.request("/api/v1/cpuids/host/events?tracepoints=true").json()
    if command.returncode == 0:
        assert answer == json.loads(command.stdout)
    else:
        assert "tracefs" in answer["error"]["message"]


@pytest.mark.parametrize("path", ["events", "cpuids/a76/events", "cpuids/spr/events"])
def test_a_search_finds_metrics(service, path):
    assert service.get(path, q="IPC")["metrics"][0]["name"] == "ipc"
    assert service.get(path, q="ipc xyzzy")["metrics"] == []


@pytest.mark.parametrize("path", ["events", "pmus/CCI_400/events"])
def test_a_search_finds_an_option_by_its_name(service, path):
    answer = service.get(path, q="CCI-400 device reads S3")
    assert "note" not in answer
    assert {event["option"]["code"] for event in answer["events"]} == {"0x61"}


def test_a_search_points_from_a_core_to_its_uncore(service):
    answer = service.get("cpuids/cortex-a9/events", q="L2 miss")
    assert answer["events"] == [] and "L2C-310" in answer["note"]
    assert {event["pmu"] for event in answer["uncore_events"]} == {"l2c_310"}
    assert service.get("cpuids/cortex-a53/events", q="L2 miss")["uncore_events"] == []

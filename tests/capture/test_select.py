"""The words that select series and times mean the same in every command and route."""
import json

import pytest

# Each counter's value is its weight times the tick's number, so a total says which ticks it holds.
WEIGHTS = {"page-faults:u": 1, "page-faults": 10, "CPU_CYCLES": 100, "context-switches": 1000}
STARTED = "2024-01-31T11:00:0{}Z"


@pytest.fixture
def service(pmudb):
    """A capture of four ticks, a second apart, with a mark at the second."""
    rows = [f"{STARTED.format(tick)},{name},{name.split(':')[0]},{cpu},{weight * tick}\n"
            for tick in (1, 2, 3, 4)
            for cpu, (name, weight) in zip((0, 1, 2, 60000), WEIGHTS.items())]
    pmudb.run("import", pmudb.write("run.csv", "time,counter,event,cpu,value\n" + "".join(rows)))
    pmudb.run("mark", "run", "warm", "--at", STARTED.format(2))
    return pmudb.serve()


def live_totals(service, words):
    reply = service.request("captures/run/live", **{"from": "0", **words})
    assert reply.status == 200, reply.text
    events = [json.loads(line[len("data: "):]) for line in reply.text.splitlines()
              if line.startswith("data: ")]
    ticks = [event["values"] for event in events if "values" in event]
    return {series["counter"]: sum(values[i] for values in ticks)
            for i, series in enumerate(events[0]["series"])}


def totals_everywhere(pmudb, service, words):
    """Each counter's total, from every command and route that takes these words."""
    flags = [f"--{name}={value}" for name, value in words.items()]
    found = {}
    for way, body in (("query", pmudb.json("query", "run", *flags)),
                      ("/query", service.get("captures/run/query", **words))):
        found[way] = {s["counter"]: sum(filter(None, s["values"])) for s in body["series"]}
    for way, body in (("report", pmudb.json("report", "run", *flags)),
                      ("/report", service.get("captures/run/report", **words))):
        found[way] = {row["counter"]: row["total"] for row in body["counters"]}
    if "counter" not in words:
        for way, body in (("compare", pmudb.json("compare", "run", "run", *flags)),
                          ("/compare", service.get("captures/run/compare/run", **words))):
            found[way] = {row["counter"]: row["a"]["value"] for row in body["counters"]}
    if not {"to", "cpu"} & set(words):
        found["/live"] = live_totals(service, words)
    return found


def check(pmudb, service, words, counters, tick_sum):
    found = totals_everywhere(pmudb, service, words)
    assert found == dict.fromkeys(found, {name: WEIGHTS[name] * tick_sum for name in counters})


@pytest.mark.parametrize("name, counters", [
    ("page-faults", ["page-faults"]),
    ("page-faults:u", ["page-faults:u"]),
    ("faults", ["page-faults:u", "page-faults"]),
    ("cycles", ["CPU_CYCLES"]),
    ("cs", ["context-switches"]),
    ("cpu_cycles", ["CPU_CYCLES"]),
])
def test_a_name_selects_the_same_counters_everywhere(pmudb, service, name, counters):
    check(pmudb, service, {"counter": name}, counters, 1 + 2 + 3 + 4)
    formula = pmudb.json("query", "run", "--expr", f'"{name}"')["series"][0]["formula"]
    assert formula.strip('"') in counters


@pytest.mark.parametrize("time", ["warm", "2024-01-31T12:00:02+0100", "2024-01-31T12:00:02 01:00",
                                  "31.01.2024 11:00:02 UTC", "-2s"])
def test_a_time_selects_the_same_ticks_everywhere(pmudb, service, time):
    check(pmudb, service, {"from": time}, WEIGHTS, 3 + 4)
    check(pmudb, service, {"to": time}, WEIGHTS, 1 + 2)


@pytest.mark.parametrize("cpus", ["60000", "3-999999"])
def test_an_imported_cpu_past_the_kernels_limit_can_be_selected(pmudb, service, cpus):
    check(pmudb, service, {"cpu": cpus}, ["context-switches"], 1 + 2 + 3 + 4)


@pytest.mark.parametrize("time, cause", [
    ("01/02/2024 11:00Z", "could be more than one day"),
    ("24-01-31T11:00:02Z", "could be more than one day"),
    ("01/02/2024 11:00", "could be more than one day"),
    ("wram", "no mark of capture 1"),
])
def test_a_time_is_never_guessed(pmudb, service, time, cause):
    for command in (["query"], ["report"], ["compare", "run", "run"]):
        assert cause in pmudb.run(*command, "--from", time, status=2).stderr
    for route in ("query", "report", "compare/run", "live"):
        reply = service.request(f"captures/run/{route}", from_=time)
        assert reply.status == 400 and cause in reply.text

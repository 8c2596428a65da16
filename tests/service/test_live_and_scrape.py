"""What a running recorder shows on /metrics and on /captures/{capture}/live."""
import contextlib
import json
import re
import subprocess

import pytest

from captures_in import HEADER, SECOND, load, rows
from harness import need_program, wait_for

NAME = 'a "b" \\ c'


def start_recorder(pmudb, *options):
    """Counts a command that ends when its input is closed."""
    recorder = pmudb.start("record", "-I", "10ms", *options, stdin=subprocess.PIPE)
    wait_for(lambda: any(item["ticks"] for item in pmudb.json("captures")["captures"]))
    return recorder


def scraped(service, name, counter=None):
    pattern = rf'^{name}(?:{{.*counter="{counter}".*}})? (\S+)$'
    return [float(value) for value in re.findall(pattern, service.request("/metrics").text, re.M)]


def test_a_scrape_has_live_totals_and_readings_and_passes_promtool(pmudb):
    recorder = start_recorder(pmudb, "--name", NAME, "-e", "page-faults,Linux_meminfo_memfree",
                              "--", "cat")
    service = pmudb.serve()
    total = "SELECT total FROM totals WHERE counter = 'page-faults'"
    wait_for(lambda: scraped(service, "pmudb_events_total", "page-faults") == [pmudb.value(total)]
             and pmudb.value(total))
    (reading,) = scraped(service, "pmudb_reading", "Linux_meminfo_memfree")
    assert (reading,) in rows(pmudb, "value")
    text = service.request("/metrics").text
    assert r'capture="a \"b\" \\ c"' in text
    check = subprocess.run([need_program("promtool"), "check", "metrics"], input=text, text=True,
                           capture_output=True)
    assert (check.returncode, check.stdout, check.stderr) == (0, "", "")

    recorder.communicate()
    assert scraped(service, "pmudb_live_captures") == [0]
    assert "pmudb_events_total" not in service.request("/metrics").text


def test_a_counter_does_not_fall_when_old_samples_are_dropped(pmudb):
    recorder = start_recorder(pmudb, "--keep", "1s", "-e", "page-faults", "--", "cat")
    service = pmudb.serve()
    totals = []

    def first_faults_are_dropped():
        totals.extend(scraped(service, "pmudb_events_total", "page-faults"))
        return pmudb.value("SELECT kept_from_ns > 0 AND total = 0 FROM captures, totals")

    wait_for(first_faults_are_dropped)
    first_faults_are_dropped()
    assert totals == sorted(totals) and totals[-1] > 0
    backfill = pmudb.run("export", "capture", "latest", "--format", "openmetrics").stdout
    assert float(backfill.splitlines()[-2].split()[-2]) == totals[-1]
    recorder.communicate()


@contextlib.contextmanager
def events(service, query="", last_id=None):
    """Gives an iterator of (event, id, data)."""
    def parse(response):
        fields = {}
        for line in response:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            if name:
                fields[name] = value
            elif "data" in fields:
                yield fields["event"], fields.get("id"), json.loads(fields["data"])
                fields = {}

    with contextlib.closing(service.connect()) as connection:
        connection.request("GET", "/api/v1/captures/latest/live" + query,
                           headers={"Last-Event-ID": last_id} if last_id else {})
        response = connection.getresponse()
        assert response.status == 200
        yield parse(response)


def ticks_of(received):
    return [(data["t_ns"], *data["values"]) for event, _, data in received if event == "tick"]


def test_live_events_resume_without_a_lost_or_repeated_tick(pmudb):
    recorder = start_recorder(pmudb, "-e", "page-faults", "--", "cat")
    service = pmudb.serve()
    with events(service, "?from=0") as stream:
        first = [next(stream), next(stream)]
    assert first[0][2]["series"][0]["counter"] == "page-faults"
    with events(service, "?from=0", last_id=first[1][1]) as stream:
        rest = [next(stream)]
        pmudb.run("mark", "latest", "two\nlines")
        while rest[-1][0] != "mark":
            rest.append(next(stream))
        recorder.communicate()
        rest += stream
    assert [data["text"] for event, _, data in rest if event == "mark"] == ["two\nlines"]
    assert rest[-1] == ("end", None, {"state": "complete"})
    assert ticks_of(first + rest) == rows(pmudb, "t_ns, value")


def test_live_events_end_when_the_recorder_dies(pmudb):
    recorder = start_recorder(pmudb, "-e", "page-faults", "--", "cat")
    with events(pmudb.serve()) as stream:
        next(stream)
        recorder.kill()
        assert list(stream)[-1][2] == {"state": "interrupted"}


@pytest.fixture(scope="module")
def finished(module_pmudb):
    load(module_pmudb, HEADER + "".join(f"{t},a,,{t}\n{t},b,,\n" for t in range(30000)))
    return module_pmudb.serve()


@pytest.mark.parametrize("query, first", [("", 30000), ("?from=0", 0), ("?from=-2", 29998)])
def test_a_finished_capture_replays_from_where_it_is_asked(finished, query, first):
    with events(finished, query) as stream:
        assert ticks_of(stream) == [(t * SECOND, t, None) for t in range(first, 30000)]


def test_live_events_of_chosen_counters(finished):
    with events(finished, "?from=-1&counter=b") as stream:
        assert list(stream)[1][2] == {"t": 29999, "t_ns": 29999 * SECOND, "dt_ns": SECOND,
                                      "values": [None], "coverage": [0]}
    assert finished.request("captures/latest/live", counter="c").status == 404
    assert finished.request("captures/latest/live", headers={"Last-Event-ID": "x"}).status == 400

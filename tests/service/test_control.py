"""`serve --control`: recording, marking and removing by request, and what guards that."""
import json
import os
import pathlib
import re
import signal

import jsonschema
import pytest

from harness import wait_for
from machine import need_counting

QUIET = {"events": ["Linux_meminfo_memfree"], "interval": "50ms"}
JSON = {"Content-Type": "application/json"}
WRITES = [("POST", "captures", QUIET), ("POST", "captures/live/stop", {}),
          ("POST", "captures/old/marks", {"text": "x"}), ("DELETE", "captures/old", {})]


class Control:
    def __init__(self, pmudb, *options, token=None):
        self.pmudb, self.service = pmudb, pmudb.serve("--control", *options)
        link = re.search(re.escape(self.service.url) + r"/#token=([0-9a-f]{64})\n",
                         self.service.log.read_text())
        assert bool(link) != bool(token)
        self.auth = {"Authorization": f"Bearer {token or link[1]}"}

    def send(self, method, path, body, status, headers=None):
        reply = self.service.request(path, method, json.dumps(body),
                                     {**JSON, **self.auth} if headers is None else headers)
        assert reply.status == status, reply.text
        return reply.json()

    def start(self, status=201, **body):
        return self.send("POST", "captures", {**QUIET, **body}, status)

    def children(self):
        parent = f"\nPPid:\t{self.service.process.pid}\n"
        return {int(folder.name) for folder in pathlib.Path("/proc").glob("[0-9]*")
                if parent in read_if_there(folder / "status")}

    def state(self):
        return self.pmudb.sql("SELECT id, state, (SELECT count(*) FROM marks) FROM captures")


def read_if_there(path):
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


@pytest.fixture(scope="module")
def guarded(module_pmudb):
    """A service with a capture to mark or remove and one to stop. No test may change either."""
    module_pmudb.run("import", module_pmudb.write("old.csv", "time,counter,cpu,value\n1,a,0,1\n"))
    secret = module_pmudb.write("secret", "42")
    module_pmudb.run("import", module_pmudb.write("events-files.xml", f"""<category name="Files">
        <event counter="filesystem_secret" path="{secret}" title="t" name="n" description=""/>
        </category>"""))
    control = Control(module_pmudb, "--allow-origin", "*", "--allow-origin", "https://dash.example")
    control.start(name="live")
    return control


@pytest.fixture
def unchanged(guarded):
    before = guarded.state(), sorted(os.listdir(guarded.pmudb.folder))
    yield guarded
    assert (guarded.state(), sorted(os.listdir(guarded.pmudb.folder))) == before


def test_a_whole_investigation_answers_as_documented(pmudb):
    control = Control(pmudb)
    document = control.service.get("openapi.json")

    def call(method, pattern, body, status):
        answer = control.send(method, pattern.format(capture="run"), body, status)
        operation = document["paths"]["/api/v1/" + pattern][method.lower()]
        checks = [(operation["responses"][str(status)], answer)]
        for part, value in checks + ([(operation["requestBody"], body)] if body else []):
            jsonschema.Draft7Validator(
                {**part["content"]["application/json"]["schema"], **document}).validate(value)
        return answer

    begun = call("POST", "captures", {**QUIET, "name": "run", "interval": 20, "cpus": [0]}, 201)
    assert (begun["state"], begun["interval_ns"], begun["scope"], begun["counters"]) == (
        "recording", 20_000_000, "cpus 0", QUIET["events"])
    assert control.service.get("control")["recordings"] == [begun["id"]]
    mark = call("POST", "captures/{capture}/marks", {"text": "--at 0"}, 201)
    assert pmudb.value(f"SELECT count(*) FROM samples WHERE t_ns = {mark['t_ns']}") == 1
    control.send("DELETE", "captures/run", {}, 409)
    ended = call("POST", "captures/{capture}/stop", {}, 200)
    assert (ended["state"], [item["text"] for item in ended["marks"]]) == ("complete", ["--at 0"])
    control.send("POST", "captures/run/stop", {}, 409)
    assert call("DELETE", "captures/{capture}", {}, 200)["id"] == begun["id"]
    assert control.service.get("captures")["captures"] == []
    assert control.service.request("captures/run", "DELETE", headers=control.auth).status == 404
    wait_for(lambda: not control.children(), "every child to be reaped")


@pytest.mark.parametrize("method, path, body", WRITES)
def test_a_request_that_fails_a_guard_changes_nothing(unchanged, method, path, body):
    auth = unchanged.auth
    for status, headers in [
            (401, JSON), (401, {**JSON, "Authorization": auth["Authorization"][:-1]}),
            (401, {**JSON, "Authorization": "Bearer "}),
            (401, {**JSON, "Authorization": "Bearer 0"}),
            (403, {**JSON, **auth, "Origin": "https://other.example"}),
            (403, {**JSON, **auth, "Origin": "http://127.0.0.1:1"}),
            (403, {**JSON, **auth, "Origin": "null"}), (403, {**JSON, **auth, "Origin": "*"}),
            (403, {**JSON, **auth, "Host": "other.example", "Origin": "http://other.example"}),
            (415, auth), (415, {**auth, "Content-Type": "text/plain"}),
            (415, {**auth, "Content-Type": "text/plain; x=application/json"}),
            (415, {**auth, "Content-Type": "application/json-seq"}),
            (415, {**auth, "Content-Type": "multipart/form-data; boundary=x"}),
            (415, {**auth, "Content-Type": "application/x-www-form-urlencoded"})]:
        unchanged.send(method, path, body, status, headers)
    unchanged.send("PUT", path, body, 405)
    unchanged.send(method, path + "?name=x", body, 400)


def test_our_own_pages_and_named_ones_pass_the_guards(unchanged):
    for origin in (unchanged.service.url, "https://dash.example"):
        unchanged.send("DELETE", "captures/none", {}, 404, {
            **unchanged.auth, "Content-Type": "application/json; charset=utf-8", "Origin": origin})


@pytest.mark.parametrize("body, words", [
    ({"name": "--db=made.db"}, "option"), ({"events": ["--db=made.db"]}, "--db"),
    ({"events": ["--", "touch", "made"]}, "--"), ({"metrics": ["--config=secret"]}, "--config"),
    ({"interval": "--help"}, "interval"), ({"duration": "1 -- touch made"}, "duration"),
    ({"cpus": "--sysroot=/"}, "--sysroot"), ({"pid": "-- touch made"}, "pid"),
    ({"cgroup": "--db=made.db"}, "cgroup"), ({"cgroup": "../../../tmp"}, "cgroup"),
    ({"command": ["touch", "made"]}, "unknown key"), ({"config": "secret"}, "unknown key"),
    ({"sysroot": "/"}, "unknown key"), ({"confined": False}, "unknown key"),
    ({"events": ["FILESYSTEM_secret"]}, "only the command line"),
    ({"events": ["uprobe/config1=0/"]}, "only the command line"),
    ({"events": "cycles"}, "array of strings"), ({"events": [1]}, "array of strings"),
    ({"tasks": "yes"}, "true or false"), ({"name": 7}, "a string"), ({"cpus": []}, "cpus"),
    ({"labels": {"a": 1}}, "labels"), ({"labels": {"a=b": "c"}}, "labels"),
    ({"name": "a\0b"}, "not valid JSON"), ({"events": ["cs"] * 1025}, "1024"),
])
def test_no_body_is_an_option_a_program_or_a_file(unchanged, body, words):
    reply = unchanged.service.request("captures", "POST", json.dumps({**QUIET, **body}),
                                      {**JSON, **unchanged.auth})
    assert reply.status in (400, 404) and words in reply.json()["error"]["message"], reply.text


def test_a_refusal_is_the_recorders_own(unchanged):
    error = unchanged.start(404, events=["Linux_meminfo_memfre"])["error"]
    said = unchanged.pmudb.run("record", "-e", "Linux_meminfo_memfre", status=1).stderr
    assert error["message"] in said and error["near"][0] in said
    unchanged.send("POST", "captures/old/marks", {}, 400)
    unchanged.send("POST", "captures", [], 400)


def test_a_made_token_guards_control_alone(guarded):
    state = guarded.service.get("control")
    assert (state["enabled"], state["authorized"]) == (True, False)
    assert guarded.service.request("control", headers=guarded.auth).json()["authorized"]
    assert guarded.service.get("captures/old")["name"] == "old"


def test_a_token_file_guards_both_and_is_not_printed(pmudb):
    token = "correct-horse-battery-staple"
    control = Control(pmudb, "--token-file", pmudb.write("token", token), token=token)
    assert control.service.request("captures").status == 401
    control.start(duration=0.05)
    assert token not in control.service.log.read_text()


def test_without_control_the_service_only_reads(pmudb):
    service = pmudb.serve()
    assert not service.get("control")["enabled"]
    for method, path, body in WRITES:
        reply = service.request(path, method, json.dumps(body), JSON)
        assert reply.status == 405 and "--control" in reply.text


def test_recordings_are_limited_and_one_that_dies_makes_room(pmudb):
    control = Control(pmudb)
    first = control.start()["id"]
    (recorder,) = control.children()
    for _ in range(control.service.get("control")["most_recordings"] - 1):
        control.start()
    assert "limit of 8 recordings" in control.start(503)["error"]["message"]
    os.kill(recorder, signal.SIGKILL)
    wait_for(lambda: first not in control.service.get("control")["recordings"])
    control.start()
    assert control.service.stop() == 0
    assert [row["state"] for row in control.state()] == ["interrupted"] + ["complete"] * 8


def test_a_killed_services_recording_completes(pmudb):
    control = Control(pmudb)
    control.start()
    control.service.process.kill()
    wait_for(lambda: pmudb.json("captures", "latest")["state"] != "recording")
    assert control.state()[0]["state"] == "complete"


def test_it_stops_its_own_recording_and_nobody_elses(pmudb):
    control = Control(pmudb, "--record", "--no-tasks", "--name", "own", "-e", *QUIET["events"])
    other = pmudb.start("record", "--name", "other", "-e", *QUIET["events"])
    wait_for(lambda: control.service.request("captures/other").status == 200)
    control.send("POST", "captures/other/stop", {}, 409)
    assert control.send("POST", "captures/own/stop", {}, 200)["state"] == "complete"
    assert control.service.get("control")["recordings"] == [] and other.poll() is None


def test_labels_and_tasks_reach_the_recorder(pmudb):
    need_counting()
    control = Control(pmudb)
    labels = {"commit": "1234567", "note": "--db=x y"}
    assert control.start(labels=labels, tasks=True, pid=os.getpid())["labels"] == labels
    control.send("POST", "captures/latest/stop", {}, 200)
    assert os.getpid() in [row["pid"] for row in pmudb.sql("SELECT pid FROM tasks")]


def test_profile_reaches_the_recorder(pmudb):
    need_counting()
    control = Control(pmudb)
    control.start(profile=True, pid=os.getpid())
    wait_for(lambda: sum(range(10**5)) and pmudb.value("SELECT count(*) FROM hits"), "a hit")

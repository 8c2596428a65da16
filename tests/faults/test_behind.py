"""/healthz and /metrics show a recorder that has fallen behind."""
import re
import signal
import socket

from evidence import FILE_COUNTERS, connect, copy_database, rows

from harness import Service, wait_for

RECORD = ["-e", FILE_COUNTERS, "-I", "20ms"]


def health(service, status):
    def has_status():
        reply = service.request("/healthz")
        return reply.status == status and reply.json()
    return wait_for(has_status, f"/healthz to give {status}")


def scraped(service, name):
    text = service.request("/metrics").text
    return {int(capture): float(value) for capture, value in re.findall(
        rf'^pmudb_recorder_{name}{{capture_id="(\d+)".*}} (\S+)$', text, re.M)}


def start_recorder(pmudb, *options):
    recorder = pmudb.start("record", "--name", "other", *options)
    wait_for(lambda: rows(pmudb, "SELECT 1 FROM captures WHERE name = 'other'"))
    return recorder


def test_recorders_that_cannot_write_are_behind_until_they_can(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--record", *RECORD)
    start_recorder(pmudb, *RECORD)
    with connect(pmudb, "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        wait_for(lambda: scraped(service, "behind") == {2: 1, 3: 1}, "both to fall behind")
        assert min(scraped(service, "lag_seconds").values()) > 3
        body = service.get("/healthz", 503)
    assert body["status"] == "behind" and body["version"] and body["format_version"]
    assert [(item["capture"], item["behind"]) for item in body["recorders"]] == [(2, 1), (3, 1)]
    assert re.match(r"the recorder of capture \d is \d+ s behind", body["error"]["message"])
    assert health(service, 200)["status"] == "ok"


def test_a_stopped_recorder_is_behind_and_a_slow_or_dead_one_is_not(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--record", "-e", FILE_COUNTERS, "-I", "1h")
    recorder = start_recorder(pmudb, *RECORD)
    recorder.send_signal(signal.SIGSTOP)
    assert "capture 3" in health(service, 503)["error"]["message"]
    assert scraped(service, "behind") == {2: 0, 3: 1}
    recorder.kill()
    assert health(service, 200)["recorders"] == [{"capture": 2, "lag": 0, "behind": False}]


def test_a_recorder_of_the_service_that_cannot_begin_is_behind(pmudb, earlier):
    copy_database(earlier, pmudb)
    # The service announces its address only once it records.
    with socket.create_server(("127.0.0.1", 0)) as free:
        service = Service.__new__(Service)
        service.port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", service.port)) == 0
    with connect(pmudb, "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        pmudb.start("serve", "--listen", service.port, "--record", *RECORD)
        wait_for(listens, "the service to listen")
        assert "has not begun" in health(service, 503)["error"]["message"]
    assert len(health(service, 200)["recorders"]) == 1

"""HTTP itself: errors, methods, caching, CORS, the access log and stopping."""
import os
import re
import signal

import pytest

from harness import wait_for

CSV = "time,counter,cpu,value\n1,a,0,5\n2,a,0,7\n"
EVENT = ('<category name="A53" counter_set="ARMv8_Cortex_A53_cnt">'
         '<event event="0x7f0" title="Mine" name="{}" description="d"/></category>')


@pytest.fixture(scope="module")
def service(module_pmudb):
    module_pmudb.run("import", module_pmudb.write("run.csv", CSV))
    return module_pmudb.serve()


@pytest.mark.parametrize("path, status, words", [
    ("nothing", 404, "no such route"),
    ("/../etc/passwd", 404, "no such route"),
    ("/%2e%2e/schemas.json", 404, "no such route"),
    ("catalogs?colour=red", 400, "'colour'"),
    ("host?sysroot=/", 400, "'sysroot'"),
    ("captures/1?capture=2", 400, "'capture'"),
    ("captures?limit=1&limit=2", 400, "only once"),
    ("captures?limit=lots", 400, "limit"),
    ("captures?name=a%00b", 400, "NUL"),
    ("captures?name%00=a", 400, "NUL"),
    ("captures?%ff=1", 400, "unknown parameter '\ufffd'"),
    ("captures/99", 404, "99"),
    ("captures/1/query?" + "by=cpu&" * 300, 400, "more than 256 parameters"),
], ids=lambda value: str(value)[:30])
def test_an_error_is_json_that_names_its_cause(service, path, status, words):
    error = service.get(path, status=status)["error"]
    assert error["status"] == status
    assert words in error["message"]


def test_a_nul_does_not_end_a_path(service):
    # libmicrohttpd 1.0.10 refuses it itself, with 400.
    assert service.request("captures/1%00").status in (400, 404)


def test_a_path_is_split_before_it_is_decoded(service):
    assert service.get("cpuids/Exynos-M1%2FM2/events")["cpuid"] == "0x53001"


@pytest.mark.parametrize("sent, meant", [
    ("a+b%2Bc", "a b+c"), ("a%", "a%"), ("%zz%4", "%zz%4"), ("%2541", "%41"), ("%c3%A9", "\u00e9"),
])
def test_a_query_is_decoded_once_and_a_stray_percent_stays(service, sent, meant):
    assert service.get(f"sql?q=SELECT+'{sent}'")["rows"] == [[meant]]


def test_only_reading_methods_are_allowed(service):
    for method in ("POST", "PUT", "DELETE"):
        reply = service.request("captures/1", method)
        assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD, OPTIONS")


@pytest.mark.parametrize("body", ["SELECT 1 + 1", "q=SELECT+1%2B1", '{"q": "SELECT 1 + 1"}'])
def test_sql_may_be_posted_bare_or_as_a_form_or_json(service, body):
    assert service.request("sql", "POST", body).json()["rows"] == [[2]]


def test_head_and_errors_keep_the_connection_usable(service):
    connection = service.connect()
    for method, path, status in [("HEAD", "/api/v1/catalogs", 200), ("GET", "/nothing", 404),
                                 ("GET", "/healthz", 200)]:
        connection.request(method, path)
        reply = connection.getresponse()
        assert (reply.status, reply.will_close) == (status, False)
        assert (reply.read() == b"") == (method == "HEAD")
    connection.close()


@pytest.mark.parametrize("path", ["/", "/app.js", "cpuids/0x41d03/events", "captures/1/query"])
def test_an_etag_spares_the_body(service, path):
    etag = service.request(path).headers["ETag"]
    again = service.request(path, headers={"If-None-Match": etag})
    assert (again.status, again.body) == (304, b"")
    assert service.request(path, headers={"If-None-Match": '"other"'}).status == 200


def test_the_page_has_a_strict_policy(service):
    policy = service.request("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r" ('.*?'|\S*[:*]\S*)", policy)) == {"'none'", "'self'"}


def test_a_download_name_cannot_add_headers(pmudb):
    pmudb.run("import", "--name", 'a"; b=\u00e9/..', pmudb.write("run.csv", CSV))
    header = pmudb.serve().request("captures/1/export").headers["Content-Disposition"]
    assert re.fullmatch(r'attachment; filename="[\w.-]+\.csv"', header, re.A)


def test_an_answer_is_never_stale(pmudb):
    service = pmudb.serve()

    def names():
        return [e["name"] for e in service.get("cpuids/0x41d03/events")["events"]
                if e["code"] == "0x7f0"]

    assert names() == []
    for name in ("first", "second"):
        pmudb.run("import", "--name", "mine", pmudb.write("events.xml", EVENT.format(name)))
        assert names() == [name]
    for path in pmudb.folder.glob("pmudb.db*"):
        path.unlink()
    for name in ("third", "fourth"):
        pmudb.run("import", "--name", "mine", pmudb.write("events.xml", EVENT.format(name)))
    assert names() == ["fourth"]
    pmudb.run("remove", "catalog", "mine")
    assert names() == []


def test_cors_is_off_unless_an_origin_is_allowed(pmudb, service):
    ours, other = {"Origin": "https://dash.example"}, {"Origin": "https://dash.example.org"}
    assert "Access-Control-Allow-Origin" not in service.request("catalogs", headers=ours).headers

    pmudb.write("token", "0123456789abcdef")
    shared = pmudb.serve("--allow-origin", ours["Origin"], "--token-file", "token")
    preflight = shared.request("sql", "OPTIONS", headers=ours)
    assert preflight.status == 204
    assert preflight.headers["Access-Control-Allow-Origin"] == ours["Origin"]
    assert "POST" in preflight.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    refused = shared.request("catalogs", headers=ours)
    assert (refused.status, refused.headers["Access-Control-Allow-Origin"]) == (401, ours["Origin"])
    refused = shared.request("sql", "OPTIONS", None, other)
    assert "Access-Control-Allow-Origin" not in refused.headers

    anyone = pmudb.serve("--allow-origin", "*").request("catalogs", headers=other)
    assert anyone.headers["Access-Control-Allow-Origin"] == "*"
    assert "no origin" in pmudb.run("serve", "--allow-origin", "dash.example/", status=2).stderr


def test_the_access_log_has_a_line_for_each_request(pmudb):
    service = pmudb.serve("--access-log", "access.log")
    size = len(service.request("/healthz").body)
    service.request('/a"b')
    log = pmudb.folder / "access.log"
    wait_for(lambda: log.read_text().count("\n") == 2)
    assert re.search(rf'^\S+Z 127.0.0.1 "GET /healthz" 200 {size} \d+\.\d+$', log.read_text(), re.M)
    assert '"GET /a%22b" 404' in log.read_text()


def test_a_port_in_use_is_named(pmudb, service):
    result = pmudb.run("serve", "--listen", f"127.0.0.1:{service.port}", status=1)
    assert "Address already in use" in result.stderr
    assert not pmudb.db.exists()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_streams_and_completes_the_capture(pmudb, stop):
    service = pmudb.serve("--record", "-e", "Linux_meminfo_memfree", "-I", "20ms")
    assert service.get("captures/latest")["keep_ns"] == 24 * 3600 * 10**9
    connection = service.connect()
    connection.request("GET", "/api/v1/captures/latest/live")
    stream = connection.getresponse()
    while b"event: tick" not in (line := stream.readline()):
        assert line
    os.kill(service.process.pid, stop)
    assert service.process.wait(60) == 0
    connection.close()
    assert pmudb.value("SELECT state FROM captures") == "complete"


def test_a_missing_database_is_503_and_a_foreign_one_500(pmudb):
    service = pmudb.serve()
    for path in pmudb.folder.glob("pmudb.db*"):
        path.unlink()
    assert "no such database" in service.get("captures", status=503)["error"]["message"]
    pmudb.write("pmudb.db", "some text " * 100)
    assert "not a pmudb database" in service.get("captures", status=500)["error"]["message"]


def test_null_in_a_json_body_leaves_a_parameter_out(service):
    reply = service.request("sql", "POST", '{"q": "SELECT 7", "limit": null}')
    assert reply.json()["rows"] == [[7]]

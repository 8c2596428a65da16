"""Who may connect, and how much one client can take. Everything stays on this machine."""
import contextlib
import http.client
import resource
import select
import socket
import ssl
import subprocess

import pytest

from harness import BINARY, Pmudb, need_program, wait_for

TOKEN = "correct-horse-battery-staple"


@pytest.fixture(scope="module")
def service(module_pmudb):
    return module_pmudb.serve("--allow-host", "pmudb.example")


@pytest.mark.parametrize("host, status", [
    ("localhost:8417", 200), ("127.0.0.1", 200), ("[::1]:1", 200), ("PMUDB.example:443", 200),
    ("rebound.example", 403), ("localhost.rebound.example", 403),
    ("127.0.0.1.rebound.example", 403),
])
def test_on_loopback_the_host_must_be_ours(service, host, status):
    for path in ("/", "catalogs"):
        assert service.request(path, headers={"Host": host}).status == status


def test_a_token_guards_all_data(pmudb):
    service = pmudb.serve("--token-file", pmudb.write("token", TOKEN + "\n"))

    def status(path, token):
        return service.request(path, headers={"Authorization": f"Bearer {token}"}).status

    assert service.request("catalogs").headers["WWW-Authenticate"].startswith("Bearer")
    for wrong in ("", TOKEN[:-1], TOKEN + "x", TOKEN * 2, TOKEN.upper()):
        assert status("catalogs", wrong) == 401
    paths = service.request("openapi.json", headers={"Authorization": f"bearer {TOKEN}"}).json()
    open_paths = [path for path in paths["paths"] if service.request(path).status != 401]
    assert open_paths == ["/healthz"]
    assert service.request("/").status == 200


def test_an_empty_token_file_is_refused(pmudb):
    result = pmudb.run("serve", "--token-file", pmudb.write("token", "\n"), status=1)
    assert "a token is one word" in result.stderr


@pytest.fixture
def isolated(tmp_path):
    """pmudb in a network namespace of its own, where nothing can reach any address."""
    command = [need_program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    script = tmp_path / "isolated.sh"
    script.write_text(f'#!/bin/sh\nexec {" ".join(command)} "{BINARY}" "$@"\n')
    script.chmod(0o755)
    with Pmudb(tmp_path, script) as instance:
        yield instance


def test_listening_beyond_loopback_needs_a_token_or_consent(isolated):
    for address in ("0.0.0.0:0", "[::]:0"):
        result = isolated.run("serve", "--listen", address, status=2)
        assert "--token-file" in result.stderr and "--no-auth" in result.stderr
    assert isolated.serve("--no-auth", listen="0.0.0.0:8417").url == "http://0.0.0.0:8417"
    token = isolated.write("token", TOKEN)
    assert isolated.serve("--token-file", token, listen="0.0.0.0:8417").port == 8417


def test_https(pmudb):
    for name in ("ours", "other"):
        subprocess.run([need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key", "-out",
                        f"{name}.pem"], cwd=pmudb.folder, check=True, capture_output=True)
    service = pmudb.serve("--tls-cert", "ours.pem", "--tls-key", "ours.key")
    assert service.url.startswith("https://")
    trust = ssl.create_default_context(cafile=pmudb.folder / "ours.pem")
    connection = http.client.HTTPSConnection("127.0.0.1", service.port, context=trust)
    connection.request("GET", "/healthz")
    assert connection.getresponse().status == 200
    connection.close()

    mismatch = pmudb.run("serve", "--listen", "127.0.0.1:0", "--tls-cert", "ours.pem",
                         "--tls-key", "other.key", status=1)
    assert "belong together" in mismatch.stderr


def test_an_oversized_request_is_refused(service):
    announced = service.request("sql", "POST", headers={"Content-Length": str(10**10)})
    assert (announced.status, announced.json()["error"]["status"]) == (413, 413)
    assert service.request("sql", "POST", iter([b" " * 65536] * 40)).status == 413
    assert service.request("events?q=" + "a" * 40000).status == 414


@contextlib.contextmanager
def connections(service, count, opening):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    with contextlib.ExitStack() as stack:
        clients = []
        for _ in range(count):
            address = ("127.0.0.1", service.port)
            clients.append(stack.enter_context(socket.create_connection(address, 60)))
            clients[-1].sendall(opening)
        yield clients


def is_closed(client):
    try:
        client.setblocking(False)
        return client.recv(1) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


@pytest.mark.parametrize("opening", [b"", b"GET /healthz HTTP/1.1\r\nHost: local"])
def test_idle_and_slow_clients_cannot_keep_others_out(service, opening):
    with connections(service, 700, opening) as clients:
        assert service.get("/healthz")["status"] == "ok"
        assert sum(map(is_closed, clients)) >= 700 - 512


def test_a_trickling_request_is_cut_off(service):
    with connections(service, 1, b"GET /healthz HTTP/1.1\r\nX-Slow: ") as (client,):
        def trickle():
            with contextlib.suppress(ConnectionError):
                client.send(b"a")
            return is_closed(client)

        assert wait_for(trickle, "the service to close the connection", timeout=25)


def test_live_streams_are_capped_and_a_departed_client_frees_its_place(pmudb):
    service = pmudb.serve("--record", "-e", "Linux_meminfo_memfree", "-I", "10s")
    request = b"GET /api/v1/captures/latest/live HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with connections(service, 64, request) as clients:
        assert all(client.recv(12) == b"HTTP/1.1 200" for client in clients)
        assert "64 live streams" in service.get("captures/1/live", status=503)["error"]["message"]
        assert service.get("captures")["total"] == 1
    wait_for(lambda: service.request("captures/1/live", "HEAD").status == 200)


def test_a_stalled_download_gives_way(pmudb):
    name = "x" * 200  # makes the export larger than the sockets' buffers
    rows = "".join(f"{t},{name},{cpu},1\n" for t in range(1, 1001) for cpu in range(48))
    pmudb.run("import", pmudb.write("large.csv", "time,counter,cpu,value\n" + rows))
    service = pmudb.serve()
    request = b"GET /api/v1/captures/1/export HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with connections(service, 32, request) as clients:
        assert all(client.recv(12) == b"HTTP/1.1 200" for client in clients)
        waiting = service.connect()
        waiting.request("GET", "/api/v1/captures/1/export")
        # The others read just enough that the idle timeout never ends them.
        while not select.select([waiting.sock], [], [], 15)[0]:
            for client in clients:
                client.recv(2 << 20, socket.MSG_WAITALL)
        assert waiting.getresponse().read().count(b"\n") == 48001

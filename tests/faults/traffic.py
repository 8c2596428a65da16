"""Clients that keep a service busy."""
import concurrent.futures
import contextlib
import fcntl
import json
import socket
import threading
import urllib.parse

from harness import TIMEOUT

FORMATS = ["csv", "json", "openmetrics", "sqlite"]
ENDLESS_SQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def sql_path(query):
    return "/api/v1/sql?" + urllib.parse.urlencode({"q": query})


def reading_paths(capture):
    """One request of each kind that reads the database."""
    base = f"/api/v1/captures/{capture}"
    return ["/api/v1/captures", base, f"{base}/query?points=100", f"{base}/query?from=-1s&by=cpu",
            f"{base}/query?format=csv", f"{base}/report", f"{base}/compare/old",
            "/api/v1/captures/old/export?format=json", "/metrics", "/api/v1/catalogs",
            "/api/v1/cpuids/0x7f001/events", "/api/v1/events?q=cache+refill&limit=20",
            "/api/v1/cpuids/neoverse-n2/metrics", "/api/v1/cpuids/cortex-a53/diff/cortex-a55",
            sql_path("SELECT counter, sum(total) FROM totals WHERE capture = 1 GROUP BY 1")]


def fetch(connection, path):
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read()


@contextlib.contextmanager
def busy_clients(service, count, paths):
    """Clients that ask for the paths without a pause, each at least once, and expect 200."""
    stop = threading.Event()

    def ask(number):
        with contextlib.closing(service.connect()) as connection:
            while True:
                for path in paths[number % len(paths):] + paths[:number % len(paths)]:
                    status, body = fetch(connection, path)
                    assert status == 200, (path, body)
                if stop.is_set():
                    return

    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        clients = [pool.submit(ask, number) for number in range(count)]
        try:
            yield
        finally:
            stop.set()
    for client in clients:
        client.result()


def open_reply(service, path):
    """A reply whose body has not been read; closing it drops the connection."""
    connection = service.connect()
    connection.request("GET", path, headers={"Connection": "close"})
    return connection.getresponse()


def send(service, path, version="1.1"):
    """A socket on which a request has been sent."""
    client = socket.create_connection(("127.0.0.1", service.port), TIMEOUT)
    client.sendall(f"GET {path} HTTP/{version}\r\nHost: localhost\r\n"
                   "Connection: close\r\n\r\n".encode())
    return client


def heavy_path(capture, a="cycles", b="instructions"):
    """A legal query that works out thousands of terms for each tick."""
    formulas = "&".join("expr=" + f"{a}/{b}*" * 120 + str(number) for number in range(
        1, 28000 // (120 * len(f"{a}/{b}*"))))
    return f"/api/v1/captures/{capture}/query?step=10ms&by=cpu&{formulas}"


def begin_export(pmudb, capture, format):
    """A command that has begun, and that stays blocked on its pipe until that is read."""
    export = pmudb.start("export", "capture", capture, "--format", format, text=False, bufsize=0)
    with contextlib.suppress(OSError):
        fcntl.fcntl(export.stdout, fcntl.F_SETPIPE_SZ, 4096)
    return export, export.stdout.read(1)


def events(stream):
    """The name and data of each server-sent event."""
    for line in stream:
        if line.startswith(b"event: "):
            event = line[7:-1].decode()
        elif line.startswith(b"data: "):
            yield event, json.loads(line[6:])

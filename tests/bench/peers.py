"""The peers that are servers, each with one port on loopback and its files in one folder."""
import contextlib
import os
import socket
import subprocess

from harness import need_program, wait_for
from measure import TIMEOUT, Client, require

NGINX_CONFIG = """
daemon off;
{user}
worker_processes auto;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    sendfile on;
    tcp_nopush on;
    open_file_cache max=16;
    keepalive_requests 100000000;
    default_type application/json;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} reuseport;
        root .;
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(folder, port, *command):
    """Gives the process, with its `port`, once that takes connections."""
    log = folder / "log"
    with log.open("w") as out:
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=out)
    process.port = port

    def listens():
        require(process.poll() is None, f"{command[0]} ended: {log.read_text()}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(listens, f"{command[0]} to listen")
        yield process
    finally:
        process.terminate()
        process.wait(TIMEOUT)


def nginx(folder):
    """Serves the folder's files."""
    port = free_port()
    config = folder / "nginx.conf"
    # Root's workers would otherwise become nobody, who may be unable to reach the folder.
    config.write_text(NGINX_CONFIG.format(port=port, user="" if os.geteuid() else "user root;"))
    return serving(folder, port, need_program("nginx"), "-p", folder, "-c", config)


def victoria(folder):
    """Its listeners for other protocols are off unless they are given an address."""
    port = free_port()
    return serving(folder, port, need_program("victoria-metrics"),
                   f"-httpListenAddr=127.0.0.1:{port}", f"-storageDataPath={folder / 'data'}",
                   "-retentionPeriod=100y", "-search.disableCache")


def victoria_import(server, path):
    with Client(server.port) as client, path.open("rb") as lines:
        client.fetch("/api/v1/import", body=lines)
        client.fetch("/internal/force_flush")

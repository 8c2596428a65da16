"""Runs the real binary, the stock sqlite3 shell and the real service for the tests."""
import http.client
import json
import os
import pathlib
import re
import shutil
import subprocess
import time
import urllib.parse

import pytest

ROOT = pathlib.Path(__file__).resolve().parent.parent
BINARY = pathlib.Path(os.environ.get("PMUDB", ROOT / "build" / "pmudb"))
SHARED_DATA = ROOT.parent / "shared" / "data"
NOBODY = 65534
TIMEOUT = 120


def need_program(name):
    """The program's path; skips the test if it is not installed."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if not path:
        pytest.skip(f"{name} is not installed")
    return path


def need_root():
    if os.geteuid() != 0:
        pytest.skip("needs root")


def wait_for(condition, what="the condition", timeout=60):
    """Polls until condition() is truthy, and gives its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def cookbook():
    """The statements of docs/sql.md, by their questions."""
    page = (ROOT / "docs" / "sql.md").read_text()
    return dict(re.findall(r"^### ([^\n]+)\n.*?```sql\n(.*?)```", page, re.M | re.S))


def assert_no_sanitizer_report(text):
    assert not re.search(r"Sanitizer:|: runtime error: ", text or ""), text


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class Service:
    """A running `pmudb serve`. A path without a leading slash is under /api/v1/."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        self.url = wait_for(self._address, "the service to listen")
        self.port = urllib.parse.urlsplit(self.url).port

    def _address(self):
        found = re.search(r"listening on (https?://\S+)\n", self.log.read_text())
        assert found or self.process.poll() is None, self.log.read_text()
        return found and found[1]

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)

    def request(self, path, method="GET", body=None, headers=None, **query):
        """Keyword arguments become the query: a list repeats its name, and from_ is from."""
        target = path if path.startswith("/") else "/api/v1/" + path
        if query:
            pairs = {name.rstrip("_"): value for name, value in query.items()}
            target += "?" + urllib.parse.urlencode(pairs, doseq=True)
        connection = self.connect()
        try:
            connection.request(method, target, body, headers or {})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, status=200, **query):
        """The JSON body of a reply that must have that status."""
        reply = self.request(path, **query)
        assert reply.status == status, reply.text
        return reply.json()

    def stop(self):
        self.process.terminate()
        status = self.process.wait(TIMEOUT)
        assert_no_sanitizer_report(self.log.read_text())
        return status


class Pmudb:
    """The binary, run in its own folder on its own database."""

    def __init__(self, folder, binary=BINARY, user=None):
        self.folder = pathlib.Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.db = self.folder / "pmudb.db"
        self.binary, self.user = binary, user
        self.processes, self.services = [], []

    def _settings(self, env=None, **more):
        identity = {"user": self.user, "group": self.user, "extra_groups": []} if self.user else {}
        return {"cwd": self.folder, "text": True, **identity,
                "env": {**os.environ, "PMUDB_DB": str(self.db), **(env or {})},
                "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **more}

    def run(self, *args, status=0, timeout=TIMEOUT, **settings):
        """Runs a command that must end with that status (None for any)."""
        result = subprocess.run([self.binary, *map(str, args)], timeout=timeout,
                                **self._settings(**settings))
        errors = result.stderr
        assert_no_sanitizer_report(errors.decode(errors="replace")
                                   if isinstance(errors, bytes) else errors)
        assert status is None or result.returncode == status, (args, result.returncode, errors)
        return result

    def json(self, command, *args, **settings):
        return json.loads(self.run(command, "--json", *args, **settings).stdout)

    def start(self, *args, **settings):
        """Starts a command, which close() kills if it still runs."""
        process = subprocess.Popen([self.binary, *map(str, args)], **self._settings(**settings))
        self.processes.append(process)
        return process

    def serve(self, *args, listen="127.0.0.1:0", **settings):
        log = self.folder / f"serve-{len(self.processes)}.log"
        with log.open("w") as out:
            process = self.start("serve", "--listen", listen, *args, stdout=out, stderr=out,
                                 **settings)
        self.services.append(Service(process, log))
        return self.services[-1]

    def sql(self, query):
        """Rows as dictionaries, from the stock sqlite3 shell."""
        result = subprocess.run(
            [need_program("sqlite3"), "-readonly", "-json", "-cmd", ".timeout 30000", self.db],
            input=query, capture_output=True, text=True, timeout=TIMEOUT)
        assert result.returncode == 0 and not result.stderr, result.stderr
        return json.loads(result.stdout or "[]")

    def value(self, query):
        """The single value that a query gives in the stock shell."""
        (row,) = self.sql(query)
        (value,) = row.values()
        return value

    def write(self, name, content):
        """Writes text or bytes to a file in the folder, and gives its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def close(self):
        try:
            for service in self.services:
                service.stop()
        finally:
            for process in self.processes:
                process.kill()
                process.wait()
                for pipe in (process.stdout, process.stderr):
                    if pipe:
                        pipe.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

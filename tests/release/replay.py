"""Reads a frozen release, and puts its cases to a binary. A case is a list of steps:

pmudb ARGUMENT... [< FILE]           a command, in a folder that holds a copy of inputs/
serve ARGUMENT...                    starts the service that the case's later requests go to
await NAME                           waits until the capture of that name has ticks
METHOD PATH [NAME:VALUE]... [BODY]   a request, with its headers
sqlite3 QUERY, sql QUERY             a statement in the stock shell, and in `pmudb sql`
cat FILE                             a file that an earlier step wrote
"""
import contextlib
import functools
import json
import lzma
import pathlib
import re
import shlex
import shutil
import sqlite3
import tempfile

from bodies import read_body, table
from harness import ROOT, Pmudb, wait_for

HERE = pathlib.Path(__file__).resolve().parent
DATABASE, ANSWERS = "database.sql.xz", "answers.jsonl.xz"
RELEASES = sorted(path.parent for path in HERE.glob(f"*/{DATABASE}"))
FORMAT = max(int(path.name[:3]) for path in (ROOT / "schema/migrations").glob("*.sql"))
# A reply's other headers are the HTTP library's, or differ each time.
HEADERS = ("Content-Type", "Content-Disposition", "Access-Control-Allow-Origin")


def frozen_cases(release):
    with lzma.open(release / ANSWERS, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@functools.cache
def release_format(release):
    with lzma.open(release / DATABASE, "rt", encoding="utf-8") as dump:
        return int(re.search(r"user_version = (\d+)", dump.read(1000))[1])


@functools.cache
def database_bytes(release):
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "restored.db")
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.executescript(lzma.decompress((release / DATABASE).read_bytes()).decode())
        return path.read_bytes()


def restore(release, path):
    path.write_bytes(database_bytes(release))


def add_inputs(pmudb):
    shutil.copytree(HERE / "inputs", pmudb.folder, dirs_exist_ok=True)


def write_to(pmudb):
    """Has the binary migrate, refresh and recover the database, and leaves its content alone."""
    pmudb.run("import", "--name", "passing", "irregular.xml")
    pmudb.run("remove", "catalog", "passing")


class Replay:
    def __init__(self, pmudb, service=None):
        self.pmudb, self.service = pmudb, service

    def answers(self, case):
        """A case that writes, or has a service of its own, gets a copy of the database."""
        if not case["alone"]:
            return [self.step(step) for step in case["steps"]]
        with tempfile.TemporaryDirectory() as folder, Pmudb(folder, self.pmudb.binary) as own:
            add_inputs(own)
            with contextlib.closing(sqlite3.connect(self.pmudb.db)) as source, \
                    contextlib.closing(sqlite3.connect(own.db)) as copy:
                source.backup(copy)
            replay = Replay(own)
            return [replay.step(step) for step in case["steps"]]

    def step(self, step):
        verb, rest = step.split(" ", 1)
        if verb == "sqlite3":
            rows = self.pmudb.sql(rest)
            return {"body": table(rows[0] if rows else [], [row.values() for row in rows])}
        if verb == "sql":
            return self.command(["sql", "--json", rest])
        words = shlex.split(rest)
        if verb == "pmudb":
            return self.command(words)
        if verb == "cat":
            return {"body": read_body((self.pmudb.folder / rest).read_bytes())}
        if verb == "await":
            wait_for(lambda: self.pmudb.sql(
                f"SELECT 1 FROM captures WHERE name = '{rest}' AND ticks > 1"), "ticks")
            return {"body": None}
        if verb == "serve":
            self.service = self.pmudb.serve(*words)
            return {"body": None}
        return self.request(verb, *words)

    def command(self, words):
        given = b""
        if "<" in words:
            *words, _, name = words
            given = (self.pmudb.folder / name).read_bytes()
        # perf gives the start in local time.
        result = self.pmudb.run(*words, status=None, text=False, input=given, env={"TZ": "UTC"})
        answer = {"status": result.returncode, "body": read_body(result.stdout)}
        if result.returncode:
            answer["explained"] = bool(result.stderr or result.stdout)
        return answer

    def request(self, method, path, *words):
        headers = dict(word.split(":", 1) for word in words if re.match(r"[\w-]+:", word))
        body = next((word for word in words if not re.match(r"[\w-]+:", word)), None)
        reply = self.service.request(path, method, body, headers)
        return {"status": reply.status, "body": read_body(reply.body),
                "headers": {name: reply.headers[name] for name in HEADERS if name in reply.headers}}

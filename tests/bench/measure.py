"""Times commands and requests, and compares answers."""
import collections
import contextlib
import http.client
import json
import math
import os
import pathlib
import re
import resource
import statistics
import subprocess
import tempfile
import time
import urllib.parse

TIMEOUT = 300

Cost = collections.namedtuple("Cost", "seconds cpu memory output")


class Failure(Exception):
    """Answers disagree or a program failed, so the figures would mean nothing."""


def require(holds, message):
    if not holds:
        raise Failure(message)


def agree(what, ours, theirs, tolerance=0.0):
    """Two lists of numbers must be equal, to a relative tolerance."""
    require(ours and len(ours) == len(theirs), f"{what}: {len(ours)} values against {len(theirs)}")
    for index, (our, their) in enumerate(zip(ours, theirs)):
        require(our is not None and math.isclose(our, their, rel_tol=tolerance),
                f"{what}: value {index} is {our} against {their}")


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command):
    """The cost of a command that must succeed, apart from its memory."""
    cpu, started = children_cpu(), time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT)
        finally:
            process.kill()
    seconds = time.perf_counter() - started
    require(process.returncode == 0, f"{process.args} failed: {errors}")
    return Cost(seconds, children_cpu() - cpu, 0, output)


def run_with_memory(*command):
    """GNU time starts the command, as a child of Python would inherit Python's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        cost = run("time", "-f", "%M", "-o", report.name, "timeout", TIMEOUT - 1, *command)
        return cost._replace(memory=int(report.read()) * 1024)


def process_cpu(process):
    """Seconds used so far by a running process."""
    fields = pathlib.Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def process_memory(process):
    """The peak so far of a running process, in bytes."""
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def interleave(rounds, *jobs):
    """Each job's results. Taking turns spreads any drift of the machine over them all."""
    return list(zip(*[[job() for job in jobs] for _ in range(rounds)]))


def latencies(rounds, *urls):
    """Each URL's median time, in turn on kept-alive connections. Python would add its own."""
    output = run("curl", "--disable", "--silent", "--fail", "--fail-early", "--noproxy", "*",
                 "--write-out", "%{time_total} ",
                 *[word for url in urls for word in ("-o", os.devnull, url)] * rounds).output
    seconds = list(map(float, output.split()))
    return [statistics.median(seconds[index::len(urls)]) for index in range(len(urls))]


def median(costs, field="seconds"):
    return statistics.median(getattr(cost, field) for cost in costs)


def with_query(path, parameters):
    return f"{path}?{urllib.parse.urlencode(parameters)}"


class Client(contextlib.closing):
    """One kept-alive connection to a server on loopback."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT,
                                                     blocksize=1 << 20)
        super().__init__(self.connection)

    def __enter__(self):
        return self

    def url(self, target):
        return f"http://127.0.0.1:{self.connection.port}{target}"

    def json(self, target):
        return json.loads(self.fetch(target).output)

    def fetch(self, target, body=None):
        """The time until the reply's last byte, and the reply."""
        started = time.perf_counter()
        self.connection.request("POST" if body else "GET", target, body)
        response = self.connection.getresponse()
        content = response.read()
        seconds = time.perf_counter() - started
        require(response.status in (200, 204), f"{target}: {response.status} {content[:300]}")
        return Cost(seconds, 0, 0, content)

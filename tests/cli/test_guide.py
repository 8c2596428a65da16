"""The commands in the manual's transcripts run, and print what the pages show."""
import os
import re
import shlex
import subprocess

import pytest

from harness import ROOT, Pmudb, assert_no_sanitizer_report, need_program, wait_for
from machine import need_counting

FIGURE = r"[-+>]?\d+(?:\.\d+)?(?: (?:[num]?s|[KMG]i?B|B|[kMG])\b)?(?:/s|%)?"
# What differs between runs, users or machines, and what stands for it in a line's shape.
VARYING = [
    (r" \(user\)", ""),
    (r" ticks,", " tick,"),
    (r"[ ▁-█]+$", ""),
    (r"^(duration .*)  (?:(?:higher|lower), beyond the noise|within noise)$", r"\1 VERDICT"),
    (rf"^\S.*? +(?=\d+ +{FIGURE}(?<=B)$)", "LARGEST_PROCESS "),
    (rf"(?<![\w.]){FIGURE}(?![\w.])", "N"),
    (r" +", " "),
]
EXACT = re.compile(r"pmudb (events|record --dry-run) |^echo ")


def transcript(text):
    """Each command of the console blocks, with the lines that are shown as its output."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
    steps = [step.splitlines() for step in re.split(r"^\$ ", blocks, flags=re.M)[1:]]
    return [(command, [line for line in shown if line not in ("", "...")])
            for command, *shown in steps]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
         if transcript(page.read_text())]


def shape(line):
    for pattern, replacement in VARYING:
        line = re.sub(pattern, replacement, line)
    return line.strip()


def lacking(command, shown, printed):
    """The shown lines that were not printed, in that order. Measured figures may differ."""
    form = str.rstrip if EXACT.search(command) else shape
    rest = map(form, printed.splitlines())
    return [line for line in shown if form(line) not in rest]


def zone_where_it_is_1403(unix_ns):
    minutes, seconds = divmod((14 * 3600 + 3 * 60 - unix_ns // 10**9) % 86400, 60)
    return f"LOC-{minutes // 60}:{minutes % 60}:{seconds}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_shows_what_its_commands_print(pmudb, page):
    """Does as a reader would, in a folder that stands for the checkout."""
    need_program("cc")
    need_counting()
    pmudb.write("docs/orders.c", (ROOT / "docs/orders.c").read_text())
    (pmudb.folder / "build").symlink_to(pmudb.binary.parent)
    shell = Pmudb(pmudb.folder, "/bin/sh")
    env = {"PATH": f"{pmudb.binary.parent}:{os.environ['PATH']}", "PMUDB_DB": ""}
    steps, status = transcript(page.read_text()), 0
    for (command, shown), (following, _) in zip(steps, [*steps[1:], ("", [])]):
        if command.startswith("pmudb serve"):
            pmudb.serve(*shlex.split(command)[2:])
            wait_for(lambda: pmudb.sql("SELECT 1 FROM task_samples WHERE counter = 'rss' AND "
                                       "capture = (SELECT max(id) FROM captures) LIMIT 1"))
            env["TZ"] = zone_where_it_is_1403(pmudb.value("SELECT max(started_ns) FROM captures"))
            continue
        result = shell.run("-c", f"(exit {status}); {command}", status=None, env=env,
                           stderr=subprocess.STDOUT)
        assert_no_sanitizer_report(result.stdout)
        assert lacking(command, shown, result.stdout) == [], f"$ {command}\n{result.stdout}"
        status = result.returncode
        assert status == 0 or following == "echo $?", f"$ {command}\n{result.stdout}"


def test_the_transcripts_are_found():
    assert {page.name for page in PAGES} >= {"README.md", "guide.md"}


def test_only_what_is_measured_may_differ_from_the_page():
    page = ["NAME CPU TREND", "matcher 405.3 ms ▃█", "orders 63 ms ▇▁"]
    printed = "Capture 1\nNAME  CPU  TREND\nmatcher  >1.2 s  █\norders  9 us\n"
    assert lacking("pmudb top", page, printed) == []
    assert lacking("pmudb top", page[::-1], printed)
    assert lacking("pmudb top", page, printed.replace("CPU", "TIME"))
    assert lacking("pmudb top", page, printed.replace("9 us", "-"))
    assert lacking("pmudb events a53", ["6 counters"], "4 counters")
    assert lacking("echo $?", ["3"], "1")

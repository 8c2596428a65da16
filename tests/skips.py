"""A pytest plug-in: with PMUDB_STRICT_SKIPS set, as in CI, a skip that is not expected fails."""
import os

import pytest

import machine
from harness import SHARED_DATA

# A skip's reason, and when it is expected. CI installs every program and runs as root, so only
# what it cannot arrange is here.
EXPECTED = {
    "../shared/data is not beside the checkout": lambda: not SHARED_DATA.is_dir(),
    "needs perf_event_paranoid at 2": lambda: machine.paranoid_level() != 2,
    "this machine has a PMU": machine.has_hardware_pmu,
    "there is only one CPU": lambda: len(os.sched_getaffinity(0)) == 1,
    "there is no msr PMU": lambda: not (machine.DEVICES / "msr/events/tsc").exists(),
    "the sanitizer keeps freed memory, and reports leaks itself":
        lambda: "PMUDB_SANITIZED" in os.environ,
}


def judge(report):
    if not report.skipped or not os.environ.get("PMUDB_STRICT_SKIPS"):
        return
    # An expected failure counts as skipped too, and has no reason of this form.
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    reason = reason.removeprefix("Skipped: ")
    if reason not in EXPECTED or not EXPECTED[reason]():
        vars(report).pop("wasxfail", None)
        report.outcome = "failed"
        report.longrepr = f"a skip that tests/skips.py does not expect here: {reason}"


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    judge((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    judge((yield).get_result())

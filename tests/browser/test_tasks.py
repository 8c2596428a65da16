"""Processes and threads on a capture's page."""
import sys

import pytest

from harness import wait_for
from page import HOSTILE

# Two processes in turn, of which the second has a hot thread.
WORK = """
import os, sys, threading, time

def spin(name):
    with open(f"/proc/self/task/{threading.get_native_id()}/comm", "w") as comm:
        comm.write(name)
    until = time.thread_time() + 0.4
    while time.thread_time() < until:
        pass

if os.fork() == 0:
    spin(sys.argv[1])
    os._exit(0)
os.wait()
time.sleep(0.3)
thread = threading.Thread(target=spin, args=["hot"])
thread.start()
thread.join()
"""
NAME = HOSTILE[:15]


@pytest.fixture(scope="module")
def served(module_pmudb):
    module_pmudb.run("record", "--tasks", "-I", "50ms", "--", sys.executable, "-c", WORK, NAME)
    return module_pmudb.serve()


def names(page):
    return page.texts(".tasks td.first")


def test_the_table_and_the_chart_follow_the_range(page, served, module_pmudb):
    page.url = served.url
    page.open("capture/1?filter=cpu_time")
    rows = served.get("captures/1/top", by="process")["rows"]
    page.until(lambda: names(page), [row["comm"] for row in rows])
    assert NAME in names(page) and page.all("main img") == []
    assert len(page.curl("most cpu_time")["rows"]) == len(names(page))
    page.expect(NAME, ".tasks .legend")

    start = module_pmudb.value("SELECT start_ns FROM tasks WHERE comm = 'hot'") / 1e9
    page.driver.get(f"{page.url}/#/{page.address}&from={start - 0.05}")
    wait_for(lambda: NAME not in names(page) + page.texts(".tasks .legend span"))
    page.choose("tasks", "thread")
    page.until(lambda: names(page)[:1], ["hot"])


def test_a_process_opens_its_threads_and_a_heading_sorts(page, served, module_pmudb):
    (hot,) = module_pmudb.sql("SELECT pid, tid, process FROM tasks WHERE comm = 'hot'")
    page.url = served.url
    page.open("capture/1?filter=cpu_time")
    page.click(hot["process"])
    page.click("hot")
    assert page.asked("pid", "tid") == {"pid": str(hot["pid"]), "tid": str(hot["tid"])}
    page.shot("tasks")
    page.click("page-faults")
    page.expect("Most page-faults")
    most = served.get("captures/1/top", by="process", counter="page-faults")["rows"][0]
    page.until(lambda: names(page)[0], most["comm"])

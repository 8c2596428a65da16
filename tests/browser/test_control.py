"""Recording from the page."""
import re
import shlex
import subprocess
import sys

from selenium.webdriver import Keys

from harness import wait_for
from machine import need_counting
from page import curl

SPIKE = """
import time
with open("/proc/self/comm", "w") as comm:
    comm.write("culprit")
input()
until = time.process_time() + 0.3
while time.process_time() < until:
    bytearray(1 << 22)
print(flush=True)
input()
"""


def controlled(pmudb):
    """The service, and the link that it prints."""
    service = pmudb.serve("--control")
    return service, wait_for(lambda: re.search(r"\S+#token=\w+", service.log.read_text()))[0]


def mark(page, text):
    page.one("input[name=mark]").send_keys(text, Keys.ENTER)
    page.expect(text, ".marks")
    # The stream can bring the mark before the request's own answer clears the box.
    page.until(lambda: page.one("input[name=mark]").get_attribute("value"), "")


def test_a_whole_investigation(page, pmudb):
    service, link = controlled(pmudb)
    page.url = service.url
    with subprocess.Popen([sys.executable, "-c", SPIKE], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as work:
        page.driver.get(link)
        page.click("Record…")
        assert "token" not in page.driver.current_url
        page.one("input[value=page-faults]").send_keys(Keys.SPACE)
        page.expect("-e page-faults", ".picker")
        page.one(".recorder summary").click()
        page.one("input[name=name]").send_keys("spike")
        page.one("input[name=pid]").send_keys(str(work.pid))
        page.shot("record")
        page.click("Record")
        page.expect("recording", ".badge")
        mark(page, "before")
        print(file=work.stdin, flush=True)
        work.stdout.readline()
        mark(page, "after")
        page.shot("recording")
        page.click("Stop")
        page.expect("complete", ".badge")
        work.communicate("\n")
    assert service.get("captures/spike")["counters"] == ["page-faults"]

    page.click("before")
    page.click("culprit")
    page.expect(f"Only pid {work.pid}")
    (hottest,) = service.get("captures/spike/profile", pid=work.pid, limit=1, from_="before",
                             to="after")["rows"]
    page.expect(hottest["function"] or hottest["module"], ".profile tbody tr:first-child")
    page.shot("culprit")
    page.click("Profile")
    page.shot("functions")

    page.click("Charts")  # which fetch as they come into sight
    page.one(".page-heading .row > button:last-child").click()
    page.driver.switch_to.alert.accept()
    page.expect("No captures yet")


def test_a_refusal_is_shown_and_the_form_stays(page, pmudb):
    service, link = controlled(pmudb)
    page.url = service.url
    page.driver.get(link)
    page.click("Record…")
    page.one(".recorder summary").click()
    page.one("input[name=interval]").send_keys("often", Keys.ENTER)
    page.expect("often", ".recorder .error")
    assert page.one("input[name=interval]").get_attribute("value") == "often"
    assert len(page.console()) == 1 and service.get("captures")["total"] == 0


def test_the_whole_machine_is_recorded_without_a_tick_or_a_word(page, pmudb):
    need_counting(whole_cpus=True)
    service, link = controlled(pmudb)
    page.url = service.url
    page.emulate(width=360, height=640)
    page.driver.get(link)
    page.click("Record…")
    page.click("Record")
    page.expect("recording", ".badge")
    page.shot("recording-360")
    wait_for(lambda: service.get("captures/1")["ticks"])
    page.click("Stop")
    page.expect("complete", ".badge")
    capture = service.get("captures/1")
    assert (capture["name"], capture["scope"]) == ("machine", "machine")
    assert "Linux_meminfo_memused" in capture["counters"]
    page.until(lambda: page.texts(".jumps button"), ["Charts", "Processes", "Profile"])
    assert page.all(".error") == []


def test_the_page_of_routes_has_curl_lines_for_control(page, pmudb):
    service, link = controlled(pmudb)
    page.url = service.url
    page.open("api?route=startRecording")
    page.expect("token=", "#startRecording")
    page.shot("api-control")
    for route, key, value in [("startRecording", "state", "recording"),
                              ("addMark", "text", "example"),
                              ("stopRecording", "state", "complete"),
                              ("removeCapture", "name", "example")]:
        line = page.one(f"#{route} .command code").get_attribute("textContent")
        _, *args = shlex.split(line.replace("$TOKEN", link.split("=")[1]).replace("CAPTURE", "1"))
        assert curl(*args)[key] == value
    assert service.get("captures")["total"] == 0


def test_without_the_link_the_token_is_asked_for_and_without_control_nothing_is(page, pmudb):
    page.open("captures")
    assert not {"Record…", "Delete", "Unlock control…"} & set(page.texts("main a, main button"))
    for _ in range(2):
        pmudb.run("import", "--name", "run", pmudb.write("run.csv", "time,counter,value\n1,a,1\n"))
    service, link = controlled(pmudb)
    page.url = service.url
    page.open("captures?pick=1")
    page.click("Unlock control…")
    page.click("Cancel")
    page.click("Unlock control…")
    page.one("input[type=password]").send_keys("guess", Keys.ENTER)
    page.expect("That token is wrong")
    page.one("input[type=password]").send_keys(link, Keys.ENTER)
    page.expect("1 selected")
    page.one(".selected button:nth-child(2)").click()
    page.driver.switch_to.alert.accept()
    page.expect("1 capture", ".facts")
    assert pmudb.value("SELECT id FROM captures") == 2
    page.open("capture/2")
    assert page.curl("a")["series"][0]["values"] == [1] and "TOKEN" not in page.texts("main")[0]

"""The list of captures, a benchmark's history and a name's timeline."""
import re

from selenium.webdriver import Keys

from harness import wait_for


def ids(page):
    return [int(text) for text in page.texts("td[data-heading=Id]")]


def test_the_list_groups_searches_filters_and_sorts(page):
    page.open("captures")
    assert page.texts(".runs th a") == ["18 runs", "History", "Timeline"]
    page.click("15 more")
    assert ids(page) == list(range(24, 6, -1))
    page.click("commit=c1")
    assert ids(page) == [12, 11, 10]
    page.click("commit=c1 ×")
    page.one("input[name=q]").send_keys("stacks")
    wait_for(lambda: ids(page) == [6, 5])
    page.click("Name")
    assert ids(page) == [5, 6]
    page.click("Name")
    assert ids(page) == [6, 5]


def test_a_selection_survives_paging_and_back(page):
    page.open("captures?offset=22")
    page.tick("input[aria-label='Select capture 1']")
    page.click("Previous")
    page.tick("input[aria-label='Select capture 25']")
    page.expect("2 selected")
    page.driver.back()
    wait_for(lambda: ids(page) == [3, 2, 1] and page.all("input:checked"))
    page.click("Compare two")
    assert page.asked("a", "b") == {"a": "1", "b": "25"}


def test_a_point_of_a_history_opens_its_comparison(page):
    page.open("captures")
    page.click("History")
    page.choose("chart", "page-faults")
    (step,) = page.all(".points .flagged")
    assert step.get_attribute("aria-label") == "c3: 2,010 ± 0.5%, 3 runs, changed, +99.0%"
    page.one(".points .flagged circle").click()
    page.expect("higher, beyond the noise")
    page.expect("B: real@commit=c3, the mean of 3 runs")
    assert page.asked("a", "b") == {"a": "real@commit=c2", "b": "real@commit=c3"}


def test_a_timeline_is_on_the_wall_clock_with_a_gap_between_captures(page, pmudb):
    for minute, value in [(0, 111), (2, 222)]:
        rows = "".join(f"2025-01-31T12:0{minute}:{second:02}Z,faults,{value}\n"
                       for second in range(1, 60))
        pmudb.run("import", "--name", "box", pmudb.write("box.csv", "time,counter,value\n" + rows))
    page.url = pmudb.serve().url
    page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    try:
        page.open("timeline/box")
        assert "17:31:00" in page.texts(".dygraph-axis-label-x")
        for share, reading in [(0.2, "111"), (0.5, "not measured"), (0.8, "222")]:
            page.point_at("faults", share).perform()
            page.expect(reading, ".legend b")
        page.expect("the timeline has gaps", ".remarks")
        assert re.fullmatch(r"at Jan 31 17:32:2\d.000", page.one(".place").text)
        page.shot("timeline-gap")
    finally:
        page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})


def test_a_timeline_follows_a_restart(page, pmudb):
    flags = ("--record", "-e", "Linux_meminfo_memfree", "--no-tasks")
    first = pmudb.serve(*flags)
    wait_for(lambda: first.get("captures/1")["ticks"])
    page.url = first.url
    page.open("timeline/machine")
    first.stop()
    page.expect("unreachable", ".badge")
    pmudb.serve(*flags, listen=f"127.0.0.1:{first.port}")
    page.expect("2 captures")
    page.expect("recording", ".badge.live")
    page.one(".stage").send_keys(Keys.ARROW_RIGHT)
    page.expect("at ", ".place")
    assert all("net::ERR_" in message or "503" in message for message in page.console())

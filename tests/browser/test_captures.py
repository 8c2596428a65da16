"""Charts: the cursor, zoom, gaps, marks, live data and comparison."""
import urllib.parse

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import wait_for

# The pixels in the first line's colour, between two shares of a chart's width.
INK = """
const [panel, from, to] = arguments;
const canvas = panel.querySelector("canvas");
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(
  74 + (canvas.width - 88) * from, 0, (canvas.width - 88) * (to - from), canvas.height);
let inked = 0;
for (let i = 0; i < data.length; i += 4) inked += data[i + 3] > 99 && data[i + 2] - data[i] > 99;
return inked;
"""


def panel(page, title):
    return page.all(".panel")[[text.lower() for text in page.texts(".panel h3")].index(title)]


def asked(page):
    return {name: float(values[0]) for name, values in urllib.parse.parse_qs(
        page.address.partition("?")[2]).items() if name in ("from", "to")}


def point_at(page, title, share):
    stage = panel(page, title).find_element("css selector", ".stage")
    width = stage.size["width"]
    return ActionChains(page.driver).move_to_element_with_offset(
        stage, round(74 + (width - 88) * share - width / 2), 0)


def test_the_cursor_is_shared_and_shows_the_values(page):
    page.open("capture/before")
    point_at(page, "instructions", 22.5 / 60).perform()
    page.expect("not measured", ".legend")
    assert "1 GiB" in panel(page, "memory").text
    assert len({cursor.location["x"] for cursor in page.all(".cursor")}) == 1

    point_at(page, "instructions", 42.5 / 60).perform()
    page.expect("(50% measured)", ".legend")
    assert "ipc2" in page.texts(".legend")[0].replace("\n", "")


def test_a_gap_is_not_drawn(page):
    page.open("capture/before")
    chart = panel(page, "cycles")
    assert page.driver.execute_script(INK, chart, 21 / 60, 24 / 60) == 0
    assert page.driver.execute_script(INK, chart, 26 / 60, 29 / 60) > 0


def test_dragging_zooms_every_chart_and_back_undoes_it(page):
    page.emulate(width=600)
    page.open("capture/before?metric=-")
    page.expect("sum of each 200 ms")
    point_at(page, "cycles", 0.5).click_and_hold().move_by_offset(120, 0).release().perform()
    wait_for(lambda: all("each 100 ms" in note for note in page.texts(".panel-heading")[:2]))
    assert asked(page) == pytest.approx({"from": 30, "to": 45}, abs=1.5)
    page.driver.back()
    page.expect("sum of each 200 ms")
    assert asked(page) == {}


def test_the_keyboard_moves_the_cursor_and_zooms(page):
    page.open("capture/before")
    stage = page.one(".stage")
    stage.send_keys(Keys.ARROW_RIGHT)
    page.expect("at 30.00 s", ".place")
    stage.send_keys("+")
    assert wait_for(lambda: asked(page)) == {"from": 15, "to": 45}
    stage.send_keys("0")
    wait_for(lambda: not asked(page))


def test_a_mark_zooms_to_the_next(page):
    page.open("capture/before")
    page.click("warm")
    assert asked(page) == {"from": 10, "to": 30}


def test_a_few_cpus_are_lines_and_many_a_heat_map(page):
    page.open("capture/before")
    page.choose("by", "cpu")
    page.expect("cpu1", ".legend")
    assert page.all(".heat") == []
    page.open("capture/many?by=cpu&metric=-")
    assert len(page.all(".heat")) == 2
    point_at(page, "instructions", 0.1).perform()
    page.expect("highest: cpu", ".legend")


def test_a_formula_gets_a_chart_and_a_wrong_one_its_reason(page):
    page.open("capture/before?metric=-")
    page.one("input[name=formula]").send_keys("instructions / cycles + 1", Keys.ENTER)
    page.expect("instructions / cycles + 1", ".panel h3")
    page.settle()
    point_at(page, "cycles", 0.1).perform()
    page.expect("3", ".panel:first-child .legend b")
    page.open("capture/before?expr=nonsense")
    page.expect("nonsense", ".error")
    assert len(page.console()) == 1


def test_a_recording_capture_follows_live_until_it_ends(page, pmudb):
    page.url = pmudb.serve().url
    recorder = pmudb.start("record", "-e", "Linux_meminfo_memfree", "-I", "50ms")
    wait_for(lambda: pmudb.json("captures")["total"])
    page.open("capture/latest")
    page.expect("recording", ".badge")
    first = page.texts(".place")
    wait_for(lambda: page.texts(".place") != first and len(page.requests("/query")) > 2)
    pmudb.run("mark", "latest", "just now")
    page.expect("just now", ".marks")
    recorder.terminate()
    page.expect("complete", ".badge")


def test_two_ticked_captures_are_compared(page):
    page.open("captures")
    for capture in (1, 2):
        page.one(f"input[aria-label='Compare capture {capture}']").click()
    page.click("Compare two")
    page.expect("B: after", ".legend")
    page.click("instructions")
    page.expect("instructions", ".panel h3")
    assert "+50.0%" in next(row for row in page.texts("tr") if row.startswith("instructions"))


def test_a_capture_downloads_as_csv(page):
    page.open("capture/before")
    page.click("Download CSV")
    assert page.downloaded("before.csv").startswith("time,counter,cpu,value")


def test_a_recording_starts_with_its_first_tick_and_not_a_gap(page, pmudb):
    pmudb.run("record", "-e", "Linux_meminfo_memfree", "-I", "2s", "--duration", "4s")
    assert pmudb.value("SELECT min(t_ns) FROM samples") < 3e9
    page.url = pmudb.serve().url
    page.open("capture/1")
    assert page.driver.execute_script(INK, page.one(".panel"), 0.1, 0.3) > 0


def test_a_hidden_tab_gives_up_its_stream_and_catches_up(page, pmudb):
    log = pmudb.write("access.log", "")
    page.url = pmudb.serve("--access-log", log, "--record", "-e", "Linux_meminfo_memfree").url
    page.open("capture/latest")
    first = page.texts(".place")
    wait_for(lambda: page.texts(".place") != first)
    tab = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    try:
        wait_for(lambda: "/live" in log.read_text(), "the stream to end", 30)
        pmudb.run("mark", "latest", "meanwhile")
    finally:
        page.driver.close()
        page.driver.switch_to.window(tab)
    page.expect("meanwhile", ".marks")
    page.open("captures")  # before the service stops


def test_an_imported_reading_at_time_0_is_drawn(page, pmudb):
    rows = "".join(f"{t},heat,,{value},gauge\n" for t, value in enumerate([77, 1, 1]))
    pmudb.run("import", pmudb.write("heat.csv", "time,counter,cpu,value,kind\n" + rows))
    page.url = pmudb.serve().url
    page.open("capture/1")
    point_at(page, "heat", 0.2).perform()
    page.expect("77", ".legend")

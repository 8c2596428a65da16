"""Charts: the cursor, zoom, gaps, marks, live data and comparison."""
import random
import re

import pytest
from selenium.webdriver import Keys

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
# The pixels of a heat map's last row, of 32, at a share of its width.
LAST_ROW = """
const canvas = document.querySelector(".heat");
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
copy.drawImage(document.querySelector(".overlay canvas"), 0, 0);
const row = (canvas.height - 18) / 32;
const { data } = copy.getImageData(74 + (canvas.width - 88) * arguments[0], 31 * row, 6, row);
return Array.from({ length: data.length / 4 }, (_, i) => [...data.slice(4 * i, 4 * i + 4)]);
"""
# The colour in the middle of each cell of a heat map, row by row.
CELLS = """
const [columns, rows] = arguments;
const canvas = document.querySelector(".heat");
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
return Array.from({ length: rows * columns }, (_, i) => {
  const x = Math.floor(74 + (canvas.width - 88) * (i % columns + 0.5) / columns);
  const y = Math.floor((canvas.height - 18) * (Math.floor(i / columns) + 0.5) / rows);
  return [0, 1, 2].map((part) => data[4 * (y * canvas.width + x) + part]);
});
"""


def test_the_cursor_is_shared_and_shows_the_values(page):
    page.open("capture/before")
    page.point_at("instructions", 22.5 / 60).perform()
    page.expect("not measured", ".legend")
    assert "1,073,741,824 B" in page.panel("memory").text
    assert len({cursor.location["x"] for cursor in page.all(".cursor")}) == 1

    page.point_at("instructions", 42.5 / 60).perform()
    page.expect("(50% measured)", ".legend")
    assert "ipc2" in page.texts(".legend")[0].replace("\n", "")


def test_a_gap_is_not_drawn(page):
    page.open("capture/before")
    chart = page.panel("cycles")
    assert page.driver.execute_script(INK, chart, 21 / 60, 24 / 60) == 0
    assert page.driver.execute_script(INK, chart, 26 / 60, 29 / 60) > 0


def test_dragging_zooms_every_chart_and_back_undoes_it(page):
    page.emulate(width=600)
    page.open("capture/before?metric=-")
    page.expect("sum of each 200 ms")
    page.point_at("cycles", 0.5).click_and_hold().move_by_offset(120, 0).release().perform()
    wait_for(lambda: all("each tick" in note for note in page.texts(".panel-heading")[:2]))
    assert page.range == pytest.approx({"from": 30, "to": 45}, abs=1.5)
    page.driver.back()
    page.expect("sum of each 200 ms")
    assert page.range == {}


def test_the_keyboard_moves_the_cursor_and_zooms(page):
    page.open("capture/before")
    stage = page.one(".stage")
    stage.send_keys(Keys.ARROW_RIGHT)
    page.expect("at 30.000 s", ".place")
    stage.send_keys("+")
    assert wait_for(lambda: page.range) == {"from": 15, "to": 45}
    stage.send_keys("0")
    wait_for(lambda: not page.range)


def test_a_mark_zooms_to_the_next(page):
    page.open("capture/before")
    page.click("warm")
    assert page.range == {"from": 10, "to": 30}


def test_a_few_cpus_are_lines_and_many_a_heat_map(page):
    page.open("capture/before")
    page.choose("by", "cpu")
    page.expect("cpu1", ".legend")
    assert page.all(".heat") == []
    page.open("capture/many?by=cpu&metric=-")
    assert len(page.all(".heat")) == 2
    page.point_at("instructions", 0.1).perform()
    page.expect("highest: cpu", ".legend")


def test_a_formula_gets_a_chart_and_a_wrong_one_its_reason(page):
    page.open("capture/before?metric=-")
    page.one("input[name=formula]").send_keys("instructions / cycles + 1", Keys.ENTER)
    page.expect("instructions / cycles + 1", ".panel h3")
    page.settle()
    page.point_at("cycles", 0.1).perform()
    page.expect("3", ".panel:first-child .legend b")
    page.one("input[name=formula]").send_keys("nonsense + 1", Keys.ENTER)
    page.expect("nonsense", ".error")
    assert page.one("input[name=formula]").get_attribute("value") == "nonsense + 1"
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
    pmudb.run("mark", "latest", "earlier", "--at", "0.1")
    wait_for(lambda: page.texts(".marks button") == ["earlier", "just now"])
    page.click("earlier")
    assert page.range == pytest.approx(
        {"from": 0.1, "to": pmudb.value("SELECT max(t_ns) FROM marks") / 1e9}, abs=1e-9)
    recorder.terminate()
    page.expect("complete", ".badge")


def test_two_ticked_captures_are_compared(page):
    page.open("captures")
    for capture in (1, 2):
        page.tick(f"input[aria-label='Select capture {capture}']")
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
    pmudb.run("record", "-e", "Linux_meminfo_memfree", "-I", "500ms", "--duration", "1s")
    first = pmudb.value("SELECT min(t_ns) FROM samples") / 1e9
    page.url = pmudb.serve().url
    page.open(f"capture/1?to={first}")
    assert page.driver.execute_script(INK, page.one(".panel"), 0.1, 0.9) > 0


def test_a_hidden_tab_gives_up_its_stream_and_catches_up(page, pmudb):
    log = pmudb.write("access.log", "")
    page.url = pmudb.serve("--access-log", log, "--record", "-e", "Linux_meminfo_memfree").url
    page.open("capture/latest")
    first = page.texts(".place")
    wait_for(lambda: page.texts(".place") != first)
    tab = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    try:
        wait_for(lambda: "/live" in log.read_text(), "the stream to end")
        pmudb.run("mark", "latest", "meanwhile")
    finally:
        page.driver.close()
        page.driver.switch_to.window(tab)
    page.expect("meanwhile", ".marks")


def test_an_imported_reading_at_time_0_can_be_read(page, pmudb):
    rows = "".join(f"{t},heat,,{value},gauge\n" for t, value in enumerate([77, 1, 1]))
    pmudb.run("import", pmudb.write("heat.csv", "time,counter,cpu,value,kind\n" + rows))
    page.url = pmudb.serve().url
    page.open("capture/1")
    page.stage("heat").send_keys(Keys.ARROW_LEFT * 3)
    page.expect("77", ".legend")
    page.expect("at 0.000 s", ".place")


def test_jittering_ticks_are_drawn_as_stored(page, pmudb):
    chance = random.Random(19)
    rows = [f"{tick + chance.uniform(-0.004, 0.004):.3f},cycles,1000000\n"
            for tick in range(1, 1201)]
    rows[599] = "600.003,cycles,2221777\n"
    pmudb.run("import", pmudb.write("jitter.csv", "time,counter,value\n" + "".join(rows)))
    page.url = pmudb.serve().url
    page.open("capture/1?to=1199")
    answer = page.curl("cycles")
    values = answer["series"][0]["values"]
    steady = [value for t, value in zip(answer["t"][1:-1], values[1:]) if abs(t - 600) > 5]
    assert len(steady) > 400 and max(steady) / min(steady) < 1.02
    page.stage("cycles").send_keys(Keys.ARROW_RIGHT)
    shown = page.one(".legend b").text.replace(",", "")
    assert float(shown) == values[next(i for i, t in enumerate(answer["t"]) if t >= 599.5)]

    page.open("capture/1?from=597.5&to=601.5")
    page.point_at("cycles", 0.5).perform()
    page.expect("2,221,777", ".legend")
    page.expect("at 10:00.003", ".place")
    for edge in (0.01, 0.99):
        page.point_at("cycles", edge).perform()
        page.until(lambda: page.texts(".legend b"), ["1,000,000"])


def test_zooming_at_the_limit_leaves_the_range(page):
    page.open("capture/before?from=10&to=10.4")
    page.point_at("cycles", 0.9).perform()
    page.stage("cycles").send_keys("++")
    page.settle()
    assert page.range == {"from": 10, "to": 10.4}


def test_the_heat_map_tells_gaps_and_estimates_and_has_keys(page):
    page.open("capture/many?by=cpu&filter=cycles&metric=-")

    def colours(second):
        return {tuple(pixel) for pixel in page.driver.execute_script(LAST_ROW, second / 60)}

    amber, hatching = (232, 161, 0, 255), (90, 101, 118, 255)
    assert not {amber, hatching} & colours(10)
    assert hatching in colours(22) and amber not in colours(22)
    assert amber in colours(42) and len(colours(42)) > 1
    page.stage("cycles").send_keys(Keys.ARROW_UP)
    page.expect("cpu31", ".legend")
    page.stage("cycles").send_keys(Keys.ARROW_DOWN * 2)
    shown = re.fullmatch(r"cpu1\s*([\d,]+)", page.one(".legend .cell").text)[1]
    answer = page.curl("cycles")
    assert int(shown.replace(",", "")) == answer["series"][1]["values"][answer["t"].index(30)]


def test_each_cell_of_the_heat_map_is_where_and_what_the_query_says(page, pmudb):
    rows = "".join(f"{t},faults,{cpu},{255 if (t, cpu) in [(1, 0), (7, 5), (10, 11)] else 0}\n"
                   for t in range(1, 11) for cpu in range(12))
    pmudb.run("import", pmudb.write("cells.csv", "time,counter,cpu,value\n" + rows))
    page.url = pmudb.serve().url
    page.open("capture/1?by=cpu")
    for theme, highest in [("light", [27, 21, 96]), ("dark", [228, 251, 255])]:
        page.emulate(theme=theme)
        page.one(f"html[data-theme={theme}]")
        cells = page.driver.execute_script(CELLS, 10, 12)
        assert [divmod(i, 10) for i, cell in enumerate(cells)
                if cell == pytest.approx(highest, abs=3)] == [(0, 0), (5, 6), (11, 9)]
        assert len({tuple(cell) for cell in cells}) == 2


def test_the_notes_of_the_charts_answers_are_shown_once(page):
    page.open("capture/before?expr=cycles/instructions")
    (note,) = page.texts(".remarks .note")
    assert page.curl("instructions per cycle")["notes"] == [note]
    page.driver.get(f"{page.url}/#/{page.address}&to=10")
    page.until(lambda: page.texts(".remarks .note"), [])


def test_what_keep_drops_leaves_the_axis(page, pmudb):
    page.url = pmudb.serve("--record", "-e", "Linux_meminfo_memfree", "-I", "2ms", "--keep", "1s",
                           "--no-tasks").url
    page.open("capture/latest")
    wait_for(lambda: re.search("[1-9]", page.texts(".place")[0].split()[0]), "the start to move")


def test_the_page_follows_a_restart(page, pmudb):
    flags = ("--record", "-e", "Linux_meminfo_memfree", "--no-tasks")
    first = pmudb.serve(*flags)
    page.url = first.url
    page.open("capture/1?agg=min")
    page.expect("recording", ".badge")
    first.process.kill()
    first.process.wait()
    page.expect("unreachable", ".badge")
    pmudb.serve(*flags, listen=f"127.0.0.1:{first.port}")
    page.expect("capture 2", "h1")
    page.expect("recording", ".badge")
    assert page.address == "capture/2?agg=min"
    assert all("net::ERR_" in message or "503" in message for message in page.console())


def test_compare_speaks_as_the_command_and_charts_a_run_that_counts(page, pmudb):
    for name, count in [("old", 35520), ("old", 35620), ("new", 71040), ("new", 71140)]:
        rows = f"time,counter,value\n1,page-faults,{count - 1}\n2,page-faults,1\n"
        pmudb.run("import", "--name", name, pmudb.write("run.csv", rows))
    pmudb.start("record", "--name", "new", "-e", "Linux_meminfo_memfree")
    wait_for(lambda: pmudb.json("captures")["total"] == 5)
    page.url = pmudb.serve().url
    page.open("compare?a=old&b=new&from=0.5&to=1")
    page.expect("B: new (capture 4)", ".legend")
    page.expect("± is the standard deviation")
    shown = next(row for row in page.texts("tr") if row.startswith("page-faults"))
    printed = next(line for line in pmudb.run("compare", "old", "new").stdout.splitlines()
                   if line.startswith("page-faults"))
    assert shown.replace("±", "").split() == printed.split()
    page.choose("a", "1")
    assert page.range == {}

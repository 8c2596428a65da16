"""The flame graph and its table."""
from selenium.webdriver import ActionChains, Keys

from harness import wait_for


def functions(page):
    return [row.split("\t") for row in page.texts(".profile tbody tr")]


def self_shares(page):
    return {row[0]: row[2] for row in functions(page) if row[2] != "0.0%"}


def press(page, *keys):
    page.one(".flame-stage").send_keys(*keys)
    return " ".join(page.one(".flame .reading").text.split())


def test_it_follows_the_range_and_the_task(page):
    page.open("capture/stacks")
    assert self_shares(page) == {"parse": "40.0%", "sort": "40.0%", "vfs_write": "20.0%"}
    page.click("Zoom in")
    page.click("Later")
    wait_for(lambda: set(self_shares(page)) == {"sort", "vfs_write"})
    page.open("capture/stacks?pid=10")
    assert self_shares(page) == {"parse": "50.0%", "sort": "50.0%"}
    page.click("Only pid 10 ×")
    page.expect("vfs_write")


def test_the_keyboard_reads_and_zooms_and_the_address_keeps_the_zoom(page):
    page.open("capture/stacks")
    assert press(page, Keys.ARROW_DOWN * 2) == "work in app 80.0% (800,000)"
    assert press(page, Keys.ARROW_DOWN, Keys.ARROW_RIGHT) == "sort in app 40.0% (400,000)"
    press(page, Keys.ENTER)
    page.expect("Reset zoom")
    page.open(page.address)
    stage = page.one(".flame-stage")
    ActionChains(page.driver, duration=0).move_to_element_with_offset(
        stage, 5 - stage.size["width"] // 2, 27).perform()
    page.expect("sort", ".flame .reading")
    ActionChains(page.driver, duration=0).move_by_offset(0, -18).click().perform()
    wait_for(lambda: page.asked("frame") == {"frame": "work in app"})


def test_search_sorting_and_the_inverted_view(page):
    page.open("capture/stacks")
    page.click("Total")
    assert [row[0] for row in functions(page)[:2]] == ["main", "work"]
    page.choose("inverted", "true")
    assert press(page, Keys.ARROW_DOWN).startswith("parse in app 40.0%")
    assert press(page, Keys.ARROW_DOWN).startswith("work in app 40.0%")
    page.one("input[name=find]").send_keys("VFS")
    page.expect("20.0% of the graph matches")
    assert [row[0] for row in functions(page)] == ["vfs_write"]


def test_compare_has_the_difference(page):
    page.open("compare?a=stacks&b=stacks-later")
    page.expect("+20.0", ".profile")
    assert {tuple(row[:5]) for row in functions(page)[:2]} == {
        ("parse", "app", "+20.0", "40.0%", "60.0%"), ("sort", "app", "-20.0", "40.0%", "20.0%")}
    assert press(page, Keys.ARROW_DOWN * 3) == (
        "parse in app A 40.0% (400,000), B 60.0% (600,000): +20.0 points")


def test_folded_stacks_have_a_graph_without_times(page, pmudb):
    pmudb.run("import", pmudb.write("old.folded", "main;a 3\nmain;b 1\n"))
    page.url = pmudb.serve().url
    page.open("capture/1")
    assert self_shares(page) == {"a": "75.0%", "b": "25.0%"}

"""Finding a core or an event, and picking events."""
import json
import shlex

import pytest
from selenium.webdriver import Keys

from harness import wait_for


@pytest.mark.parametrize("typed", ["0x41d03", "41D03", "0x410fd034", "cortex a53", "rpi 3",
                                   "0xd03"])
def test_any_spelling_of_a_core_leads_to_its_page(page, typed):
    page.open("catalogue")
    page.driver.switch_to.active_element.send_keys(typed)
    page.expect("Cores and PMUs")
    wait_for(lambda: page.texts(".places a") == ["Cortex-A530x41d03"])
    page.driver.switch_to.active_element.send_keys(Keys.ENTER)
    page.expect("Cortex-A53", "h1")
    page.driver.back()
    page.expect("Cores and PMUs")
    assert page.one("input[name=q]").get_attribute("value") == typed


def test_search_follows_typing(page):
    page.open("catalogue")
    box = page.one("input[name=q]")
    box.send_keys("BR_MIS_PRED")
    page.expect("BR_MIS_PRED", "tbody tr:first-child")
    box.send_keys(Keys.CONTROL, 'a', Keys.NULL, '"zzzz')
    page.expect("No core or event matches")


def test_a_miss_lists_no_events_and_says_how_to_find_an_id(page):
    page.open("catalogue")
    page.one("input[name=q]").send_keys("Graviton 1 cache")
    page.expect("Graviton 1 cache")
    page.expect("pmudb host")
    assert page.texts("tbody tr") == []


def test_ticked_events_give_a_record_line_and_a_configuration(page, pmudb):
    page.open("core/0x41d03")
    for name in ("CPU_CYCLES", "INST_RETIRED", "L1D_CACHE"):
        page.one(f"input[value={name}]").send_keys(Keys.SPACE)
        page.expect(name, ".picker")
    page.expect("2 of 6 counters")
    assert shlex.split(page.one(".picker code").text) == [
        "pmudb", "record", "-e", "CPU_CYCLES,INST_RETIRED,L1D_CACHE"]

    page.click("configuration.xml")
    xml = page.downloaded("configuration.xml")
    assert xml == pmudb.run("config", "make", "--cpuid", "0x41d03", "-e",
                            "CPU_CYCLES,INST_RETIRED,L1D_CACHE").stdout
    page.open(page.address)
    assert len(page.all("input:checked")) == 3


def test_too_many_events_are_flagged(page):
    page.open("core/cortex-a5?e=INST_RETIRED&e=L1D_CACHE&e=L1D_CACHE_REFILL")
    page.expect("3 of 2 counters")
    assert not page.one(".picker .row button").is_enabled()


def test_a_filter_and_a_second_core(page):
    page.open("core/0x41d03?filter=0x10")
    assert page.texts("td.mnemonic") == ["BR_MIS_PRED"]
    page.click("Compare with…")
    page.choose("b", "0x41d05")
    page.expect("INST_SPEC")


def test_an_x86_core_has_its_metrics_and_long_names_fit(page, pmudb):
    pmudb.write("tree/x86/mapfile.csv", "Family-model,Version,Filename,EventType\n"
                "GenuineIntel-6-(4E|5E),v1,acmelake,core\n")
    pmudb.write("tree/x86/acmelake/cache.json", json.dumps([
        {"EventName": "long." + "name_" * 20, "EventCode": "0x24", "BriefDescription": "Misses"}]))
    pmudb.run("import", "tree")
    page.url = pmudb.serve().url
    page.open("catalogue")
    page.click("acmelake")
    page.expect("Metrics (")
    assert page.driver.execute_script(
        "return arguments[0].scrollWidth - arguments[0].clientWidth", page.one(".table")) == 0
    page.click("Compare with…")
    page.choose("b", "0x41d03")
    page.expect("only in acmelake")

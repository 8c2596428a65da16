"""Finding a core or an event, and picking events."""
import json
import shlex

import pytest
from selenium.webdriver import Keys

from harness import wait_for
from sampler.board import Board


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


def test_a_miss_has_the_services_note_and_near_matches(page):
    page.open("catalogue?q=cortex-a35x")
    page.expect("pmudb host")
    page.expect("no event has all of the words", ".note")
    page.click("Cortex-A35 (0x41d04)")
    wait_for(lambda: page.texts(".places a") == ["Cortex-A350x41d04"])


def test_enter_acts_on_what_is_typed(page):
    page.open("catalogue?q=cortex-a7")
    page.one("input[name=q]").send_keys(Keys.END, "2", Keys.ENTER)
    page.expect("Cortex-A72", "h1")


def test_this_machine_is_offered_with_the_kernels_events(page):
    page.open("catalogue")
    page.one(".places a[href='#/core/host']").click()
    for name in ("page-faults", "Linux_meminfo_memfree"):
        page.one(f"input[value={name}]").send_keys(Keys.SPACE)
    page.expect("pmudb record -e page-faults,Linux_meminfo_memfree", ".picker")


@pytest.mark.parametrize("core, metric", [("cortex-a53", "caches"), ("skylakex", "ipc"),
                                          ("neoverse-n1", "ipc")])
def test_the_meter_is_the_plans(page, service, core, metric):
    (load,) = service.get(f"cpuids/{core}/plan", metric=metric)["counters"]
    page.open(f"core/{core}?M={metric}&filter=0x11")
    page.expect(f"{load['needed']} of {load['general']} counters", ".picker")


def test_uncore_events_and_options_give_a_line_that_record_takes(page, pmudb):
    board = Board(pmudb, [0x410fd034])
    board.device("CCI_400_r1", {"event": "config:0-4", "source": "config:5-7"}, cpumask="0")
    board.device("arm_dsu_0", {"event": "config:0-31"}, cpumask="0")
    for address, opened in [("CCI_400_r1?filter=0x61", (8, 0x61, "0")),
                            ("arm_dsu_%25d?filter=0x19", (9, 0x19, "0"))]:
        page.open(f"pmu/{address}")
        page.all("tbody input")[3 if "CCI" in address else 0].send_keys(Keys.SPACE)
        page.expect("1 event, for ", ".picker")
        assert board.opens(*shlex.split(page.one(".picker code").text)[2:]) == [opened]


def test_uncore_ticks_are_set_beside_the_pmus_counters(page):
    page.open("pmu/CCI_400_r1?filter=0x61")
    for box in page.all("tbody input")[:2]:
        box.send_keys(Keys.SPACE)
    page.expect("2 events, for 4 counters and a cycle counter", ".picker")


def test_back_keeps_the_ticks(page):
    page.open("core/0x41d03")
    page.choose("show", "metrics")
    page.one("input[value=ipc]").send_keys(Keys.SPACE)
    page.expect("-M ipc", ".picker")
    page.driver.back()
    page.one("input[value=L1D_CACHE]").send_keys(Keys.SPACE)
    page.expect("-e L1D_CACHE -M ipc", ".picker")


def test_on_a_phone_the_picker_covers_no_focused_box(page):
    page.emulate(width=360, height=640)
    page.open("core/0x41d03?e=INST_RETIRED")
    box = page.all("tbody input")[0]
    for _ in range(8):
        box.send_keys(Keys.TAB)
        box = page.driver.switch_to.active_element
        assert page.driver.execute_script("""const {x, y} = arguments[0].getBoundingClientRect();
            return document.elementFromPoint(x + 5, y + 5)""", box) == box


def test_a_menu_that_leads_to_nothing_is_still_there(page):
    page.open("core/0x99001")
    page.choose("catalog", "builtin")
    page.expect("0x99001", ".error")
    page.choose("catalog", "")
    page.expect("1 event")
    assert all("404" in message for message in page.console())


def test_a_diff_starts_again_when_a_side_changes(page):
    page.open("diff?a=0x41d03&b=0x41d05&offset=300&only=added")
    page.choose("b", "0x41d08")
    assert page.asked("offset", "only") == {}


def test_a_search_link_keeps_config1(page):
    page.open("catalogue?q=FRONTEND_RETIRED.ANY_DSB_MISS")
    page.one("tbody .where a").click()
    page.expect("Your selection")
    assert page.texts("td.mnemonic") == ["FRONTEND_RETIRED.ANY_DSB_MISS"]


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
    assert not page.all(".picker .actions button")[1].is_enabled()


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

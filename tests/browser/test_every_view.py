"""What holds for every view. With SCREENSHOTS=FOLDER it also saves a picture of each."""
import urllib.parse

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import wait_for
from page import HOSTILE, PATIENT

NAME = urllib.parse.quote(HOSTILE, safe="")
VIEWS = {
    "catalogue": ("catalogue", "Cortex-A53"),
    "search": ("catalogue?q=l1d+refill", "L1D_CACHE_REFILL"),
    "core": ("core/0x41d03?e=INST_RETIRED&e=CPU_CYCLES", "1 of 6 counters"),
    "host": ("core/host?e=page-faults", "pmudb record -e page-faults"),
    "metrics": ("core/neoverse-v2?show=metrics&M=ipc", "frontend_bound"),
    "uncore": ("pmu/CCI_400_r1", "S3 0x60"),
    "diff": ("diff?a=0x41d03&b=0x41d05", "only in Cortex-A55"),
    "captures": ("captures", "25 captures"),
    "capture": ("capture/before", "coverage down to"),
    "per-cpu": ("capture/before?by=cpu&from=15&to=50", "cpu1"),
    "heat-map": ("capture/many?by=cpu", "instructions"),
    "compare": ("compare?a=1&b=2", "+50.0%"),
    "profile": ("capture/stacks", "vfs_write"),
    "profile-change": ("compare?a=stacks&b=stacks-later", "Self change"),
    "runs": ("compare?a=real@commit=c2&b=real@commit=c3", "higher, beyond the noise"),
    "history": ("history/real?chart=page-faults", "changed, +99.0%"),
    "timeline": ("timeline/machine", "Processes"),
    "sql": ("sql?q=SELECT+*+FROM+totals", "instructions"),
    "api": ("api?route=queryCapture", "curl"),
    "missing": ("nowhere", "no such page"),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_opens_from_its_address_and_fits_the_screen(page, name):
    address, words = VIEWS[name]
    page.open(address)
    for theme, width in [("light", 1280), ("dark", 1280), ("dark", 360), ("light", 360)]:
        page.emulate(width=width, theme=theme)
        page.one(f"html[data-theme={theme}]")
        page.settle()
        page.expect(words)
        page.shot(f"{name}-{theme}-{width}")
        assert page.all(".error") == []
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("address", [
    "catalogue", "catalogue?q=onerror", "core/0x99001", f"diff?of=catalogs&a={NAME}&b=builtin",
    "diff?a=0x99001&b=0x41d03", "captures", "capture/4", "capture/4?by=cpu", "capture/4?by=heat",
    "compare?a=4&b=4", "capture/stacks", f"timeline/{NAME}",
    "sql?q=SELECT+name+FROM+captures",
])
def test_names_that_hold_html_stay_text(page, address):
    page.open(address)
    page.expect(HOSTILE)
    for stage in page.all(".stage"):
        ActionChains(page.driver).move_to_element(stage).perform()
    assert page.all("#hostile, main img") == []


def test_the_theme_can_be_switched_and_is_remembered(page):
    page.open("captures")
    light = page.one("body").value_of_css_property("background-color")
    page.click("Dark")
    page.open("sql")
    assert page.one("body").value_of_css_property("background-color") != light


def test_the_keyboard_reaches_a_capture(page):
    page.open("captures?q=many")
    for _ in range(30):
        ActionChains(page.driver).send_keys(Keys.TAB).perform()
        if page.driver.switch_to.active_element.text == "many":
            break
    ActionChains(page.driver).send_keys(Keys.ENTER).perform()
    wait_for(lambda: page.address == "capture/3")


def test_a_failure_is_explained(page):
    page.open("core/cortex-a35x")
    page.expect("Did you mean Cortex-A35", ".error")
    page.open("nowhere")  # or the refusal of its other request could come later
    assert {"404" in message for message in page.console()} == {True}


def test_an_empty_database_says_how_to_record(page, pmudb):
    page.url = pmudb.serve().url
    page.open("")
    page.expect("What can it count?")
    page.click("Captures")
    page.expect("pmudb record --duration")


def test_the_token_is_asked_for(page, pmudb):
    token = pmudb.write("token", "open-sesame-open-sesame")
    page.url = pmudb.serve(*PATIENT, "--token-file", token).url
    page.open("sql?q=SELECT+1")
    page.expect("needs a token")
    assert len(page.all("input[type=password]")) == 1
    page.one("input[type=password]").send_keys("guess", Keys.ENTER)
    page.expect("That token is wrong")
    page.one("input[type=password]").send_keys("open-sesame-open-sesame", Keys.ENTER)
    page.expect("1 row")
    page.open("api?route=listCatalogs")
    page.expect("Set TOKEN in your shell")
    page.click("openapi.json")
    assert '"openapi"' in page.downloaded("openapi.json")
    assert {"401" in message for message in page.console()} == {True}


def test_another_origin_can_call_the_api_only_when_allowed(page, pmudb):
    closed, shared = pmudb.serve(), pmudb.serve(*PATIENT, "--allow-origin", page.url)
    post = """const [url, done] = arguments;
        fetch(url + "/api/v1/sql", {method: "POST", body: '{"q": "SELECT 7"}',
                                    headers: {"Content-Type": "application/json"}})
          .then((reply) => reply.json()).then((body) => done(body.rows), () => done("refused"));"""
    page.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
    try:
        page.open("captures")
        assert page.driver.execute_async_script(post, shared.url) == [[7]]
        assert page.driver.execute_async_script(post, closed.url) == "refused"
    finally:
        page.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": False})
    assert "CORS" in page.console()[0]
    page.open("captures")

"""The dashboard in headless Chromium."""
import contextlib
import json
import os
import pathlib
import shlex
import subprocess
import urllib.parse

from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import TIMEOUT, need_program, wait_for

HOSTILE = '<img src=x onerror=alert(1)><u id="hostile">&amp;</u>'
# For a service that is given SQL: a loaded machine can pass the usual limits.
PATIENT = ("--sql-timeout", "2m", "--query-timeout", "2m")
FLAGS = ["--headless=new", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

# A new address reaches the page some time after it shows in `location`.
TRACK_ADDRESS = """
window.handledAddress = location.href;
addEventListener("hashchange", () => (window.handledAddress = location.href));
const replaceState = history.replaceState.bind(history);
history.replaceState = (...args) => {
  replaceState(...args);
  window.handledAddress = location.href;
};
"""
# Two frames let a panel notice that it is in sight. Those out of sight never load.
SETTLED = """
const done = arguments[0];
requestAnimationFrame(() => requestAnimationFrame(() => done(
  window.handledAddress === location.href && !!document.querySelector("main > *")
  && ![...document.querySelectorAll("[aria-busy]")].some(
    (part) => part.getBoundingClientRect().top < innerHeight
      && part.getBoundingClientRect().bottom >= 0))));
"""


def start_browser(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM") or need_program("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(need_program("chromedriver")), options=options)
    driver.set_script_timeout(TIMEOUT)
    driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": TRACK_ADDRESS})
    return driver


def curl(*args):
    return json.loads(subprocess.run([need_program("curl"), "-fsS", "--noproxy", "*", *args],
                                     check=True, capture_output=True, timeout=TIMEOUT).stdout)


class Page:
    def __init__(self, driver, url, downloads):
        self.driver, self.url, self.downloads = driver, url, pathlib.Path(downloads)

    def emulate(self, width=1280, height=900, theme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})

    def open(self, address):
        """Loads an address afresh, as when a link is shared."""
        self.driver.get("about:blank")
        self.driver.get(f"{self.url}/#/{address}")
        self.settle()

    def settle(self):
        wait_for(lambda: self.driver.execute_async_script(SETTLED), "the view to load")

    @property
    def address(self):
        return self.driver.current_url.split("#/")[1]

    def asked(self, *names):
        """The values of those names that the address holds."""
        pairs = urllib.parse.parse_qsl(self.address.partition("?")[2])
        return {name: value for name, value in pairs if name in names}

    @property
    def range(self):
        return {name: float(value) for name, value in self.asked("from", "to").items()}

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector)

    def expect(self, words, selector="main"):
        wait_for(lambda: any(words in text for text in self.texts(selector)), repr(words))

    def until(self, read, wanted):
        """Waits for read() to give that, as after a key or on a page that follows a recording."""
        with contextlib.suppress(AssertionError):
            return wait_for(lambda: read() == wanted)
        assert read() == wanted

    def click(self, text):
        path = f'//*[self::a or self::button][normalize-space()="{text}" or @aria-label="{text}"]'
        wait_for(lambda: self._click(path), text)
        self.settle()

    def _click(self, path):
        """A part that follows a recording may be replaced between finding and clicking."""
        with contextlib.suppress(NoSuchElementException, StaleElementReferenceException):
            target = self.driver.find_element(By.XPATH, path)
            self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
            target.click()
            return True
        return False

    def choose(self, name, value):
        self.one(f'select[name="{name}"] option[value="{value}"]').click()
        self.settle()

    def tick(self, selector):
        self.one(selector).send_keys(Keys.SPACE)
        self.settle()

    def panel(self, title):
        titles = wait_for(lambda: [text.lower() for text in self.texts(".panel h3")], "charts")
        return self.all(".panel")[[text.split(": ")[-1] for text in titles].index(title)]

    def stage(self, title):
        return self.panel(title).find_element(By.CSS_SELECTOR, ".stage")

    def point_at(self, title, share):
        """An action that moves to a share of the width of a chart's plot."""
        stage = self.stage(title)
        width = stage.size["width"]
        return ActionChains(self.driver, duration=0).move_to_element_with_offset(
            stage, round(74 + (width - 88) * share - width / 2), 0)

    def curl(self, title):
        """What a chart's curl line gives."""
        button = self.panel(title).find_element(By.CSS_SELECTOR, ".tools button")
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        self.settle()
        button.click()
        _, *args = shlex.split(self.panel(title).find_element(By.CSS_SELECTOR, "code").text)
        return curl(*args)

    def shot(self, name):
        """With SCREENSHOTS=FOLDER, saves a picture."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{name}.png")

    def downloaded(self, name):
        path = self.downloads / name
        wait_for(lambda: path.exists() and path.stat().st_size, name)
        text = path.read_text()
        path.unlink()
        return text

    def requests(self, part=""):
        """The addresses that the page has fetched."""
        names = self.driver.execute_script(
            "return performance.getEntriesByType('resource').map((entry) => entry.name)")
        return [name for name in names if part in name]

    def console(self):
        """Warnings and errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("WARNING", "SEVERE")]

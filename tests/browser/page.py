"""The dashboard in headless Chromium."""
import os
import pathlib

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import need_program, wait_for

HOSTILE = '<img src=x onerror=alert(1)><u id="hostile">&amp;</u>'
FLAGS = ["--headless=new", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

# Two frames let a panel notice that it is in sight. Those out of sight never load.
SETTLED = """
const done = arguments[0];
requestAnimationFrame(() => requestAnimationFrame(() => done(
  !!document.querySelector("main > *") && ![...document.querySelectorAll("[aria-busy]")].some(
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
    return webdriver.Chrome(service=Service(need_program("chromedriver")), options=options)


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

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)", selector)

    def expect(self, words, selector="main"):
        wait_for(lambda: any(words in text for text in self.texts(selector)), repr(words), 30)

    def click(self, text):
        path = f'//*[self::a or self::button][normalize-space()="{text}" or @aria-label="{text}"]'
        wait_for(lambda: self.driver.find_elements(By.XPATH, path), text)[0].click()
        self.settle()

    def choose(self, name, value):
        self.one(f'select[name="{name}"] option[value="{value}"]').click()
        self.settle()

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

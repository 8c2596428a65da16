"""Opening and zooming the large capture in headless Chromium, by the page's own clock."""
import statistics

from figures import Figure
from measure import require
from page import Page, start_browser

ROUNDS = 5

# Presses a key, if one is given. Ends with the first frame after the last chart was drawn.
UNTIL_DRAWN = """
const [key, done] = arguments;
const started = key ? performance.now() : 0;
const answers = () => performance.getEntriesByType("resource").filter(
  (entry) => entry.name.includes("/query") && entry.startTime >= started).length;
const look = () => {
  const charts = document.querySelectorAll(".panel").length;
  if (charts && answers() >= charts && !document.querySelector("[aria-busy]"))
    setTimeout(() => done((performance.now() - started) / 1000));
  else requestAnimationFrame(look);
};
if (key) document.querySelector(".stage").dispatchEvent(new KeyboardEvent("keydown", { key }));
requestAnimationFrame(look);
"""


def open_and_zoom(page, address):
    page.driver.get("about:blank")
    page.driver.get(f"{page.url}/#/{address}")
    seconds = [page.driver.execute_async_script(UNTIL_DRAWN, key) for key in (None, "+")]
    require(len(page.all(".panel")) == 4 and "from=" in page.address and not page.all(".error"),
            f"four zoomed charts are not what {page.address} shows")
    return seconds


def measure(workspace):
    url = workspace.large.serve().url
    with start_browser(workspace.root) as driver:
        page = Page(driver, url, workspace.root)
        page.emulate(width=1600, height=1200)
        for view, address in (("combined", "capture/large"), ("per CPU", "capture/large?by=cpu")):
            opening, zooming = zip(*[open_and_zoom(page, address) for _ in range(ROUNDS)])
            yield Figure(f"The dashboard opens the large capture, {view}", "ms",
                         statistics.median(opening), limit=("under", 1))
            yield Figure(f"It zooms in, {view}", "ms", statistics.median(zooming),
                         limit=("under", 0.3))
        errors = page.console()
        require(not errors, f"the console has {errors}")

"""A build on a machine that has no dygraphs."""
import shutil
import subprocess

from harness import BINARY, ROOT, Pmudb
from page import Page


def test_it_builds_and_each_line_chart_says_what_is_missing(browser, tmp_path):
    build = tmp_path / "build"
    for folder in BINARY.parent.iterdir():  # so that only the embedded files are made again
        if (ROOT / folder.name).is_dir() and folder.name != "tests":
            shutil.copytree(folder, build / folder.name)
    made = subprocess.run(["make", "-C", ROOT, f"BUILD={build}", "DYGRAPHS=/nowhere",
                           f"IMAGE={BINARY.parent}/generated/new.db"],
                          capture_output=True, text=True)
    assert made.returncode == 0 and "no line charts" in made.stderr, made.stderr

    with Pmudb(tmp_path, build / "pmudb") as pmudb:
        pmudb.run("import", pmudb.write("a.csv", "time,counter,value\n1,cycles,5\n2,cycles,7\n"))
        page = Page(browser[0], pmudb.serve().url, browser[1])
        page.emulate()
        page.console()
        page.open("capture/1")
        page.expect("built without dygraphs", ".panel")
        page.shot("without-dygraphs")
        page.open("catalogue")
        page.expect("Cortex-A53")
        assert [line for line in page.console() if "vendor/dygraph.js" not in line] == []
        page.driver.get("about:blank")

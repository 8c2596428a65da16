"""The SQL editor and the page of routes."""
import shlex
import subprocess

from selenium.webdriver import Keys

from harness import need_program


def test_a_query_shows_exact_values_and_downloads(page):
    page.open("sql")
    page.one("textarea").send_keys("SELECT 9007199254740993 AS big, NULL AS none, '1' AS text",
                                   Keys.CONTROL, Keys.ENTER)
    page.expect("1 row")
    assert page.texts("tbody td") == ["9007199254740993", "NULL", "1"]
    page.click("Download CSV")
    assert page.downloaded("result.csv").splitlines() == ["big,none,text", "9007199254740993,,1"]


def test_a_wrong_statement_shows_the_reason(page):
    page.open("sql?q=SELECT+*+FROM+nothing_here")
    page.expect("no such table", ".error")
    assert len(page.console()) == 1


def test_a_draft_outlasts_an_example_another_page_and_a_reload(page):
    page.open("sql")
    page.one("textarea").send_keys("SELECT 'half done")
    page.click("What did this capture count?")
    page.expect("Each counter's total over all CPUs", ".explanation")
    page.click("API")
    page.driver.back()
    page.driver.refresh()
    page.click("SELECT 'half done")
    assert page.one("textarea").get_attribute("value") == "SELECT 'half done"


def test_a_running_statement_says_so_and_can_be_stopped(page):
    page.open("sql")
    page.one("textarea").send_keys(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n",
        Keys.CONTROL, Keys.ENTER)
    page.expect("Running…", "[role=status]")
    page.click("Stop")
    page.expect("Stopped.")


def test_a_write_is_told_that_sql_is_read_only(page):
    page.open("sql?q=DELETE+FROM+captures")
    page.expect("read-only", ".error")
    assert len(page.console()) == 1


def test_every_example_runs_and_the_views_are_listed(page):
    page.open("sql")
    assert "samples" in page.texts("aside summary")
    examples = page.all(".examples a")
    assert len(examples) >= 12
    for example in examples:
        example.click()
        page.settle()
        page.expect(" row", "[role=status]")


def test_the_page_of_routes_has_curl_lines_that_work(page, service):
    page.open("api")
    assert page.texts(".route summary code") == list(service.get("openapi.json")["paths"])
    for code in page.all(".route .command code"):
        _, *args = shlex.split(code.get_attribute("textContent"))
        subprocess.run([need_program("curl"), "-fsS", "--noproxy", "*", *args], check=True,
                       capture_output=True, timeout=60)

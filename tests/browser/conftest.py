"""A browser, and a service with catalogues and captures that exercise every view."""
import math
from xml.sax.saxutils import quoteattr

import pytest

from harness import Pmudb
from page import HOSTILE, Page, start_browser


def hostile_catalog(pmudb):
    text = quoteattr(HOSTILE)
    pmudb.write("hostile/pmus.xml", f'<pmus version="2"><pmu id="Acme" cpuid="0x99001" '
                f'core_name={text} pmnc_counters="2"/></pmus>')
    pmudb.write("hostile/events-acme.xml", f"""<counter_set name="Acme_cnt" count="2"/>
        <category name={text} counter_set="Acme_cnt">
          <option_set name="o">
            <option event_delta="0x100" name={text} description={text}/></option_set>
          <event event="0x01" option_set="o" title={text} name={text} description={text}/>
        </category>""")
    pmudb.run("import", "--name", HOSTILE, "hostile")


def wave_capture(pmudb, name, cpus, scale):
    """60 s. Nothing is measured from 20 to 25 s, and half of `cycles` from 40 to 45 s."""
    rows = ["time,counter,cpu,value,kind,unit,coverage"]
    for tick in range(1, 601):
        for cpu in range(cpus):
            level = round(scale * (2 + math.sin(tick / 30 + cpu / 5))) * 1000
            gap = 200 < tick <= 250
            coverage = 0 if gap else 0.5 if 400 < tick <= 450 else 1
            rows.append(f"{tick / 10},cycles,{cpu},{'' if gap else level},delta,,{coverage}")
            rows.append(f"{tick / 10},instructions,{cpu},{level * 2},delta,,1")
        rows.append(f"{tick / 10},memory,,{2**30},gauge,B,1")
    pmudb.run("import", "--name", name, pmudb.write("wave.csv", "\n".join(rows)))


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with Pmudb(tmp_path_factory.mktemp("served")) as pmudb:
        hostile_catalog(pmudb)
        wave_capture(pmudb, "before", 2, 100)
        wave_capture(pmudb, "after", 2, 150)
        wave_capture(pmudb, "many", 32, 100)
        pmudb.run("mark", "before", "warm", "--at", "10")
        pmudb.run("mark", "before", "cool", "--at", "30")
        cell = '"' + HOSTILE.replace('"', '""') + '"'
        rows = "".join(f"{t},{cell},{cpu},{t},{cell},{cell}\n" for t in (1, 2, 3) for cpu in (0, 1))
        pmudb.run("import", "--name", HOSTILE,
                  pmudb.write("odd.csv", "time,counter,cpu,value,device,unit\n" + rows))
        pmudb.run("mark", "4", HOSTILE, "--at", "2")
        pmudb.run("record", "--name", "machine", "--tasks", "--", "true")
        yield pmudb.serve()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start_browser(downloads) as driver:
        yield driver, downloads


@pytest.fixture
def page(browser, service, pmudb):
    """Fails its test on a console error that the test has not taken, or a foreign request.

    It takes `pmudb` so that it is left before that fixture's services stop."""
    page = Page(browser[0], service.url, browser[1])
    page.emulate()
    page.console()
    yield page
    foreign = [name for name in page.requests() if not name.startswith(page.url)]
    problems = page.console()
    page.driver.execute_script("localStorage.clear(); sessionStorage.clear()")
    page.driver.get("about:blank")
    assert (problems, foreign) == ([], [])

"""A browser, and a service with catalogues and captures that exercise every view."""
import math
from xml.sax.saxutils import quoteattr

import pytest

from harness import Pmudb
from page import HOSTILE, PATIENT, Page, start_browser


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


def perf_script(pmudb, name, parse_share):
    """10 s of a server that parses and then sorts, beside a logger in the kernel."""
    hits = []
    for i in range(1000):
        leaf = "parse" if i < 1000 * parse_share else "sort"
        task, frames = "server 10/10", [(leaf, "/bin/app"), ("work", "/bin/app")]
        if i % 5 == 0:
            task, frames = "logger 20/20", [("vfs_write", "[kernel.kallsyms]"), (HOSTILE, "/l.so")]
        lines = [f"\t  4000 {function}+0x10 ({module})\n"
                 for function, module in frames + [("main", "/bin/app")]]
        hits.append(f"{task} [000] {100 + i / 100:.6f}: 1000 cycles:\n" + "".join(lines))
    pmudb.run("import", "--name", name, pmudb.write("perf.txt", "\n".join(hits)))


def benchmark(pmudb):
    """Three runs at each of six commits. The fourth commit doubles the faults."""
    for commit in range(6):
        for run in range(3):
            faults = (2000 if commit >= 3 else 1000) + 10 * run
            pmudb.run("import", "--name", "real", "--label", f"commit=c{commit}",
                      pmudb.write("run.csv", f"time,counter,value\n1,page-faults,{faults}\n"))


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
        perf_script(pmudb, "stacks", 0.5)
        perf_script(pmudb, "stacks-later", 0.75)
        benchmark(pmudb)
        pmudb.run("record", "--name", "machine", "--tasks", "--profile", "--",
                  "sh", "-c", "head -c 20M /dev/urandom | sha256sum")
        yield pmudb.serve(*PATIENT)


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

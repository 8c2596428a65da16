"""The README's examples run, and the manual's links lead somewhere."""
import os
import re
import subprocess

import pytest

from harness import BINARY, ROOT, need_program, wait_for
from machine import need_counting

PAGES = [ROOT / "README.md", ROOT / "catalog/data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_readme_examples_run(pmudb):
    need_program("curl")
    need_counting()
    service = pmudb.serve("--record")
    wait_for(lambda: service.get("captures/1")["ticks"])
    (pmudb.folder / "build").symlink_to(BINARY.parent)
    printed = []
    for line in re.findall(r"^\$ (.*)", (ROOT / "README.md").read_text(), re.M):
        result = subprocess.run(line.replace("http://127.0.0.1:8417", service.url), shell=True,
                                cwd=pmudb.folder, capture_output=True, text=True, timeout=120,
                                env={**os.environ, "PMUDB_DB": "", "no_proxy": "*"})
        assert result.returncode == 0, (line, result.stderr)
        printed.append(result.stdout)
    assert '"mnemonic":"INST_RETIRED"' in printed[0]
    assert re.search(r"^page-faults\|[1-9]\d*\|$", printed[2], re.M)
    assert (pmudb.folder / "listing.csv").read_text().startswith("time,counter,cpu,value")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = []
    for target in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        if not linked.exists() or (anchor and anchor not in anchors(linked)):
            broken.append(target)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []

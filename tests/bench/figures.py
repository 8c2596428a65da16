"""A figure beside its peer's and its target, and the table of them in docs/performance.md."""
import dataclasses
import operator
import os
import platform
import re
import textwrap

from harness import ROOT
from measure import run

PAGE = ROOT / "docs" / "performance.md"
BEGIN, END = "<!-- figures -->\n", "<!-- end of figures -->\n"
HEADER = "| Work | pmudb | Beside | Ratio | Target |\n|---|--:|---|--:|---|\n"
SCALES = {"ms": 1e3, "MB": 1e-6, "%": 100, "% of a CPU": 100}
RELATIONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}
SIGNS = {"at most": "≤", "at least": "≥", "under": "<"}


def digits(value):
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def quantity(value, unit):
    return digits(value * SCALES.get(unit, 1)) + ("" if unit[0] == "%" else " ") + unit


@dataclasses.dataclass
class Figure:
    """Values are in seconds, bytes or shares. A target is (relation, bound), or None."""
    work: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float = None
    ratio: tuple = None
    limit: tuple = None

    @property
    def result(self):
        if not self.ratio and not self.limit:
            return ""
        relation, bound = self.ratio or self.limit
        value = self.ours / self.theirs if self.ratio else self.ours
        return "met" if RELATIONS[relation](value, bound) else "missed"

    @property
    def target(self):
        if not self.result:
            return ""
        relation, bound = self.ratio or self.limit
        text = SIGNS[relation] + (f"{bound}x" if self.ratio else quantity(bound, self.unit))
        return text if self.result == "met" else f"{text}, **missed**"

    def __str__(self):
        beside = [f"{self.peer}: {quantity(self.theirs, self.unit)}",
                  f"{digits(self.ours / self.theirs)}x" if self.theirs else ""
                  ] if self.peer else ["", ""]
        cells = [self.work, quantity(self.ours, self.unit), *beside, self.target]
        return "| " + " | ".join(cells) + " |"


def describe_machine(load):
    model = re.search(r"Model name:\s*(.*)", run("env", "LC_ALL=C", "lscpu").output)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    kernel = re.match(r"\d+\.\d+", platform.release())[0]
    return textwrap.fill(
        f"Measured on {os.cpu_count()} CPUs ({model[1] if model else platform.machine()}) with "
        f"{memory / 2**30:.0f} GB, under {system}, Linux {kernel} and SQLite "
        f"{run('sqlite3', '--version').output.split()[0]}. The load average was {load:.2f} "
        "before the run.", 100) + "\n"


def write_page(machine, figures):
    before, _, rest = PAGE.read_text("utf-8").partition(BEGIN)
    rows = "".join(f"{figure}\n" for figure in figures)
    PAGE.write_text(f"{before}{BEGIN}{machine}\n{HEADER}{rows}\n{END}{rest.partition(END)[2]}",
                    "utf-8")

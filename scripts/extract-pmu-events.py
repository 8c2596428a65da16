#!/usr/bin/python3
"""Writes the tree-*.txt files of catalog/data from Linux's tools/perf/pmu-events/arch.

pmudb's own importer reads the tree, so the built-in codes are those of an import. Only names and
numbers are taken: the words are in catalog/data/words.
"""
import argparse
import collections
import contextlib
import dataclasses
import itertools
import json
import pathlib
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
from typing import Callable, Iterable, Iterator, NamedTuple, Optional

ROOT = pathlib.Path(__file__).resolve().parent.parent
HEADING = "# Written by scripts/extract-pmu-events.py from Linux's pmu-events. Do not edit.\n"
TABLES = {"x86": "intel", "arm64": "arm64", "powerpc": "power", "riscv": "riscv"}
KEPT_ATTRIBUTES = ("Counter", "Deprecated")
CPU_CYCLES = 0x11
# For an Arm folder that lists no architectural events: those of the set `Other`.
ARCHITECTURAL = range(0x1e)
DEFAULTS = (0x08, 0x03, 0x04, 0x10)
# General counters, where the events do not say which they may use.
COUNTERS = {"amd": 6, "power": 4}
KINDS = {"cpu_core": "P-core", "cpu_atom": "E-core", "cpu_lowpower": "low-power E-core"}
# By folder, or by a map row that is another core. Any other folder is called by its own name.
NAMES = {
    "alderlake": "Alder Lake/Raptor Lake", "alderlaken": "Alder Lake-N",
    "arrowlake": "Arrow Lake",
    "bonnell": "Bonnell", "broadwell": "Broadwell", "broadwellde": "Broadwell-DE",
    "broadwellx": "Broadwell-EP", "cascadelakex": "Cascade Lake",
    "clearwaterforest": "Clearwater Forest", "elkhartlake": "Elkhart Lake",
    "emeraldrapids": "Emerald Rapids", "goldmont": "Goldmont", "goldmontplus": "Goldmont Plus",
    "grandridge": "Grand Ridge", "graniterapids": "Granite Rapids", "haswell": "Haswell",
    "haswellx": "Haswell-EP", "icelake": "Ice Lake", "icelakex": "Ice Lake-SP",
    "ivybridge": "Ivy Bridge", "ivytown": "Ivy Bridge-EP", "jaketown": "Sandy Bridge-EP",
    "knightslanding": "Knights Landing", "lunarlake": "Lunar Lake", "meteorlake": "Meteor Lake",
    "nehalemep": "Nehalem", "nehalemex": "Nehalem-EX", "novalake": "Nova Lake",
    "pantherlake": "Panther Lake", "rocketlake": "Rocket Lake", "sandybridge": "Sandy Bridge",
    "sapphirerapids": "Sapphire Rapids", "sierraforest": "Sierra Forest",
    "silvermont": "Silvermont", "skylake": "Skylake", "skylakex": "Skylake-SP",
    "snowridgex": "Snow Ridge", "tigerlake": "Tiger Lake", "westmereep-dp": "Westmere-EP",
    "westmereep-sp": "Westmere", "westmereex": "Westmere-EX",
    "amdzen1": "Zen 1", "amdzen2": "Zen 2", "amdzen3": "Zen 3", "amdzen4": "Zen 4",
    "amdzen5": "Zen 5", "amdzen6": "Zen 6",
    "a64fx": "A64FX", "ampereone": "AmpereOne", "ampereonex": "Ampere-1a",
    "hip08": "TaiShan v110", "monaka": "MONAKA", "t410": "Olympus", "thunderx2": "ThunderX2",
    "compat": "POWER in compatibility mode", "power8": "POWER8", "power9": "POWER9",
    "power10": "POWER10", "0x0082[[:xdigit:]]{4}": "Power11",
    "ax45": "Andes AX45", "bullet": "SiFive Bullet", "bullet-07": "SiFive Bullet 07",
    "bullet-0d": "SiFive Bullet 0d", "c900-legacy": "T-Head C900", "cva6": "CVA6",
    "dubhe-80": "StarFive Dubhe-80", "p550": "SiFive P550", "p650": "SiFive P650",
}


class Event(NamedTuple):
    """Its fields as a row spells them, so that models with equal events share the row."""
    title: str
    mnemonic: str
    code: str
    terms: str
    config1: str
    attributes: tuple[tuple[str, str], ...]

    def row(self, number: int) -> str:
        fields = [self.mnemonic, self.code, self.terms, self.config1,
                  *(f"{name}={value}" for name, value in self.attributes)]
        while fields[-1] == "-":
            fields.pop()
        return f"row {number} | " + " | ".join(fields)


@dataclasses.dataclass
class Model:
    """A folder of the tree, or one kind of core in a hybrid's."""
    id: str
    name: str
    table: str
    events: set[Event]
    folder: str = ""
    cpuids: list[str] = dataclasses.field(default_factory=list)
    common: set[int] = dataclasses.field(default_factory=set)
    has_more: bool = False
    general: Optional[int] = None
    fixed: int = 0


def code_text(code: Optional[int]) -> str:
    return "-" if code is None else f"0x{code % 2**64:02x}"


def read_events(db: sqlite3.Connection, stem: str) -> tuple[set[Event], bool]:
    """The set's events, and whether an off-core response matrix was left out of them."""
    events, has_matrix = set(), False
    for title, mnemonic, code, terms, config1, attributes in db.execute(
            "SELECT title, mnemonic, code, terms, config1, attributes FROM events"
            " WHERE catalog = 'tree' AND counter_set = ? || '_cnt'", [stem]):
        if "offcore_rsp" in (terms or ""):
            has_matrix = True
            continue
        given = json.loads(attributes or "{}")
        kept = tuple((name, given[name]) for name in KEPT_ATTRIBUTES if name in given)
        events.add(Event(title, mnemonic, code_text(code), terms or "-", code_text(config1), kept))
    return events, has_matrix


def read_model(db: sqlite3.Connection, id: str, stem: str, cpuids: list[str]) -> list[Model]:
    """The model, then its kinds of core."""
    folder = stem.removeprefix("linux:")
    table = "amd" if id.startswith("amd") else TABLES[folder.partition("/")[0]]
    events, has_matrix = read_events(db, stem)
    models = [Model(id, NAMES.get(id, id), table, events, folder, cpuids, has_more=has_matrix)]
    for unit, unit_stem, device in db.execute(
            "SELECT name, counter_set, device FROM pmu WHERE parent = ? ORDER BY name", [stem]):
        events, has_matrix = read_events(db, unit_stem)
        models[0].has_more |= has_matrix or (bool(events) and device not in KINDS)
        if device in KINDS:
            models.append(Model(unit, f"{models[0].name} {KINDS[device]}", table, events))
    return models


def written_codes(db: sqlite3.Connection, cpuid: str) -> set[str]:
    """The codes that the files which this script does not write give an Arm core."""
    return {code_text(code) for code, in db.execute(
        "SELECT e.code FROM pmus p JOIN events e"
        " ON e.catalog = p.catalog AND e.counter_set = p.counter_set || '_cnt'"
        " WHERE p.catalog = 'builtin' AND p.cpuid = ? AND p.file NOT GLOB '*/tree-*'", [cpuid])}


def leave_out_written(db: sqlite3.Connection, model: Model) -> None:
    """Takes out the cpuids that those files have, and the events of the table `common`."""
    for cpuid in list(model.cpuids):
        if codes := written_codes(db, cpuid):
            model.cpuids.remove(cpuid)
            if lacking := sorted({event.code for event in model.events} - codes):
                print(f"add to the set of {cpuid} in catalog/data/pmus:", *lacking, file=sys.stderr)
    common = {(code_text(code), mnemonic) for code, mnemonic in db.execute(
        "SELECT code, mnemonic FROM events WHERE category = 'Common Arm events'")}
    shared = {event for event in model.events if (event.code, event.mnemonic) in common}
    model.events -= shared
    model.common = {int(event.code, 16) for event in shared}
    if CPU_CYCLES not in model.common:
        model.common |= set(ARCHITECTURAL)


def count_counters(model: Model) -> None:
    """By those that the events name, since counter.json is often absent or wrong.

    An event then keeps its Counter only if it cannot use every general one.
    """
    named = {dict(event.attributes).get("Counter") for event in model.events} - {None}
    fixed = {text for text in named if text.startswith("Fixed")}
    general = {int(number) for text in named - fixed for number in text.split(",")}
    model.general = max(general) + 1 if general else COUNTERS.get(model.table)
    model.fixed = len(fixed)
    free = ("Counter", ",".join(map(str, sorted(general))))
    model.events = {event._replace(attributes=tuple(a for a in event.attributes if a != free))
                    for event in model.events}


def read_models(db: sqlite3.Connection) -> Iterator[Model]:
    """In the map files' order, since the first pattern that matches counts."""
    cpuids = collections.defaultdict(list)
    for id, stem, cpuid in db.execute(
            "SELECT p.name, p.counter_set, i.cpuid FROM pmu_cpuid i JOIN pmu p ON p.id = i.pmu"
            " JOIN catalog c ON c.id = p.catalog WHERE c.name = 'tree' ORDER BY i.id"):
        if stem.removeprefix("linux:").partition("/")[0] in TABLES:
            cpuids[id, stem].append(cpuid)
    for (id, stem), ids in cpuids.items():
        models = read_model(db, id, stem, ids)
        if models[0].table == "arm64":
            leave_out_written(db, models[0])
        for model in models if models[0].cpuids else []:
            count_counters(model)
            yield model


def range_lines(start: str, numbers: Iterable[int], spell: Callable[[int], str]) -> list[str]:
    words = []
    for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = [spell(number) for _, number in run]
        words.append(f"{first}-{rest[-1]}" if rest else first)
    return textwrap.wrap(" ".join(words), 100, initial_indent=start, subsequent_indent=start,
                         break_on_hyphens=False)


def model_lines(model: Model, numbers: dict[Event, int]) -> list[str]:
    attributes = [f"CountersNumFixed={model.fixed}"] * bool(model.fixed)
    attributes += [f"more_in_linux={model.folder}"] * model.has_more
    keyword = "pmu" if model.common else "model" if model.cpuids else "kind"
    lines = ["", f"set {model.id} | {model.name} | {model.general or '-'}"]
    for name, ids in itertools.groupby(model.cpuids or [""], lambda id: NAMES.get(id, model.name)):
        fields = [model.id, name, " ".join(ids), " ".join(attributes)]
        lines.append(f"{keyword} " + " | ".join(filter(None, fields)))
    if model.common:
        lines.append(f"cycles common | {code_text(CPU_CYCLES)}")
        lines += range_lines("use common | ", model.common - {CPU_CYCLES}, code_text)
        lines.append("default " + " ".join(code_text(c) for c in DEFAULTS if c in model.common))
    return lines + range_lines(f"rows {model.table} | ", map(numbers.get, model.events), str)


def write_table(data: pathlib.Path, table: str, models: list[Model]) -> None:
    events = sorted({event for model in models for event in model.events})
    numbers = {event: number for number, event in enumerate(events, 1)}
    rows = [f"table {table}"]
    for title, titled in itertools.groupby(events, lambda event: event.title):
        rows += ["", f"title {title}", *(event.row(numbers[event]) for event in titled)]
    sets = [line for model in models for line in model_lines(model, numbers)]
    for folder, lines in ("events", rows), ("pmus", sets):
        (data / folder).mkdir(parents=True, exist_ok=True)
        (data / folder / f"tree-{table}.txt").write_text(HEADING + "\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", help="Linux's tools/perf/pmu-events/arch")
    parser.add_argument("--pmudb", default=ROOT / "build/pmudb", help="the binary that imports it")
    parser.add_argument("--into", type=pathlib.Path, default=ROOT / "catalog/data")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/tree.db"
        if subprocess.call([arguments.pmudb, "import", "--db", path, "--name", "tree",
                            arguments.arch]):
            sys.exit(1)
        with contextlib.closing(sqlite3.connect(path)) as db:
            tables = collections.defaultdict(list)
            for model in read_models(db):
                tables[model.table].append(model)
    if absent := {"amd", *TABLES.values()} - tables.keys():
        sys.exit(f"{arguments.arch} has no models for: {', '.join(sorted(absent))}")
    for table, models in tables.items():
        write_table(arguments.into, table, models)


if __name__ == "__main__":
    main()

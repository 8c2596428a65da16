"""The built-in catalogue: its facts against their sources, its words, and its refreshing."""
import collections
import html
import json
import re
import sqlite3

import pytest

ARMV7_CYCLE_COUNTER = 0xff
# Arm's data names these cores' own events, from 0x40 up, after unrelated common ones.
MISNAMED_BY_ARM = {"0x41c08", "0x41c17", "0x41c18"}
# It also gives Cortex-A9 two events that the core lacks.
UNIMPLEMENTED = {("0x41c09", 0x08), ("0x41c09", 0x0e)}
ARM11 = ("0x41b02", "0x41b36", "0x41b56", "0x41b76")
KRAIT = ("0x51049", "0x5104d", "0x5106f")
TAISHAN = "0x48d01"  # its top-down reads events of its own
TOP_DOWN = ("frontend_bound", "backend_bound", "bad_speculation", "retiring")


def create_database(pmudb):
    pmudb.run("import", "--name", "mine", pmudb.write("events-mine.xml", """
        <counter_set name="ARMv8_Cortex_A53_cnt" count="6"/>
        <category name="Mine" counter_set="ARMv8_Cortex_A53_cnt">
          <event event="0x08" title="Mine" name="Retired" description="My own words"/>
        </category>"""))


@pytest.fixture(scope="module")
def builtin(module_pmudb):
    """A database whose only catalogue is the built-in one."""
    create_database(module_pmudb)
    module_pmudb.run("remove", "catalog", "mine")
    return module_pmudb


@pytest.fixture(scope="module")
def cores(builtin):
    """Each Arm cpuid's events, by code. One of Ampere's codes has two names."""
    found = collections.defaultdict(dict)
    for row in builtin.sql("SELECT * FROM cpu_events WHERE cpuid LIKE '0x_____'"):
        assert row["code"] not in found[row["cpuid"]] or row["cpuid"] == "0xc0ac4", row
        found[row["cpuid"]][row["code"]] = row
    return dict(found)


def json_files(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.rglob("*.json"))]


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def sentences(text):
    """Without their letter case and punctuation."""
    parts = re.split(r"\.\s", text.lower())
    return {" ".join(re.findall(r"[a-z0-9]+", part)) for part in parts}


def test_every_gator_cpuid_has_its_name_counters_and_codes(builtin, cores, shared_data):
    expected = json.loads((shared_data / "expected/gator-9.7.2.json").read_text())["cpuids"]
    pmus = {row["cpuid"]: row for row in builtin.sql("SELECT * FROM pmus")}
    assert len(expected) == 95
    for cpuid, core in expected.items():
        assert (pmus[cpuid]["core"], pmus[cpuid]["counters"]) == (core["core"], core["counters"])
        assert {int(code, 16) for code in core["codes"]} <= cores[cpuid].keys(), cpuid


def test_the_cores_of_arms_data_and_of_real_boards_are_known(builtin, shared_data):
    known = {row["cpuid"] for row in builtin.sql("SELECT cpuid FROM pmus")}
    listed = json.loads((shared_data / "arm-data/cpus.json").read_text())["cpus"]
    boards = re.findall(r"0x\w{5}\b", (shared_data / "machines/cpuinfo/SOURCES").read_text())
    assert listed and boards
    assert {core["cpuid"] for core in listed} | set(boards) <= known


def test_mnemonics_are_arms(cores, shared_data):
    checked = 0
    for core in json_files(shared_data / "arm-data/pmu"):
        for event in core["events"] if "cpuid" in core else []:
            if not {"code", "name"} <= event.keys() or event["description"] == "Reserved":
                continue
            if (core["cpuid"], event["code"]) in UNIMPLEMENTED:
                assert event["code"] not in cores[core["cpuid"]]
                continue
            misnamed = core["cpuid"] in MISNAMED_BY_ARM and event["code"] >= 0x40
            ours = cores[core["cpuid"]][event["code"]]["mnemonic"]
            assert ours == (None if misnamed else event["name"]), (core["cpu"], event["code"])
            checked += 1
    assert checked > 5000


def published_mnemonics(shared_data):
    """Every (code, mnemonic) that some source states."""
    pairs = {(ARMV7_CYCLE_COUNTER, "CPU_CYCLES")}
    for file in json_files(shared_data / "arm-data/pmu"):
        pairs |= {(event.get("code"), event.get("name")) for event in file.get("events", [])}
    for file in json_files(shared_data / "linux-pmu-events/arch/arm64"):
        pairs |= {(int(event["EventCode"], 16), event["EventName"])
                  for event in file if "EventCode" in event and "EventName" in event}
    for path in (shared_data / "gator/9.7.2").glob("events-*.xml"):
        for comment, event in re.findall(r"(?:<!--\s*(\w+)\s*-->\s*)?<event ([^>]*)>",
                                         path.read_text()):
            attributes = dict(re.findall(r'(\w+)="([^"]*)"', event))
            if attributes.get("event", "").startswith("0x"):
                pairs |= {(int(attributes["event"], 16), name)
                          for name in (comment, attributes["name"])}
    return pairs


def test_no_mnemonic_is_invented(builtin, shared_data):
    ours = builtin.sql("""SELECT DISTINCT code, mnemonic FROM events
                          WHERE mnemonic IS NOT NULL AND category NOT LIKE 'Perf %'
                          AND file NOT GLOB '*/tree-*' AND file NOT GLOB '*/apple.txt'
                          AND counter_set IS NOT 'diamondrapids_cnt'""")
    assert len(ours) > 1000
    assert not {(row["code"], row["mnemonic"]) for row in ours} - published_mnemonics(shared_data)


@pytest.mark.parametrize("cpuid, code, name", [
    ("0x41b76", 0x11, "Load/store queue full"),
    ("0x41b02", 0x08, "Executed"),
    ("0x41c24", 0x01, "Exception overhead"),
    ("0x41c15", 0x40, "Instruction buffer empty"),
    ("0x41c08", 0x43, "Accesses"),
    ("0x41c09", 0x68, "Renamed (close to the number executed)"),
])
def test_a_code_with_a_meaning_of_its_own_has_no_common_mnemonic(cores, cpuid, code, name):
    assert (cores[cpuid][code]["mnemonic"], cores[cpuid][code]["name"]) == (None, name)


def test_no_description_is_a_sentence_of_a_source(builtin, shared_data):
    texts = [text for folder in ("arm-data", "arm-telemetry", "linux-pmu-events")
             for text in strings(json_files(shared_data / folder))]
    for path in shared_data.rglob("*.xml"):
        texts += map(html.unescape, re.findall(r'description="([^"]*)"', path.read_text()))
    theirs = {sentence for text in set(texts) for sentence in sentences(text)}
    rows = builtin.sql("""SELECT description FROM events UNION SELECT description FROM options
                          UNION SELECT description FROM metrics""")
    ours = {sentence for text in strings(rows) for sentence in sentences(text)}
    assert len(ours) > 900 and len(theirs) > 5000
    assert not ours & theirs


def test_every_event_is_labelled_apart_from_the_others_of_its_core(cores):
    for cpuid, events in cores.items():
        labels = collections.Counter((event["title"], event["name"]) for event in events.values())
        assert all(title and name for title, name in labels), cpuid
        assert [label for label, count in labels.items() if count > 1] == [], cpuid


def test_common_arm11_krait_and_uncore_events_are_described(builtin, cores):
    events = [event for cpuid in ARM11 + KRAIT for event in cores[cpuid].values()]
    events += builtin.sql("""SELECT * FROM events WHERE counter_set IS NULL
                             OR counter_set IN (SELECT counter_set || '_cnt' FROM pmus
                                                WHERE kind = 'uncore' AND device IS NULL)""")
    assert len(events) > 1000
    assert [event for event in events if not event["description"]] == []


def test_every_common_event_of_arms_data_is_there(builtin, shared_data):
    ours = {(row["code"], row["mnemonic"]) for row in builtin.sql(
        "SELECT code, mnemonic FROM events WHERE category = 'Common Arm events'")}
    theirs = json.loads((shared_data / "arm-data/pmu/common_armv9.json").read_text())["events"]
    assert not {(event["code"], event["name"]) for event in theirs} - ours


def test_uncore_codes_and_options_are_gators(pmudb, shared_data):
    pmudb.run("import", "--name", "gator", shared_data / "gator/9.7.2")
    query = """SELECT e.counter_set, o.name, e.code + coalesce(o.delta, 0) AS code
               FROM events e LEFT JOIN options o USING (catalog, counter_set, option_set)
               WHERE e.catalog = '{}' AND e.counter_set IN
                   ('CCI_400_cnt', 'CCI_400_r1_cnt', 'CCI_500_cnt', 'L2C-310_cnt', 'DSU_cnt')
               ORDER BY 1, 3"""
    ours = pmudb.sql(query.format("builtin"))
    assert len(ours) > 500
    assert ours == pmudb.sql(query.format("gator"))


def test_each_default_configuration_fits_its_core(builtin, cores):
    counters = {row["cpuid"]: row["counters"] for row in builtin.sql("SELECT * FROM pmus")}
    service = builtin.serve()
    for cpuid, events in cores.items():
        entries = service.get(f"cpuids/{cpuid}/configuration")["entries"]
        assert all(entry["event"] for entry in entries), cpuid
        slots = [entry for entry in entries if re.search(r"_cnt\d+$", entry["counter"])]
        codes = {int(entry["code"], 16) for entry in slots}
        assert 2 <= len(codes) == len(slots) <= (counters[cpuid] or 6), cpuid
        assert codes <= events.keys(), cpuid


def evaluate(formula, counts):
    """Both sources' formulas here are plain arithmetic, which Python reads alike."""
    assert re.fullmatch(r"[A-Z0-9_ ()*/+.-]+", formula), formula
    return eval(formula, {"__builtins__": {}}, counts)


def test_metrics_agree_with_arms_telemetry(builtin, shared_data):
    specifications = json_files(shared_data / "arm-telemetry/data/pmu/cpu")
    assert len(specifications) == 5
    for specification in specifications:
        product = specification["product_configuration"]
        midr = (0x410f0000 | int(product["major_revision"]) << 20
                | int(product["part_num"], 16) << 4 | int(product["minor_revision"]))
        ours = {metric["name"]: metric["formula"]
                for metric in builtin.json("metrics", hex(midr))["metrics"]}
        counts = {name: 1000 + 37 * index for index, name in enumerate(specification["events"])}
        shared = ours.keys() & specification["metrics"].keys()
        assert len(shared) > 20
        assert all((name in ours) == (name in specification["metrics"]) for name in TOP_DOWN)
        for name in shared:
            theirs = evaluate(specification["metrics"][name]["formula"], counts)
            assert evaluate(ours[name], counts) == pytest.approx(theirs), (hex(midr), name)


def test_every_core_with_slot_events_has_top_down(builtin, cores):
    covered = collections.defaultdict(set)
    for row in builtin.sql("""SELECT cpuid, name FROM pmus JOIN metrics USING (counter_set)
                              WHERE group_names = 'topdown_l1'"""):
        covered[row["cpuid"]].add(row["name"])
    assert all(names >= set(TOP_DOWN) for names in covered.values())
    assert covered.keys() & cores.keys() == {
        cpuid for cpuid, events in cores.items() if 0x3f in events} | {TAISHAN}


def test_cortex_a9_has_ipc_without_the_event_that_it_lacks(builtin):
    metrics = {metric["name"]: metric for metric in builtin.json("metrics", "cortex-a9")["metrics"]}
    assert metrics["ipc"]["supported"]
    assert metrics["ipc"]["events"] == ["instructions", "cycles"]


def test_a_look_up_needs_no_database(pmudb):
    events = pmudb.json("events", "cortex-a53")["events"]
    assert {event["code"]: event["mnemonic"] for event in events}["0x03"] == "L1D_CACHE_REFILL"
    assert list(pmudb.folder.iterdir()) == []


def make_older(pmudb):
    """Leaves what an older binary would have: another edition, with other words."""
    connection = sqlite3.connect(pmudb.db)
    with connection:
        connection.execute("UPDATE catalog SET version = 'older' WHERE name = 'builtin'")
        connection.execute("UPDATE pmu SET core = 'Old name' WHERE core = 'Cortex-A72'")
    connection.close()


def a72_name(pmudb):
    return pmudb.value("SELECT core FROM pmus WHERE cpuid = '0x41d08'")


@pytest.mark.parametrize("command", [["pmus"], ["captures"], ["import", "events-mine.xml"]])
def test_an_older_edition_is_replaced_and_stays_the_oldest(pmudb, command):
    create_database(pmudb)
    make_older(pmudb)
    assert a72_name(pmudb) == "Old name"
    pmudb.run(*command)
    assert a72_name(pmudb) == "Cortex-A72"
    assert pmudb.sql("""SELECT description, mnemonic FROM cpu_events
                        WHERE cpuid = '0x41d03' AND code = 8""") == [
        {"description": "My own words", "mnemonic": "INST_RETIRED"}]


def test_a_current_edition_is_left_alone(pmudb):
    create_database(pmudb)
    generation = pmudb.value("SELECT generation FROM catalog_state")
    pmudb.run("pmus")
    pmudb.serve().stop()
    assert pmudb.value("SELECT generation FROM catalog_state") == generation


@pytest.mark.parametrize("folder_mode", [0o555, 0o755])
def test_a_read_only_database_answers_from_its_own_edition(user_pmudb, folder_mode):
    create_database(user_pmudb)
    make_older(user_pmudb)
    user_pmudb.db.chmod(0o444)
    user_pmudb.folder.chmod(folder_mode)
    try:
        assert user_pmudb.json("events", "0x41d08")["pmu"]["core"] == "Old name"
    finally:
        user_pmudb.folder.chmod(0o755)

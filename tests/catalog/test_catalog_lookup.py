"""Look-ups, merging and search, on the built-in catalogue and small catalogues of our own."""
import fcntl
import json
import os
import pty
import struct
import termios

import pytest

PMUS = """<pmus version="2">
<pmu id="Acme_A" cpuid="0x7e001" core_name="Acme A/1" pmnc_counters="2"/>
<pmu id="Acme_B" counter_set="Acme_A" core_name="Acme B" pmnc_counters="2">
  <cpuid id="0x7e002"/><cpuid id="0x7e003"/></pmu>
<pmu id="Acme_Bare" cpuid="0x7e004" core_name="Bare" pmnc_counters="1"/>
<uncore_pmu id="acme_bus_%d" core_name="Acme_Bus" pmnc_counters="2"/>
</pmus>"""
EVENTS = """<counter_set name="Acme_A_cnt" count="2"/>
<category name="Acme" counter_set="Acme_A_cnt" per_cpu="yes">
<event counter="Acme_A_ccnt" event="0xff" title="Clock" name="Cycles" description="Ticks"/>
<event event="0xff" title="Clock" name="Slot cycles" description="Ticks, in a slot"/>
<event event="0" title="Cache " name="Zorble" description="A quux &lt;b&gt;" flavour="mint"/>
<event event="0xffffffffffffffff" title="Wide" name="All ones" description="Every bit"
       display="maximum" modifier="1000"/>
</category>
<counter_set name="Acme_Bus_cnt" count="2"/>
<category name="Bus" counter_set="Acme_Bus_cnt">
<option_set name="In"><option event_delta="0" name="S0" description="a"/>
  <option event_delta="0x20" name="S1" description="b"/></option_set>
<option_set name="Out"><option event_delta="0xa0" name="M0" description="c"/></option_set>
<event event="1" option_set="In" title="Bus" name="Read" description="Reads"/>
<event event="1" option_set="Out" title="Bus" name="Stall" description="Stalls"/>
</category>"""


def fragment(stem, *events):
    rows = "".join(f'<event {event} title="Mine" description="My words"/>' for event in events)
    return (f'<counter_set name="{stem}_cnt" count="6"/>'
            f'<category name="Mine" counter_set="{stem}_cnt">{rows}</category>')


def import_acme(pmudb):
    pmudb.write("acme/pmus.xml", PMUS)
    pmudb.write("acme/events-Acme.xml", EVENTS)
    pmudb.run("import", "acme")


def import_fragment(pmudb, name, stem, *events):
    pmudb.run("import", "--name", name, pmudb.write("events-Mine.xml", fragment(stem, *events)))


def by_code(answer):
    return {event["code"]: event for event in answer["events"]}


@pytest.fixture(scope="module")
def acme(module_pmudb):
    import_acme(module_pmudb)
    return module_pmudb


@pytest.mark.parametrize("spelling", [
    "0x41d03", "41D03", "0X41D03", "0x410fd034", "0x00000000410FD030", "cortex-a53", "Cortex A53",
    "ARMv8_Cortex_A53", "ARM_Cortex-A53", " 0x41d03 "])
def test_every_spelling_finds_the_core(acme, spelling):
    answer = acme.json("events", spelling, "--code", "0x08")
    assert (answer["cpuid"], answer["pmu"]["core"]) == ("0x41d03", "Cortex-A53")
    assert [event["mnemonic"] for event in answer["events"]] == ["INST_RETIRED"]


def test_a_look_up_with_no_database_creates_none(pmudb):
    assert pmudb.json("events", "0x412fd034")["revision"] == "r2p4"
    assert list(pmudb.folder.iterdir()) == []


def test_a_shared_name_takes_the_highest_cpuid(acme):
    answer = acme.json("events", "acme-b")
    assert (answer["cpuid"], answer["others"]) == ("0x7e003", ["0x7e002"])


@pytest.mark.parametrize("wrong, near", [
    ("cortex-a35x", "Cortex-A35"), ("tex-a53", "0x41d03"), ("0x7e009", "0x7e004")])
def test_a_miss_names_near_matches(acme, wrong, near):
    result = acme.run("events", wrong, status=1)
    assert wrong in result.stderr and near in result.stderr and result.stdout == ""


def test_a_known_core_without_events_has_a_note(acme):
    answer = acme.json("events", "0x7e004")
    assert answer["events"] == [] and "Bare" in answer["note"]


def test_an_event_keeps_its_attributes_and_all_64_bits(acme):
    events = by_code(acme.json("events", "0x7e001"))
    assert events["0x00"]["flavour"] == "mint" and events["0x00"]["per_cpu"] is True
    wide = events["0xffffffffffffffff"]
    assert (wide["class"], wide["multiplier"]) == ("absolute", 0.001)


def test_a_shared_set_gives_each_core_its_own_cycle_counter(acme):
    events = acme.json("events", "0x7e002", "--code", "0xff")["events"]
    assert [event["counter"] for event in events] == ["Acme_B_ccnt", None]


@pytest.mark.parametrize("scope", [["0x7e001"], ["--catalog", "acme"]])
@pytest.mark.parametrize("narrowing, names", [
    (["--title", "cache"], ["Zorble"]), (["--code", "0"], ["Zorble"]),
    (["--code", "rFF"], ["Cycles", "Slot cycles"]), (["--code", "255"], ["Cycles", "Slot cycles"]),
    (["--search", "0xff"], ["Cycles", "Slot cycles"]), (["--counter", "acme_a_CCNT"], ["Cycles"]),
    (["--search", "ticks", "--title", "Cache"], []), (["--code", "0x77"], [])])
def test_filters(acme, scope, narrowing, names):
    assert [event["name"] for event in acme.json("events", *scope, *narrowing)["events"]] == names


def test_a_bad_code_is_wrong_usage(acme):
    assert "0xzz" in acme.run("events", "0x7e001", "--code", "0xzz", status=2).stderr


@pytest.mark.parametrize("scope", [["--pmu", "acme_bus_3"], ["--catalog", "acme"]])
@pytest.mark.parametrize("code, found", [
    ("0x01", [("Read", "S0")]), ("0x21", [("Read", "S1")]), ("0xa1", [("Stall", "M0")]),
    ("0x41", [])])
def test_a_raw_code_decodes_to_event_and_option(acme, scope, code, found):
    events = acme.json("events", *scope, "--code", code)["events"]
    assert [(event["name"], event["option"]["name"]) for event in events] == found


def test_search_ranks_the_exact_mnemonic_first_with_its_cores(acme):
    events = acme.json("events", "--search", "l1d_cache")["events"]
    assert events[0]["mnemonic"] == "L1D_CACHE" and events[1]["mnemonic"].startswith("L1D_CACHE_")
    having = acme.sql("SELECT cpuid FROM cpu_events WHERE mnemonic = 'L1D_CACHE' ORDER BY 1")
    assert [core["cpuid"] for core in events[0]["cores"]] == [row["cpuid"] for row in having]


@pytest.mark.parametrize("text", [
    "l1-dcache", '"', "'", "AND", "a.b", "*", "NEAR(a b)", "name:", "^", "", "é…", "x " * 500])
def test_any_text_is_a_valid_search(acme, text):
    for scope in ([], ["cortex-a53"]):
        events = acme.json("events", *scope, "--search", text)["events"]
        assert events == [] or any(letter.isalnum() for letter in text)


def test_search_falls_back_to_some_words_and_says_so(acme):
    assert "note" not in acme.json("events", "--search", "quu zorb")
    answer = acme.json("events", "--search", "quux xyzzy")
    assert [event["name"] for event in answer["events"]] == ["Zorble"] and answer["note"]


def test_pages_cover_a_list_exactly(acme):
    whole = acme.json("events", "--catalog", "acme")
    first = acme.json("events", "--catalog", "acme", "--limit", 4)
    rest = acme.json("events", "--catalog", "acme", "--offset", first["next"])
    assert (whole["total"], first["total"], first["next"], rest["next"]) == (6, 6, 4, None)
    assert first["events"] + rest["events"] == whole["events"]
    assert whole["events"][-1]["pmus"] == ["acme_bus_%d"] and whole["events"][-1]["cores"] == []


def test_pmus_group_their_cpuids(acme):
    pmus = acme.json("pmus", "--catalog", "acme")["pmus"]
    assert {pmu["id"]: [c["cpuid"] for c in pmu["cpuids"]] for pmu in pmus} == {
        "Acme_A": ["0x7e001"], "Acme_B": ["0x7e002", "0x7e003"], "Acme_Bare": ["0x7e004"],
        "acme_bus_%d": []}
    assert acme.json("pmus", "acme_b")["event_count"] == 4
    assert "Acme_Bare" in acme.run("pmus", "Acme_Bore", status=1).stderr


def test_catalog_confines_a_look_up(acme):
    acme.run("events", "cortex-a53", "--catalog", "acme", status=1)
    assert "acme" in acme.run("pmus", "--catalog", "acne", status=1).stderr


def test_a_lone_file_extends_a_built_in_core(pmudb):
    before = by_code(pmudb.json("events", "cortex-a53"))
    import_fragment(pmudb, "mine", "ARM_Cortex-A53", 'event="8" name="Done"',
                    'event="0x777" name="New"', 'counter="ARM_Cortex-A53_ccnt" name="Ticks"')
    after = pmudb.json("events", "cortex-a53")
    events = by_code(after)
    assert len(after["events"]) == len(before) + 1 and set(events) == {*before, "0x777"}
    assert [events["0x08"][key] for key in ("name", "catalog", "mnemonic")] == [
        "Done", "mine", "INST_RETIRED"]
    assert (events["0x11"]["name"], events["0x777"]["mnemonic"]) == ("Ticks", None)
    assert events["0x03"] == before["0x03"]
    assert len(pmudb.json("events", "cortex-a53", "--catalog", "mine")["events"]) == 3
    pmudb.run("remove", "catalog", "mine")
    assert by_code(pmudb.json("events", "cortex-a53")) == before


def test_the_newest_import_speaks_and_replacing_renews(pmudb):
    import_acme(pmudb)
    import_fragment(pmudb, "mine", "Acme_A", 'event="0xff" name="Newer"')

    def names():
        events = pmudb.json("events", "0x7e001", "--code", "0xff")["events"]
        return sorted(event["name"] for event in events)

    assert names() == ["Cycles", "Newer"]
    import_acme(pmudb)
    assert names() == ["Cycles", "Slot cycles"]
    assert [c["name"] for c in pmudb.json("catalogs")["catalogs"]] == ["builtin", "mine", "acme"]


def test_a_file_can_extend_one_of_the_cores_that_share_a_set(pmudb):
    import_acme(pmudb)
    import_fragment(pmudb, "mine", "Acme_B", 'event="5" name="Only B"')
    assert "0x05" in by_code(pmudb.json("events", "0x7e002"))
    assert "0x05" not in by_code(pmudb.json("events", "0x7e001"))


@pytest.mark.parametrize("count", [1, 3000])
def test_search_forgets_a_replaced_catalogue(pmudb, count):
    for word in ("wibble", "wobble"):
        import_fragment(pmudb, "mine", "X", *(f'event="{n}" name="{word} {n}"'
                                              for n in range(count)))
    assert pmudb.json("events", "--search", "wibble")["total"] == 0
    assert pmudb.json("events", "--search", "wobble")["total"] == count
    assert pmudb.json("events", "--search", "INST_RETIRED")["total"] > 0
    assert pmudb.sql("PRAGMA foreign_key_check") == []


def test_too_many_pmus_are_refused_and_change_nothing(pmudb):
    import_acme(pmudb)
    rows = "".join(f'<pmu id="P{n}" cpuid="{0x70000 + n}" core_name="P" pmnc_counters="1"/>'
                   for n in range(4097))
    path = pmudb.write("pmus.xml", f'<pmus version="2">{rows}</pmus>')
    assert "4096" in pmudb.run("import", "--name", "acme", path, status=1).stderr
    assert len(pmudb.json("events", "0x7e001")["events"]) == 4


def test_routes_give_what_commands_give(acme):
    service = acme.serve()
    for path, command in {
        "catalogs": ["catalogs"], "pmus": ["pmus"], "pmus/Acme_B": ["pmus", "Acme_B"],
        "pmus/acme_bus_%25d/events": ["events", "--pmu", "acme_bus_%d"],
        "cpuids/Acme%20A%2F1/events": ["events", "0x7e001"],
        "cpuids/0x41d03/configuration": ["config", "show", "0x41d03"],
        "events?q=refill": ["events", "--search", "refill"],
        "cpuids/0x41d03/diff/0x41d05": ["diff", "0x41d03", "0x41d05"],
        "catalogs/acme/diff/acme": ["diff", "acme", "acme"],
    }.items():
        assert service.get(path) == acme.json(*command), path
    assert "Cortex-A53" in json.dumps(service.get("cpuids/cortex-a53x/events", status=404))


def terminal_lines(pmudb, width, *args):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    process = pmudb.start(*args, stdout=theirs, env={"NO_COLOR": "1", "COLUMNS": str(width)})
    os.close(theirs)
    output = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            output += terminal.read(65536)
    assert process.wait() == 0
    return output.decode().splitlines()


@pytest.mark.parametrize("width", [80, 130])
@pytest.mark.parametrize("command", [
    ["events", "neoverse-v2"], ["events", "--search", "read"], ["events", "--pmu", "CCI_500"],
    ["pmus"], ["catalogs"], ["diff", "cortex-a53", "cortex-a55"], ["config", "show", "krait"]])
def test_tables_fit_the_terminal(acme, width, command):
    lines = terminal_lines(acme, width, *command)
    assert len(lines) > 2 and max(map(len, lines)) <= width


def test_piped_output_is_plain_and_whole(acme):
    text = acme.run("events", "cortex-a53").stdout
    assert "\x1b" not in text
    for event in acme.json("events", "cortex-a53")["events"]:
        assert (event["description"] or "") in text

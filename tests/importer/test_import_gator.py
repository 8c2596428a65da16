"""Importing and exporting gator's XML: real releases, and files as people save them."""
import json
import os
import shutil

import pytest

RELEASES = ["5.9", "5.14", "5.17", "5.24", "6.9", "7.6.0", "9.7.2"]
FOLDERS = {f"gator-{release}": f"gator/{release}" for release in RELEASES} | {
    "seed-older": "seed-records/older", "seed-newer": "seed-records/newer"}

PMUS = """<?xml version="1.0" encoding="UTF-8"?>
<pmus version="2">
  <pmu id="Acme_A" cpuid="0x7a001" core_name="Acme A" pmnc_counters="4"/>
</pmus>
"""
EVENTS = """<counter_set name="Acme_A_cnt" count="4"/>
<category name="Acme" counter_set="Acme_A_cnt" per_cpu="yes">
  <event counter="Acme_A_ccnt" event="0xff" title="Clock" name="Cycles" description="Cycles"/>
  <event event="0x1b" title="Cache" name="Café" description="Hits &amp; misses&#10;per µs"/>
</category>
"""
DECLARATION = '<?xml version="1.0" encoding="%s"?>\n'


def in_category(*elements):
    return '<category name="C">\n%s\n</category>\n' % "\n".join(elements)


def assert_same(pmudb, a, b):
    diff = pmudb.json("diff", a, b)
    assert (diff["added"], diff["removed"], diff["changed"]) == ([], [], [])


def exported(pmudb, name):
    folder = pmudb.folder / f"export-{name}"
    pmudb.run("export", "catalog", name, "-o", folder)
    return {path.name: path.read_text() for path in folder.iterdir()}


def assert_round_trip(pmudb, name):
    """The diff is empty, and so that nothing it overlooks can hide, a second export is equal."""
    first = exported(pmudb, name)
    pmudb.run("import", "--name", "again", f"export-{name}")
    assert_same(pmudb, name, "again")
    assert exported(pmudb, "again") == first


@pytest.mark.parametrize("name", FOLDERS)
def test_a_release_matches_a_separate_reading_and_survives_export(pmudb, shared_data, name):
    expected = json.loads((shared_data / "expected" / f"{name}.json").read_text())
    summary = pmudb.json("import", "--name", "real", shared_data / FOLDERS[name])
    assert {key: summary["counts"][key] for key in expected["counts"]} == expected["counts"]
    for cpuid, core in expected["cpuids"].items():
        answer = pmudb.json("events", cpuid, "--catalog", "real")
        assert (answer["pmu"]["core"], answer["pmu"]["counters"]) == (
            core["core"], core["counters"])
        assert {event["code"] for event in answer["events"] if event["code"]} == set(
            core["codes"]), cpuid
    assert_round_trip(pmudb, "real")


def test_the_built_in_catalogue_survives_export(pmudb):
    pmudb.run("import", pmudb.write("pmus.xml", PMUS))
    assert_round_trip(pmudb, "builtin")
    pmudb.run("import", "--strict", "export-builtin")


@pytest.mark.parametrize("folder", ["arm-data", "arm-telemetry", "linux-pmu-events"])
def test_a_json_catalogue_survives_export(pmudb, shared_data, folder):
    pmudb.run("import", shared_data / folder)
    assert_round_trip(pmudb, folder)


def test_shipped_irregularities_are_warned_of_and_regular_releases_are_not(pmudb, shared_data):
    def warnings(release):
        return "\n".join(pmudb.json("import", shared_data / "gator" / release)["warnings"])

    assert 'event_delta="0x01-a"' in warnings("6.9")
    assert "ARM_Mali-4xx_Activity_cnt" in warnings("5.24")
    assert warnings("5.14").count("ARM_Mali-T6xx_UTLB_") == 5
    assert warnings("9.7.2") == ""


SAVED = {
    "bom": b"\xef\xbb\xbf" + EVENTS.encode(),
    "utf-16le": EVENTS.encode("utf-16"),
    "utf-16be": ("\ufeff" + EVENTS).encode("utf-16-be"),
    "utf-16 that declares utf-8": (DECLARATION % "UTF-8" + EVENTS).encode("utf-16"),
    "utf-16 with no bom": (DECLARATION % "UTF-16" + EVENTS).encode("utf-16-le"),
    "utf-16be with no bom": (DECLARATION % "UTF-16" + EVENTS).encode("utf-16-be"),
    "latin-1 in single quotes": ("<?xml version='1.0' encoding = 'latin1' ?>" + EVENTS).encode(
        "latin-1"),
    "latin-1": (DECLARATION % "ISO-8859-1" + EVENTS).encode("latin-1"),
    "windows-1252": (DECLARATION % "windows-1252" + EVENTS).encode("cp1252"),
    "crlf": EVENTS.replace("\n", "\r\n"),
    "comment first": "<!-- <event> -->\n" + EVENTS,
    "blank line before the declaration": "\n " + DECLARATION % "UTF-8" + EVENTS,
    "comment before the declaration": "<!-- c -->\n" + DECLARATION % "UTF-8" + EVENTS,
    "root": DECLARATION % "UTF-8" + f"<events>\n{EVENTS}</events>",
    "stray spaces": EVENTS.replace('="', ' = " ').replace('"/>', ' " />'),
    "upper-case hex": EVENTS.replace("0x1b", "0X001B").replace("0xff", "0xFF"),
    "single quotes": EVENTS.replace('"', "'"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(pmudb, way):
    pmudb.run("import", "--strict", "--name", "x", pmudb.write("p", PMUS),
              pmudb.write("e", SAVED[way]))
    assert pmudb.sql("SELECT code, counter, name, description FROM cpu_events"
                     " WHERE cpuid = '0x7a001' ORDER BY code") == [
        {"code": 0x1b, "counter": None, "name": "Café", "description": "Hits & misses\nper µs"},
        {"code": 0xff, "counter": "Acme_A_ccnt", "name": "Cycles", "description": "Cycles"}]


REFUSED = {
    "unclosed element": (EVENTS.replace("</category>\n", ""), 5, "inside the <category> of line 2"),
    "stray end tag": (EVENTS + "</events>", 6, "no start tag"),
    "bare ampersand": (EVENTS.replace("&amp;", "&"), 4, "not well-formed"),
    "undeclared latin-1": (EVENTS.encode("latin-1"), 4, "invalid UTF-8"),
    "latin-1 that declares utf-8": ((DECLARATION % "UTF-8" + EVENTS).encode("latin-1"), 5,
                                    "invalid UTF-8"),
    "utf-8 that declares utf-16": (DECLARATION % "UTF-16" + EVENTS, 1, "that it declares, UTF-16"),
    "utf-8 that declares ascii": (DECLARATION % "US-ASCII" + EVENTS, 5, "that it declares"),
    "unknown encoding": (DECLARATION % "klingon" + EVENTS, 1, "unknown encoding 'klingon'"),
    "not as declared": ((DECLARATION % "windows-1252" + EVENTS).encode().replace(b"&amp;", b"\x81"),
                        5, "encoding that it declares"),
    "nul": (EVENTS + "\0<category/>", 6, "NUL"),
    "open comment": ("<!-- a\n" + EVENTS, 1, "never ends"),
    "text after": (EVENTS + "\nthanks, Bob\n", 7, "thanks"),
    "doctype": ('<?xml version="1.0"?>\n<!DOCTYPE events [<!ENTITY e SYSTEM "p">]>\n'
                f"<events>&e;{EVENTS}</events>", 2, "DOCTYPE"),
    "entity": (EVENTS.replace("&amp;", "&nbsp;"), 4, "entity &nbsp;"),
    "diff": ("--- a/e.xml\n+++ b/e.xml\n@@ -0,0 +1 @@\n+<category/>\n", 2, "diff"),
    "well-formed part of a diff": (EVENTS.replace("  <event event", "+ <event event"), 4, "diff"),
    "web page": ("\n<!DOCTYPE html>\n<html><body>&lt;category&gt;</body></html>", 2, "web page"),
    "other xml": ("<?xml version='1.0'?>\n<project/>", 1, "not a known format"),
    "events with no category": ('<event event="1" title="a" name="b"/>', 1, "<category>"),
    "empty": ("", 1, "empty"),
    "deep": ("<events>" * 100 + "</events>" * 100, 1, "limit of 32"),
    "crowded": ("<category %s/>" % " ".join(f'a{i}=""' for i in range(9999)), 1, "limit of 256"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_faulty_file_is_named_with_line_and_cause_and_changes_nothing(pmudb, fault):
    content, line, cause = REFUSED[fault]
    pmudb.write("cat/pmus.xml", PMUS)
    pmudb.write("cat/events-Acme.xml", EVENTS)
    pmudb.run("import", "cat")
    before = pmudb.json("catalogs")
    pmudb.write("cat/events-Acme.xml", content)
    for path in ("cat", "cat/events-Acme.xml"):
        message = pmudb.run("import", "--name", "cat", path, status=1).stderr
        assert f"cat/events-Acme.xml:{line}: " in message and cause in message, message
    assert pmudb.json("catalogs") == before


@pytest.mark.parametrize("fault", ["doctype", "diff", "nul", "unclosed element"])
def test_a_faulty_file_in_a_folder_is_found_under_any_name(pmudb, fault):
    content, line, _ = REFUSED[fault]
    pmudb.write("cat/pmus.xml", PMUS)
    pmudb.write("cat/mine.xml", content.replace("<category/>", '<event event="1"/>'))
    assert f"mine.xml:{line}: " in pmudb.run("import", "cat", status=1).stderr


def test_lines_are_right_in_a_long_file(pmudb):
    path = pmudb.write("e.xml", in_category("\n" * 70000 + '<event event="x"/>'))
    assert pmudb.json("import", path)["warnings"][0].startswith(f"{path}:70002: ")


def test_a_file_past_the_size_limit_is_refused(pmudb):
    pmudb.write("cat/big.xml", EVENTS + " " * (17 << 20))
    assert "limit" in pmudb.run("import", "cat", status=1).stderr


def test_numbers_follow_c_in_events_and_are_hex_in_configurations(pmudb):
    codes = ["10", "010", "0x10", "0", "0xffffffffffffffff"]
    pmudb.write("cat/e.xml", in_category(*(f'<event event="{code}" name="{i}"/>'
                                           for i, code in enumerate(codes))))
    pmudb.write("cat/c.xml", '<configurations revision="3">'
                '<configuration counter="A_cnt0" event="10" count="010"/></configurations>')
    pmudb.run("import", "--strict", "cat")
    rows = pmudb.sql("SELECT code FROM events WHERE catalog = 'cat' ORDER BY name")
    assert [row["code"] for row in rows] == [10, 8, 16, 0, -1]
    assert pmudb.sql("SELECT code, count FROM configurations WHERE catalog = 'cat'") == [
        {"code": 16, "count": 10}]


@pytest.mark.parametrize("code", ["1b", "08", "-1", "", "0x10000000000000000", "1 2"])
def test_an_unreadable_code_is_null_with_a_warning_that_strict_makes_fatal(pmudb, code):
    pmudb.write("e.xml", in_category(f'<event event="{code}" name="odd"/>'))
    assert f'e.xml:2: event="{code}"' in pmudb.run("import", "--strict", "e.xml", status=1).stderr
    assert not pmudb.db.exists()
    assert f'e.xml:2: event="{code}"' in pmudb.run("import", "e.xml").stderr
    assert pmudb.sql("SELECT code FROM events WHERE catalog = 'e.xml'") == [{"code": None}]
    assert f'event="{code}"' in exported(pmudb, "e.xml")["events.xml"]


@pytest.mark.parametrize("content, warning", [
    (in_category('<event name="n"/>'), "neither a counter nor an event code"),
    (in_category('<event counter="c"/>', '<event counter="c"/>'), '"c" is repeated'),
    (in_category('<event event="1" option_set="S"/>'), 'no option set "S"'),
    (in_category('<option_set name="S"><option name="o" event_delta="3"/></option_set>',
                 '<event event="1" option_set="S"/>'), "overlap"),
    (in_category('<event counter="c" multiplier="0,5"/>'), 'multiplier="0,5"'),
    (in_category('<evnt event="1"/>'), "<evnt>"),
    ('<category name="C" counter_set="None_cnt"/>', "None_cnt"),
    (PMUS.replace("0x7a001", "0x7a0f0010"), 'cpuid="0x7a0f0010"'),
    (PMUS.replace("</pmus>", '<pmu id="B" cpuid="0x7A001"/></pmus>'), "0x7a001 is repeated"),
    ('<pmus><pmu id="A"><cpuid pattern="((a{99}){99}){99}"/></pmu></pmus>', "regular expression"),
    ('<metric name="m" formula="1" min_revision="2" max_revision="1"/>', "max_revision"),
])
def test_an_irregular_record_is_kept_with_one_warning(pmudb, content, warning):
    (message,) = pmudb.json("import", "--name", "odd", pmudb.write("odd.xml", content))["warnings"]
    assert warning in message
    assert_round_trip(pmudb, "odd")


def test_dclass_is_read_as_class(pmudb):
    pmudb.run("import", pmudb.write("e.xml", in_category('<event counter="c" dclass="absolute"/>')))
    assert pmudb.value("SELECT class FROM events WHERE catalog = 'e.xml'") == "absolute"


def test_unknown_attributes_spe_blocks_and_a_regex_are_kept_exactly(pmudb):
    content = (in_category('<event counter="c" title="T " regex="^a: " vendor:x="1" shade="&lt;"/>')
               + '<spe id="s"><event bit="1"><valid-op-type class="2"/></event></spe>')
    assert pmudb.json("import", "--strict", pmudb.write("e", content))["counts"]["events"] == 1
    (event,) = pmudb.sql("SELECT title, attributes FROM events WHERE catalog = 'e'")
    assert event["title"] == "T"
    assert json.loads(event["attributes"]) == {"regex": "^a: ", "vendor:x": "1", "shade": "<"}
    assert '<valid-op-type class="2"/>' in exported(pmudb, "e")["events.xml"]
    assert_round_trip(pmudb, "e")


@pytest.mark.parametrize("pmu, stem", [
    ('<pmus><uncore_pmu pmnc_name="dev" core_name="Unit"/></pmus>', "Unit"),
    ('<pmus><uncore_pmu pmnc_name="dev" core_name="Unit"/></pmus>', "dev"),
    ('<pmus version="2"><uncore_pmu id="dev" core_name="Unit"/></pmus>', "Unit"),
    ('<pmus version="2"><uncore_pmu id="dev" core_name="U" counter_set="Own"/></pmus>', "Own"),
    ('<pmus version="2"><smmuv3 id="SMMUv3_TCU_1_2" core_name="U"/></pmus>', "SMMUv3_TCU"),
])
def test_an_uncore_pmu_finds_its_set_by_the_rule_of_its_release(pmudb, pmu, stem):
    pmudb.run("import", "--name", "u", pmudb.write("p", pmu),
              pmudb.write("e", EVENTS.replace("Acme_A", stem)))
    name = "SMMUv3_TCU_1_2" if "smmuv3" in pmu else "dev"
    answer = pmudb.serve().get(f"pmus/{name}/events", catalog="u")
    assert {event["code"] for event in answer["events"]} == {"0x1b", "0xff"}


def test_a_built_checkout_gives_each_event_once(pmudb):
    for name, content in {
            "daemon/events_header.xml": "<events>", "daemon/events_footer.xml": "</events>",
            "daemon/events-Acme.xml": EVENTS, "daemon/pmus.xml": PMUS,
            "daemon/events.xml": f"<events>{EVENTS}</events>", "daemon/events-Acme.xml~": EVENTS,
            "daemon/main.cpp": "int main;", "daemon/mxml/test.xml": "<group><broken>",
            "daemon/gatord": b"\x7fELF\0\0", "build/events.xml": EVENTS, ".git/e.xml": EVENTS,
            "daemon/blob": b"[\0\1", "daemon/log4j.xml": "<configuration><a/></configuration>",
            "vcpkg.json": '{"name": "gator",}', "README.md": "# gator"}.items():
        pmudb.write(f"gator/{name}", content)
    os.mkfifo(pmudb.folder / "gator/daemon/pipe")
    os.symlink("..", pmudb.folder / "gator/daemon/loop")
    for paths, name in ((["gator"], "gator"), (["gator/", "gator/daemon/pmus.xml"], "gator"),
                        (["gator/daemon/"], "daemon")):
        summary = pmudb.json("import", "--strict", *paths)
        assert (summary["name"], summary["files"], summary["counts"]["events"]) == (name, 2, 2)
    assert pmudb.json("import", ".", cwd=pmudb.folder / "gator")["name"] == "gator"


def test_a_folder_with_no_catalogue_does_not_replace_one(pmudb):
    pmudb.run("import", pmudb.write("cat/pmus.xml", PMUS).parent)
    shutil.rmtree(pmudb.folder / "cat")
    pmudb.write("cat/notes.txt", "nothing here")
    assert "no catalogue" in pmudb.run("import", "cat", status=1).stderr
    assert pmudb.value("SELECT count(*) FROM pmus WHERE catalog = 'cat'") == 1


def test_the_built_in_name_is_refused(pmudb):
    result = pmudb.run("import", "--name", "builtin", pmudb.write("p", PMUS), status=1)
    assert "built-in" in result.stderr


def test_export_replaces_an_earlier_export_and_no_other_file(pmudb):
    pmudb.run("import", "--name", "both", pmudb.write("p", PMUS), pmudb.write("e", EVENTS))
    pmudb.run("import", "p")
    pmudb.run("export", "catalog", "both", "-o", "new/out")
    pmudb.run("export", "catalog", "p", "-o", "new/out")
    assert os.listdir(pmudb.folder / "new/out") == ["pmus.xml"]
    own = pmudb.write("mine/pmus.xml", PMUS)
    result = pmudb.run("export", "catalog", "both", "-o", "mine", status=1)
    assert "pmus.xml exists" in result.stderr
    assert os.listdir(own.parent) == ["pmus.xml"] and own.read_text() == PMUS


def test_unknown_children_and_text_are_kept_in_every_record(pmudb):
    notes = (f'<note n="{n}">why<deeper/></note>' for n in range(99))
    content = """
        <pmus version="2"><pmu id="A"><cpuid id="0x7a001">{}</cpuid></pmu></pmus>
        <counter_set name="A_cnt">{}<counter name="A_cnt0">{}</counter></counter_set>
        <category name="C" counter_set="A_cnt">
          <option_set name="S">{}<option name="o" event_delta="0">{}</option></option_set>
          <event event="1">stray words</event>
        </category>
        <metric name="m" formula="1">{}</metric><metric_group name="g">{}</metric_group>
        <configurations revision="3"><configuration counter="c">{}</configuration></configurations>
        """.format(*notes)
    assert len(pmudb.json("import", "--name", "a", pmudb.write("a.xml", content))["warnings"]) == 9
    assert json.loads(pmudb.value("""SELECT json_extract(attributes, '$."#children"')
                                     FROM options WHERE catalog = 'a'"""))[0]["text"] == "why"
    assert_round_trip(pmudb, "a")
    for old in [f'n="{n}"' for n in range(8)] + ["stray"]:
        pmudb.run("import", "--name", "b", pmudb.write("b.xml", content.replace(old, "x" + old)))
        diff = pmudb.json("diff", "a", "b")
        assert len(diff["changed"] + diff["other"]["changed"]) == 1, old

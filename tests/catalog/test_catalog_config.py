"""config check, make and show, and diff, on files of our own."""
import xml.etree.ElementTree as ElementTree

import pytest

A53 = "ARMv8_Cortex_A53"
SEVEN = "INST_RETIRED,L1D_CACHE,L1D_CACHE_REFILL,L2D_CACHE,BR_PRED,BR_MIS_PRED,BUS_ACCESS"


def configuration(*entries, root='revision="3"'):
    """The first entry is on line 2."""
    lines = [f"<configuration {entry}/>" for entry in entries]
    return "\n".join([f"<configurations {root}>", *lines, "</configurations>"])


def findings(pmudb, text, *options, status):
    answer = pmudb.json("config", "check", pmudb.write("c.xml", text), *options, status=status)
    return [(finding["line"], finding["kind"]) for finding in answer["findings"]]


FAULTY = configuration(
    f'counter="{A53}_cnt0" event="0x08"',
    'counter="Linux_net_rz"',
    f'counter="{A53}_cnt1" event="0x999"',
    f'counter="{A53}_cnt6" event="0x03"',
    'counter="arm_cortex-a53_cnt0" event="0x04"',
    f'counter="{A53}_cnt2"',
    f'counter="{A53}_cnt3" event="8"',
    f'counter="{A53}_cnt4" event="zz"',
    'counter="ARMv8_Cortex_A35x_cnt0" event="0x08"',
    'counter="ARMv7_Cortex_A7_cnt4" event="0x08"')
ON_A53 = [(3, "unknown_counter"), (4, "unknown_code"), (5, "too_many_slots"), (6, "duplicate"),
          (7, "missing_code"), (8, "duplicate_event"), (9, "bad_number"), (10, "unknown_counter")]


def test_check_reports_each_fault_with_its_line(pmudb):
    assert findings(pmudb, FAULTY, status=1) == [*ON_A53, (11, "too_many_slots")]
    first = pmudb.run("config", "check", "c.xml", status=1).stdout.splitlines()[0]
    assert first.startswith("c.xml:3: error: ") and "Linux_net_rx" in first


def test_check_for_one_core_passes_over_other_hardware(pmudb):
    assert findings(pmudb, FAULTY, "--cpuid", "cortex-a53", status=1) == ON_A53


def test_check_accepts_every_sort_of_counter(pmudb):
    text = configuration(
        f'counter="{A53}_ccnt" event="0x11"', f'counter="{A53}_cnt5" event="10"',
        f'counter="{A53}_freq"', 'counter="linux_NET_rx"', 'counter="CCI_400_cnt3" event="61"',
        'counter="arm_dsu_0_cnt0" event="0x19"', 'counter="arm_dsu_1_cnt0" event="0x19"')
    assert findings(pmudb, text, status=0) == []


def test_check_warns_of_an_old_revision_and_of_an_unused_core(pmudb):
    text = configuration('counter="Linux_net_rx"', root='revision="2"')
    assert findings(pmudb, text, "--cpuid", "krait", status=0) == [
        (None, "old_revision"), (None, "no_entries")]


def test_check_reports_a_misspelt_entry_and_an_unreadable_revision(pmudb):
    path = pmudb.write("odd.xml", '<configurations revision="three"><spe id="s"/>'
                                  '<configuraton counter="Linux_net_rx"/></configurations>')
    findings = pmudb.json("config", "check", path, status=1)["findings"]
    assert [finding["kind"] for finding in findings] == ["bad_number", "unknown_element"]


def test_too_many_entries_are_refused(pmudb):
    path = pmudb.write("c.xml", configuration(*(f'counter="c{n}"' for n in range(10001))))
    assert "at most 10000" in pmudb.run("config", "check", path, status=1).stderr
    assert "at most 10000" in pmudb.run("import", path, status=1).stderr


def test_make_assigns_slots_and_passes_check(pmudb):
    pmudb.run("config", "make", "--cpuid", "0x41d03", "-o", "made.xml",
              "-e", "cpu_cycles, INST_RETIRED,r03", "-e", "0x08,Linux_net_rx")
    root = ElementTree.parse(pmudb.folder / "made.xml").getroot()
    assert root.attrib == {"revision": "3"}
    assert [(entry.get("counter"), entry.get("event")) for entry in root] == [
        (f"{A53}_ccnt", "0x11"), (f"{A53}_cnt0", "0x08"), (f"{A53}_cnt1", "0x03"),
        ("Linux_net_rx", None)]
    assert pmudb.json("config", "check", "made.xml", "--cpuid", "0x41d03")["findings"] == []


@pytest.mark.parametrize("events, causes", [
    (SEVEN, ["need 7", "has 6", "BUS_ACCESS"]), ("INST_RETIRD", ["INST_RETIRD", "INST_RETIRED"]),
    ("r999", ["no event 0x999"]), ("STALL_SLOT", ["Cortex-A53 has no event"])])
def test_make_says_why_it_cannot(pmudb, events, causes):
    result = pmudb.run("config", "make", "--cpuid", "cortex-a53", "-e", events, status=1)
    assert result.stdout == "" and all(cause in result.stderr for cause in causes)


def test_the_route_makes_the_same_xml(pmudb):
    service = pmudb.serve()
    path = "cpuids/cortex-a53/configuration"
    reply = service.request(path, event=["cycles", "L1D_CACHE"], format="xml")
    assert "xml" in reply.headers["Content-Type"]
    assert reply.text == pmudb.run("config", "make", "--cpuid", "cortex-a53",
                                   "-e", "cycles,L1D_CACHE").stdout
    assert "do not fit" in service.get(path, status=400, event=SEVEN)["error"]["message"]


def test_a_core_takes_the_newest_configuration_that_has_entries_for_it(pmudb):
    a55 = pmudb.json("config", "show", "cortex-a55")
    text = configuration('counter="Linux_net_rx"', 'counter="ARM_Cortex-A53_cnt0" event="10"',
                         f'counter="{A53}_cnt9" event="999"', 'counter="Krait_cnt0" event="8"')
    pmudb.run("import", "--name", "mine", pmudb.write("configuration.xml", text))
    assert pmudb.json("config", "show", "cortex-a55") == a55
    slot, stray, linux = pmudb.json("config", "show", "cortex-a53")["entries"]
    assert (slot["counter"], slot["code"]) == ("ARM_Cortex-A53_cnt0", "0x10")
    assert slot["event"]["mnemonic"] == "BR_MIS_PRED" and slot["fits"]
    assert (stray["event"], stray["fits"]) == (None, False)
    assert linux["event"]["counter"] == "Linux_net_rx"


def catalogue(stem, option_set, *events):
    return (f'<counter_set name="{stem}_cnt" count="2"/>'
            f'<category name="C" counter_set="{stem}_cnt"><option_set name="{option_set}">'
            '<option name="S0" event_delta="0x20" description=""/></option_set>'
            + "".join(f'<event title="T" description="D" {event}/>' for event in events)
            + "</category>")


def test_diff_goes_down_to_the_attribute_across_renamed_sets(pmudb):
    old = catalogue("ARM_Cortex-A9", "In", 'event="1" name="Same"', 'event="2" name="Gone"',
                    'event="3" name="Old" color="red"')
    new = catalogue("ARMv7_Cortex_A9", "Input", 'event="0x03" name="New" units="B"',
                    'event="0x1" name="Same"', 'event="4" name="Come"')
    for name, text in (("old", old), ("new", new)):
        pmudb.run("import", "--name", name, pmudb.write("events-A9.xml", text))
    diff = pmudb.json("diff", "old", "new")
    assert [(item["kind"], item["code"]) for item in diff["added"]] == [("event", "0x04")]
    assert [(item["kind"], item["code"]) for item in diff["removed"]] == [("event", "0x02")]
    assert [(item["kind"], item["fields"]) for item in diff["changed"]] == [
        ("event", {"name": ["Old", "New"], "color": ["red", None], "units": [None, "B"]}),
        ("option", {"option_set": ["In", "Input"]})]
    assert pmudb.run("diff", "new", "new").stdout == "no differences\n"
    assert "no catalogue named 'nwe'" in pmudb.run("diff", "old", "nwe", status=1).stderr


def test_diff_of_cores_goes_by_code(pmudb):
    def codes(events):
        return {event["code"] for event in events}

    a53, a55 = (codes(pmudb.json("events", core)["events"]) for core in ("0x41d03", "0x41d05"))
    diff = pmudb.json("diff", "cortex-a53", "cortex-a55")
    assert (codes(diff["added"]), codes(diff["removed"])) == (a55 - a53, a53 - a55)
    assert "0x11" not in codes(diff["changed"])


def test_a_counter_of_gators_own_files_is_unchecked_until_they_are_imported(pmudb):
    path = pmudb.write("mine.xml", '<configurations revision="3">'
                       '<configuration counter="ARM_Mali-G1_BUSY"/></configurations>')

    def kinds(status):
        answer = pmudb.json("config", "check", path, status=status)
        return [finding["kind"] for finding in answer["findings"]]

    assert kinds(0) == ["unchecked_counter"]
    for name, status, found in [("IDLE", 1, ["unknown_counter"]), ("BUSY", 0, [])]:
        pmudb.run("import", pmudb.write("events-Mali.xml", '<category name="GPU"><event '
                                        f'counter="ARM_Mali-G1_{name}" name="N"/></category>'))
        assert kinds(status) == found

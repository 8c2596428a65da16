"""The rules of gator's releases that the samples lack, each on small files of our own."""
import pytest


def load(pmudb, *files):
    paths = [pmudb.write(f"in/{index}.xml", text) for index, text in enumerate(files)]
    pmudb.run("import", "--name", "g", *paths)


def events_file(stem, events='<event event="0x7e" name="Ours"/>', count=4):
    return (f'<counter_set name="{stem}_cnt" count="{count}"/>'
            f'<category name="C" counter_set="{stem}_cnt">{events}</category>')


def configuration(*entries):
    return '<configurations revision="3">%s</configurations>' % "".join(
        f'<configuration counter="{counter}" event="{code}"/>' for counter, code in entries)


def own_events(pmudb, *subject):
    return [event for event in pmudb.json("events", *subject)["events"] if event["catalog"] == "g"]


def findings(pmudb, *entries):
    answer = pmudb.json("config", "check", pmudb.write("c.xml", configuration(*entries)),
                        status=None)
    return [finding["kind"] for finding in answer["findings"]]


@pytest.mark.parametrize("stem, subject", [
    ("ARM_Cortex-A53", ["0x41d03"]), ("ARM_Cortex_A72", ["0x41d08"]),
    ("ARMv7_Cortex_A12", ["0x41c0d"]), ("CCI_400-r1", ["--pmu", "CCI_400_r1"]),
    ("l2c_310", ["--pmu", "L2C-310"])])
def test_a_lone_file_with_an_old_stem_extends_its_pmu(module_pmudb, stem, subject):
    load(module_pmudb, events_file(stem))
    assert [event["name"] for event in own_events(module_pmudb, *subject)] == ["Ours"]


def test_other_punctuation_keeps_two_stems_apart(module_pmudb):
    load(module_pmudb, events_file("ARMv8R_Cortex_R52+"),
         '<pmus version="2"><pmu id="ARMv8R_Cortex_R52+" cpuid="0x41d16"/></pmus>')
    assert len(own_events(module_pmudb, "0x41d16")) == 1
    assert own_events(module_pmudb, "0x41d13") == []


def test_5_7_lists_slots_and_has_no_classes_or_cycle_codes(module_pmudb):
    load(module_pmudb, """
        <counter_set name="ARM_Cortex-A9_cntX"><counter name="ARM_Cortex-A9_cnt0"/></counter_set>
        <category name="A9" counter_set="ARM_Cortex-A9_cntX" per_cpu="yes">
          <event counter="ARM_Cortex-A9_ccnt" name="Cycles" display="hertz" units="Hz"/>
        </category>
        <category name="Linux">
          <event counter="Level" operation="maximum"/><event counter="Clock" operation="frequency"/>
          <event counter="Share" modifier="10000"/>
        </category>""", """<configurations version="1">
          <configuration counter="ARM_Cortex-A9_ccnt"/>
          <configuration counter="ARM_Cortex-A9_cnt0" event="10"/></configurations>""")
    (cycles,) = own_events(module_pmudb, "cortex-a9")
    assert (cycles["code"], cycles["class"], cycles["per_cpu"]) == ("0xff", "delta", True)
    assert (cycles["unit"], cycles["units"]) == (None, "Hz")
    assert module_pmudb.sql("SELECT counter, class, multiplier FROM events"
                            " WHERE catalog = 'g' AND category = 'Linux'") == [
        {"counter": "Level", "class": "absolute", "multiplier": 1},
        {"counter": "Clock", "class": "absolute", "multiplier": 1},
        {"counter": "Share", "class": "delta", "multiplier": pytest.approx(0.0001)}]
    entries = module_pmudb.json("config", "show", "cortex-a9")["entries"]
    assert [entry["event"]["mnemonic"] for entry in entries] == ["CPU_CYCLES", "BR_MIS_PRED"]


def test_a_pmu_has_all_its_cpuids_and_categories_and_its_own_count(module_pmudb):
    load(module_pmudb, """<pmus version="2">
           <pmu id="Acme" cpuid="0x7a001" pmnc_counters="010"><cpuid id="0x7A002"/></pmu></pmus>""",
         events_file("Acme"),
         '<category name="D" counter_set="Acme_cnt"><event event="0"/></category>')
    for cpuid in ("0x7a001", "0x7a002"):
        answer = module_pmudb.json("events", cpuid)
        assert answer["pmu"]["counters"] == 8
        assert [event["code"] for event in answer["events"]] == ["0x00", "0x7e"]


def test_a_pmu_whose_set_is_misnamed_is_imported_unlinked(module_pmudb):
    load(module_pmudb, '<pmus><pmu pmnc_name="ARMv8_Ampere_eMAG" cpuid="0x50000"/></pmus>',
         events_file("ARMv8_eMAG"))
    assert module_pmudb.json("events", "0x50000", "--catalog", "g")["events"] == []
    assert len(own_events(module_pmudb, "--pmu", "ARMv8_eMAG")) == 1


def test_an_uncore_slot_goes_by_its_stem_its_id_or_any_instance(module_pmudb):
    load(module_pmudb, """<pmus version="2">
           <uncore_pmu id="mc%d" core_name="Memory" pmnc_counters="2" has_cycles_counter="OFF"/>
           </pmus>""", events_file("Memory"))
    assert findings(module_pmudb, ("Memory_cnt0", "7e"), ("mc0_cnt0", "7e"),
                    ("MC1_cnt0", "0x7E")) == []
    assert findings(module_pmudb, ("mc0_cnt2", "7e"), ("mcb0_cnt0", "7e"), ("mc0_ccnt", "0")) == [
        "too_many_slots", "unknown_counter", "unknown_counter"]


def test_the_events_of_nested_sets_fit_each_of_them(module_pmudb):
    load(module_pmudb, """<category name="Fragment">
           <counter_set name="Gpu_FP_0_cnt" count="2"/><counter_set name="Gpu_FP_1_cnt" count="2"/>
           <event event="3" name="Ours"/></category>""")
    assert findings(module_pmudb, ("Gpu_FP_0_cnt1", "3"), ("Gpu_FP_1_cnt0", "3")) == []
    assert findings(module_pmudb, ("Gpu_FP_1_cnt2", "4")) == ["too_many_slots", "unknown_code"]


def test_options_are_local_to_their_category_and_may_pass_32_bits(module_pmudb):
    def with_delta(delta):
        return (f'<option_set name="Node"><option name="n" event_delta="{delta}"/></option_set>'
                '<event event="0x10005" option_set="Node"/>')

    load(module_pmudb, events_file("Mesh", with_delta("0x2c80000000")),
         events_file("Ring", with_delta("0")))
    for pmu, code in [("Mesh", "0x2c80010005"), ("Ring", "0x10005")]:
        (event,) = own_events(module_pmudb, "--pmu", pmu, "--code", code)
        assert event["option"]["code"] == code


def test_a_slot_event_may_repeat_the_cycle_counters_code(module_pmudb):
    load(module_pmudb, events_file("ARM_ARM11MPCore", """
        <event counter="ARM_ARM11MPCore_ccnt" event="0xff" name="Fixed"/>
        <event event="0xFF" name="Slot"/>"""),
         configuration(("ARM_ARM11MPCore_ccnt", "0xff"), ("ARM_ARM11MPCore_cnt0", "0xff")))
    entries = module_pmudb.json("config", "show", "0x41b02")["entries"]
    assert [entry["event"]["name"] for entry in entries] == ["Fixed", "Slot"]


def test_a_default_for_each_cluster_is_no_unknown_counter(module_pmudb):
    assert findings(module_pmudb, ("ARMv8_Cortex_A53_freq", "0"), ("${cluster}_freq", "0")) == []

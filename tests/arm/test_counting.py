"""Counting on one Cortex-A53, through Linux's own Arm PMU driver."""
import pytest

from profiles import assert_known_paths, assert_whole, read_hits, within
from qemu import LOOP_INSTRUCTIONS, Guest

KNOWN_LOOP = pytest.approx(LOOP_INSTRUCTIONS, rel=0.001)


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return Guest(tmp_path_factory.mktemp("one-cpu"), "one_cpu")


def test_the_a53_is_identified_and_its_counters_are_found_by_trial(guest):
    host = guest.json("host")
    (cpu,), (cluster,) = host["cpus"], host["clusters"]
    assert (cpu["cpuid"], cpu["core"], cpu["midr"], cpu["origin"]) == (
        "0x41d03", "Cortex-A53", "0x410fd034", "midr_el1")
    assert (cluster["device"], cluster["counters"], cluster["counters_from"]) == (
        "armv8_pmuv3", 6, "trial")
    assert guest.json("events")["cpuid"] == "0x41d03"


def test_doctor_finds_the_pmu(guest):
    doctor = guest.json("doctor")
    assert {check["name"]: check["status"] for check in doctor["checks"]}["pmu"] == "ok"
    assert {ability["name"]: ability["ok"] for ability in doctor["abilities"]}["hardware"]


def test_a_known_loop_is_counted_within_a_thousandth(guest):
    assert guest.total("loop", "INST_RETIRED:u") == KNOWN_LOOP
    (series,) = guest.rows("series", "loop", "counter = 'INST_RETIRED:u'")
    assert (series["code"], series["cpuid"], series["mode"]) == (8, "0x41d03", "user")
    assert {row["coverage"] for row in guest.rows("samples", "loop")} == {1}


@pytest.mark.parametrize("spelling", ["r08:u", "instructions:u", "armv8_pmuv3/inst_retired/u"])
def test_every_spelling_counts_the_same(guest, spelling):
    assert guest.total("spellings", spelling) == KNOWN_LOOP


def test_ipc_is_recorded_and_reported(guest):
    # Under -icount shift=0 an instruction takes 1 ns, and QEMU counts one cycle in each.
    (ipc,) = [metric for metric in guest.json("ipc-report")["metrics"] if metric["name"] == "ipc"]
    assert ipc["value"] == pytest.approx(1, rel=0.01)


def test_more_events_than_counters_are_multiplexed_and_scaled(guest):
    ticks = guest.rows("samples", "multiplexed", "counter = 'INST_RETIRED' AND dt_ns > 5e7")
    assert len(ticks) >= 4
    for tick in ticks:
        assert 0.3 < tick["coverage"] < 0.8
        assert tick["value"] == pytest.approx(tick["dt_ns"], rel=0.1)


def test_two_threads_get_their_own_instructions_and_ipc(guest):
    totals = guest.by_task("threads", "INST_RETIRED:u")
    assert [totals["t1"], totals["t2"] / 2] == [KNOWN_LOOP, KNOWN_LOOP]
    rows = {row["comm"]: row for row in guest.json("threads-top")["rows"]}
    for name in ("t1", "t2"):
        assert rows[name]["metrics"]["ipc"] == pytest.approx(1, rel=0.01)


def test_a_tasks_multiplexed_count_is_scaled_and_said_to_be(guest):
    totals = guest.by_task("turns", "INST_RETIRED")
    assert totals["loop"] == pytest.approx(2 * LOOP_INSTRUCTIONS, rel=0.1)
    assert totals["sh"] < 0.02 * LOOP_INSTRUCTIONS
    assert any("not exact" in note for note in guest.json("turns-top")["notes"])


def test_a_group_is_measured_whole(guest):
    assert guest.total("group", "INST_RETIRED") == pytest.approx(
        guest.total("group", "CPU_CYCLES"), rel=0.001)
    assert guest.total("group", "INST_RETIRED") > LOOP_INSTRUCTIONS


def test_a_group_that_cannot_fit_is_refused(guest):
    assert "group" in guest.refusal("large-group")


def test_a_counter_that_another_program_holds_is_planned_around(guest):
    assert guest.total("held", "INST_RETIRED") == pytest.approx(LOOP_INSTRUCTIONS, rel=0.1)
    assert "another program holds" in guest.refusal("held-group")


def test_an_event_of_another_core_is_never_opened(guest):
    assert "STALL_BACKEND_MEM" in guest.refusal("foreign-event")


def test_a_raw_code_that_is_not_listed_gets_a_warning(guest):
    assert "warning" in guest.stderr("unlisted-code")
    assert [series["code"] for series in guest.rows("series", "unlisted-code")] == [0x7777]


def test_a_made_configuration_records(guest):
    assert guest.total("made", "INST_RETIRED") == pytest.approx(LOOP_INSTRUCTIONS, rel=0.05)


@pytest.mark.parametrize("capture", ["tables", "pointers"])
def test_three_known_paths_are_found_on_cycles(guest, capture):
    hits = read_hits(guest, capture)
    assert {hit.event for hit in hits} == {"cycles"}, guest.stderr(capture)
    assert_known_paths(hits)
    assert sum(hit.weight for hit in hits) == pytest.approx(guest.total(capture, "CPU_CYCLES"),
                                                            rel=0.1)


def test_frames_that_have_no_unwind_table(guest):
    hits = read_hits(guest, "odd-frames")
    assert_whole(within(hits, "handler"), "main", "signalled")
    assert_whole([hit for hit in within(hits, "timing") if "[vdso]" in hit.modules], "main",
                 "timing", "clock_gettime")
    assert_whole([hit for hit in hits if hit.modules[0] == "[jit]"], "main", "compiled")
    assert {tuple(hit.functions[1:3]) for hit in hits
            if hit.functions[0] == "pthread_testcancel@plt"} == {("calling", "main")}


def test_throttling_is_counted_and_told_of(guest):
    assert "throttled" in guest.stderr("throttled")
    assert sum(row["throttled"] for row in guest.rows("lost_hits", "throttled", order="t_ns")) > 0


def test_wall_clock_time_follows_steps_of_the_clock(guest):
    assert len(guest.rows("anchors", "stepped", order="after_ns")) == 3
    marks = guest.sql("SELECT text, (t_ns + offset_ns) / 1e9 AS at FROM marks JOIN anchors "
                      "USING (capture) WHERE t_ns > after_ns AND t_ns <= until_ns")
    assert len(marks) == 3 and all(0 <= mark["at"] - int(mark["text"]) < 1.2 for mark in marks)
    timeline = guest.json("stepped-timeline")
    counted = {at: value for at, value in zip(timeline["t"], timeline["series"][0]["values"])
               if value is not None}
    assert list(counted) == [1700000010, 1700000710, 1700001010]
    assert sum(counted.values()) == guest.total("stepped", "CPU_CYCLES")

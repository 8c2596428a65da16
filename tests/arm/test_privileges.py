"""An ordinary user on Debian's kernel, where the guest is free to change perf_event_paranoid."""
import pytest

from qemu import LOOP_INSTRUCTIONS, Guest

EVERYTHING = {"command", "hardware", "kernel", "machine"}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return Guest(tmp_path_factory.mktemp("privileges"), "privileges")


@pytest.mark.parametrize("step, level, status, able", [
    ("user3", 3, "blocked", set()),
    ("user2", 2, "limited", {"command", "hardware"}),
    ("user1", 1, "limited", {"command", "hardware", "kernel"}),
    ("user0", 0, "ok", EVERYTHING),
    ("user-1", -1, "ok", EVERYTHING),
    ("root", 3, "ok", EVERYTHING),
    ("perfmon-2", 2, "ok", EVERYTHING),
])
def test_doctor_tells_the_levels_apart(guest, step, level, status, able):
    doctor = guest.json(step)
    (check,) = [check for check in doctor["checks"] if check["name"] == "paranoid"]
    assert (doctor["paranoid"], check["status"]) == (level, status)
    abilities = [ability for ability in doctor["abilities"] if ability["name"] in EVERYTHING]
    assert {ability["name"] for ability in abilities if ability["ok"]} == able
    for ability in abilities:
        assert ability["ok"] or f"perf_event_paranoid is {level}" in ability["cause"]


def test_cap_perfmon_is_not_enough_at_level_3(guest):
    doctor = guest.json("perfmon-3")
    (check,) = [check for check in doctor["checks"] if check["name"] == "capabilities"]
    assert doctor["cap_perfmon"] and not any(ability["ok"] for ability in doctor["abilities"])
    assert "not enough" in check["finding"] and "CAP_SYS_ADMIN" in check["remedy"]


def test_level_3_refuses_a_named_event_with_the_remedy(guest):
    message = guest.refusal("refused")
    assert "perf_event_paranoid is 3" in message and "sysctl" in message


def test_level_3_still_records_a_default_set(guest):
    measured = {row["counter"] for row in guest.rows("totals", "default", "n > 0")}
    assert {"Linux_cpu_user", "Linux_meminfo_memused"} <= measured


def test_level_2_gives_user_space_counts_labelled_as_such(guest):
    assert [series["mode"] for series in guest.rows("series", "user-loop")] == ["user"]
    assert guest.total("user-loop", "INST_RETIRED") == pytest.approx(LOOP_INSTRUCTIONS, rel=0.001)


def test_level_2_refuses_whole_cpus(guest):
    assert "perf_event_paranoid=0" in guest.refusal("user-machine")


@pytest.mark.parametrize("capture, counter", [("user-threads", "INST_RETIRED"),
                                              ("perfmon-threads", "INST_RETIRED:u")])
def test_threads_get_their_instructions_without_root(guest, capture, counter):
    totals = guest.by_task(capture, counter)
    assert [totals["t1"], totals["t2"] / 2] == pytest.approx([LOOP_INSTRUCTIONS] * 2, rel=0.01)

"""Other models of CPU: a known one, an unknown one, and one with no PMU."""
import pytest

from qemu import LOOP_INSTRUCTIONS, Guest


def test_the_neoverse_n1_is_identified_and_counts(tmp_path):
    guest = Guest(tmp_path, "identify", cpu="neoverse-n1")
    (cpu,) = guest.json("host")["cpus"]
    assert (cpu["cpuid"], cpu["core"], cpu["midr"]) == ("0x41d0c", "Neoverse-N1", "0x414fd0c1")
    assert guest.total("loop", "INST_RETIRED:u") == pytest.approx(LOOP_INSTRUCTIONS, rel=0.001)


def test_an_unknown_core_falls_back_to_the_architectural_events(tmp_path):
    guest = Guest(tmp_path, "identify", cpu="max,pauth=off,sve=off")
    host = guest.json("host")
    assert host["cpus"][0]["core"] is None
    assert "architectural" in host["notes"][0]
    assert "architectural" in guest.stderr("loop")
    assert guest.total("loop", "INST_RETIRED:u") == pytest.approx(LOOP_INSTRUCTIONS, rel=0.001)


def test_a_missing_pmu_is_named_as_the_cause(tmp_path):
    guest = Guest(tmp_path, "identify", cpu="cortex-a53,pmu=off")
    assert "no hardware PMU" in guest.refusal("loop")
    assert guest.json("host")["clusters"][0]["device"] is None
    checks = {check["name"]: check["status"] for check in guest.json("doctor")["checks"]}
    assert checks["pmu"] == "blocked"
    assert guest.rows("totals", "default", "counter = 'Linux_cpu_user' AND n > 0")

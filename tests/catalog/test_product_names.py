"""The names that people know a CPU by."""
import re

import pytest

from harness import ROOT

V1, A53, A55, A76 = "0x41d40", "0x41d03", "0x41d05", "0x41d0b"


@pytest.fixture(scope="module")
def service(module_pmudb):
    return module_pmudb.serve()


def ask(service, name, status=200, route="events"):
    quoted = "".join(f"%{byte:02x}" for byte in name.encode())
    return service.get(f"cpuids/{quoted}/{route}", status, **{"events": {"code": 0}}.get(route, {}))


@pytest.mark.parametrize("cpuid, names", [
    (V1, ["graviton 3", "AWS Graviton3E", "c7g.large", "db.r7g.16xlarge", "m7gd.metal", "V1"]),
    (A76, ["rpi5", "Raspberry Pi 5 Model B Rev 1.0", "raspberrypi5 8GB", "BCM2712", "a76"]),
    (A53, ["arm cortex-a53", "arm,cortex-a53", "Arm(R) Cortex(TM)-A53 CPU", "0xd03", "D03",
           "Cortex-A53 r0p4", "Pi 3 B plus", "Raspberry Pi 2 Model B Rev 1.2"]),
    ("0x41d0c", ["Ampere Altra Max", "t2a-standard-4", "t4g.nano"]),
    ("0x61023", ["Apple M1", "m1", "firestorm"]),
    ("0x51001", ["Snapdragon X", "Qualcomm Snapdragon X Elite"]),
    ("0xc0ac4", ["AmpereOne A192-32X", "0xac4"]),
    ("AuthenticAMD-25-11", ["EPYC Genoa", "m7a.xlarge", "AMD EPYC 9654 96-Core Processor"]),
    ("AuthenticAMD-25-A0", ["EPYC 8534P", "epyc 9754"]),
    ("AuthenticAMD-23-31", ["c5a.large"]),
    ("GenuineIntel-6-8F", ["Intel Xeon Sapphire Rapids", "m7i-flex.large", "c7i.metal-24xl"]),
    ("GenuineIntel-6-6A", ["Xeon Ice Lake", "icelake-sp", "c6i.xlarge",
                           "Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz"]),
    ("GenuineIntel-6-55-7", ["Intel(R) Xeon(R) Platinum 8259CL CPU @ 2.50GHz", "xeon gold 6248"]),
    ("GenuineIntel-6-55-B", ["Xeon Platinum 8380HL", "Xeon Gold 6348H"]),
    ("GenuineIntel-6-CF", ["INTEL(R) XEON(R) PLATINUM 8592+", "Xeon Gold 6548Y+"]),
])
def test_a_loose_name_finds_its_core_and_says_how(service, cpuid, names):
    for name in names:
        answer = ask(service, name)
        assert answer["cpuid"] == cpuid and name in answer["resolved"], name


def test_an_id_needs_no_reading(service):
    assert ask(service, A53)["resolved"] is None
    assert ask(service, "Cortex-A53 r1p12")["revision"] == "r1p12"


@pytest.mark.parametrize("spelling", ["0x004e0203", "4e0203", "004e 0203", "IBM POWER9"])
def test_a_pvr_is_not_a_midr(service, spelling):
    answer = ask(service, spelling)
    assert answer["pmu"]["core"] == "POWER9" and "revision" not in answer


@pytest.mark.parametrize("route", ["events", "metrics", "configuration"])
def test_a_hybrid_gives_its_biggest_core_on_every_route(service, route):
    answer = ask(service, "rk3588", route=route)
    assert (answer["cpuid"], answer["others"]) == (A76, [A55])
    assert "Cortex-A55" in answer["resolved"]


@pytest.mark.parametrize("name, cpuids", [
    ("c5.large", ["GenuineIntel-6-55-4", "GenuineIntel-6-55-7"]),
    ("Ice Lake", ["GenuineIntel-6-7E", "GenuineIntel-6-6A"]),
    ("AmpereOne", ["0xc0ac3", "0xc0ac4"]), ("Raspberry Pi 2", ["0x41c07", A53])])
def test_a_product_with_one_of_several_cores_lists_them(service, name, cpuids):
    answer = ask(service, name)
    assert [answer["cpuid"], *answer["others"]] == cpuids
    assert "several different cores" in answer["resolved"]
    assert all(cpuid in answer["resolved"] for cpuid in cpuids)


@pytest.mark.parametrize("name, meanings", [
    ("m4", ["Apple M4", "Cortex-M4"]), ("r5", ["EC2 r5", "Cortex-R5"])])
def test_a_name_of_different_things_is_refused_with_each(service, name, meanings):
    assert ask(service, name, 404)["error"]["near"] == meanings
    assert len({ask(service, meaning)["cpuid"] for meaning in meanings}) == len(meanings)


@pytest.mark.parametrize("name, near", [
    ("Apple A15", None), ("AMD A8", None), ("Cortex-M1", None), ("n1-standard-4", None),
    ("c7g.tiny", None), ("Raspberry Pi", "Raspberry Pi 3"), ("graviton 33", "Graviton3 (AWS)"),
    ("intel", None), ("cpu", None), ("r" * 3000, None), ("0x004f0100", None),
    ("Pentium Gold 6405U", None)], ids=range(12))
def test_a_miss_says_how_to_find_an_id(service, name, near):
    error = ask(service, name, 404)["error"]
    assert "pmudb host" in error["message"] and (near is None or near in error["near"])


def test_a_model_copied_from_cpuinfo_is_told_its_base(service):
    assert "hexadecimal" in ask(service, "GenuineIntel-6-143", 404)["error"]["message"]


def test_every_listed_name_leads_to_its_own_line(service):
    """So no line is hidden by an earlier one, or names a core that is not built in."""
    for line in (ROOT / "catalog/data/names.txt").read_text().splitlines():
        keyword, _, rest = line.partition(" ")
        fields = [field.strip() for field in rest.split("|")]
        if keyword == "maker":
            maker = fields[0]
        elif keyword not in ("", "#"):
            cpuids = fields[1].split()
            assert keyword == "one" or keyword in ("hybrid", "either") and len(cpuids) > 1, line
            for name in fields[0].split(", "):
                answer = ask(service, f"{maker} {name}".replace("?", "1"))
                assert [answer["cpuid"], *answer["others"]] == cpuids, name


def test_every_core_is_found_by_its_own_name(service):
    for pmu in service.get("pmus", kind="core")["pmus"]:
        for core in pmu["cpuids"]:
            assert ask(service, core["core"])["pmu"]["core"] == core["core"]


def test_commands_take_the_same_names(module_pmudb):
    for command in (["metrics", "graviton3"], ["config", "show", "graviton3"],
                    ["diff", "graviton3", "rpi5"], ["events", "graviton3", "--csv"]):
        assert re.search(rf"is read as .*{V1}", module_pmudb.run(*command).stderr), command


def test_a_search_says_which_core_it_names(service):
    assert service.get("events", q="graviton 3")["core"]["cpuid"] == V1
    answer = service.get("events", q="graviton 33")
    assert answer["core"] is None and "Graviton3 (AWS)" in answer["no_core"]["near"]

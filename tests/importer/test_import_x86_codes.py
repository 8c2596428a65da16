"""The x86 codes that we finish from Linux's files, against libpfm4's own tables."""
import ctypes.util
import json
import os
import subprocess
import sys

import pytest

# libpfm4 settles on a PMU when it starts, so each one needs a process of its own.
ENCODER = """
import ctypes, json, sys
pfm = ctypes.CDLL(sys.argv[1])
assert pfm.pfm_initialize() == 0
def encode(name):
    codes, count = ctypes.POINTER(ctypes.c_uint64)(), ctypes.c_int(0)
    status = pfm.pfm_get_event_encoding(name.encode(), 9, None, None, ctypes.byref(codes),
                                        ctypes.byref(count))
    return codes[:count.value] if status == 0 else None
json.dump({name: encode(name) for name in json.load(sys.stdin)}, sys.stdout)
"""
# User, kernel, interrupt and enable: the kernel sets these bits of the register itself.
CONTROL_BITS = 0x530000
# The two sources choose different masks for these.
DISPUTED = {"UOPS_RETIRED.STALL_CYCLES", "UOPS_RETIRED.TOTAL_CYCLES"}
SKYLAKE_NAMES = {
    "OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE": "OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE",
    "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32": "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32",
}
ZEN3_NAMES = {
    "ex_ret_instr": "RETIRED_INSTRUCTIONS",
    "ex_ret_ops": "RETIRED_OPS",
    "ex_ret_brn": "RETIRED_BRANCH_INSTRUCTIONS",
    "ex_ret_brn_misp": "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED",
    "ex_ret_fused_instr": "RETIRED_FUSED_INSTRUCTIONS",
    "ex_ret_msprd_brnch_instr_dir_msmtch": "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH",
    "ls_not_halted_cyc": "CYCLES_NOT_IN_HALT",
    "ls_dispatch.ld_dispatch": "LS_DISPATCH:LD_DISPATCH",
    "ls_dispatch.store_dispatch": "LS_DISPATCH:STORE_DISPATCH",
    "ic_tag_hit_miss.instruction_cache_hit": "IC_TAG_HIT_MISS:IC_HIT",
    "ic_tag_hit_miss.instruction_cache_miss": "IC_TAG_HIT_MISS:IC_MISS",
    "op_cache_hit_miss.op_cache_hit": "OP_CACHE_HIT_MISS:OC_HIT",
    "op_cache_hit_miss.op_cache_miss": "OP_CACHE_HIT_MISS:OC_MISS",
}


def libpfm_codes(pmu, names):
    library = ctypes.util.find_library("pfm")
    if not library:
        pytest.skip("libpfm4 is not installed")
    result = subprocess.run([sys.executable, "-c", ENCODER, library], input=json.dumps(names),
                            env={**os.environ, "LIBPFM_FORCE_PMU": pmu}, text=True,
                            capture_output=True, check=True)
    codes = {name: code for name, code in json.loads(result.stdout).items() if code}
    if not codes:
        pytest.skip(f"this build of libpfm4 has no {pmu}")
    return codes


def compare(pmudb, shared_data, cpuid, pmu, names):
    """Gives the events that both sources know, and those of them whose encodings differ."""
    pmudb.run("import", shared_data / "linux-pmu-events/arch/x86")
    ours = {event["mnemonic"]: [int(code, 16) for code in (event["code"], event.get("config1"))
                                if code]
            for event in pmudb.json("events", cpuid, "--catalog", "x86")["events"]}
    codes = libpfm_codes(pmu, [names.get(name, name) for name in ours])
    theirs = {name: [code[0] & ~CONTROL_BITS, *code[1:]] for name in ours
              if (code := codes.get(names.get(name, name)))}
    assert set(names) <= set(theirs)
    return set(theirs), {name for name in theirs if ours[name] != theirs[name]}


def test_skylake_codes_agree_with_libpfm4(pmudb, shared_data):
    known, different = compare(pmudb, shared_data, "GenuineIntel-6-5E", "skl", SKYLAKE_NAMES)
    assert len(known) > 200 and different <= DISPUTED


def test_zen3_codes_agree_with_libpfm4(pmudb, shared_data):
    _, different = compare(pmudb, shared_data, "AuthenticAMD-25-1", "amd64_fam19h_zen3", ZEN3_NAMES)
    assert different == set()


def test_fixed_counters_get_the_codes_that_the_kernel_knows(pmudb, shared_data):
    pmudb.run("import", shared_data / "linux-pmu-events/arch/x86/skylake")
    codes = {event["mnemonic"]: int(event["code"], 16)
             for event in pmudb.json("events", "GenuineIntel-6-5E")["events"] if event["code"]}
    assert codes["INST_RETIRED.ANY"] == 0xc0
    assert codes["CPU_CLK_UNHALTED.THREAD"] == 0x3c
    assert codes["CPU_CLK_UNHALTED.THREAD_ANY"] == 0x20003c
    assert codes["CPU_CLK_UNHALTED.REF_TSC"] == 0x300


@pytest.mark.parametrize("written", [{"EventCode": "0xA"}, {}], ids=["bonnell", "nehalem"])
def test_a_fixed_counter_is_known_by_its_name_whatever_code_is_written(pmudb, written):
    right = {"INST_RETIRED.ANY": "0xc0", "CPU_CLK_UNHALTED.CORE": "0x3c",
             "CPU_CLK_UNHALTED.THREAD": "0x3c", "CPU_CLK_UNHALTED.REF": "0x300"}
    pmudb.write("x86/mapfile.csv", "GenuineIntel-6-F1,v1,old,core\n")
    pmudb.write("x86/old/pipeline.json", json.dumps(
        [{"EventName": name, "Counter": "Fixed counter 1", **written} for name in right]))
    assert "warning" not in pmudb.run("import", "x86").stderr
    codes = {row["mnemonic"]: hex(row["code"]) for row in pmudb.sql(
        "SELECT mnemonic, code FROM events WHERE catalog = 'x86'")}
    assert codes == right

"""`pmudb doctor`, and record's errors, under real restrictions that the tests put on a child.

Each perf_event_paranoid level is tested in tests/arm, where a guest may change it.
"""
import errno
import os
import resource
import subprocess

import pytest

from harness import need_program, need_root
from machine import ALLOW, FAIL, KILL, has_hardware_pmu, need_paranoid_2, seccomp


def named(items):
    return {item["name"]: item for item in items}


def examine(pmudb, **settings):
    doctor = pmudb.json("doctor", **settings)
    return named(doctor["checks"]), named(doctor["abilities"])


def in_namespace(pmudb, options, script):
    """The output of a shell script, whose $0 is the binary, under unshare."""
    unshare = [need_program("unshare"), *options, "sh", "-c"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a namespace here")
    return subprocess.run([*unshare, script, pmudb.binary], check=True, capture_output=True,
                          text=True).stdout


def test_every_check_is_shown_with_its_remedy(user_pmudb):
    checks, _ = examine(user_pmudb)
    text = user_pmudb.run("doctor").stdout
    assert list(checks) == ["perf", "seccomp", "pmu", "paranoid", "capabilities", "descriptors",
                            "tracefs"]
    for check in checks.values():
        assert check["finding"] in text
        assert check["status"] == "ok" or check["remedy"] in text
    assert not user_pmudb.db.exists()


@pytest.mark.parametrize("action", [FAIL | errno.EPERM, FAIL | errno.EACCES, FAIL | errno.ENOSYS,
                                    KILL])
def test_seccomp_is_blamed_whatever_it_answers(pmudb, action):
    checks, abilities = examine(pmudb, preexec_fn=seccomp(action))
    assert (checks["seccomp"]["status"], checks["perf"]["status"]) == ("blocked", "ok")
    assert all("seccomp" in ability["cause"] for ability in abilities.values())
    assert named(pmudb.json("host", preexec_fn=seccomp(action))["abilities"]) == abilities

    message = pmudb.run("record", "-e", "page-faults", "--", "true", status=1,
                        preexec_fn=seccomp(action)).stderr
    assert "seccomp" in message and "paranoid" not in message


def test_a_filter_that_allows_perf_is_not_blamed(user_pmudb):
    need_paranoid_2()
    checks, abilities = examine(user_pmudb, preexec_fn=seccomp(ALLOW))
    assert checks["seccomp"]["status"] == "ok"
    assert "a filter is installed" in checks["seccomp"]["finding"]
    assert "perf_event_paranoid is 2" in abilities["machine"]["cause"]


def test_an_ordinary_user_is_told_the_level_that_each_thing_needs(user_pmudb):
    need_paranoid_2()
    checks, abilities = examine(user_pmudb)
    assert (checks["paranoid"]["status"], checks["capabilities"]["status"]) == ("limited",) * 2
    assert abilities["command"]["ok"]
    assert "perf_event_paranoid=1" in abilities["kernel"]["remedy"]
    assert "perf_event_paranoid=0" in abilities["machine"]["remedy"]


def test_another_users_process_is_not_blamed_on_the_level(user_pmudb):
    need_root()
    need_paranoid_2()
    message = user_pmudb.run("record", "-e", "page-faults", "-p", os.getpid(), "--duration", "1s",
                             status=1).stderr
    assert "another user" in message and "paranoid" not in message


def test_a_missing_pmu_is_not_blamed_on_permission(user_pmudb):
    if has_hardware_pmu():
        pytest.skip("this machine has a PMU")
    checks, abilities = examine(user_pmudb)
    assert checks["pmu"]["status"] == "blocked"
    message = user_pmudb.run("record", "-a", "-e", "cycles", "--duration", "1s", status=1).stderr
    assert "no hardware PMU" in message and "paranoid" not in message
    assert "no hardware PMU" in abilities["hardware"]["cause"]


def test_root_in_a_user_namespace_is_not_privileged(pmudb):
    need_paranoid_2()
    text = in_namespace(pmudb, ["--user", "--map-root-user"], '"$0" doctor')
    assert "only inside a user namespace" in text
    assert "cannot count whole CPUs" in text


def test_a_low_descriptor_limit_is_reported(pmudb):
    checks, _ = examine(pmudb,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 48)))
    assert checks["descriptors"]["status"] == "limited"
    assert "limit of 48" in checks["descriptors"]["finding"]


def test_tracefs_absent_closed_and_open(user_pmudb):
    need_root()
    as_nobody = f"{need_program('setpriv')} --reuid 65534 --regid 65534 --clear-groups"
    absent, closed, mounted = in_namespace(user_pmudb, ["--mount"], f"""set -e
        mount -t tmpfs none /sys/kernel/tracing
        [ ! -d /sys/kernel/debug ] || mount -t tmpfs none /sys/kernel/debug
        "$0" doctor; echo ====
        chmod 700 /sys/kernel/tracing
        {as_nobody} "$0" doctor; echo ====
        mount -t tracefs nodev /sys/kernel/tracing
        "$0" doctor""").split("====")
    assert "tracefs is not mounted" in absent and "mount -t tracefs" in absent
    assert "closed to this user" in closed
    assert "can count    tracepoints" in mounted

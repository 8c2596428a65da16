"""What this machine allows, asked of the kernel and never of pmudb, whose faults must not skip."""
import ctypes
import os
import pathlib
import struct

import pytest

PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "armv7l": 364}
HARDWARE, SOFTWARE = 0, 1  # event 0 of each is cycles and cpu-clock
EXCLUDE_KERNEL_AND_HYPERVISOR = 0x60
DEVICES = pathlib.Path("/sys/bus/event_source/devices")
ALLOW, FAIL, KILL = 0x7fff0000, 0x00050000, 0x80000000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def perf_event_open_number():
    return PERF_EVENT_OPEN.get(os.uname().machine) or pytest.skip("unknown architecture")


def can_count(kind=SOFTWARE, whole_cpus=False, user=None):
    """Whether that user, or we, can open a counter of user-mode work."""
    attr = struct.pack("IIQ24xQ16x", kind, 64, 0, EXCLUDE_KERNEL_AND_HYPERVISOR)
    pid, cpu = (-1, min(os.sched_getaffinity(0))) if whole_cpus else (0, -1)
    number, syscall = perf_event_open_number(), ctypes.CDLL(None).syscall
    if (child := os.fork()) == 0:
        status = 2
        try:
            if user:
                os.setuid(user)
            status = int(syscall(ctypes.c_long(number), attr,
                                 *map(ctypes.c_long, (pid, cpu, -1, 0))) < 0)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status != 2, "the probe itself failed"
    return status == 0


def need_counting(whole_cpus=False, user=None):
    if not can_count(whole_cpus=whole_cpus, user=user):
        pytest.skip(f"this user may not count {'whole CPUs' if whole_cpus else 'its own tasks'}")


def has_hardware_pmu():
    """x86 and POWER call theirs cpu; Arm's and hybrid ones list their CPUs."""
    return (DEVICES / "cpu").exists() or any(DEVICES.glob("*/cpus")) or can_count(HARDWARE)


def paranoid_level():
    path = pathlib.Path("/proc/sys/kernel/perf_event_paranoid")
    return int(path.read_text()) if path.exists() else None


def need_paranoid_2():
    if paranoid_level() != 2:
        pytest.skip("needs perf_event_paranoid at 2")


def seccomp(action):
    """A preexec_fn whose filter answers perf_event_open with that action."""
    number = perf_event_open_number()
    load_number, skip_unless_equal, answer = 0x20, 0x15, 0x06
    steps = [(load_number, 0, 0, 0), (skip_unless_equal, 0, 1, number),
             (answer, 0, 0, action), (answer, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None)

    def install():
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
        assert libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) == 0

    return install

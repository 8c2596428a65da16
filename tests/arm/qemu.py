"""Boots the cross-built guest under QEMU, and unpacks what its scenario printed."""
import base64
import collections
import io
import json
import os
import pathlib
import re
import subprocess
import tarfile

import pytest

from harness import Pmudb, need_program

BOOT_TIMEOUT = 900
LOOP_INSTRUCTIONS = 100_000_000


def qemu_command(cpu, cpus, machine="virt"):
    # -icount makes instructions count, and ties the guest's clock to them, not to the host's load.
    return [need_program("qemu-system-aarch64"), "-M", machine, "-cpu", cpu, "-smp", str(cpus),
            "-m", "512", "-nic", "none", "-nographic", "-no-reboot",
            "-icount", "shift=0,sleep=off"]


def two_pmu_tree(folder):
    """A device tree that gives CPU 0 an A53's PMU and CPU 1 an A72's."""
    tree = folder / "two-pmus.dtb"
    subprocess.run(qemu_command("cortex-a53", 2, f"virt,dumpdtb={tree}"), check=True,
                   stdin=subprocess.DEVNULL, capture_output=True)

    def edit(*args):
        subprocess.run([need_program("fdtput"), tree, *args], check=True)

    edit("-r", "/pmu")
    for cpu, core in enumerate(["a53", "a72"]):
        node = f"/pmu-{core}"
        handle = subprocess.check_output(["fdtget", tree, f"/cpus/cpu@{cpu}", "phandle"], text=True)
        edit("-c", node)
        edit("-ts", node, "compatible", f"arm,cortex-{core}-pmu")
        edit("-tu", node, "interrupts", "0", str(200 + cpu), "4")
        edit("-tu", node, "interrupt-affinity", handle.strip())
    return tree


class Guest:
    """One finished run of a scenario in guest/: its steps' output, and its database."""

    def __init__(self, folder, scenario, cpu="cortex-a53", cpus=1, tree=None, initrd="initrd.cpio"):
        if "PMUDB_ARM" not in os.environ:
            pytest.skip("run by `make test-arm`, which builds the guest")
        build = pathlib.Path(os.environ["PMUDB_ARM"])
        console = subprocess.run(
            [*qemu_command(cpu, cpus), *(["-dtb", tree] if tree else []),
             "-kernel", build / "sysroot" / "vmlinuz", "-initrd", build / initrd,
             "-append", f"console=ttyAMA0 quiet panic=-1 scenario={scenario}"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace", timeout=BOOT_TIMEOUT).stdout
        (folder / "console.log").write_text(console)
        # QEMU's own exit status says nothing about the guest.
        printed = re.search(r"RESULTS-BEGIN(.*)RESULTS-END", console, re.DOTALL)
        if not printed or "gave up waiting" in console:
            pytest.fail(console.partition("RESULTS-BEGIN")[0], pytrace=False)
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(printed[1]))) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                name = pathlib.PurePath(member.name).name
                (folder / name).write_bytes(archive.extractfile(member).read())
        self.folder = folder
        self.sql = Pmudb(folder).sql

    def stderr(self, step, status=0):
        """What a step, which must have ended with that status, said."""
        errors = (self.folder / f"{step}.err").read_text()
        assert int((self.folder / f"{step}.status").read_text()) == status, errors
        return errors

    def json(self, step):
        self.stderr(step)
        return json.loads((self.folder / f"{step}.out").read_text())

    def rows(self, view, capture, where="1", order="counter, cpu"):
        """A view's rows for the capture that the step of the same name recorded."""
        self.stderr(capture)
        return self.sql(f"SELECT * FROM {view} WHERE {where} AND capture = "
                        f"(SELECT id FROM captures WHERE name = '{capture}') ORDER BY {order}")

    def total(self, capture, counter):
        rows = self.rows("totals", capture, f"counter = '{counter}'")
        assert rows, f"{capture} has no {counter}"
        return sum(row["total"] or 0 for row in rows)

    def by_task(self, capture, counter):
        """Each name's total. Together they must be the capture's."""
        totals = collections.Counter()
        for row in self.rows("task_totals", capture, f"counter = '{counter}'", "task"):
            totals[row["comm"]] += row["total"] or 0
        assert sum(totals.values()) == self.total(capture, counter)
        return totals

    def refusal(self, step):
        """The message of a recording that must have failed and left no capture."""
        assert not self.sql(f"SELECT * FROM captures WHERE name = '{step}'")
        return self.stderr(step, status=1)

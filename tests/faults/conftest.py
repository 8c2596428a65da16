"""Fixtures for the tests of faults."""
import ctypes
import os
import subprocess

import pytest

from harness import TIMEOUT, Pmudb

pytest.register_assert_rewrite("evidence")
from evidence import capture_csv, write_catalogue  # noqa: E402

CLONE_NEWNS = 0x20000


@pytest.fixture(scope="session")
def earlier(tmp_path_factory):
    """The data that no fault may harm: capture 1, `old`, and the catalogue `acme`."""
    with Pmudb(tmp_path_factory.mktemp("earlier")) as instance:
        instance.run("import", instance.write("old.csv", capture_csv(600)))
        instance.run("import", write_catalogue(instance, "acme", 300))
        yield instance


def mount(*args):
    subprocess.run(["mount", "--no-mtab", *map(str, args)], check=True, timeout=TIMEOUT)


@pytest.fixture(scope="session")
def private_mounts():
    """Does for this process what `unshare -m` does, so that the machine sees none of its mounts."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS) != 0:
        pytest.skip(f"cannot make a mount namespace: {os.strerror(ctypes.get_errno())}")
    mount("--make-rprivate", "/")


class Disk:
    """A small file system of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        mount("-t", "tmpfs", "-o", "size=64m", "tmpfs", folder)

    def leave_free(self, size):
        status = os.statvfs(self.folder)
        used = (status.f_blocks - status.f_bfree) * status.f_frsize
        mount("-o", f"remount,size={used + size}", self.folder)

    def make_read_only(self):
        mount("-o", "remount,ro", self.folder)


@pytest.fixture
def disk(private_mounts, tmp_path):
    small = Disk(tmp_path / "disk")
    yield small
    subprocess.run(["umount", "--no-mtab", "--lazy", small.folder], check=True, timeout=TIMEOUT)


@pytest.fixture
def disk_pmudb(disk, tmp_path):
    """The binary, with its database alone on the small disk."""
    with Pmudb(tmp_path) as instance:
        instance.db = disk.folder / "pmudb.db"
        yield instance

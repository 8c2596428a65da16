"""Fixtures that skip where the kernel forbids a kind of counting, and known work to count."""
import os
import pathlib
import tempfile

import pytest
from machine import need_counting, need_paranoid_2
from workload import build_workload


@pytest.fixture
def task(pmudb):
    need_counting()
    return pmudb


@pytest.fixture
def machine(pmudb):
    need_counting(whole_cpus=True)
    return pmudb


@pytest.fixture
def restricted(user_pmudb):
    need_paranoid_2()
    need_counting(user=user_pmudb.user)
    return user_pmudb


@pytest.fixture(scope="module")
def workload():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield build_workload(pathlib.Path(folder))

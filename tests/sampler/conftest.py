"""Fixtures that skip where the kernel does not allow a kind of counting."""
import pytest
from machine import need_counting, need_paranoid_2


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

"""Fixtures for every Python test."""
import os
import shutil
import tempfile

import pytest

pytest.register_assert_rewrite("harness", "profiles")
from harness import BINARY, NOBODY, SHARED_DATA, Pmudb  # noqa: E402
from skips import pytest_make_collect_report, pytest_runtest_makereport  # noqa: E402, F401


@pytest.fixture
def pmudb(tmp_path):
    """The binary in an empty folder, with no database yet."""
    with Pmudb(tmp_path) as instance:
        yield instance


@pytest.fixture(scope="module")
def module_pmudb(tmp_path_factory):
    """The same, shared by a module's tests."""
    with Pmudb(tmp_path_factory.mktemp("module")) as instance:
        yield instance


@pytest.fixture
def user_pmudb():
    """The same as an ordinary user: nobody, when the tests run as root."""
    with tempfile.TemporaryDirectory() as folder:
        user = NOBODY if os.geteuid() == 0 else None
        if user:
            os.chown(folder, user, user)
        with Pmudb(folder, shutil.copy(BINARY, folder), user) as instance:
            yield instance


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's files, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is not beside the checkout")
    return SHARED_DATA

"""Run by `make test-newest`, whose other tests would pass with the old libraries too."""
import pathlib
import re
import subprocess

import pytest

from harness import BINARY


@pytest.mark.parametrize("name", ["xml2", "sqlite3", "jansson", "microhttpd", "dw", "elf"])
def test_the_library_is_conda_forges(name):
    loaded = re.search(rf"lib{name}\.so\S* => (\S+)",
                       subprocess.check_output(["ldd", BINARY], text=True))
    assert pathlib.Path(loaded[1]).parent == BINARY.parent / "libraries/lib"

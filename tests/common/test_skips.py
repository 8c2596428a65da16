"""The checks' own guard: no skip goes unnoticed in CI, and the probe tells the truth."""
import os
import subprocess
import sys

import pytest

import machine
from harness import NOBODY, ROOT, TIMEOUT, need_root

SANITIZER = "the sanitizer keeps freed memory, and reports leaks itself"
IN_A_TEST = "def test_it(): pytest.skip({!r})"
STRICT = {"PMUDB_STRICT_SKIPS": "1"}


@pytest.mark.parametrize("source, env, passes", [
    (IN_A_TEST.format("why not"), {}, True),
    (IN_A_TEST.format("why not"), STRICT, False),
    (IN_A_TEST.format(SANITIZER), STRICT, False),
    (IN_A_TEST.format(SANITIZER), {**STRICT, "PMUDB_SANITIZED": "1"}, True),
    ("@pytest.mark.skip(reason='no')\ndef test_it(): pass", STRICT, False),
    ("@pytest.mark.xfail\ndef test_it(): assert False", STRICT, False),
    ("pytest.importorskip('no_such_module')", STRICT, False),
])
def test_in_ci_only_an_expected_skip_passes(tmp_path, source, env, passes):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{source}\n")
    result = subprocess.run([sys.executable, "-B", "-m", "pytest", "-p", "skips"], cwd=tmp_path,
                            env={"PYTHONPATH": str(ROOT / "tests"), **env}, text=True,
                            capture_output=True, timeout=TIMEOUT)
    assert (result.returncode == 0) == passes, result.stdout
    assert ("does not expect here" in result.stdout) != passes


def test_the_probe_follows_the_kernels_rules():
    need_root()
    machine.need_paranoid_2()
    machine.need_counting(whole_cpus=True)
    assert machine.can_count(user=NOBODY)
    assert not machine.can_count(whole_cpus=True, user=NOBODY)
    assert os.geteuid() == 0

"""scripts/packages.sh on other distributions, whose package tools are stand-ins that only log."""
import shutil
import subprocess

import pytest

from harness import ROOT


@pytest.fixture
def script(tmp_path):
    """Runs it with no dygraphs. apt is the packages that apt knows, or None for no apt."""
    def run(*args, apt, **env):
        tools = {"sudo": 'exec "$@"'}
        if apt is not None:
            known = f'case " {apt} " in *" $2 "*) echo "Package: $2";; *) exit 100;; esac'
            tools.update({"apt-get": 'echo "apt-get $*"', "apt-cache": known})
        for name, body in tools.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        for name in ("cat", "cc", "env", "false", "grep", "id", "pkg-config", "tr"):
            (tmp_path / name).symlink_to(shutil.which(name))
        return subprocess.run([ROOT / "scripts/packages.sh", *args], capture_output=True, text=True,
                              env={"PATH": str(tmp_path), "DYGRAPHS": "/nowhere", **env})
    return run


def installed(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.partition("--no-install-recommends")[2].split()


def test_dygraphs_is_installed_where_apt_has_it(script):
    result = script("install", "build", apt="libjs-dygraphs")
    assert installed(result) == ["libjs-dygraphs"] and "no line charts" not in result.stderr


def test_the_rest_is_installed_where_apt_has_no_dygraphs(script):
    result = script("install", "build", apt="", PKG_CONFIG="false")
    assert "libsqlite3-dev" in installed(result) and "libjs-dygraphs" not in installed(result)
    assert "no line charts" in result.stderr


@pytest.mark.parametrize("action, apt", [("install", ""), ("install", None),
                                         ("check", "libjs-dygraphs")])
def test_lacking_only_dygraphs_is_a_remark(script, action, apt):
    result = script(action, "build", apt=apt)
    assert (result.returncode, result.stdout) == (0, "")
    assert "no line charts" in result.stderr


@pytest.mark.parametrize("action", ["check", "install"])
def test_other_distributions_are_named_where_there_is_no_apt(script, action):
    result = script(action, "build", apt=None, PKG_CONFIG="false")
    assert result.returncode == 1
    for words in ("libsqlite3-dev", "untested", "Fedora: sudo dnf", "pacman -S", "Alpine: apk add"):
        assert words in result.stderr


def test_other_distributions_are_not_named_beside_apt(script):
    result = script("check", "build", apt="", PKG_CONFIG="false")
    assert result.returncode == 1
    assert "apt-get install libsqlite3-dev" in result.stderr and "Fedora" not in result.stderr

"""Root and an ordinary user take turns in one folder."""
import os
import subprocess

import pytest
from evidence import FILE_COUNTERS, capture_csv, names, start_recorder

from harness import NOBODY, TIMEOUT, Pmudb, need_program, need_root

RECORD = ["record", "-e", FILE_COUNTERS, "--duration", "20ms", "--name"]


@pytest.fixture
def root(user_pmudb):
    """The same as `sudo pmudb`, in the user's folder."""
    need_root()
    with Pmudb(user_pmudb.folder) as instance:
        yield instance


def owners(pmudb):
    return {path.name: (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777)
            for path in pmudb.folder.glob("pmudb.db*")}


def leave_roots_files(root, umask=0o022):
    """As if root had made them before the folder was the user's."""
    os.chown(root.folder, 0, 0)
    root.run(*RECORD, "first", umask=umask)
    root.run("captures")
    os.chown(root.folder, NOBODY, NOBODY)
    assert [uid for uid, _, _ in owners(root).values()] == [0] * 4


def stock_shell(user, name):
    return subprocess.run([need_program("sqlite3"), "-readonly", name, "SELECT name FROM captures"],
                          user=NOBODY, group=NOBODY, extra_groups=[], cwd=user.folder, text=True,
                          capture_output=True, timeout=TIMEOUT).stdout


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_what_root_makes_in_a_users_folder_is_the_users_and_no_more_open(root, user_pmudb, umask):
    root.run(*RECORD, "first", umask=umask)
    root.run("captures")
    assert set(owners(root).values()) == {(NOBODY, 0, 0o644 & ~umask)}
    assert stock_shell(user_pmudb, "pmudb.db") == "first\n"
    start_recorder(root)
    user_pmudb.run(*RECORD, "second")
    user_pmudb.run("mark", "live", "beside root")
    assert names(user_pmudb) == ["second", "live", "first"]


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_roots_side_files_do_not_block_a_new_database(root, user_pmudb, umask):
    leave_roots_files(root, umask)
    root.db.unlink()
    user_pmudb.run(*RECORD, "second")
    assert names(user_pmudb) == ["second"]


def test_roots_database_needs_one_chown_which_the_message_gives(root, user_pmudb):
    leave_roots_files(root)
    assert "sudo chown $USER" in user_pmudb.run(*RECORD, "second", status=1).stderr
    os.chown(root.db, NOBODY, NOBODY)
    user_pmudb.run(*RECORD, "second")
    assert names(user_pmudb) == ["second", "first"]


def test_a_lock_that_root_is_using_stays(root, user_pmudb):
    leave_roots_files(root)
    recorder = start_recorder(root)
    for suffix in ("", "-wal", "-shm"):
        os.chown(f"{root.db}{suffix}", NOBODY, NOBODY)
    assert "sudo chown $USER" in user_pmudb.run("mark", "live", "x", status=1).stderr
    recorder.terminate()
    assert recorder.wait(TIMEOUT) == 0


@pytest.mark.parametrize("suffix", ["", "-lock", "-wal", "-shm"])
@pytest.mark.parametrize("exists", [False, True])
def test_root_gives_away_nothing_that_a_link_leads_to(root, tmp_path, suffix, exists):
    target = tmp_path / "roots"
    if exists:
        target.touch(0o600)
    os.symlink(target, f"{root.db}{suffix}")
    root.run("import", root.write("new.csv", capture_csv(2)), status=None)
    assert all(path.stat().st_uid == 0 for path in tmp_path.iterdir())
    assert target.exists() == (exists or not suffix)
    assert not exists or target.stat().st_mode & 0o777 == 0o600


def test_the_stock_shell_reads_an_idle_file_in_roots_folder_as_the_manual_says(root, user_pmudb):
    os.chown(root.folder, 0, 0)
    root.folder.chmod(0o755)
    root.run(*RECORD, "first")
    assert stock_shell(user_pmudb, "file:pmudb.db?immutable=1") == "first\n"

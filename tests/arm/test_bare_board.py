"""The static build on a board with no libraries, and its database in the full build here."""
import pathlib

import pytest

from harness import Pmudb
from profiles import assert_known_paths, read_hits
from qemu import Guest

LOOP_INSTRUCTIONS = 20_000_000
THREADS = pytest.approx([LOOP_INSTRUCTIONS, 2 * LOOP_INSTRUCTIONS], rel=0.005)


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    return Guest(tmp_path_factory.mktemp("bare"), "bare", initrd="bare.cpio")


@pytest.fixture(scope="module")
def here(board, tmp_path_factory):
    board.stderr("work")
    with Pmudb(tmp_path_factory.mktemp("here")) as pmudb:
        pmudb.run("import", board.folder / "pmudb.db")
        yield pmudb


def test_the_board_has_no_library(board):
    board.stderr("files")
    files = map(pathlib.PurePath, (board.folder / "files.out").read_text().split())
    assert {file.name for file in files if file.suffix != ".sh" and file.parts[1] != "out"} == {
        "init", "busybox", "pmudb-static", "workload", "shapes-static"}


def test_serve_is_said_to_be_left_out(board):
    assert "leaves out `serve`" in board.stderr("serve", status=1)


def test_columns_line_up_without_a_locale(board, here):
    assert (board.folder / "table.out").read_text() == here.run(
        "sql", "SELECT '5 µs █' AS a, 1 AS b").stdout


def test_the_report_here_is_the_boards(board, here):
    counters = here.json("report", "work")["counters"]
    assert counters == board.json("report")["counters"]
    totals = {row["counter"]: row["total"] for row in counters}
    assert totals["INST_RETIRED:u"] == board.total("work", "INST_RETIRED:u") > 3 * LOOP_INSTRUCTIONS


def test_top_here_has_each_threads_instructions(here):
    rows = here.json("top", "work", "--by", "thread", "-e", "INST_RETIRED:u")["rows"]
    counts = {row["comm"]: row["totals"]["INST_RETIRED:u"] for row in rows}
    assert [counts["t1"], counts["t2"]] == THREADS


def test_the_profile_here_has_the_known_stacks(here):
    assert_known_paths([hit for hit in read_hits(here, "work") if hit.comm == "shapes-static"])
    rows = here.json("profile", "work", "--comm", "shapes-static")["rows"]
    # Only the debug information knows this function, which is inlined in spin.
    assert (rows[0]["function"], rows[0]["module"]) == ("inlined", "shapes-static")


def test_the_service_here_answers_for_the_board(board, here):
    service = here.serve()
    (series,) = service.get("captures/work/query", counter="INST_RETIRED:u")["series"]
    assert sum(filter(None, series["values"])) == board.total("work", "INST_RETIRED:u")
    assert service.get("captures/work/profile") == here.json("profile", "work")

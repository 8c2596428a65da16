"""Output that cannot be written, for each way in which a command makes it."""
import os
import signal

import pytest
from evidence import (FILE_COUNTERS, assert_swept, capture_csv, copy_database, rows,
                      start_stopped)

from harness import TIMEOUT

EVERY_SAMPLE = "SELECT * FROM samples"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
COMMANDS = [
    ["--version"], ["--help"], ["query", "--help"], ["catalogs"], ["catalogs", "--json"],
    ["pmus"], ["events", "0x7f001"], ["events", "0x7f001", "--json"], ["metrics", "neoverse-n2"],
    ["diff", "cortex-a53", "cortex-a55"], ["config", "show", "cortex-a53"], ["host"],
    ["captures"], ["report", "old"], ["compare", "old", "old"], ["query", "old"],
    *(["query", "old", "--format", form] for form in ("json", "csv", "rows")),
    *(["sql", EVERY_SAMPLE, "--format", form] for form in ("table", "csv", "json")),
    ["sql", ENDLESS, "--csv"], ["sql", ENDLESS, "--json"],
    *(["export", "capture", "old", "--format", form]
      for form in ("csv", "json", "openmetrics", "sqlite")),
    ["record", "--dry-run", "-e", FILE_COUNTERS],
]


@pytest.fixture(params=["closed pipe", "full disk"])
def dead_end(request):
    """A descriptor that takes nothing, with the status and the message that it must lead to."""
    if request.param == "closed pipe":
        reader, writer = os.pipe()
        os.close(reader)
        yield writer, -signal.SIGPIPE, []
    else:
        writer = os.open("/dev/full", os.O_WRONLY)
        yield writer, 1, ["pmudb: cannot write the output: No space left on device"]
    os.close(writer)


@pytest.mark.parametrize("args", COMMANDS, ids=lambda args: " ".join(args)[:60])
def test_lost_output_is_an_error_unless_its_reader_left(earlier, dead_end, args):
    descriptor, status, errors = dead_end
    lines = earlier.run(*args, stdout=descriptor, status=status).stderr.splitlines()
    assert [line for line in lines if line.startswith("pmudb:")] == errors


def test_a_reader_that_leaves_early_hears_nothing_more(pmudb):
    process = pmudb.start("events", restore_signals=False)  # so it inherits SIGPIPE as ignored
    assert process.stdout.readline()
    process.stdout.close()
    assert (process.wait(TIMEOUT), process.stderr.read()) == (-signal.SIGPIPE, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("args, phase, moment, litter", [
    (["export", "capture", "long", "-o", "out/kept"], "SELECT*FROM block*", 60, "kept.*.part"),
    (["export", "capture", "long", "--format", "sqlite", "-o", "out/kept"],
     "INSERT INTO stored_capture*", 1, "pmudb-export-*/export.db-wal"),
    (["backup", "out/kept"], "PRAGMA journal_mode = OFF*", 1, "kept.*.part"),
], ids=["csv", "sqlite", "backup"])
def test_a_signal_leaves_no_part_of_a_file(pmudb, args, phase, moment, litter, stop):
    pmudb.run("import", pmudb.write("long.csv", capture_csv(3000)))
    folder = pmudb.write("out/kept", "an earlier export").parent
    process = start_stopped(pmudb, phase, moment, *args, env={"TMPDIR": str(folder)},
                            preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL))
    assert list(folder.glob(litter))
    process.send_signal(stop)
    process.send_signal(signal.SIGCONT)
    assert process.wait(TIMEOUT) == -stop
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "kept": "an earlier export"}


@pytest.mark.parametrize("args", [["export", "capture", "old"], ["config", "show", "cortex-a53"]])
def test_a_device_named_as_the_output_is_written_and_not_replaced(tmp_path, earlier, args):
    device = tmp_path / "full"
    device.symlink_to("/dev/full")
    assert "No space left on device" in earlier.run(*args, "-o", device, status=1).stderr
    assert device.is_symlink()


def test_work_is_kept_when_only_its_summary_is_lost(pmudb, earlier, dead_end):
    copy_database(earlier, pmudb)
    pmudb.run("import", "--json", earlier.folder / "old.csv", stdout=dead_end[0],
              status=dead_end[1])
    pmudb.run("record", "-e", FILE_COUNTERS, "--duration", "50ms", stderr=dead_end[0], status=None)
    assert rows(pmudb, "SELECT state FROM captures WHERE ticks > 0") == [("complete",)] * 3
    assert_swept(pmudb)


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]], ids=str)
def test_nothing_is_printed_into_the_database_if_a_stream_is_closed(pmudb, earlier, closed):
    copy_database(earlier, pmudb)
    sparse = pmudb.write("sparse.csv", "time,counter,value,extra\n1,a,1,x\n2,b,1,x\n")
    for args in (["import", sparse], ["record", "-e", FILE_COUNTERS, "--duration", "50ms"]):
        result = pmudb.run(*args, status=None, preexec_fn=lambda: [os.close(n) for n in closed])
        assert result.returncode in (0, 1)
    assert os.path.getsize(f"{pmudb.db}-lock") == 0
    assert rows(pmudb, "SELECT state FROM captures") == [("complete",)] * 3
    assert_swept(pmudb)


def test_the_service_outlives_its_access_log(pmudb, earlier):
    copy_database(earlier, pmudb)
    service = pmudb.serve("--access-log", "/dev/full")
    for _ in range(3):
        assert service.get("captures")["total"] == 1
    assert service.stop() == 0

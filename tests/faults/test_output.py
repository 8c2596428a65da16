"""Output that cannot be written, for each way in which a command makes it."""
import os

import pytest
from evidence import FILE_COUNTERS, assert_swept, copy_database, rows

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


@pytest.fixture(params=["Broken pipe", "No space left on device"])
def dead_end(request):
    """A descriptor that takes nothing, and the cause that it gives."""
    if request.param == "Broken pipe":
        reader, writer = os.pipe()
        os.close(reader)
    else:
        writer = os.open("/dev/full", os.O_WRONLY)
    yield writer, request.param
    os.close(writer)


@pytest.mark.parametrize("args", COMMANDS, ids=lambda args: " ".join(args)[:60])
def test_lost_output_is_an_error_with_its_cause(earlier, dead_end, args):
    descriptor, cause = dead_end
    message = earlier.run(*args, stdout=descriptor, status=1).stderr
    assert f"cannot write the output: {cause}" in message
    assert message.count("cannot write") == 1


@pytest.mark.parametrize("args", [["export", "capture", "old"], ["config", "show", "cortex-a53"]])
def test_a_device_named_as_the_output_is_written_and_not_replaced(tmp_path, earlier, args):
    device = tmp_path / "full"
    device.symlink_to("/dev/full")
    assert "No space left on device" in earlier.run(*args, "-o", device, status=1).stderr
    assert device.is_symlink()


def test_work_is_kept_when_only_its_summary_is_lost(pmudb, earlier, dead_end):
    copy_database(earlier, pmudb)
    pmudb.run("import", "--json", earlier.folder / "old.csv", stdout=dead_end[0], status=1)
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

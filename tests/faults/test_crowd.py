"""Many writers and readers on one file."""
import os
import re
import signal
import time

from evidence import (FILE_COUNTERS, assert_sound, assert_ticks_tile, capture_csv, connect,
                      copy_database, rows, write_catalogue)
from traffic import busy_clients, open_reply, reading_paths

from harness import TIMEOUT, wait_for

MB = 1 << 20
WRITTEN = 64 * MB
# Eight times the size at which a writer empties it; a starved reader can delay that.
LOG_BOUND = 32 * MB


def log_size(pmudb):
    return os.path.getsize(f"{pmudb.db}-wal")


def wide_csv():
    """Takes about 4 MB of the database."""
    return "time,counter,cpu,value\n" + "".join(
        f"{tick},c,{cpu},{10**18 + tick * cpu}\n" for tick in range(1, 2001) for cpu in range(100))


def import_until_written(pmudb, meanwhile=lambda: None):
    """Imports far more than the bound, and gives the largest size of the log meanwhile."""
    pmudb.run("import", pmudb.write("wide.csv", wide_csv()))
    largest = 0

    def has_ended(process):
        nonlocal largest
        meanwhile()
        largest = max(largest, log_size(pmudb))
        return process.poll() is not None
    while pmudb.db.stat().st_size < WRITTEN:
        importer = pmudb.start("import", "wide.csv")
        wait_for(lambda: has_ended(importer), "the import", TIMEOUT)
        assert importer.returncode == 0, importer.stderr.read()
    return largest


def start_recorder(pmudb, name):
    recorder = pmudb.start("record", "-e", FILE_COUNTERS, "-I", "5ms", "--name", name)
    wait_for(lambda: rows(pmudb, f"SELECT 1 FROM captures WHERE name = '{name}' AND ticks"))
    return recorder


def test_two_recorders_imports_and_32_clients_share_a_file(pmudb, earlier):
    copy_database(earlier, pmudb)
    recorders = [start_recorder(pmudb, name) for name in ("left", "right")]
    service = pmudb.serve("--sql-timeout", "1m")
    with busy_clients(service, 32, reading_paths("left") + ["/api/v1/captures/right/query"]):
        pmudb.run("import", write_catalogue(pmudb, "acme", 2000, "other"))
        pmudb.write("wide.csv", wide_csv())
        for _ in range(3):
            pmudb.run("import", "wide.csv")
        pmudb.run("remove", "capture", "wide")
    for recorder in recorders:
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(TIMEOUT) == 0, recorder.stderr.read()

    assert_sound(pmudb)
    for capture in (2, 3):
        assert_ticks_tile(pmudb, capture)
        assert rows(pmudb, "SELECT DISTINCT state, n = ticks FROM totals JOIN captures"
                    f" ON id = capture WHERE id = {capture}") == [("complete", 1)]
    assert len(set(rows(pmudb, "SELECT sum(total / 1000000), sum(n) FROM totals JOIN captures ON"
                        " id = capture WHERE name = 'wide' GROUP BY id"))) == 1


def test_readers_that_always_overlap_do_not_let_the_log_grow(pmudb, earlier):
    """Not in the crowd above: on a loaded machine its reads take longer than a writer waits."""
    copy_database(earlier, pmudb)
    with connect(pmudb) as first, connect(pmudb) as second:
        readers = [first, second]

        def hand_over():
            readers.reverse()
            readers[0].execute("BEGIN")
            readers[0].execute("SELECT count(*) FROM captures").fetchall()
            readers[1].rollback()
        hand_over()
        assert 0 < import_until_written(pmudb, hand_over) < LOG_BOUND


def test_sampling_goes_on_while_another_program_holds_the_database(pmudb, earlier):
    copy_database(earlier, pmudb)
    recorder = start_recorder(pmudb, "held")
    with connect(pmudb, "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        ((began_ns,),) = db.execute("SELECT ? - started_ns FROM captures WHERE id = 2",
                                    [time.time_ns()])
        woken = wakings(recorder)
        wait_for(lambda: wakings(recorder) > woken + 400, "the recorder to take ticks")
        ended_ns = time.time_ns()
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(TIMEOUT) == 0
    assert_ticks_tile(pmudb, 2)
    assert rows(pmudb, f"SELECT count(*) FROM tick JOIN captures ON id = capture WHERE id = 2 AND"
                f" t_ns BETWEEN {began_ns} AND {ended_ns} - started_ns")[0][0] >= 200


def wakings(process):
    """How often its main thread, which takes the ticks, has slept."""
    with open(f"/proc/{process.pid}/status") as status:
        return int(re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", status.read())[1])


def test_clients_that_stop_reading_do_not_let_the_log_grow(pmudb, earlier):
    copy_database(earlier, pmudb)
    pmudb.run("import", pmudb.write("long.csv", capture_csv(40000)))
    service = pmudb.serve()
    start_recorder(pmudb, "live")
    with open_reply(service, "/api/v1/captures/long/export?format=openmetrics") as download, \
            open_reply(service, "/api/v1/captures/live/live") as stream:
        assert download.status == stream.status == 200
        assert import_until_written(pmudb) < LOG_BOUND

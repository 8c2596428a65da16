"""The service works only for clients that wait, and its health is never hidden behind them."""
import contextlib
import pathlib
import resource
import select
import socket

import pytest
from evidence import FILE_COUNTERS, copy_database, descriptors
from traffic import ENDLESS_SQL, heavy_path, send, sql_path

from harness import Pmudb, wait_for

READERS = 12
HEAVY = heavy_path("long", "a", "b")
ENDLESS = sql_path(ENDLESS_SQL + "SELECT max(i) FROM n")
INTERIM = b"HTTP/1.1 100 Continue\r\n\r\n"


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    with Pmudb(tmp_path_factory.mktemp("long")) as instance:
        instance.run("import", instance.write("long.csv", "time,counter,cpu,value\n" + "".join(
            f"{tick / 100},{counter},{cpu},{tick + cpu}\n"
            for tick in range(1, 17001) for counter in "ab" for cpu in range(2))))
        yield instance


@pytest.fixture
def service(pmudb, long):
    """No time limit ends its work before the test has failed."""
    copy_database(long, pmudb)
    return pmudb.serve("--access-log", "access.log", "--query-timeout", "1h", "--sql-timeout", "1h")


def logged(pmudb):
    """The status of each request that has ended. A read can catch a line part-way through."""
    *lines, _ = (pmudb.folder / "access.log").read_text().split("\n")
    return [int(line.split()[-3]) for line in lines]


def workers(service):
    found = []
    for task in pathlib.Path(f"/proc/{service.process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found += (task / "children").read_text().split()
    return found


def read_all(client):
    with client, client.makefile("rb") as reply:
        return reply.read()


@contextlib.contextmanager
def crowd(service, count):
    """Clients whose queries take every place for a reader, until they leave."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(send(service, HEAVY)) for _ in range(count)]
        wait_for(lambda: sum(name.endswith("pmudb.db") for name in descriptors(service.process))
                 >= READERS, "the queries to start")
        yield clients


def test_queries_end_when_their_clients_leave_whether_they_run_or_wait(pmudb, service):
    with crowd(service, READERS + 4):
        pass
    wait_for(lambda: len(logged(pmudb)) == READERS + 4, "the queries to end")
    assert set(logged(pmudb)) == {503}
    # The connections to the database that were interrupted are as good as new.
    (series,) = service.get("captures/long/query", counter="a", agg="sum", points=1)["series"]
    assert series["values"] == [17000 * 17001 + 17000]


def test_health_and_scrapes_pass_queries_that_wait(pmudb, long):
    copy_database(long, pmudb)
    service = pmudb.serve("--record", "-e", FILE_COUNTERS, "--query-timeout", "1h")
    with crowd(service, READERS + 4) as clients:
        assert service.get("/healthz")["status"] == "ok"
        assert "pmudb_live_captures 1\n" in service.request("/metrics").text
        assert select.select(clients, [], [], 0)[0] == []


def test_health_is_answered_when_every_connection_waits(service):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 1000:
        pytest.skip("needs 1,000 open files")
    with contextlib.ExitStack() as stack:
        poller = select.poll()
        while not poller.poll(2):
            poller.register(stack.enter_context(send(service, ENDLESS)), select.POLLIN)
        assert len(descriptors(service.process)) > 500
        assert service.get("/healthz")["status"] == "ok"


def test_statements_end_when_their_clients_leave(pmudb, service):
    with contextlib.ExitStack() as stack:
        for _ in range(6):
            stack.enter_context(send(service, ENDLESS))
        wait_for(lambda: len(workers(service)) == 4, "the statements to start")
    wait_for(lambda: logged(pmudb) == [503] * 6, "the statements to end")
    assert workers(service) == []


def test_a_stop_ends_the_work_under_way(pmudb, service):
    with crowd(service, READERS + 2), send(service, ENDLESS):
        (worker,) = wait_for(lambda: workers(service), "the statement to start")
        assert service.stop() == 0
    assert 200 not in logged(pmudb) and not pathlib.Path(f"/proc/{worker}").exists()


def test_a_query_ends_at_the_time_limit_but_an_export_does_not(pmudb, long):
    copy_database(long, pmudb)
    service = pmudb.serve("--query-timeout", "1ms")
    assert "time limit of 1 ms" in service.get(HEAVY, 400)["error"]["message"]
    assert service.request("captures/long/export", format="sqlite").status == 200
    assert service.get("/healthz")["status"] == "ok"


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_client_that_only_stops_sending_gets_its_answer(service, version):
    client = send(service, "/api/v1/captures/long/export", version)
    client.shutdown(socket.SHUT_WR)
    reply = read_all(client).replace(INTERIM, b"")
    assert reply.startswith(b"HTTP/1.1 200 ") and b"\n170,b,1,17001," in reply


def test_such_a_client_is_served_for_as_long_as_it_listens(pmudb, service):
    with send(service, ENDLESS) as client, client.makefile("rb") as reply:
        client.shutdown(socket.SHUT_WR)
        assert reply.read(2 * len(INTERIM)) == 2 * INTERIM
        assert len(workers(service)) == 1
    wait_for(lambda: logged(pmudb) == [503], "the statement to end")


def test_such_a_client_that_cannot_be_probed_is_told_why_it_gets_no_answer(service):
    client = send(service, ENDLESS, "1.0")
    client.shutdown(socket.SHUT_WR)
    reply = read_all(client)
    assert reply.startswith(b"HTTP/1.1 503 ") and b"keep it open" in reply

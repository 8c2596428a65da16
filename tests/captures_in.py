"""What the tests of importing and exporting captures share."""
HEADER = "time,counter,cpu,value\n"
SECOND = 10**9


def load(pmudb, content, *options):
    """Imports text or bytes, and gives the finished command."""
    return pmudb.run("import", *options, pmudb.write("run.csv", content))


def refusal(pmudb, content, *options):
    """The message of an import that must fail and leave no trace."""
    result = pmudb.run("import", *options, pmudb.write("run.csv", content), status=1)
    if pmudb.db.exists():
        assert pmudb.value("SELECT count(*) FROM stored_capture") == 0
    return result.stderr


def rows(pmudb, columns="t_ns, counter, cpu, value"):
    """The newest capture's samples as tuples, from the stock shell."""
    return [tuple(row.values()) for row in pmudb.sql(
        f"SELECT {columns} FROM samples WHERE capture = (SELECT max(id) FROM captures) "
        "ORDER BY t_ns, counter, cpu, device")]


def values(pmudb):
    return [value for (value,) in rows(pmudb, "value")]

"""Profiling ordinary binaries, beside perf record with DWARF stacks."""
import collections
import os
import re
import shlex
import sys

from figures import Figure
from harness import BINARY, ROOT
from measure import interleave, median, require, run

ROUNDS = 3
SQL = """CREATE TABLE t (a, b);
WITH RECURSIVE c (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 1500000)
INSERT INTO t SELECT x, hex(randomblob(16)) FROM c;
CREATE INDEX i ON t (b);
SELECT count(*), max(b) FROM t WHERE b LIKE '%AB%';"""
PYTHON = """import json, re
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
for _ in range(500):
    rows = json.loads(json.dumps([{str(i): i * 1.5} for i in range(3000)]))
    fib(20), sorted(rows, key=str), re.findall("[0-9]+", str(rows))"""
SOURCES = sorted(map(str, ROOT.glob("catalog/[fl]*/*.c")))
WORKLOADS = {
    "sqlite3": shlex.join(["sqlite3", ":memory:", SQL]),
    "CPython": shlex.join([sys.executable, "-c", PYTHON]),
    "a parallel build": f"echo {shlex.join(SOURCES)} | xargs -n 1 -P {os.cpu_count()} "
                        f"gcc -O2 -D_GNU_SOURCE -I {shlex.quote(str(ROOT))} -c -o /dev/null",
}
ROOTS = re.compile(r"\b(_start|_dl_start|__libc_start_main\w*|clone3?|do_exit|load_elf_binary)\b")
# Where a timer that expired with interrupts off is taken. A tool's own wake-ups decide its share.
UNMASKING = re.compile(r"finish_task_switch|_raw_spin_unlock_irq")

Profile = collections.namedtuple("Profile", "cpu hits whole lost size")


def own_cpu(tool, workload):
    """What the tool used, less the workload, which bash's `times` gives to the millisecond."""
    cost = run(*tool, "--", "bash", "-c", f"{workload} >/dev/null; LC_ALL=C; times")
    return cost.cpu - sum(int(minutes) * 60 + float(seconds)
                          for minutes, seconds in re.findall(r"(\d+)m([\d.]+)s", cost.output))


def our_record(pmudb):
    return [BINARY, "record", "--db", pmudb.db, "--sample", "cpu-clock"]


def perf_record(path, *more):
    return ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", 999, "-o", path, *more]


def perf(*args):
    return run("env", "LC_ALL=C", "DEBUGINFOD_URLS=", "perf", *args)


def used_bytes(pmudb):
    return pmudb.value("SELECT (page_count - freelist_count) * page_size "
                       "FROM pragma_page_count, pragma_freelist_count, pragma_page_size")


def profile_with_pmudb(pmudb, workload):
    before = used_bytes(pmudb)
    cpu = own_cpu(our_record(pmudb), workload) + run(BINARY, "profile", "--db", pmudb.db).cpu
    answer = pmudb.json("profile")
    return Profile(cpu, answer["hits"], 1 - answer["cut"] / answer["hits"], answer["lost"],
                   (used_bytes(pmudb) - before) / answer["hits"])


def profile_with_perf(path, workload):
    """It is spared the inlined functions, for which it would start addr2line."""
    cpu = own_cpu(perf_record(path, "--call-graph", "dwarf"), workload)
    cpu += perf("report", "-i", path, "--stdio", "--no-inline", "-g", "none").cpu
    stacks = perf("script", "-i", path, "--no-inline", "-F", "tid,ip,sym").output.split("\n\n")[:-1]
    return Profile(cpu, len(stacks), sum(map(bool, map(ROOTS.search, stacks))) / len(stacks), None,
                   path.stat().st_size / len(stacks))


def check_top_ten(pmudb, path, name, workload):
    """Both watch one run. perf's shares are of symbols, so inlined functions are not counted."""
    run(*our_record(pmudb), "--", *perf_record(path), "--", "bash", "-c", workload)
    report = perf("report", "-i", path, "--stdio", "-n", "--sort", "sym", "-t", "\t").output
    theirs = collections.Counter()
    for count, symbol in re.findall(r"%\s+(\d+)\s+\[.\] (.*?)\s*$", report, re.MULTILINE):
        theirs[re.sub(r"@+GLIBC.*", "", symbol)] += int(count)
    ours = collections.Counter({row["function"]: row["hits"] for row in pmudb.sql("""
        SELECT (SELECT function FROM stacks s WHERE s.stack = h.stack AND NOT inlined
                ORDER BY depth) AS function, sum(hits) AS hits
        FROM (SELECT stack, count(*) AS hits FROM hits
              WHERE capture = (SELECT max(id) FROM captures) AND comm NOT LIKE 'perf%'
              GROUP BY stack) h GROUP BY 1""")})
    for side in (ours, theirs):
        for function in [each for each, _ in side.most_common()
                         if "0x" not in each and not UNMASKING.match(each)][:10]:
            shares = [each[function] / each.total() for each in (ours, theirs)]
            # Four standard deviations of the difference between two samples.
            require(min(shares) > 0
                    and abs(shares[0] - shares[1]) < 4 * (sum(shares) / theirs.total()) ** 0.5,
                    f"{name}: {function} has {shares[0]:.2%} against {shares[1]:.2%}")


def measure(workspace):
    pmudb, path = workspace.database(), workspace.root / "perf.data"
    lost = 0
    for name, workload in WORKLOADS.items():
        check_top_ten(pmudb, path, name, workload)
        sides = interleave(ROUNDS, lambda: profile_with_pmudb(pmudb, workload),
                           lambda: profile_with_perf(path, workload))
        cpu, whole = ([median(side, field) for side in sides] for field in ("cpu", "whole"))
        work = f"Profiling {name}"
        yield Figure(f"{work}: whole stacks", "%", whole[0], "perf", whole[1] or 1e-9,
                     limit=("at least", 0.99))
        lost += sum(one.lost for one in sides[0])
        yield Figure(f"{work}: own CPU", "ms", cpu[0], "perf", cpu[1], ratio=("at most", 0.33))
        repeats = 10000 // min(one.hits for one in sides[0]) + 1
        long = profile_with_pmudb(pmudb, f"for _ in $(seq {repeats}); do {workload}; done")
        yield Figure(f"{work}: each hit", "B", long.size, "perf", median(sides[1], "size"),
                     limit=("at most", 100))
    yield Figure("Profiling all three: lost", "hits", lost, limit=("at most", 0))

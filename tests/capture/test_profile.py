"""`profile`, its views and its exports, against a reference over seeded hits."""
import collections
import json
import random
import re
import subprocess

import pytest
from harness import TIMEOUT, cookbook, need_program

Hit = collections.namedtuple("Hit", "event t_ns cpu pid tid comm weight stack")
Frame = collections.namedtuple("Frame", "function module line")
FUNCTIONS = [("parse", "app"), ("walk", "app"), ("malloc", "libc.so.6"), ("init", "app"),
             ("std::map<a, b>::find(a const&)", "libx.so"), ("init", "libx.so"), ("a;'b", "app")]
TASKS = [(10, 10, "app"), (10, 11, "worker 1"), (20, 20, "other")]


def make_hits(seed, count=1500):
    """Stacks run from the root, and many recurse."""
    rng = random.Random(seed)
    return [Hit(rng.choice(["cycles", "instructions"]) if index else "cycles", index * 1000000,
                rng.randrange(3), *TASKS[index and rng.randrange(3)], rng.randrange(1, 10**6),
                [Frame("main", "app", 1)] + [
                    Frame(*rng.choices(FUNCTIONS, [9, 9, 9, 1, 3, 1, 0.2])[0], rng.randrange(1, 3))
                    for _ in range(rng.randrange(6))]) for index in range(count)]


def script(hits):
    return "".join(
        f"{hit.comm} {hit.pid}/{hit.tid} [{hit.cpu:03}] {500 + hit.t_ns / 1e9:.6f}: {hit.weight} "
        f"{hit.event}:\n" + "".join(f"\t1f {frame.function}+0x1 (/bin/{frame.module})\n"
                                    f"  f.c:{frame.line}\n" for frame in hit.stack[::-1]) + "\n"
        for hit in hits)


HITS, BASE = make_hits(1), make_hits(2, 900)
CYCLES = [hit for hit in HITS if hit.event == "cycles"]


@pytest.fixture(scope="module")
def db(module_pmudb):
    module_pmudb.run("import", module_pmudb.write("base.txt", script(BASE)))
    module_pmudb.run("import", module_pmudb.write("run.txt", script(HITS)))
    module_pmudb.run("mark", "run", "start", "--at", "200ms")
    module_pmudb.run("mark", "run", "end", "--at", "700ms")
    return module_pmudb


def reference(hits, keys=lambda stack: [frame[:2] for frame in stack]):
    """{key: [self, total]}. `keys` gives each frame's row, or None."""
    rows = collections.defaultdict(lambda: [0, 0])
    for hit in hits:
        found = keys(hit.stack)
        rows[found[-1]][0] += hit.weight
        for key in set(found):
            rows[key][1] += hit.weight
    rows.pop(None, None)
    return rows


def table(rows, *key):
    return {tuple(row[name] for name in key or ("function", "module")): [row["self"], row["total"]]
            for row in rows}


@pytest.mark.parametrize("options, keeps", [
    ("", lambda hit: True),
    ("--from 0 --to 1ms", lambda hit: hit.t_ns <= 1e6),
    ("--from start --to end", lambda hit: 2e8 < hit.t_ns <= 7e8),
    ("--cpu 0,2", lambda hit: hit.cpu != 1),
    ("--pid 10 --from 1.1", lambda hit: hit.pid == 10 and hit.t_ns > 1.1e9),
    ("--tid 11", lambda hit: hit.tid == 11),
    ("--comm app", lambda hit: hit.pid == 10),
    ("--comm nobody", lambda hit: False)])
def test_rows_are_the_sums_of_the_selected_hits(db, options, keeps):
    hits = list(filter(keeps, CYCLES))
    answer = db.json("profile", *options.split())
    assert table(answer["rows"]) == reference(hits)
    assert (answer["hits"], answer["weight"]) == (len(hits), sum(hit.weight for hit in hits))
    assert [row["self"] for row in answer["rows"]] == sorted(
        (self for self, _ in reference(hits).values()), reverse=True)
    assert answer["cut"] is answer["lost"] is None


def test_modules_lines_and_another_event(db):
    hits = [hit for hit in HITS if hit.event == "instructions"]
    rows = db.json("profile", "--by", "module", "-e", "INST_RETIRED")["rows"]
    assert table(rows, "module") == reference(hits, lambda stack: [(f.module,) for f in stack])
    rows = db.json("profile", "--by", "line")["rows"]
    assert table(rows, *Frame._fields) == reference(CYCLES, lambda stack: stack)


def test_callers_and_callees_count_a_recursion_once(db):
    def pairs(stack):
        return zip([None] + stack, stack)

    assert table(db.json("profile", "--callers", "walk")["rows"]) == reference(
        CYCLES, lambda stack: [a[:2] if b.function == "walk" else None for a, b in pairs(stack)])
    assert table(db.json("profile", "--callees", "walk")["rows"]) == reference(
        CYCLES, lambda stack: [b[:2] if a and a.function == "walk" else None
                               for a, b in pairs(stack)])


def paths(node, prefix="", path=()):
    """Each node's path and total, having checked that it adds up."""
    assert node[prefix + "pruned"] >= 0
    assert node[prefix + "total"] == node[prefix + "self"] + node[prefix + "pruned"] + sum(
        child[prefix + "total"] for child in node["children"])
    found = {path: node[prefix + "total"]}
    for child in node["children"]:
        found |= paths(child, prefix, (*path, (child["function"], child["module"])))
    return found


def prefixes(hits, route):
    totals = collections.Counter()
    for hit in hits:
        path = route([frame[:2] for frame in hit.stack])
        for end in range(len(path) + 1 if path is not None else 0):
            totals[tuple(path[:end])] += hit.weight
    return totals


WALK = ("walk", "app")


@pytest.mark.parametrize("options, route", [
    ("", lambda path: path), ("--inverted", lambda path: path[::-1]),
    ("--callees walk", lambda path: path[path.index(WALK) + 1:] if WALK in path else None),
    ("--callers walk", lambda path: path[:path.index(WALK)][::-1] if WALK in path else None)])
def test_a_tree_has_every_path_or_else_the_heaviest(db, options, route):
    expected, ask = prefixes(CYCLES, route), ["profile", "--format", "tree", *options.split()]
    assert paths(db.json(*ask)["tree"]) == expected
    few = paths(db.json(*ask, "--nodes", 12)["tree"])
    assert few.items() <= expected.items()
    assert sorted(few.values()) == sorted(expected.values())[-12:]


def test_a_base_is_matched_by_function_whatever_its_module(db):
    def names(stack):
        return [frame.function for frame in stack]

    base = [hit for hit in BASE if hit.event == "cycles"]
    rows = db.json("profile", "--base", "base")["rows"]
    assert {row["function"]: [row["base_self"], row["base_total"]] for row in rows} == reference(
        base, names)
    assert {row["function"]: [row["self"], row["total"]] for row in rows} == reference(
        CYCLES, names)
    assert {row["function"] for row in rows if row["module"] is None} == {"init"}
    changes = [abs(row["self"] - row["base_self"]) for row in rows]
    assert changes == sorted(changes, reverse=True)
    tree = db.json("profile", "--base", "run", "--base-to", "start", "--from", "end", "--format",
                   "tree", "--nodes", 30)["tree"]
    assert paths(tree, "base_")[()] == sum(hit.weight for hit in CYCLES if hit.t_ns <= 2e8)
    assert paths(tree)[()] == sum(hit.weight for hit in CYCLES if hit.t_ns > 7e8)


def test_a_metric_is_blank_where_hits_are_few(db):
    weights = collections.defaultdict(list)
    for hit in HITS:
        weights[(hit.event, *hit.stack[-1][:2])].append(hit.weight)
    values = []
    for row in db.json("profile", "-M", "ipc")["rows"]:
        top, bottom = (weights[event, row["function"], row["module"]]
                       for event in ("instructions", "cycles"))
        values.append(row["metrics"]["ipc"])
        assert values[-1] == (pytest.approx(sum(top) / sum(bottom))
                              if min(len(top), len(bottom)) >= 50 else None)
    assert None in values and any(values)


@pytest.mark.parametrize("options, status, words", [
    ("-e faults", 1, "instructions"), ("--callers wakl", 1, "walk"), ("--from 9", 1, "misses"),
    ("--callers a --callees b", 2, "not both"), ("-M branch_miss_ratio", 1, "sampled events"),
    ("--base nothing", 1, "base:"), ("--inverted", 2, "format=tree"), ("--cpu x", 2, "0-3,8")])
def test_a_wrong_request_names_its_cause(db, options, status, words):
    assert words in db.run("profile", *options.split(), status=status).stderr


def test_the_text_gives_shares(db):
    self, total = reference(CYCLES)[WALK]
    whole = sum(hit.weight for hit in CYCLES)
    for options in [], ["-M", "ipc"]:
        assert re.search(rf"{self / whole:.1%} +{total / whole:.1%} .* app +walk\n",
                         db.run("profile", *options).stdout)


def stored_hits(pmudb):
    frames = collections.defaultdict(list)
    for row in pmudb.sql("SELECT * FROM stacks ORDER BY depth DESC"):
        frames[row["stack"]].append(Frame(row["function"], row["module"], row["line"]))
    rows = pmudb.sql("SELECT * FROM hits WHERE capture = (SELECT max(id) FROM captures) "
                     "ORDER BY t_ns")
    assert all(frames[row["stack"]][-1][:2] == (row["function"], row["module"]) for row in rows)
    return [Hit(*(row[name] for name in Hit._fields[:-1]), frames[row["stack"]]) for row in rows]


def test_the_views_give_the_hits_in_the_stock_shell_and_at_the_route(db):
    assert stored_hits(db) == HITS
    query = "SELECT * FROM functions WHERE capture = 2 AND event = 'cycles'"
    assert table(db.sql(query)) == reference(CYCLES)
    assert db.serve().get("sql", q=query)["rows"] == [[*row.values()] for row in db.sql(query)]


def test_the_cookbook(db):
    def ask(question, old="", new=""):
        return {(row["event"], row["function"]): row["weight"]
                for row in db.sql(cookbook()[question].replace(old, new))}

    def leaves(after_ns, until_ns):
        weights = collections.Counter()
        for hit in HITS:
            weights[hit.event, hit.stack[-1].function] += hit.weight * (
                after_ns < hit.t_ns <= until_ns)
        return dict((+weights).most_common(20))

    assert ask("Which functions were hot between two marks?") == leaves(2e8, 7e8)
    callers = collections.Counter()
    for hit in HITS:
        names = [frame.function for frame in hit.stack]
        for name in {a for a, b in zip(names, names[1:]) if b == "malloc"}:
            callers[hit.event, name] += hit.weight
    assert ask("What calls a function?") == callers
    # The first tick has the hit at 0 too, and so the most.
    assert ask("What ran while a counter was at its peak?", "page-faults", "hits") == leaves(0, 1e7)


def test_folded_stacks_go_out_and_come_back(db, pmudb):
    expected = collections.Counter()
    for hit in CYCLES:
        if hit.tid == 11:
            expected[";".join(f.function.replace(";", ":") for f in hit.stack)] += hit.weight
    db.run("export", "capture", "run", "--tid", 11, "-o", pmudb.folder / "a.folded")
    pmudb.run("import", "a.folded")
    lines = pmudb.run("export", "capture", "a", "--format", "folded").stdout.splitlines()
    assert sorted(lines) == sorted(f"{stack} {weight}" for stack, weight in expected.items())
    assert "folded and pprof" in db.run("export", "capture", "run", "--tid", 1, status=2).stderr


def test_gos_pprof_reads_every_stack(db):
    db.run("export", "capture", "run", "-o", "run.pprof")
    result = subprocess.run([need_program("go"), "tool", "pprof", "-raw", db.folder / "run.pprof"],
                            capture_output=True, text=True, timeout=TIMEOUT, check=True)
    samples, locations, mappings = re.split(r"\nLocations\n|\nMappings\n", result.stdout)
    assert "hits/count cycles/count" in samples and "Local symbolization" not in result.stderr
    modules = dict(re.findall(r"^(\d+): \S+ (\S+)", mappings, re.M))
    frames = {number: Frame(name, modules[mapping], int(line)) for number, mapping, name, line in
              re.findall(r"(\d+): 0x0 M=(\d+) (.*) f\.c:(\d+) ", locations)}
    found, expected = {}, collections.defaultdict(lambda: [0, 0])
    for count, weight, stack in re.findall(r"^ *(\d+) +(\d+): (.*)", samples, re.M):
        found[tuple(frames[number] for number in stack.split()[::-1])] = [int(count), int(weight)]
    for hit in CYCLES:
        expected[tuple(hit.stack)][0] += 1
        expected[tuple(hit.stack)][1] += hit.weight
    assert found == expected


def test_the_json_export_has_every_hit(db):
    export = json.loads(db.run("export", "capture", "run", "--format", "json").stdout)
    frames = {f["id"]: Frame(f["function"], f["module"], f["line"]) for f in export["frames"]}
    stacks = {s["id"]: [frames[id] for id in s["frames"][::-1]] for s in export["stacks"]}
    tasks = {t["id"]: (t["pid"], t["tid"], t["comm"]) for t in export["tasks"]}
    assert sorted(Hit(h["event"], h["t_ns"], h["cpu"], *tasks[h["task"]], h["weight"],
                      stacks[h["stack"]]) for h in export["hits"]) == sorted(HITS)


def test_an_exported_database_has_the_same_hits_and_a_removal_leaves_none(db, pmudb):
    db.run("export", "capture", "run", "-o", pmudb.folder / "copy.db")
    pmudb.run("import", "copy.db")
    assert stored_hits(pmudb) == HITS
    pmudb.run("remove", "capture", "run")
    assert pmudb.value("SELECT (SELECT count(*) FROM frame_text) + count(*) FROM hit_block") == 0
    pmudb.run("import", pmudb.write("plain.csv", "time,counter,value\n1,a,1\n"))
    assert "record with --profile" in pmudb.run("profile", status=1).stderr

"""A program written against a release keeps working: today's answers have only gained keys."""
import concurrent.futures
import contextlib
import os
import re
import shlex
import shutil
import tempfile
import urllib.parse

import pytest

from comparison import breaks
from harness import BINARY, NOBODY, Pmudb
from replay import (FORMAT, RELEASES, Replay, add_inputs, frozen_cases, release_format, restore,
                    write_to)

# Wrong results that have been corrected since: {(release, case's name): {path: reason}}, with the
# path as the failure prints it. It covers what lies below, and an entry that covers nothing fails.
CORRECTED = {
    ("1.0.0", "GET openapi.json"): {
        "0/body/paths//api/v1/captures/{capture}/query/get/parameters/agg/schema/enum":
            "agg takes any percentile too, so no list holds its values",
    },
}

CASES = {release: frozen_cases(release) for release in RELEASES}


def read_only(release, stack):
    """As it was written. Root could write to it all the same, so then another user asks."""
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    user = NOBODY if os.geteuid() == 0 else None
    pmudb = Pmudb(folder, shutil.copy(BINARY, folder), user)
    add_inputs(pmudb)
    pmudb.db = pmudb.folder / "media" / "pmudb.db"
    pmudb.db.parent.mkdir()
    restore(release, pmudb.db)
    pmudb.db.chmod(0o444)
    pmudb.db.parent.chmod(0o555)
    if user:
        for path in (pmudb.folder, *pmudb.folder.rglob("*")):
            os.chown(path, user, user)
    stack.enter_context(pmudb)
    pmudb.run("mark", "small", "refused", status=1)
    return pmudb


def written(release, stack):
    pmudb = stack.enter_context(Pmudb(stack.enter_context(tempfile.TemporaryDirectory())))
    add_inputs(pmudb)
    restore(release, pmudb.db)
    write_to(pmudb)
    return pmudb


@pytest.fixture(scope="module")
def asked(request):
    """Today's answers to the selected cases, a few at a time, since each starts a process."""
    selected = [item.callspec.params for item in request.session.items
                if getattr(item, "function", None) is test_answer_has_only_gained_keys]
    with contextlib.ExitStack() as stack:
        replays = {}
        for release, state in {(test["release"], test["state"]) for test in selected}:
            pmudb = state(release, stack)
            replays[release, state] = Replay(pmudb, pmudb.serve())
        # All end before any test runs, since pytest then changes the environment that they copy.
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            return {(test["release"], test["state"], test["case"]["name"]):
                    pool.submit(replays[test["release"], test["state"]].answers, test["case"])
                    for test in selected}


def states(release, case):
    """Only an older format is read in another way when it cannot be written. Help needs no file,
    and the stock shell reads an untouched one without today's binary."""
    if (release_format(release) == FORMAT or case["alone"]
            or re.search(r"^sqlite3 |--help$", case["steps"][0])):
        return [written]
    return [read_only, written]


def uncorrected(found, corrections):
    def is_under(path, top):
        return f"{path}/".startswith(f"{top}/")

    return [*(f"{path} {what}" for path, what in found.items()
              if not any(is_under(path, top) for top in corrections)),
            *(f"{top} is listed as corrected, but is as released" for top in corrections
              if not any(is_under(path, top) for path in found))]


@pytest.mark.parametrize("release, state, case", [
    pytest.param(release, state, case, id=f"{release.name}-{state.__name__}-{case['name']}",
                 marks=[pytest.mark.bulk] * (release != RELEASES[-1]))
    for release in RELEASES for case in CASES[release] for state in states(release, case)])
def test_answer_has_only_gained_keys(asked, release, state, case):
    answers = asked[release, state, case["name"]].result()
    found = {f"{step}/{path}": what
             for step, (old, new) in enumerate(zip(case["answers"], answers, strict=True))
             for path, what in breaks(old, new, case["rule"]).items()}
    if problems := uncorrected(found, CORRECTED.get((release.name, case["name"]), {})):
        steps = [f"step {number}: {step}" for number, step in enumerate(case["steps"])]
        pytest.fail("\n".join([*steps, *problems[:20]]), pytrace=False)


def test_a_correction_covers_its_own_path_alone_and_must_be_needed():
    found = {"0/body/rows/1/total": "changed", "0/body/rows/10": "is lost"}
    assert uncorrected(found, {"0/body/rows/1": "why"}) == ["0/body/rows/10 is lost"]
    assert len(uncorrected({}, {"0/status": "why"})) == 1
    assert set(CORRECTED) <= {(release.name, case["name"])
                              for release in RELEASES for case in CASES[release]}


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_cases_use_every_flag_route_and_parameter(release):
    bodies = {case["name"]: case["answers"][0]["body"] for case in CASES[release]}
    assert len(bodies) == len(CASES[release])
    steps = [step.removeprefix("pmudb ") for case in CASES[release] for step in case["steps"]]
    unused = []
    for command in bodies["pmudb --help"]["commands"]:
        words = {word for step in steps if step.startswith(f"{command} ")
                 for word in shlex.split(step)}
        flags = bodies[f"pmudb {command} --help"]["flags"]
        unused += [(command, flag) for flag, short in flags.items()
                   if flag != "--db" and not words & {flag, *short}]
    for path, methods in bodies["GET openapi.json"]["paths"].items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", path.removeprefix("/api/v1/"))
        used = set()
        for method, operation in methods.items():
            urls = [urllib.parse.urlsplit(step.split()[1]) for step in steps
                    if step.startswith(f"{method.upper()} ")]
            queries = [url.query for url in urls if re.fullmatch(pattern, url.path)]
            assert queries, (method, path)
            used |= set(urllib.parse.parse_qs("&".join(queries)))
            unused += [(path, name) for name, parameter in operation.get("parameters", {}).items()
                       if parameter["in"] == "query" and name not in used]
    assert unused == []

"""Whole stacks and right names, of a real program that is built in many ways."""
import lzma
import os
import pathlib
import random
import re
import shutil
import signal
import subprocess

import pytest
from recording import start

from harness import NOBODY, need_program, need_root, wait_for
from profiles import (NAPS, NO_TABLES, SOURCE, WITH_POINTERS, assert_known_paths, assert_whole,
                      build, read_hits, share, stop_after_work, through, within)

MS = 150


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Gives a copy of the program, which is built once for each set of flags."""
    folder, programs = tmp_path_factory.mktemp("built"), {}

    def copy(pmudb, *flags):
        if flags not in programs:
            programs[flags] = build(folder / str(len(programs)), *flags)
        return pathlib.Path(shutil.copy(programs[flags], pmudb.folder / "shapes"))
    return copy


def profile(pmudb, *command, options=(), **settings):
    pmudb.run("record", "--profile", *options, "--", *command, **settings)
    return read_hits(pmudb)


def tool(name, *args):
    return subprocess.check_output([need_program(name), *args], text=True)


def is_named(hits):
    return share(hits, through("main", "paths", "sixty", "spin", "leaf")) > 0.4


def is_unnamed(hits):
    own = {function for hit in hits for function, module in zip(hit.functions, hit.modules)
           if module == "shapes" and not function.endswith("@plt")}
    return own and all(re.fullmatch(r"shapes\+0x[0-9a-f]+", function) for function in own)


@pytest.mark.parametrize("flags, stacks", [
    ((), "auto"),
    (WITH_POINTERS, "auto"),
    (WITH_POINTERS, "fp"),
])
def test_three_known_paths_are_within_two_points(task, built, flags, stacks):
    assert_known_paths(profile(task, built(task, *flags), "paths", 1200,
                               options=("--stacks", stacks)))


@pytest.mark.parametrize("flags", [
    ("-no-pie", "-Wl,--section-start=.text=0x2345000"),  # offsets are not addresses, as with lld
    ("-static",),
    (*NO_TABLES, "-g"),  # .debug_frame
])
def test_other_layouts(task, built, flags):
    hits = profile(task, built(task, *flags), "paths", MS)
    assert_whole(within(hits, "leaf"), "spin", "leaf")
    assert is_named(hits)


def test_frame_pointers_stand_in_for_missing_tables(task, built):
    hits = profile(task, built(task, *NO_TABLES, *WITH_POINTERS, "-O0"), "paths", MS)
    assert_whole(within(hits, "sixty"), "main", "paths", "sixty", "spin")


def test_with_neither_a_stack_counts_as_cut(task, built):
    hits = within(profile(task, built(task, *NO_TABLES), "paths", MS), "leaf")
    assert share(hits, lambda hit: hit.cut) == 1


def test_a_stack_goes_through_a_signal_handler(task, built):
    hits = within(profile(task, built(task), "signalled", MS), "handler")
    assert_whole(hits, "main", "signalled")


def test_a_thread_has_its_own_root_and_task(task, built):
    hits = within(profile(task, built(task), "threaded", MS), "leaf")
    assert_whole(hits, "worker", "spin", "leaf")
    assert {hit.comm for hit in hits} == {"worker"}


def test_a_stack_past_the_copy_is_cut_or_else_follows_frame_pointers(task, built):
    cut = within(profile(task, built(task), "deep", MS), "leaf")
    assert share(cut, lambda hit: hit.cut and 14 < hit.functions.count("descend") < 50) == 1
    whole = within(profile(task, built(task, *WITH_POINTERS), "deep", MS), "leaf")
    assert_whole(whole, "main", "deep", *["descend"] * 50, "spin", "leaf")


def test_the_vdso_is_unwound(task, built):
    hits = [hit for hit in profile(task, built(task), "timing", MS) if "[vdso]" in hit.modules]
    assert_whole(hits, "main", "timing")


@pytest.mark.parametrize("flags", [(), ("-Wl,--no-ld-generated-unwind-info", "-Wl,-z,now")])
def test_a_stub_is_named_and_unwound(task, built, flags):
    apart = built(task, "-falign-functions=65536", *flags)
    hits = profile(task, apart, "dropping", options=("--sample", "page-faults", "--period", 1))
    hits = [hit for hit in hits if hit.functions[0] == "pthread_testcancel@plt"]
    assert len(hits) == NAPS
    assert share(hits, through("main", "dropping", "pthread_testcancel@plt")) == 1


def test_a_profile_that_misses_short_tasks_says_so(machine, built):
    record = ["record", "--sample", "cpu-clock", "--period", 20000000, "--"]
    brief = "for i in $(seq 1000); do /bin/true; done"
    assert "hits stand for only" in machine.run(*record, "sh", "-c", brief).stderr
    assert "hits stand for" not in machine.run(*record, built(machine), "paths", 500).stderr
    assert "hits stand for" not in machine.run(
        "record", "--sample", "cpu-clock:k", "--", built(machine), "paths", 500).stderr


def test_the_kernel_joins_the_user_and_leaves_no_address(machine, built):
    hits = profile(machine, built(machine), "napping", options=("--sample", "cs", "--period", 1))
    assert_whole(within(hits, "napping"), "main", "napping", "usleep")
    assert all(hit.modules[0] == "[kernel]" for hit in hits)
    if pathlib.Path("/proc/kallsyms").open().read(16).strip("0"):
        assert len(within(hits, "do_nanosleep")) > 20
    assert not [name for hit in hits for name in hit.functions if re.search("0xf{4}|\\]\\+", name)
                and "vdso" not in name]


def test_names_are_demangled(task, built):
    hits = profile(task, built(task), "mangled", MS)
    for name in ("outer::Inner<int>::work", "crate::work", "mycrate::foo"):
        assert share(hits, through("mangled", name, "spin")) > 0.2


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def assert_has_lines(pmudb):
    frames = pmudb.sql("SELECT * FROM stacks WHERE depth < 2 AND stack = (SELECT stack FROM hits "
                       "GROUP BY 1 ORDER BY count(*) DESC) ORDER BY depth")
    assert [(f["function"], f["file"], f["inlined"]) for f in frames] == [
        ("inlined", str(SOURCE), 1), ("leaf", str(SOURCE), 0)]
    assert frames[0]["line"] - line_of("the hot line") in (0, 1)
    assert frames[1]["line"] == line_of("the calling line")


@pytest.mark.parametrize("flags", [("-g",), ("-gdwarf-4", "-gz")])
def test_dwarf_gives_lines_and_inlined_functions(task, built, flags):
    profile(task, built(task, *flags), "paths", MS)
    assert_has_lines(task)


def split_debug(program):
    debug = program.with_name("shapes.debug")
    tool("objcopy", "--only-keep-debug", program, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    return debug


@pytest.mark.parametrize("flags", [("-g",), ("-g", "-Wl,--build-id=none")])
def test_a_linked_debug_file_is_used_only_if_it_is_the_right_one(task, built, flags):
    other = built(task, "-gdwarf-4", "-gz").read_bytes()
    debug = split_debug(built(task, *flags))
    profile(task, "./shapes", "paths", MS)
    assert_has_lines(task)
    debug.write_bytes(other)
    assert is_unnamed(profile(task, "./shapes", "paths", MS))
    debug.unlink()
    os.mkfifo(debug)
    assert is_unnamed(profile(task, "./shapes", "paths", MS))


def test_stripped_code_never_takes_its_neighbours_name(task, built):
    program = built(task)
    address = re.search(r"0*(\w+) t leaf\n", tool("nm", program))[1]
    tool("objcopy", "--strip-symbol=leaf", program)
    hits = profile(task, program, "paths", MS)
    assert share(hits, through("spin", f"shapes+0x{address}")) > 0.8


def test_packed_symbols_are_read(task, built):
    program = built(task)
    tool("objcopy", "--only-keep-debug", program, task.folder / "mini")
    packed = task.write("mini.xz", lzma.compress((task.folder / "mini").read_bytes()))
    tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={packed}", program)
    assert is_named(profile(task, program, "paths", MS))


def test_a_name_is_stored_as_clean_text(task, built):
    program = built(task)
    program.write_bytes(program.read_bytes().replace(b"\0sixty\0", b"\0'\x1b\n\xff;\0"))
    assert within(profile(task, program, "paths", MS), "'??\ufffd;")


def test_a_container_has_its_own_files_debug_files_and_map(machine, built):
    need_root()
    program = built(machine, "-g", *WITH_POINTERS)
    build_id = re.search(r"Build ID: (..)(\w+)", tool("readelf", "-n", program))
    split_debug(program).rename(machine.folder / "hidden")
    # At that path, the host has another program.
    machine.write("bin/shapes", pathlib.Path("/bin/sh").read_bytes())
    recorder = start(machine, "--profile", "--", need_program("unshare"), "-mpf", "sh", "-ec", f"""
        mount -t tmpfs none bin; cp shapes bin; mkdir -p lib/debug/.build-id/{build_id[1]}
        mv hidden lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug
        mount -t overlay -o lowerdir=$PWD/lib:/usr/lib none /usr/lib
        mount --no-canonicalize -t tmpfs none /tmp; exec bin/shapes compiled 300""",
                     env={"MAP_LINE": "%zx %zx inside\n", "LINGER": "1"}, stdin=subprocess.PIPE)
    # Its debug file and its map can be found only while it is there.
    wait_for(lambda: machine.value("SELECT count(*) FROM hits WHERE function = 'inside'"), "names")
    recorder.communicate("\n", timeout=60)
    assert_whole(within(read_hits(machine), "inside"), "main", "compiled", "inside")


@pytest.mark.parametrize("line, name", [
    ("%zx %zx py::f:/a b.py\n", "py::f:/a b.py"),
    ("0x%016zX\t0x%zx  int Main::run() \r\n", "int Main::run()"),
    ("%zx %zx unfinished", "replaced"),
    (None, "[unknown]"),
])
def test_a_jit_map_names_made_code(task, built, line, name):
    done = task.run("record", "--profile", "--", built(task, *WITH_POINTERS), "compiled", MS,
                    env={"MAP_LINE": line} if line else {})
    if line:
        os.unlink(done.stdout.strip())
    assert_whole([hit for hit in read_hits(task) if "[jit]" in hit.modules], "compiled", name)


def test_another_users_jit_map_is_ignored(task, built):
    need_root()
    done = task.run("record", "--profile", "--", built(task, *WITH_POINTERS), "compiled", MS,
                    env={"MAP_LINE": "%zx %zx planted\n", "MAP_OWNER": "1"})
    os.unlink(done.stdout.strip())
    assert {hit.functions[0] for hit in read_hits(task) if hit.modules[0] == "[jit]"} == {
        "[unknown]"}


def test_a_running_program_that_was_replaced_keeps_its_names(restricted, built):
    program = built(restricted)
    running = subprocess.Popen([program, "paths", "2000000"], user=restricted.user,
                               group=restricted.user)
    try:
        program.unlink()
        shutil.copy("/bin/sh", program)
        stop_after_work(start(restricted, "--profile", "-p", running.pid), running.pid)
    finally:
        running.kill()
        running.wait()
    hits = read_hits(restricted)
    assert is_named(hits) and "shapes" in within(hits, "leaf")[0].modules


def test_programs_that_last_milliseconds(task, built):
    built(task)
    hits = profile(task, "sh", "-c", "for i in $(seq 60); do ./shapes threaded 3; done")
    ours = within(hits, "leaf")
    assert_whole(ours, "worker", "spin", "leaf")
    assert len({hit.tid for hit in ours}) > 40 and {hit.comm for hit in ours} == {"worker"}
    assert share(hits, lambda hit: hit.cut) < 0.05


def test_a_file_that_is_overwritten_never_lends_its_names_to_the_other(task, built):
    program = built(task, "-no-pie")
    task.write("other", program.read_bytes().replace(b"\0leaf\0", b"\0LEAF\0"))
    hits = profile(task, "sh", "-c", "./shapes paths 100; cat other >shapes; ./shapes paths 100")
    second = within(hits, "LEAF")
    assert len({hit.tid for hit in second}) == 1
    assert second[0].tid not in {hit.tid for hit in within(hits, "leaf")}
    assert share(hits, lambda hit: hit.modules[0] == "shapes" and hit not in second) > 0.25


@pytest.mark.parametrize("pause, resume", [("", ""), ("kill -STOP $PPID;", "kill -CONT $PPID;")])
def test_nor_does_one_that_keeps_its_size_and_time(task, built, pause, resume):
    program = built(task, "-no-pie", "-Wl,--build-id=0x" + b"first build".hex())
    other = task.write("other", program.read_bytes().replace(b"\0leaf\0", b"\0LEAF\0")
                       .replace(b"first build", b"other build"))
    shutil.copystat(program, other)
    hits = profile(task, "sh", "-c", f"{pause} ./shapes paths 30; cp -p other shapes; {resume} "
                                     "./shapes mangled 60")
    assert {"mangled"} == {name for hit in within(hits, "LEAF") for name in hit.functions
                           if name in ("paths", "mangled")}
    assert not within(within(hits, "mangled"), "leaf")


def test_damage_costs_names_and_not_the_recording(task, built):
    whole = built(task, "-g").read_bytes()
    # The loader reads nothing from .comment on.
    first, chance = whole.index(b"GCC: ("), random.Random(17)
    for number in range(24):
        damaged = bytearray(whole[:chance.randrange(first, len(whole))] if number < 4 else whole)
        for _ in range(chance.choice([5, 50, 500]) * (number >= 4)):
            damaged[chance.randrange(first, len(whole))] = chance.choice([0, 255, 127, 1])
        task.write(f"damaged{number}", bytes(damaged)).chmod(0o755)
    hits = profile(task, "sh", "-c", "for p in damaged*; do ./$p paths 15; done; ./shapes paths 99")
    assert len({hit.modules[0] for hit in hits if "damaged" in str(hit.modules[0])}) == 24
    assert is_named([hit for hit in hits if hit.comm == "shapes"])


def test_files_are_parsed_without_privilege_by_a_process_that_may_die(task, built):
    built(task)
    recorder = start(task, "--profile", "--", "sh", "-c",
                     "./shapes paths 50; read go; ./shapes mangled 100", stdin=subprocess.PIPE)

    def find_reader():
        for children in pathlib.Path(f"/proc/{recorder.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                status = pathlib.Path(f"/proc/{pid}/status").read_text()
                if "pmudb-symbols" in status:
                    return int(pid), status
    pid, status = wait_for(find_reader, "the reader of symbols")
    assert re.search(r"CapPrm:\s0+\n", status) and "NoNewPrivs:\t1" in status
    assert f"Uid:\t{os.geteuid() or NOBODY}\t" in status
    os.kill(pid, signal.SIGKILL)
    recorder.communicate("go\n", timeout=60)
    assert recorder.returncode == 0
    assert_whole(within(read_hits(task), "crate::work"), "main", "mangled")

"""What freeze.py asks about who and where, many captures, back-ups and control. See cases.py."""
from cases import BOARD, EVENTS, JUDGED, MEMORY, METRICS, SHAPE, alone, case, each, statement

TOKEN = "'Authorization:Bearer release-test-token-0123456789' Content-Type:application/json"
# An option that is known fails with 1 on a cgroup that is absent, and one that is not with 2.
EVERY_OPTION = ("-e task-clock --label a=b --tasks --task-interval 1s --profile --sample cpu-clock "
                "--stacks fp --expire 1d")


def catalogue():
    yield from each("pmudb events ", """
        --json Graviton3
        --json host --sysroot board
        --format json 'Raspberry Pi 5'""", **EVENTS)
    yield case("pmudb events --json 'Sapphire Rapids' -s MEM_LOAD_RETIRED.L1_MISS", **SHAPE)
    yield case("pmudb events host --tracepoints --sysroot absent", fails=True)
    yield case("pmudb events --csv 0x99002 --catalog acme")
    yield case("pmudb metrics --json host --sysroot board", facts=["metrics.name"])
    yield case("pmudb record --json --dry-run --cpuid 0x99001 -e QUEUE_FULL,CPU_CYCLES")
    yield from each("GET ", """
        pmus/acme_bus/events?catalog=acme&format=csv
        cpuids/0x99002/events?catalog=acme&format=csv&tracepoints=false
        events?catalog=acme&category=Acme&format=json
        cpuids/0x99001/plan?event=QUEUE_FULL&metric=queue_full_pki&interval=10ms""")


def tasks():
    yield from each("pmudb top --json ", """
        work --points 3
        work --by thread -e page-faults --limit 3 --offset 1 --points 1
        work --by process --comm shapes --from start --to end --points 2
        work --pid 1 --tid 1
        --timeline work --points 2""")
    yield case("pmudb top --json work -M absent", fails=True)
    for place in ("captures/work", "timelines/work"):
        yield case(f"GET {place}/top?by=thread&counter=cpu_time&comm=shapes&from=-1h&to=-1ms"
                   "&points=2&limit=2&offset=1")
        yield case(f"GET {place}/top?metric=absent&pid=1&tid=1", fails=True)
    yield case("pmudb export capture work --format json")


def profiles():
    yield from each("pmudb profile --json ", """
        work
        work --by module -e page-faults
        work --by line --limit 3 --offset 1
        work --callers spin --from start --to end
        work --callees paths --comm shapes --cpu 0-63
        work --base work@size=200 --base-from start --base-to end
        work --format tree --nodes 12
        folded --format tree --inverted
        script --pid 70 --tid 70""")
    yield case("pmudb profile --json work -M ipc", fails=True)
    yield from each("GET captures/", """
        work/profile?event=cpu-clock&from=start&to=end&cpu=0-63&comm=shapes&callers=spin
        work/profile?by=module&base=work@size=200&base_from=start&base_to=end&limit=2&offset=1
        script/profile?pid=70&tid=70&callees=main
        folded/profile?format=tree&inverted=true&nodes=4
        script/export?format=folded&event=cpu-clock&from=0&to=1&cpu=0-1&pid=70&tid=70&comm=worker
        work/export?format=pprof
        nightly/export?format=sqlite&all=true""")
    yield case("GET captures/work/profile?metric=ipc", fails=True)
    yield from each("pmudb export capture ", """
        folded --format folded
        work --format folded -e cpu-clock --from start --to end --comm shapes --cpu 0-63
        script --format folded --pid 70 --tid 70""")
    yield alone("pmudb import --json stacks.folded", "pmudb import --json perf-script.txt",
                "pmudb profile --json", loose=["uid", "started_at"])
    yield case(f"{BOARD} -e INST_RETIRED --sample CPU_CYCLES --period 100000 --stacks none")
    yield case(f"{BOARD} -e INST_RETIRED --profile -F 99")


def many_captures():
    yield from each("pmudb ", """
        captures --json --label commit=a --search night --sort name --order desc
        captures --json --since 2024-02-01 --until 2024-02-02
        query --json --timeline night --step 30m --per-cpu
        query --json small --step 700ms --split
        query --json small --step tick
        query --json long --step 1h --agg p99""")
    yield from each("GET ", """
        captures?label=commit&q=night&since=2000-01-01&until=2100-01-01&sort=id&order=asc
        captures/small/query?step=700ms&split=true
        timelines/night/query?counter=hits&cpu=1&by=cpu&step=30m&agg=rate&split=true&format=rows
        timelines/night/query?counter=sent&device=eth0&points=3&from=-2h&to=-1s
        timelines/night/query?expr=hits/duration&points=2""")
    yield case("GET timelines/night", **METRICS)
    yield case("GET timelines/night/query?metric=ipc", fails=True)
    yield case("pmudb captures --json work", **METRICS)
    yield from each("", """
        pmudb compare --json nightly@commit=a nightly@commit=b --fail-over 900%
        pmudb compare --format json small-dd large-dd -e page-faults
        pmudb compare --json arm arm -M ipc
        GET captures/small-dd/compare/large-dd?fail_over=5%25&counter=page-faults
        GET captures/arm/compare/arm?metric=ipc
        pmudb history --json nightly
        pmudb history --json work --by-label size -e page-faults --limit 1
        GET history/work?by_label=size&counter=page-faults&limit=2""", **JUDGED)
    yield case("pmudb compare small-dd large-dd -e page-faults --fail-over 5% --format markdown",
               fails=True)
    yield case("pmudb history nightly -M absent", fails=True)
    yield case("GET history/nightly?metric=absent", fails=True)
    yield alone(f"pmudb bench --json --runs 2 --warmup 0 --prepare true --show-output {MEMORY} "
                "--no-tasks --name one --name two -I 10ms --duration 1m true true",
                **SHAPE)
    labels = "sqlite3 SELECT * FROM labels WHERE key <> 'bench' ORDER BY 1, 2"
    yield alone("pmudb label nightly --all --remove board kind=ci",
                "pmudb import --label x=y small.csv", labels)
    yield alone("pmudb export capture nightly --all --format sqlite -o all.db",
                "pmudb remove capture nightly --all",
                "pmudb remove capture night --older-than 2024-02-01T01:30:00Z",
                "pmudb import --json all.db", "sqlite3 SELECT id, name FROM captures ORDER BY id")
    yield alone("pmudb backup copy.db", "pmudb remove capture work", "pmudb restore copy.db",
                "pmudb top --json work --points 1")


def options():
    for command in ("record {}", "bench --format text --fail-over 5% {} true true",
                    "serve --listen 127.0.0.1:0 --query-timeout 1s --sql-rows 9 --record {}"):
        yield alone(*("pmudb " + command.format(words) for words in (
            f"{EVERY_OPTION} -F 99 -G absent/group", "--period 9 --sample cs --no-tasks -t 4194304",
            "-p 4194304", "-a -M absent", "-C 0 --config absent.xml")), fails=True)


def control():
    body = ('{"name": "new", "events": ["Linux_meminfo_memfree"], "interval": "10ms", '
            '"duration": "1m", "tasks": false, "labels": {"a": "b"}}')
    yield alone("serve --control --token-file token", f"GET control {TOKEN}",
                f"POST captures {TOKEN} '{body}'", "await new",
                f"""POST captures/new/marks {TOKEN} '{{"text": "now"}}'""",
                f"POST captures/new/stop {TOKEN} {{}}", f"DELETE captures/new {TOKEN} {{}}",
                f"GET openapi.json {TOKEN}", **SHAPE)


def views():
    for query in ("labels ORDER BY 1, 2", "facts ORDER BY 1, 2", "anchors ORDER BY 1, 2",
                  "tasks ORDER BY id", "task_samples ORDER BY task, counter, t_ns",
                  "task_totals ORDER BY task, counter", "lost_hits ORDER BY 1, 2, 3",
                  "hits ORDER BY capture, event, t_ns, cpu, stack LIMIT 200",
                  "stacks ORDER BY stack, depth LIMIT 200", "functions ORDER BY 1, 2, 3, 4",
                  "holes ORDER BY 1, 2", "rates ORDER BY series",
                  "block_rates WHERE capture = 1 ORDER BY series",
                  "readings WHERE capture = 1 ORDER BY series, value"):
        yield from statement(f"SELECT * FROM {query}")


def investigation_cases():
    return [*catalogue(), *tasks(), *profiles(), *many_captures(), *options(), *control(), *views()]

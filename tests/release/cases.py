"""What freeze.py asks a release about catalogues and counts; cases_investigation.py has the rest.
replay.py explains steps, and comparison.py the rules.

Values are pinned on the database's own catalogues and captures. The built-in catalogue grows and is
reworded, so only its facts are.
"""
import re

from harness import ROOT

COMMANDS = """backup bench captures catalogs compare config diff doctor events export history host
    import label mark metrics pmus profile query record remove report restore serve sql
    top""".split()

SHAPE = {"loose": [""]}
# A capture's metrics come from the built-in catalogue too.
METRICS = {"loose": ["metrics.title", "metrics.description"], "grows": ["metrics", "groups"]}
# These are corrected for the number of rows, which a new built-in metric raises.
JUDGED = {"loose": ["p", "significant", "verdict"], "grows": ["metrics"]}
EVENTS = {"facts": ["cpuid", "events.code", "events.mnemonic", "events.counter"]}
BOARD = "pmudb record --json --dry-run --sysroot board"
SAMPLES = ("sql SELECT s.counter, event, mode, kind, unit, s.cpu, s.device, t_ns, dt_ns, value, "
           "coverage FROM samples v JOIN series s ON s.id = v.series "
           "WHERE v.capture = (SELECT max(id) FROM captures) ORDER BY t_ns, s.id")
MEMORY = "-e Linux_meminfo_memfree"


def case(*steps, name=None, alone=False, fails=False, **rule):
    """`fails` says that the last step is meant to, so that a mistyped case is not frozen."""
    return {"name": name or steps[0], "steps": steps, "alone": alone, "fails": fails, "rule": rule}


def each(prefix, lines, **settings):
    return [case(prefix + line.strip(), **settings) for line in lines.strip().splitlines()]


def alone(*steps, **settings):
    return case(*steps, alone=True, **settings)


def statement(query, name=None, **rule):
    return [case(f"{shell} {query}", name=name and f"{shell} {name}", **rule)
            for shell in ("sqlite3", "sql")]


def catalogue_commands():
    yield from each("pmudb ", """
        catalogs --json --offset 1
        catalogs --json --limit 2 --offset 2
        pmus --json --catalog acme
        pmus --json --catalog acme --kind uncore
        pmus --json --catalog pmu-events --limit 2 --offset 1
        pmus --json --catalog arm-json
        pmus --json Acme_One
        pmus --json Acme_Two --catalog acme
        events --json 0x99001
        events --json 99002
        events --json 0x99002 --catalog acme
        events --json 0x990f0014 --title queue
        events --json acme-one --code 0x101
        events --json Acme_One --code r40
        events --json 0x99001 --code 65
        events --json 0x99001 --counter queue_full
        events --json 0x99001 --counter Acme_One_ccnt
        events --json 0x99001 -s sprocket
        events --json 0x99003
        events --json 0x99004
        events --json 0x99005
        events --json GenuineIntel-6-F1
        events --json GenuineIntel-6-F2-3 --counter LOOM.REMOTE
        events --json --pmu acme_bus
        events --json --pmu acme_bus --code 0x42
        events --json --pmu madeup.spool
        events --json --search sprocket
        events --json --search GEAR_SLIP --catalog acme-next
        events --json --catalog acme --limit 3 --offset 2
        metrics --json 0x99001 --catalog acme
        metrics --json 0x990f0050 --catalog arm-json
        metrics --json GenuineIntel-6-F1 --catalog pmu-events
        diff --json acme acme-next
        diff --json acme acme
        diff --json acme acme-next --cpuid 0x99002
        diff --json 0x99001 0x99002
        diff --json --cores acme-one 0x99002 --catalog acme
        config show --json 0x99001 --catalog acme
        config make --json --cpuid 0x99001 -e CPU_CYCLES,QUEUE_FULL --event r101
        config make --cpuid 0x99001 -e INST_RETIRED,acme_heat
        config make --cpuid cortex-a53 -e CPU_CYCLES,INST_RETIRED,r03,Linux_net_rx
        config check --json acme/configuration.xml --cpuid 0x99001""")
    yield case("pmudb config check --json faulty-configuration.xml", fails=True)
    yield case("pmudb metrics --json 0x99001", **METRICS)
    yield case("pmudb catalogs --json", facts=["name"])
    yield case("pmudb pmus --json", facts=["pmus.id", "pmus.kind", "cpuids.cpuid"])
    yield from each("pmudb events --json ", """
        cortex-a53
        0x410fd083
        neoverse-n1
        0x41c09
        --pmu CCI_400 --code 0x61
        cortex-a53 --search 'tlb refill'
        cortex-a53 --db absent.db""", **EVENTS)
    yield from each("pmudb metrics --json ", "cortex-a53\n0x410fd490", facts=["metrics.name"])
    yield case("pmudb config show --json cortex-a53", facts=["entries.counter", "entries.code"])
    yield case("pmudb diff --json cortex-a53 cortex-a55", **SHAPE)


def capture_commands():
    yield from each("pmudb ", """
        captures --json
        captures --json --name before --limit 2 --offset 1
        captures --json --state interrupted
        query --json small
        query --json 1 --per-cpu --step 2s
        query --json small -M sprocket_yield --by cpu --step 1s
        query --json small --metric sprocket_yield --points 1
        query small --csv
        query small --format rows -e sprockets
        query small --format json --counter SPROCKETS --cpu 1
        query --json --points 12
        query --json latest --step 250s -e page-faults
        query --json long --step 1000s --by cpu --by device
        query --json long --step 777s --from 123 --to 8456.5
        query --json long --from -20s --step 1s -e energy -e acme_heat
        query --json long --from 1995 --to 2005 -e page-faults --per-cpu
        query --json long --from 3995 --to 4010 -e context-switches -C 0-1,3
        query --json long --from 4995 --to 5015 -e written --device sdb
        query --json long --from 2024-01-31T13:00:00Z --to 2024-01-31T14:30:00+01:00 --step 10m
        query --json long --step 30m --expr '"page-faults" / "context-switches"'
        query --json long --step 30m --expr 'energy / duration' --expr 'max(acme_heat, 33) % 7'
        query --json long --step 1h --by cpu --expr '1 if "page-faults" > 3e6 else abs(-2)'
        query long --format csv --step 1h --by device -e written
        query --json arm --per-cpu --points 3
        query --json arm --expr 'instructions / cycles' --points 1
        query --json before --points 1
        query --json kept --points 5
        query --json kept --step 100ms --per-cpu --agg rate
        query --json killed --step 500ms
        export capture small
        export capture small --format json
        export capture small --json
        export capture small --format openmetrics
        export capture arm --format csv
        export capture before --format json
        export capture failed --format openmetrics
        export capture kept --format csv""")
    for agg in ("sum", "rate", "mean", "min", "max", "last", "time_mean"):
        yield case(f"pmudb query --json long --step 1100s --agg {agg}")
    yield case("pmudb query --json arm -M ipc -M branch_mpki --by cpu", loose=["series.title"])
    for capture in ("small", "arm", "before", "failed", "kept", "killed", "long"):
        yield case(f"pmudb captures --json {capture}", **METRICS)
        yield case(f"pmudb report --json {capture} --points 4", **METRICS)
    yield from each("pmudb report --json ", """
        latest
        long --from warm --to peak --points 2
        long --from cool --per-cpu --points 1 -e page-faults
        long --from 1.5m --to -30s --by device --device sda --points 3
        long --cpu 1 --counter context-switches --points 3
        arm -C 1 --by cpu --points 1""", **METRICS)
    yield from each("pmudb compare --json ", """
        3 6
        kept killed --per-cpu
        kept killed --by cpu -C 0 --cpu 1
        long latest --from warm --to 2h --device sda
        small arm""", **METRICS)
    yield from each("pmudb compare --json ", """
        before after
        before after -e page-faults
        after before --agg rate
        before failed --counter page-faults""", **JUDGED)
    yield from each("pmudb sql ", """
        --csv 'SELECT counter, cpu, device, total FROM totals WHERE capture = 1 ORDER BY series'
        --format json --limit 2 --timeout 1m 'SELECT id, name FROM captures ORDER BY id'
        --json "SELECT x'00ff' AS blob, 1e999 AS huge, NULL AS absent, sqrt(2) AS root"
        --json - < statement.sql""")


def machine_commands():
    yield from each(BOARD + " ", """
        -e INST_RETIRED
        -e r08:u,r08:k --all-cpus
        --event QUEUE_FULL -C 3
        -e '{CPU_CYCLES,INST_RETIRED}' --cpu 0,2 --interval 10ms
        -e INST_RETIRED -- true
        -e task-clock,page-faults,context-switches -a
        -e big/event=0x41,name=idle/
        -e Acme_One_cnt0:0x40,ARMv8_Cortex_A53:0x03
        -e acme_bus/Reads:P2/
        -M queue_full_pki -C 2-3
        --metric queues -C 2
        -M ipc -C 0
        --config acme/configuration.xml""")
    yield case("pmudb host --json --sysroot board",
               facts=["cpu", "cpus", "cpuid", "midr", "core", "type", "origin", "online"])
    yield case("pmudb host --json", **SHAPE)
    yield case("pmudb doctor --json", facts=["checks.name"])


def plain_commands():
    yield case("pmudb --help")
    yield from (case(f"pmudb {command} --help") for command in COMMANDS)
    yield from each("pmudb ", """
        --version
        query -h
        catalogs
        pmus Acme_One
        events 0x99001
        metrics 0x99001
        diff acme acme-next
        captures
        query small
        report small
        compare before after
        sql 'SELECT 1'""")
    yield from each("pmudb ", """
        no-such-command
        captures --no-such-option
        captures --jso
        captures --state asleep
        captures absent
        captures 1 --db absent.db
        captures --db small.csv
        events 0x99fff
        events --pmu absent
        events 0x99001 --catalog absent
        metrics
        diff acme
        diff acme absent
        config make --cpuid 0x99001 -e r01,r08,r40,r41
        config make --cpuid 0x99001 -e ABSENT
        config check absent.xml
        query small -e absent
        query small -M absent
        query small --expr '1 +'
        query small --agg absent
        query small --step soon
        query small -C 9
        query small --from 3 --to 1
        report long --from absent
        compare before
        compare before absent
        export capture absent
        export capture small --format absent
        sql 'DELETE FROM stored_mark'
        sql 'SELECT absent FROM captures'
        sql 'SELECT 1; SELECT 2'
        record --dry-run --sysroot board -e ABSENT
        record --dry-run --sysroot board -e QUEUE_FULL -C 0
        record --dry-run -e Linux_meminfo_memfree -I 1us
        record --dry-run -e task-clock -p 4194304
        record --dry-run -e task-clock --pid 4194304
        record --dry-run -e task-clock -G absent/group
        record --dry-run -e task-clock --cgroup absent/group
        host --sysroot absent
        serve --listen nonsense""", fails=True)


def writing_commands():
    for arguments in ("small.csv", "perf-stat.txt", "perf-stat.json", "ragged.csv", "utf16.csv",
                      "latin1.csv --encoding latin1", "--name piped - < small.csv"):
        yield alone(f"pmudb import --json {arguments}", SAMPLES)
    for conventions in ("point --date-order dmy", "comma --date-order mdy"):
        yield alone(f"pmudb import --json ambiguous.csv --decimal {conventions}", SAMPLES,
                    "sql SELECT started_at FROM captures WHERE name = 'ambiguous'")
    for folder, core in (("acme", "0x99001"), ("pmu-events", "GenuineIntel-6-F1"),
                         ("arm-json", "0x99005")):
        yield alone(f"pmudb import --json --name again {folder}", f"pmudb events --json {core}",
                    f"pmudb diff --json {folder} again")
    runs = [f"pmudb import --name {name} runs/{run}.csv" for run, name in enumerate("aaabbb", 1)]
    yield alone(*runs, "pmudb compare --json a b", "pmudb compare --json b latest --agg rate",
                name="compare imported runs")
    yield alone("pmudb import --json irregular.xml")
    yield alone("pmudb import --strict irregular.xml", "pmudb import --strict ragged.csv",
                "pmudb import broken.xml", "pmudb import twice.csv", "pmudb import ambiguous.csv",
                "pmudb import latin1.csv", "pmudb import token", "pmudb import absent.csv",
                "pmudb import --name 12 small.csv", "pmudb remove catalog builtin",
                "pmudb remove capture absent", "pmudb mark absent text",
                "sql SELECT count(*) AS n FROM captures", name="refused writes")
    yield alone("pmudb export catalog acme -o xml --json", "cat xml/pmus.xml", "cat xml/events.xml",
                "cat xml/configuration.xml", "pmudb import --json xml",
                "pmudb diff --json acme xml")
    for catalog in ("pmu-events", "arm-json"):
        yield alone(f"pmudb export catalog {catalog} --output xml", "cat xml/pmus.xml",
                    "cat xml/events.xml")
    yield alone("pmudb config show 0x99001 --catalog acme -o shown.xml", "cat shown.xml",
                "pmudb config make --cpuid 0x99002 -e GEAR_SLIP --output made.xml", "cat made.xml")
    yield alone("pmudb export capture small -o out.json", "cat out.json")
    yield alone("pmudb export capture long -o out.db --format sqlite",
                "pmudb query --json --db out.db --points 5", "pmudb import --json out.db",
                "pmudb remove capture long", "pmudb import --json out.db",
                "pmudb report --json long --from warm --points 2", **METRICS)
    yield alone("pmudb import --json --db merged.db --name board pmudb.db",
                "pmudb captures --json --db merged.db",
                "pmudb query --json --db merged.db board-kept --points 3")
    yield alone("pmudb mark --json small end", "pmudb mark --json small early --at -3s",
                "pmudb mark small dated --at 2024-01-31T12:00:03Z",
                "sqlite3 SELECT * FROM marks WHERE capture = 1 ORDER BY t_ns")
    yield alone("pmudb remove capture before", "pmudb remove capture 1",
                "pmudb remove catalog acme-next", "sqlite3 SELECT id FROM captures ORDER BY id",
                "pmudb events --json 0x99002", "pmudb query --json long --points 2")
    recorded = ("sql SELECT c.name, state, source, interval_ns, keep_ns, exit_status, counter, "
                "event, kind, unit FROM captures c JOIN series s ON s.capture = c.id "
                "WHERE c.name = 'new' AND counter = 'Linux_meminfo_memfree' ORDER BY c.id")
    yield alone(f"pmudb record {MEMORY} --name new -I 5 --duration 20ms --keep 1h",
                f"pmudb record {MEMORY} --name new --repeat 2 -- true",
                f"pmudb record {MEMORY} --name new -- sh -c 'exit 7'",
                f"pmudb record {MEMORY} -- ./absent", recorded)


def routes():
    yield from each("GET ", """
        catalogs?limit=2&offset=1
        pmus?catalog=acme&kind=core&limit=1&offset=1
        pmus/acme_bus?catalog=acme
        pmus/acme_bus/events?catalog=acme&code=0x22
        pmus/Acme_One/events?q=queue&title=Queue&counter=QUEUE_IDLE
        cpuids/0x99001/events
        cpuids/Acme%20Two%2FB/events?catalog=acme&title=Gears
        cpuids/0x99001/events?q=sprocket+queue&counter=QUEUE_FULL&code=0x40
        cpuids/0x99001/configuration?catalog=acme
        cpuids/0x99001/configuration?catalog=acme&format=xml
        cpuids/0x99001/configuration?event=QUEUE_FULL&event=r101&format=json
        cpuids/0x99001/metrics?catalog=acme
        events?q=sprocket&limit=1&offset=1
        events?catalog=acme&title=Queue&counter=QUEUE_STALL&code=64
        catalogs/acme/diff/acme-next
        catalogs/acme/diff/acme-next?cpuid=0x99002
        cpuids/0x99001/diff/0x99002?catalog=acme
        captures
        captures?name=after&state=complete&limit=1&offset=1
        captures/latest/query?points=6
        captures/long/query?counter=page-faults&cpu=2-3&by=cpu&from=30m&to=-1h&step=5m&agg=rate
        captures/long/query?counter=written&device=sda&by=device&points=3&format=rows
        captures/small/query?metric=sprocket_yield&expr=sprockets%2Bblanks&format=csv
        captures/small/export
        captures/small/export?format=json
        captures/small/export?format=openmetrics
        captures/small/export?format=sqlite
        captures/small/live?from=0
        captures/long/live?counter=page-faults&from=-3s
        captures/small/live Last-Event-ID:2000000000
        captures/killed/live
        sql?q=SELECT+id,name,state+FROM+captures+ORDER+BY+id&limit=3
        sql?q=SELECT+*+FROM+marks+ORDER+BY+1,2&format=csv
        openapi.json""", **METRICS)
    yield from each("GET captures/", """
        small
        arm/report?points=2
        long/report?counter=page-faults&cpu=0,3&by=cpu&from=warm&to=cool&points=2
        long/report?device=sdb&points=2""", **METRICS)
    yield from each("GET captures/", """
        kept/compare/killed?counter=context-switches&agg=rate&cpu=0&by=cpu
        long/compare/long?device=sda&from=warm&to=peak""", **METRICS)
    yield case("GET captures/before/compare/after", **JUDGED)
    yield case("GET cpuids/cortex-a53/events", **EVENTS)
    yield from each("GET ", "host\n/healthz\n/metrics", **SHAPE)
    yield case("GET /")
    yield case("HEAD captures")
    yield from each("POST sql", """
        ?format=csv&limit=1 'SELECT id, name FROM captures ORDER BY id' Content-Type:text/plain
        ? 'q=SELECT+1+AS+one' Content-Type:application/x-www-form-urlencoded
        ? '{"q": "SELECT 2 AS two"}' Content-Type:application/json""")
    yield from each("", """
        GET absent
        GET cpuids/0x99fff/events
        GET pmus/absent
        GET pmus?catalog=absent
        GET pmus?absent=1
        GET pmus?limit=many
        GET pmus?limit=1&limit=2
        GET cpuids/0x99001/configuration?event=r01,r08,r40,r41
        GET captures/absent
        GET captures/absent/live
        GET captures/small/query?counter=absent
        GET captures/small/query?expr=1%2B
        GET captures/small/query?step=1ns
        GET captures/small/export?format=absent
        GET sql
        GET sql?q=DROP+VIEW+samples
        GET captures Host:elsewhere.example
        POST captures {}
        DELETE captures/small""", fails=True)


def services():
    token = "'Authorization:Bearer release-test-token-0123456789'"
    one = "captures?limit=1"
    yield alone("serve --token-file token", f"GET {one}", f"GET {one} 'Authorization:Bearer wrong'",
                f"GET {one} {token}")
    yield alone("serve --no-auth --no-sql --allow-host proxy.example --access-log access.log "
                "--allow-origin https://dash.example", "GET sql?q=SELECT+1",
                f"GET {one} Host:proxy.example", f"GET {one} Origin:https://dash.example",
                f"OPTIONS {one} Origin:https://dash.example Access-Control-Request-Method:GET",
                "cat access.log", name="serve with guards")
    yield alone("serve --sql-timeout 20ms", "POST sql 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL "
                "SELECT n + 1 FROM r) SELECT count(*) FROM r'", fails=True)
    # An option that is known fails with 1 here, and one that is not with 2.
    refused = "pmudb serve --listen 127.0.0.1:0"
    yield alone(f"{refused} --tls-cert absent.pem --tls-key absent.pem",
                f"{refused} --record --event ABSENT --all-cpus --interval 1s --duration 1s",
                f"{refused} --record --metric absent --cpu 0",
                f"{refused} --record --config absent.xml --db other.db",
                f"{refused} --record -e task-clock --pid 4194304",
                f"{refused} --record -e task-clock --cgroup absent/group",
                name="serve refuses", fails=True)
    yield alone(f"serve --record {MEMORY},Linux_net_rx -I 10ms --name live --keep 1h",
                "await live", "GET /metrics", "GET /healthz", "GET captures/live", **SHAPE)


def views():
    own = "catalog <> 'builtin'"
    for query in (
            "SELECT * FROM captures ORDER BY id",
            "SELECT * FROM marks ORDER BY capture, t_ns",
            "SELECT * FROM series ORDER BY id",
            "SELECT * FROM totals ORDER BY series",
            "SELECT * FROM samples WHERE capture <= 3 ORDER BY series, t_ns",
            "SELECT * FROM samples WHERE t_ns BETWEEN 4001e9 AND 4003e9 ORDER BY series, t_ns",
            "SELECT * FROM summaries WHERE counter = 'page-faults' AND cpu = 3 ORDER BY to_ns",
            "SELECT * FROM summaries WHERE capture = 1 ORDER BY series",
            "SELECT series, count(*) AS ticks, count(value) AS n, sum(value) AS total, "
            "sum(value * (t_ns / 1000000 % 101) * 1.0) AS placed, sum(coverage) AS covered, "
            "sum(dt_ns) AS time FROM samples WHERE capture < 12 GROUP BY series ORDER BY series",
            "SELECT typeof(value) AS type, count(*) AS n FROM samples WHERE counter = 'energy' "
            "GROUP BY 1 ORDER BY 1",
            "SELECT * FROM catalogs WHERE name <> 'builtin' ORDER BY recency",
            f"SELECT * FROM pmus WHERE {own} ORDER BY catalog, id, cpuid",
            f"SELECT * FROM options WHERE {own} ORDER BY option_set, delta",
            f"SELECT * FROM configurations WHERE {own} ORDER BY line",
            f"SELECT * FROM metrics WHERE {own} ORDER BY name",
            "SELECT c.cpuid, e.name FROM cpu_events c JOIN events e ON e.id = c.event "
            "WHERE c.cpuid = '0x99002' ORDER BY c.code"):
        yield from statement(query)
    yield from statement(f"SELECT * FROM events WHERE {own} ORDER BY catalog, id", loose=["id"])
    yield from statement(f"SELECT * FROM cpu_events WHERE {own} ORDER BY cpuid, code",
                         loose=["event"])
    yield from statement("SELECT DISTINCT cpuid FROM cpu_events ORDER BY 1", grows=["rows"])
    yield from statement("SELECT code, mnemonic FROM cpu_events WHERE cpuid = '0x41d0b' "
                         "ORDER BY code, mnemonic", facts=["code", "mnemonic"])
    cookbook = (ROOT / "docs/sql.md").read_text().partition("## Cookbook")[2]
    for title, query in re.findall(r"(?s)### (.*?)\n.*?```sql\n(.*?)```", cookbook):
        # Which cores lack an event changes as the built-in catalogue does.
        yield from statement(query, title, loose=["rows" if "EXCEPT" in query else "description"])


def counting_cases():
    return [*catalogue_commands(), *capture_commands(), *machine_commands(), *plain_commands(),
            *writing_commands(), *routes(), *services(), *views()]

"""The OpenAPI document against the route table, real responses and the commands' --json."""
import re

import jsonschema
import pytest

from harness import ROOT

# Ubuntu 22.04 has only the older one, which these schemas also suit.
Validator = getattr(jsonschema, "Draft202012Validator", jsonschema.Draft7Validator)

CSV = """time,counter,cpu,value,kind,coverage
1,cycles,0,100,delta,0.5
1,instructions,0,50,delta,1
1,load,,0.5,gauge,1
2,cycles,0,,delta,0
2,instructions,0,70,delta,1
"""
CATALOG = """<counter_set name="Odd_cnt" count="2"/><category name="Odd" counter_set="Odd_cnt">
<event event="oops" title="t" name="n" description="" colour="red"/></category>"""


@pytest.fixture(scope="module")
def service(module_pmudb):
    module_pmudb.run("import", "--name", "odd", module_pmudb.write("events-odd.xml", CATALOG))
    module_pmudb.run("record", "--repeat", "2", "--name", "real", "-e", "Linux_meminfo_memfree",
                     "--label", "commit=1", "--", "true")
    module_pmudb.run("record", "--tasks", "--duration", "300ms")
    module_pmudb.run("import", module_pmudb.write("code.folded", "main;parse 3\nmain 1\n"))
    module_pmudb.run("import", module_pmudb.write("run.csv", CSV))
    module_pmudb.run("mark", "run", "the end")
    return module_pmudb.serve()


@pytest.fixture(scope="module")
def document(service):
    return service.get("openapi.json")


def check(document, service, target):
    """Holds the reply to what the document says of its route, and gives it."""
    (operation,) = [item["get"] for path, item in document["paths"].items()
                    if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), target.split("?")[0])]
    if re.search("/profile|=folded|=pprof", target):
        target = target.replace("/latest/", "/code/")
    reply = service.request(target)
    content = operation["responses"]["200" if reply.status == 200 else "default"]["content"]
    schema = content[reply.headers.get_content_type()].get("schema")
    if schema:
        Validator({**schema, **document}).validate(reply.json())
    return reply


@pytest.fixture(scope="module")
def control_document(module_pmudb, service):
    return module_pmudb.serve("--control").get("openapi.json")


def test_the_document_has_the_route_table_and_sound_schemas(document, control_document):
    source = (ROOT / "service/api/routes.c").read_text()
    table = re.findall(r'^    \{(API )?"(/[^"]*)"', source, re.M)
    assert list(document["paths"]) == [("/api/v1" if api else "") + path for api, path in table]
    assert document["openapi"].startswith("3.1.")
    for schema in document["components"]["schemas"].values():
        Validator.check_schema(schema)
    used = set(re.findall(r"#/components/schemas/(\w+)", str(control_document)))
    assert used == set(document["components"]["schemas"])


def test_the_manual_lists_every_route(control_document):
    page = (ROOT / "docs/http.md").read_text()
    assert [path for path in control_document["paths"]
            if f"`{path.removeprefix('/api/v1')}`" not in page] == []


def test_every_example_answers_as_documented(document, service):
    for item in document["paths"].values():
        assert check(document, service, item["get"]["x-example"]).status == 200


def test_a_route_takes_the_documented_parameters_and_choices_and_no_others(document, service):
    for path, item in document["paths"].items():
        example, parameters = item["get"]["x-example"], item["get"]["parameters"]
        assert [p["name"] for p in parameters if p["in"] == "path"] == re.findall(r"{(\w+)}", path)
        bare = example.split("?")[0]
        assert "'bogus'" in check(document, service, bare + "?bogus=1").json()["error"]["message"]
        for parameter in (p for p in parameters if p["in"] == "query"):
            name, schema = parameter["name"], parameter["schema"].get("items", parameter["schema"])
            assert "unknown parameter" not in check(document, service, f"{bare}?{name}=1").text
            start = example + "&" if "?" in example and f"{name}=" not in example else bare + "?"
            only = "&counter=cycles" if name == "agg" and path.endswith("query") else ""
            for choice in schema.get("enum", []):
                assert check(document, service, f"{start}{name}={choice}{only}").status == 200


@pytest.mark.parametrize("target, status", [
    ("cpuids/0x410fd034/events", 200), ("cpuids/krait/configuration", 200),
    ("cpuids/cortex-a35x/events", 404), ("events?catalog=odd", 200), ("pmus", 200),
    ("catalogs/odd/diff/builtin", 200), ("captures/run/query?metric=ipc&by=cpu", 200),
    ("captures/real/compare/run", 200), ("captures/real/compare/real", 200), ("captures/real", 200),
    ("captures/run/report?from=5&to=6", 404), ("sql?q=SELEKT", 400),
    ("cpuids/GenuineIntel-6-97/plan", 200), ("cpuids/krait/plan?event=Linux_net_rx,cs", 200),
    ("cpuids/cortex-a53/plan?event=INST_SPEC", 404), ("cpuids/cortex-a53/plan?interval=0", 400),
])
def test_less_usual_answers_are_as_documented(document, service, target, status):
    assert check(document, service, "/api/v1/" + target).status == status


def test_a_wrong_body_would_be_noticed(document, service):
    body = service.get("cpuids/0x41d03/events")
    body["events"][0]["code"] = 8
    schema = {"$ref": "#/components/schemas/CoreEvents", **document}
    assert not Validator(schema).is_valid(body)


@pytest.mark.parametrize("command, route", [
    ("catalogs", "catalogs"), ("pmus", "pmus"), ("pmus CCI_400", "pmus/CCI_400"),
    ("events --pmu CCI_400", "pmus/CCI_400/events"), ("events 0x41d03", "cpuids/0x41d03/events"),
    ("config show krait", "cpuids/krait/configuration"), ("metrics 41d0c", "cpuids/41d0c/metrics"),
    ("record --dry-run --cpuid 41d0c -M caches -e r11 -I 2ms",
     "cpuids/41d0c/plan?metric=caches&event=r11&interval=2ms"),
    ("events --search refill --limit 9", "events?q=refill&limit=9"),
    ("diff odd builtin", "catalogs/odd/diff/builtin"),
    ("diff 0x41d03 0x41d05", "cpuids/0x41d03/diff/0x41d05"), ("captures", "captures"),
    ("captures run", "captures/run"), ("query run --step 1", "captures/run/query?step=1"),
    ("report run", "captures/run/report"), ("compare real run", "captures/real/compare/run"),
    ("history real", "history/real"), ("captures --label commit", "captures?label=commit"),
    ("profile code --base code --format tree", "captures/code/profile?base=code&format=tree"),
    ("query --timeline real", "timelines/real/query"),
    ("top --timeline machine", "timelines/machine/top"),
    ("top machine --by thread", "captures/machine/top?by=thread"),
    ("export capture run", "captures/run/export?format=json"), ("sql VALUES(1)", "sql?q=VALUES(1)"),
])
def test_a_command_and_its_route_give_the_same_answer(module_pmudb, service, command, route):
    assert module_pmudb.json(*command.split()) == service.get(route)

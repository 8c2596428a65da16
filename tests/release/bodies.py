"""Turns each format that pmudb writes for programs into plain data, for one comparison."""
import csv
import io
import json
import re
from xml.etree import ElementTree

TEXT = "text for people"


def number_or_text(text):
    return json.loads(text) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", text) else text


def table(columns, rows):
    """Columns are keys, so more may follow; each released one keeps its place."""
    return {"columns": {str(place): name for place, name in enumerate(columns)},
            "rows": [dict(zip(columns, row, strict=True)) for row in rows]}


def read_csv(text):
    columns, *rows = csv.reader(io.StringIO(text))
    return table(columns, [map(number_or_text, row) for row in rows])


def read_xml(element):
    return {"tag": element.tag, "attributes": element.attrib, "text": (element.text or "").strip(),
            "children": [read_xml(child) for child in element]}


def read_exposition(text):
    """Prometheus' text and OpenMetrics. HELP lines are for people."""
    samples = {}
    for name, labels, value, time in re.findall(r"(?m)^(\w+)(?:\{(.*)\})? (\S+) ?(\S*)$", text):
        samples.setdefault(name, []).append({
            "labels": dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)),
            "value": number_or_text(value), "time": time})
    return {"types": dict(re.findall(r"(?m)^# TYPE (\w+) (\w+)$", text)), "samples": samples,
            "ends": text.endswith("# EOF\n")}


def read_events(text):
    """Server-sent events, by their kind."""
    events = {}
    for block in text.split("\n\n"):
        fields = dict(re.findall(r"(?m)^(\w+): (.*)$", block))
        if "event" in fields:
            events.setdefault(fields["event"], []).append(
                {"id": fields.get("id"), "data": json.loads(fields["data"])})
    return events


def read_help(text):
    """The commands that the help lists, and each flag with its short form."""
    flags = re.findall(r"(?m)^  (?:(-\w), |    )(--[\w-]+)", text)
    return {"commands": dict.fromkeys(re.findall(r"(?m)^  (\w+)  +[A-Z]", text), True),
            "flags": {flag: {short: True} if short else {} for short, flag in flags}}


def read_openapi(node):
    """Without its prose, and with its sets as keys, since they may gain members."""
    if isinstance(node, list):
        return [read_openapi(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {}
    for key, value in node.items():
        if key == "parameters":
            kept[key] = {item["name"]: read_openapi(item) for item in value}
        elif key in ("enum", "required") and isinstance(value, list):
            kept[key] = dict.fromkeys(map(str, value), True)
        elif key == "type" and not isinstance(value, dict):
            kept[key] = dict.fromkeys([value] if isinstance(value, str) else value, True)
        elif key in ("description", "summary", "title", "version", "tags", "x-example"):
            kept[key] = read_openapi(value) if isinstance(value, dict) else TEXT
        else:
            kept[key] = read_openapi(value)
    return kept


def read_json(text):
    body = json.loads(text)
    if "openapi" in body:
        return read_openapi(body)
    if "columns" in body and "rows" in body:
        return {**body, **table(body["columns"], body["rows"])}
    return body


def read_body(data):
    if data.startswith(b"SQLite format 3\0"):
        return "an SQLite file"
    if data.startswith(b"\x1f\x8b"):
        return "a gzip file"
    text = data.decode()
    if text.startswith(("{", "[")):
        return read_json(text)
    if text.startswith("<?xml"):
        return read_xml(ElementTree.fromstring(data))
    if text.startswith("Usage: "):
        return read_help(text)
    if re.match(r"\w+(,\w+)+\r?\n", text):
        return read_csv(text)
    if re.search(r"(?m)^# (TYPE|EOF)", text):
        return read_exposition(text)
    if re.fullmatch(r"(\S.*;.* \d+\n)+", text):
        return dict(line.rsplit(" ", 1) for line in text.splitlines())
    if re.search(r"(?m)^event: ", text):
        return read_events(text)
    return TEXT if text else None

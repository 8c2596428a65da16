"""The comparison with a release's answers fails when it should, and only then."""
import pytest

from bodies import read_body
from comparison import breaks

A, B, C = ({"code": code, "title": "Words"} for code in "abc")
GROWS, FACTS, LOOSE = {"grows": ["events"]}, {"facts": ["code"]}, {"loose": ["events"]}


def broken(old, new, rule):
    return list(breaks({"body": old}, {"body": new}, rule))


@pytest.mark.parametrize("old, new, path", [
    ({"a": 1, "b": None}, {"a": 1}, "body/b"),
    ({"a": {"b": [1, 2]}}, {"a": {"b": [1, 3]}}, "body/a/b/1"),
    ({"a": [1, 2]}, {"a": [1]}, "body/a"),
    ({"a": [1, 2]}, {"a": [1, 2, 3]}, "body/a"),
    ({"a": None}, {"a": 0}, "body/a"),
    ({"a": 0}, {"a": None}, "body/a"),
    ({"a": 1}, {"a": True}, "body/a"),
    ({"a": 1}, {"a": "1"}, "body/a"),
    ({"a": 2**53 + 1}, {"a": float(2**53)}, "body/a"),
    ({"a": 0.5}, {"a": 0.500000001}, "body/a"),
    ({"message": "words"}, {}, "body/message"),
    ({"message": "words"}, {"message": ["words"]}, "body/message"),
    ({"a": 1}, None, "body")])
def test_a_lost_key_a_changed_value_or_another_length_is_a_break(old, new, path):
    assert broken(old, new, {}) == [path]


def test_new_keys_new_words_and_rounding_are_none():
    assert broken({"a": [{"b": 0.3}], "note": "old"},
                  {"a": [{"b": 0.1 + 0.2, "c": 1}], "note": "new", "d": 2}, {}) == []


@pytest.mark.parametrize("rule, events, is_break", [
    ({}, [B, A], True),
    (GROWS, [C, A, C, B], False),
    (GROWS, [B, A], True),
    (GROWS, [A, C], True),
    (GROWS, [A, {**B, "title": "Other"}], True),
    (FACTS, [C, {**B, "title": "Other"}, A], False),
    (FACTS, [A, C], True),
    (FACTS, [A, {"code": "b"}], True),
    (FACTS, None, True),
    (LOOSE, [C], False),
    (LOOSE, [{"code": "c"}], True),
    (LOOSE, [{**C, "code": 3}], True)])
def test_a_relaxed_rule_allows_only_what_it_names(rule, events, is_break):
    assert bool(broken({"events": [A, B]}, {"events": events}, rule)) == is_break


def test_no_rule_relaxes_a_status():
    assert list(breaks({"status": 1, "body": {}}, {"status": 2, "body": {}}, {"loose": [""]})) == [
        "status"]


@pytest.mark.parametrize("old, gained, changed", [
    (b"a,b\n1,2\n", b"a,b,c\n1,2,3\n", b"b,a\n2,1\n"),
    (b'{"columns": ["a"], "rows": [[1]]}', b'{"columns": ["a", "b"], "rows": [[1, 2]]}',
     b'{"columns": ["a"], "rows": [[2]]}'),
    (b'<?xml version="1.0"?><a><b c="1"/></a>', b'<?xml version="1.0"?>\n<a> <b d="" c="1"/></a>',
     b'<?xml version="1.0"?><a><b c="2"/></a>'),
    (b'# TYPE a gauge\na{b="c"} 1 5\n', b'# TYPE a gauge\na{b="c",d="e"} 1 5\nf 2\n',
     b'# TYPE a gauge\na{b="c"} 2 5\n'),
    (b'event: a\ndata: {"b": 1}\n\n', b'event: a\ndata: {"b": 1, "c": 2}\n\n',
     b'event: a\ndata: {"b": 2}\n\n'),
    (b"Usage: \n  -a, --all\n", b"Usage: \n  -a, --all\n      --new\n", b"Usage: \n      --all\n")])
def test_each_format_may_gain_but_not_change(old, gained, changed):
    assert not broken(read_body(old), read_body(gained), {})
    assert broken(read_body(old), read_body(changed), {})

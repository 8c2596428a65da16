"""The rule that a later answer may only gain keys.

Every released key keeps its value, and a list its order and length. A case relaxes that by naming
keys, as `key` or `parent.key`; "" is the whole answer:

loose   Only keys and types are kept: the value is for people, or depends on the machine.
grows   The list may gain items anywhere. The released ones keep their order.
facts   These alone keep their values. The rest is loose, and any list may grow or be reordered.
"""
import math

# Written for people, wherever they are.
PROSE = ("message", "near", "note", "notes", "reason", "warnings")
# Objects whose keys are themselves values: a diff's `fields` has those that differ.
KEYED_BY_VALUE = ("fields",)


def kind(value):
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return "number"
    return type(value).__name__


def is_same(old, new):
    """Integers are exact, and stay integers. Reals may be added up in another order."""
    if isinstance(old, float) and kind(new) == "number":
        return math.isclose(old, new, rel_tol=1e-11)
    return type(old) is type(new) and old == new


def is_named(path, names):
    keys = [step for step in path if isinstance(step, str)]
    return ".".join(keys[-1:]) in names or ".".join(keys[-2:]) in names


def members(old, new, path, compare):
    for key, value in old.items():
        if key in new:
            yield from compare(value, new[key], (*path, key))
        else:
            yield (*path, key), "is lost"


def common_shape(values):
    """One value with the type and the keys that all of these have."""
    values = [value for value in values if value is not None]
    if len(set(map(kind, values))) != 1:
        return None
    if isinstance(values[0], dict):
        return {key: common_shape([value[key] for value in values])
                for key in values[0] if all(key in value for value in values)}
    return sum(values, []) if isinstance(values[0], list) else values[0]


def shape_differences(old, new, path):
    """A null may stand for any type, and a list may have any length."""
    if old is None or new is None:
        return
    if kind(old) != kind(new):
        yield path, f"was a {kind(old)}, and is a {kind(new)}"
    elif isinstance(old, dict) and not is_named(path, KEYED_BY_VALUE):
        yield from members(old, new, path, shape_differences)
    elif isinstance(old, list) and old:
        model = common_shape(old)
        for index, item in enumerate(new):
            yield from shape_differences(model, item, (*path, index))


class Rule:
    def __init__(self, loose=(), grows=(), facts=()):
        self.loose, self.grows, self.facts = {*PROSE, *loose}, grows, facts

    def differences(self, old, new, path=()):
        """Yields (path, what happened) for each break of the rule."""
        if is_named(path, self.loose) or self.facts and not self.has_fact(old, path):
            yield from shape_differences(old, new, path)
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from members(old, new, path, self.differences)
        elif isinstance(old, list) and isinstance(new, list):
            yield from self.list_differences(old, new, path)
        elif not is_same(old, new):
            yield path, f"was {old!r:.200}, and is {new!r:.200}"

    def list_differences(self, old, new, path):
        if self.facts or is_named(path, self.grows):
            start = 0
            for index, item in enumerate(old):
                places = [*range(start, len(new)), *range(start if self.facts else 0)]
                found = next((at for at in places if self.keeps(item, new[at], path)), None)
                if found is None:
                    yield (*path, index), f"is lost, moved or changed: {item!r:.400}"
                else:
                    start = found + 1
        elif len(old) != len(new):
            yield path, f"had {len(old)} items, and has {len(new)}"
        else:
            for index, pair in enumerate(zip(old, new)):
                yield from self.differences(*pair, (*path, index))

    def keeps(self, old, new, path):
        return not any(self.differences(old, new, path))

    def has_fact(self, value, path):
        """A null is no fact: a later release may know more."""
        if isinstance(value, dict):
            return any(self.has_fact(item, (*path, key)) for key, item in value.items())
        if isinstance(value, list):
            return any(self.has_fact(item, path) for item in value)
        return value is not None and is_named(path, self.facts)


def breaks(old, new, rule):
    """What a step's answer breaks, by path. No rule relaxes a status or a content type."""
    def envelope(answer):
        return {key: value for key, value in answer.items() if key != "body"}

    found = [*Rule().differences(envelope(old), envelope(new))]
    if old["body"] is not None and new["body"] is None:
        found.append((("body",), "is lost"))
    elif old["body"] is not None:
        found += [(("body", *path), what)
                  for path, what in Rule(**rule).differences(old["body"], new["body"])]
    return {"/".join(map(str, path)): what for path, what in found}

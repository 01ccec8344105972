"""Changing a document as data changes as little of its text as it can."""

import copy
import io
import json
import random
import re
from itertools import pairwise

import pytest
import yaml
from ruamel.yaml import YAML

from unwind_analysis.drift.drafts import Drafts, UnpatchableError
from unwind_analysis.drift.tree import data_of, parse_tree
from unwind_analysis.text import Text, apply_edits


def patched(source, change, name="a.yaml"):
    tree, drafts = parse_tree(name, Text.of(source)), Drafts()
    data = drafts.data(tree, tree.root)
    change(data) if callable(change) else exec(change, {"d": data, "rename": rename, "put": put})
    edits = drafts.edits()
    assert all(one.span.end < other.span.start for one, other in pairwise(edits))
    return apply_edits(tree.text, edits).data.decode()


def rename(mapping, old, new):
    entries = [(new if name == old else name, value) for name, value in mapping.items()]
    mapping.clear()
    mapping.update(entries)


def put(mapping, index, name, value):
    entries = list(mapping.items())
    mapping.clear()
    mapping.update([*entries[:index], (name, value), *entries[index:]])


def read(source):
    return data_of(parse_tree("a.yaml", Text.of(source)).root)


def test_scalars_mean_what_yaml_1_2_says():
    assert read("[on, NO, 12:30, 2020-01-01, '1', !!str 2, 1_0, 010, 0x1f, 1e3, ~, True, -.5]") == [
        *("on", "NO", "12:30", "2020-01-01", "1", "2", "1_0"),
        *(10, 31, 1000.0, None, True, -0.5),
    ]
    assert read("200: a\nnull:\n") == {"200": "a", "null": None}
    assert read(r'["\ud83d\ude00", "\\ud83d", \ud83d, ' + '"a\u2028b"]') == [
        "😀",
        *[r"\ud83d"] * 2,
        "a\u2028b",
    ]


def test_aliases_share_and_the_first_merged_mapping_wins():
    data = read("a: &a {x: [1]}\nb: &b {<<: *a, y: 1}\nc: {<<: [*b, {y: 2, z: 2}], z: 3}\nd: *a")
    assert data["c"] == {"x": [1], "y": 1, "z": 3}
    assert data["d"] is data["a"] and data["c"]["x"] is data["a"]["x"]


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("é: 'x' # c\n", "d['é'] = 'y'", "é: 'y' # c\n"),
        ("a: 1\r\nb: 2", "d['c'] = {'d': 'on'}", 'a: 1\r\nb: 2\r\nc:\r\n  d: "on"'),
        ("# top\na: 1 # c\n# b\nb: 2", "del d['a']", "# top\n# b\nb: 2"),
        ("a: # c\n    b: 1\nc: 1\n", "d['a'].clear()", "a: {} # c\nc: 1\n"),
        ("a: {} # c\nb:\n    c: 1\n", "d['a']['x'] = 1", "a: # c\n    x: 1\nb:\n    c: 1\n"),
        ("a:\n- x\n", "d['b'] = ['12:30']", 'a:\n- x\nb:\n- "12:30"\n'),
        ("a:\n  - 'x' # c\n  - 'y'\n", "d['a'][1:] = ['z', 'w']", "a:\n  - 'x' # c\n  - 'z'\n  - 'w'\n"),
        ("- a: 1\n  b: 2\n", "del d[0]['a']", "- b: 2\n"),
        ("- b: 2\n", "put(d[0], 0, 'a', 1)", "- a: 1\n  b: 2\n"),
        ("200: a\n500: b\n", "put(d, 1, '404', 'c')", "200: a\n404: c\n500: b\n"),
        ("'200': a\ndefault: b\n", "d['404'] = 'c'", "'200': a\ndefault: b\n'404': c\n"),
        ("'200': # c\n  a: 1 # d\n", "rename(d, '200', '201')", "'201': # c\n  a: 1 # d\n"),
        ("a: |\n  x\n\nb: 1\n", "d['a'] = 'y\\nz\\n'", "a: |\n  y\n  z\n\nb: 1\n"),
        ("a: |+\n  x\n\n", "d['b'] = 1", "a: |+\n  x\n\nb: 1\n"),
        ("a: 1\n\nb: 2\n", "d['c'] = 3", "a: 1\n\nb: 2\n\nc: 3\n"),
        ("a: 1\n\nb: 2\n\nc: 3\n", "del d['b']", "a: 1\n\nc: 3\n"),
        ("a: { x: 1 }\n", "d['b'] = {'z': 'p, q'}", 'a: { x: 1 }\nb: { z: "p, q" }\n'),
        ("a: [x, y]\n", "d['a'].remove('x')", "a: [y]\n"),
        ("a: [\n  x, # c\n  y # d\n]\n", "d['a'].append('z')", "a: [\n  x, # c\n  y, # d\n  z\n]\n"),
        ("a: [\n  x, # c\n  y # d\n]\n", "d['a'].pop()", "a: [\n  x # c\n]\n"),
        ("a:\n  x: 1 # c\n  y: 2\n", "d['a'] = {'x': 1, 'y': 3}", "a:\n  x: 1 # c\n  y: 3\n"),
        ("a: &a\n  x: 1\nb: *a\n", "d['b']['x'] = 2", "a: &a\n  x: 2\nb: *a\n"),
        ("a: &a\n  x: 1\nb: *a\n", "d['b'].clear()", "a: &a {}\nb: *a\n"),
        ("a: &a {x: 1}\nb: *a\n", "d['b'] = 2", "a: &a {x: 1}\nb: 2\n"),
        ("a: &a {x: 1}\nb: *a\n", "del d['b']", "a: &a {x: 1}\n"),
        ("a: &a {x: 1}\nb:\n  <<: *a\n", "d['b']['x'] = 2", "a: &a {x: 1}\nb:\n  <<: *a\n  x: 2\n"),
        ("a: &a {x: 1}\nb: {<<: *a}\n", "d['a'].update(x=2, z=3)", "a: &a {x: 2, z: 3}\nb: {<<: *a}\n"),
        ('{"a":[1],"b":{}}', "d['a'].append('x'); d['b']['c'] = [1, 2]", '{"a":[1,"x"],"b":{"c":[1,2]}}'),
        ('{\n\t"a": {}\n}', "d['a']['b'] = 1", '{\n\t"a": {\n\t\t"b": 1\n\t}\n}'),
        ("\ufeffa: 1\nb: 2\n", "del d['a']", "\ufeffb: 2\n"),
    ],
)
def test_an_edit_keeps_the_rest(before, change, after):
    assert patched(before, change) == after


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ("a: &a {x: 1}\nb: *a\n", "del d['a']"),
        ("a: &a 1\nb: *a\n", "d['a'] = 2"),
        ("a: &a {x: 1}\nb: {<<: *a}\n", "del d['b']['x']"),
        ("a: &a {x: 1}\nb: {<<: *a, x: 2}\n", "del d['b']['x']"),
    ],
)
def test_what_would_change_another_place_is_refused(before, change):
    with pytest.raises(UnpatchableError):
        patched(before, change)


WORDS = [
    "a",
    "name",
    "b c",
    "on",
    "NO",
    "200",
    "1e3",
    "12:30",
    "é😀",
    "/a/{id}",
    "#/x",
    "it's",
    "",
    "a: b",
    "- a",
]
SCALARS = [*WORDS, 0, -7, 1.5, 1e-7, True, None, "two\nlines\n", "no\n\nend", " pad ", "long " * 30 + "line"]


def any_value(dice, depth):
    kind = dice.random()
    if depth == 0 or kind < 0.3:
        return dice.choice(SCALARS)
    if kind < 0.55:
        return [any_value(dice, depth - 1) for _ in range(dice.randrange(4))]
    return {name: any_value(dice, depth - 1) for name in dice.sample(WORDS, dice.randrange(4))}


def collections_in(value):
    if isinstance(value, dict | list):
        yield value
        for one in value.values() if isinstance(value, dict) else value:
            yield from collections_in(one)


def change_at_random(dice, data):
    for _ in range(dice.randint(1, 4)):
        target, value = dice.choice(list(collections_in(data))), any_value(dice, 2)
        index, action = dice.randint(0, len(target)), dice.choice(["add", "set", "remove", "rename"])
        if isinstance(target, list):
            target[index : index + (action != "add")] = [] if action == "remove" else [value]
            continue
        name, fresh = dice.choice([*target] or [None]), dice.choice([w for w in WORDS if w not in target])
        if action == "add" or name is None:
            put(target, index, fresh, value)
        elif action == "set":
            target[name] = value
        elif action == "rename":
            rename(target, name, fresh)
        elif target is not data or len(data) > 1:
            del target[name]


def spelled_at_random(dice, data):
    if dice.random() < 0.25:
        return "a.json", json.dumps(
            data, indent=dice.choice([None, 2, "\t"]), ensure_ascii=dice.random() < 0.5
        )
    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = dice.choice([False, False, None])
    writer.default_style = dice.choice([None, None, None, '"', "|"])
    mapping, sequence, offset = dice.choice([(2, 2, 0), (2, 4, 2), (4, 4, 2)])
    writer.indent(mapping=mapping, sequence=sequence, offset=offset)
    writer.dump(data, stream)
    text = stream.getvalue()
    if dice.random() < 0.7 and not re.search(r"\||long|lines|end|pad", text):
        text = re.sub("\n", lambda _: dice.choice(["\n", " # c\n", "\n\n", "\n      # d\n", "\n# e\n"]), text)
    return "a.yaml", text


def check_seed(seed):
    dice = random.Random(seed)
    name, source = spelled_at_random(dice, {"k": any_value(dice, 3), "l": any_value(dice, 3)})
    source = source.replace("\n", dice.choice(["\n", "\r\n"]))
    wanted = []

    def change(data):
        change_at_random(dice, data)
        wanted.append(copy.deepcopy(data))

    result = patched(source, change, name)
    reader = json.loads if name == "a.json" else YAML(typ="safe", pure=True).load
    assert as_json(reader(result)) == as_json(wanted[0]), (seed, source, result)
    assert "\r" not in source or "\n" not in result.replace("\r\n", "")
    assert result.endswith("\n") == source.endswith("\n")


def as_json(data):
    return json.dumps(json.loads(json.dumps(data)), sort_keys=True)


def test_random_changes_read_as_the_data_to_another_reader():
    for seed in range(120):
        check_seed(seed)


def test_new_scalars_read_the_same_in_yaml_1_1():
    values = [*SCALARS, "y", "2020-01-01", "1_000", "0b1", "=", "~", "a\x85b"]
    assert yaml.safe_load(patched("a: []\n", lambda data: data["a"].extend(values))) == {"a": values}

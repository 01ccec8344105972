"""Random well-typed clauses, and states to try them in."""

from fractions import Fraction

ENTITIES = [
    {
        "name": "Item",
        "fields": [
            {"name": "id", "type": "int", "pk": True},
            {"name": "count", "type": "int"},
            {"name": "spare", "type": "int?"},
            {"name": "price", "type": "number"},
            {"name": "label", "type": "string?"},
            {"name": "size", "type": "enum(s, m, l)"},
            {"name": "flag", "type": "bool?"},
            {"name": "marks", "type": "set[int]"},
            {"name": "parentId", "type": "ref(Item)?"},
        ],
    }
]
INPUTS = {"n": "int", "maybe": "int?", "x": "number?", "text": "string", "some": "set[int]?"}

_TEXTS = ["", "a", "ab", "ba", "é\\", "\\u{41}", "😀"]
_LEAVES = {
    "int": ["{row}.count", "{row}.spare", "n", "maybe", "0", "1", "2", "-3", "7"],
    "number": ["{row}.price", "x", "0.5", "-2.25"],
    "string": ["{row}.label", "text", *map(repr, _TEXTS)],
    "set": ["{row}.marks", "some", "{{1, 2}}", "{{n}}"],
    "bool": [
        "{row}.flag",
        "True",
        "False",
        "({row}.size == 'm')",
        "({row}.size in ('s', 'l'))",
        "({row}.parent is None)",
        "({row}.parent == self)",
    ],
}
_ANY_TYPE = ["(<T> if <bool> else <T>)", "coalesce(<T>, <T>)", "(<T> if <bool> else None)"]
_FORMS = {
    "int": [
        *(f"(<int> {one} <int>)" for one in ("+", "-", "*", "//", "%", "//", "%")),
        "(-<int>)",
        "abs(<int>)",
        "min(<int>, <int>)",
        "max(<int>, <int>)",
        "(<number> // <number>)",
        "len(<string>)",
        "len(<set>)",
        "len(Item)",
        "sum(<int> for ROW in Item if <bool>)",
        "sum(m for m in <set>)",
    ],
    "number": [
        *(f"(<number> {one} <number>)" for one in "+-*/%"),
        "(<int> / <int>)",
        "(<int> % <number>)",
        "max(<int>, <number>)",
    ],
    "string": ["(<string> + <string>)"],
    "set": [
        *(f"(<set> {one} <set>)" for one in "|&-"),
        "{<int>, <int>}",
        "{<int> for ROW in Item if <bool>}",
    ],
    "bool": [
        *(
            f"(<{kind}> {one} <{kind}>)"
            for kind in ("int", "number", "string", "set")
            for one in ("==", "!=", "<", ">=")
        ),
        *(f"(<{kind}> is None)" for kind in _LEAVES),
        *["(<bool> and <bool>)", "(<bool> or <bool>)", "(not <bool>)", "implies(<bool>, <bool>)"] * 2,
        *(f"{one}(<bool> for ROW in Item if <bool>)" for one in ("all", "any") * 2),
        "(<int> < <number> <= <int>)",
        "(<bool> == <bool>)",
        "(<int> in <set>)",
        "(<number> in <set>)",
        "(<string> in <string>)",
        "<string>.startswith(<string>)",
        "<string>.endswith(<string>)",
    ],
}
_OF_ROWS = ("Item", "{", "<set>")


def clause(dice, kind="bool", depth=3, rows=("self",), *, is_scalar=False):
    """One that `is_scalar` has no set and no other row."""

    def is_fit(form):
        return not (
            is_scalar and (any(one in form.replace("{row}", "") for one in _OF_ROWS) or "parent" in form)
        )

    if depth == 0 or dice.random() < 0.1:
        row = dice.choice(rows) + ".parent" * (not is_scalar and dice.random() < 0.1)
        leaf = dice.choice(list(filter(is_fit, _LEAVES[kind])))
        return leaf.format(row=row) if leaf[0] not in "'\"" else leaf
    forms = [*_FORMS[kind] * 3, *(one.replace("<T>", f"<{kind}>") for one in _ANY_TYPE)]
    text = dice.choice(list(filter(is_fit, forms)))
    if "ROW" in text:
        rows, text = (*rows, *[f"r{depth}"] * 3), text.replace("ROW", f"r{depth}")
    for inner in _LEAVES:
        text = text.replace(f"<{inner}>", f"\0{inner}\0")
    parts = text.split("\0")
    parts[1::2] = [clause(dice, one, depth - 1, rows, is_scalar=is_scalar) for one in parts[1::2]]
    return "".join(parts)


def world(dice):
    """Return a state, and the variables of a call."""

    def whole():
        return dice.choice([-7, -3, -2, -1, 0, 0, 1, 2, 3, 7])

    def optional(value):
        return None if dice.random() < 0.25 else value

    def marks():
        return frozenset(whole() for _ in range(dice.randrange(3)))

    keys = dice.sample([1, 2, 5], dice.randint(1, 3))
    rows = {
        key: {
            "count": whole(),
            "spare": optional(whole()),
            "price": Fraction(whole(), 4),
            "label": optional(dice.choice(_TEXTS)),
            "size": dice.choice("sml"),
            "flag": optional(dice.random() < 0.5),
            "marks": marks(),
            "parentId": optional(dice.choice(keys)),
        }
        for key in keys
    }
    inputs = {
        "n": whole(),
        "maybe": optional(whole()),
        "x": optional(Fraction(whole(), 2)),
        "text": dice.choice(_TEXTS),
        "some": optional(marks()),
    }
    return {"Item": rows}, {"self": keys[0], "now": 0} | {
        f"input.{name}": one for name, one in inputs.items()
    }

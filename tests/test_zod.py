"""For generated Zod schemas, our JSON Schema accepts and rejects the same values as Zod does."""

import json
import random
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from jsonschema import Draft202012Validator

from tests.support import ORACLES, write_files
from unwind_analysis.project import Project

SEED, SCHEMAS, VALUES = 5, 80, 40
ABSENT = object()
TEXTS = ["", "a", "ab", "abc", "a.b", "Ab1", "b", "bcdea", "12"]
NUMBERS = [-2, -1, 0, 0.5, 1, 2, 3, 4, 4.5, 6]
STRAYS = [None, True, "a", 1, [], {}, ABSENT]
TEXT_CHECKS = [
    *("min(2)", "max(3)", "length(2)", "nonempty()", "regex(/^[a-c]+$/)", "lowercase()"),
    *("startsWith('a')", "endsWith('b')", "includes('.')"),
]
NUMBER_CHECKS = [
    *("int()", "min(1)", "max(4)", "gt(0)", "lt(4)", "gte(-1)", "multipleOf(2)"),
    *("positive()", "nonnegative()", "negative()", "nonpositive()"),
]
ASK = """
const { z } = require("zod");
const { declarations, values } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const schemas = new Function("z", declarations + "; return all")(z);
console.log(JSON.stringify(values.map((some, n) => some.map((one) => schemas[n].safeParse(one).success))));
"""


class Made(NamedTuple):
    source: str
    # Gives a value that is likely to pass.
    sample: Callable[[], object]


class Generator:
    def __init__(self, chance):
        self.chance = chance
        self.declarations = []

    def value(self, made):
        return self.chance.choice(STRAYS) if self.chance.random() < 0.08 else made.sample()

    def present(self, made):
        value = self.value(made)
        return None if value is ABSENT else value

    def schema(self, depth):
        kinds = [self.scalar] * 2 + [self.object, self.object, self.list, self.union, self.tree] * (depth > 0)
        return self.named(self.chance.choice(kinds)(depth - 1))

    def named(self, made):
        if self.chance.random() < 0.7:
            return made
        self.declarations.append(f"const S{len(self.declarations)} = {made.source};")
        return made._replace(source=f"S{len(self.declarations) - 1}")

    def scalar(self, depth):
        start, checks, values = self.chance.choice(
            [
                ("z.string()", TEXT_CHECKS, TEXTS),
                ("z.number()", NUMBER_CHECKS, NUMBERS),
                ("z.int()", NUMBER_CHECKS, NUMBERS),
                ("z.boolean()", [], [True, False]),
                ("z.enum(['a', 'b', 'ab'])", ["exclude(['b'])"], ["a", "b", "ab"]),
                ("z.literal([1, 'a'])", [], [1, "a", 2]),
            ]
        )
        chosen = self.chance.sample(checks, min(len(checks), self.chance.randint(0, 2)))
        return Made(".".join([start, *chosen]), lambda: self.chance.choice(values))

    def field(self, depth):
        inner = self.schema(depth)
        ending, more = self.chance.choice(
            [
                *[("", [])] * 3,
                (".optional()", [ABSENT]),
                (".nullable()", [None]),
                (".nullish()", [None, ABSENT]),
                (".default(() => fallback())", [ABSENT]),
                (".optional().nonoptional()", [ABSENT]),
                (".transform(String)", []),
            ]
        )
        return Made(inner.source + ending, lambda: self.chance.choice([inner.sample()] * 2 + [*more]))

    def object(self, depth):
        fields = {name: self.field(depth) for name in "abc"}
        listed = ", ".join(f"{name}: {one.source}" for name, one in fields.items())
        maker = self.chance.choice(["object", "object", "strictObject", "looseObject"])
        base = self.named(Made(f"z.{maker}({{ {listed} }})", dict)).source
        source = self.chance.choice(
            [
                *["{}"] * 3,
                *(
                    "{}.partial()",
                    "{}.partial({{ a: true }})",
                    "{}.pick({{ a: true }})",
                    "{}.omit({{ b: true }})",
                ),
                *("{}.extend({{ d: z.number() }})", "{}.strict()", "{}.catchall(z.number())"),
                *(
                    "z.object({{ ...{}.shape, a: z.null() }})",
                    "{}.merge(z.object({{ d: z.number().optional() }}))",
                ),
            ]
        ).format(base)

        def sample():
            values = {name: self.value(one) for name, one in fields.items()}
            values["d"] = self.chance.choice([1, "a", ABSENT, ABSENT])
            return {name: one for name, one in values.items() if one is not ABSENT}

        return Made(source, sample)

    def list(self, depth):
        item, other = self.schema(depth), self.scalar(depth)

        def some():
            return [self.present(item) for _ in range(self.chance.randint(0, 3))]

        return self.chance.choice(
            [
                Made(f"z.array({item.source}).min(1).max(2)", some),
                Made(f"{item.source}.array()", some),
                Made(f"z.tuple([{other.source}], {item.source})", lambda: [other.sample(), *some()]),
                Made(f"z.tuple([{item.source}, {item.source}])", some),
                Made(
                    f"z.record(z.string().min(2), {item.source})",
                    lambda: dict(zip(TEXTS[3::-1], some(), strict=False)),
                ),
            ]
        )

    def union(self, depth):
        first, second = self.schema(depth), self.schema(depth)
        source = self.chance.choice(["z.union([{}, {}])", "{}.or({})"]).format(first.source, second.source)
        return Made(source, lambda: self.chance.choice([first, second]).sample())

    def tree(self, depth):
        leaf, name = self.scalar(depth), f"S{len(self.declarations)}"
        more = self.chance.choice(
            ["get more() {{ return {}.optional(); }}", "more: z.lazy(() => {}).optional()"]
        )
        self.declarations.append(f"const {name} = z.object({{ leaf: {leaf.source}, {more.format(name)} }});")

        def sample():
            return {"leaf": self.present(leaf), **({"more": sample()} if self.chance.random() < 0.5 else {})}

        return Made(name, sample)


def test_our_schemas_accept_what_zod_accepts(root):
    generator = Generator(random.Random(SEED))
    made = [generator.schema(2) for _ in range(SCHEMAS)]
    values = [[generator.present(one) for _ in range(VALUES)] for one in made]
    listed = ",\n".join(one.source for one in made)
    declarations = "\n".join(
        ["const fallback = Date.now;", *generator.declarations, f"const all = [{listed}];"]
    )
    routes = (
        f'app.post("/{n}", (req, res) => res.end(void all[{n}].parse(req.body)));' for n in range(SCHEMAS)
    )
    app = ['const { z } = require("zod");', 'const app = require("express")();', declarations, *routes]
    data = Project(write_files(root, {"app.js": "\n".join(app)})).spec().to_data()
    question = json.dumps({"declarations": declarations, "values": values})
    answer = subprocess.run(["node", "-e", ASK], input=question, cwd=ORACLES, capture_output=True, text=True)
    assert answer.returncode == 0, answer.stderr
    verdicts = json.loads(answer.stdout)
    assert 0.25 < sum(map(sum, verdicts)) / (SCHEMAS * VALUES) < 0.75
    requests = {int(one["path"][1:]): one["request"] for one in data["endpoints"]}
    for n, one in enumerate(made):
        validator = Draft202012Validator({"allOf": [requests[n]], "schemas": data["schemas"]})
        wrong = [
            v for v, is_valid in zip(values[n], verdicts[n], strict=True) if validator.is_valid(v) != is_valid
        ]
        assert wrong == [], one.source

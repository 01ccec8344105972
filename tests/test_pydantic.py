"""For generated models, our JSON Schema accepts and rejects the same values as the real Pydantic."""

import json
import sys
from collections import Counter
from random import Random
from types import ModuleType
from typing import NamedTuple

import pytest
from jsonschema import Draft202012Validator, FormatChecker

from tests.support import write_files
from unwind_analysis.project import Project

MODELS = 30
VALUES = 50
HEAD = """
import datetime, enum, uuid
from typing import Annotated, Dict, Generic, List, Literal, Optional, Tuple, TypeVar, Union
from {package} import BaseModel, Field, PositiveInt, confloat, conint, conlist, constr

class Color(str, enum.Enum):
    RED = "red"
    BLUE = "blue"

class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = Field(default=9, le=9)

class Dog(BaseModel):
    kind: Literal["dog"]
    pup: Optional["Dog"] = None

def camel(name):
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
"""
GENERICS = """
from annotated_types import Interval, MaxLen
T = TypeVar("T")

class Box(BaseModel, Generic[T]):
    held: T
"""
# No whole floats, which JSON Schema takes as integers and strict Pydantic does not.
INTEGERS = [-1, 0, 2, 3, 4, 6, 10]
NUMBERS = [-0.5, 0.5, 2, 2.5, 3, 7.5]
TEXTS = ["", "a", "ab", "abc", "abcde", "1a", "a1"]
STRAYS = [None, True, 5, 1.5, "word", [], [5], {}, {"kind": "cat"}]
PETS = [{"kind": "cat"}, {"kind": "cat", "lives": 10}, {"lives": 2}, {"kind": "dog", "pup": {"kind": "dog"}}]


class Kind(NamedTuple):
    """A type, what `Field` may add to it, and values that lie on both sides of its limits."""

    source: str
    values: list
    bounds: tuple[str, ...] = ()


def scalar(random, is_first):
    n, pattern = random.randint(1, 4), "regex" if is_first else "pattern"
    of_numbers = tuple(f"{bound}={n}" for bound in ("gt", "ge", "lt", "le", "multiple_of"))
    of_texts = (f"min_length={n}", f"max_length={n}", f'{pattern}="[a-z]+$"')
    kinds = [
        Kind("int", INTEGERS, of_numbers),
        Kind("float", NUMBERS, of_numbers[:-1]),
        Kind("str", TEXTS, of_texts),
        Kind("bool", [True, False]),
        Kind("PositiveInt", INTEGERS),
        Kind(f"conint({random.choice(of_numbers)})", INTEGERS),
        Kind(f"confloat({random.choice(of_numbers[:-1])})", NUMBERS),
        Kind(f"constr({random.choice(of_texts)})", TEXTS),
        Kind("Color", ["red", "blue", "RED"]),
        Kind('Literal["a", "ab", 3]', ["a", "ab", "abc", 3, 4]),
        Kind("uuid.UUID", ["123e4567-e89b-12d3-a456-426614174000", "123"]),
        Kind("datetime.date", ["2024-02-29", "2023-02-29"]),
    ]
    if not is_first:
        kinds += [
            Kind(f"Annotated[int, Interval(ge=0, lt={n})]", INTEGERS),
            Kind(f"Annotated[str, MaxLen({n})]", TEXTS),
            Kind(f"Annotated[str, Field({random.choice(of_texts)})]", TEXTS),
            Kind('Annotated[Union[Cat, Dog], Field(discriminator="kind")]', PETS),
        ]
    return random.choice(kinds)


def any_kind(random, is_first, earlier, depth=2):
    if not depth or random.random() < 0.4:
        return random.choice(earlier) if earlier and random.random() < 0.15 else scalar(random, is_first)
    one, other = (any_kind(random, is_first, earlier, depth - 1) for _ in range(2))
    lists = [random.choices(one.values, k=length) for length in (0, 1, 1, 2, 3)]
    pairs = [[random.choice(one.values), random.choice(other.values)][:length] for length in (1, 2, 2, 2)]
    count = "items" if is_first else "length"
    kinds = [
        Kind(f"Optional[{one.source}]", [*one.values, None], one.bounds),
        Kind(
            f"List[{one.source}]", lists, (f"min_{count}=1", f"max_{count}=2") * (depth == 2 and not is_first)
        ),
        Kind(f"Dict[str, {one.source}]", [{"key": value} for value in one.values]),
        Kind(f"Tuple[{one.source}, {other.source}]", pairs),
    ]
    if not is_first:
        kinds += [
            Kind(f"conlist({one.source}, max_length=2)", lists),
            Kind(f"Union[{one.source}, {other.source}]", one.values + other.values),
            Kind(f"Box[{one.source}]", [{"held": value} for value in one.values]),
        ]
    return random.choice(kinds)


def model(random, name, is_first, earlier):
    """Return a model's source, and values for it."""
    config = random.choice(["", "", ', extra="forbid"', ", alias_generator=camel"])
    lines, fields = [f"class {name}(BaseModel{config}):"], {}
    for position in range(random.randint(1, 3)):
        kind, field = any_kind(random, is_first, earlier), f"field_n{position}"
        key = f"fieldN{position}" if "camel" in config else field
        options = [random.choice(kind.bounds)] if kind.bounds and random.random() < 0.7 else []
        if random.random() < 0.2:
            key = f"key-{position}"
            options.append(f'alias="{key}"')
        options += random.choice([[], [], ["default=..."], ["default=None"]])
        lines.append(f"    {field}: {kind.source}" + (f" = Field({', '.join(options)})" if options else ""))
        fields[key] = kind.values
    # Pydantic 1 converts between most types, so it is only given values of the right one, and None.
    strays = [None] if is_first else STRAYS
    values = [
        {
            key: random.choice(strays if random.random() < 0.1 else pool)
            for key, pool in [*fields.items(), ("more", [1])]
            if random.random() < (0.15 if key == "more" else 0.9)
        }
        for _ in range(VALUES)
    ]
    return "\n".join(lines), values


def real_verdict(cls, value, is_first):
    """Return what Pydantic sends back for a value, or None if it rejects it."""
    try:
        if is_first:
            return json.loads(cls.parse_obj(value).json(by_alias=True, exclude_unset=True))
        parsed = cls.model_validate_json(json.dumps(value), strict=True)
    except ValueError:
        return None
    return parsed.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)


@pytest.mark.parametrize(("package", "seed"), [("pydantic", 1), ("pydantic.v1", 3)])
def test_schemas_judge_values_as_pydantic_does(package, seed, root, monkeypatch):
    is_first = package.endswith("v1")
    if is_first and sys.version_info >= (3, 14):
        pytest.skip("Pydantic 1 does not run on this Python")
    random, earlier, samples = Random(seed), [], {}
    source = HEAD.format(package=package) + ("" if is_first else GENERICS)
    for name in (f"Model{n}" for n in range(MODELS)):
        text, samples[name] = model(random, name, is_first, earlier)
        source += f"\n{text}\n"
        earlier.append(Kind(name, samples[name][:6]))
    routes = "".join(f'@app.post("/{name}")\ndef post(body: {name}) -> {name}: ...\n' for name in samples)
    main = f"from fastapi import FastAPI\nfrom models import *\napp = FastAPI()\n{routes}"
    spec = Project(write_files(root, {"models.py": source, "main.py": main})).spec().to_data()

    real = ModuleType("models")
    monkeypatch.setitem(sys.modules, "models", real)
    exec(source, vars(real))
    verdicts = Counter()
    for endpoint in spec["endpoints"]:
        name = endpoint["path"][1:]
        taken, sent = (
            Draft202012Validator({**one, "schemas": spec["schemas"]}, format_checker=FormatChecker())
            for one in (endpoint["request"], endpoint["responses"]["200"])
        )
        for value in samples[name]:
            result = real_verdict(getattr(real, name), value, is_first)
            written = source[source.index(f"class {name}(") :].partition("\n\n")[0]
            assert taken.is_valid(value) == (result is not None), f"{written}\n{value}"
            assert result is None or sent.is_valid(result), f"{written}\n{result}"
            verdicts[result is None] += 1
    assert min(verdicts[True], verdicts[False]) > MODELS * VALUES / 8

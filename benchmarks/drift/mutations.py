"""The ways to make a document wrong about one fact."""

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from benchmarks.drift.source import Json, Pointer, copy_of, value_at
from benchmarks.drift.truth import BOUNDS, METHODS, NULL, Fact, schemes_of

_NEW_NAME = "legacyToken"
_NEW_SEGMENT = "retired"
_SCALARS = ("string", "integer", "number", "boolean")


class Place(NamedTuple):
    """A finding must point into `nodes` and name one of `words`. Its fix may change only `nodes`."""

    nodes: tuple[Pointer, ...]
    words: tuple[str, ...] = ("",)


class Kind(NamedTuple):
    name: str
    aspects: tuple[str, ...]
    codes: tuple[str, ...]
    change: Callable[[Json, Fact, Random], Place]


def _drop_endpoint(document: Json, fact: Fact, _: Random) -> Place:
    item = value_at(document, fact.at[:2])
    del item[fact.at[2]]
    if not item.keys() & METHODS:
        del document["paths"][fact.at[1]]
    return Place((("paths",),), (f"{fact.at[2]} ".upper(),))


def _add_endpoint(document: Json, fact: Fact, random: Random) -> Place:
    """It is a new verb at a path, or a new path beside one."""
    path, operation = str(fact.at[1]), value_at(document, fact.at)
    in_path = [one for one in operation.get("parameters", ()) if one.get("in") == "path"]
    free = [one for one in ("put", "patch", "delete") if one not in document["paths"][path]]
    path, method = (path, free[0]) if free and random.random() < 0.5 else (_beside(path), str(fact.at[2]))
    added = {"parameters": copy_of(in_path), "responses": {"200": {"description": "Done"}}}
    document["paths"].setdefault(path, {})[method] = added
    return Place((("paths", path),), (f"{method} ".upper(),))


def _rename_endpoint(document: Json, fact: Fact, random: Random) -> Place:
    document["paths"][_beside(str(fact.at[1]))] = {fact.at[2]: value_at(document, fact.at)}
    return _drop_endpoint(document, fact, random)


def _beside(path: str) -> str:
    return f"{path.rstrip('/')}{'/' if path.endswith('}') or path == '/' else '-'}{_NEW_SEGMENT}"


def _drop_parameter(document: Json, fact: Fact, _: Random) -> Place:
    operation = value_at(document, fact.at[:-2])
    location = operation["parameters"].pop(fact.at[-1])["in"]
    is_last_of_form = location == "formData" and all(one["in"] != location for one in operation["parameters"])
    if not operation["parameters"]:
        del operation["parameters"]
    return Place((fact.at[:-2],), ("body" if is_last_of_form else fact.name,))


def _add_parameter(document: Json, fact: Fact, _: Random) -> Place:
    typed = {"type": "string"} if "swagger" in document else {"schema": {"type": "string"}}
    value_at(document, fact.at)["parameters"].append({"name": _NEW_NAME, "in": "query", **typed})
    return Place(((*fact.at, "parameters"),), (_NEW_NAME,))


def _rename_parameter(document: Json, fact: Fact, random: Random) -> Place:
    name = value_at(document, fact.at)["name"] = _other_name(fact.name, random)
    return Place((fact.at[:-1],), (fact.name, name))


def _drop_field(document: Json, fact: Fact, _: Random) -> Place:
    schema = value_at(document, fact.at)
    del schema["properties"][fact.name]
    _set_required(schema, [one for one in schema.get("required", ()) if one != fact.name])
    return Place((fact.at,), (fact.name,))


def _add_field(document: Json, fact: Fact, _: Random) -> Place:
    value_at(document, fact.at)["properties"][_NEW_NAME] = {"type": "string", "description": "No longer used"}
    return Place(((*fact.at, "properties", _NEW_NAME),), (_NEW_NAME,))


def _rename_field(document: Json, fact: Fact, random: Random) -> Place:
    schema, name = value_at(document, fact.at), _other_name(fact.name, random)
    schema["properties"] = _with_key_renamed(schema["properties"], fact.name, name)
    _set_required(schema, [name if one == fact.name else one for one in schema.get("required", ())])
    return Place((fact.at,), (fact.name, name))


def _other_name(name: str, random: Random) -> str:
    return random.choice([f"old_{name}", _NEW_NAME])


def _change_type(document: Json, fact: Fact, random: Random) -> Place:
    """What belongs to the old type goes with it."""
    schema = value_at(document, fact.at)
    schema["type"] = random.choice([one for one in _SCALARS if one != schema["type"]])
    for keyword in (
        "format",
        "pattern",
        "enum",
        "const",
        "items",
        "properties",
        "additionalProperties",
        *BOUNDS,
    ):
        schema.pop(keyword, None)
    if isinstance(schema.get("required"), list):
        del schema["required"]
    return Place((fact.at,))


def _flip_required(document: Json, fact: Fact, _: Random) -> Place:
    node = value_at(document, fact.at)
    if fact.aspect == "required flag":
        node["required"] = not node.get("required")
    else:
        listed = node.get("required", [])
        kept = [one for one in listed if one != fact.name]
        _set_required(node, kept if fact.name in listed else [*kept, fact.name])
    return Place((fact.at,), (fact.name,))


def _flip_nullable(document: Json, fact: Fact, _: Random) -> Place:
    schema = value_at(document, fact.at)
    if fact.aspect == "nullable":
        options = [one for one in schema.pop("anyOf", ()) if one != NULL]
        schema.update(options[0] if options else {})
        schema.pop("nullable", None)
        schema.pop("x-nullable", None)
    elif "swagger" in document:
        schema["x-nullable"] = True
    else:
        inner = {
            key: schema.pop(key) for key in list(schema) if key not in ("title", "description", "default")
        }
        schema["anyOf"] = [inner, dict(NULL)]
    return Place((fact.at,))


def _change_enum(document: Json, fact: Fact, random: Random) -> Place:
    """A value comes, goes or is renamed, or the whole list goes."""
    schema = value_at(document, fact.at)
    values = schema["enum"]
    new: Any = _NEW_SEGMENT if isinstance(values[0], str) else max(values) + 1
    place = random.randrange(len(values))
    before, after = values[:place], values[place + 1 :]
    schema["enum"] = random.choice([[*values, new], [*before, *after], [*before, new, *after], []])
    if not schema["enum"]:
        del schema["enum"]
    return Place((fact.at,))


def _change_bound(document: Json, fact: Fact, random: Random) -> Place:
    schema = value_at(document, fact.at)
    step = random.choice([1, 10, -1 if schema[fact.name] > 1 else 2, None])
    if step is None:
        del schema[fact.name]
    else:
        schema[fact.name] += step
    return Place((fact.at,))


def _change_status(document: Json, fact: Fact, random: Random) -> Place:
    operation = value_at(document, fact.at[:-1])
    choices = (
        ("200", "201", "202", "206") if fact.aspect == "success status" else ("402", "410", "412", "423")
    )
    status = random.choice([one for one in choices if one not in operation["responses"]])
    operation["responses"] = _with_key_renamed(operation["responses"], fact.name, status)
    return Place((fact.at,), (fact.name, status))


def _flip_security(document: Json, fact: Fact, _: Random) -> Place:
    scheme = next(iter(schemes_of(document)))
    value_at(document, fact.at)["security"] = [] if fact.name == "required" else [{scheme: []}]
    return Place(((*fact.at, "security"),))


def _set_required(schema: Json, names: list[str]) -> None:
    if names:
        schema["required"] = names
    else:
        schema.pop("required", None)


def _with_key_renamed(mapping: Json, old: str, new: str) -> Json:
    return {new if key == old else key: value for key, value in mapping.items()}


def _existence(
    noun: str, aspects: tuple[str, str], *changes: Callable[[Json, Fact, Random], Place]
) -> list[Kind]:
    """To see that something is added, the Spec must have the whole list that it is added to."""
    (one, whole), word = aspects, noun.split()[-1]
    codes = f"undocumented-{word}", f"missing-{word}", f"renamed-{word}"
    return [
        Kind(f"drop {noun}", (one,), (codes[0], "undocumented-body"), changes[0]),
        Kind(f"add {noun}", (whole,), codes[1:2], changes[1]),
        Kind(f"rename {noun}", (one,), codes, changes[2]),
    ]


_STATUS_CODES = ("status-mismatch", "undocumented-status", "missing-status")
KINDS = [
    *_existence("an endpoint", ("endpoint", "endpoint"), _drop_endpoint, _add_endpoint, _rename_endpoint),
    *_existence(
        "a parameter", ("parameter", "whole query"), _drop_parameter, _add_parameter, _rename_parameter
    ),
    *_existence(
        "a request field", ("request field", "whole request"), _drop_field, _add_field, _rename_field
    ),
    *_existence(
        "a response field", ("response field", "whole response"), _drop_field, _add_field, _rename_field
    ),
    Kind("change a type", ("type",), ("type-mismatch",), _change_type),
    Kind("change requiredness", ("required flag", "required list"), ("required-mismatch",), _flip_required),
    Kind("change nullability", ("nullable", "not nullable"), ("nullable-mismatch",), _flip_nullable),
    Kind("change an enum", ("enum",), ("enum-mismatch",), _change_enum),
    Kind("change a bound", ("bound",), ("bound-mismatch",), _change_bound),
    Kind("change a success status", ("success status",), _STATUS_CODES, _change_status),
    Kind("change an error status", ("error status",), _STATUS_CODES, _change_status),
    Kind("change security", ("security",), ("security-mismatch",), _flip_security),
]

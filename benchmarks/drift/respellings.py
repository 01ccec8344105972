"""The ways to write a document otherwise without changing what it says. Each is made wherever it applies."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

from benchmarks.drift import schema_spellings as schemas
from benchmarks.drift.application import Files
from benchmarks.drift.source import Json, Pointer, copy_of, to_yaml, value_at
from benchmarks.drift.truth import METHODS, base_of, operations

_PARTS_FILE = "parts/schemas.yaml"


def respellings(
    path: str, text: str, document: Json, random: Random, validated: list[Pointer]
) -> Iterator[tuple[str, Files]]:
    """`validated` are the operations whose 422, if they have one, is the framework's alone."""
    stem, is_json = path.rpartition(".")[0], path.endswith(".json")
    write: Callable[[Json], str] = partial(json.dumps, indent=2) if is_json else to_yaml
    changes = _OF_DATA | {
        "the framework's 422 dropped": partial(_drop_422, validated),
        "the framework's 422 added": partial(_add_422, validated),
    }
    for name, change in changes.items():
        data = copy_of(document)
        change(data)
        if data != document:
            yield name, {path: write(copy_of(data))}
    if schemas.shelf_of(document):
        main, parts = _split(document)
        beside = posixpath.join(posixpath.dirname(path), _PARTS_FILE)
        yield "schemas in another file", {path: write(main), beside: to_yaml(parts)}
    yield "keys in another order", {path: write(_shuffled(document, random))}
    as_yaml, yaml_path = to_yaml(document), f"{stem}.yaml"
    other = {yaml_path: as_yaml} if is_json else {f"{stem}.json": json.dumps(document)}
    yield "YAML as JSON, or JSON as YAML", other
    yield "unquoted statuses", {yaml_path: re.sub(r"(?m)^( +)'(\d{3})':", r"\1\2:", as_yaml)}
    commented = re.sub(r"(?m)^( *)(?:type: \w+|responses:)$", r"\n\1# type: other\n\g<0>  # ünsure", as_yaml)
    yield "comments and moved lines", {yaml_path: commented}
    yield "anchors and aliases", {yaml_path: to_yaml(_shared(document, {}))}
    yield "CRLF", {path: text.replace("\n", "\r\n")}
    yield "byte order mark", {path: f"\ufeff{text}"}


def _set_base(document: Json, base: str, paths: Json) -> None:
    document.update(
        {"basePath": base or "/"} if "swagger" in document else {"servers": [{"url": base or "/"}]}
    )
    document["paths"] = paths


def _prefix_into_base(document: Json) -> None:
    prefix = posixpath.commonprefix(list(document["paths"])).partition("{")[0].rpartition("/")[0]
    if prefix:
        paths = {path.removeprefix(prefix): item for path, item in document["paths"].items()}
        _set_base(document, base_of(document) + prefix, paths)


def _prefix_out_of_base(document: Json) -> None:
    """Where the document has no base, one is made first, and only its last part is moved back."""
    _prefix_into_base(document)
    kept, slash, moved = base_of(document).rpartition("/")
    if moved:
        _set_base(document, kept, {slash + moved + path: item for path, item in document["paths"].items()})


def _rename_path_parameters(document: Json) -> None:
    for _, operation in operations(document):
        for parameter in operation.get("parameters", ()):
            parameter["name"] = "the_" * (parameter["in"] == "path") + parameter["name"]
    document["paths"] = {path.replace("{", "{the_"): item for path, item in document["paths"].items()}


def _hoist_parameters(document: Json) -> None:
    for item in document["paths"].values():
        lists = [item[method].get("parameters", []) for method in METHODS if method in item]
        shared = [one for one in lists[0] if all(one in own for own in lists)] if lists else []
        for own in lists:
            own[:] = [one for one in own if one not in shared]
        item.update({"parameters": shared} if shared else {})


def _refer_to_parts(section: str, document: Json) -> None:
    way = (section,) if "swagger" in document else ("components", section)
    names: dict[str, str] = {}
    for _, operation in operations(document):
        held = operation.get(section, ())
        for key in held if isinstance(held, dict) else range(len(held)):
            name = names.setdefault(json.dumps(held[key]), f"Shared{len(names)}")
            held[key] = {"$ref": f"#/{'/'.join(way)}/{name}"}
    home = document if "swagger" in document else document.setdefault("components", {})
    home.update({section: {name: json.loads(text) for text, name in names.items()}} if names else {})


def _drop_422(validated: list[Pointer], document: Json) -> None:
    for at in validated:
        value_at(document, at)["responses"].pop("422", None)


def _add_422(validated: list[Pointer], document: Json) -> None:
    detail = {"type": "object", "properties": {"detail": {"type": "array", "items": {"type": "object"}}}}
    response = {"description": "Validation Error", "content": {"application/json": {"schema": detail}}}
    for at in validated:
        value_at(document, at)["responses"].setdefault("422", response)


def _split(document: Json) -> tuple[Json, Json]:
    way = schemas.way_to_shelf(document)
    pointer = f'"#/{"/".join(way)}/'
    parts = json.loads(json.dumps(schemas.shelf_of(document)).replace(pointer, '"#/'))
    main = json.loads(json.dumps(document).replace(pointer, f'"./{_PARTS_FILE}#/'))
    del value_at(main, way[:-1])[way[-1]]
    return main, parts


def _shuffled(data: Any, random: Random, key: str = "") -> Any:
    if isinstance(data, dict):
        return {name: _shuffled(data[name], random, name) for name in random.sample(list(data), len(data))}
    if isinstance(data, list):
        items = random.sample(data, len(data)) if key in ("parameters", "required") else data
        return [_shuffled(one, random) for one in items]
    return data


def _shared(data: Any, known: dict[str, Any]) -> Any:
    """Make equal mappings one object."""
    if isinstance(data, list):
        return [_shared(one, known) for one in data]
    if not isinstance(data, dict):
        return data
    return known.setdefault(json.dumps(data), {key: _shared(one, known) for key, one in data.items()})


_OF_DATA: dict[str, Callable[[Json], None]] = {
    "a prefix moved to `servers` or `basePath`": _prefix_into_base,
    "a prefix moved from `servers` or `basePath`": _prefix_out_of_base,
    "renamed path parameters": _rename_path_parameters,
    "parameters hoisted to the path": _hoist_parameters,
    "parameters behind `$ref`": partial(_refer_to_parts, "parameters"),
    "responses behind `$ref`": partial(_refer_to_parts, "responses"),
    "nullable as a list of types": schemas.null_in_type_list,
    "nullable as `oneOf`, null first": schemas.null_in_one_of,
    "nullable as `x-nullable`": partial(schemas.null_as_flag, "x-nullable"),
    "3.1 as 3.0, with `nullable`": schemas.as_3_0,
    "objects split by `allOf`": schemas.split_objects,
    "references wrapped in `allOf`": schemas.wrap_references,
    "references inlined": schemas.inline_references,
    "schemas extracted to `$ref`": schemas.extract_schemas,
    "more `readOnly` properties in requests": partial(schemas.add_unsent_properties, "readOnly"),
    "more `writeOnly` properties in responses": partial(schemas.add_unsent_properties, "writeOnly"),
}

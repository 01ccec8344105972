"""Respell every schema of a document, in place."""

from collections.abc import Iterator
from typing import Any

from benchmarks.drift.source import Json, copy_of
from benchmarks.drift.truth import NULL, operations


def way_to_shelf(document: Json) -> tuple[str, ...]:
    return ("definitions",) if "swagger" in document else ("components", "schemas")


def shelf_of(document: Json) -> Json:
    for key in way_to_shelf(document):
        document = document.get(key, {})
    return document


def null_in_type_list(document: Json) -> None:
    for schema, options in _nullables(document):
        if len(options) == 1 and isinstance(options[0].get("type"), str) and "const" not in options[0]:
            del schema["anyOf"]
            schema.update(options[0], type=[options[0]["type"], "null"])
            schema.get("enum", []).append(None)


def null_in_one_of(document: Json) -> None:
    for schema, options in _nullables(document):
        del schema["anyOf"]
        schema["oneOf"] = [NULL, *options]


def null_as_flag(flag: str, document: Json) -> None:
    for schema, options in _nullables(document):
        del schema["anyOf"]
        if len(options) > 1:
            schema["anyOf"] = options
        else:
            schema.update({"allOf": options} if "$ref" in options[0] else options[0])
        schema[flag] = True


def as_3_0(document: Json) -> None:
    if "swagger" in document:
        return
    document["openapi"] = "3.0.3"
    null_as_flag("nullable", document)
    for schema in _every_schema(document):
        if "const" in schema:
            schema["enum"] = [schema.pop("const")]
        for bound, flag in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if flag in schema:
                schema.update({bound: schema[flag], flag: True})
        if "$ref" in schema and len(schema) > 1:
            schema["allOf"] = [{"$ref": schema.pop("$ref")}]


def split_objects(document: Json) -> None:
    """Half of the properties go to a base, and `required` stays with the rest."""
    shelf = shelf_of(document)
    for name, schema in list(shelf.items()):
        if len(schema.get("properties", ())) > 1 and schema.get("additionalProperties") is not False:
            properties = list(schema.pop("properties").items())
            half = len(properties) // 2
            shelf[f"{name}Start"] = {"type": "object", "properties": dict(properties[:half])}
            own = {"properties": dict(properties[half:])}
            own |= {"required": schema.pop("required")} if "required" in schema else {}
            schema["allOf"] = [_reference(document, f"{name}Start"), own]


def wrap_references(document: Json) -> None:
    for schema in _every_schema(document):
        if "$ref" in schema:
            schema["allOf"] = [{"$ref": schema.pop("$ref")}, {"description": "As elsewhere"}]


def inline_references(document: Json) -> None:
    """Each is inlined once, so recursive schemas stay finite."""
    shelf = copy_of(shelf_of(document))
    for schema in _every_schema(document):
        if "$ref" in schema:
            schema.update(shelf[schema.pop("$ref").rpartition("/")[2]] | schema)


def extract_schemas(document: Json) -> None:
    shelf = shelf_of(document)
    named = set(map(id, shelf.values()))
    for schema in _every_schema(document) if shelf else ():
        if id(schema) not in named and "type" in schema and schema != NULL:
            name = f"Part{len(shelf)}"
            shelf[name] = dict(schema)
            schema.clear()
            schema.update(_reference(document, name))


def add_unsent_properties(flag: str, document: Json) -> None:
    """Only objects that travel in one direction get one. Swagger 2.0 has no `writeOnly`."""
    every = [operation for _, operation in operations(document)]
    requests = _reached(document, [[one.get("parameters"), one.get("requestBody")] for one in every])
    responses = _reached(document, [one.get("responses") for one in every])
    own, other = (requests, responses) if flag == "readOnly" else (responses, requests)
    for key, schema in own.items() if flag == "readOnly" or "openapi" in document else ():
        if schema.get("properties") and key not in other:
            schema["properties"]["auditStamp"] = {"type": "string", flag: True}
            schema.setdefault("required", []).append("auditStamp")


def _reference(document: Json, name: str) -> Json:
    return {"$ref": f"#/{'/'.join(way_to_shelf(document))}/{name}"}


def _nullables(document: Json) -> list[tuple[Json, list[Json]]]:
    return [
        (schema, [one for one in schema["anyOf"] if one != NULL])
        for schema in _every_schema(document)
        if NULL in schema.get("anyOf", ())
    ]


def _every_schema(document: Json) -> list[Json]:
    roots = [*_outermost(document["paths"]), *shelf_of(document).values()]
    return [schema for root in roots for schema in _nested(root)]


def _reached(document: Json, holder: Any) -> dict[int, Json]:
    pending, found = list(_outermost(holder)), {}
    for root in pending:
        for schema in _nested(root) if id(root) not in found else ():
            found[id(schema)] = schema
            pending += [shelf_of(document)[schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
    return found


def _outermost(data: Any) -> Iterator[Json]:
    if isinstance(data, dict) and isinstance(data.get("schema"), dict):
        yield data["schema"]
    elif isinstance(data, dict | list):
        for one in data.values() if isinstance(data, dict) else data:
            yield from _outermost(one)


def _nested(schema: Json) -> Iterator[Json]:
    """Inner ones come first."""
    inner = [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]
    inner += (one for word in ("anyOf", "oneOf", "allOf") for one in schema.get(word, ()))
    for one in inner:
        yield from _nested(one) if isinstance(one, dict) else ()
    yield schema

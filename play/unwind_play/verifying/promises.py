"""Write down what a design's routes promise, in the form that drift compares with code."""

import json
from functools import lru_cache
from typing import Any

from unwind_analysis.drift.promises import (
    Promise,
    PromisedAccess,
    PromisedParameter,
    PromisedPayload,
    Written,
)
from unwind_analysis.drift.tree import parse_tree
from unwind_analysis.saved_drift.promises import unsaid_parts
from unwind_analysis.text import Text
from unwind_play.design.nodes import Body, Design, Model, Route, Shape

# No file of a workspace has this path.
DOCUMENT = "/design.json"

# Drift excuses a use of a schema if another use agrees with it, so each direction has its own copy.
_TAKEN, _SENT = "#/taken/", "#/sent/"
_MOST_KEPT = 2


class Promises:
    def __init__(self, design: Design) -> None:
        schemas = {
            shelf + one.name.pascal: _object(one, shelf) for one in design.models for shelf in (_TAKEN, _SENT)
        }
        routes = {one.ids[0]: _route(one) for one in design.routes}
        self._routes, self._schemas = _read(json.dumps({"routes": routes, "schemas": schemas}, indent=0))

    def follow(self, reference: Written) -> Written | None:
        return self._schemas.get(reference.node.text_at("$ref") or "")

    def of(self, route: Route) -> Promise:
        whole = self._routes[route.ids[0]]
        parts = whole.pairs()
        listed = ((location, one) for location, own in route.parameters.items() for one in own)
        parameters = [
            PromisedParameter(one.key, location, one.is_required, schema, schema, schema, whole)
            for (location, one), schema in zip(listed, parts["parameters"].items(), strict=True)
        ]
        body, partial = route.body, {*route.endpoint.partial, *unsaid_parts(route.endpoint)}
        is_said = body is not None and body.shape.kind != "any"
        return Promise(
            whole,
            tuple(one for one in parameters if one.location == "path"),
            tuple(one for one in parameters if one.location != "path"),
            PromisedPayload(parts["body"], {"": parts["body"]}) if is_said else None,
            {status: PromisedPayload(one, {"": one}) for status, one in parts["responses"].pairs().items()},
            PromisedAccess("unknown", (), (), whole),
            frozenset(partial | ({"body"} if body and not is_said else set())),
        )


def stated_successes(route: Route) -> dict[str, Body | None]:
    """Where a Spec has no success, the design makes one up, and that promises nothing."""
    return {str(code): one for code, one in route.responses.items() if str(code) in route.endpoint.responses}


@lru_cache(maxsize=_MOST_KEPT)
def _read(source: str) -> tuple[dict[str, Written], dict[str, Written]]:
    tree = parse_tree(DOCUMENT, Text.of(source))
    parts = Written(tree, tree.root).pairs()
    return parts["routes"].pairs(), parts["schemas"].pairs()


def _route(route: Route) -> dict[str, Any]:
    typed = {(one.location, one.name) for one in route.endpoint.parameters if one.json_schema}
    return {
        "parameters": [
            _schema(one.shape, _TAKEN) if (location, one.key) in typed else {}
            for location, own in route.parameters.items()
            for one in own
        ],
        "body": _schema(route.body.shape, _TAKEN) if route.body else {},
        "responses": {
            status: _schema(one.shape, _SENT) if one else {}
            for status, one in stated_successes(route).items()
        },
    }


def _object(model: Model, shelf: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {one.key: _schema(one.shape, shelf) for one in model.properties},
        "required": [one.key for one in model.properties if one.is_required],
    }


def _schema(shape: Shape, shelf: str) -> dict[str, Any]:
    inner = [_schema(one, shelf) for one in shape.of]
    schema: dict[str, Any]
    if shape.model:
        schema = {"$ref": shelf + shape.model.pascal}
    elif shape.kind == "union":
        schema = {"anyOf": inner}
    elif shape.kind == "map":
        schema = {"type": "object", "additionalProperties": inner[0]}
    elif shape.kind == "array":
        schema = {"type": "array", "items": inner[0]}
    else:
        schema = {} if shape.kind == "any" else {"type": shape.kind}
    schema |= {**shape.bounds, **({"enum": shape.values} if shape.values else {})}
    return {**schema, "nullable": True} if shape.is_nullable else schema

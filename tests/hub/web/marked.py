"""A project with markup in every field that can be pushed. Each mark has its field's name."""

import json

from unwind_analysis.tagged.syntax import anchor_for

NAMES = set()


def mark(name):
    NAMES.add(name)
    return spelled(name)


def spelled(name):
    return f"\"'><x-{name} onclick=1>"


def sources(name):
    return [{key: mark(f"{name}-{key}") for key in ("origin", "extractor", "file", "date")}]


ENDPOINT, ENTITY, OPERATION = (
    f"{kind}:a.js:{mark(f'{kind}-id')}" for kind in ("endpoint", "table", "operation")
)
SCHEMA = mark("schema")
_FIELD = {
    "type": mark("type"),
    "pattern": "<x-pattern>",
    "x-unwind": {"evidence": mark("evidence"), "file": spelled("title"), "confidence": spelled("number")},
}
_ENDPOINT = {
    "id": ENDPOINT,
    "method": "GET",
    "path": f"/{mark('path')}",
    "rationale": mark("rationale") + "\ud83d",
    "verdict": {"decision": "keep", "reason": mark("verdict")},
    "aliases": [mark("alias")],
    "conditions": [mark("condition")],
    "assumptions": [mark("assumption")],
    "parameters": [{"name": mark("parameter"), "in": "query", "schema": {"enum": ["<x-enum>"]}}],
    "request": {"$ref": f"#/schemas/{SCHEMA}"},
    "responses": {mark("status"): {"type": "array", "items": {"$ref": f"#/schemas/{SCHEMA}"}}},
    "guards": [
        {"name": mark("guard"), "auth": "required", "roles": [mark("role")], "scopes": [mark("scope")]}
    ],
    "handler": {"name": mark("handler")},
    "entities": [ENTITY],
    "conflicts": [
        {"subject": mark("subject"), "kept": {"claim": mark("kept")}, "dropped": {"claim": mark("dropped")}}
    ],
    "testedBy": [{"name": mark("test"), "file": mark("test-file"), "line": 1}],
    "contract": {"requires": [{"rule": mark("rule"), "status": mark("rule-status")}]},
    "provenance": sources("endpoint"),
}
_ENTITY = {
    "id": ENTITY,
    "name": mark("entity"),
    "table": mark("table"),
    "fields": [
        {key: mark(f"field-{key}") for key in ("name", "column", "type", "default", "rationale")},
        {"name": "state", "values": [mark("value")], "provenance": [{"file": mark("field-file")}]},
    ],
    "relationships": [{"name": mark("relationship"), "kind": "hasOne", "target": mark("target")}],
    "lifecycles": [
        {
            "field": mark("lifecycle"),
            "states": [mark("state")],
            "transitions": [{"sources": [mark("from")], "target": mark("to"), "action": mark("action")}],
        }
    ],
    "invariants": mark("invariant"),
}
_OPERATION = {key: mark(f"operation-{key}") for key in ("name", "reason", "doc", "priority")} | {
    "id": OPERATION,
    "confidence": spelled("number"),
    "provenance": spelled("list"),
    "steps": [{"kind": "call", "name": mark("step"), "result": mark("result")}],
}
_GAP = {key: mark(f"gap-{key}") for key in ("id", "question", "capability")} | {
    "kind": "rule",
    "priority": "high",
    "people": [mark("person")],
    "nodes": [ENDPOINT, mark("lost-node")],
    "evidence": [{"note": f"`{mark('note')}`", "file": mark("gap-file"), "quote": mark("quote")}],
    "answers": [
        {
            "id": "a",
            **{key: mark(f"answer-{key.lower()}") for key in ("role", "date", "text", "by", "followUp")},
        }
    ],
}
_SLICE = {
    "name": mark("slice"),
    "blueprint": mark("blueprint"),
    "paths": [mark("glob")],
    "routes": [mark("route")],
    "members": [ENDPOINT, mark("removed")],
}
_MARKS = {
    key: {"by": mark(f"{key.lower()}-by"), "date": mark(f"{key.lower()}-date")}
    for key in ("claimed", "accepted", "cutOver")
}
_PAGE = f"""# {mark("heading")}

{anchor_for(ENDPOINT)}

[DON'T] {mark("prose")} `{mark("code")}`
[{mark("link")}](https://a.test '<x-title>') ![{mark("image")}](/a.png)

## Other

{anchor_for(mark("stale"))}

```{spelled("info")}
{mark("fence")}
```

| {mark("cell")} |
|--:|

<script>1</script>
"""

MESSAGE = mark("message")
FILES = {
    "spec.json": {
        "endpoints": [_ENDPOINT],
        "entities": [_ENTITY],
        "operations": [_OPERATION],
        "unresolved": [{key: mark(f"unresolved-{key}") for key in ("method", "path", "reason")}],
        "opaque": [{"protocol": "grpc", "library": mark("library")}],
        "schemas": {SCHEMA: {"properties": {mark("property"): _FIELD}}},
    },
    "gaps/register.json": {"gaps": [_GAP]},
    "slices/one/slice.json": _SLICE,
    "slices/one/marks.json": _MARKS,
    "slices/one/spec.fragment.json": {
        "endpoints": [_ENDPOINT | {"handler": None, "path": f"/{mark('side')}"}]
    },
    "slices/two/slice.json": {"members": [ENDPOINT, ENTITY, OPERATION]},
    "slices/bad/slice.json": {"members": {mark("problem"): []}},
}
FILES = {path: json.dumps(data, indent=1) for path, data in FILES.items()} | {"layers/a&b #'%41.md": _PAGE}

"""Spell a Spec's payloads, guards and entities as `tests/details/README.md` describes.

`python -m tests.spec_text DIR [WORD]` prints a project's, or those whose first line has the word.
"""

import json
import sys
from pathlib import Path

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.project import Project

MARK = "x-unwind"
STRUCTURE = {
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    MARK,
    "x-unwind-from-code",
}


def spell_spec(data):
    """Return the lines of each endpoint, named schema and entity, its own first."""
    return [
        *map(spell_endpoint, data["endpoints"]),
        *([f"schema {name} = {spell(one)}"] for name, one in data["schemas"].items()),
        *(spell_entity(one) for one in data["entities"] if "table" in one or not data["endpoints"]),
    ]


def spell(schema):
    if not isinstance(schema, dict):
        return json.dumps(schema)
    kind = schema.get("type")
    if "$ref" in schema:
        text = schema["$ref"].rpartition("/")[2]
    elif "enum" in schema or "const" in schema:
        text = "|".join(json.dumps(one) for one in schema.get("enum", [schema.get("const")]))
    elif key := next((key for key in ("anyOf", "oneOf", "allOf") if key in schema), None):
        text = {"anyOf": " | ", "oneOf": " ^ ", "allOf": " & "}[key].join(map(spell, schema[key]))
    elif kind == "array":
        text = f"[{spell(schema.get('items', {}))}]"
    else:
        text = (
            "" if "properties" in schema else "|".join(kind) if isinstance(kind, list) else kind or "unknown"
        )
    if "properties" in schema:
        required = schema.get("required", ())
        fields = (
            f"{n}{'' if n in required else '?'}: {spell(one)}" for n, one in schema["properties"].items()
        )
        text += f"{{{', '.join(fields)}}}"
    more = [f"{key}={keyword(key, value)}" for key, value in sorted(schema.items()) if key not in STRUCTURE]
    return f"{text}({', '.join(more)})" if more else text


def keyword(key, value):
    if key == "prefixItems":
        return f"[{', '.join(map(spell, value))}]"
    is_schema = key in ("additionalProperties", "propertyNames", "not", "contains")
    return spell(value) if is_schema else value if key == "format" else json.dumps(value)


def spell_endpoint(endpoint):
    lines = [f"{endpoint['method']} {endpoint['path']} auth={endpoint['auth']}"]
    for guard in endpoint["guards"]:
        schemes = "|".join(":".join(v for k, v in one.items() if k != "url") for one in guard["schemes"])
        lists = [f"{key}={','.join(guard[key])}" for key in ("scopes", "roles") if guard[key]]
        words = [guard["auth"], schemes, *lists, "conditional" * guard["conditional"]]
        lines.append(f"guard {guard['name']}: {' '.join(filter(None, words))}")
    lines += (
        f"limit {one.get('requests', '?')} per {one.get('seconds', '?')} s" for one in endpoint["rateLimits"]
    )
    for one in endpoint["parameters"]:
        if one["in"] != "path" or one["schema"]:
            name = one["name"] + "?" * (not one["required"])
            lines.append(f"{one['in']} {name}: {spell(one['schema'])} <{one['evidence']}>")
    if "request" in endpoint:
        lines.append(payload("body", endpoint["request"], endpoint["requestDetails"]))
    lines += (
        payload(code, one, endpoint["responseDetails"][code]) for code, one in endpoint["responses"].items()
    )
    for one in endpoint["conflicts"]:
        kept, dropped = (f"{one[side]['claim']} <{one[side]['evidence']}>" for side in ("kept", "dropped"))
        lines.append(f"conflict {one['subject']}: {kept} over {dropped}")
    return lines


def payload(label, schema, details):
    media = details.get("mediaType", "application/json").rpartition("/")[2].rpartition("-")[2]
    label += "" if media == "json" else f" {media}"
    return f"{label}: {spell(schema)} <{details['evidence']}>" if schema else label


def spell_entity(entity):
    lines = [f"entity {entity['name']}" + (f" table={entity['table']}" if "table" in entity else "")]
    for one in entity["fields"]:
        name = one["name"] + (f" ({one['column']})" if one.get("column", one["name"]) != one["name"] else "")
        words = [one["type"], *(flag for flag in ("primary", "unique", "nullable") if one[flag])]
        words += (
            f"{key}={one[key]}" for key in ("generated", "maxLength", "defaultExpression") if key in one
        )
        words += (f"{key}={json.dumps(one[key])}" for key in ("default", "values") if key in one)
        lines.append(f"{name}: {' '.join(words)}")
    lines += (f"unique {', '.join(one)}" for one in entity["uniques"])
    for one in entity["relationships"]:
        words = [f"by={','.join(one['columns'])}"] if one["columns"] else []
        words += (f"{key}={one[key]}" for key in ("through", "onDelete", "onUpdate") if key in one)
        lines.append(" ".join([f"{one['name']} {one['kind']} {one['target']}", *words]))
    for cycle in entity["lifecycles"]:
        for one in cycle["transitions"]:
            sources = "|".join(one["sources"]) or "*"
            lines.append(f"{cycle['field']}: {sources} -> {one['target']} in {one.get('action', '?')}")
    return lines


def as_text(blocks):
    return "".join(f"{first}\n" + "".join(f"  {line}\n" for line in rest) for first, *rest in blocks)


if __name__ == "__main__":
    Machine.strict = True
    spelled = spell_spec(Project(Path(sys.argv[1])).spec().to_data())
    print(as_text(block for block in spelled if "".join(sys.argv[2:]) in block[0]), end="")

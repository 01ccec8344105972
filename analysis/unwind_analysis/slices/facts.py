"""What a node says of the code's behaviour, without its positions, its evidence or people's notes."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from unwind_analysis.shapes.schemas import HOLD_LIST, HOLD_MAP, HOLD_ONE
from unwind_model.flows import Operation
from unwind_model.spec import CURATED_KEYS, SCHEMA_PREFIX, Node

_DIGITS = 12
_NO_FACTS = frozenset(
    {"file", "line", "provenance", "confidence", "evidence", "witnesses", "tested_by", "conflicts", "run"}
    | {"component", "resolution", "reason", *CURATED_KEYS}
)
# Their keys are the project's names, among which `line` is as good as any.
_NAMED = frozenset({"values", "query", "bindings", "input", "output", "default"})
# Docstrings and comments end up in these.
_PROSE = frozenset({"description", "title", "examples", "deprecated", "$comment"})
_SCHEMAS = frozenset({"json_schema", "request"})


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:_DIGITS]


def facts_of(node: Node | Mapping[str, Any], references: set[str]) -> dict[str, Any]:
    """The names of the schemas that it refers to are added to `references`."""
    if not isinstance(node, Node):
        is_scanned = "steps" in node and "confidence" in node
        own = {key: part for key, part in node.items() if not is_scanned or key in Operation.model_fields}
        return dict(_plain(own))
    facts = {}
    for key, part in node.__dict__.items():
        if key in _NO_FACTS or part is None or (not part and key not in (*_SCHEMAS, "default")):
            continue
        if key in _SCHEMAS:
            part = schema_facts(part, references)
        elif key == "responses":
            part = {status: schema_facts(one, references) for status, one in part.items()}
        elif key == "response_details":
            part = {status: facts_of(one, references) for status, one in part.items()}
        elif isinstance(part, Node):
            part = facts_of(part, references)
        elif isinstance(part, list) and part and isinstance(part[0], Node):
            part = [facts_of(one, references) for one in part]
        elif key not in _NAMED and not isinstance(part, str):
            part = _plain(part)
        facts[key] = part
    return facts


def schema_facts(schema: Any, references: set[str]) -> Any:
    if not isinstance(schema, dict):
        return schema
    facts = {}
    for key, part in schema.items():
        if key in _PROSE or key.startswith("x-"):
            continue
        if key in HOLD_ONE:
            part = schema_facts(part, references)
        elif key in HOLD_MAP and isinstance(part, dict):
            part = {name: schema_facts(one, references) for name, one in part.items()}
        elif key in HOLD_LIST and isinstance(part, list):
            part = [schema_facts(one, references) for one in part]
        elif key == "$ref":
            references.add(str(part).removeprefix(SCHEMA_PREFIX))
        elif isinstance(part, float) and part.is_integer():
            # Other tools write 1.0 as 1.
            part = int(part)
        facts[key] = part
    return facts


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: part if key in _NAMED else _plain(part)
            for key, part in value.items()
            if key not in _NO_FACTS
        }
    return list(map(_plain, value)) if isinstance(value, list) else value

"""The Spec and OpenAPI documents as text, the same for the CLI and for editors."""

import hashlib
import json
import re
from typing import Any

import yaml
from pydantic import TypeAdapter

from unwind_analysis.openapi import to_openapi
from unwind_model.spec import Spec

BLANK_CHECKSUM = "0" * 16

_DUMPER: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
# PyYAML quotes only the strings that YAML 1.1 would misread. These are numbers in 1.2.
_DUMPER.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+)$"),
    "+-.0123456789",
)


def openapi_data(spec: Spec, service: str | None, folder_name: str) -> dict[str, Any]:
    only = spec.services[0].name if len(spec.services) == 1 else None
    return to_openapi(spec, service or only or folder_name, service)


def text_checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[: len(BLANK_CHECKSUM)]


def to_text(data: dict[str, Any], *, is_json: bool) -> str:
    if is_json:
        # Asked to indent, the standard library leaves its C encoder and takes many times as long.
        text = TypeAdapter(dict[str, Any]).dump_json(data, indent=2).decode()
        # Escapes suit a terminal of any encoding.
        return re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text) + "\n"
    # Going through JSON unshares equal objects, which YAML would write as anchors.
    unshared = json.loads(json.dumps(data))
    return yaml.dump(unshared, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, width=1000)

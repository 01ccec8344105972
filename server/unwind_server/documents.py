"""The Spec and OpenAPI documents as text, the same for the CLI and for editors."""

import hashlib
import json
import re
from typing import Any

from pydantic import TypeAdapter

from unwind_analysis.openapi import to_openapi
from unwind_analysis.yaml_text import to_yaml
from unwind_model.spec import Spec

BLANK_CHECKSUM = "0" * 16


def openapi_data(spec: Spec, service: str | None, folder_name: str) -> dict[str, Any]:
    only = spec.services[0].name if len(spec.services) == 1 else None
    return to_openapi(spec, service or only or folder_name, service)


def text_checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[: len(BLANK_CHECKSUM)]


def to_text(data: dict[str, Any], *, is_json: bool) -> str:
    if is_json:
        # Asked to indent, the standard library leaves its C encoder and takes many times as long.
        try:
            text = TypeAdapter(dict[str, Any]).dump_json(data, indent=2).decode()
        except ValueError:
            # Half a surrogate pair, as in a folder's name that is not UTF-8, has only an escape.
            text = json.dumps(data, indent=2)
        # Escapes suit a terminal of any encoding.
        return re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text) + "\n"
    return to_yaml(data)

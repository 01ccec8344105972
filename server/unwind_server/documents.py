"""The Spec and OpenAPI documents as text, the same for the CLI and for editors."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter

from unwind_analysis.openapi import to_openapi
from unwind_analysis.yaml_text import to_yaml
from unwind_model.spec import Spec

BLANK_CHECKSUM = "0" * 16
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ENDPOINTS_IN_A_PIECE = 50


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
        return (text if text.isascii() else _NOT_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], text)) + "\n"
    return to_yaml(data)


def spec_in_pieces(spec: Spec, *, is_json: bool) -> Iterator[str]:
    """Give the text of `to_text` a few endpoints at a time. All at once, it would take far more memory."""
    rest = to_text(spec.model_copy(update={"endpoints": []}).to_data(), is_json=is_json)
    key, start, between, end = (
        ('  "endpoints":', " [\n", ",\n", "\n  ]") if is_json else ("endpoints:", "\n", "\n", "")
    )
    before, _, after = rest.partition(f"\n{key} []")
    yield f"{before}\n{key}{start if spec.endpoints else ' []'}"
    for first in range(0, len(spec.endpoints), _ENDPOINTS_IN_A_PIECE):
        some = Spec(endpoints=spec.endpoints[first : first + _ENDPOINTS_IN_A_PIECE]).to_data()["endpoints"]
        listed = to_text({"endpoints": some}, is_json=is_json).partition(key + start)[2]
        yield (between if first else "") + listed.removesuffix(f"{end}\n}}\n" if is_json else "\n")
    yield (end if spec.endpoints else "") + after

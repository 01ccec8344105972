"""Say why a file may not be shared: its path, its size, its kind, a secret in it, or quoted code."""

import json
from dataclasses import dataclass
from typing import Literal

from unwind_server.artifacts.decoding import text_of
from unwind_server.artifacts.paths import (
    MAX_FILE_BYTES,
    MAX_PUSH_BYTES,
    MAX_PUSH_FILES,
    MAX_SPEC_BYTES,
    is_artifact,
    size_limit,
)
from unwind_server.artifacts.quotes import first_quote
from unwind_server.artifacts.secrets import secrets_in

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_PUSH_BYTES",
    "MAX_PUSH_FILES",
    "MAX_SPEC_BYTES",
    "Refusal",
    "is_artifact",
    "refusals",
    "size_limit",
    "too_large",
]


@dataclass(frozen=True)
class Refusal:
    """`message` follows the path, and has none of the file's text. A secret has a `fingerprint`."""

    path: str
    code: Literal["not-an-artifact", "too-large", "unreadable", "secret", "quoted-code"]
    message: str
    line: int | None = None
    fingerprint: str | None = None

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"


def refusals(path: str, content: bytes, allows_quotes: bool) -> list[Refusal]:
    if not is_artifact(path):
        return [Refusal(path, "not-an-artifact", "it is not among the files that may be shared")]
    if len(content) > size_limit(path):
        return [too_large(path)]
    text = text_of(content)
    if text is None:
        return [Refusal(path, "unreadable", "it is binary, or UTF-16 without a byte order mark")]
    if path.endswith(".json") and (fault := _json_fault(path, text)):
        return [fault]
    found = [
        Refusal(path, "secret", f"it has {kind} (fingerprint {fingerprint})", line, fingerprint)
        for line, kind, fingerprint in secrets_in(text)
    ]
    if not allows_quotes and (quote := first_quote(path, text)):
        found.append(
            Refusal(path, "quoted-code", f"the project forbids quoted code: {quote.what}", quote.line)
        )
    return found


def too_large(path: str) -> Refusal:
    return Refusal(path, "too-large", f"it is larger than {size_limit(path) // 1_000_000} MB")


def _json_fault(path: str, text: str) -> Refusal | None:
    try:
        # Dropping each object as it is read keeps a large Spec out of memory.
        json.loads(text, object_pairs_hook=len)
    except json.JSONDecodeError as error:
        return Refusal(path, "unreadable", f"it is not JSON: {error.msg}", error.lineno)
    except (RecursionError, ValueError):
        return Refusal(path, "unreadable", "its JSON is too deep, or has too long a number")
    return None

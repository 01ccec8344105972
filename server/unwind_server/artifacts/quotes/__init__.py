"""Find the code that an artifact quotes, leave it out of a push, and put it back after a pull."""

import json
from typing import NamedTuple

from unwind_analysis.drift.tree import TreeError, data_of, parse_tree
from unwind_analysis.text import Text
from unwind_server.artifacts.decoding import text_of
from unwind_server.artifacts.paths import is_spec
from unwind_server.artifacts.quotes import blocks, keys

_ONLY_JSON = "; it can be left out only of JSON, so save the Spec as spec.json"


class Quote(NamedTuple):
    what: str
    line: int | None = None


class Restored(NamedTuple):
    """`is_whole` says whether each local quote has found its place."""

    content: bytes
    is_whole: bool


def first_quote(path: str, text: str) -> Quote | None:
    if path.endswith(".md"):
        return next((Quote("it has a block of code", one.start + 1) for one in blocks.blocks_in(text)), None)
    if not keys.may_quote(path):
        return None
    try:
        data = _data(path, text)
    except ValueError:
        return Quote("it cannot be read, so it cannot be checked")
    first = next(keys.places_in(data, is_spec=is_spec(path)), None)
    return first and Quote(f"it has the key `{first.key}`{'' if path.endswith('.json') else _ONLY_JSON}")


def without_quotes(path: str, content: bytes) -> bytes:
    """A file stays byte for byte if it has none, or if they cannot be taken out, which gets it refused."""
    text = text_of(content) if _can_lose_quotes(path) else None
    if text is None:
        return content
    try:
        left = blocks.left_out(text) if path.endswith(".md") else keys.left_out(text, is_spec=is_spec(path))
    except (RecursionError, ValueError):
        return content
    return content if left is None else left.encode(errors="replace")


def with_quotes(path: str, incoming: bytes, local: bytes) -> Restored:
    """Give `incoming` the quotes of the `local` file that it replaces."""
    text, own = text_of(incoming), text_of(local)
    if own is None or not first_quote(path, own):
        return Restored(incoming, True)
    if text is None or not _can_lose_quotes(path):
        return Restored(incoming, False)
    try:
        if path.endswith(".md"):
            restored, is_whole = blocks.put_back(text, own)
        else:
            restored, is_whole = keys.put_back(text, own, is_spec=is_spec(path))
    except (RecursionError, ValueError):
        return Restored(incoming, False)
    return Restored(incoming if restored == text else restored.encode(errors="replace"), is_whole)


def _can_lose_quotes(path: str) -> bool:
    return path.endswith(".md") or (path.endswith(".json") and keys.may_quote(path))


def _data(path: str, text: str) -> object:
    try:
        return json.loads(text) if path.endswith(".json") else data_of(parse_tree(path, Text.of(text)).root)
    except (RecursionError, TreeError) as error:
        raise ValueError from error

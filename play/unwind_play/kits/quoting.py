"""The ways for the Spec's text to get into a file, where it stays text."""

import json
import re
from collections.abc import Iterable

from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Gap
from unwind_play.holes import END, ID_MARKER, SENTINEL, opening_marker

# In a comment on one of a file's first two lines, this tells Python how to decode the file.
_CODING = re.compile(r"(?<=coding)[:=]")
# What would end a comment or a docstring, or speak to a tool from inside one.
_LIVE_IN_COMMENT = re.compile(
    r"""\*(?=/)|/(?=\*)|-(?=->)|'(?='')|@(?=unwind|ts-)|<(?=[!/?a-zA-Z])|"""
    r"""(?:coding|type|mypy|noqa|fmt|ruff|unwind|unwind-hole)(?=[:=])"""
)


def quoted(value: object) -> str:
    """Return a value as JSON, whose strings are also those of TypeScript, Python and YAML."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    # Beyond the first plane, the languages have no escape in common, and no character ends a line.
    return "".join(one if one.isprintable() or one > "\uffff" else f"\\u{ord(one):04x}" for one in text)


def comment(text: object) -> str:
    """Return the text as one line that is safe in any comment, and in a docstring."""
    line = " ".join("".join(one if one.isprintable() else " " for one in str(text)).split())
    return _LIVE_IN_COMMENT.sub(r"\g<0> ", line.replace("\\", "/").replace('"', "'"))


def ids(nodes: Iterable[str] | str, comment: str) -> str:
    """Return a marker line for each id. One that cannot stand in a comment as it is, is quoted as JSON."""
    listed = [nodes] if isinstance(nodes, str) else nodes
    return "\n".join(f"{_plain(comment)} {ID_MARKER} {_spelled(one)}" for one in listed)


def hole(gap: Gap, comment: str, placeholder: str) -> str:
    """Return the lines of an unfilled hole."""
    if not isinstance(gap, Gap):
        raise TypeError("hole() takes a node's gap, and this node has none")
    if SENTINEL not in _plain(placeholder):
        raise ValueError(f"a hole's placeholder must hold `{SENTINEL}`, which marks it as unfilled")
    attributes = {"id": gap.id, "kind": gap.kind, **({"doc": gap.doc} if gap.doc else {})}
    return "\n".join(
        (opening_marker(_plain(comment), **attributes), placeholder.rstrip("\n"), f"{comment} {END}")
    )


def _plain(code: str) -> str:
    if isinstance(code, SpecText):
        raise ValueError("text from the Spec must pass through `quoted` or `comment` before it is code")
    return code


def _spelled(node: str) -> str:
    is_plain = (
        node.isprintable() and node == node.strip() and node[:1] not in '"' and not _CODING.search(node)
    )
    return node if is_plain else _CODING.sub(lambda one: f"\\u{ord(one[0]):04x}", json.dumps(node))

"""Spell the Spec's values and text in TypeScript."""

import json
import math
import re
import warnings

from unwind_play.design.nodes import JsonValue

_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_EXPONENT = re.compile(r"e\+?(-?)0*")
_NAMED_GROUP = re.compile(r"\(\?P?<(?=\w)")
_PROPERTY = re.compile(r"\\[pP]\{[\w=]+\}")
_END_MARKS = {r"\A": "^", r"\Z": "$", r"\z": "$"}
# Inline flags, atomic groups, conditions, possessive repeats and the like.
_NOT_JAVASCRIPT = re.compile(r"\(\?[^:=!<]|(?<!\\)[+*?}]\+|\[\^?\]")


def literal(value: JsonValue) -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, dict):
        return record([(name, literal(one)) for name, one in value.items()])
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float) and math.isfinite(value):
        return _EXPONENT.sub(r"e\1", repr(value).removesuffix(".0"))
    return json.dumps(value)


def record(members: list[tuple[str, str]], *, is_open: bool = False) -> str:
    """One that `is_open` has a line for each member."""
    listed = ", ".join(
        value if key(name) == value == name else f"{key(name)}: {value}" for name, value in members
    )
    return "{" + "\n" * is_open + listed + "}"


def key(name: str) -> str:
    if name == "__proto__":
        return f"[{_string(name)}]"
    return f"{name}" if _IDENTIFIER.fullmatch(name) else _string(name)


def member(subject: str, name: str) -> str:
    return f"{subject}.{name}" if _IDENTIFIER.fullmatch(name) else f"{subject}[{_string(name)}]"


def regex(pattern: str) -> str | None:
    """Return None for a pattern that JavaScript would refuse, or read otherwise."""
    source = re.sub(
        r"\\.", lambda found: _END_MARKS.get(found[0], found[0]), _NAMED_GROUP.sub("(?<", pattern)
    )
    plain = _PROPERTY.sub("x", source)
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(_NAMED_GROUP.sub("(?P<", plain))
    except (re.error, RecursionError, OverflowError):
        return None
    if _NOT_JAVASCRIPT.search(plain):
        return None
    if plain != source:
        return f'new RegExp({_string(source)}, "u")'
    return f"/{source}/" if re.fullmatch(r"[ -.0-~]+", source) else f"new RegExp({_string(source)})"


def _string(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    spelled = "".join(
        f"\\{one}" if one == quote else one if one.isalpha() or one in "\"'" else json.dumps(one)[1:-1]
        for one in text
    )
    # A filled hole that held the sentinel would count as open.
    return quote + spelled.replace("unwind-hole", r"unwind\u002dhole") + quote

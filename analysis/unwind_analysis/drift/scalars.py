"""What a plain YAML scalar means, and how a value is spelled so that every reader gets it back."""

import json
import math
import re
from typing import Any

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
# Python refuses to read an integer of thousands of digits, so such a one is a float.
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,400})|(?P<based>0o[0-7]{1,400}|0x[0-9a-fA-F]{1,400})"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
# Besides those, YAML 1.1 has more booleans, dates, times, and numbers with separators.
_OLDER_MEANING = re.compile(
    r"y|n|yes|no|on|off|=|<<|[-+]?\.?[0-9_][0-9_:.]*(e[-+]?\d+)?|[-+]?0[box][\da-f_]+"
    r"|\d{4}-\d\d?-\d\d?([t ].*)?",
    re.IGNORECASE,
)
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|^\.\.\.|: | #|[:\s]$""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}?:]")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def plain_value(text: str) -> Any:
    """Type an unquoted scalar by the core schema of YAML 1.2."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    return int(text) if number["decimal"] else int(text, 0) if number["based"] else float(text)


def can_be_plain(text: str, *, in_flow: bool = False) -> bool:
    if not text.isprintable() or _NOT_PLAIN.search(text) or (in_flow and _NOT_PLAIN_IN_FLOW.search(text)):
        return False
    return plain_value(text) is text and not _OLDER_MEANING.fullmatch(text)


def quoted(text: str, quote: str) -> str:
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def literal(value: bool | float | None) -> str:
    """Spell what is not a string. YAML 1.1 takes `1e-07` for a string, and `1.0e-07` for a number."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))


def is_same_scalar(one: Any, other: Any) -> bool:
    """To Python, `true` is 1 and NaN is not itself."""
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one == other or (one != one and other != other))

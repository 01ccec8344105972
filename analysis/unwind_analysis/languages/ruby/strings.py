"""The methods of strings, symbols, numbers and regular expressions."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Const, Obj, Pattern, Seq, Unknown, Value, text_of
from unwind_analysis.languages import common
from unwind_analysis.limits import MAX_LOOP_ROUNDS

_PLACEHOLDER = re.compile(r"%(?:[sd%]|\{(\w+)\}|<(\w+)>[sd]|(.?))")
_DURATIONS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}


def format_text(vm: Machine, given: Arguments) -> Value:
    template = given.at(0)
    values = [
        one for value in given.positional[1:] for one in (value.items if isinstance(value, Seq) else [value])
    ]
    if not isinstance(template, Const) or not isinstance(template.value, str):
        return Unknown("it is formatted at run time")
    parts: list[Value] = []
    end = 0
    for match in _PLACEHOLDER.finditer(template.value):
        name = match[1] or match[2]
        parts.append(Const(template.value[end : match.start()], template.sources, template.assumed))
        end = match.end()
        if match[0] == "%%":
            parts.append(Const("%"))
        elif match[3] is not None or not values:
            return Unknown("it is formatted at run time")
        elif name and isinstance(values[0], Obj):
            parts.append(vm.read(values[0], name) or Unknown("it is formatted at run time"))
        else:
            parts.append(values.pop(0))
    return common.join(
        vm, Const(""), [*parts, Const(template.value[end:], template.sources, template.assumed)]
    )


def union(vm: Machine, given: Arguments) -> Value:
    options = []
    for value in common.flatten(vm, given.positional, 1):
        if not isinstance(value, Pattern) and text_of(value) is None:
            return Unknown("a pattern is made at run time")
        options.append(value.source if isinstance(value, Pattern) else re.escape(text_of(value) or ""))
    return Pattern("|".join(options))


def span(first: int, last: int) -> list[int]:
    if last - first > MAX_LOOP_ROUNDS:
        raise ValueError("the range is too long")
    return list(range(first, last + 1))


def matches(subject: str, pattern: Pattern | str) -> bool:
    return _compile(pattern, subject).search(subject) is not None


def _compile(pattern: Pattern | str, subject: str) -> re.Pattern[str]:
    if isinstance(pattern, str):
        return re.compile(re.escape(pattern))
    flags = (re.IGNORECASE if "i" in pattern.flags else 0) | (re.VERBOSE if "x" in pattern.flags else 0)
    if "[[" in pattern.source:
        raise ValueError("Python has no such character classes")
    return common.compile_safely(pattern.source.replace(r"\z", r"\Z"), flags, subject)


def _substitute(count: int, text: str, pattern: Pattern | str, replacement: str) -> str:
    return _compile(pattern, text).sub(replacement, text, count=count)


def _translate(text: str, old: str, new: str) -> str:
    if "-" in old[1:-1] or old.startswith("^"):
        raise ValueError("ranges of characters are not modelled")
    return text.translate({ord(one): new[min(n, len(new) - 1)] if new else None for n, one in enumerate(old)})


def _split(text: str, separator: Pattern | str = " ") -> list[str]:
    parts = text.split() if separator == " " else _compile(separator, text).split(text)
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _in_seconds(unit: int, count: float) -> float:
    if isinstance(count, str):
        raise TypeError("only a number has a duration")
    return unit * count


def _to_integer(value: str | float) -> int:
    digits = re.match(r"\s*-?\d+", str(value))
    return int(digits[0]) if digits else 0


SCALAR_METHODS: dict[str, Callable[..., Any]] = {
    "upcase": str.upper,
    "downcase": str.lower,
    "capitalize": str.capitalize,
    "strip": str.strip,
    "chomp": lambda text, end="\n": text.removesuffix(end),
    "delete_prefix": str.removeprefix,
    "delete_suffix": str.removesuffix,
    "delete": lambda text, unwanted: _translate(text, unwanted, ""),
    "tr": _translate,
    "sub": partial(_substitute, 1),
    "gsub": partial(_substitute, 0),
    "split": _split,
    "match?": matches,
    "start_with?": lambda text, *starts: text.startswith(starts),
    "end_with?": lambda text, *ends: text.endswith(ends),
    "include?": lambda text, part: part in text,
    "empty?": lambda text: text == "",
    "length": len,
    "size": len,
    "to_i": _to_integer,
    "zero?": lambda number: number == 0,
    "positive?": lambda number: number > 0,
    **{
        f"{unit}{plural}": partial(_in_seconds, seconds)
        for unit, seconds in _DURATIONS.items()
        for plural in ("", "s")
    },
    "dasherize": lambda text: text.replace("_", "-"),
    "parameterize": lambda text: re.sub(r"[^a-z0-9_]+", "-", text.encode("ascii").decode().lower()).strip(
        "-"
    ),
}

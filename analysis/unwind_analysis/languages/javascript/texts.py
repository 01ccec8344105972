"""The members that JavaScript gives strings and regular expressions."""

import re
from collections.abc import Callable
from typing import Any

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    Pattern,
    Value,
    derive,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common


def member(vm: Machine, owner: Const | Pattern, name: str) -> Value | None:
    match owner:
        case Const(str()) if name in ("replace", "replaceAll"):
            return Builtin(lambda _, given: _replace_in(vm, owner, given, is_all=name == "replaceAll"))
        case Const(str() as text) if name == "length":
            return derive(len(text), [owner])
        case Const(str()):
            return common.pure_method(_TEXT_METHODS.get(name), owner)
        case Const(int() | float()) if name == "toString":
            return Builtin(lambda *_: derive(vm.language.spell(owner), [owner]))
        case Pattern() if name == "test":
            return common.pure_method(lambda pattern, text: bool(_regex(pattern, text).search(text)), owner)
        case Pattern() if name == "exec" and "g" not in owner.flags:
            return common.pure_method(lambda pattern, text: _match(text, pattern), owner)
    return None


def _regex(pattern: Pattern, subject: str) -> re.Pattern[str]:
    source = re.sub(r"\(\?<(?=\w)", "(?P<", pattern.source)
    return common.compile_safely(source, re.IGNORECASE if "i" in pattern.flags else 0, subject)


def _replace_in(vm: Machine, owner: Value, given: Arguments, *, is_all: bool) -> Value:
    results: list[Value] = []

    def by_function(match: re.Match[str]) -> str:
        found = (match[0], *match.groups(), match.start())
        results.append(concatenate(vm, [vm.call(given.at(1), *(derive(one, [owner]) for one in found))]))
        return text_of(results[-1]) or ""

    def replace(text: str, old: str | Pattern, new: str | None = None) -> str:
        regex = re.compile(re.escape(old)) if isinstance(old, str) else _regex(old, text)
        count = 0 if is_all or (isinstance(old, Pattern) and "g" in old.flags) else 1
        if new is None:
            return regex.sub(by_function, text, count)
        template = re.sub(r"\$(\d|&)", lambda m: rf"\g<{m[1].replace('&', '0')}>", new.replace("\\", r"\\"))
        return regex.sub(template, text, count)

    scalars = [given.at(0)] if isinstance(given.at(1), Closure | Bound) else [given.at(0), given.at(1)]
    replaced = common.pure(replace)(vm, Arguments([owner, *scalars]))
    return next((unknown_from(one) for one in results if text_of(one) is None), replaced)


def _match(text: str, pattern: Pattern) -> list[str | None] | None:
    if "g" in pattern.flags:
        return [one[0] for one in _regex(pattern, text).finditer(text)] or None
    found = _regex(pattern, text).search(text)
    return found and [found.group(), *found.groups()]


def _split(text: str, separator: str | Pattern, limit: int | None = None) -> list[str]:
    if isinstance(separator, Pattern):
        return _regex(separator, text).split(text)[:limit]
    return (text.split(separator) if separator else list(text))[:limit]


_TEXT_METHODS: dict[str, Callable[..., Any]] = {
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "toString": str,
    "trim": str.strip,
    "trimStart": str.lstrip,
    "trimEnd": str.rstrip,
    "toLocaleLowerCase": str.lower,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "includes": lambda text, part: part in text,
    "indexOf": str.find,
    "lastIndexOf": str.rfind,
    "charAt": lambda text, position=0: text[position : position + 1],
    "at": lambda text, position: text[position],
    "slice": lambda text, start=0, end=None: text[start:end],
    "substring": lambda text, start=0, end=None: text[max(start, 0) : end and max(end, 0)],
    "substr": lambda text, start=0, count=None: text[start:][:count],
    "concat": lambda *parts: "".join(parts),
    "localeCompare": lambda text, other: (text.lower() > other.lower()) - (text.lower() < other.lower()),
    "split": _split,
    "match": _match,
}

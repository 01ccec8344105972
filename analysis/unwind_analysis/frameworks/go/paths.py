"""The two path syntaxes of Go's routers."""

import re

from unwind_analysis.routing.records import Variant

_COLON_PARAMETER = re.compile(r"(?<!\\):([^/\0]+?)(?=/|\\:|\0|$)")
_WILDCARD = re.compile(r"\*(\w*)$")
_SPANS_SLASHES = re.compile(r"\(?\.[*+]\??\)?")


def braces(path: str) -> list[Variant]:
    """Translate `{id}`, `{id:[0-9]{4}}`, `{rest...}`, `{$}` and a final `*`."""
    template, patterns, depth, start = "", [], 0, 0
    for position, character in enumerate(path):
        if character == "{":
            start = start if depth else position
            depth += 1
        elif character == "}" and depth:
            depth -= 1
            name, _, pattern = map(str.strip, path[start + 1 : position].partition(":"))
            if depth or name == "$":
                continue
            is_wildcard = name.endswith("...") or _SPANS_SLASHES.fullmatch(pattern)
            name = name.removesuffix("...") or "value"
            template += f"{{*{name}}}" if is_wildcard else f"{{{name}}}"
            patterns += [(name, pattern)] if pattern and not is_wildcard else []
        elif not depth:
            template += character
    if depth:
        raise ValueError("a brace in its pattern is not closed")
    return [Variant(template, tuple(patterns))]


def colons(path: str) -> list[Variant]:
    r"""Translate `:id` and a final `*` or `*rest`. `\:` is a colon."""
    template = _COLON_PARAMETER.sub(r"{\1}", path).replace("\\:", ":")
    return [Variant(with_wildcard(template))]


def with_wildcard(template: str) -> str:
    return _WILDCARD.sub(lambda match: f"{{*{match[1] or 'path'}}}", template)

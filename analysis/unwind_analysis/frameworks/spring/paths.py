"""Spring's path patterns: as templates, and as the filters that interceptors are registered with."""

import re
from dataclasses import replace
from functools import cache

from unwind_analysis.evaluate.values import GAP, Const, Unknown, Value, unknown_from
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import Piece, Place, Variant

# A variable's own pattern may have braces, as `{year:\d{4}}` does.
_TOKEN = re.compile(r"\{(\*?[^{}:/]+)(?::((?:\\.|[^{}\\]|\{[^{}]*\})*))?\}|\*\*|\*|\?")
_WILDCARDS = {"**": "{*wildcard}", "*": "{segment}", "?": "{character}"}


def spring_path(pattern: str) -> Variant:
    """Translate a pattern. Spring supplies the leading slash where it is left out."""
    constraints: list[tuple[str, str]] = []

    def translate(token: re.Match[str]) -> str:
        if token[2] or token[0] == "?":
            constraints.append((token[1] or "character", token[2] or "."))
        return f"{{{token[1].strip()}}}" if token[1] else _WILDCARDS[token[0]]

    template = _TOKEN.sub(translate, pattern)
    is_rooted = not template or template.startswith(("/", GAP))
    return Variant(template if is_rooted else f"/{template}", tuple(constraints))


def piece_of(value: Value, place: Place, *, is_static: bool = False) -> Piece:
    if isinstance(value, Const) and isinstance(value.value, str):
        piece = Piece("", place, written=value.value, sources=value.sources, assumed=value.assumed)
    else:
        known = value if isinstance(value, Unknown) else unknown_from(value)
        piece = Piece("", place, written=known.text or GAP, sources=known.sources, reason=known.reason)
    template, patterns = spring_path(piece.written)
    return replace(piece, template=template, patterns=patterns, is_static=is_static)


def applies(pattern: str, template: str) -> bool | None:
    """Say whether a pattern matches all of a route's requests, or with None only some."""
    if GAP in pattern:
        return None
    wanted, given = (one.strip("/").split("/") for one in (spring_path(pattern).template, template))

    @cache
    def rest(left: int, right: int) -> bool | None:
        if left < len(wanted) and templates.has_wildcard(wanted[left]):
            return any_of([rest(left + 1, end) for end in range(right, len(given) + 1)])
        if right < len(given) and templates.has_wildcard(given[right]):
            return None
        if left == len(wanted) or right == len(given):
            return left == len(wanted) and right == len(given)
        if templates.matches(wanted[left], given[right]):
            return rest(left + 1, right + 1)
        may_match = "{" in given[right] and templates.matches(given[right], wanted[left])
        return None if may_match and rest(left + 1, right + 1) is not False else False

    return rest(0, 0)


def any_of(outcomes: list[bool | None]) -> bool | None:
    return True if True in outcomes else None if None in outcomes else False

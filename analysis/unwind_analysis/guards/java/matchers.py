"""Spring Security's request matchers."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.evaluate.values import Arguments, Library, Value, text_of
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.languages.common import compile_safely
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.recorder import flattened

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
# A library's matchers of its own endpoints and of static files match none of the project's routes.
_ELSEWHERE = re.compile(r"\b(Endpoint|Path)Request\b|isPreFlightRequest|getEndpointsMatcher")
_TAKES_PATTERNS = re.compile(
    r"(?!.*(Regex|Negated|AndRequest|Header|IpAddress)).*([Mm]atchers?|\.pattern)\(\)"
)


class Matcher(NamedTuple):
    """Without a pattern, it is not known what it matches."""

    method: str | None
    pattern: str | None


EVERYTHING = Matcher(None, ".*")


def matchers_in(given: Arguments, *, is_regex: bool) -> list[Matcher]:
    values = [one for value in given.positional for _, one in flattened(value)]
    words = [text_of(one) or simple_name(one) for one in values]
    method = next((word for word in words if word in _METHODS), None)
    patterns = [one for one, word in zip(values, words, strict=True) if word not in _METHODS]
    if method and not patterns:
        return [Matcher(method, ".*")]
    return [found for one in patterns for found in _read(one, method, is_regex=is_regex)]


def matches(matchers: Iterable[Matcher], linked: LinkedRoute) -> bool | None:
    """It gives None where that cannot be told."""
    outcomes = {_matches_one(one, linked.method, sample_path(linked)[1]) for one in matchers}
    return True if True in outcomes else None if None in outcomes else False


def sample_path(linked: LinkedRoute) -> tuple[str, str]:
    """Return the application's context path, and a path within it that the route takes."""
    bases = (one.template for one in linked.trail.routers[0].prefixes)
    base = next((one for one in bases if linked.template.startswith(one)), "").rstrip("/")
    return base, re.sub(r"\{[^{}]*\}", "1", linked.template.removeprefix(base))


def _read(value: Value, method: str | None, *, is_regex: bool) -> Iterator[Matcher]:
    path = value.path if isinstance(value, Library) else ""
    if (text := text_of(value)) is not None:
        yield Matcher(method, text if is_regex else _as_regex(text))
    elif _ELSEWHERE.search(path):
        return
    elif _TAKES_PATTERNS.fullmatch(path) and (given := arguments_of(value)) and given.positional:
        yield from matchers_in(given, is_regex=False)
    else:
        yield Matcher(method, None)


def _matches_one(matcher: Matcher, method: str, path: str) -> bool | None:
    is_for_method = matcher.method in (None, method)
    if not is_for_method and (method != "ANY" or matcher.method == "OPTIONS"):
        return False
    if matcher.pattern is None:
        return None
    try:
        is_match = compile_safely(matcher.pattern, 0, path).fullmatch(path) is not None
    except (ValueError, re.error):
        # A pattern that is Java's alone, or that could take too long, may match.
        return None
    return None if is_match and not is_for_method else is_match


def _as_regex(pattern: str) -> str:
    pieces = re.split(r"(/\*\*|/\{\*\w+\}|\*\*|\*|\{[^/]*\})", pattern.rstrip("/"))
    wildcards = (
        "(/.*)?" if one[:2] in ("/*", "/{") else ".*" if one == "**" else "[^/]*" for one in pieces[1::2]
    )
    return "".join(
        re.escape(text) + wildcard for text, wildcard in zip(pieces[::2], (*wildcards, "/?"), strict=True)
    )

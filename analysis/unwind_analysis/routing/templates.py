"""Path templates in the one form that all frameworks are translated to.

`{name}` is a parameter, `{*name}` is one that may span slashes, and a `GAP` is a part that is not known.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from unwind_analysis.evaluate.values import GAP

_PARAMETER = re.compile(r"\{(\*?)([^{}]*)\}")
_TOKEN = re.compile(rf"(\{{[^{{}}]*\}}|{GAP})")
_GAPS = re.compile(f"{GAP}+")


def display(template: str) -> str:
    """Return a path as users see it. `{?}` stands for a part that is not known."""
    return _GAPS.sub("{?}", template.replace("{*", "{"))


@lru_cache(maxsize=16_384)
def shape(template: str) -> str:
    """Reduce a path to what identifies it: no parameter names, escapes or trailing slash."""
    return _PARAMETER.sub("{}", unquote(template)).rstrip("/") or "/"


def parameter_names(template: str) -> list[str]:
    return list(dict.fromkeys(name for _, name in _PARAMETER.findall(template)))


def has_wildcard(template: str) -> bool:
    return "{*" in template


def join(prefix: str, path: str) -> str:
    if not prefix or not path:
        return prefix or path
    return prefix.removesuffix("/") + path if path.startswith("/") else prefix + path


def with_unique_names(template: str) -> str:
    """Number a repeated parameter, as in `/users/{id}/posts/{id2}`, since OpenAPI allows no repeats."""
    seen: set[str] = set()
    numbers: dict[str, int] = {}

    def rename(match: re.Match[str]) -> str:
        name = match[2]
        while name in seen:
            number = numbers[match[2]] = numbers.get(match[2], 1) + 1
            name = f"{match[2]}{number}"
        seen.add(name)
        return f"{{{match[1]}{name}}}"

    return _PARAMETER.sub(rename, template)


def matches(template: str, path: str) -> bool:
    """Say whether a request for the path could be served by the template. The path may be a template too."""
    return _fits(template.rstrip("/"), path.rstrip("/"), is_prefix=False)


def is_under(path: str, prefix: str) -> bool:
    """Say whether the path is the prefix or lies below it."""
    prefix = prefix.rstrip("/")
    if "{" not in prefix and GAP not in prefix:
        return f"{path}/".startswith(f"{prefix}/")
    return _fits(prefix, path.rstrip("/"), is_prefix=True)


def _fits(template: str, path: str, *, is_prefix: bool) -> bool:
    # Sets of offsets in place of a regular expression, which could backtrack for ever on many wildcards.
    reached = {0}
    for token in filter(None, _TOKEN.split(template)):
        if token == GAP or token.startswith("{*"):
            reached = set(range(min(reached), len(path) + 1))
        elif token.startswith("{"):
            reached = _ends_in_segment(path, reached)
        else:
            reached = {start + len(token) for start in reached if path.startswith(token, start)}
        if not reached:
            return False
    return any(end == len(path) or (is_prefix and path[end] == "/") for end in reached)


def _ends_in_segment(path: str, starts: set[int]) -> set[int]:
    """A segment's first start reaches all that its later ones do."""
    ends: set[int] = set()
    last = 0
    for start in sorted(starts):
        if start >= last:
            slash = path.find("/", start)
            last = len(path) if slash < 0 else slash
            ends.update(range(start + 1, last + 1))
    return ends

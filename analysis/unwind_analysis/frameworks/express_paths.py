"""Express's path syntax. Versions 4 and 5 spell things differently, and no spelling is valid in both."""

import re
from itertools import product

from unwind_analysis.evaluate.values import GAP
from unwind_analysis.limits import MAX_PATH_VARIANTS
from unwind_analysis.routing.records import Variant

_NAME = re.compile(r'[^\W\d][\w$]*|\w+|"([^"{}/]+)"')
_EMPTY = Variant("")
_WILDCARD = Variant("{*wildcard}")
# A group of plain alternatives, such as `(v1|latest)`, or an optional one.
_CHOICE = re.compile(r"\((?:\?:)?([\w/-]+(?:\|[\w/-]+)*)\)(\?)?")
_REGEX_TOKEN = re.compile(r"\((?:\?<(\w+)>)?([^()?][^()]*)\)|\\([^\w])|(\.[*+])|([\w/-])")


def express_paths(path: str) -> list[Variant]:
    """Return the paths that a pattern stands for, the shortest first."""
    variants, end = _sequence(path, 0)
    if end < len(path):
        raise ValueError("its braces do not match")
    return list(dict.fromkeys(variants))


def regex_path(source: str) -> str | None:
    """Respell a plain regular expression, such as `^\\/users\\/(\\d+)$`, as a string pattern."""
    body = source.replace(r"\/", "/").removeprefix("^").removesuffix("$").removesuffix("/?")
    spelled, position, groups = "", 0, 0
    while position < len(body):
        if choice := _CHOICE.match(body, position):
            spelled, position, groups = spelled + choice[0], choice.end(), groups + ("?:" not in choice[0])
            continue
        token = _REGEX_TOKEN.match(body, position)
        if token is None:
            return None
        name, pattern, escaped, wildcard, plain = token.groups()
        if pattern:
            spelled += "*" if pattern in (".*", ".+") else f":{name or groups}({pattern})"
            groups += 1
        else:
            spelled += "*" if wildcard else plain or f"\\{escaped}"
        position = token.end()
    is_anchored = source.startswith("^") and (source.endswith("$") or spelled.endswith("*"))
    return spelled if is_anchored or spelled in ("*", "/*") else None


def _sequence(path: str, position: int) -> tuple[list[Variant], int]:
    variants = [_EMPTY]
    while position < len(path) and path[position] != "}":
        options, position = _element(path, position)
        variants = [
            Variant(start.template + end.template, start.patterns + end.patterns)
            for start, end in product(variants, options)
        ]
        if len(variants) > MAX_PATH_VARIANTS:
            raise ValueError(f"it has more than {MAX_PATH_VARIANTS} optional forms")
    return variants, position


def _element(path: str, position: int) -> tuple[list[Variant], int]:
    char, rest = path[position], position + 1
    if char in "/." and path.startswith(":", rest):
        return _parameter(path, rest + 1, separator=char)
    if char == ":":
        return _parameter(path, rest, separator="")
    if char == "{":
        inner, end = _sequence(path, rest)
        if end == len(path):
            raise ValueError("its braces do not match")
        return [_EMPTY, *inner], end + 1
    if char == "*":
        name = _NAME.match(path, rest)
        return ([Variant(f"{{*{name[1] or name[0]}}}")], name.end()) if name else ([_WILDCARD], rest)
    if path.startswith("(.*)", position):
        return [_WILDCARD], position + len("(.*)")
    if choice := _CHOICE.match(path, position):
        return [_EMPTY] * bool(choice[2]) + list(map(Variant, choice[1].split("|"))), choice.end()
    if char.isalnum() and path.startswith("?", rest) and "=" not in path:
        return [_EMPTY, Variant(char)], rest + 1
    if char == "\\" and path[rest : rest + 1] not in ("", "{", "}"):
        return [Variant(path[rest])], rest + 1
    if path.startswith("/?", position):
        return [Variant("/")], rest + 1
    if char in "()?+[]|^\\":
        raise ValueError("it is a regular expression")
    return [Variant(char)], rest


def _parameter(path: str, position: int, separator: str) -> tuple[list[Variant], int]:
    match = _NAME.match(path, position)
    if match is None:
        return [Variant(f"{separator}:")], position
    name, position, pattern = match[1] or match[0], match.end(), ""
    if path.startswith("(", position):
        end = closing_parenthesis(path, position)
        pattern, position = path[position + 1 : end], end + 1
    modifier = path[position] if path[position : position + 1] in ("?", "*", "+") else ""
    spans_slashes = pattern in ("*", ".*", ".+") or modifier in ("*", "+")
    patterns = ((name, pattern),) if pattern and not spans_slashes and GAP not in pattern else ()
    variant = Variant(f"{separator}{{{'*' * spans_slashes}{name}}}", patterns)
    return [_EMPTY, variant] if modifier == "?" else [variant], position + len(modifier)


def closing_parenthesis(path: str, position: int) -> int:
    depth = 0
    for token in re.finditer(r"\\.|[()]", path[position:]):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return position + token.start()
    raise ValueError("its parentheses do not match")

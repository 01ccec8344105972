"""Django's two path syntaxes: routes with converters, and regular expressions."""

import re
from functools import lru_cache
from itertools import product

from unwind_analysis.evaluate.values import GAP
from unwind_analysis.limits import MAX_PATH_VARIANTS
from unwind_analysis.routing.records import Variant

CONVERTERS = {
    "int": "[0-9]+",
    "slug": "[-a-zA-Z0-9_]+",
    "uuid": "[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}",
    "path": ".+",
    "str": "[^/]+",
}

_EMPTY = Variant("")
_PARAMETER = re.compile(r"<(?:([^>:]+):)?([^>]+)>")
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_QUANTIFIER = re.compile(r"(?:[?*+]|\{\d*,?\d*\})[?+]?")
_GROUP_START = re.compile(r"\((?:\?P<(?P<name>\w+)>|(?P<look>\?<?[=!])|(?P<plain>\?[a-z]*:?))?")
_FIXED_TEXT = re.compile(r"(?:\$\|)?(?:[\w./-]|\\[./-])*\??(?:\|\$)?")
_UNCONSTRAINED = ("[^/]+", "[^/]*", "[^/]+?", ".+", ".*", ".+?", ".*?")
# Characters that stand for themselves, and that no quantifier follows.
_LITERAL_RUN = re.compile(r"[\w/-]+(?![?*+{])")
_LOOK_AROUND = re.compile(r"\(\?<?[=!]")
_ANCHORS = ("^", "$", r"\A", r"\Z", r"\b")


def route_paths(route: str, converters: dict[str, str]) -> list[Variant]:
    if "{" in route or "}" in route:
        raise ValueError("it has a brace")
    patterns: list[tuple[str, str]] = []

    def respell(match: re.Match[str]) -> str:
        variant = _parameter(match[2], converters.get(match[1] or "str", GAP))
        patterns.extend(variant.patterns)
        return variant.template

    return [Variant(_PARAMETER.sub(respell, route), tuple(patterns))]


def regex_paths(source: str) -> list[Variant]:
    """A group is a parameter. Optional parts and alternatives outside a parameter give several paths."""
    reader = _Reader(source)
    variants = reader.alternatives()
    if reader.position < len(source):
        raise ValueError("its parentheses do not match")
    return list(dict.fromkeys(variants))


def looks_around(source: str) -> bool:
    """Say whether a regular expression tests more than its template shows."""
    return _LOOK_AROUND.search(source) is not None


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._unnamed = 0
        self.position = 0

    def alternatives(self) -> list[Variant]:
        variants = self._sequence()
        while self._source.startswith("|", self.position):
            self.position += 1
            variants = _bounded(variants + self._sequence())
        return variants

    def _sequence(self) -> list[Variant]:
        variants = [_EMPTY]
        while self._source[self.position : self.position + 1] not in ("", "|", ")"):
            pairs = product(variants, self._group() if self._source[self.position] == "(" else self._atom())
            variants = _bounded([Variant(a.template + b.template, a.patterns + b.patterns) for a, b in pairs])
        return variants

    def _atom(self) -> list[Variant]:
        if run := _LITERAL_RUN.match(self._source, self.position):
            self.position = run.end()
            return [Variant(run[0])]
        start, token, quantifier = self.position, self._token(), self._quantifier()
        if token in _ANCHORS:
            return [_EMPTY]
        # A lone dot is nearly always a dot that its author did not escape.
        if _is_class(token) and (token != "." or quantifier):
            while _is_class(self._peek()) and self._peek() != ".":
                self._token()
                self._quantifier()
            return [self._anonymous(self._source[start : self.position])]
        if token[-1] in "{}":
            raise ValueError("it has a brace")
        literal = Variant(token[-1])
        if not quantifier or token[-1] == "/":
            return [literal]
        if quantifier == "?":
            return [_EMPTY, literal]
        raise ValueError("its regular expression repeats a character")

    def _group(self) -> list[Variant]:
        start = self.position
        head = _GROUP_START.match(self._source, start)
        assert head
        self.position = head.end()
        end = self._closing_parenthesis()
        inner = self._source[head.end() : end]
        is_wrapper = head["plain"] or "(?P<" in inner or _FIXED_TEXT.fullmatch(inner)
        if head["look"]:
            options = [_EMPTY]
        elif head["name"]:
            options = [_parameter(head["name"], inner)]
        else:
            options = self.alternatives() if is_wrapper else [self._anonymous(inner)]
        self.position = end + 1
        quantifier = self._quantifier()
        if quantifier and quantifier not in ("?", "??", "{0,1}"):
            return [self._anonymous(self._source[start : self.position])]
        if {option.template for option in options} <= {"", "/"}:
            return [max(options)]
        return [_EMPTY, *options] if quantifier else options

    def _closing_parenthesis(self) -> int:
        depth = 1
        for token in _TOKEN.finditer(self._source, self.position):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if not depth:
                return token.start()
        raise ValueError("its parentheses do not match")

    def _anonymous(self, pattern: str) -> Variant:
        self._unnamed += 1
        return _parameter(f"arg{self._unnamed}", pattern)

    def _peek(self) -> str:
        token = _TOKEN.match(self._source, self.position)
        return token[0] if token else ""

    def _token(self) -> str:
        token = self._peek()
        self.position += len(token)
        return token

    def _quantifier(self) -> str:
        found = _QUANTIFIER.match(self._source, self.position)
        self.position = found.end() if found else self.position
        return found[0] if found else ""


@lru_cache(maxsize=1_024)
def _parameter(name: str, pattern: str) -> Variant:
    is_constrained = pattern not in _UNCONSTRAINED and GAP not in pattern
    patterns = ((name, re.sub(r"\(\?P<\w+>", "(?:", pattern)),) if is_constrained else ()
    spans_slashes = any(map(_matches_slash, _TOKEN.findall(pattern)))
    return Variant(f"{{{'*' * spans_slashes}{name}}}", patterns)


def _is_class(token: str) -> bool:
    return (
        token == "." or (len(token) > 1 and token[0] == "[") or re.fullmatch(r"\\[dwsDWS]", token) is not None
    )


def _matches_slash(token: str) -> bool:
    if token.startswith("["):
        return ("/" in token) != token.startswith("[^")
    return token in (".", "/", r"\/", r"\S", r"\D", r"\W")


def _bounded(variants: list[Variant]) -> list[Variant]:
    if len(variants) > MAX_PATH_VARIANTS:
        raise ValueError(f"it has more than {MAX_PATH_VARIANTS} optional forms")
    return variants

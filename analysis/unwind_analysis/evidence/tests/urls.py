"""Work out the URL that an expression in a test stands for."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.client_calls import VALUE
from unwind_analysis.evidence.tests.source import Source, readable

_STRING = re.compile(r"""[frbu]{0,2}(["'`])_*\1(?=\s*(?:$|%|\.format(?:ted)?\())""")
_FORMATTER = re.compile(r"(?:fmt\.Sprintf|String\.format|format)\(")
_FILLING = re.compile(r"\.format(?:ted)?\(|\s*%\s*\(?")
_WRAPPER = re.compile(r"(?:str|URI\.create|encodeURI|)\(")
_REVERSE = re.compile(r"(?:\w+\.)*(?:reverse(?:_lazy)?|url_for|url_path_for)\(\s*(?:viewname\s*=\s*)?")
_PATH_HELPER = re.compile(r"(?:\w+\.)*(\w+)_(?:path|url)(?:\(|\s|$)")
_VARIABLE = re.compile(r"(?:self\.|cls\.|this\.|@)?[\w$]+")
_ASSIGNMENT = re.compile(
    r"(?<![\w.$])((?:self\.|cls\.|this\.|@)?[\w$]+)(?:: ?\w+)? (?::|\+)?=(?=\s)"
    r"|\blet!?\(:(\w+)\) *(?:\{|do\s)"
)
_OWNER = re.compile(r"^(?:self\.|cls\.|this\.|@)")
_HOLE = re.compile(r"[$#]?\{([^{}]*)\}|%(?:\(\w+\))?[sdv]")
_MOST_STEPS = 6


class Named(NamedTuple):
    """A route's name, as `reverse`, `url_for` or a path helper takes it, or `Controller#action`."""

    name: str


class Urls:
    def __init__(self, source: Source) -> None:
        self._source = source

    def at(self, start: int, end: int, steps: int = _MOST_STEPS) -> str | Named:
        """What is not known is a `VALUE`."""
        if not steps:
            return VALUE
        first, *rest = (self._term(*one, steps - 1) for one in self._source.split(start, "+", end))
        return _below(first, VALUE + "".join(one if isinstance(one, str) else VALUE for one in rest))

    def _term(self, start: int, end: int, steps: int) -> str | Named:
        source, code = self._source, self._source.code[start:end]
        if string := _STRING.match(code):
            form = self._string(start + string.end(1), start + string.end() - 1, steps)
            if (
                isinstance(form, str)
                and form.startswith(VALUE)
                and (call := _FILLING.match(code, string.end()))
            ):
                return _below(self.at(*source.split(start + call.end(), ",")[0], steps), form)
            return form
        if call := _REVERSE.match(code):
            name = self.at(*source.split(start + call.end(), ",")[0], steps)
            return Named(name) if isinstance(name, str) and VALUE not in name else VALUE
        if call := _FORMATTER.match(code):
            form, *given = (self.at(*one, steps) for one in source.split(start + call.end(), ","))
            is_based = given and isinstance(form, str) and form.startswith(VALUE)
            return _below(given[0], str(form)) if is_based else form
        if call := _WRAPPER.match(code):
            return self.at(*source.split(start + call.end(), ",")[0], steps)
        variable = re.split(r"\.format\(| % ", code)[0]
        if _VARIABLE.fullmatch(variable) and (value := self._value_of(variable, start, steps)):
            return value
        helper = _PATH_HELPER.match(code) if source.language == "ruby" else None
        return Named(helper[1]) if helper else VALUE

    def _string(self, start: int, end: int, steps: int) -> str | Named:
        raw = self._source.raw[start:end]
        first = _HOLE.match(raw)
        if first and first[1]:
            # Only the start of a URL is followed. A later variable is an id, whatever this test gives it.
            name = _REVERSE.match(first[1]) and re.search(r"""["']([\w:.-]+)["']""", first[1])
            base = Named(name[1]) if name else self._value_of(first[1], start, steps) or VALUE
            return _below(base, readable(_HOLE.sub(VALUE, raw)))
        return readable(_HOLE.sub(VALUE, raw))

    def _value_of(self, variable: str, use: int, steps: int) -> str | Named | None:
        source = self._source
        for found in reversed(self._assignments.get(_OWNER.sub("", variable), ())):
            if found.end() <= use and self._is_visible(found, variable, use):
                end = source.statement_end(found.end() + (source.code[found.end()] == "\n"))
                if end > use:
                    continue
                return VALUE if found[0].endswith("+=") else self.at(found.end(), end, steps)
        return None

    def _is_visible(self, found: re.Match[str], variable: str, use: int) -> bool:
        source, at = self._source, found.start()
        if not _OWNER.match(found[1] or ""):
            if _OWNER.match(variable) and not all(one.is_group for one in source.blocks_around(at)):
                return False
            return use < source.block_end(at, source.indent(at) - 1)
        # An attribute is set in the same test, or in a set-up of its group.
        return bool(_OWNER.match(variable)) and all(use < one.end for one in source.blocks_around(at))

    @cached_property
    def _assignments(self) -> dict[str, list[re.Match[str]]]:
        found = defaultdict(list)
        for one in _ASSIGNMENT.finditer(self._source.code):
            if one.end() < len(self._source.code):
                found[_OWNER.sub("", one[1] or one[2])].append(one)
        return found


def _below(base: str | Named, form: str) -> str | Named:
    """Put a base in the place of the value that a URL starts with."""
    rest = form.removeprefix(VALUE)
    if isinstance(base, Named):
        return base if not rest or rest.startswith("?") else VALUE
    return base + rest

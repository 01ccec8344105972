"""Find definitions by their names and by their places."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.analysis import Analysis
from unwind_analysis.details import Details
from unwind_analysis.functions.outline import Definition
from unwind_analysis.languages import language_of
from unwind_analysis.shapes.steps import Function
from unwind_analysis.text import Span
from unwind_analysis.workspace.listing import is_test

_ID = re.compile(r"(?:function|method|class|module):(?!:)(.+)")
_FILE_AND_NAME = re.compile(r"([^:]+\.\w+):(?!:)(.+)")
_LAST_WORD = re.compile(r"([\w$]+)\W*$")


class Index:
    """Tests are left out, unless a name or a place says that one is meant."""

    def __init__(self, analysis: Analysis, details: Details) -> None:
        self.analysis = analysis
        self.details = details
        self._sites: dict[str, dict[ir.Site, Definition]] = {}

    @cached_property
    def paths(self) -> list[str]:
        return sorted(path for path in self.analysis.texts if language_of(path) and not is_test(path))

    @cached_property
    def definitions(self) -> list[Definition]:
        return [one for path in self.paths for one in self.details.outline(path)]

    @property
    def functions(self) -> list[Function]:
        return self.functions_where(lambda _: True)

    def functions_where(self, is_wanted: Callable[[str], object]) -> list[Function]:
        """Read only the files whose paths are wanted."""
        outlines = map(self.details.outline, filter(is_wanted, self.paths))
        return [one.function for outline in outlines for one in outline if one.is_function]

    def find(self, name: str) -> list[Function]:
        """`name` is an id, `file:name`, `Class.method`, `Class#method` or a bare name."""
        return [one.function for one in self.named(name) if one.is_function]

    def named(self, name: str) -> list[Definition]:
        """Find classes and files too. A whole name hides those that only end with it."""
        name = match[1] if (match := _ID.fullmatch(name)) else name
        file, wanted = match.groups() if (match := _FILE_AND_NAME.fullmatch(name)) else (None, name)
        if files := self._files(file or name):
            found = [one for path in files for one in self.details.outline(path)]
            if file is None:
                return [one for one in found if one.kind == "module"]
        else:
            word = None if file else _LAST_WORD.search(wanted)
            paths = self.mentioning(word[1]) if word else ()
            found = [one for path in paths for one in self.details.outline(path)]
        ending = f".{_dotted(wanted)}"
        return [one for one in found if one.name == wanted] or [
            one for one in found if one.kind != "module" and f".{_dotted(one.name)}".endswith(ending)
        ]

    def definition(self, function: Function | Definition) -> Definition | None:
        """Return what is defined at a function's site or, if it has no name, the definition around it."""
        return self.defined_at(function.at) or self._around(function.at.path, function.at.body)

    def defined_at(self, site: ir.Site) -> Definition | None:
        if site.path not in self._sites:
            self._sites[site.path] = {one.at: one for one in self.details.outline(site.path)}
        return self._sites[site.path].get(site)

    def holders(self, path: str, word: str) -> list[Definition]:
        """Return the definitions in whose own text a word stands."""
        unit = self.details.unit(path)
        offsets = unit.find_word(word) if unit else []
        found = [self._around(path, key) for key in unit.bodies_at(offsets)] if unit else []
        # A parameter's default or decorator is before the function's body.
        headed = (self.function_at(path, offset) for offset in offsets)
        found += (self.defined_at(one.at) for one in headed if one)
        return list(dict.fromkeys(filter(None, found)))

    def function_at(self, path: str, offset: int) -> Function | None:
        """Return the innermost named function around an offset."""
        functions = (one for one in reversed(self.details.outline(path)) if one.is_function)
        around = (
            one for one in functions if self.whole(one).touches(offset) or self.span(one).touches(offset)
        )
        return next((one.function for one in around), None)

    def span(self, definition: Function | Definition) -> Span:
        """Return where it is named."""
        at = definition.at
        return (at.ordinal >= 0 and self.details.span(at)) or Span(at.path, 0, 0)

    def whole(self, definition: Function | Definition) -> Span:
        at = definition.at
        found = self.details.whole(at) if at.ordinal >= 0 else None
        return found or Span(at.path, 0, len(self.analysis.texts[at.path].data))

    def line(self, definition: Function | Definition) -> int:
        return self.analysis.line(self.span(definition))

    def mentioning(self, word: str) -> Iterator[str]:
        wanted = word.encode(errors="replace")
        pattern = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(wanted))
        for path in self.paths:
            if wanted in (data := self.analysis.texts[path].data) and pattern.search(data):
                yield path

    def _around(self, path: str, key: ir.BodyKey) -> Definition | None:
        around = (one for one in reversed(self.details.outline(path)) if key[: len(one.body)] == one.body)
        return next(around, None)

    def _files(self, name: str) -> list[str]:
        name = name.removeprefix("./")
        if not language_of(name):
            return []
        return (
            [name] if name in self.analysis.texts else [one for one in self.paths if one.endswith(f"/{name}")]
        )


def _dotted(name: str) -> str:
    return name.replace("::", ".").replace("#", ".")

"""Find routes by the names that Django, Flask, Starlette and Rails give them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from unwind_analysis.analysis import Analysis
from unwind_analysis.evidence.tests.rails_names import RailsNames
from unwind_analysis.facts import Route
from unwind_analysis.search import Request

_GIVEN_NAME = re.compile(r"""\b(?:name|endpoint)\s*=\s*["']([^"']+)|\.as_view\(\s*["']([^"']+)""")
_BASENAME = re.compile(r"""(?:base_?name\s*=|register\([^,]*,[^,]*,)\s*r?["']([^"']+)""")
_VIEWSET = re.compile(r"register\([^,]*,\s*(?:viewset\s*=\s*)?(?:\w+\.)*(\w+)")
_QUERYSET = re.compile(
    rb"\nclass (\w+)\((?:(?!\nclass ).)*?\n +queryset = \(?\s*(?:\w+\.)*?(\w+)\.\w*objects", re.S
)
_URL_NAME = re.compile(r"""url_name\s*=\s*["']([^"']+)""")
_NAMESPACE = re.compile(rb"""(?:\bapp_name\s*=|Blueprint\()\s*["']([\w-]+)""")
_QUOTED_WORD = re.compile(r"""["']([\w-]+)["']""")
_MOST_MOUNT_LINES = 4
_COLLECTION_ACTIONS = ("list", "create")
_MEMBER_ACTIONS = ("retrieve", "update", "partial_update", "destroy")


class RouteNames:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._rails = RailsNames(analysis)

    def routes(self, name: str, method: str, language: str) -> list[Route]:
        """A name stands for a path, whichever method it was given with. An ambiguous one gives nothing."""
        named = self._rails.named(name) if language == "ruby" else self._in_python(name)
        request = Request(method, "")
        # One registration can give several paths, as with an optional format. The shortest is the name's.
        longest_first = sorted(named, key=lambda one: -len(one.template))
        paths = {(one.service, one.registration.call, one.base): one for one in longest_first}
        found = [
            route
            for service, template in {(one.service, one.template) for one in paths.values()}
            for route in self._by_template[service, template]
            if request.accepts(route.method)
        ]
        return found if len({one.template.rstrip("/") for one in found}) == 1 else []

    def _in_python(self, name: str) -> list[Route]:
        if whole := self._python_names.get(name):
            named, spaces = whole, set()
        else:
            *outer, own = name.split(":" if ":" in name else ".")
            named, spaces = self._python_names.get(own, []), set(outer)
        if len({one.template for one in named}) <= 1:
            return named
        within = [one for one in named if spaces <= self._namespaces(one)]
        # A name with no namespace is that of a route with none.
        fewest = min((len(self._namespaces(one)) for one in within), default=0)
        return [one for one in within if len(self._namespaces(one)) == fewest]

    @cached_property
    def _by_template(self) -> dict[tuple[str, str], list[Route]]:
        found = defaultdict(list)
        for route in self._analysis.routing.routes:
            found[route.service, route.template].append(route)
        return found

    @cached_property
    def _python_names(self) -> dict[str, list[Route]]:
        found = defaultdict(list)
        for route in self._analysis.routing.routes:
            for name in self._names_in_python(route) if route.file.endswith(".py") else ():
                found[name].append(route)
        return found

    def _names_in_python(self, route: Route) -> Iterator[str]:
        call = self._analysis.source(route.registration.call)
        *owner, function = (route.handler.name or "").split(".")
        if basename := route.framework == "drf" and self._basename(route):
            given = _URL_NAME.search(call)
            usual = "list" if function in _COLLECTION_ACTIONS else "detail" * (function in _MEMBER_ACTIONS)
            yield f"{basename}-{given[1] if given else usual or function.replace('_', '-')}"
        elif given := _GIVEN_NAME.search(call):
            yield given[1] or given[2]
        elif route.framework not in ("django", "drf"):
            yield owner[-1].lower() if owner and route.framework.startswith("flask") else function

    def _basename(self, route: Route) -> str | None:
        for call in (self._analysis.source(route.registration.call), *self._mounts(route)):
            if viewset := _VIEWSET.search(call):
                given = _BASENAME.search(call)
                return given[1] if given else self._models.get(viewset[1])
        return None

    @cached_property
    def _models(self) -> dict[str, str]:
        """The model of each view set's `queryset`, after which a router names its routes."""
        return {
            found[1].decode(): found[2].decode().lower()
            for path, text in self._analysis.texts.items()
            if path.endswith(".py") and b" queryset = " in text.data
            for found in _QUERYSET.finditer(text.data)
        }

    def _mounts(self, route: Route) -> list[str]:
        """Return the text of each mount, from its line's start to the end of its brackets."""
        found = []
        for step in route.steps:
            if step.role in ("mount", "prefix") and (text := self._analysis.texts.get(step.span.path)):
                line = text.line_of(step.span.start)
                own = text.line(line)
                opened = [text.line(line - 1)] if line and "(" not in own else []
                last = line + _MOST_MOUNT_LINES * bool(opened or own.count("(") > own.count(")"))
                lines = "".join([*opened, *map(text.line, range(line, last + 1))])
                found.append(lines.partition("    )")[0])
        return found

    def _namespaces(self, route: Route) -> set[str]:
        texts = self._analysis.texts
        mounts = {one.span.path for one in route.steps if one.role in ("mount", "prefix")}
        files = mounts and mounts | {route.file}
        declared = {
            one.decode() for path in files if path in texts for one in _NAMESPACE.findall(texts[path].data)
        }
        included = (call.partition("include(")[2] for call in self._mounts(route))
        return declared | {one for call in included for one in _QUOTED_WORD.findall(call)}

"""pytest and unittest, with Django's test cases."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from unwind_play.mining import assertions, calls, effects, library, members, modules
from unwind_play.mining.clients import python as clients
from unwind_play.mining.machine import Machine
from unwind_play.mining.record import Followed
from unwind_play.mining.sources import Sources, is_test_code
from unwind_play.mining.values import (
    MISSING,
    Class,
    Function,
    Instance,
    Named,
    Outside,
    Scope,
    Value,
    settled,
)

FILES = re.compile(r"(^|/)(test[^/]*|[^/]*_tests?)\.py$")

_HOOKS = ("setUpClass", "setup_class", "setUpTestData", "setUp", "asyncSetUp", "setup_method")
_MOST_CASES = 50


def follow(sources: Sources, path: str) -> Iterator[Followed]:
    vm = Machine(sources, [clients.read, assertions.read, library.read])
    folders = path.split("/")[:-1]
    conftests = [posixpath.join(*folders[:depth], "conftest.py") for depth in range(len(folders), -1, -1)]
    scopes = [modules.load(vm, one).scope for one in (path, *conftests) if one in sources.analysis.texts]
    offered = [one for scope in scopes for one in _fixtures(scope)]
    for_module = scopes[0].names.get("pytestmark", [])
    marks = [
        one for one in (for_module if type(for_module) is list else [for_module]) if type(one) is Outside
    ]
    for name, value in list(scopes[0].names.items()):
        if isinstance(value, Function) and name.startswith("test") and not _mark(value, "fixture"):
            yield from _cases(vm, name, value, None, offered, marks)
        elif isinstance(value, Class) and _is_suite(value):
            own = [one for cls in value.line for one in _fixtures(cls.scope)]
            inherited = [*marks, *(one for cls in value.line for one in cls.marks)]
            for method in dict.fromkeys(one for cls in value.line for one in cls.scope.names):
                if re.fullmatch(r"test\w*", method) and isinstance(test := value.find(method), Function):
                    yield from _cases(vm, f"{name}.{method}", test, value, [*own, *offered], inherited)


def _cases(
    vm: Machine, title: str, test: Function, cls: Class | None, offered: list[Function], outer: list[Outside]
) -> Iterator[Followed]:
    marks = [*test.marks, *outer]
    if any(one.name in ("skip", "xfail", "expectedFailure") for one in marks):
        return
    cases: list[Named] = [{}]
    for rows in filter(None, (_rows(one) for one in marks if one.name == "parametrize")):
        cases = [case | row for case in cases for row in rows][:_MOST_CASES]
    for number, case in enumerate(cases, 1):
        with vm.testing(test.node.at) as events:
            effects.of_marks(vm, marks)
            run = _Run(vm, offered, Instance(cls) if cls else None, library.snapshot(case))
            run.set_up(
                [name for one in marks if one.name == "usefixtures" for name in one.links[-1].given or ()]
            )
            run.call(test)
        numbered = f"{title} {number}" if len(cases) > 1 else title
        yield Followed(vm, numbered, test.node.at, list(vm.at_import), events, vm.claimed, vm.dropped)


@dataclass
class _Run:
    """`offered` are the fixtures, the nearest first. Each runs anew for each test, whatever its scope."""

    vm: Machine
    offered: list[Function]
    this: Instance | None
    given: Named
    made: dict[Function, Value] = field(default_factory=dict)

    def set_up(self, used: list[Value]) -> None:
        automatic = [_name(one) for one in reversed(self.offered) if _option(one, "autouse") is True]
        for name in (*automatic, *used):
            self.fixture(str(name))
        if self.this is None:
            return
        cls, bases = self.this.cls, " ".join(one.dotted for one in self.this.cls.library_bases)
        if isinstance(maker := cls.find("client_class"), Outside):
            self.this.fields["client"] = self.vm.call(maker)
        elif kind := re.search(r"rest_framework|django|flask_testing", bases):
            kinds: dict[str, clients.Kind] = {"rest_framework": "drf", "django": "django"}
            self.this.fields["client"] = clients.Client(kinds.get(kind[0], "flask"))
        if isinstance(cls.find("fixtures"), list):
            self.vm.obstruct("loads Django's fixtures")
        for name in _HOOKS:
            if isinstance(hook := cls.find(name), Function):
                effects.of_marks(self.vm, hook.marks)
                self.vm.call(members.member(self.vm, self.this, name))

    def call(self, function: Function) -> Value:
        parameters = self.vm.sources.body(function.scope.path, function.node.body).parameters
        wanted = [one for one in parameters[bool(function.owner) :] if one.name and not one.default]
        named = {str(one.name): self.fixture(str(one.name), function) for one in wanted}
        return calls.call(
            self.vm, self.vm.bound(function, self.this) if function.owner else function, [], named
        )

    def fixture(self, name: str, asker: Function | None = None) -> Value:
        if name in self.given:
            return self.given[name]
        found = [one for one in self.offered if _name(one) == name]
        # A fixture may ask for the one that it overrides.
        found = found[found.index(asker) + 1 :] if asker in found else found
        if not found:
            return self.given.setdefault(name, self._of_plugin(name))
        if found[0] not in self.made:
            self.made[found[0]] = Outside.called(name)
            self.made[found[0]] = self.call(found[0])
        return self.made[found[0]]

    def _of_plugin(self, name: str) -> Value:
        if name == "request":
            fields = {"cls": self.this and self.this.cls, "instance": self.this}
            return Instance(Class("request", Scope("conftest.py")), fields)
        if name in ("client", "async_client", "admin_client"):
            is_django = any(
                one.framework in ("django", "drf") for one in self.vm.sources.analysis.routing.routes
            )
            return clients.Client(
                "django" if is_django else "flask", caller="admin" if "admin" in name else None
            )
        return Outside.called(name)


def _fixtures(scope: Scope) -> list[Function]:
    values = [settled(scope.names, name) for name in list(scope.names) if "/" not in name]
    return [
        one
        for one in values
        if isinstance(one, Function) and is_test_code(one.scope.path) and _mark(one, "fixture")
    ]


def _rows(mark: Outside) -> list[Named]:
    """Where the cases are not known, the test runs once with values that are not known."""
    match mark.links[-1].given:
        case [str() | list() as names, list() as rows, *_] if not (mark.links[-1].named or {}).get(
            "indirect"
        ):
            keys = re.findall(r"\w+", str(names))
            return [dict(zip(keys, _cells(row, len(keys)), strict=False)) for row in rows]
    return []


def _cells(row: Value, count: int) -> list[Value]:
    if isinstance(row, Outside) and row.name == "param":
        return row.links[-1].given or []
    return [row] if count == 1 else row if isinstance(row, list) else []


def _is_suite(cls: Class) -> bool:
    is_case = any(one.name.endswith("TestCase") for one in cls.library_bases)
    return (is_case or cls.name.startswith("Test")) and cls.find("__test__") in (MISSING, True)


def _mark(function: Function, name: str) -> Outside | None:
    return next((one for one in function.marks if one.name == name), None)


def _option(fixture: Function, name: str) -> Value:
    mark = _mark(fixture, "fixture")
    return (mark.links[-1].named or {}).get(name) if mark else None


def _name(fixture: Function) -> str:
    return str(_option(fixture, "name") or fixture.node.name)

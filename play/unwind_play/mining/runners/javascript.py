"""Jest, Vitest, Mocha, tap and Node's own runner."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_play.mining import assertions, library, modules
from unwind_play.mining.clients import javascript as clients
from unwind_play.mining.machine import Machine
from unwind_play.mining.record import Event, Followed
from unwind_play.mining.sources import Sources
from unwind_play.mining.values import MISSING, Function, Named, Outside, Unknown, Value

FILES = re.compile(r"\.[cm]?[jt]sx?$")

_GROUPS, _TESTS = ("describe", "suite", "context"), ("it", "test", "specify")
_BEFORE = ("before", "beforeAll", "beforeEach")
_IDLE = ("after", "afterAll", "afterEach", "xit", "xtest", "xdescribe")
_MODIFIERS = {"only", "each", "concurrent", "sequential", "serial", "skipIf", "runIf"}
_SKIPS = {"skip", "todo", "failing", "fails"}
_MOST_CASES = 50


class _Test(NamedTuple):
    title: str
    function: Function
    given: list[Value]


@dataclass
class _Group:
    title: str = ""
    once: list[Function] = field(default_factory=list)
    each: list[Function] = field(default_factory=list)
    members: list[_Group | _Test] = field(default_factory=list)


class _Collector:
    def __init__(self) -> None:
        self.open = [_Group()]

    def read(self, vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
        names = [one.name for one in callee.links]
        word = next((one for one in reversed(names) if one not in _MODIFIERS | _SKIPS), "")
        function = next((one for one in given if isinstance(one, Function)), None)
        if callee.is_own or word not in (*_GROUPS, *_TESTS, *_BEFORE, *_IDLE):
            return MISSING
        if function is None:
            return callee.result(given, named)
        options = {key for one in given if isinstance(one, dict) for key in one if one[key] is True}
        if word in _IDLE or _SKIPS & {*names, *options}:
            return None
        if not self.open:
            # A subtest is a part of the test that runs.
            return vm.call(function, _context())
        if word in _BEFORE:
            (self.open[-1].each if word == "beforeEach" else self.open[-1].once).append(function)
            return None
        title = re.sub("\0\\d+\0", "…", given[0]) if isinstance(given[0], str) else ""
        rows = _rows(callee)
        for number, row in enumerate(rows, 1):
            own = f"{title} {number}" if len(rows) > 1 else title
            self.open[-1].members.append(
                made := _Group(own) if word in _GROUPS else _Test(own, function, row)
            )
            if isinstance(made, _Group):
                self.open.append(made)
                vm.call(function, *row)
                self.open.pop()
        return None


def follow(sources: Sources, path: str) -> Iterator[Followed]:
    collector = _Collector()
    vm = Machine(sources, [collector.read, clients.read, assertions.read, library.read])
    modules.load(vm, path)
    top, collector.open = collector.open[0], []
    yield from _follow_group(vm, top, "", vm.at_import, [])


def _follow_group(
    vm: Machine, group: _Group, above: str, shared: list[Event], each: list[Function]
) -> Iterator[Followed]:
    for hook in group.once:
        with vm.testing(hook.node.at) as events:
            vm.call(hook, _context())
        shared = [*shared, *events]
    each = [*each, *group.each]
    for member in group.members:
        title = f"{above} {member.title}".strip()
        if isinstance(member, _Group):
            yield from _follow_group(vm, member, title, shared, each)
            continue
        with vm.testing(member.function.node.at) as events:
            for hook in each:
                vm.call(hook, _context())
            vm.call(member.function, *member.given)
        yield Followed(vm, title, member.function.node.at, list(shared), events, vm.claimed, vm.dropped)


def _rows(callee: Outside) -> list[list[Value]]:
    table = next((one.given[0] for one in callee.links if one.name == "each" and one.given), MISSING)
    if isinstance(table, list):
        return [one if isinstance(one, list) else [one] for one in table[:_MOST_CASES]]
    return [[_context() if table is MISSING else Unknown("a row")]]


def _context() -> Outside:
    """The runner's own argument, which is also `done`."""
    return Outside.called("t")

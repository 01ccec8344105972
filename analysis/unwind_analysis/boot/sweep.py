"""Make start-up reach every candidate site, by the most faithful way that can be found.

A module runs through whoever imports it, and a function through whoever calls it, if they can be found.
Otherwise it runs on its own with unknown arguments, and what it adds to routers made elsewhere is
conditional; or, if nothing in the project so much as names it, unmounted.
"""

import posixpath
import re
from collections.abc import Callable

from unwind_analysis import ir
from unwind_analysis.boot.reads import Reads, count_mentions
from unwind_analysis.boot.sites import Sites, calling_bodies
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Bound, Class, Closure, Condition, Value
from unwind_analysis.frameworks.framework import SiteKind
from unwind_analysis.limits import MAX_CALLER_DEPTH, MAX_CALLERS
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import BodyId, Mount, Route, Use
from unwind_analysis.syntax import Unit

_STARTS_SERVER = re.compile(rb"\.listen\(|__main__|uvicorn")
_PACKAGE_FILES = ("index", "__init__")


class Sweep:
    def __init__(self, vm: Machine, reads: Reads, sites: Sites, recorder: Recorder) -> None:
        self._vm = vm
        self._reads = reads
        self._sites = sites
        self._recorder = recorder
        self._tried: set[BodyId] = set()
        # How often each function had been entered once the sweep had run it on its own.
        self._entries_after: dict[BodyId, int] = {}

    def run(self, entry_points: list[str]) -> None:
        """The user's entry points come first. Each is a file, or `file:function` for a factory."""
        holders = self._sites.holders
        self._run_hooks(self._recorder.before_sweep)
        for path, _, function in (entry.partition(":") for entry in entry_points):
            self._run_entry(path)
            if function:
                with self._vm.budget.for_wiring():
                    self._vm.call(self._vm.member(self._vm.module(path), function))
        for path in filter(self._reads.sees, self._vm.language.entry_points()):
            self._run_entry(path)
        makers = [identity for identity, holder in holders.items() if SiteKind.APP in holder.kinds]
        for identity in sorted(makers, key=lambda identity: bool(identity[1])):
            self._reach(identity, as_entry=True)
        others = [identity for identity, holder in holders.items() if holder.kinds != {SiteKind.ROUTER}]
        for identity in sorted(others, key=lambda identity: bool(identity[1])):
            self._reach(identity, as_entry=False)
        for identity in makers:
            self._retry_factory(identity)
        self._run_hooks(self._recorder.after_sweep)

    def is_superseded(self, swept: BodyId | None) -> bool:
        """Say whether a function that the sweep ran on its own was later called by the project's code."""
        return swept in self._entries_after and self._vm.entered[swept] > self._entries_after[swept]

    def _run_hooks(self, hooks: list[Callable[[], None]]) -> None:
        for hook in hooks:
            try:
                hook()
            except Exception as error:
                self._vm.contain(error, ".")

    def _run_entry(self, path: str) -> None:
        module = self._vm.module(path)
        if module.scope is None:
            self._vm.entry_modules.add(path)
            self._vm.load(module)

    def _reach(self, identity: BodyId, *, as_entry: bool, depth: int = 0) -> None:
        path, key = identity
        if identity in self._vm.entered:
            return
        if as_entry:
            self._run_entry(path)
        else:
            self._reach_module(path)
        for end in range(1, len(key) + 1):
            step = (path, key[:end])
            if step not in self._vm.entered and not self._run_definition(step, depth):
                return

    def _reach_module(self, path: str) -> None:
        vm, module = self._vm, self._vm.module(path)
        if module.scope is not None:
            return
        if not self._registers_on_load(path):
            vm.load(module)
            return
        importers = [
            other for other in self._reads.search(_imports_module, _module_name(path)) if other != path
        ]
        for importer in importers:
            if module.scope is None and importer in vm.modules:
                vm.load(vm.modules[importer])
        if module.scope is None and self._reads.of_file(path, _starts_server):
            self._run_entry(path)
        is_dead = not importers and not vm.has_lost_import
        wording = f"nothing imports {path}" if is_dead else f"if {path} is imported"
        with vm.under((circumstance(wording, is_dead=is_dead),)):
            vm.load(module)

    def _registers_on_load(self, path: str) -> bool:
        """Say whether a module may add to a router that it did not make."""
        holder = self._sites.holders.get((path, ()))
        return holder is not None and not holder.kinds & {SiteKind.APP, SiteKind.ROUTER}

    def _run_definition(self, step: BodyId, depth: int) -> bool:
        """Run the function or class at `step`, and say whether it ran."""
        vm = self._vm
        definition = vm.definitions.get(step)
        if isinstance(definition, Class):
            classes.prepare(vm, definition)
        elif definition and step not in self._tried and not self._is_handler(definition):
            self._tried.add(step)
            self._run_function(definition, step, depth)
        return step in vm.entered

    def _run_function(self, function: Closure, step: BodyId, depth: int) -> None:
        # A function with defaults for everything is better run on its own than with one caller's choices.
        body = self._reads.body(*step)
        is_method = function.owner is not None
        needs_caller = is_method or (body is not None and any(not one.default for one in body.parameters))
        holder = self._sites.holders.get(step)
        if needs_caller and not is_method and holder and SiteKind.APP in holder.kinds:
            # Its arguments often have no bearing on routes, and then its callers are not worth running.
            self._call_alone(function, step)
            if not self._is_settled(step):
                self._try_callers(function, step, depth, needs_caller=True)
            return
        self._try_callers(function, step, depth, needs_caller=needs_caller)
        if step not in self._vm.entered:
            self._call_alone(function, step)

    def _retry_factory(self, step: BodyId) -> None:
        """If a factory's defaults leave most routers unmounted, its callers may be handing them in."""
        function = self._vm.definitions.get(step)
        if not isinstance(function, Closure):
            return
        body, routers = self._reads.body(*step), self._recorder.routers
        mounted = {one.child for router in routers for one in router.records if isinstance(one, Mount)}
        loose = [one for one in routers if one.records and not one.is_app and one not in mounted]
        served = {one.child for app in routers if app.is_app for one in app.records if isinstance(one, Mount)}
        defaults = [one.default for one in body.parameters] if body else []
        if defaults and all(defaults) and len(loose) > len(served):
            self._try_callers(function, step, 0, needs_caller=True)

    def _is_settled(self, swept: BodyId) -> bool:
        records = [one for router in self._recorder.routers for one in router.records if one.swept == swept]
        return any(not isinstance(record, Use) for record in records) and not any(
            record.conditions
            or record.piece.reason
            or record.piece.assumed
            or (isinstance(record, Mount) and (record.child is None or record.child.is_adrift))
            for record in records
        )

    def _try_callers(self, function: Closure, step: BodyId, depth: int, *, needs_caller: bool) -> None:
        name = self._called_as(function)
        if name is None or depth >= MAX_CALLER_DEPTH:
            return
        path, entries = step[0], self._vm.entered.get(step)
        callers = [
            (other, key)
            for other, keys in self._reads.search(calling_bodies, name).items()
            if other == path
            or self._vm.language.may_call(other, function)
            or self._refers_to(other, function)
            for key in keys
            if not key or needs_caller or self._sites.directly_in_body(other, key)
        ]
        for caller in sorted(callers, key=lambda caller: len(caller[1]))[:MAX_CALLERS]:
            if self._vm.entered.get(step) == entries:
                self._reach(caller, as_entry=not caller[1], depth=depth + 1)

    def _called_as(self, function: Closure) -> str | None:
        if function.owner and function.node.name == self._vm.language.constructor:
            return function.owner.node.name
        return function.node.name

    def _refers_to(self, other: str, function: Closure) -> bool:
        """Tell a file that may call this function from one that calls another of the same name."""
        path = function.node.at.path
        names = (_module_name(path), posixpath.basename(posixpath.dirname(path)))
        if function.owner:
            names = (function.owner.node.name or names[0], names[0])
        return any(name and self._reads.of_file(other, count_mentions, name) for name in names)

    def _call_alone(self, function: Closure, step: BodyId) -> None:
        vm = self._vm
        with vm.detached((self._reason_to_run(function),)), vm.budget.for_wiring():
            vm.swept = step
            callee: Value = function
            if owner := function.owner:
                instance = owner.last_instance or classes.instantiate(vm, owner, Arguments(is_open=True))
                callee = Bound(function, instance)
            if step not in vm.entered:
                vm.call_with(callee, Arguments(is_open=True))
        if step in vm.entered:
            self._entries_after[step] = vm.entered[step]

    def _reason_to_run(self, function: Closure) -> Condition:
        name = self._called_as(function)
        if name is None:
            return circumstance("if its enclosing function is called", function.node.at)
        is_dead = not function.slots.get(ir.DECORATED) and (
            sum(self._reads.search(count_mentions, name).values()) == 1 and not self._vm.has_lost_import
        )
        wording = f"nothing calls `{name}`" if is_dead else f"if `{name}` is called"
        return circumstance(wording, function.node.at, is_dead=is_dead)

    def _is_handler(self, function: Closure) -> bool:
        """What runs for a request is no part of start-up, whatever it calls."""
        return any(
            callee.definition == function.node.at
            for router in self._recorder.routers
            for record in router.records
            for callee in (*record.middleware, *([record.handler] if isinstance(record, Route) else []))
        )


def _module_name(path: str) -> str:
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in _PACKAGE_FILES and folder else name


def _imports_module(unit: Unit, name: str) -> bool:
    """Say whether the name stands where a module's could: on an import's line, or on one of its own."""
    lines = (unit.text.line(unit.text.line_of(offset)).strip() for offset in unit.find_word(name))
    return any(
        not line.startswith(unit.grammar.line_comment) and re.search(r"\b(import|require|from)\b|^\S+$", line)
        for line in lines
    )


def _starts_server(unit: Unit) -> bool:
    return _STARTS_SERVER.search(unit.text.data) is not None

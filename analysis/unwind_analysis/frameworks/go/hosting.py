"""Decide which routers are applications. In Go the same constructor makes those that are only mounted.

A router that is served is one. So is a router that nothing mounts, unless the module's servers are all known
and serve others.
"""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TypeVar

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Library, Native, Value, is_none
from unwind_analysis.frameworks.go import chains
from unwind_analysis.frameworks.go.handlers import Layer, targets
from unwind_analysis.frameworks.go.routers import GoRouter
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Mount, Piece, Place, Router

SomeRouter = TypeVar("SomeRouter", bound=GoRouter)

_SERVES = re.compile(r"Serve|Listen|Run|Start|adapter|lambda|gateway", re.IGNORECASE)
# Each with the position of its handler. A server has methods of the same names.
SERVING_FUNCTIONS = {"ListenAndServe": 1, "ListenAndServeTLS": 3, "Serve": 1, "ServeTLS": 1}


class Hosting:
    """One boot's routers and servers. It is called after the sweep."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.made: list[GoRouter] = []
        self._stand_ins: list[tuple[GoRouter, bool]] = []
        self._fakes: list[Router] = []
        self._with_unknown_server: set[str] = set()

    def declare(
        self,
        kind: type[GoRouter],
        package: str,
        *,
        constructors: tuple[str, ...] = (),
        root_types: tuple[str, ...],
        other_types: tuple[str, ...] = (),
        conversions: tuple[str, ...] = (),
    ) -> None:
        """Install a framework. A value of one of `root_types` is made by a constructor, and is no group."""
        vm = self.recorder.vm
        vm.library |= {f"{package}.{name}": lambda *_: self.make(kind) for name in constructors}
        vm.library |= {f"{package}.{name}": lambda _, given: given.at(0) for name in conversions}
        for name in root_types + other_types:
            vm.stand_ins[f"{package}.{name}"] = partial(self._stand_in, kind, name in root_types)
        vm.routing_members |= kind.member_names

    def make(self, kind: type[SomeRouter]) -> SomeRouter:
        value = kind.create(self.recorder)
        self.made.append(value)
        return value

    def serve(self, handler: Value) -> Value:
        vm = self.recorder.vm
        for target in targets(vm, handler, into_routers=True):
            core = target.core
            if is_none(core):
                core = vm.member(Library("net/http"), "DefaultServeMux")
            if not isinstance(core, GoRouter):
                self._with_unknown_server.add(self._module(current_call(vm).path))
            elif target.stripped:
                host = self.make(type(core))
                host.router.listens = True
                whole = self.recorder.implied_piece()
                host.router.records += host.mounts(whole, target, target.middleware, is_subtree=True)
            elif not (router := (core.top or core).router).listens:
                router.listens = True
                router.wrappers += target.middleware
        return Library("net/http.ListenAndServe()")

    def serve_in_test(self, vm: Machine, given: Arguments) -> Value:
        """A fake of another service often lies in a package that only tests import."""
        found = (target.core for target in targets(vm, given.at(0), into_routers=True))
        self._fakes += (core.router for core in found if isinstance(core, GoRouter))
        return Library("net/http/httptest.NewServer()")

    def __call__(self) -> None:
        for router in self._fakes:
            if not router.listens:
                router.records.clear()
        mounted = self._mounted()
        for value, is_root in self._stand_ins:
            if value.has_origin and value.router not in mounted:
                self._place(value, is_root=is_root)
        mounted = self._mounted()
        by_module: defaultdict[str, list[GoRouter]] = defaultdict(list)
        for value in (value for value in self.made if value.has_origin):
            by_module[self._module(value.router.at.path)].append(value)
        served = {self._module(one.router.at.path) for one in self.made if one.router.listens}
        for module, values in by_module.items():
            is_settled = module in served - self._with_unknown_server
            alone = [one for one in values if one.router.listens or one.router not in mounted]
            live = [one for one in alone if one.router.listens or not one.router.is_dead] or alone
            hiding = [one for one in live if _hides_router(one.router, set())]
            for one in live:
                router = one.router
                is_top = not is_settled and (one in hiding or not hiding)
                router.is_app = (
                    router.listens or one.is_engine or is_top or bool(_SERVES.search(router.passed_to or ""))
                )

    def _stand_in(self, kind: type[GoRouter], is_root: bool, vm: Machine, given: Arguments) -> Value:
        value = kind.create(self.recorder)
        # Where a router is first used says nothing of where it was made.
        value.router.is_adrift, value.router.born, value.has_origin = True, (), False
        self._stand_ins.append((value, is_root))
        return value

    def _place(self, value: GoRouter, *, is_root: bool) -> None:
        """A value of a router's own type is the module's router of that type, if it has only one."""
        router, module = value.router, self._module(value.router.at.path)
        hosts = [
            one
            for one in self.made
            if type(one) is type(value) and self._module(one.router.at.path) == module
        ]
        if is_root and value.is_engine and len({host.router.at for host in hosts}) > 1:
            # Whichever engine it is, its paths are whole. All such values make one application.
            hosts = [one for one in hosts if any(one is other for other, _ in self._stand_ins)]
        if is_root and len({host.router.at for host in hosts}) == 1:
            for host in hosts:
                mount = Mount(piece=Piece("", Place(router.at)), child=router, swept=router.swept)
                host.router.records.append(replace(mount, middleware=tuple(host.middleware)))
                host.router.listens = host.router.listens or router.listens
            router.is_adrift = router.listens = False
        elif router.listens or (is_root and value.is_engine):
            router.is_adrift = False
            self.made.append(value)
        elif router.records and all(any(c.is_dead for c in one.conditions) for one in router.records):
            router.is_adrift = False

    def _mounted(self) -> set[Router | None]:
        records = (record for router in self.recorder.routers for record in router.records)
        return {record.child for record in records if isinstance(record, Mount)}

    def _module(self, path: str) -> str:
        return self.recorder.vm.language.package_of(path)[1]


class _Server(Native):
    """An `http.Server`."""

    def __init__(self, hosting: Hosting, given: Arguments) -> None:
        super().__init__()
        self.slots.update(given.named.items())
        self._hosting = hosting
        if handler := given.get(None, "Handler"):
            # It is often started by a goroutine or a library that is not followed.
            hosting.serve(handler)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in SERVING_FUNCTIONS:
            return Builtin(lambda *_: self._hosting.serve(vm.read(self, "Handler") or NONE))
        return Library(f"net/http.Server().{name}")

    def passed_to(self, callee: str) -> None:
        self._hosting.serve(self.slots.get("Handler") or NONE)


def hosting_of(recorder: Recorder) -> Hosting:
    """Return the one that all of Go's frameworks share. The first to ask installs `net/http`'s servers."""
    if found := next((hook for hook in recorder.after_sweep if isinstance(hook, Hosting)), None):
        return found
    hosting, library = Hosting(recorder), recorder.vm.library
    recorder.after_sweep.append(hosting)
    for name, position in SERVING_FUNCTIONS.items():
        library[f"net/http.{name}"] = partial(_serve, hosting, position)
    library["net/http.Server{}"] = lambda _, given: _Server(hosting, given)
    library["net/http.StripPrefix"] = lambda _, given: Layer(given.at(1), stripped=given.at(0))
    library["net/http.Handler"] = library["net/http.HandlerFunc"] = lambda _, given: given.at(0)
    for name in ("NewServer", "NewTLSServer", "NewUnstartedServer"):
        library[f"net/http/httptest.{name}"] = hosting.serve_in_test
    chains.install(recorder, hosting.serve)
    return hosting


def _serve(hosting: Hosting, position: int, vm: Machine, given: Arguments) -> Value:
    return hosting.serve(given.at(position))


def _hides_router(router: Router, seen: set[Router]) -> bool:
    """Say whether something unknown is mounted below the router, which could be any of the others."""
    seen.add(router)
    return any(
        _hides_router(one.child, seen) if one.child else not one.is_foreign
        for one in router.records
        if isinstance(one, Mount) and one.child not in seen
    )

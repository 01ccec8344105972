"""Make the records. A path is the global prefix, the version, and a module's, class's and method's part."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain, product

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.values import GAP, NONE, Class, Closure, Conditions, Const, Seq, Unknown, Value
from unwind_analysis.frameworks.nestjs.application import Application, Prefix, Versioning
from unwind_analysis.frameworks.nestjs.decorators import ENHANCERS, Decorators, Notes
from unwind_analysis.frameworks.nestjs.middleware import bindings_of, global_enhancers
from unwind_analysis.frameworks.nestjs.modules import Graph, Inclusion, scan
from unwind_analysis.frameworks.nestjs.paths import Selector, Versions, default_arm
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import Recorder, alternatives, flattened, mount_of
from unwind_analysis.routing.records import ANY, Callee, Mount, Piece, Route, Router

# A route's option. Under each kind of enhancer, another says how many of its middleware are of that kind.
CONTROLLER = "controller"

# The pieces that go before a module's path, and the conditions under which they do.
_Lead = tuple[tuple[Piece, ...], Conditions]


def serve(decorators: Decorators, apps: list[Application]) -> None:
    recorder = decorators.recorder
    for app in apps:
        app.router.is_app = not _serves_nothing(app, apps)
    serving = [app for app in apps if app.router.is_app]
    if len(serving) == 1:
        _adopt(serving[0], _handed_away(decorators, apps))
    servers = [_Server(decorators, app.start(listens=False)) for app in serving]
    for server in servers:
        server.mount_controllers()
    served = {base for server in servers for cls in server.served for base in decorators.lineage(cls)}
    unserved = [cls for cls in decorators.route_holders if cls not in served]
    bases = {base for cls in unserved for base in decorators.lineage(cls)[1:]}
    detached = {cls: _detached(decorators, cls) for cls in unserved if cls not in bases}
    handed = {cls for app in apps for cls in app.graph.lent}
    for one in _handed_away(decorators, apps).inclusions if detached and len(serving) > 1 else ():
        handed.update(cls for _, cls in flattened(recorder.vm.member(one.options, "controllers")))
    for cls, router in detached.items():
        if cls in handed or not servers:
            router.passed_to = (
                "code that was not followed" if servers else "an application that was not found"
            )
    has_strays = any(router.records for router in detached.values())
    for server in servers:
        for place, value in server.lost:
            # With all of the project's controllers in place, it can only be a library's module.
            if has_strays or value.is_lost_module:
                recorder.add(server.app.router, mount_of(Piece("", place), value))


def _serves_nothing(app: Application, apps: list[Application]) -> bool:
    """A script or a worker makes an application for its services or its OpenAPI document."""
    if app.is_started:
        return not app.is_reachable and any(other.is_reachable for other in apps)
    return app.is_closed or any(other.is_started and other.root is app.root for other in apps)


def _adopt(app: Application, strays: Graph) -> None:
    """A project's only application is the one place where the modules that it hands away can end up."""
    included = {one.module for one in app.graph.inclusions}
    doubt = circumstance("if code that was not followed imports its module")
    app.graph.paths = strays.paths | app.graph.paths
    app.graph.inclusions += [
        one._replace(conditions=(doubt, *one.conditions))
        for one in strays.inclusions
        if one.module not in included
    ]


class _Server:
    """Routes with the same pieces before them share a chain of routers, with one mount for each piece."""

    def __init__(self, decorators: Decorators, app: Application) -> None:
        self.app = app
        self.served: set[Class] = set()
        self.lost = list(app.graph.lost)
        self._decorators = decorators
        self._recorder = decorators.recorder
        self._assumed: str | None = None
        self._prefixes, self._versionings = self._setting(Prefix), self._setting(Versioning)
        self._bindings = bindings_of(decorators, app)
        self._enhancers = global_enhancers(self._recorder, app)
        self._routers: dict[tuple[Router, Piece, Piece | None], Router] = {}

    def mount_controllers(self) -> None:
        vm = self._recorder.vm
        seen: dict[tuple[Class | None, Class], list[Conditions]] = {}
        listed = []
        for inclusion in self.app.graph.inclusions:
            with vm.budget.for_wiring():
                controllers = list(flattened(vm.member(inclusion.options, "controllers")))
            for more, cls in controllers:
                if isinstance(cls, Class):
                    listed.append((inclusion._replace(conditions=inclusion.conditions + more), cls))
                    seen.setdefault((inclusion.module, cls), []).append(inclusion.conditions + more)
                elif isinstance(cls, Unknown):
                    self.lost.append((inclusion.place, cls))
        for inclusion, cls in dict.fromkeys(listed):
            if not any(set(way) < set(inclusion.conditions) for way in seen[inclusion.module, cls]):
                self.served.add(cls)
                with vm.budget.for_wiring():
                    self._mount(inclusion, cls)

    def _mount(self, inclusion: Inclusion, cls: Class) -> None:
        controller = self._decorators.of_controller(cls)
        listing = Piece("", inclusion.place, assumed=self._assumed, conditions=inclusion.conditions)
        paths = self.app.graph.paths
        placed: list[tuple[Piece, ...]] = [
            (one,) for one in paths.get(inclusion.module) or paths.get(None, [])
        ]
        handlers = list(_handlers(self._decorators, cls, controller))
        for module_path, base in product(placed or [()], controller.paths or [listing]):
            start = reduce(templates.join, (one.template for one in (*module_path, base)))
            for function, notes in handlers:
                method = notes.methods[0] if notes.methods else ANY
                for piece in notes.paths:
                    path = templates.join(start, piece.template) or "/"
                    for (lead, conditions), version in self._leads(cls, controller, notes, method, path):
                        route = _route(self._recorder, function, controller, notes, piece, self._enhancers)
                        route.options[CONTROLLER] = cls
                        bound = (one.before(method, path, version, cls) for one in self._bindings)
                        route.middleware = (*chain(*bound), *route.middleware)
                        # Under Fastify no route shadows another, which is all that the flag is asked.
                        route.is_selective |= self.app.is_fastify or not (
                            version is None or self._is_in_path()
                        )
                        self._recorder.add(
                            self._router((*lead, *module_path), listing, base), route, conditions
                        )
            # Handlers are inserted at a router's place, so only the one where a new method lands gets it.
            for (lead, _), _ in self._leads(cls, controller, Notes(), ANY, f"{start}/{{}}"):
                self._router((*lead, *module_path), listing, base).at = base.place.call

    def _leads(
        self, cls: Class, controller: Notes, notes: Notes, method: str, path: str
    ) -> Iterator[tuple[_Lead, Piece | None]]:
        for (chosen, prefix), (enabled, versioning) in product(self._prefixes, self._versionings):
            assert isinstance(prefix, Prefix)
            exclusions = [one for one in prefix.excluded if one.selects(method, path, None, cls)]
            for version, in_path in _versions(versioning, notes.versions or controller.versions):
                for pieces, conditions in _prefixes(prefix, exclusions):
                    when = chosen + enabled + conditions + (version.conditions if version else ())
                    yield ((*pieces, *in_path), when), version

    def _setting(self, key: type) -> list[tuple[Conditions, Value]]:
        """Where a branch decides what goes before all paths, the arm of the defaults wins."""
        options = list(alternatives(self._recorder.vm.read(self.app, key) or NONE))
        if default := default_arm(options):
            self._assumed, value = default
            return [((), value)]
        return options

    def _is_in_path(self) -> bool:
        return all(one.lead is not None for _, one in self._versionings if isinstance(one, Versioning))

    def _router(self, lead: tuple[Piece, ...], listing: Piece, base: Piece) -> Router:
        router = self.app.router
        for piece, prefix in (*((one, None) for one in lead), (listing, base)):
            if (router, piece, prefix) not in self._routers:
                child = self._routers[router, piece, prefix] = _new_router(self._recorder, self.app.router.at)
                child.prefixes = [prefix] if prefix else []
                self._recorder.add(router, Mount(piece=piece, child=child))
            router = self._routers[router, piece, prefix]
        return router


def _versions(versioning: Value, own: Versions) -> Iterator[tuple[Piece | None, tuple[Piece, ...]]]:
    """Yield each version of a route, with the piece that it adds to the path, if any."""
    if not isinstance(versioning, Versioning):
        yield None, ()
        return
    versions = own or versioning.default or [None]
    if versioning.lead is None:
        yield (None if None in versions else versions[0]), ()
        return
    for version in versions:
        if version is None:
            yield None, ()
            continue
        for lead in versioning.lead:
            template, conditions = f"/{lead.template}{version.template}", lead.conditions + version.conditions
            piece = (
                lead if GAP in lead.template else replace(version, assumed=version.assumed or lead.assumed)
            )
            yield version, (replace(piece, template=template, conditions=conditions),)


def _prefixes(prefix: Prefix, exclusions: list[Selector]) -> Iterator[_Lead]:
    if not prefix.pieces or not all(one.conditions for one in exclusions):
        yield (), ()
        return
    # An exclusion that is not known is no reason to claim a path without the prefix.
    yield from (((), one.conditions) for one in exclusions if GAP not in one.template)
    unless = tuple(one.conditions[-1].opposite for one in exclusions)
    yield from (((piece,), unless) for piece in prefix.pieces)


def _handlers(
    decorators: Decorators, cls: Class, controller: Notes
) -> Iterator[tuple[Closure | None, Notes]]:
    overriding: dict[str | None, tuple[Closure, Notes]] = {}
    for function, notes in decorators.handlers(cls):
        if notes.paths:
            yield function, notes
        if notes.overrides:
            overriding[notes.overrides] = function, notes
        for piece, methods, _ in (one for generate in notes.generators for one in generate()):
            yield function, replace(notes, paths=[piece], methods=methods)
    for piece, methods, name in (one for generate in controller.generators for one in generate()):
        handler, notes = overriding.get(name, (None, Notes()))
        yield handler, replace(notes, paths=[piece], methods=methods)


def _route(
    recorder: Recorder,
    function: Closure | None,
    controller: Notes,
    notes: Notes,
    piece: Piece,
    outermost: dict[str, list[Callee]],
) -> Route:
    layers = (outermost, controller.enhancers, notes.enhancers)
    return Route(
        piece=piece,
        methods=notes.methods,
        handler=recorder.handler(function) if function else Callee(None),
        middleware=tuple(one for kind in ENHANCERS for layer in layers for one in layer.get(kind, ())),
        is_hidden=controller.is_hidden or notes.is_hidden,
        is_selective=controller.has_host,
        options={kind: Const(sum(len(layer.get(kind, ())) for layer in layers)) for kind in ENHANCERS},
    )


def _handed_away(decorators: Decorators, apps: list[Application]) -> Graph:
    """Return the graph of the modules that start-up had a use for, though no graph shows them."""
    vm = decorators.recorder.vm
    included = {one.module for app in apps for one in app.graph.inclusions if one.module}
    files = {module.node.at.path for module in included}
    decorating = {note.applied_at for note in decorators.modules.values()}
    calls = (given for at, given in vm.last_arguments.items() if at not in decorating)
    passed = {one for given in calls for _, one in flattened(Seq(given.positional), 2)}
    used: list[Value] = [
        module
        for module, note in decorators.modules.items()
        if module not in included
        and (
            note.applied_at is None
            or module in passed
            or (module.scope.frame.module.is_on_demand and module.node.at.path not in files)
        )
    ]
    return scan(decorators, Seq(used))


def _detached(decorators: Decorators, cls: Class) -> Router:
    """Make the router of a controller that no application has, for the linker to report."""
    recorder, controller = decorators.recorder, decorators.of_controller(cls)
    router = _new_router(recorder, controller.paths[0].place.call if controller.paths else cls.node.at)
    router.prefixes = controller.paths
    for function, notes in _handlers(decorators, cls, controller):
        for piece in notes.paths:
            recorder.add(router, _route(recorder, function, controller, notes, piece, {}))
    return router


def _new_router(recorder: Recorder, at: ir.Site) -> Router:
    router = recorder.new_router("nestjs", is_app=False, keeps_trailing_slash=False)
    router.at = at
    return router

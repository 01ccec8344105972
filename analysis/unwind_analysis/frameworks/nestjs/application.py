"""What `NestFactory.create` returns. Its settings apply to all routes, wherever in start-up they are made."""

from functools import cached_property, partial

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Native,
    Value,
    is_none,
    native_of,
    unknown_from,
)
from unwind_analysis.frameworks.express import ExpressRouter
from unwind_analysis.frameworks.nestjs.decorators import ENHANCERS, Decorators, enhancers
from unwind_analysis.frameworks.nestjs.injection import Container
from unwind_analysis.frameworks.nestjs.modules import scan
from unwind_analysis.frameworks.nestjs.paths import (
    Selector,
    Versions,
    at_defaults,
    constant_name,
    path_pieces,
    selectors,
    version_pieces,
)
from unwind_analysis.routing.recorder import Recorder, RouterValue, router_of
from unwind_analysis.routing.records import Callee, Mount, Piece

# The router's option that has the global exception filters.
FILTERS = "filters"

_START_HOOKS = ("onModuleInit", "onApplicationBootstrap")
_ADAPTER_ROUTES = ExpressRouter.member_names - {"route"}
_CHAINED = (
    *("select", "enableCors", "enableShutdownHooks", "useWebSocketAdapter"),
    *("useBodyParser", "useStaticAssets", "set", "enable", "disable"),
)


class Prefix(Native):
    """It is kept in a slot, so that a branch around `setGlobalPrefix` gives alternatives."""

    def __init__(self, pieces: list[Piece], excluded: list[Selector]) -> None:
        super().__init__()
        self.pieces = pieces
        self.excluded = excluded


class Versioning(Native):
    """`lead` is what goes before a version in a path. Without it, a header has the version."""

    def __init__(self, lead: list[Piece] | None, default: Versions) -> None:
        super().__init__()
        self.lead = lead
        self.default = default


class _Adapter(Native):
    """`instance` is the server underneath, on which a project may add routes in that framework's own way."""

    is_wiring = True

    def __init__(self, instance: Value, *, is_fastify: bool = False) -> None:
        super().__init__()
        self.instance = instance
        self.is_fastify = is_fastify

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "getInstance":
            return Builtin(lambda *_: self.instance)
        return vm.member(self.instance, name) if name in (*_ADAPTER_ROUTES, "register") else None


class Application(RouterValue):
    def __init__(self, decorators: Decorators, root: Value, adapter: Value) -> None:
        recorder = decorators.recorder
        super().__init__(recorder, recorder.new_router("nestjs", is_app=True, keeps_trailing_slash=False))
        self.root = root
        self.graph = scan(decorators, root)
        self.container = Container(
            recorder.vm, self.graph.settings, self.graph.providers, lambda: _Adapter(self._instance)
        )
        self.enhancers: dict[str, list[Callee]] = {kind: [] for kind in ENHANCERS}
        self.is_started = self.is_closed = self._is_server_taken = False
        self.slots |= {Prefix: Prefix([], []), Versioning: NONE}
        self._origin = recorder.implied_piece()
        given = native_of(adapter)
        self.is_fastify = isinstance(given, _Adapter) and given.is_fastify
        self._host = given.instance if isinstance(given, _Adapter) and router_of(given.instance) else None

    @property
    def is_reachable(self) -> bool:
        """Say whether it listens, or whether other code has its server and so may pass requests on."""
        return bool(self.router.listens or self.router.passed_to or self._host or self._is_server_taken)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        self._is_server_taken |= name in ("getHttpAdapter", "getHttpServer")
        if name.removeprefix("useGlobal") in ENHANCERS:
            return Builtin(partial(self._enhance, name.removeprefix("useGlobal")))
        match name:
            case "setGlobalPrefix":
                return Builtin(self._set_prefix)
            case "enableVersioning":
                return Builtin(self._enable_versioning)
            case "get" | "resolve":
                return Builtin(lambda _, given: vm.each(given.at(0), self.container.provide))
            case "useGlobalFilters":
                return Builtin(self._add_filters)
            case "use":
                return Builtin(self._use)
            case "getHttpAdapter":
                return Builtin(lambda *_: _Adapter(self._instance))
            case "register":
                return vm.member(self._instance, name)
            case "init" | "listen" | "listenAsync":
                return Builtin(lambda *_: self.start(listens=name != "init"))
            case "close":
                return Builtin(self._close)
        return Builtin(lambda *_: self) if name in _CHAINED else None

    def start(self, *, listens: bool) -> "Application":
        """Nest adds its routes to a server of the project's only now, after what that server has so far."""
        host = router_of(self._host) if self._host else None
        if host and not self.is_started:
            with self.recorder.vm.detached():
                self.recorder.add(host, Mount(piece=self._origin, child=self.router))
        (host or self.router).listens |= listens
        if not self.is_started:
            self.is_started = True
            self._run_hooks()
        return self

    @cached_property
    def _instance(self) -> Value:
        if self._host:
            return self._host
        recorder = self.recorder
        if self.is_fastify and "fastify" not in recorder.vm.library:
            # Its verbs are called as Express's are.
            return ExpressRouter(recorder, self.router)
        with recorder.vm.detached(self.router.born):
            made = recorder.vm.call(Library("fastify")) if self.is_fastify else _new_express(recorder)
            if child := router_of(made):
                child.at = self.router.at
                recorder.add(self.router, Mount(piece=self._origin, child=child))
        return made

    def _run_hooks(self) -> None:
        """Run the lifecycle hooks that look as if they add routes, on the classes that the graph has."""
        vm = self.recorder.vm
        for hook in _START_HOOKS:
            for path, key in vm.wiring.methods_named(hook):
                with vm.detached(), vm.budget.for_wiring():
                    vm.load(vm.module(path))
                    cls = vm.definitions.get((path, key[:-1]))
                    conditions = self.graph.conditions_of(vm, cls) if isinstance(cls, Class) else None
                    if cls and conditions is not None:
                        with vm.under(conditions):
                            vm.call(vm.member(self.container.provide(cls), hook))

    def _use(self, vm: Machine, given: Arguments) -> Value:
        vm.call_with(vm.member(self._host or ExpressRouter(self.recorder, self.router), "use"), given)
        return self

    def _add_filters(self, vm: Machine, given: Arguments) -> Value:
        self.router.options.setdefault(FILTERS, []).extend(given.positional)
        return self

    def _close(self, vm: Machine, given: Arguments) -> Value:
        self.is_closed = True
        return NONE

    def _set_prefix(self, vm: Machine, given: Arguments) -> Value:
        options = given.at(1)
        excluded = selectors(self.recorder, vm.member(options, "exclude"))
        vm.write(self, Prefix, Prefix(path_pieces(self.recorder, at_defaults(given.at(0))), excluded))
        return self

    def _enable_versioning(self, vm: Machine, given: Arguments) -> Value:
        kind, lead, default = (vm.member(given.at(0), name) for name in ("type", "prefix", "defaultVersion"))
        # `VersioningType.URI` is 0.
        is_in_path = not kind.value if isinstance(kind, Const) else constant_name(kind) == "URI"
        if not isinstance(kind, Const) and constant_name(kind) is None:
            pieces = self._lead(unknown_from(kind))
        elif not is_in_path:
            pieces = None
        else:
            is_off = isinstance(lead, Const) and lead.value is False
            pieces = self._lead(Const("v") if is_none(lead) else Const("") if is_off else lead)
        vm.write(self, Versioning, Versioning(pieces, version_pieces(self.recorder, at_defaults(default))))
        return self

    def _lead(self, text: Value) -> list[Piece]:
        return [piece for piece in version_pieces(self.recorder, text) if piece]

    def _enhance(self, kind: str, vm: Machine, given: Arguments) -> Value:
        when = vm.conditions_since(self.router.born)
        found = enhancers(self.recorder, given)
        self.enhancers[kind] += [one._replace(conditions=when + one.conditions) for one in found]
        return self


def install(vm: Machine) -> None:
    vm.library["@nestjs/platform-express.ExpressAdapter"] = lambda _, given: _Adapter(given.at(0))
    vm.library["@nestjs/platform-fastify.FastifyAdapter"] = lambda _, given: _Adapter(
        given.at(0), is_fastify=True
    )


def _new_express(recorder: Recorder) -> Value:
    return ExpressRouter(recorder, recorder.new_router("express", is_app=False, keeps_trailing_slash=False))

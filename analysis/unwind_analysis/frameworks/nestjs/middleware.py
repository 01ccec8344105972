"""What modules put before routes: middleware in `configure`, and providers such as `APP_GUARD`."""

from dataclasses import dataclass, field
from functools import partial

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Class, Conditions, Native, Obj, Seq, Value
from unwind_analysis.frameworks.nestjs.application import Application
from unwind_analysis.frameworks.nestjs.decorators import ENHANCERS, Decorators, enhancers
from unwind_analysis.frameworks.nestjs.paths import Selector, constant_name, selectors
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import Callee, Piece

_TOKENS = {f"APP_{kind.upper().removesuffix('S')}": kind for kind in ENHANCERS}


@dataclass(slots=True)
class Binding:
    """One `apply(…).exclude(…).forRoutes(…)`."""

    middleware: list[Callee]
    conditions: Conditions
    included: list[Selector] = field(default_factory=list)
    excluded: list[Selector] = field(default_factory=list)

    def before(self, method: str, path: str, version: Piece | None, controller: Class) -> list[Callee]:
        included, excluded = (
            [one.conditions for one in listed if one.selects(method, path, version, controller)]
            for listed in (self.included, self.excluded)
        )
        if not included or not all(excluded):
            return []
        when = self.conditions + min(included, key=len) + tuple(one[-1].opposite for one in excluded)
        return [one._replace(conditions=when + one.conditions) for one in self.middleware]


class _Consumer(Native):
    """`MiddlewareConsumer`. With a binding, it is what `apply` returns."""

    is_wiring = True

    def __init__(self, recorder: Recorder, bindings: list[Binding], binding: Binding | None = None) -> None:
        super().__init__()
        self._recorder = recorder
        self._bindings = bindings
        self._binding = binding

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "apply":
            return Builtin(self._apply)
        if self._binding and name in ("exclude", "forRoutes"):
            return Builtin(partial(self._select, self._binding, name))
        return None

    def _apply(self, vm: Machine, given: Arguments) -> Value:
        self._bindings.append(Binding(enhancers(self._recorder, given), vm.conditions))
        return _Consumer(self._recorder, self._bindings, self._bindings[-1])

    def _select(self, binding: Binding, name: str, vm: Machine, given: Arguments) -> Value:
        found = selectors(self._recorder, Seq(given.positional), text_is_prefix=name == "forRoutes")
        (binding.included if name == "forRoutes" else binding.excluded).extend(found)
        return self


def bindings_of(decorators: Decorators, app: Application) -> list[Binding]:
    """Global modules come first, then the others by their distance from the root."""
    vm = decorators.recorder.vm
    ways: dict[Class, Conditions] = {}
    for one in sorted(
        app.graph.inclusions, key=lambda one: (one.module not in decorators.global_modules, one.depth)
    ):
        if one.module and (one.module not in ways or len(one.conditions) < len(ways[one.module])):
            ways[one.module] = one.conditions
    bindings: list[Binding] = []
    for module, conditions in ways.items():
        with vm.detached(conditions), vm.budget.for_wiring():
            if classes.find(vm, classes.ancestry(vm, module), "configure", module):
                configure = vm.member(app.container.provide(module), "configure")
                vm.call(configure, _Consumer(decorators.recorder, bindings))
    return bindings


def global_enhancers(recorder: Recorder, app: Application) -> dict[str, list[Callee]]:
    """Reading a module's providers loads their files, so it is done only where a token may be among them."""
    vm, inclusions = recorder.vm, app.graph.inclusions
    files = {path for token in _TOKENS for path in vm.sources.mentioning(token)}
    is_elsewhere = bool(files) and not files.issubset(vm.sources.mentioning("Module"))
    found: dict[str, dict[Value, list[Callee]]] = {kind: {} for kind in ENHANCERS}
    for inclusion in sorted(inclusions, key=lambda one: bool(one.conditions)):
        if not is_elsewhere and not (inclusion.module and inclusion.module.node.at.path in files):
            continue
        with vm.budget.for_wiring():
            providers = list(flattened(vm.member(inclusion.options, "providers")))
        for conditions, provider in providers:
            if not isinstance(provider, Obj):
                continue
            kind = _TOKENS.get(constant_name(vm.member(provider, "provide")) or "")
            if kind and provider not in found[kind]:
                when = inclusion.conditions + conditions
                callees = enhancers(recorder, Arguments([_provided(vm, provider)]))
                found[kind][provider] = [one._replace(conditions=when + one.conditions) for one in callees]
    return {
        kind: [one for callees in found[kind].values() for one in callees] + app.enhancers[kind]
        for kind in ENHANCERS
    }


def _provided(vm: Machine, provider: Obj) -> Value:
    if factory := vm.read(provider, "useFactory"):
        return vm.call_with(factory, Arguments(is_open=True))
    named = (vm.read(provider, key) for key in ("useClass", "useExisting", "useValue"))
    return next(filter(None, named), provider)

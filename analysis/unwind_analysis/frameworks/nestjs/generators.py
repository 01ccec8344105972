"""Decorators that make routes from options or from a contract: `@Crud`, and ts-rest's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Builtin,
    Const,
    Obj,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.frameworks.nestjs.decorators import Decorators, Generated
from unwind_analysis.frameworks.nestjs.paths import nest_paths
from unwind_analysis.limits import MAX_MOUNT_DEPTH
from unwind_analysis.routing.records import Piece

_CRUD_PACKAGES = ("@nestjsx/crud", "@dataui/crud", "@rewiko/crud")
# In the order in which they are registered. `{}` stands for the primary parameters.
_CRUD_ROUTES = {
    "getOneBase": ("GET", "{}"),
    "getManyBase": ("GET", ""),
    "createOneBase": ("POST", ""),
    "createManyBase": ("POST", "/bulk"),
    "updateOneBase": ("PATCH", "{}"),
    "replaceOneBase": ("PUT", "{}"),
    "deleteOneBase": ("DELETE", "{}"),
    "recoverOneBase": ("PATCH", "{}/recover"),
}
_UNMODELLED = ("@nestjs-library/crud.Crud", "@orpc/nest.Implement")


class _Crud:
    def __init__(self, decorators: Decorators) -> None:
        self._decorators = decorators
        self._vm = decorators.recorder.vm
        self._defaults: Value = NONE

    def load(self, vm: Machine, given: Arguments) -> Value:
        self._defaults = given.at(0)
        return NONE

    def decorator(self, vm: Machine, given: Arguments) -> Value:
        routes = partial(self._routes, given.at(0), self._decorators.recorder.implied_piece())
        return self._decorators.noting(lambda notes: notes.generators.append(routes))

    def override(self, vm: Machine, given: Arguments) -> Value:
        def apply(vm: Machine, decorated: Arguments) -> Value:
            name = text_of(given.at(0)) or f"{text_of(decorated.at(1))}Base"
            return vm.call_with(
                self._decorators.noting(lambda one: setattr(one, "overrides", name)), decorated
            )

        return Builtin(apply)

    def _routes(self, options: Value, piece: Piece) -> Iterator[Generated]:
        only, excluded = (_texts(self._option(options, "routes", name)) for name in ("only", "exclude"))
        primary = self._primary(self._option(options, "params"))
        if only is None or excluded is None or primary is None:
            yield _unknown(piece, "the options of `@Crud` are not known")
            return
        can_recover = truth(self._vm, self._option(options, "query", "softDelete")).guess
        for name, (method, path) in _CRUD_ROUTES.items():
            if (name in only if only else name not in excluded) and (can_recover or name != "recoverOneBase"):
                yield from (
                    Generated(one, (method,), name) for one in _with_path(piece, path.format(primary))
                )

    def _option(self, options: Value, *names: str) -> Value:
        for value in (options, self._defaults):
            for name in names:
                value = value if is_none(value) else self._vm.member(value, name)
            if not is_none(value):
                return value
        return NONE

    def _primary(self, parameters: Value) -> str | None:
        if not isinstance(parameters, Obj):
            return "/:id" if is_none(parameters) else None

        def has(name: object, flag: str) -> bool | None:
            return truth(self._vm, self._vm.member(self._vm.member(parameters, str(name)), flag)).guess

        primary = [name for name in parameters.slots if has(name, "primary")]
        return "".join(f"/:{name}" for name in primary if not has(name, "disabled")) if primary else "/:id"


def install(decorators: Decorators) -> None:
    library, crud = decorators.recorder.vm.library, _Crud(decorators)
    for package in _CRUD_PACKAGES:
        library[f"{package}.Crud"] = crud.decorator
        library[f"{package}.Override"] = crud.override
        library[f"{package}.CrudConfigService.load"] = crud.load
    for name in ("TsRest", "TsRestHandler", "Api"):
        library[f"@ts-rest/nest.{name}"] = partial(_implement, decorators)
    for name in ("router", "query", "mutation"):
        library[f"@ts-rest/core.initContract().{name}"] = _contract
    library["@ts-rest/nest.nestControllerContract"] = _contract
    for path in _UNMODELLED:
        library[path] = partial(_unmodelled, decorators, path)


def _contract(vm: Machine, given: Arguments) -> Value:
    prefix = vm.member(given.at(1), "pathPrefix")
    return given.at(0) if is_none(prefix) else _prefixed(vm, given.at(0), prefix, MAX_MOUNT_DEPTH)


def _prefixed(vm: Machine, contract: Value, prefix: Value, depth: int) -> Value:
    if not isinstance(contract, Obj) or not depth:
        return contract
    vm.budget.step()
    if _is_route(contract):
        return Obj(slots={**contract.slots, "path": concatenate(vm, [prefix, vm.member(contract, "path")])})
    names = list(contract.slots)
    return Obj(slots={one: _prefixed(vm, vm.member(contract, str(one)), prefix, depth - 1) for one in names})


def _implement(decorators: Decorators, vm: Machine, given: Arguments) -> Value:
    """Given no contract, the decorators only pass options. Routers within a router are not served."""
    contract, piece = given.at(0), decorators.recorder.implied_piece()
    entries = [contract]
    if isinstance(contract, Obj) and not _is_route(contract):
        entries = [vm.member(contract, str(name)) for name in list(contract.slots)]
    routes: list[Generated] = []
    for entry in entries:
        if isinstance(entry, Obj) and _is_route(entry):
            method, path = (text_of(vm.member(entry, name)) for name in ("method", "path"))
            if method and path is not None:
                routes += [Generated(one, (method,)) for one in _with_path(piece, path)]
                continue
        elif isinstance(entry, Obj | Const):
            continue
        routes.append(_unknown(piece, "the contract is not known"))
    return decorators.noting(lambda notes: notes.generators.append(lambda: routes))


def _unmodelled(decorators: Decorators, maker: str, vm: Machine, given: Arguments) -> Value:
    route = _unknown(decorators.recorder.implied_piece(), f"`{maker}` makes the routes")
    return decorators.noting(lambda notes: notes.generators.append(lambda: [route]))


def _is_route(contract: Obj) -> bool:
    return "method" in contract.slots and "path" in contract.slots


def _texts(listed: Value) -> list[str] | None:
    if not isinstance(listed, Seq):
        return [] if is_none(listed) else None
    texts = [text for one in listed.items if (text := text_of(one))]
    return texts if len(texts) == len(listed.items) else None


def _with_path(piece: Piece, path: str) -> list[Piece]:
    return [
        replace(piece, template=template, patterns=patterns, written=path, is_static=False)
        for template, patterns in nest_paths(path)
    ]


def _unknown(piece: Piece, reason: str) -> Generated:
    return Generated(replace(piece, template=f"/{GAP}", reason=reason))

"""Find the target's function for each operation: by its marker or its hole, or else by its name."""

from collections.abc import Generator
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.text import Span
from unwind_play.design.nodes import Design, Module, Operation
from unwind_play.verifying.markers import Markers, is_within, letters
from unwind_play.verifying.rescan import Rescan


class Function(NamedTuple):
    """`context` has the letters of its path and of its class."""

    name: str
    context: str
    span: Span
    whole: Span


def pair_operations(
    design: Design, rescan: Rescan, markers: Markers
) -> Generator[None, None, dict[str, Function]]:
    """Work in steps, and return the functions by the operations' ids."""
    catalog = rescan.catalog
    found: dict[str, Function] = {}
    functions: dict[str, list[Function]] = {}
    places = {one.id: one.marker for one in rescan.holes}
    for operation in design.operations:
        ids, hole = [operation.id, *_aliases(operation)], places.get(operation.gap.id)
        near = []
        for path in [*markers.paths(ids), *([hole.path] if hole else [])]:
            near += functions.get(path) or functions.setdefault(path, _functions(catalog, path))
        around = [one for one in reversed(near) if hole and is_within(hole, one.whole)]
        if own := around or markers.choose(ids, ((one.span, one) for one in near)):
            found[operation.id] = own[0]
        yield
    left = [(module, one) for module in design.services for one in module.operations if one.id not in found]
    names = {letters(one.name.snake) for _, one in left} | {_own_name(one) for _, one in left}
    spare: list[Function] = []
    for path, text in rescan.sources.items() if left else ():
        written = text.data.lower().replace(b"_", b"")
        if any(name.encode() in written for name in names):
            spare += (one for one in _functions(catalog, path) if one.name in names)
            yield
    # A handler answers a route, even if it is named like an operation.
    handlers = {route.handler.definition for route in rescan.routes}
    spare = [one for one in spare if one.span not in handlers and one not in found.values()]
    for module, operation in left:
        is_only_one = sum(_own_name(one) == _own_name(operation) for one in design.operations) == 1
        if namesake := _namesake(module, operation, spare, is_only_one=is_only_one):
            found[operation.id] = namesake
            spare.remove(namesake)
    return found


def _namesake(
    module: Module, operation: Operation, spare: list[Function], *, is_only_one: bool
) -> Function | None:
    """Many functions are called `create`, so among several the module's name must agree too."""
    named = [one for one in spare if one.name in (letters(operation.name.snake), _own_name(operation))]
    at_home = [one for one in named if letters(module.name.snake).removesuffix("s") in one.context]
    return next(iter(at_home or named * (is_only_one and len(named) == 1)), None)


def _functions(catalog: Catalog, path: str) -> list[Function]:
    details = catalog.details
    return [
        Function(letters(one.last_name), letters(path + one.name.removesuffix(one.last_name)), span, whole)
        for one in details.outline(path)
        if one.is_function and (span := details.span(one.at)) and (whole := details.whole(one.at))
    ]


def _own_name(operation: Operation) -> str:
    return letters(title_of(operation).rpartition(".")[2])


def _aliases(operation: Operation) -> list[str]:
    listed = operation.data.get("aliases")
    return list(map(str, listed)) if isinstance(listed, list) else []


def title_of(operation: Operation) -> str:
    return str(operation.data.get("name") or operation.id.split(":", 2)[-1])

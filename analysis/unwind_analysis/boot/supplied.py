"""Put what `unwind.toml` supplies into a boot: settings while it runs, paths and mounts before linking."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from unwind_analysis import ir
from unwind_analysis.boot.example_settings import with_example
from unwind_analysis.boot.reads import Reads
from unwind_analysis.config import Config, Remedy, Supplied
from unwind_analysis.evaluate.values import GAP, Const, Library, Many, Unknown, Value
from unwind_analysis.routing.records import Mount, Piece, Place, Router
from unwind_analysis.syntax import Unit

_LONGEST_EXPRESSION = 120


def settle_settings(
    settings: dict[str, Supplied], examples: dict[str, str]
) -> Callable[[ir.Node, Value], Value]:
    """A setting is replaced in the expression that reads it, before anything is derived from it."""

    def settle(node: ir.Node, value: Value) -> Value:
        if isinstance(value, Many) or not isinstance(value, Const | Unknown | Library):
            return value
        if isinstance(value, Const) and not value.assumed:
            return value
        names = [value.assumed if isinstance(value, Const) else None, *_names_read(node)]
        supplied = next((settings[name] for name in names if name in settings), None)
        return Const(supplied.values[0], (supplied.at,)) if supplied else with_example(examples, value)

    return settle


def supply_paths(config: Config, reads: Reads, routers: list[Router]) -> None:
    if not config.paths:
        return

    def pieces(piece: Piece) -> list[Piece]:
        has_gap = GAP in piece.template
        place = piece.written_at or piece.place
        expression = reads.of_file(place.call.path, path_expression, place) if has_gap else None
        supplied = config.paths.get(Remedy(place.call.path, expression)) if expression else None
        return list(_pieces(piece, supplied)) if supplied and supplied.values else [piece]

    for router in routers:
        router.prefixes = [one for piece in router.prefixes for one in pieces(piece)]
        router.records = [
            replace(record, piece=one, bases=bases)
            for record in router.records
            for one in pieces(record.piece)
            for bases in product(*map(pieces, record.bases))
        ]
    mounted = {record.child for router in routers for record in router.records if isinstance(record, Mount)}
    apps = [router for router in routers if router.is_app and router not in mounted]
    for router in routers:
        supplied = config.paths.get(Remedy(router.at.path))
        if supplied and supplied.values and router.records and not router.is_app and router not in mounted:
            _mount(router, supplied, apps, routers)


def _names_read(node: ir.Node) -> list[str | None]:
    """`config.api.prefix` reads the settings `config.api.prefix`, `api.prefix` and `prefix`."""
    match node:
        case ir.Name() | ir.Member() | ir.Index(_, ir.Literal()):
            parts = (ir.label(node) or "").split(".")
            return [".".join(parts[start:]) for start in range(len(parts))]
        case ir.Call(_, (ir.Literal(str() as key), *_)):
            return [key]
    return []


def _pieces(piece: Piece, supplied: Supplied) -> Iterator[Piece]:
    for path in map(str, supplied.values):
        yield replace(
            piece, template=path, written=path, sources=(supplied.at,), is_static=False, reason=None
        )


def _mount(router: Router, supplied: Supplied, apps: list[Router], routers: list[Router]) -> None:
    """Mount a router on the nearest application, or on one that stands for the code that was not followed."""
    router.is_adrift = False
    if not apps:
        apps.append(Router(router.framework, router.at, True, (), None, router.keeps_trailing_slash))
        routers.append(apps[0])
    app = max(
        apps, key=lambda app: (len(posixpath.commonprefix([app.at.path, router.at.path])), len(app.records))
    )
    app.records += [
        Mount(piece=piece, child=router) for piece in _pieces(Piece("", Place(router.at)), supplied)
    ]


def path_expression(unit: Unit, place: Place) -> str:
    """Return the argument that gives a path as it is written, or else the head of the call, on one line."""
    if not unit.has_site(place.call):
        return ""
    layout = unit.call_layout(place.call)
    span = layout.whole._replace(end=layout.name.end)
    if place.argument is not None and place.argument < len(layout.arguments):
        span = layout.arguments[place.argument]
    return re.sub(r"\s+", " ", unit.text.slice(span.start, span.end))[:_LONGEST_EXPRESSION]

"""Record a flat list of routes as a tree of routers, one for each call that gave a part of their paths.

Rails has a single list, and a shallow resource leaves the scope that it is written in. So a route reuses only
the routers of the route just before it, which keeps the tree in matching order.
"""

from collections.abc import Callable
from dataclasses import replace

from unwind_analysis.evaluate.values import GAP
from unwind_analysis.frameworks.rails import paths
from unwind_analysis.frameworks.rails.scopes import Path, Scope
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import Mount, Piece, Record, Router


class Tree:
    def __init__(self, recorder: Recorder, root: Router) -> None:
        self._recorder = recorder
        self._root = root
        self._open: list[tuple[Piece, Router]] = []

    def add(self, scope: Scope, own: Piece, make: Callable[[Piece], Record]) -> None:
        """Record what `make` gives for each variant of the path that `own` ends."""
        path = tuple(piece for piece in scope.path if piece.written.strip("/"))
        while path and path[-1].place.call == own.place.call:
            path, own = path[:-1], _joined(path[-1], own)
        names = paths.parameters("/".join(piece.written for piece in (*path, own)))
        patterns = {name: paths.pattern_of(one) for name, one in scope.constraints.items() if name in names}
        # Any other constraint tests the request, unless it is meant for a parameter of a sibling route.
        tests_request = any(name not in names and name.split("_")[-1] != "id" for name in scope.constraints)
        is_selective = scope.is_selective or tests_request or not all(patterns.values())
        own = replace(own, patterns=tuple((name, one) for name, one in patterns.items() if one))
        router = self._router_at(path)
        for piece in _variants(own):
            record = make(piece)
            record.middleware = scope.guards + record.middleware
            record.is_selective = record.is_selective or is_selective
            self._recorder.add(router, record)

    def _router_at(self, path: Path) -> Router:
        router = self._root
        for depth, piece in enumerate(path):
            if depth >= len(self._open) or self._open[depth][0] != piece:
                child = new_router(self._recorder)
                child.at = piece.place.call
                # The conditions are on each route, since later routes may share the mount.
                router.records += [Mount(piece=variant, child=child) for variant in _variants(piece)]
                self._open[depth:] = [(piece, child)]
            router = self._open[depth][1]
        del self._open[len(path) :]
        return router


def new_router(recorder: Recorder, *, is_app: bool = False) -> Router:
    """Rails makes its route sets whatever branch or function first asks for them."""
    router = recorder.new_router("rails", is_app=is_app, keeps_trailing_slash=False)
    router.born, router.swept = (), None
    return router


def _joined(first: Piece, second: Piece) -> Piece:
    return replace(
        first,
        written="/".join(filter(None, (first.written, second.written))),
        sources=tuple(dict.fromkeys(first.sources + second.sources)),
        is_static=first.is_static and second.is_static,
        assumed=first.assumed or second.assumed,
        reason=first.reason or second.reason,
    )


def _variants(piece: Piece) -> list[Piece]:
    try:
        return [replace(piece, template=template) for template in paths.variants(piece.written)]
    except ValueError as error:
        return [replace(piece, template=f"/{GAP}", reason=piece.reason or str(error))]

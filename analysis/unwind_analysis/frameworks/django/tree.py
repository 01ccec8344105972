"""Turn a URLconf's lists of entries into routers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from unwind_analysis.evaluate.values import (
    Choice,
    Conditions,
    Const,
    Library,
    Maybe,
    Module,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.django import paths
from unwind_analysis.frameworks.django.urls import Entry, Included
from unwind_analysis.frameworks.django.views import KEYWORDS, VIEW, Views
from unwind_analysis.routing.recorder import Recorder, alternatives, flattened, mount_of
from unwind_analysis.routing.records import Mount, Piece, Route, Router

_LISTS_OF_URLS = (".urls", ".urls()", ".get_urls()", ".urlpatterns")


class Tree:
    def __init__(
        self, recorder: Recorder, views: Views, import_string: Callable[[str, Value], Value]
    ) -> None:
        self._recorder = recorder
        self._import_string = import_string
        self._views = views
        self._placed: set[Entry] = set()
        self._routers: dict[Value, Router] = {}

    def new_router(self, piece: Piece, framework: str = "django", *, is_app: bool = False) -> Router:
        router = self._recorder.new_router(framework, is_app=is_app, keeps_trailing_slash=True)
        router.at = piece.place.call
        return router

    def fill(self, router: Router, source: Value, where: Piece) -> None:
        """`where` names the source. What is not known within the source is reported there."""
        here = replace(where, template="", written="", patterns=(), conditions=(), reason=None)
        registered: dict[Piece, Router] = {}
        for conditions, entry in self._entries(source):
            if not isinstance(entry, Entry):
                self._recorder.add(router, mount_of(here, entry), conditions)
            elif entry.origin is None:
                self._add(router, entry, conditions)
            else:
                if entry.origin not in registered:
                    registered[entry.origin] = self.new_router(entry.origin, "drf")
                    self._recorder.add(router, Mount(piece=entry.origin, child=registered[entry.origin]))
                self._add(registered[entry.origin], entry, conditions)

    def unplaced_urlconfs(self, entries: list[Entry]) -> Iterator[tuple[Module, Entry]]:
        """Yield the modules with entries that no router has yet, outermost first, each with the first one."""
        order = {entry: position for position, entry in enumerate(entries)}
        found = []
        for module in list(self._recorder.vm.modules.values()):
            if module.scope and "urlpatterns" in module.scope.slots:
                own = [one for _, one in self._entries(module) if isinstance(one, Entry) and one.pieces]
                found += [(module, own)] if own else []
        found.sort(key=lambda pair: (-max(order.get(one, 0) for one in pair[1]), -len(pair[1])))
        for module, own in found:
            if entry := next((one for one in own if one not in self._placed), None):
                yield module, entry

    def report_unplaced(self, entries: list[Entry], receiver: str | None) -> None:
        """Put each entry that no URLconf reaches on a router of its own. Outer entries were made last."""
        for entry in reversed(list(entries)):
            if entry not in self._placed and entry.pieces:
                router = self.new_router(entry.pieces[0])
                router.prefixes = [Piece("/", entry.pieces[0].place)]
                router.passed_to = entry.receiver or receiver
                self._add(router, entry, ())

    def _entries(self, source: Value) -> Iterator[tuple[Conditions, Value]]:
        vm = self._recorder.vm
        for conditions, option in alternatives(source):
            listed = vm.member(option, "urlpatterns") if isinstance(option, Module | Obj) else option
            for more, entry in flattened(_without_optional_prefix(listed)):
                if not isinstance(entry, Const):
                    yield conditions + more, entry

    def _add(self, router: Router, entry: Entry, conditions: Conditions) -> None:
        self._placed.add(entry)
        for more, written in alternatives(entry.target):
            target = self._view_named(entry, name) if (name := text_of(written)) else written
            if any(map(_is_websocket, self._views.line(target))):
                continue
            for piece in entry.pieces:
                is_selective = paths.looks_around(piece.written)
                source = _included_by(target, piece)
                records = [self._mount(piece, source)] if source else self._routes(entry, piece, target)
                for record in records:
                    record.is_selective = is_selective
                    self._recorder.add(router, record, conditions + more)

    def _view_named(self, entry: Entry, name: str) -> Value:
        dotted = Const(".".join(filter(None, (entry.view_prefix, name))))
        return self._import_string(entry.pieces[0].place.call.path, dotted)

    def _routes(self, entry: Entry, piece: Piece, view: Value) -> list[Mount | Route]:
        options = {VIEW: view, KEYWORDS: entry.keywords} if entry.keywords else {VIEW: view}
        return [
            Route(
                piece=piece,
                methods=one.methods,
                handler=one.handler,
                middleware=one.middleware,
                is_replaceable=entry.is_replaceable,
                options={**options, **dict(one.options)},
            )
            for one in self._views.answers(view)
        ]

    def _mount(self, piece: Piece, source: Value) -> Mount | Route:
        if isinstance(source, Unknown | Library):
            reason = unknown_from(source).reason
            return Mount(piece=piece, child=None, reason=reason, is_foreign=isinstance(source, Library))
        if source not in self._routers:
            self._routers[source] = self.new_router(piece)
            self.fill(self._routers[source], source, piece)
        return Mount(piece=piece, child=self._routers[source])


def _included_by(target: Value, piece: Piece) -> Value | None:
    """Return the entries that stand in the place of a view. A value that is not known could be either."""
    if isinstance(target, Included):
        return target.source
    if isinstance(target, Seq):
        return target.items[0] if target.items else None
    is_foreign = isinstance(target, Library) and target.path.endswith(_LISTS_OF_URLS)
    return target if is_foreign or (isinstance(target, Unknown) and not piece.written.endswith("$")) else None


def _is_websocket(target: Value) -> bool:
    return isinstance(target, Library) and (target.path.startswith("channels.") or "as_asgi" in target.path)


def _without_optional_prefix(listed: Value) -> Value:
    """Where a setting decides whether a prefix is put around all entries, its default's arm wins."""
    if not isinstance(listed, Choice) or isinstance(listed, Maybe) or len(listed.options) != 2:
        return listed
    (first_conditions, first), (second_conditions, second) = listed.options
    if _includes(first, second) or _includes(second, first):
        for conditions, option in ((first_conditions, first), (second_conditions, second)):
            if conditions and all(condition.is_default for condition in conditions):
                return option
    return listed


def _includes(outer: Value, inner: Value) -> bool:
    targets = (entry.target for _, entry in flattened(outer) if isinstance(entry, Entry))
    return any(isinstance(target, Included) and target.source is inner for target in targets)

"""The lists that Unwind's own clients show in a side bar or a picker: endpoints, entities and findings.

After each analysis such a client gets a `Summary`, and then asks for the lists that it has on screen.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NotRequired, TypedDict

from lsprotocol import types

from unwind_analysis.facts import Route
from unwind_analysis.path_groups import PathGroup, group_by_path
from unwind_analysis.text import Span
from unwind_model.codes import codes
from unwind_play.verifying.report import Rating, State, percent
from unwind_play.verifying.workspace import Verification
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.entity_outline import ListedEntity, list_entities
from unwind_server.lsp.server import Root, UnwindServer

LIST = "unwind/list"
SUMMARY = "unwind/summary"

_DRIFT_CODE = re.compile(
    r"(undocumented|missing|renamed)-(?!node).*|(?!contract-).*-mismatch|invalid-document|unfollowed-.*"
)
_DRIFT_CODES = tuple(filter(_DRIFT_CODE.fullmatch, codes()))
_LOOSE_CODES = ("unresolved-route", "unmounted-route", "duplicate-route", "shadowed-route", "invalid-config")
_STATES: tuple[State, ...] = ("different", "missing", "claimed", "equivalent")


class Item(TypedDict):
    """`title` stands alone, and `label` under its parent. `id` survives edits that only move the item."""

    id: str
    kind: str
    title: str
    label: str
    detail: str
    location: NotRequired[types.Location]
    children: NotRequired[list["Item"]]


class Summary(TypedDict):
    """`revision` changes when the list of endpoints does, other than by moving.

    `rebuilt` is the completeness of the workspace's targets, in percent.
    """

    endpoints: int
    unresolved: int
    drift: int
    holes: int
    revision: int
    rebuilt: NotRequired[int]


def register(server: UnwindServer) -> None:
    @server.feature(LIST)
    async def list_items(params: Any) -> list[Item]:
        is_audited = getattr(params, "audited", False) or params.name == "rebuild"
        await server.settle(list(server.roots.values()), is_audited=is_audited)
        items: list[Item] = []
        for _, root in sorted(server.roots.items()):
            if (snapshot := root.snapshot) and params.name == "entities":
                listed = await server.consult(snapshot, list_entities) or []
                items += _Lister(server, root, snapshot).entities(listed)
            elif snapshot:
                items += _Lister(server, root, snapshot).items(params.name)
        _make_ids_unique(items, Counter())
        return items

    tallies: dict[object, tuple[int, int]] = {}

    def summarise() -> None:
        experimental = server.client_capabilities.experimental
        if isinstance(experimental, dict) and experimental.get("unwindSummary"):
            wiring = tuple(root.snapshot.wiring for root in server.roots.values() if root.snapshot)
            if wiring not in tallies:
                tallies.clear()
                tallies[wiring] = _tally(server)
            server.protocol.notify(SUMMARY, _summary(server, *tallies[wiring]))

    server.when_current.append(summarise)
    server.when_audited.append(summarise)


def _tally(server: UnwindServer) -> tuple[int, int]:
    """Return the number of endpoints, and their revision."""
    snapshots = (root.snapshot for root in server.roots.values() if root.snapshot)
    routes = [route for snapshot in snapshots for route in _own_routes(server, snapshot)]
    listed = tuple((one.service, one.file, one.title, one.handler.name, one.resolution) for one in routes)
    return len(routes), hash(listed) % 2**31


def _summary(server: UnwindServer, endpoints: int, revision: int) -> Summary:
    counts = Counter[str]()
    for root in server.roots.values():
        if snapshot := root.snapshot:
            counts["opaque"] += sum(
                bool(server.view_in(snapshot, one.span.path)) for one in snapshot.analysis.routing.opaque
            )
            counts.update(one.code for one in root.diagnostics)
    summary = Summary(
        endpoints=endpoints,
        unresolved=sum(counts[code] for code in (*_LOOSE_CODES, "opaque")),
        drift=sum(counts[code] for code in _DRIFT_CODES),
        holes=counts["unfilled-hole"],
        revision=revision,
    )
    reports = [own.report for root in server.roots.values() for own in root.verifications if own.report]
    if reports:
        summary["rebuilt"] = percent(
            sum(len(one.done) for one in reports), sum(len(one.must) for one in reports)
        )
    return summary


def _own_routes(server: UnwindServer, snapshot: Snapshot) -> list[Route]:
    """Leave out what an outer root lists too, and a file's second registration of one endpoint."""
    analysis = snapshot.analysis
    own = {path for path in analysis.routes_by_file if server.view_in(snapshot, path)}
    distinct: dict[tuple[str, str, str], Route] = {}
    for route in analysis.routing.routes:
        if route.file in own:
            distinct.setdefault((route.service, route.file, route.title), route)
    return list(distinct.values())


class _Lister:
    def __init__(self, server: UnwindServer, root: Root, snapshot: Snapshot) -> None:
        self._server, self._root, self._snapshot = server, root, snapshot
        self._analysis = snapshot.analysis

    def items(self, name: str) -> Iterator[Item]:
        listers: dict[str, Callable[[], Iterator[Item]]] = {
            "endpoints": self._services,
            "unresolved": self._unresolved,
            "drift": lambda: self._findings(_DRIFT_CODES),
            "holes": self._holes,
            "rebuild": self._targets,
        }
        return listers[name]()

    def entities(self, listed: list[ListedEntity]) -> Iterator[Item]:
        """Components are a level of their own if there are several."""
        own = [one for one in listed if self._server.view_in(self._snapshot, one.span.path)]
        components = sorted({one.component for one in own})
        for name in components:
            children = [self._entity(one) for one in own if one.component == name]
            if len(components) == 1:
                yield from children
            else:
                item = self._item("component", name, name, str(len(children)), None)
                item["children"] = children
                yield item

    def _entity(self, listed: ListedEntity) -> Item:
        item = self._item("entity", listed.id, listed.name, listed.detail, listed.span)
        item["children"] = [
            self._item(kind, f"{listed.id} {name}", name, detail, span)
            for kind, name, detail, span in listed.members
        ]
        return item

    def _services(self) -> Iterator[Item]:
        routes = _own_routes(self._server, self._snapshot)
        for service in self._analysis.routing.services:
            if own := [route for route in routes if route.service == service.name]:
                about = [*service.frameworks, str(len(own))]
                if len(self._server.roots) > 1:
                    about.insert(0, posixpath.basename(self._root.path))
                item = self._item("service", service.name, service.name, " · ".join(about), service.span)
                item["children"] = [self._entry(entry, "", service.name) for entry in group_by_path(own)]
                yield item

    def _entry(self, entry: PathGroup | Route, above: str, service: str) -> Item:
        if isinstance(entry, PathGroup):
            children = [self._entry(child, entry.prefix, service) for child in entry.entries]
            item = self._item("group", f"{service} {entry.prefix}", entry.prefix, str(entry.size), None)
            item["label"], item["children"] = entry.prefix.removeprefix(above), children
            return item
        detail = " · ".join(filter(None, [entry.handler.name, "conditional" if entry.conditions else None]))
        key = f"{service} {entry.file} {entry.title}"
        item = self._item("endpoint", key, entry.title, detail, entry.registration.focus)
        item["label"] = f"{entry.method} {entry.path.removeprefix(above) or '/'}"
        return item

    def _findings(self, codes: tuple[str, ...]) -> Iterator[Item]:
        for one in self._root.diagnostics:
            if one.code in codes:
                item = self._item(one.code, f"{one.span.path} {one.message}", one.message, "", one.span)
                item["label"], item["detail"] = one.subject or one.message, self._short_place(one.span)
                yield item

    def _unresolved(self) -> Iterator[Item]:
        yield from self._findings(_LOOSE_CODES)
        for one in self._analysis.routing.opaque:
            if self._server.view_in(self._snapshot, one.span.path):
                title = f"{one.title}: {one.reason}."
                item = self._item(
                    "opaque", f"{one.span.path} {title}", title, self._short_place(one.span), one.span
                )
                item["label"] = one.title
                yield item

    def _holes(self) -> Iterator[Item]:
        for path, found in sorted(self._snapshot.holes.items()):
            for hole in found.holes if self._server.view_in(self._snapshot, path) else ():
                kind = "filled-hole" if hole.is_filled else "unfilled-hole"
                title = f"{hole.id} is {'filled' if hole.is_filled else 'not filled'}."
                item = self._item("hole", f"{path} {hole.id}", title, "", hole.marker)
                item["kind"], item["label"] = kind, hole.id.rpartition(":")[2] or hole.id
                item["detail"] = self._short_place(hole.marker)
                yield item
        yield from self._findings(("malformed-hole",))

    def _targets(self) -> Iterator[Item]:
        for target in self._root.verifications:
            if report := target.report:
                item = self._item("target", target.folder, report.progress, target.folder.rstrip("/"), None)
                item["label"] = f"{report.percent}% · {len(report.done)} of {len(report.must)} MUST nodes"
                groups = (
                    (state, [one for one in report.distinct if one.state == state]) for state in _STATES
                )
                item["children"] = [self._state(target, state, own) for state, own in groups if own]
                yield item

    def _state(self, target: Verification, state: State, ratings: list[Rating]) -> Item:
        group = self._item("state", f"{target.folder} {state}", state.capitalize(), str(len(ratings)), None)
        group["children"] = []
        for one in ratings:
            span = next((own.span for own in one.deviations), one.span or one.marker or target.home)
            detail = one.kind if one.priority == "MUST" else f"{one.kind} · {one.priority}"
            title = " ".join(filter(None, [f"{one.title} is {state}.", *one.differences, one.obstacle]))
            item = self._item(state, f"{target.folder} {one.id}", title, detail, span)
            item["label"] = one.title
            group["children"].append(item)
        return group

    def _item(self, kind: str, key: str, title: str, detail: str, span: Span | None) -> Item:
        item = Item(id=f"{self._root.path} {kind} {key}", kind=kind, title=title, label=title, detail=detail)
        if span and (view := self._server.view_in(self._snapshot, span.path)):
            item["location"] = view.location(span)
        return item

    def _short_place(self, span: Span) -> str:
        return f"{posixpath.basename(span.path)}:{self._analysis.line(span)}"


def _make_ids_unique(items: list[Item], seen: Counter[str]) -> None:
    for item in items:
        seen[item["id"]] += 1
        if seen[item["id"]] > 1:
            item["id"] += f" #{seen[item['id']]}"
        _make_ids_unique(item.get("children", []), seen)

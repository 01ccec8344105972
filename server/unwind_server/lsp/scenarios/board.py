"""One project's scenarios, routes and last verdicts at one moment. It is immutable."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from unwind_analysis.facts import Diagnostic, Related, Route
from unwind_analysis.markdown import one_line
from unwind_analysis.text import Span, Text
from unwind_play.parity.handlers import Handlers
from unwind_play.parity.verdicts import Last, read_verdicts
from unwind_play.scenario_homes import Home
from unwind_play.scenarios.checking import Checked
from unwind_play.scenarios.files import Entry
from unwind_server.lsp import uris
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.server import UnwindServer

_MOST_LINKS = 20

RouteKey = tuple[str, str, str]


class Standing(NamedTuple):
    last: Last
    is_current: bool


@dataclass(frozen=True)
class Board:
    snapshot: Snapshot
    handlers: Handlers
    by_route: dict[RouteKey, list[str]]
    standings: dict[str, Standing]
    diagnostics: list[Diagnostic]

    @property
    def checked(self) -> Checked:
        return self.handlers.checked

    @property
    def home(self) -> Home:
        return self.checked.home

    @property
    def folder(self) -> str:
        """The project's, as the editor spells it."""
        return self.full_path(self.home.prefix)

    def full_path(self, path: str) -> str:
        return uris.to_path(Path(self.snapshot.root, path).as_uri()) or path

    def chosen(self, ids: list[str]) -> list[Entry]:
        """With no ids, all are. They are in the order in which they run."""
        wanted = set(ids)
        return [one for key, one in self.checked.entries.items() if key in wanted or not ids]

    def text_of(self, path: str) -> Text:
        file = self.checked.files.get(path)
        return file.text if file else self.snapshot.analysis.texts[path]

    def location(self, server: UnwindServer, span: Span, text: Text | None = None) -> types.Location:
        place = server.positions.range(text or self.text_of(span.path), span)
        return types.Location(server.uri_of(self.full_path(span.path)), place)


def board_of(snapshot: Snapshot, checked: Checked) -> Board:
    handlers, verdicts = (
        Handlers(snapshot.analysis, snapshot.holes, checked),
        read_verdicts(checked.home.folder),
    )
    by_route, standings = defaultdict(list), {}
    for key, (scenario, _, _) in checked.entries.items():
        for route in filter(None, map(handlers.routes.get, handlers.subjects_of(scenario))):
            by_route[key_of(route)].append(key)
        if last := verdicts.get(key):
            standings[key] = Standing(last, last.is_current(scenario, handlers))
    found = [*checked.diagnostics, *_failures(handlers, standings)]
    return Board(snapshot, handlers, dict(by_route), standings, found)


def key_of(route: Route) -> RouteKey:
    return route.service, route.file, route.title


def handler_span(route: Route, texts: Mapping[str, Text]) -> Span:
    """A function that is written in place has no name to mark, so its registration's first line stands in."""
    name, head = route.handler.definition, route.registration.head
    if name and name.end > name.start and route.handler.name:
        return name
    text = texts[head.path]
    return head._replace(end=min(head.end, text.line_end(text.line_of(head.start))))


def _failures(handlers: Handlers, standings: dict[str, Standing]) -> Iterator[Diagnostic]:
    """Scenarios that one handler fails in the same way, as in a step that they share, are one finding."""
    groups: defaultdict[tuple[Span, bool, tuple[str, ...]], list[tuple[Entry, Last]]] = defaultdict(list)
    for key, (last, is_current) in standings.items():
        if last.verdict == "failed":
            entry = handlers.checked.entries[key]
            endpoints = [last.endpoint] if last.endpoint else handlers.subjects_of(entry.scenario)
            route = next(filter(None, map(handlers.routes.get, endpoints)), None)
            difference = tuple(last.account[1:] or last.account)
            span = handler_span(route, handlers.scan.texts) if route else _step(entry, last)
            groups[span, is_current, difference].append((entry, last))
    for (span, is_current, _), own in groups.items():
        entry, last = own[0]
        who = entry.scenario.id + f" and {len(own) - 1} more" * (len(own) > 1)
        heading = f"{who} failed on {last.address}" + " (out of date)" * (not is_current)
        yield Diagnostic(
            "failed-scenario",
            "warning" if is_current else "info",
            "\n".join(map(one_line, [f"{heading}:", *last.account])),
            span,
            subject=entry.scenario.id,
            related=tuple(Related(_step(*one), _step_title(*one)) for one in own[:_MOST_LINKS]),
        )


def _step(entry: Entry, last: Last) -> Span:
    if last.step is None:
        return entry.span("id")
    return entry.span("steps", last.step) if entry.scenario.steps else entry.span("when")


def _step_title(entry: Entry, last: Last) -> str:
    has_steps = last.step is not None and bool(entry.scenario.steps)
    return one_line(f"Step {(last.step or 0) + 1} of " * has_steps + entry.scenario.id)

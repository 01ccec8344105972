"""The lens that leads to an endpoint's tests. They are linked in pauses, and a lens shows the last result."""

import asyncio
from contextlib import suppress
from typing import Any

from lsprotocol import types

from unwind_analysis.analysis import Analysis
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.evidence.addresses import Address, address_of
from unwind_analysis.evidence.tests.index import Tests, distinct_tests, link_tests, texts_of_tests
from unwind_analysis.evidence.tests.requests import TestedRequest
from unwind_analysis.facts import Route
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.provenance import choose, show_location
from unwind_server.lsp.server import Root, UnwindServer
from unwind_server.lsp.sources import Source, source_at
from unwind_server.lsp.view import View

GO_TO_TESTS = "unwind.goToTests"
TESTS_AT = "unwind/testsAt"

_PAUSE_SECONDS = 0.5
# A small project's first lenses come with their tests. A larger one's get them by a refresh.
_FIRST_WAIT_SECONDS = 0.05


class TestLenses:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._tests: dict[str, Tests] = {}
        self._started: dict[str, Analysis] = {}
        # What each root's links were made from. Most edits change neither its routes nor its tests.
        self._grounds: dict[str, object] = {}
        self._first: dict[str, asyncio.Event] = {}
        server.when_current.append(self._schedule)

        @server.feature(TESTS_AT)
        async def tests_at(params: Any) -> list[Source]:
            return await _listed(server, params.uri, params.position)

        @server.command(GO_TO_TESTS)
        async def go_to_tests(uri: str, position: types.Position) -> list[types.Location]:
            """Go to the endpoint's one test, or let the user pick among them. Return all of them."""
            own = await _listed(server, uri, position)
            choices = {f"{one['label']} ({one['place']})": one["location"] for one in own}
            if choices and (title := await choose(server, "Which test?", list(choices))) in choices:
                await show_location(server, choices[title])
            return list(choices.values())

    async def lenses(self, view: View) -> list[types.CodeLens]:
        if (first := self._first.pop(view.snapshot.root, None)) and not view.snapshot.is_large:
            with suppress(TimeoutError):
                await asyncio.wait_for(first.wait(), _FIRST_WAIT_SECONDS)
        tests, found = self._tests.get(view.snapshot.root, {}), []
        for routes in view.registrations() if tests else ():
            if count := len(_tests_of(tests, routes)):
                place = view.range(routes[0].registration.name)
                title = f"{count} test{'s' * (count > 1)}"
                command = types.Command(
                    title=title, command=GO_TO_TESTS, arguments=[view.uri(view.path), place.start]
                )
                found.append(types.CodeLens(place, command))
        return found

    def _schedule(self) -> None:
        roots = self._server.roots
        for path in self._started.keys() - roots.keys():
            del self._started[path]
            self._tests.pop(path, None)
            self._grounds.pop(path, None)
        for path, root in roots.items() if self._server.settings.code_lens else ():
            if root.snapshot and self._started.get(path) is not root.snapshot.analysis:
                first = None if path in self._started else self._first.setdefault(path, asyncio.Event())
                self._started[path] = root.snapshot.analysis
                self._server.in_background(self._link(root, root.snapshot, first))

    async def _link(self, root: Root, snapshot: Snapshot, first: asyncio.Event | None) -> None:
        server, analysis, tests = self._server, snapshot.analysis, None
        await asyncio.sleep(0 if first else _PAUSE_SECONDS)
        while tests is None:
            await server.settle([root])
            if self._started.get(root.path) is not analysis:
                return
            grounds = snapshot.wiring, texts_of_tests(analysis)
            if self._grounds.get(root.path) == grounds:
                return
            # The thread would slow an analysis down, so it stops as soon as one is due.
            with suppress(CancelledError):
                tests = await asyncio.to_thread(link_tests, analysis, lambda: not root.is_current.is_set())
        earlier, self._tests[root.path] = self._tests.get(root.path, {}), tests
        self._grounds[root.path] = grounds
        if first:
            first.set()
        if _counts(earlier) != _counts(tests):
            server.refresh_lenses()


def _tests_of(tests: Tests, routes: list[Route]) -> list[TestedRequest]:
    return distinct_tests([one for route in routes for one in tests.get(address_of(route), ())])


def _counts(tests: Tests) -> dict[Address, int]:
    return {address: len({(one.span.path, one.test_start) for one in own}) for address, own in tests.items()}


async def _listed(server: UnwindServer, uri: str, position: types.Position) -> list[Source]:
    view = await server.view(uri)
    routes = view.routes_around(view.offset(position)) if view else []
    if not (view and routes):
        return []
    return [
        source_at(view, " → ".join(filter(None, (one.test, one.status))), one.span)
        for one in _tests_of(await asyncio.to_thread(link_tests, view.analysis), routes)
    ]

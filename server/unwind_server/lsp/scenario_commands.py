"""The way into `scenarios/`, which is imported only once a project turns out to have some."""

import asyncio
from importlib import import_module
from typing import Any

from lsprotocol import types

from unwind_play.scenario_homes import Home, homes_in
from unwind_server.lsp.provenance import choose, show_location
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source

RUN_SCENARIOS = "unwind.runScenarios"
CANCEL_SCENARIOS = "unwind.cancelScenarios"
GO_TO_SCENARIOS = "unwind.goToScenarios"
FORGET_ADDRESSES = "unwind.forgetAddresses"
SCENARIOS_OF = "unwind/scenariosOf"

_PAUSE_SECONDS = 0.5
# The faults of a scenario are what someone who types in one is waiting for.
_YAML_PAUSE_SECONDS = 0.1


def register(server: UnwindServer) -> None:
    timer: asyncio.TimerHandle | None = None
    turn = asyncio.Lock()

    async def update() -> None:
        async with turn:
            await server.settle(list(server.roots.values()))
            homes: dict[str, list[Home]] = {
                path: homes_in(root.snapshot.analysis) for path, root in server.roots.items() if root.snapshot
            }
            if server.scenarios is None and any(homes.values()):
                module = await asyncio.to_thread(import_module, "unwind_server.lsp.scenarios")
                server.scenarios = module.Scenarios(server, update)
            if server.scenarios:
                await server.scenarios.boards.update(homes)

    def schedule() -> None:
        nonlocal timer
        edited = server.last_edited
        pause = (
            _YAML_PAUSE_SECONDS if edited is None or edited.endswith((".yaml", ".yml")) else _PAUSE_SECONDS
        )
        if timer:
            timer.cancel()
        timer = asyncio.get_running_loop().call_later(pause, lambda: server.in_background(update()))

    server.when_current.append(schedule)
    server.when_edited.append(schedule)

    @server.command(RUN_SCENARIOS)
    async def run_scenarios(uri: str, ids: list[str]) -> dict[str, str]:
        """With no ids, all of the project's run. Return the verdicts."""
        await update()
        if server.scenarios is None:
            server.tell("There are no scenarios. `unwind scenarios generate` derives some.")
            return {}
        return await server.scenarios.runs.run(uri, ids)

    @server.command(CANCEL_SCENARIOS)
    def cancel_scenarios(uri: str) -> bool:
        return server.scenarios is not None and server.scenarios.runs.cancel(uri)

    @server.command(FORGET_ADDRESSES)
    def forget_addresses() -> None:
        if server.scenarios:
            server.scenarios.runs.addresses.forget_all()

    @server.feature(SCENARIOS_OF)
    def scenarios_of(params: Any) -> list[Source]:
        return server.scenarios.sources(params.uri, params.ids) if server.scenarios else []

    @server.command(GO_TO_SCENARIOS)
    async def go_to_scenarios(uri: str, ids: list[str]) -> list[types.Location]:
        """Go to the one scenario, or let the user pick among them. Return all of them."""
        sources = server.scenarios.sources(uri, ids) if server.scenarios else []
        choices = {f"{one['label']} ({one['place']})": one["location"] for one in sources}
        if choices and (title := await choose(server, "Which scenario?", list(choices))) in choices:
            await show_location(server, choices[title])
        return list(choices.values())

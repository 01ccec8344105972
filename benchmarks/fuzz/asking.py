"""Every request of the language server, about one file and about its project."""

import asyncio
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from benchmarks.fuzz.client import Client

_OF_FILE = ("codeLens", "documentSymbol", "foldingRange")
_AT_POSITION = ("hover", "definition", "completion")
_OWN_AT_POSITION = ("routesAt", "fieldAt", "nodeAt", "nodesAt", "testsAt")
_LISTS = ("endpoints", "unresolved", "drift", "holes", "rebuild", "entities")
# These ask a model, or write the user's decisions to disk.
_NOT_RUN = ("unwind.fillHole", "unwind.confirm", "unwind.giveVerdict", "unwind.withdraw")
_PROVE = "unwind.prove"
_MOST_COMMANDS = 3
_EXECUTE = "workspace/executeCommand"
_PROVING_SECONDS = 2


async def ask_about_project(client: Client, root: str) -> None:
    await client.request("unwind/status", audited=True)
    await client.request("workspace/symbol", query="")
    for name in _LISTS:
        await client.request("unwind/list", name=name)
    for kind in ("spec", "openapi", "graph"):
        await client.request("unwind/export", root=root, kind=kind)
    await client.request("unwind/diagrams")
    await client.request("unwind/review")


async def ask_about_file(client: Client, uri: str, text: str, damaged_at: int, dice: Random) -> None:
    """Ask at the damage, at a word, and at a place that an answer pointed to. Run some offered commands."""
    document = {"uri": uri}
    whole = {"start": _position(text, 0), "end": _position(text, len(text))}
    answers = [await client.request(f"textDocument/{name}", textDocument=document) for name in _OF_FILE]
    context = {"diagnostics": client.diagnostics.get(uri, [])}
    answers += [
        await client.request("textDocument/inlayHint", textDocument=document, range=whole),
        await client.request("textDocument/codeAction", textDocument=document, range=whole, context=context),
        await client.request("unwind/holesIn", uri=uri),
        await client.request("unwind/scenariosOf", uri=uri, ids=["scenario:none"]),
        await client.request("unwind/nextHole", uri=uri, line=0),
    ]
    # A proof of contracts runs beside the other requests. To wait for all of it would take too long.
    proving = asyncio.ensure_future(client.request(_EXECUTE, command=_PROVE, arguments=[uri]))
    word = dice.choice([0, *(one.start() for one in re.finditer(r"\w+", text))])
    named = [one["start"] for one in _parts(answers) if "start" in one]
    for position in (_position(text, damaged_at), _position(text, word), *dice.sample(named, bool(named))):
        await _ask_at(client, uri, position)
    while not (await asyncio.wait([proving], timeout=_PROVING_SECONDS))[0]:
        await client.request(_EXECUTE, command="unwind.cancelProofs", arguments=[uri])
    await proving
    await client.request(_EXECUTE, command="unwind.cancelProofs", arguments=[uri])
    offered = (one for one in _parts(answers) if "arguments" in one)
    commands = [one for one in offered if one["command"] not in (*_NOT_RUN, _PROVE)]
    for one in dice.sample(commands, min(len(commands), _MOST_COMMANDS)):
        await client.request(_EXECUTE, command=one["command"], arguments=one["arguments"])


async def _ask_at(client: Client, uri: str, position: dict[str, int]) -> None:
    place = {"textDocument": {"uri": uri}, "position": position}
    for name in _AT_POSITION:
        await client.request(f"textDocument/{name}", **place)
    await client.request("textDocument/references", **place, context={"includeDeclaration": True})
    for name in _OWN_AT_POSITION:
        await client.request(f"unwind/{name}", uri=uri, position=position)
    for start in (await client.request("unwind/flowsAt", uri=uri, position=position) or [])[:1]:
        await client.request("unwind/flow", root=start["root"], id=start["id"])
    for item in (await client.request("textDocument/prepareCallHierarchy", **place) or [])[:1]:
        await client.request("callHierarchy/incomingCalls", item=item)
        await client.request("callHierarchy/outgoingCalls", item=item)


def _position(text: str, offset: int) -> dict[str, int]:
    lines = text[:offset].split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def _parts(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
        data = list(data.values())
    for one in data if isinstance(data, list) else ():
        yield from _parts(one)

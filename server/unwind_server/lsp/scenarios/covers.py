"""The ids in a scenario's `covers`: going to their code, hovers, and completion."""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lsprotocol import types

from unwind_analysis.markdown import one_line
from unwind_analysis.text import Span, Text
from unwind_model.spec import Endpoint, Entity
from unwind_model.wording import counted
from unwind_play.design.selecting import priority_of
from unwind_play.scenarios.checking import SpecNode, id_of
from unwind_play.verifying.origins import origins_of
from unwind_server.lsp.scenarios.board import Board, handler_span
from unwind_server.lsp.scenarios.boards import Boards
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.styles import style_of

_MOST_FIELDS = 30
_MOST_LINES_UP = 200
_KEY = re.compile(rb"""(?:^[ -]*|[{,] *)["']?covers["']? *:(?=\s|$)""")
_BLOCK_ITEMS = re.compile(rb"(?:[ \t]*(?:#.*|- .*)?\r?\n)+[ \t]*- +(?P<typed>.*)")
_FLOW_ITEMS = re.compile(rb"""\s*\[(?:\s*(?:"[^"\n]*"|'[^'\n]*'|[^"'\[\],\n]*)\s*,)*\s*(?P<typed>[^\]\n]*)""")
_ONE_ITEM = re.compile(rb" +(?P<typed>(?:[^\[\s].*)?)")
_OPEN_ITEM = re.compile(rb""""[^"]*|'[^']*|[^"'#]*""")


class _Mention(NamedTuple):
    board: Board
    node: SpecNode
    name: str
    range: types.Range


class Covers:
    def __init__(self, server: UnwindServer, boards: Boards) -> None:
        self._server, self._boards = server, boards

    async def definition(self, uri: str, position: types.Position) -> list[types.Location]:
        found: list[types.Location] = []
        for board, node, _, _ in await self._mentions(uri, position):
            own = await asyncio.to_thread(self._places, board, node)
            found += [one for one in own if one not in found]
        return found

    async def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        for mention in await self._mentions(uri, position):
            text = "\n\n".join(self._paragraphs(mention))
            return types.Hover(types.MarkupContent(style_of(self._server).kind, text), mention.range)
        return None

    def complete(self, uri: str, position: types.Position) -> list[types.CompletionItem] | None:
        """It goes by the text, since a list that is being typed is seldom valid YAML."""
        opened = next(self._boards.opened(uri), None)
        span = opened and _item_at(opened.text, self._server.positions.offset(opened.text, position))
        if not (opened and span):
            return None
        board, replaced = opened.board, self._server.positions.range(opened.text, span)
        quote = re.sub(r"[^\"']", "", opened.text.slice(span.start, min(span.start + 1, span.end)))
        nodes = {id_of(one): one for one in (board.checked.nodes or board.handlers.endpoints).values()}
        return [
            types.CompletionItem(
                label=one_line(name),
                kind=types.CompletionItemKind.Reference,
                detail=one_line(_title(node)),
                filter_text=quote + name,
                text_edit=types.TextEdit(replaced, json.dumps(name, ensure_ascii=not name.isprintable())),
            )
            for name, node in nodes.items()
        ]

    async def _mentions(self, uri: str, position: types.Position) -> list[_Mention]:
        positions, found = self._server.positions, []
        for opened in self._boards.opened(uri):
            board, offset = opened.board, positions.offset(opened.text, position)
            for entry in (await self._boards.parsed(opened)).entries:
                for at, name in enumerate(entry.scenario.covers):
                    span = entry.span("covers", at)
                    if span.touches(offset) and (node := _node(board, name)):
                        found.append(_Mention(board, node, name, positions.range(opened.text, span)))
        return found

    def _places(self, board: Board, node: SpecNode) -> list[types.Location]:
        """An endpoint leads to its handler, another node to its line, and failing that to the Spec."""
        server, saved, home = self._server, board.checked.saved, board.home
        if route := board.handlers.routes.get(id_of(node)):
            return [board.location(server, handler_span(route, board.snapshot.analysis.texts))]
        files = (one for path, one in board.snapshot.holes.items() if path.startswith(home.prefix))
        if holes := [one for file in files for one in file.holes if one.id == id_of(node)]:
            return [board.location(server, one.marker) for one in holes]
        if saved is None:
            return []
        whole = saved if saved.path == home.spec.as_posix() else replace(saved, path=home.spec.as_posix())
        # `origins_of` passes over the files of the target that it is given, and a legacy project has none.
        origins = origins_of(whole, home.folder if home.is_target else home.scenarios, id_of(node))
        chosen = origins[:1] if isinstance(node, Endpoint) and not home.is_target else origins[-1:]
        return [board.location(server, span._replace(path=str(file)), text) for _, file, text, span in chosen]

    def _paragraphs(self, mention: _Mention) -> Iterator[str]:
        style, (board, node, name, _) = style_of(self._server), mention
        priority = priority_of(node) if isinstance(node, dict) else node.priority or "MUST"
        kind = (
            "endpoint"
            if isinstance(node, Endpoint)
            else "entity"
            if isinstance(node, Entity)
            else "operation"
        )
        yield f"{style.strong}{style.code(_title(node))}{style.strong} · {kind} · {style.place(priority)}"
        if name != id_of(node):
            yield f"Its id is now {style.code(id_of(node))}"
        if isinstance(node, Entity):
            rest = f" and {len(node.fields) - _MOST_FIELDS} more" * (len(node.fields) > _MOST_FIELDS)
            yield f"Fields: {', '.join(style.code(one.name) for one in node.fields[:_MOST_FIELDS])}{rest}"
        elif isinstance(node, Endpoint) and node.responses:
            yield f"Answers {', '.join(map(style.code, node.responses))} · auth {node.auth}"
        if not isinstance(node, dict) and node.verdict:
            yield f"Verdict {node.verdict.decision}"
        if route := board.handlers.routes.get(id_of(node)):
            span = handler_span(route, board.snapshot.analysis.texts)
            place = style.place(board.snapshot.analysis.where(span))
            uri, line = self._server.uri_of(board.full_path(span.path)), board.snapshot.analysis.line(span)
            yield f"Handler: {style.link(place, uri, line)}"
        covering = sum(
            any(_node(board, one) is node for one in entry.scenario.covers)
            for entry in board.checked.entries.values()
        )
        yield f"Covered by {counted(covering, 'scenario')}"


def _node(board: Board, name: str) -> SpecNode | None:
    return board.checked.nodes.get(name) or board.handlers.endpoints.get(name)


def _title(node: SpecNode) -> str:
    if isinstance(node, dict):
        return str(node.get("name") or node["id"])
    return f"{node.method} {node.path}" if isinstance(node, Endpoint) else node.name


def _item_at(text: Text, offset: int) -> Span | None:
    """Return the item of `covers` that is being typed, with its quotes."""
    line = text.line_of(offset)
    for above in range(line, max(line - _MOST_LINES_UP, -1), -1):
        start = text.line_start(above)
        if key := _KEY.search(text.data[start : min(text.line_end(above), offset)]):
            value = text.data[start + key.end() : offset]
            found = next(
                filter(None, (one.fullmatch(value) for one in (_FLOW_ITEMS, _BLOCK_ITEMS, _ONE_ITEM))), None
            )
            if not (found and _OPEN_ITEM.fullmatch(typed := found["typed"])):
                return None
            # After a list, a dash that is further left starts the next scenario.
            if found.re is _BLOCK_ITEMS and len(text.indent_at(offset)) < key[0].index(b"covers") - 1:
                return None
            return Span("", offset - len(typed), offset + len(_rest(text, offset, typed[:1], found.re)))
    return None


def _rest(text: Text, offset: int, first: bytes, form: re.Pattern[bytes]) -> bytes:
    after = text.data[offset : text.line_end(text.line_of(offset))]
    if first in (b'"', b"'"):
        return after[: after.find(first) + 1]
    pattern = rb"[^,\]\s\"']*" if form is _FLOW_ITEMS else rb"[^#\"']*?(?=\s*(?:#|$))"
    return found[0] if (found := re.match(pattern, after)) else b""

"""How a hover's text is marked up, which depends on what the editor can show."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lsprotocol import types
from rich.cells import cell_len

from unwind_analysis import markdown
from unwind_server.lsp.server import UnwindServer

Row = Sequence[str]


class Style(NamedTuple):
    """A `cell` is the project's text within a table."""

    kind: types.MarkupKind
    code: Callable[[str], str]
    prose: Callable[[str], str]
    link: Callable[[str, str, int], str]
    place: Callable[[str], str]
    cell: Callable[[str], str]
    table: Callable[[Row, Sequence[Row]], str]
    strong: str
    rule: str


def style_of(server: UnwindServer) -> Style:
    document = server.client_capabilities.text_document
    formats = document and document.hover and document.hover.content_format
    if formats and types.MarkupKind.Markdown not in formats:
        return _PLAIN
    return _UNLINKED if server.editor_name == "Neovim" else _MARKDOWN


def _markdown_table(header: Row, rows: Sequence[Row]) -> str:
    # VS Code leaves no room between a hover's columns, so each heading and cell brings its own.
    first, *rest = (f"| {'&ensp; | '.join(row)} |" for row in (header, *rows))
    return "\n".join([first, "|:--" * len(header) + "|", *rest])


def _columns(header: Row, rows: Sequence[Row]) -> str:
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in (header, *rows)
    )
    return "\n".join("  ".join(row).rstrip() for row in padded)


def _no_link(label: str, uri: str, line: int) -> str:
    return label


_MARKDOWN = Style(
    types.MarkupKind.Markdown,
    markdown.code,
    markdown.prose,
    markdown.link,
    markdown.escape,
    markdown.cell,
    _markdown_table,
    "**",
    "\n\n---\n\n",
)
_PLAIN = Style(types.MarkupKind.PlainText, str, str, _no_link, str, markdown.one_line, _columns, "", "\n\n")
# Neovim shows backslash escapes and a table's bars. It hides a link's target, but wraps as if it were there.
_UNLINKED = _MARKDOWN._replace(
    link=_no_link,
    place=markdown.code,
    cell=markdown.one_line,
    table=lambda header, rows: markdown.block(_columns(header, rows)),
)

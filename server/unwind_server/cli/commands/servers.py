"""The commands that start a server."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder


def mcp(folder: Folder = Path()) -> None:
    """Run the MCP server, which answers agents' questions over stdin and stdout."""
    from unwind_server.cli.scanning import require_folder
    from unwind_server.mcp import serve

    require_folder(folder)
    serve(folder)


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", help="Talk over stdin and stdout, the only way.")] = True,
    client_process: Annotated[int | None, typer.Option("--clientProcessId", hidden=True)] = None,
) -> None:
    """Run the language server."""
    from unwind_server.lsp import serve

    serve()

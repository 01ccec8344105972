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


def serve(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to keep the repositories and the database.")
    ],
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8080,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also answer to this name, such as a proxy's.")
    ] = None,
    reindex: Annotated[bool, typer.Option("--reindex", help="First rebuild the index from git.")] = False,
) -> None:
    """Run a team's shared server. UNWIND_ADMIN_TOKEN is its first admin's token."""
    from unwind_server.cli.serve import run_serve

    run_serve(data, host, port, allow_host or [], reindexes=reindex)

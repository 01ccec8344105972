"""The `unwind` command. `commands/` declares the options, and the other files hold the commands' bodies."""

import gc
import sys
from pathlib import Path

from unwind_server.cli.errors import UsageError
from unwind_server.cli.streams import guard_streams
from unwind_server.stack import on_large_stack


def main() -> None:
    # The servers end when their client's stream does.
    if sys.argv[1:2] not in (["lsp"], ["mcp"]):
        guard_streams()
    if sys.argv[1:2] in (["scan"], ["spec"], ["check"], ["openapi"], ["lsp"]):
        # Collecting during the imports would only cost time.
        gc.disable()
    try:
        on_large_stack(_run)
    except KeyboardInterrupt:
        sys.exit(130)
    except (UsageError, OSError) as error:
        from unwind_server.cli.output import note

        if isinstance(error, OSError) and error.filename:
            note(f"{error.filename}: {error.strerror}")
        else:
            note(str(error))
        sys.exit(2)
    finally:
        # The interpreter would otherwise take every object apart before it exits.
        gc.freeze()


def _run() -> None:
    match sys.argv[1:]:
        case ["scan", *folder] if len(folder) <= 1 and not "".join(folder).startswith("-"):
            # Typer takes a sixth of a scan's time to load, and here it has nothing to parse.
            from unwind_server.cli.scan import print_scan

            print_scan(Path(*folder), None)
        case _:
            from unwind_server.cli.commands import app

            app()

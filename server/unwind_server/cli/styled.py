"""Print lines in colour on a terminal. Rich takes a second over a few thousand, so a pipe does without it."""

import os
import sys

from unwind_server.cli.output import printable

# Each piece is a text and its style.
Line = list[tuple[str, str]]


def terminal_width() -> int | None:
    """It is None where the output is plain."""
    if not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR") or os.environ.get("TTY_COMPATIBLE")):
        return None
    from rich.console import Console

    console = Console()
    return console.width if console.is_terminal else None


def print_styled(lines: list[Line]) -> None:
    if terminal_width() is None:
        sys.stdout.write("".join(f"{printable(''.join(text for text, _ in line))}\n" for line in lines))
        sys.stdout.flush()
        return
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    segments = []
    for line in lines:
        segments += [
            *(Segment(printable(text), Style.parse(style or "none")) for text, style in line),
            Segment.line(),
        ]
    Console(soft_wrap=True).print(Segments(segments))

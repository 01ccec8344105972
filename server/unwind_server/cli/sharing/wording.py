"""Lines that several of these commands print."""

from collections.abc import Iterator, Sequence

from unwind_model.wording import counted
from unwind_server.cli.output import note
from unwind_server.sync.checkout import Checkout
from unwind_server.sync.comparing import Entry
from unwind_server.sync.state import theirs_path

_MOST_LISTED = 40


def columns(*rows: Sequence[str]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def listed(lines: Sequence[str], *, is_whole: bool = False) -> Iterator[str]:
    shown = lines if is_whole else lines[:_MOST_LISTED]
    yield from (f"  {one}" for one in shown)
    if len(shown) < len(lines):
        yield f"  and {len(lines) - len(shown)} more"


def both_sides(entry: Entry) -> str:
    return f"{entry.path}: {entry.local_change} here, {entry.remote_change} on the server"


def clash_lines(checkout: Checkout, clashes: Sequence[Entry]) -> Iterator[str]:
    yield f"{counted(len(clashes), 'file')} changed both here and on the server:"
    yield from listed(list(map(both_sides, clashes)), is_whole=True)
    theirs = checkout.folder.top / theirs_path("")
    yield f"`unwind status --diff` compares the sides. The server's is in {theirs}."
    yield "To settle one, merge it into your file and run `unwind push --ours PATH`,"
    yield "or take the server's with `unwind pull --theirs PATH`."


def note_rewinding(checkout: Checkout) -> None:
    if checkout.is_rewound:
        note(
            "the server no longer has the revision that was last synced, so what it lacks counts as new here"
        )

"""`unwind status`, which changes nothing."""

import json
from collections.abc import Iterator
from pathlib import Path

from unwind_model.wording import counted
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.sharing.differences import diff_lines
from unwind_server.cli.sharing.wording import both_sides, columns, listed, note_rewinding
from unwind_server.sync.checkout import Checkout, Comparison, open_checkout
from unwind_server.sync.choosing import chooser
from unwind_server.sync.claiming import Claim, claims_of


def print_status(
    root: Path, slice_id: str | None, only: list[str], *, with_diff: bool, as_json: bool
) -> None:
    with open_checkout(root) as checkout:
        note_rewinding(checkout)
        comparison = checkout.compare(chooser(checkout, slice_id, only))
        claims = claims_of(checkout, comparison)
        if as_json:
            print_text(json.dumps(_data(checkout, comparison, claims), indent=2) + "\n")
            return
        print_lines(_lines(checkout, comparison, claims))
        for entry in comparison.those("clash", "ahead", "behind") if with_diff else ():
            if entry.local and entry.remote:
                print_text("\n" + "".join(f"{line}\n" for line in diff_lines(checkout, entry)))
    for problem in comparison.problems:
        note(f"not compared: {problem}")


def _data(checkout: Checkout, comparison: Comparison, claims: list[Claim]) -> dict[str, object]:
    return {
        **checkout.link._asdict(),
        "revision": checkout.tree.revision,
        "allowsQuotes": checkout.allows_quotes,
        "ahead": [{"path": one.path, "change": one.local_change} for one in comparison.those("ahead")],
        "behind": [{"path": one.path, "change": one.remote_change} for one in comparison.those("behind")],
        "clashes": [
            {"path": one.path, "here": one.local_change, "server": one.remote_change}
            for one in comparison.those("clash")
        ],
        "missing": [one.path for one in comparison.those("missing")],
        "unshared": comparison.unshared,
        "problems": comparison.problems,
        "claims": [one._asdict() for one in claims],
    }


def _lines(checkout: Checkout, comparison: Comparison, claims: list[Claim]) -> Iterator[str]:
    revision = f"at {checkout.tree.revision[:8]}" if checkout.tree.revision else "empty"
    yield f"{checkout.link}, {revision}{'' if checkout.allows_quotes else '. Quoted code is forbidden'}."
    if not comparison.those("ahead", "behind", "clash", "missing"):
        yield f"Up to date, with {counted(len(comparison.entries), 'file')}."
    sections = {
        "Ahead, for `unwind push`": [
            f"{one.local_change:7}  {one.path}" for one in comparison.those("ahead")
        ],
        "Behind, for `unwind pull`": [
            f"{one.remote_change:7}  {one.path}" for one in comparison.those("behind")
        ],
        "Clashes, for `push --ours PATH` or `pull --theirs PATH`": list(
            map(both_sides, comparison.those("clash"))
        ),
        "Missing with their folder, for `pull` or `push --delete-missing`": [
            one.path for one in comparison.those("missing")
        ],
        "Never shared": comparison.unshared,
        "Claims": list(columns(*((one.slice, one.by, f"since {one.date}") for one in claims))),
    }
    for title, lines in sections.items():
        yield from ("", f"{title}:", *listed(lines)) if lines else ()

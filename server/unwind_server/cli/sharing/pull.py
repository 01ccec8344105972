"""`unwind pull`."""

from pathlib import Path

from unwind_analysis.saved.reading import SAVED_PATHS
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.wording import counted
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.sharing.wording import clash_lines, listed, note_rewinding
from unwind_server.sync.checkout import open_checkout
from unwind_server.sync.choosing import chooser, named_paths
from unwind_server.sync.comparing import Entry
from unwind_server.sync.pulling import pull


def run_pull(root: Path, slice_id: str | None, only: list[str], theirs: list[str]) -> int:
    with open_checkout(root) as checkout:
        note_rewinding(checkout)
        comparison = checkout.compare(chooser(checkout, slice_id, only))
        result = pull(checkout, comparison, named_paths(checkout, theirs))
    if result.taken:
        head = f"Pulled {counted(len(result.taken), 'file')} from {checkout.link}."
        print_lines([head, *listed(list(map(_line, result.taken)))])
    elif not result.clashes and not result.problems:
        print_lines(["Nothing to pull."])
    for path, copy in result.copies.items():
        note(f"your {path} had edits or quoted code that the new one lacks, so a copy is in {copy}")
    new_paths = {f"{ARTIFACT_FOLDER}/{one.path}" for one in result.taken if one.local is None}
    if not checkout.allows_quotes and (saved := new_paths.intersection(SAVED_PATHS)):
        note(f"the shared Spec has no steps. Play needs them: run `unwind spec -o {min(saved)}`")
    for problem in result.problems:
        note(f"not pulled: {problem}")
    if result.clashes:
        print_lines(clash_lines(checkout, result.clashes))
    return 1 if result.clashes or result.problems else 0


def _line(entry: Entry) -> str:
    change = "deleted" if entry.remote is None else "changed" if entry.local else "added"
    return f"{change:7}  {entry.path}"

"""`unwind slices claim`, `release`, `accept` and `cut-over`."""

import getpass
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

from unwind_analysis.slices import marks
from unwind_analysis.slices.settling import settle
from unwind_analysis.slices.status import statuses_of
from unwind_analysis.slices.stored import content_of
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.slices import MARKS_FILE, Status, slice_path
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.slices.opening import Sliced, refusing
from unwind_server.sync import LINK_FILE

_GIT_SECONDS = 10


def run_claim(folder: Path, slice_id: str, by: str | None, *, force: bool) -> None:
    if _goes_through_server(folder, slice_id, by, is_claim=True, force=force):
        return
    name = _person(folder, by)
    _mark(Sliced(folder), slice_id, lambda content: marks.claim(content, name, _today(), force=force))
    print_lines([f"{name} has claimed {slice_id}."])


def run_release(folder: Path, slice_id: str, by: str | None, *, force: bool) -> None:
    if _goes_through_server(folder, slice_id, by, is_claim=False, force=force):
        return
    name = _person(folder, by)
    _mark(Sliced(folder), slice_id, lambda content: marks.release(content, name, force=force))
    print_lines([f"Nobody claims {slice_id} now."])


def run_accept(folder: Path, slice_id: str, by: str | None, *, undoes: bool) -> None:
    project = Sliced(folder)
    if undoes:
        _mark(project, slice_id, lambda content: marks.withdraw(content, "accepted"))
        print_lines([f"{slice_id} is not accepted now."])
        return
    name, own = _person(folder, by), _statuses(project, slice_id)[slice_id]
    _mark(project, slice_id, lambda content: marks.accept(content, name, _today(), own.digest), renews=True)
    print_lines([f"{name} has accepted {slice_id}."])


def run_cut_over(folder: Path, slice_id: str, by: str | None, *, force: bool, undoes: bool) -> None:
    project = Sliced(folder)
    if undoes:
        _mark(project, slice_id, lambda content: marks.withdraw(content, "cut_over"))
        print_lines([f"{slice_id} is not cut over now."])
        return
    name, statuses = _person(folder, by), _statuses(project, slice_id)
    own = statuses[slice_id]
    if own.state not in ("verified", "cut-over") and not force:
        raise UsageError(
            f"{slice_id} is {own.state}, and not verified; `unwind play verify --slice {slice_id}` must pass "
            "first. --force cuts it over all the same"
        )
    _mark(project, slice_id, lambda content: marks.cut_over(content, name, _today(), own.digest), renews=True)
    print_lines([f"{name} has cut {slice_id} over."])
    if waiting := [one.slice for one in own.seams if statuses[one.slice].state != "cut-over"]:
        note(f"it needs {', '.join(waiting)}, which the legacy service still serves")


def _goes_through_server(folder: Path, slice_id: str, by: str | None, *, is_claim: bool, force: bool) -> bool:
    """In a linked project the server decides, so that the second of two claimants is told at once."""
    if not _is_linked(folder):
        return False
    from unwind_server.cli.sharing.claims import claim_on_server

    claim_on_server(folder, slice_id, by, is_claim=is_claim, force=force)
    return True


def _is_linked(folder: Path) -> bool:
    return os.path.lexists(folder / ARTIFACT_FOLDER / LINK_FILE)


def _statuses(project: Sliced, slice_id: str) -> dict[str, Status]:
    project.required(slice_id)
    return {one.id: one for one in statuses_of(project.spec, project.files).slices}


def _mark(
    project: Sliced, slice_id: str, change: Callable[[bytes | None], bytes], *, renews: bool = False
) -> None:
    path = slice_path(project.required(slice_id).id, MARKS_FILE)
    with refusing(project.folder / path):
        old = content_of(project.files, path) if path in project.files else None
        try:
            new = change(old)
        except marks.ClaimedError as error:
            raise UsageError(f"{slice_id} is not yours: {error}. --force goes on all the same") from error
        if marks.read_marks(new) != marks.read_marks(old):
            project.write(
                {path: new} | (settle(project.inventory, project.slices, [slice_id]) if renews else {})
            )


def _person(folder: Path, given: str | None) -> str:
    name = given
    if name is None and _is_linked(folder):
        from unwind_server.cli.sharing.claims import logged_in_user

        name = logged_in_user(folder)
    if name is None:
        with suppress(OSError, subprocess.SubprocessError):
            command = ["git", "-C", str(folder), "config", "user.name"]
            name = subprocess.run(command, capture_output=True, timeout=_GIT_SECONDS).stdout.decode(
                errors="replace"
            )
        with suppress(OSError, KeyError):
            name = (name or "").strip() or getpass.getuser()
    if not (name and name.strip()):
        raise UsageError("say who you are, with --by NAME")
    return name.strip()


def _today() -> str:
    return date.today().isoformat()

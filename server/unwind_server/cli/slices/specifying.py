"""`unwind spec --slice` and `unwind slices specify`: cut fragments, and keep what people wrote in them."""

import os
from pathlib import Path

from unwind_analysis.saved.finding import saved_file
from unwind_analysis.slices.cutting import Cutting, cut_fragment
from unwind_analysis.slices.fragments import parse_fragment
from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.settling import settle
from unwind_analysis.slices.status import statuses_of
from unwind_analysis.slices.stored import SliceError
from unwind_model.slices import CUT_KEY, FRAGMENT_FILE, slice_path
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text, write_file
from unwind_server.cli.slices.opening import Sliced
from unwind_server.documents import to_text


def run_specify(folder: Path, slice_ids: list[str], *, force: bool) -> None:
    project = Sliced(folder)
    project.require_some()
    _save(project, [project.required(one).id for one in slice_ids] or list(project.slices.slices), force)


def export_fragment(
    folder: Path, slice_id: str, output: Path | None, *, as_json: bool, saves: bool, force: bool
) -> None:
    project = Sliced(folder, rescans=True)
    project.required(slice_id)
    own = project.folder / slice_path(slice_id, FRAGMENT_FILE)
    if saves or (output and os.path.realpath(output) == os.path.realpath(own)):
        _save(project, [slice_id], force)
    elif output is None:
        print_text(to_text(_cut(project, slice_id, own, force=True).data, is_json=as_json))
    elif output.suffix in (".yaml", ".yml"):
        raise UsageError(f"{output}: a fragment is written as JSON, so give it another name")
    else:
        write_file(output, to_text(_cut(project, slice_id, output, force=force).data, is_json=True))
    if project.saved:
        saved, members = Inventory(project.saved.spec), project.slices.members(slice_id)
        if any(
            one not in saved.nodes or saved.digest(one) != project.inventory.digest(one) for one in members
        ):
            note(f"{slice_id} differs from the saved Spec; run `unwind spec -o {project.saved.path}`")


def note_reopened(folder: Path, output: Path) -> None:
    """After a rescan, name the slices that have to be looked at again."""
    project = Sliced(folder)
    if os.path.realpath(output) == os.path.realpath(saved_file(folder)):
        statuses = statuses_of(project.spec, project.files).slices
        if names := [one.id for one in statuses if one.state == "reopened"]:
            note(f"reopened: {', '.join(names)}; `unwind slices status --slice ID` lists what changed")


def _save(project: Sliced, names: list[str], force: bool) -> None:
    paths = {name: slice_path(name, FRAGMENT_FILE) for name in names}
    texts = {
        path: to_text(_cut(project, name, project.folder / path, force=force).data, is_json=True).encode()
        for name, path in paths.items()
    }
    changed = {path: text for path, text in texts.items() if project.files.get(path) != text}
    project.write(changed | settle(project.inventory, project.slices, names))
    print_lines(
        f"{'saved' if path in changed else 'unchanged'}  {project.folder / path}  "
        f"({counted(len(project.slices.members(name)), 'id')})"
        for name, path in paths.items()
    )


def _cut(project: Sliced, slice_id: str, file: Path, *, force: bool) -> Cutting:
    """`file` may have the fragment before."""
    try:
        old = parse_fragment(file.read_bytes()) if file.is_file() and file.stat().st_size else None
        if old and CUT_KEY not in old.data and file.name != FRAGMENT_FILE:
            raise SliceError("it is not a fragment")
    except SliceError as error:
        if not force:
            raise UsageError(f"{file}: {error}. Mend it, or use --force to replace it") from error
        old = None
    cutting = cut_fragment(project.inventory, project.data, project.slices.members(slice_id), old)
    if cutting.edited and not force:
        raise UsageError(f"{file}: a scanned fact of {cutting.edited[0]} was edited. --force replaces it")
    if cutting.strays and not force:
        raise UsageError(
            f"{file}: the notes on {cutting.strays[0]} have no place in {slice_id} now. "
            "`unwind slices converge --save` moves them to the Spec if it can, and --force drops them"
        )
    return cutting

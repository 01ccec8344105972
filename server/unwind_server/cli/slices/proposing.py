"""`unwind slices propose` and `update`."""

from contextlib import suppress
from pathlib import Path

from unwind_analysis.saved.reading import SAVED_PATHS
from unwind_analysis.slices.settling import reason_to_keep, settle, slice_bytes
from unwind_model.slices import MARKS_FILE, SLICE_FILE, slice_path
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.slices.opening import Sliced
from unwind_server.cli.slices.showing import print_slices


def run_propose(folder: Path, limit: int | None, *, as_json: bool, saves: bool) -> None:
    from unwind_analysis.slices.imports import importer_of
    from unwind_analysis.slices.proposing import propose

    Sliced(folder).require_sound()
    project = Sliced(folder)
    inventory, imported = project.inventory, importer_of(project.session.catalog)
    if saves and not inventory.nodes:
        raise UsageError(f"{folder} has no endpoint, entity or operation to put into a slice")
    # The slices are read after the scan, which takes long enough for someone to claim one.
    old = project.slices
    kept = {name: why for name, one in old.slices.items() if (why := reason_to_keep(one, project.files))}
    proposed = propose(inventory, imported, old, kept, limit).slices
    new = {slice_path(one.id, SLICE_FILE): slice_bytes(one) for one in proposed}
    gone = sorted(old.slices.keys() - kept.keys() - {one.id for one in proposed})
    staying = {path: project.files[path] for path in (slice_path(name, SLICE_FILE) for name in kept)}
    if saves:
        _save(project, new, gone)
    print_slices(project.spec, new | staying, kept, as_json=as_json)
    if saves:
        note(f"saved {counted(len(new), 'slice')} in {project.folder / 'slices'}")
    elif new and not as_json:
        note("nothing was written; --save keeps these slices")


def run_update(folder: Path) -> None:
    project = Sliced(folder)
    project.require_some()
    changed = settle(project.inventory, project.slices, with_seams=True)
    project.write(changed)
    print_lines([f"updated  {project.folder / one}" for one in changed] or ["The slices are up to date."])


def _save(project: Sliced, new: dict[str, bytes], gone: list[str]) -> None:
    contents = {path: content for path, content in new.items() if project.files.get(path) != content}
    if project.saved is None:
        from unwind_server.documents import to_text
        from unwind_server.saving.checksums import with_checksum

        contents[Path(SAVED_PATHS[0]).name] = to_text(with_checksum(project.data), is_json=True).encode()
    project.write(contents)
    if project.saved is None:
        note(f"saved the Spec that the slices are cut from as {project.root / SAVED_PATHS[0]}")
    for name in gone:
        for file in (SLICE_FILE, MARKS_FILE):
            (project.folder / slice_path(name, file)).unlink(missing_ok=True)
        with suppress(OSError):
            (project.folder / slice_path(name, "")).rmdir()
        note(f"removed the slice {name}, which nobody had touched")

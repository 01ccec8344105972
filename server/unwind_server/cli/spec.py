"""`unwind spec`: print the Spec, or save it and keep what people added to the saved one."""

import os
import re
import shutil
from itertools import count
from pathlib import Path

from unwind_analysis.compile import compile_interface, compile_spec
from unwind_analysis.documenting import with_additions
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import SET_ASIDE, Saved, SavedError, read_saved_file
from unwind_analysis.saved.rescanning import Rescan
from unwind_analysis.workspace.writing import replace_files
from unwind_model.spec import Spec
from unwind_model.wording import counted
from unwind_server.cli.contracts import work_out_contracts
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_text, write_file
from unwind_server.cli.session import Session, analyse
from unwind_server.documents import spec_in_pieces, to_text
from unwind_server.saving.checksums import loss, with_checksum
from unwind_server.saving.rewriting import rewritten

_MOST_NAMED = 10
_TRACED = ["operations", "events", "configKeys"]
_NOTE_KEYS = re.compile(rb"rationale|verdict|confirmations|setAside|SHOULD|DON'?T|operation:")


def export_spec(
    folder: Path, output: Path | None, *, as_json: bool, force: bool, with_operations: bool
) -> None:
    session = analyse(folder)
    fresh = scanned_spec(session, with_operations=with_operations or output is not None)
    if fresh.omitted:
        note("operations, events and config keys are left out of a Spec this large; --operations adds them")
    if output is not None:
        _save(session, fresh, output, is_json=as_json or output.suffix not in (".yaml", ".yml"), force=force)
        return
    try:
        saved = find_saved(session.analysis)
    except SavedError as error:
        saved = None
        note(f"what people added to the saved Spec is left out: {error}")
    if saved or session.analysis.may_have_docs:
        print_text(to_text(with_additions(session.catalog, fresh, saved).data, is_json=as_json))
        return
    for piece in spec_in_pieces(fresh, is_json=as_json):
        print_text(piece)


def scanned_spec(session: Session, *, with_operations: bool = False) -> Spec:
    work_out_contracts(session.catalog)
    # What people write of operations in a saved Spec needs them to be there.
    is_kept = session.analysis.saved is not None
    if with_operations or is_kept or len(session.analysis.routing.routes) <= MAX_ROUTES_UNASKED:
        return compile_spec(*session)
    return compile_interface(*session, with_evidence=True).model_copy(update={"omitted": _TRACED})


def _save(session: Session, fresh: Spec, output: Path, *, is_json: bool, force: bool) -> None:
    # It is read after the scan, which can take long enough for someone to change it.
    saved = _read(output, force=force)
    if saved is None or not saved.text.data.strip():
        data = with_additions(session.catalog, fresh, None).data
        write_file(output, to_text(with_checksum(data), is_json=is_json))
        return
    result = with_additions(session.catalog, fresh, saved)
    if not force and (cause := loss(saved, result)):
        raise UsageError(
            f"{output} has content that a scan would replace: {cause}. Use --force to go on; "
            "priorities, rationales, verdicts and other additions are kept"
        )
    text, strays = rewritten(saved, with_checksum(result.data), result.origins, as_json=is_json)
    write_file(output, text, keeps_encoding=True)
    _report(result, strays, output)


def _read(output: Path, *, force: bool) -> Saved | None:
    try:
        return read_saved_file(output) if output.is_file() else None
    except SavedError as error:
        if not force:
            raise UsageError(f"{error}. Mend it, or use --force to replace it") from error
    _keep_copy(output)
    return None


def _keep_copy(output: Path) -> None:
    """Notes cannot be carried over from a Spec that cannot be read."""
    try:
        data = output.read_bytes()
        if _NOTE_KEYS.search(data.replace(b"\0", b"")):
            copies = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
            copy = next(one for one in copies if not os.path.lexists(one))
            replace_files({copy: data})
            shutil.copymode(output, copy)
            note(f"{output} could not be read, so its notes are not carried over; the old file is now {copy}")
    except OSError as error:
        raise UsageError(f"{output} cannot be copied before it is replaced: {error.strerror}") from error


def _report(result: Rescan, strays: int, output: Path) -> None:
    if result.moved:
        note(f"{counted(len(result.moved), 'node')} moved; each keeps its old id as an alias")
    for name in result.set_aside[:_MOST_NAMED]:
        note(f"what people wrote of {name} has no place in the code now, and is kept under {SET_ASIDE}")
    if rest := result.set_aside[_MOST_NAMED:]:
        note(f"the same goes for {len(rest)} more")
    if result.returned:
        note(f"what was set aside for {counted(len(result.returned), 'node')} is back in its place")
    if strays:
        note(f"{counted(strays, 'comment')} on what is gone moved to the end of {output}")

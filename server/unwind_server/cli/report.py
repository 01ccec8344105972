"""`unwind report`."""

import os
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.config import CONFIG_FILE, read_config
from unwind_analysis.fingerprint import source_fingerprint
from unwind_analysis.report import PAGES, report_pages
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.scanner import workspace_at
from unwind_analysis.workspace import Workspace
from unwind_model.spec import CHECKSUM_KEY
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, write_files
from unwind_server.cli.scanning import progress, require_folder
from unwind_server.cli.sealing import is_intact, resealed
from unwind_server.cli.session import open_project
from unwind_server.documents import BLANK_CHECKSUM

_USUAL_FOLDER = Path("docs", "unwind", "report")
_STAMP = re.compile(r"^<!-- unwind-report fingerprint: ([0-9a-f]+) ", re.MULTILINE)


class _Written(NamedTuple):
    fingerprint: str
    is_edited: bool


def write_report(folder: Path, target: Path | None, *, force: bool) -> None:
    require_folder(folder)
    if target is None and not is_inside(folder / _USUAL_FOLDER, folder):
        raise UsageError(f"{folder / _USUAL_FOLDER} leads out of {folder}; to write there, use --output-dir")
    target = target or folder / _USUAL_FOLDER
    if os.path.lexists(target) and not os.path.isdir(target):
        raise UsageError(f"{target} is not a folder")
    way_back = _way_back(folder, target)
    written = {name: _read_stamp(target / name) for name in PAGES}
    stamps = {one and one.fingerprint for one in written.values()}
    if not force and None not in stamps and stamps == {_fingerprint(_unanalysed(folder), way_back)}:
        note(f"the report in {target} is up to date")
        return
    _refuse_to_lose_work(target, force=force)
    project, session = open_project(folder)
    with progress() as tell:
        pages = report_pages(session.catalog, way_back, tell)
    fingerprint = _fingerprint(project.workspace, way_back)
    # The analysis may have taken minutes.
    _refuse_to_lose_work(target, force=force)
    stamped = {target / name: _stamped(text, fingerprint) for name, text in pages.items()}
    write_files({path: text.encode(errors="replace") for path, text in stamped.items()})
    note(f"wrote {counted(len(pages), 'page')}; start at {target / next(iter(pages))}")


def _way_back(folder: Path, target: Path) -> str:
    try:
        return Path(os.path.relpath(os.path.realpath(folder), os.path.realpath(target))).as_posix()
    except ValueError:
        # Windows has no relative path from one drive to another.
        return f"/{folder.resolve().as_posix()}"


def _unanalysed(folder: Path) -> Workspace:
    workspace = workspace_at(folder)
    workspace.ignore(read_config(workspace.text(CONFIG_FILE), workspace.exists).ignored)
    return workspace


def _fingerprint(workspace: Workspace, way_back: str) -> str:
    """Another release may find more, and a report that was moved has broken links."""
    return source_fingerprint(workspace, version("unwind-lsp"), way_back)


def _stamped(text: str, fingerprint: str) -> str:
    return resealed(
        f"{text}\n---\n\nWritten by `unwind report` from sources with the fingerprint `{fingerprint}`.\n\n"
        f"<!-- unwind-report fingerprint: {fingerprint} {CHECKSUM_KEY}: sha256-{BLANK_CHECKSUM} -->\n"
    )


def _refuse_to_lose_work(target: Path, *, force: bool) -> None:
    for path in (target / name for name in PAGES):
        written = _read_stamp(path)
        if written is None and os.path.lexists(path):
            raise UsageError(f"{path} was not written by Unwind; move it, or choose another --output-dir")
        if written and written.is_edited and not force:
            raise UsageError(f"{path} was edited after Unwind wrote it; use --force to replace it")


def _read_stamp(path: Path) -> _Written | None:
    try:
        text = path.read_text("utf-8-sig", errors="replace") if os.path.isfile(path) else ""
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from error
    found = _STAMP.search(text)
    return _Written(found[1], not is_intact(text)) if found else None

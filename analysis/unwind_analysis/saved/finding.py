"""The saved Spec of a project."""

import os
from functools import lru_cache
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.saved.notes import Notes
from unwind_analysis.saved.reading import SAVED_PATHS, Saved, SavedError, read_saved, read_saved_file


def saved_file(root: Path) -> Path:
    """Return the file that holds the saved Spec, or that would."""
    return next((root / path for path in SAVED_PATHS if os.path.lexists(root / path)), root / SAVED_PATHS[0])


def find_saved(analysis: Analysis) -> Saved | None:
    """It raises SavedError. A Spec that git ignores is in no analysis, and still holds its owner's notes."""
    file = saved_file(analysis.root)
    path = file.relative_to(analysis.root).as_posix()
    if path in analysis.texts:
        return read_saved(path, analysis.texts[path])
    if not os.path.isfile(file) or not is_inside(file, analysis.root):
        return None
    status = file.stat()
    return _read_unlisted(file, path, (status.st_ino, status.st_mtime_ns, status.st_size))


def find_notes(analysis: Analysis) -> Notes | None:
    """A Spec that cannot be read has none."""
    try:
        saved = find_saved(analysis)
    except SavedError:
        return None
    return Notes(saved, analysis.routing.routes) if saved else None


def is_inside(file: Path, root: Path) -> bool:
    """A project's link must not lead Unwind to read or write elsewhere."""
    return Path(os.path.realpath(file)).is_relative_to(os.path.realpath(root))


@lru_cache(maxsize=1)
def _read_unlisted(file: Path, path: str, stamp: tuple[int, ...]) -> Saved:
    return read_saved_file(file, path)

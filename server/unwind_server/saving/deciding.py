"""Store decisions in a project's saved Spec, which is made if there is none."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_spec
from unwind_analysis.documenting import with_additions
from unwind_analysis.review.decisions import DEFAULT_ORIGIN, Decisions
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.finding import is_inside, saved_file
from unwind_analysis.saved.reading import Saved, read_saved, read_saved_file
from unwind_analysis.text import Text
from unwind_model.spec import SourceFile
from unwind_server.documents import to_text
from unwind_server.saving.checksums import with_checksum
from unwind_server.saving.rewriting import rewritten


class Change(NamedTuple):
    """`before` is the text on disk that `text` replaces, if there is a file. `done` is for the user."""

    file: Path
    path: str
    before: Text | None
    text: str
    done: list[str]

    @property
    def notice(self) -> str | None:
        if self.before and self.before.data.strip():
            return None
        return (
            f"{self.path} was created to hold this. From now on, changes to the code are reported as drift "
            f"against it, until you run: unwind spec -o {self.path}"
        )


class Home(NamedTuple):
    """Where a Spec is kept. With no text `before`, `saved` is a scan that is not on the disk yet."""

    file: Path
    path: str
    before: Text | None
    saved: Saved

    def change(self, data: Data, done: list[str]) -> Change:
        return Change(self.file, self.path, self.before, rewritten(self.saved, data).text, done)


def decide(
    catalog: Catalog,
    files: Callable[[], list[SourceFile]],
    act: Callable[[Decisions], list[str]],
    origin: str = DEFAULT_ORIGIN,
) -> Change:
    """Work out the file's new text, and write nothing. It raises RefusalError or SavedError."""
    home = saved_or_scanned(catalog, files)
    decisions = Decisions(catalog, home.saved, origin)
    done = act(decisions)
    return home.change(decisions.finished(), done)


def saved_or_scanned(catalog: Catalog, files: Callable[[], list[SourceFile]]) -> Home:
    """It raises RefusalError or SavedError."""
    root = catalog.analysis.root
    file = saved_file(root)
    path = file.relative_to(root).as_posix()
    if not is_inside(file, root):
        raise RefusalError(f"{path} leads out of the project, so it is not written")
    if os.path.exists(file) and not os.path.isfile(file):
        raise RefusalError(f"{path} is not a regular file")
    saved = on_disk = read_saved_file(file, path) if os.path.exists(file) else None
    if saved is None or not saved.text.data.strip():
        scanned = with_checksum(with_additions(catalog, compile_spec(catalog, files()), None).data)
        saved = read_saved(path, Text.of(to_text(scanned, is_json=path.endswith(".json"))))
    return Home(file, path, on_disk.text if on_disk else None, saved)

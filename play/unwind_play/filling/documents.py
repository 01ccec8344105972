"""Read the text that a hole's `doc` names. A marker or a Spec must not lead to any other file."""

import re
from collections.abc import Iterable
from pathlib import Path

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.workspace.reading import read_file
from unwind_play.targets.state import OWN_FOLDER

_SUFFIXES = (".md", ".markdown")
_HEADING = re.compile(r"^(?:```.*?^```|(#{1,6})[ \t]+([^\n]*))", re.MULTILINE | re.DOTALL)


def docs_folders(root: Path, spec_file: Path | None = None) -> list[Path]:
    own = [root / OWN_FOLDER] if is_inside(root / OWN_FOLDER, root) else []
    return [*([spec_file.parent] if spec_file else []), *own]


def read_doc(reference: str, folders: Iterable[Path]) -> str | None:
    """Return a Markdown file in one of the folders, or its section if the reference names one that it has."""
    path, _, anchor = reference.partition("#")
    for folder in folders if path.isprintable() else ():
        try:
            file = (folder / path.removeprefix(f"{OWN_FOLDER}/")).resolve()
            is_doc = file.suffix.lower() in _SUFFIXES and is_inside(file, folder) and file.is_file()
        except (OSError, RuntimeError):
            continue
        if is_doc and (text := read_file(file, path).text):
            return _section(text.data.decode(errors="replace").replace("\r\n", "\n"), anchor)
    return None


def _section(page: str, anchor: str) -> str:
    headings = [one for one in _HEADING.finditer(page) if one[1]]
    for position, heading in enumerate(headings):
        if anchor and _letters(heading[2]) == _letters(anchor):
            later = (one.start() for one in headings[position + 1 :] if len(one[1]) <= len(heading[1]))
            return page[heading.start() : next(later, None)].strip()
    return page.strip()


def _letters(title: str) -> str:
    return "".join(filter(str.isalnum, title.lower()))

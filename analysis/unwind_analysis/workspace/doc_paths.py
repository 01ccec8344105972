"""Which files are tagged docs. No other Markdown is read."""

import os
import re
from pathlib import Path

from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER

_TAGGED_DOC = re.compile(r"(?:layers|slices/[^/]+/docs)/(?:[^./][^/]*/)*[^./][^/]*\.md")
_PREFIX = f"{ARTIFACT_FOLDER}/"


def is_tagged_doc(path: str) -> bool:
    """`path` is from `docs/unwind/`."""
    return _TAGGED_DOC.fullmatch(path) is not None


def tagged_path(file: str) -> str | None:
    """Return the path from `docs/unwind/` of a project's file, if it is a tagged doc."""
    return file[len(_PREFIX) :] if file.startswith(_PREFIX) and is_tagged_doc(file[len(_PREFIX) :]) else None


def has_doc_folder(root: Path) -> bool:
    top = root / ARTIFACT_FOLDER
    return os.path.isdir(top) and (os.path.isdir(top / "layers") or any(top.glob("slices/*/docs")))

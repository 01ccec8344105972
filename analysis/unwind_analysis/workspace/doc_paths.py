"""Which files are tagged docs. No other Markdown is read."""

import re

from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER

DOC_FOLDERS = (f"{ARTIFACT_FOLDER}/layers", f"{ARTIFACT_FOLDER}/slices")

_TAGGED_DOC = re.compile(r"(?:layers|slices/[^/]+/docs)/(?:[^./][^/]*/)*[^./][^/]*\.md")
_PREFIX = f"{ARTIFACT_FOLDER}/"


def is_tagged_doc(path: str) -> bool:
    """`path` is from `docs/unwind/`."""
    return _TAGGED_DOC.fullmatch(path) is not None


def tagged_path(file: str) -> str | None:
    """Return the path from `docs/unwind/` of a project's file, if it is a tagged doc."""
    return file[len(_PREFIX) :] if file.startswith(_PREFIX) and is_tagged_doc(file[len(_PREFIX) :]) else None

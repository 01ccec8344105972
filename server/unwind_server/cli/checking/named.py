"""The file that `--spec` names, which is an OpenAPI document or a Spec."""

import os
import re
from dataclasses import replace
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.compare import Drift, compare
from unwind_analysis.drift.documents import declares_version, read_named_document
from unwind_analysis.saved.reading import SAVED_PATHS, SavedError, read_saved
from unwind_analysis.workspace.reading import read_file
from unwind_server.cli.checking.places import Places
from unwind_server.cli.errors import UsageError

_SPEC_KEY = re.compile(rb"""(?:^|["'{])(?:schemaVersion|endpoints|entities)["']?\s*:""", re.MULTILINE)


def against(analysis: Analysis, file: Path) -> tuple[Analysis, Places]:
    """Return the analysis as if the project had this file, and no other document or Spec."""
    real = Path(os.path.realpath(file))
    is_inside = real.is_relative_to(analysis.root)
    text = read_file(real, SAVED_PATHS[0]).text if os.path.isfile(real) else None
    try:
        if text and _SPEC_KEY.search(text.data) and not declares_version(text):
            path = real.relative_to(analysis.root).as_posix() if is_inside else real.name
            texts, drift, saved = {path: text}, Drift(), read_saved(path, text).path
        else:
            document, texts = read_named_document(file, analysis.root)
            drift, saved = compare(analysis.routing, [document]), None
    except SavedError as error:
        raise UsageError(f"{file} cannot be read: {error}") from error
    except ValueError as error:
        raise UsageError(f"{file} {error}") from error
    places = Places(analysis.root, texts, analysis.root if is_inside else real.parent)
    others = {path: text for path, text in analysis.texts.items() if path not in analysis.doc_files}
    return replace(analysis, texts={**others, **texts}, drift=drift, saved=saved), places

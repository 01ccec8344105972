"""Find the folders that are being rebuilt from the saved Spec. Those are verified, so they cannot drift."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress

from unwind_analysis.text import Text

STATE_PATH = "docs/unwind/play.json"


def target_folders(texts: Mapping[str, Text]) -> list[str]:
    """Each starts the paths of a target's files: it is empty, or ends in a slash."""
    states = (path for path in texts if path.endswith(STATE_PATH) and f"/{path}".endswith(f"/{STATE_PATH}"))
    return sorted(path.removesuffix(STATE_PATH) for path in states)


def rebuilt_from(saved: str, texts: Mapping[str, Text]) -> Iterator[str]:
    for folder in target_folders(texts):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if posixpath.normpath(folder + json.loads(texts[folder + STATE_PATH].data)["spec"]) == saved:
                yield folder

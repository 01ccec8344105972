"""Find the projects that have scenarios. Most workspaces have none, so this imports nothing of them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.saved.finding import is_inside, saved_file
from unwind_analysis.saved.rebuilds import STATE_PATH, target_folders
from unwind_analysis.scan import Scan

_NAME = "scenarios"
_FOLDER = f"docs/unwind/{_NAME}"


class Home(NamedTuple):
    """A legacy project or a target. `prefix` starts the paths of its files in the scan.

    The `spec` may not exist. A target's is often outside the workspace, as are its `scenarios`.
    """

    prefix: str
    folder: Path
    scenarios: Path
    spec: Path
    is_target: bool = False
    service: str | None = None


def homes_in(scan: Scan) -> list[Home]:
    targets = target_folders(scan.texts)
    nested = {path[: path.index(_FOLDER)] for path in scan.texts if f"/{_FOLDER}/" in path}
    found = [home for prefix in targets for home in _target(scan, prefix)]
    for prefix in sorted({"", *nested}.difference(targets)):
        folder = scan.root / prefix
        if os.path.isdir(folder / _FOLDER) and is_inside(folder / _FOLDER, scan.root):
            found.append(Home(prefix, folder, folder / _FOLDER, saved_file(folder)))
    return found


def may_be_home(folder: Path) -> bool:
    return os.path.isdir(folder / _FOLDER) or os.path.isfile(folder / STATE_PATH)


def _target(scan: Scan, prefix: str) -> Iterator[Home]:
    """Verifying reports a state that cannot be read."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        state, folder = json.loads(scan.texts[prefix + STATE_PATH].data), scan.root / prefix
        spec, service = Path(os.path.normpath(folder / state["spec"])), state.get("service")
        scenarios = Path(os.path.normpath(folder / (state.get("scenarios") or spec.parent / _NAME)))
        if os.path.isdir(scenarios):
            yield Home(prefix, folder, scenarios, spec, True, str(service) if service else None)

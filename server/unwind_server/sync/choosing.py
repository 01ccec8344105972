"""The paths that `--slice`, `--only`, `--ours` and `--theirs` name."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_server.sync.checkout import Checkout
from unwind_server.sync.errors import SyncError
from unwind_server.sync.link import checked_name


def chooser(checkout: Checkout, slice_id: str | None, only: Sequence[str]) -> Callable[[str], bool]:
    if slice_id is None and not only:
        return lambda _: True
    chosen = named_paths(checkout, only)
    if slice_id is not None:
        own = _within(_known(checkout), f"slices/{checked_name(slice_id, 'slice')}")
        if not own:
            raise SyncError(f"there is no slice {slice_id}, here or on the server")
        chosen |= own
    return chosen.__contains__


def named_paths(checkout: Checkout, names: Sequence[str]) -> set[str]:
    """A name is a file or a folder, from `docs/unwind`, from the project's folder or from the current one."""
    known, paths = _known(checkout) if names else set(), set()
    for name in names:
        spelled = Path(name).as_posix()
        from_here = Path(os.path.relpath(name or ".", checkout.folder.top)).as_posix()
        spellings = (spelled, spelled.removeprefix(f"{ARTIFACT_FOLDER}/"), from_here)
        found = next(filter(None, (_within(known, one) for one in spellings)), None)
        if not found or not name:
            raise SyncError(f"{name} is neither in {checkout.folder.top} nor on the server")
        paths |= found
    return paths


def _known(checkout: Checkout) -> set[str]:
    return {*checkout.folder.paths(), *checkout.state.bases, *checkout.tree.files}


def _within(paths: Iterable[str], top: str) -> set[str]:
    return {one for one in paths if top in (one, ".") or one.startswith(f"{top}/")}

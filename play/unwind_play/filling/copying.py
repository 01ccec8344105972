"""Copy a target for a kit's commands, so that none of them touches the user's files."""

import os
import shutil
from pathlib import Path

# Installed packages are too large to copy, and the commands only read them.
_LINKED = frozenset({"node_modules", ".venv", "venv"})
_PROGRAM_FOLDERS = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin")
_LEFT_OUT = frozenset({".git", "__pycache__"})


class NotInstalledError(Exception):
    pass


def copy_target(source: Path, copy: Path) -> None:
    copy.mkdir()
    for one in source.iterdir():
        if one.name in _LEFT_OUT or one == copy.parent:
            continue
        if one.is_dir() and (one.name in _LINKED or one.is_symlink() or (one / "pyvenv.cfg").exists()):
            (copy / one.name).symlink_to(one, target_is_directory=True)
        elif one.is_dir():
            copy_target(one, copy / one.name)
        elif one.is_file():
            shutil.copy2(one, copy / one.name)


def runnable(command: list[str], target: Path) -> list[str]:
    """The target's own environment comes first, since an editor has not activated it."""
    name = command[0]
    if os.path.dirname(name):
        found = shutil.which(target / name) and name
    else:
        own = (str(target / one) for one in _PROGRAM_FOLDERS)
        found = shutil.which(name, path=os.pathsep.join([*own, *os.get_exec_path()]))
    if not found:
        raise NotInstalledError(f"there is no `{name}`")
    return [found, *command[1:]]

"""The user's own folders, which no workspace can write to."""

import os
import sys
from pathlib import Path


def config_home() -> Path:
    return _home("XDG_CONFIG_HOME", "APPDATA", ".config")


def cache_home() -> Path:
    return _home("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")


def state_home() -> Path:
    return _home("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state")


def _home(variable: str, on_windows: str, usual: str) -> Path:
    """A relative path would lie in the workspace, so it counts as not set."""
    named = (os.environ.get(one, "") for one in (variable, *[on_windows] * (sys.platform == "win32")))
    return next((Path(one) for one in named if os.path.isabs(one)), Path.home() / usual) / "unwind"

"""What this copy last had in common with the server. It lies in a folder that git ignores by itself."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from unwind_model.hub import ObjectId
from unwind_server.artifacts.paths import is_artifact
from unwind_server.sync.errors import SyncError
from unwind_server.sync.folder import Folder
from unwind_server.sync.link import Link
from unwind_server.sync.stored import encoded, read_object

STATE_FOLDER = ".sync"

_FILE = f"{STATE_FOLDER}/state.json"
_IGNORE = f"{STATE_FOLDER}/.gitignore"
_ADVICE = "Delete it: the next pull makes it anew, and loses nothing"


class Base(BaseModel):
    """`blob` is the server's. Where quotes are forbidden, `local` is that of the file with its quotes."""

    blob: str
    local: str | None = None


class State(BaseModel, extra="allow"):
    """`revision` is the latest that was seen. `shown` has the server's side of each reported clash."""

    server: str
    project: str
    folder: str
    revision: ObjectId | None = None
    bases: dict[str, Base] = Field(default={})
    shown: dict[str, str | None] = Field(default={})


def load_state(folder: Folder, link: Link) -> State:
    fresh = State(server=link.server, project=link.project, folder=os.path.realpath(folder.root))
    data = read_object(file := folder.file(_FILE), _ADVICE)
    try:
        state = fresh if data is None else State.model_validate(data)
    except ValidationError as error:
        raise SyncError(f"{file}: it is damaged. {_ADVICE}") from error
    if (state.server, state.project) != link or not all(map(is_artifact, (*state.bases, *state.shown))):
        return fresh
    if state.folder != fresh.folder:
        # What a copy lacks may never have been copied, so it was not deleted.
        present = set(folder.paths())
        state.bases = {path: one for path, one in state.bases.items() if path in present}
        state.folder = fresh.folder
    return state


def save_state(folder: Folder, state: State) -> None:
    content = encoded(state.model_dump())
    if folder.read(_FILE) != content:
        _write_aside(folder, _FILE, content)


def theirs_path(path: str) -> str:
    return f"{STATE_FOLDER}/theirs/{path}"


def keep_theirs(folder: Folder, path: str, content: bytes) -> Path:
    return _write_aside(folder, theirs_path(path), content)


def drop_theirs(folder: Folder, path: str) -> None:
    with suppress(OSError, SyncError):
        folder.delete(theirs_path(path))


def keep_copy(folder: Folder, path: str, content: bytes) -> Path:
    """Keep a local file that is about to be replaced. No earlier copy is overwritten."""
    names = (f"{STATE_FOLDER}/kept/{number}/{path}" for number in count(1))
    return _write_aside(folder, next(one for one in names if not folder.file(one).exists()), content)


def _write_aside(folder: Folder, path: str, content: bytes) -> Path:
    if not folder.file(_IGNORE).exists():
        folder.write(_IGNORE, b"*\n")
    return folder.write(path, content)

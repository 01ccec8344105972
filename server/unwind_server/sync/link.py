"""`docs/unwind/team.json`, which names a project on a server. It may be committed, and so be a stranger's."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.workspace.writing import replace_files
from unwind_model.hub import NAME_PATTERN
from unwind_server.sync import LINK_FILE
from unwind_server.sync.addresses import address_of
from unwind_server.sync.errors import SyncError
from unwind_server.sync.folder import Folder
from unwind_server.sync.stored import encoded, read_object

_ADVICE = "Mend it, or run `unwind project link NAME --force`"


class Link(NamedTuple):
    server: str
    project: str

    def __str__(self) -> str:
        return f"{self.project} on {self.server}"


def read_link(folder: Folder) -> Link | None:
    file = folder.file(LINK_FILE)
    data = read_object(file, _ADVICE)
    if data is None:
        return None
    server, project = data.get("server"), data.get("project")
    if not isinstance(server, str) or not isinstance(project, str):
        raise SyncError(f'{file}: it needs a "server" and a "project", both as text. {_ADVICE}')
    try:
        return Link(address_of(server), checked_name(project.strip(), "project"))
    except (SyncError, ValueError) as error:
        raise SyncError(f"{file}: {error}. {_ADVICE}") from error


def require_link(folder: Folder) -> Link:
    if link := read_link(folder):
        return link
    raise SyncError(
        f"{folder.root.absolute()} is not linked to a project on a server. "
        "Run `unwind project link NAME` or `unwind project create NAME` there"
    )


def write_link(folder: Folder, link: Link) -> Path:
    file, former = folder.file(LINK_FILE), None
    with suppress(SyncError):
        former = read_object(file, _ADVICE)
    replace_files({file: encoded((former or {}) | link._asdict())})
    return file


def checked_name(name: str, noun: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise SyncError(
            f"a {noun}'s name has up to 63 small letters, digits, - and _, with no - or _ at its start"
        )
    return name

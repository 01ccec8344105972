"""How one artifact stands, from its local content, its base and the server's blob."""

from dataclasses import dataclass, field
from typing import Literal

from unwind_model.hub import blob_id
from unwind_server.artifacts.quotes import without_quotes
from unwind_server.sync.state import Base

# A file is `missing` if it went with its whole folder, which is seldom meant for the team.
Standing = Literal["same", "ahead", "behind", "clash", "missing"]


@dataclass(frozen=True)
class Entry:
    """`base`, `local` and `remote` are blob ids, or None for no file. A push would send `outgoing`."""

    path: str
    standing: Standing
    base: str | None
    local: str | None
    remote: str | None
    outgoing: bytes | None = field(default=None, repr=False)

    @property
    def local_change(self) -> str:
        return _change(self.base, self.local)

    @property
    def remote_change(self) -> str:
        return _change(self.base, self.remote)


def entry_of(
    path: str, content: bytes | None, known: Base | None, remote: str | None, *, allows_quotes: bool
) -> Entry:
    base, local = known.blob if known else None, None if content is None else blob_id(content)
    outgoing, sent = content, local
    if content is not None and not allows_quotes:
        if known and known.local == local:
            outgoing, sent = None, base
        elif (outgoing := without_quotes(path, content)) is not content:
            sent = blob_id(outgoing)
    standing: Standing
    if sent == remote:
        standing = "same"
    elif remote in (base, local):
        # That includes a file which was pushed with quotes before they were forbidden.
        standing = "ahead"
    else:
        standing = "behind" if base in (local, sent) else "clash"
    if standing == "ahead" and outgoing is None and content is not None:
        outgoing = without_quotes(path, content)
    return Entry(path, standing, base, local, remote, outgoing if standing in ("ahead", "clash") else None)


def _change(before: str | None, after: str | None) -> str:
    return "deleted" if after is None else "added" if before is None else "changed"

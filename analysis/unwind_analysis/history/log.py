"""Read who changed which file and when. As in `git.py`, plumbing runs no hooks and writes nothing."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.history.git import GitError, Repository

_MOST_COMMITS = 3000
# A commit that changes more files reformats, renames or imports them, and shows no knowledge of any.
_MOST_FILES = 40
_MOST_RENAMES = 200
_FORMAT = "--format=%x01%aN%x02%aE%x02%at%x02%s"
_BOT = re.compile(r"(?i)\[bot\]|\b(dependabot|renovate|github.actions|weblate|bot)\b")


class Commit(NamedTuple):
    author: str
    time: int
    subject: str


class Log(NamedTuple):
    """`changes` has each file's commits, newest first, by its path of today.

    `creators` has the author of each file whose creation is within the commits that were read.
    """

    commits: list[Commit]
    changes: dict[str, list[Commit]]
    creators: dict[str, str]


def read_log(folder: Path) -> Log | None:
    """Return None where the history is not there, or not whole."""
    try:
        output = _History(folder).changes()
    except GitError:
        return None
    log = Log([], defaultdict(list), {})
    names: dict[str, str] = {}
    # What a path of the past is called today. One that was made later is another file.
    today: dict[str, str | None] = {}
    for record in output.split(b"\x01")[1:]:
        header, _, listed = record.partition(b"\0")
        parts = header.decode(errors="replace").split("\x02", 3)
        if not (parts[3:] and parts[2].isdecimal()):
            continue
        # One person may have several names with one address, and several addresses with one name.
        marks = [one.casefold() for one in parts[:2] if one]
        author = next((names[one] for one in marks if one in names), parts[0])
        names |= dict.fromkeys(marks, author)
        commit, changed = Commit(author, int(parts[2]), parts[3]), _changed(listed)
        counts = len(changed) <= _MOST_FILES and not _BOT.search(author)
        log.commits.extend([commit] * (counts and bool(changed)))
        for status, old, new in changed:
            if path := today.get(new, new):
                log.changes[path].extend([commit] * (counts and status != "R100"))
                log.creators.update({path: author} if status == "A" else {})
            if status[0] in "AR":
                today |= {old: path} | {new: None}
    return log if log.commits else None


class _History(Repository):
    def changes(self) -> bytes:
        if self._run("rev-parse", "--is-shallow-repository").strip() == b"true":
            return b""
        newest = self.commit_of("HEAD")
        commits = self._run("rev-list", "--no-merges", "--date-order", f"-n{_MOST_COMMITS}", newest, "--")
        command = ("diff-tree", "--stdin", "--root", "-r", "-z", "--name-status", "--relative", _FORMAT)
        # To see an edited file's move takes its contents, which a partial clone lacks.
        for renames in ("-M", "--no-renames"):
            result = self._attempt(*command, renames, f"-l{_MOST_RENAMES}", given=commits)
            if not result.returncode:
                return result.stdout
        return b""


def _changed(listed: bytes) -> list[tuple[str, str, str]]:
    fields = iter(map(os.fsdecode, listed.strip(b"\n\0").split(b"\0")))
    changed = []
    for status in filter(None, fields):
        old = next(fields, "")
        changed.append((status, old, next(fields, "") if status[0] == "R" else old))
    return changed

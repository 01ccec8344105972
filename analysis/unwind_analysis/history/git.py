"""Read a revision with git's plumbing, which runs no hooks or filters and writes nothing."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

LINK = "120000"
SUBMODULE = "160000"

# A hook has these set for its own repository, which need not be the one that is asked about.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# A partial clone would fetch what it lacks. A git too old for the first setting is left with no transport.
_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_NOT_HERE = (
    "some of its files are not in this clone, and Unwind fetches nothing. "
    "In a partial clone, `git diff {} > /dev/null` fetches them"
)


class GitError(Exception):
    """The message says what is wrong, for the user."""


class Entry(NamedTuple):
    mode: str
    object_id: str


class Repository:
    """The repository around a folder. Paths are relative to that folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def commit_of(self, revision: str) -> str:
        if self._run("rev-parse", "--is-inside-work-tree").strip() != b"true":
            raise GitError(f"{self.folder} is not in a git work tree")
        # In two steps, since a suffix would become part of a search such as `:/fix`.
        found = None if revision.startswith(("-", "^")) else self._verified(revision)
        if commit := found and self._verified(f"{found}^{{commit}}"):
            return commit
        problem = f"{revision!r} is not a commit of the repository at {self.folder}"
        if ".." in revision:
            problem += ". Give one revision, such as the result of `git merge-base main HEAD`"
        elif self._run("rev-parse", "--is-shallow-repository").strip() == b"true":
            problem += ". The clone is shallow, so `git fetch --unshallow` may bring it"
        raise GitError(problem)

    def has_commit(self, commit: str) -> bool:
        return self._verified(f"{commit}^{{commit}}") is not None

    @property
    def is_sparse(self) -> bool:
        return self._attempt("config", "--bool", "core.sparseCheckout").stdout.strip() == b"true"

    def entries(self, commit: str) -> dict[str, Entry]:
        listed = self._attempt("ls-tree", "-r", "-z", commit)
        if listed.returncode:
            raise self._incomplete(commit)
        entries = {}
        for record in filter(None, listed.stdout.split(b"\0")):
            about, _, path = record.partition(b"\t")
            mode, _, object_id = about.decode().split()
            entries[os.fsdecode(path)] = Entry(mode, object_id)
        return entries

    def blobs(self, commit: str, object_ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(object_ids))
        asked = "".join(f"{one}\n" for one in wanted).encode()
        output = self._attempt("cat-file", "--batch", given=asked).stdout if wanted else b""
        blobs, position = {}, 0
        for object_id in wanted:
            start = output.find(b"\n", position) + 1
            header = output[position:start].split()
            if header[1:2] != [b"blob"] or start + int(header[2]) >= len(output):
                raise self._incomplete(commit)
            position = start + int(header[2]) + 1
            blobs[object_id] = output[start : position - 1]
        return blobs

    def _incomplete(self, commit: str) -> GitError:
        return GitError(f"{commit[:12]} cannot be read in {self.folder}: {_NOT_HERE.format(commit[:12])}")

    def _verified(self, name: str) -> str | None:
        result = self._attempt("rev-parse", "--verify", "--quiet", name)
        return None if result.returncode else result.stdout.decode().strip()

    def _run(self, *arguments: str) -> bytes:
        result = self._attempt(*arguments)
        if result.returncode:
            said = " ".join(result.stderr.decode(errors="replace").removeprefix("fatal: ").split())
            if said.startswith("not a git repository"):
                raise GitError(f"{self.folder} is not in a git repository")
            raise GitError(f"git cannot read {self.folder}: {said}")
        return result.stdout

    def _attempt(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        if os.name == "nt":
            # Windows would first look for `git.exe` in the working folder, which may be the project's.
            os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
        environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        # A revision such as `:file` makes git read the index, and with it ask the file system monitor.
        command = ["git", "-c", "core.fsmonitor=", "-C", str(self.folder), *arguments]
        try:
            return subprocess.run(
                command, input=given, capture_output=True, env=environment | _SETTINGS, check=False
            )
        except OSError as error:
            raise GitError(
                f"git is needed to read a revision, and cannot be run: {error.strerror}"
            ) from error

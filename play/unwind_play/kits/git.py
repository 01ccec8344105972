"""Read a kit from a git repository. Nothing is checked out, so no hook or filter of its own can run."""

import hashlib
import io
import os
import re
import subprocess
from pathlib import Path

from unwind_play.kits.errors import KitError
from unwind_play.kits.homes import cache_home
from unwind_play.kits.sources import MANIFEST, MOST_BYTES, Source, is_part
from unwind_play.kits.versions import range_of, version_of

_URL = re.compile(r"(https|ssh)://\w[^\s]*|file://.+|\w[\w.-]*@\w[\w.-]*:[^\s:-][^\s]*")
_REF = re.compile(r"\w[\w./+-]*", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_SECONDS = 120
_LINK = b"120000"
# A hook of the user's own repository sets these, and they would turn our commands on that repository.
_REPOSITORY_VARIABLES = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT_DIR.*)")


def read_repository(url: str, version: str, commit: str | None, *, may_fetch: bool) -> Source:
    """`version` is a range of tags, a tag, a branch or a commit. With a `commit`, it is only a label."""
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@", url):
        raise KitError("a kit's URL is stored in the target, so leave credentials to git's own helper")
    if not _URL.fullmatch(url) or not url.isprintable():
        raise KitError(f"{url}: a kit's URL starts with https://, ssh://, file:// or user@host:")
    if commit is not None and not _COMMIT.fullmatch(commit):
        raise KitError(f"{url}: {commit!r} is not a commit's 40 digits")
    if range_of(version) is None and not _REF.fullmatch(version):
        raise KitError(f"{url}: a version must follow it, as in @v1.0.0, @^1 or @main")
    cache = _Cache(url)
    commit = commit or (version if _COMMIT.fullmatch(version) else None)
    if commit is None or not cache.has(commit):
        if not may_fetch:
            raise KitError(f"{url}@{version}: it is not fetched yet; `unwind play generate` fetches it")
        commit = cache.fetch(commit or cache.find(version))
    place = f"{url}@{version}"
    return Source("git", place, cache.files(commit, place), commit)


class _Cache:
    def __init__(self, url: str) -> None:
        self._url = url
        self._folder: Path = cache_home() / "kits-1" / hashlib.sha256(url.encode()).hexdigest()[:32]

    def has(self, commit: str) -> bool:
        return self._folder.is_dir() and bool(self._git("for-each-ref", f"refs/pinned/{commit}"))

    def find(self, version: str) -> str:
        self._create()
        listed = self._git("ls-remote", "--tags", "--heads", "--", self._url).decode(errors="replace")
        refs = {line.partition("\t")[2].removesuffix("^{}"): line[:40] for line in listed.splitlines()}
        tags = {name.removeprefix("refs/tags/"): one for name, one in refs.items() if "refs/tags/" in name}
        wanted = range_of(version)
        numbered = {number: one for name, one in tags.items() if (number := version_of(name))}
        best = None if wanted is None else max(wanted.filter(numbered), default=None)
        found = tags.get(version) or (best and numbered[best]) or refs.get(f"refs/heads/{version}")
        if not found:
            raise KitError(f"{self._url}: it has no version {version}; its tags: {', '.join(tags) or 'none'}")
        return found

    def fetch(self, commit: str) -> str:
        if not self.has(commit):
            self._create()
            options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
            self._git("fetch", *options, "--", self._url, f"{commit}:refs/pinned/{commit}")
        return commit

    def files(self, commit: str, place: str) -> dict[str, bytes]:
        blobs, size = {}, 0
        for entry in filter(None, self._git("ls-tree", "-r", "-l", "-z", commit).split(b"\0")):
            head, _, name = entry.partition(b"\t")
            (mode, kind, blob, length), path = head.split(), os.fsdecode(name)
            if kind == b"blob" and is_part(path):
                if mode == _LINK:
                    raise KitError(f"{place}/{path}: it is a symbolic link, and a kit may have none")
                blobs[path], size = blob, size + int(length)
        if MANIFEST not in blobs:
            raise KitError(f"{place}: it has no {MANIFEST}")
        if size > MOST_BYTES:
            raise KitError(f"{place}: the kit is larger than {MOST_BYTES // 1_000_000} MB")
        stream = io.BytesIO(self._git("cat-file", "--batch", given=b"\n".join(blobs.values()) + b"\n"))
        return {path: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for path in blobs}

    def _create(self) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KitError(f"{self._folder}: {error.strerror}") from error
        self._git("init", "--quiet", "--bare", "--template=")

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        command = ["git", "-c", f"core.hooksPath={os.devnull}", f"--git-dir={self._folder}", *arguments]
        inherited = {key: one for key, one in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(key)}
        environment = inherited | {"GIT_ALLOW_PROTOCOL": "https:ssh:file", "GIT_TERMINAL_PROMPT": "0"}
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, cwd=self._folder, env=environment, timeout=_SECONDS
            )
        except OSError as error:
            raise KitError(f"{self._url}: git could not be started: {error.strerror}") from error
        except subprocess.TimeoutExpired as error:
            raise KitError(f"{self._url}: git gave no answer within {_SECONDS} seconds") from error
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise KitError(f"{self._url}: git {arguments[0]} failed: {cause}")
        return done.stdout

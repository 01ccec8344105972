"""File URIs. Editors spell one file in several ways, so everything is keyed by a normalised path."""

import os
import posixpath
import re
import sys
import unicodedata
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

_DRIVE = re.compile(r"/?([A-Za-z]):(?=[/\\]|$)")
# There a file answers to its name in either case, and on macOS with its accents composed or not.
_NAMES_ARE_LOOSE = sys.platform in ("darwin", "win32")
_MOST_SPELLINGS = 4096


def to_path(uri: str) -> str | None:
    """Return the absolute path, with forward slashes and a lower-case drive, or None for another scheme."""
    try:
        parts = urlsplit(uri, allow_fragments=False)
    except ValueError:
        return None
    path, host = unquote(parts.path, errors="surrogateescape") or "/", unquote(parts.netloc).lower()
    if parts.scheme != "file" or "\0" in path:
        return None
    if _DRIVE.match(host):
        path = host + path
    elif host not in ("", "localhost"):
        path = f"//{host}{path}"
    return _as_on_disk(_normal(path)) if _NAMES_ARE_LOOSE else _normal(path)


def to_uri(path: str) -> str:
    path = _normal(path)
    encoded = quote(path, safe="/:", errors="surrogateescape")
    return f"file:{encoded}" if path.startswith("//") else f"file:///{encoded.removeprefix('/')}"


def below(root: str, path: str) -> str | None:
    """Return the path relative to the root, if it is inside."""
    prefix = f"{root.rstrip('/')}/"
    start = path[: len(prefix)]
    is_inside = start == prefix or (_is_of_windows(prefix) and start.lower() == prefix.lower())
    return path[len(prefix) :] if is_inside else None


def _is_of_windows(path: str) -> bool:
    return path.startswith(("//", "\\\\")) or _DRIVE.match(path) is not None


def _normal(path: str) -> str:
    if _is_of_windows(path):
        path = path.replace("\\", "/")
    if drive := _DRIVE.match(path):
        return f"{drive[1].lower()}:{posixpath.normpath(path[drive.end() :] or '/')}"
    return posixpath.normpath(path)


@lru_cache(maxsize=_MOST_SPELLINGS)
def _as_on_disk(path: str) -> str:
    """Spell a path as a listing does. A buffer would else count as a second file beside its own."""
    folder, name = posixpath.split(path)
    if not (folder and name):
        return path
    folder = _as_on_disk(folder)
    try:
        names = os.listdir(f"{folder.rstrip('/')}/")
    except OSError:
        names = []
    if name not in names and os.path.lexists(posixpath.join(folder, name)):
        name = next((one for one in names if _folded(one) == _folded(name)), name)
    return posixpath.join(folder, name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()

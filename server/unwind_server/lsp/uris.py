"""File URIs. Editors spell one file in several ways, so everything is keyed by a normalised path."""

import posixpath
import re
from urllib.parse import quote, unquote, urlsplit

_DRIVE = re.compile(r"/([A-Za-z]):(?=/|$)")


def to_path(uri: str) -> str | None:
    """Return the absolute path, with forward slashes and a lower-case drive, or None for another scheme."""
    try:
        parts = urlsplit(uri, allow_fragments=False)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    path = posixpath.normpath(unquote(parts.path) or "/")
    if drive := _DRIVE.match(path):
        return f"{drive[1].lower()}:{path[drive.end() :] or '/'}"
    return path if parts.netloc in ("", "localhost") else f"//{parts.netloc}{path}"


def to_uri(path: str) -> str:
    encoded = quote(path, safe="/:", errors="replace")
    return f"file:{encoded}" if path.startswith("//") else f"file:///{encoded.removeprefix('/')}"


def below(root: str, path: str) -> str | None:
    """Return the path relative to the root, if it is inside."""
    prefix = f"{root.rstrip('/')}/"
    return path[len(prefix) :] if path.startswith(prefix) else None

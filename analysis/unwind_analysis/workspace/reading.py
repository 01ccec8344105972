"""Turn a file's bytes into text, or say why it is left out."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.limits import MAX_DATA_BYTES, MAX_SOURCE_BYTES, MINIFIED_LINE_LENGTH
from unwind_analysis.text import Text

DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".properties", ".prisma", ".sql")
IS_BUNDLE = "is a minified or generated bundle"

_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
_BUNDLE_NAME = re.compile(r"[.-](min|bundle|chunk)\.[cm]?js$")
_BUNDLER_RUNTIME = re.compile(rb"function __(webpack|nccwpck)_require__\(|\nvar __(commonJS|toESM) = ")
_CODING_COMMENT = re.compile(rb"\A(?:.*\n)?[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Content(NamedTuple):
    """A file that is left out has no text. One with text can still have a problem worth reporting."""

    text: Text | None
    problem: str | None = None


def read_file(file: Path, path: str) -> Content:
    try:
        with file.open("rb") as stream:
            data = stream.read(_size_limit(path) + 1)
    except OSError as error:
        return Content(None, f"cannot be read: {error.strerror}")
    return content_of(data, path)


def content_of(data: bytes, path: str) -> Content:
    if len(data) > _size_limit(path):
        return admit(path, Text(data))
    decoded = decode(data)
    if decoded.text is None:
        return decoded
    admitted = admit(path, decoded.text)
    # Latin-1 is the standard encoding of Java's properties, and no problem there.
    return admitted if admitted.text is None or path.endswith(".properties") else decoded


def admit(path: str, text: Text) -> Content:
    """Apply the limits that hold for a buffer as for a file on disk."""
    data = text.data
    if len(data) > _size_limit(path):
        return Content(None, f"is larger than {_size_limit(path) // 1_000_000} MB")
    if path.endswith(_SCRIPT_SUFFIXES):
        lines = max(data.count(b"\n"), data.count(b"\r"), 3) + 1
        # Long lines of code, that is, and not one long string.
        is_minified = (
            len(data) > MINIFIED_LINE_LENGTH * lines and data.count(b";") + data.count(b"{") > 2 * lines
        )
        is_bundle = (b"_require__(" in data or b"\nvar __" in data) and _BUNDLER_RUNTIME.search(data)
        if is_minified or is_bundle or _BUNDLE_NAME.search(path):
            return Content(None, IS_BUNDLE)
    return Content(text)


def encode_like(original: bytes, text: str) -> bytes:
    """Encode a file's new text as its old bytes were. It raises ValueError if that is not possible."""
    mark, encoding = next((one for one in _BYTE_ORDER_MARKS if original.startswith(one[0])), (b"", "utf-8"))
    if not mark:
        mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
        encoding = "utf-8" if _is_utf8(original) else _declared_encoding(original) or "latin-1"
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError as error:
        raise ValueError(f"is in {encoding}, which has no {text[error.start]!r}; save it as UTF-8") from error


def _size_limit(path: str) -> int:
    return MAX_DATA_BYTES if path.endswith(DATA_SUFFIXES) else MAX_SOURCE_BYTES


def decode(data: bytes) -> Content:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return Content(Text.of(data[len(mark) :].decode(encoding, errors="replace")))
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0\0" in data or data.count(b"\0", 0, 1000) > 10:
        return Content(None, "is binary, or UTF-16 without a byte order mark")
    if _is_utf8(data):
        return Content(Text(data))
    if declared := _declared_encoding(data):
        return Content(Text.of(data.decode(declared)))
    return Content(Text.of(data.decode("latin-1")), "is not UTF-8, so it was read as Latin-1")


def _is_utf8(data: bytes) -> bool:
    try:
        data.isascii() or data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _declared_encoding(data: bytes) -> str | None:
    """Return the encoding that a comment at the top names, if the bytes are in it."""
    if declared := _CODING_COMMENT.match(data):
        try:
            data.decode(declared.group(1).decode())
        except (LookupError, ValueError):
            return None
        return declared.group(1).decode()
    return None

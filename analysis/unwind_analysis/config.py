"""`unwind.toml`: what the user knows and the code does not say. `docs/configuration.md` describes it."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from unwind_analysis import ir
from unwind_analysis.text import Span, Text

CONFIG_FILE = "unwind.toml"
BASELINE_FILE = "docs/unwind/baseline.json"
# What a quick fix writes for the user to replace. It supplies nothing, where an empty path would.
PLACEHOLDER = "?"

# Before these, a backslash is git's escape. A star there is far more often a wildcard in a folder.
_WINDOWS_SEPARATOR = re.compile(r"\\(?![\[\]#!? ])")
_TOP_KEYS = ("entry-points", "ignore", "settings", "path", "mount")
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


class Remedy(NamedTuple):
    """Names an entry: the path that an expression in a file gives or, without one, its routers' prefix."""

    file: str
    expression: str | None = None

    def entry(self) -> list[str]:
        pairs = {"file": self.file, "expression": self.expression, "value": PLACEHOLDER}
        spelled = [f"{key} = {_quoted(value)}" for key, value in pairs.items() if value is not None]
        return ["[[mount]]" if self.expression is None else "[[path]]", *spelled]


class Supplied(NamedTuple):
    """`at` stands for the entry among a value's sources. Its ordinal is an index into `Config.spans`."""

    values: tuple[ir.Scalar, ...]
    at: ir.Site


@dataclass
class Config:
    """Two are equal if they give the same boot. One with a `fault` supplies nothing."""

    entry_points: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    settings: dict[str, Supplied] = field(default_factory=dict)
    paths: dict[Remedy, Supplied] = field(default_factory=dict)
    spans: list[Span] = field(default_factory=list, compare=False)
    fault: tuple[Span, str] | None = field(default=None, compare=False)

    @property
    def ignored(self) -> GitIgnoreSpec:
        kept = [f"!/{CONFIG_FILE}", f"!/{BASELINE_FILE}"]
        return GitIgnoreSpec.from_lines([*self.ignore, *kept] if self.ignore else [])


class _InvalidError(Exception):
    """Its arguments are a span and a message."""


def read_config(text: Text | None, exists: Callable[[str], bool]) -> Config:
    if text is None:
        return Config()
    try:
        return _Reader(text, exists).read(tomllib.loads(text.slice(0, len(text.data)).removeprefix("\ufeff")))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = _POSITION.search(str(error))
        line = int(found[1]) - 1 if found and found[1] else text.line_of(len(text.data.rstrip()))
        return Config(fault=(_line(text, line), f"it is not valid TOML: {_POSITION.sub('', str(error))}"))
    except _InvalidError as error:
        return Config(fault=(error.args[0], error.args[1]))


class _Reader:
    def __init__(self, text: Text, exists: Callable[[str], bool]) -> None:
        self._text, self._exists = text, exists
        self._config = Config()

    def read(self, data: dict[str, Any]) -> Config:
        config = self._config
        self._check_keys(data, _TOP_KEYS, 0)
        patterns = self._texts(data.get("ignore", []), "ignore", self._find("ignore"))
        config.ignore = tuple(_WINDOWS_SEPARATOR.sub("/", one) for one in patterns)
        try:
            GitIgnoreSpec.from_lines(config.ignore)
        except (ValueError, re.error) as error:
            raise _InvalidError(
                self._find("ignore"), f"a pattern in `ignore` is malformed: {error}"
            ) from error
        config.entry_points = tuple(self._entry_points(data.get("entry-points", [])))
        settings = data.get("settings", {})
        if not isinstance(settings, dict):
            raise _InvalidError(self._find("settings"), "`settings` must be a table")
        for name, value in _flattened(settings):
            span = self._find(name.rpartition(".")[2], self._find("settings").start)
            if not isinstance(value, str | int | float):
                raise _InvalidError(span, f"the setting `{name}` must be a string, a number or a boolean")
            config.settings[name] = self._supplied((value,), span)
        self._read_entries("path", data.get("path", []), ("file", "expression", "value"))
        self._read_entries("mount", data.get("mount", []), ("file", "value"))
        return config

    def _entry_points(self, given: object) -> Iterator[str]:
        span = self._find("entry-points")
        for entry in self._texts(given, "entry-points", span):
            file, colon, function = entry.partition(":")
            if not self._exists(_normal(file)):
                raise _InvalidError(span, f"the entry point {file} is not a source file of the project")
            yield _normal(file) + colon + function

    def _read_entries(self, table: str, entries: object, keys: tuple[str, ...]) -> None:
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise _InvalidError(self._find(table), f"each `{table}` must start with [[{table}]]")
        headers = re.finditer(rb"(?m)^[ \t]*\[\[\s*%b\s*\]\]" % table.encode(), self._text.data)
        for entry in entries:
            start = header.start() if (header := next(headers, None)) else self._find(table).start
            self._check_keys(entry, keys, start)
            for key in keys:
                if not isinstance(entry.get(key), (str, list) if key == "value" else str):
                    raise _InvalidError(
                        self._find(table, start), f"this [[{table}]] needs a string as `{key}`"
                    )
            span = self._find("value", start)
            values = tuple(one for one in self._texts(entry["value"], "value", span) if one != PLACEHOLDER)
            if any(
                not one.isprintable() or (table == "mount" and one[:1] not in ("", "/")) for one in values
            ):
                raise _InvalidError(span, "`value` must be a path, such as /api or /tenants/{id}")
            self._config.paths[Remedy(_normal(entry["file"]), entry.get("expression"))] = self._supplied(
                values, span
            )

    def _check_keys(self, table: dict[str, Any], known: tuple[str, ...], start: int) -> None:
        for key in table:
            if key not in known:
                meant = " or ".join(f"`{one}`" for one in get_close_matches(key, known, 1) or known)
                raise _InvalidError(self._find(key, start), f"`{key}` is not a key here; use {meant}")

    def _texts(self, given: object, key: str, span: Span) -> tuple[str, ...]:
        listed: list[Any] = given if isinstance(given, list) else [given]
        if not all(isinstance(one, str) for one in listed):
            raise _InvalidError(span, f"`{key}` must be a string or a list of strings")
        return tuple(listed)

    def _supplied(self, values: tuple[ir.Scalar, ...], span: Span) -> Supplied:
        self._config.spans.append(span)
        return Supplied(values, ir.Site(CONFIG_FILE, (), len(self._config.spans) - 1))

    def _find(self, key: str, start: int = 0) -> Span:
        """Return the line that names a key, since tomllib keeps no positions."""
        spelled = rb"(?m)^[^#=\n]*?(?<![\w-])%b[\"']?\s*[=\].]" % re.escape(key).encode(errors="replace")
        found = re.compile(spelled).search(self._text.data, start)
        return _line(self._text, self._text.line_of(found.start() if found else start))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
        )


def _normal(file: str) -> str:
    return posixpath.normpath(file.replace("\\", "/"))


def _line(text: Text, line: int) -> Span:
    return Span(CONFIG_FILE, text.line_start(line), text.line_end(line))


def _quoted(value: str) -> str:
    """JSON's escapes are TOML's too, but JSON leaves the delete character as it is."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

"""The defaults of struct fields that are tagged as settings: from the tag, or from a committed file."""

import re
from functools import cached_property

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Const, Seq, Unknown, Value
from unwind_analysis.languages.go.structs import unset

_FILE_NAMES = ("config", "conf.", "settings", "app.", "application", "default")
_ENTRY = re.compile(
    rb"""^[ \t]*([\w-]+)[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(/[^\s#]*|[\w/-]+(?=\s*$|\s+#)))""",
    re.MULTILINE,
)
_DEFAULT_TAG = re.compile(r'\b(?:default|envDefault):"([^"]*)"|\bdefault[=:]([^",]+)')
_KEY_TAG = re.compile(r'\b(?:mapstructure|koanf|yaml|toml):"([\w-]+)')


class Settings:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def field(self, name: str, zero: Value, tag: str) -> Value:
        if isinstance(zero, Seq):
            return Unknown(f"`{name}` is set at run time")
        default = _DEFAULT_TAG.search(tag)
        text = default[default.lastindex or 0] if default else None
        if isinstance(zero, Const) and zero.value is False and text is not None:
            return Const(text == "true", (), name)
        if isinstance(zero, Const) and zero.value == "":
            text = self._committed(tag) if text is None else text
            return Const(text, (), name)
        return unset(name, zero)

    def _committed(self, tag: str) -> str | None:
        """Sections are not told apart, so the key must have one value wherever it stands."""
        key = _KEY_TAG.search(tag)
        values = self._entries.get(key[1], set()) if key else set()
        if not key or len(values) != 1:
            return None
        (value,) = values
        # A single word such as `prefix` may as well be a table's.
        return value if value.startswith("/") or not (key[1].isalpha() and key[1].islower()) else None

    @cached_property
    def _entries(self) -> dict[str, set[str]]:
        entries: dict[str, set[str]] = {}
        for path in self._sources.named(*_FILE_NAMES):
            data = self._sources.data(path) if path.endswith((".yaml", ".yml", ".toml")) else None
            for key, *forms in _ENTRY.findall(data or b""):
                entries.setdefault(key.decode(), set()).add(b"".join(forms).decode(errors="replace"))
        return entries

"""The defaults of settings: from a field's tag, from what viper is told, or from a committed file."""

import re
from functools import cached_property

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Handler,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.go.structs import unset

_VIPER, _ENV = "github.com/spf13/viper", "github.com/caarlos0/env"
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

    def functions(self) -> dict[str, Handler]:
        found: dict[str, Handler] = {f"{_ENV}.Must": lambda vm, given: vm.item(given.at(0), Const(0))}
        for viper in (_VIPER, f"{_VIPER}.New()", f"{_VIPER}.GetViper()"):
            found |= {f"{viper}.SetDefault": _set_default, f"{viper}.GetString": self._read}
        return found

    def field(self, name: str, zero: Value, tag: str) -> Value:
        if isinstance(zero, Seq):
            return Unknown(f"`{name}` is set at run time")
        default = _DEFAULT_TAG.search(tag)
        text = default[default.lastindex or 0] if default else None
        if isinstance(zero, Const) and zero.value is False and text is not None:
            return Const(text == "true", (), name)
        if isinstance(zero, Const) and zero.value == "":
            if text is None and (key := _KEY_TAG.search(tag)):
                text = self._committed(key[1])
            return Const(text, (), name)
        return unset(name, zero)

    def _read(self, vm: Machine, given: Arguments) -> Value:
        key = text_of(given.at(0)) or ""
        default = vm.read(vm.module("viper"), key.lower()) or Const(self._committed(key.rpartition(".")[2]))
        return common.setting(given.at(0), default)

    def _committed(self, key: str) -> str | None:
        """Sections are not told apart, so the key must have one value wherever it stands."""
        values = self._entries.get(key, set())
        if len(values) != 1:
            return None
        (value,) = values
        # A single word such as `prefix` may as well be a table's.
        return value if value.startswith("/") or not (key.isalpha() and key.islower()) else None

    @cached_property
    def _entries(self) -> dict[str, set[str]]:
        entries: dict[str, set[str]] = {}
        for path in self._sources.named(*_FILE_NAMES):
            data = self._sources.data(path) if path.endswith((".yaml", ".yml", ".toml")) else None
            for key, *forms in _ENTRY.findall(data or b""):
                entries.setdefault(key.decode(), set()).add(b"".join(forms).decode(errors="replace"))
        return entries


def instantiated(function: Value, kind: Value) -> Value:
    """Give a generic function its type. Only one that makes a struct of settings needs it."""
    if (
        isinstance(function, Library)
        and function.path.startswith(f"{_ENV}.ParseAs")
        and isinstance(kind, Class)
    ):
        return Builtin(lambda *_: Seq([Obj(kind, is_open=True), NONE]))
    return function


def _set_default(vm: Machine, given: Arguments) -> Value:
    if key := text_of(given.at(0)):
        vm.write(vm.module("viper"), key.lower(), given.at(1))
    return NONE

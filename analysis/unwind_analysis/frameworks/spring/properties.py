"""An application's properties with its default profiles, and the `${key:default}` placeholders for them."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import GAP, Const, Unknown, Value, text_of
from unwind_analysis.limits import MAX_DOCUMENT_DEPTH, MAX_REFERENCE_HOPS, MAX_TEXT_LENGTH

_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FILE = re.compile(r"(bootstrap|application)(?:-(.+))?\.(ya?ml|properties)")
_SERVED_FILE = re.compile(r"(?:-(\w+))?\.(?:ya?ml|properties)")
_CONFIG_SERVER = re.compile(
    r"spring\.(cloud\.(nacos\.)?config\.(?!server\.|enabled)|config\.import=.*(configserver|nacos):)"
)
_ENTRY = re.compile(r"^[ \t]*([^\s#!=:][^\s=:]*)[ \t]*[=: \t][ \t]*(.*)", re.MULTILINE)
_NEXT_DOCUMENT = re.compile(r"^[#!]---\s*$", re.MULTILINE)
_CONTINUATION = re.compile(r"\\\n[ \t]*")
# Maven replaces these as it copies the file, and until then it is not YAML.
_BUILD_PROPERTY = re.compile(r"(?<!\w)@([\w.-]+)@")
_PLACEHOLDER_PART = re.compile(r"[$#]?\{|\}")
_PROFILE_KEYS = ("spring.config.activate.onprofile", "spring.profiles")


class _Document(NamedTuple):
    """`profile` is the expression that activates it. A broken file has its text as `unread`."""

    profile: str | None
    entries: dict[str, str]
    unread: str = ""


class Properties:
    def __init__(self, vm: Machine, folders: tuple[str, ...], extra_files: list[str]) -> None:
        """`folders` are the modules on the class path, and `extra_files` the sources that code names."""
        self._vm = vm
        self._roots = [posixpath.join(one, below) for one in folders for below in ("src/main/resources", "")]
        self._resolved: dict[str, Value | None] = {}
        self._documents = [one for name in extra_files for one in self._read(self._on_class_path(name), None)]
        self._documents += self._read_usual_files()
        self._active = [one for one in self._documents if one.profile is None]
        self._has_unknown_profile = False
        self._is_served_settings = any(
            _CONFIG_SERVER.match(f"{k}={v}") for one in self._documents for k, v in one.entries.items()
        )
        if self._is_served_settings:
            self._documents += self._read_served_files()
            self._active = [one for one in self._documents if one.profile is None]
        profiles = self._active_profiles()
        self._active += [one for one in self._documents if one.profile and _holds(one.profile, profiles)]

    def get(self, key: str) -> Value | None:
        """Return a property as it is by default. One that only other profiles set has no value."""
        if key not in self._resolved:
            self._resolved[key] = Unknown(f"`{key}` is defined by itself", GAP)
            self._resolved[key] = self._look_up(key)
        return self._resolved[key]

    def may_be_set(self, key: str) -> bool:
        return self._is_served_settings or any(_relaxed(key) in one.entries for one in self._documents)

    def resolve(self, value: Value, depth: int = 0) -> Value:
        """Replace a string's placeholders. The result is assumed, since a deployment can set any property."""
        text = value.text if isinstance(value, Unknown) else text_of(value)
        if not isinstance(value, Const | Unknown) or not text or ("${" not in text and "#{" not in text):
            return value
        self._vm.budget.step()
        parts = [
            Const(part) if not opening else self._fill(opening, part, depth) for opening, part in _split(text)
        ]
        spelled = "".join(
            (one.text or GAP) if isinstance(one, Unknown) else text_of(one) or "" for one in parts
        )
        if len(spelled) > MAX_TEXT_LENGTH:
            return Unknown(f"a string is longer than {MAX_TEXT_LENGTH} characters")
        sources = (*value.sources, *(site for one in parts if isinstance(one, Const) for site in one.sources))
        if lost := next((one for one in (value, *parts) if isinstance(one, Unknown)), None):
            return Unknown(lost.reason, spelled, sources)
        settings = (one.assumed for one in parts if isinstance(one, Const))
        return Const(spelled, tuple(dict.fromkeys(sources)), next(filter(None, settings), None))

    def _fill(self, opening: str, inside: str, depth: int) -> Value:
        key, colon, default = inside.partition(":")
        if opening == "#{" or "{" in key or depth > MAX_REFERENCE_HOPS:
            return Unknown("it is an expression that Spring evaluates at run time")
        if found := self.get(key):
            return found
        if colon:
            return _assumed(self.resolve(Const(default), depth + 1), key)
        # The application cannot start without it, so one of the profiles that set it must be active.
        return self._in_any_profile(key, depth) or Unknown(f"the property `{key}` has no default")

    def _in_any_profile(self, key: str, depth: int = 0) -> Value | None:
        texts = {
            one.entries[_relaxed(key)]
            for one in self._documents
            if one.profile and _relaxed(key) in one.entries
        }
        if len(texts) > 1:
            return Unknown(f"`{key}` depends on the profile")
        return _assumed(self.resolve(Const(texts.pop()), depth + 1), key) if texts else None

    def _look_up(self, key: str) -> Value | None:
        unset = Const(None, (), key)
        supplied = self._vm.settle(ir.Literal(key), unset) if self._vm.settle else unset
        if isinstance(supplied, Const) and supplied is not unset:
            return Const(str(supplied.value), supplied.sources)
        if self._has_unknown_profile and (found := self._in_any_profile(key)):
            return found
        for document in reversed(self._active):
            if (text := document.entries.get(_relaxed(key))) is not None:
                return _assumed(self.resolve(Const(text)), key)
            if f"{key.rpartition('.')[2]}:" in document.unread:
                return Unknown(f"the file that sets `{key}` is not valid YAML")
        return None

    def _active_profiles(self) -> set[str]:
        def listed(key: str) -> list[str]:
            names = [name.strip() for name in (text_of(self.get(f"spring.profiles.{key}")) or "").split(",")]
            return [name for name in names if name]

        active = (listed("active") or listed("default") or ["default"]) + listed("include")
        for profile in active:
            active += [one for one in listed(f"group.{profile}") if one not in active]
        self._has_unknown_profile = isinstance(self.get("spring.profiles.active"), Unknown)
        self._resolved.clear()
        return set(active)

    def _read_usual_files(self) -> Iterator[_Document]:
        """Yield documents of which the later override the earlier. Of files with one name, one is read."""
        files: dict[tuple[bool, bool, bool, str], tuple[str, str | None]] = {}
        for root in self._roots:
            for folder in (root.rstrip("/"), posixpath.join(root, "config")):
                for match in filter(None, map(_FILE.fullmatch, self._vm.sources.entries(folder) or ())):
                    rank = (
                        match[1] == "application",
                        folder.endswith("config"),
                        match[3] == "properties",
                        match[0],
                    )
                    files.setdefault(rank, (posixpath.join(folder, match[0]), match[2]))
        for _, (path, profile) in sorted(files.items()):
            for document in self._read(path, profile):
                yield document
                for name in document.entries.get("spring.config.import", "").split(","):
                    yield from self._read(self._on_class_path(name), document.profile)

    def _read_served_files(self) -> Iterator[_Document]:
        """A configuration server's files are named after each application, and may be in the same project."""
        name = text_of(self.get("spring.application.name"))
        for path in self._vm.sources.named_anywhere(name) if name else ():
            if match := _SERVED_FILE.fullmatch(posixpath.basename(path).removeprefix(name or "")):
                yield from self._read(path, match[1])

    def _on_class_path(self, location: str) -> str | None:
        paths = (posixpath.join(root, location.rpartition(":")[2].strip(" /")) for root in self._roots)
        return next(filter(self._vm.sources.is_file, paths), None)

    def _read(self, path: str | None, profile: str | None) -> Iterator[_Document]:
        data = self._vm.sources.data(path) if path else None
        if not path or not data:
            return
        text = _BUILD_PROPERTY.sub(r"$\1@", data.decode(errors="replace").replace("\r\n", "\n"))
        try:
            documents = list(_read_properties(text) if path.endswith(".properties") else _read_yaml(text))
        except yaml.YAMLError:
            yield _Document(profile, {}, text)
            return
        for entries in documents:
            marked = {key: re.sub(r"\$([\w.-]+)@", r"${\1}", value) for key, value in entries.items()}
            yield _Document(next((marked[key] for key in _PROFILE_KEYS if key in marked), profile), marked)


def _read_properties(text: str) -> Iterator[dict[str, str]]:
    for part in _NEXT_DOCUMENT.split(text):
        entries = _ENTRY.findall(_CONTINUATION.sub("", part))
        yield {_relaxed(key): re.sub(r"\\([^u])", r"\1", value).strip() for key, value in entries}


def _read_yaml(text: str) -> Iterator[dict[str, str]]:
    """Flatten each document to dotted keys, with a list's items joined by commas."""
    entries: dict[str, str] = {}
    anchors: dict[str, str] = {}
    # For each open collection: whether it is a mapping, and the key whose value is being read.
    levels: list[tuple[bool, str | None]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            levels.append((isinstance(event, yaml.MappingStartEvent), None))
            if len(levels) > MAX_DOCUMENT_DEPTH:
                raise yaml.YAMLError
            continue
        if isinstance(event, yaml.DocumentEndEvent):
            yield entries
            entries = {}
        elif isinstance(event, yaml.CollectionEndEvent):
            levels.pop()
        elif isinstance(event, yaml.NodeEvent) and levels:
            anchor = event.anchor or ""
            anchors[anchor] = event.value if isinstance(event, yaml.ScalarEvent) else anchors.get(anchor, "")
            if levels[-1] == (True, None):
                levels[-1] = (True, anchors[anchor])
                continue
            key = _relaxed(".".join(name for _, name in levels if name))
            is_further = key in entries and not levels[-1][0]
            entries[key] = (f"{entries[key]},{anchors[anchor]}" if is_further else anchors[anchor])[
                :MAX_TEXT_LENGTH
            ]
        if levels:
            levels[-1] = (levels[-1][0], None)


def _split(text: str) -> Iterator[tuple[str, str]]:
    """Yield plain parts, and what is inside each outermost placeholder with the mark that opens it."""
    opening, start, depth = "", 0, 0
    for mark in _PLACEHOLDER_PART.finditer(text):
        if not depth and len(mark[0]) == 2:
            yield "", text[start : mark.start()]
            opening, start, depth = mark[0], mark.end(), 1
        elif depth:
            depth += -1 if mark[0] == "}" else 1
            if not depth:
                yield opening, text[start : mark.start()]
                opening, start = "", mark.end()
    yield "", opening + text[start:]


def _holds(expression: str, profiles: set[str]) -> bool:
    """Evaluate a profile expression. Parentheses are passed over, so `&` binds tighter than `|`."""
    options = re.split(r"[,|]", re.sub(r"[\s()]", "", expression))
    return any(
        all((one.lstrip("!") in profiles) != one.startswith("!") for one in option.split("&"))
        for option in options
    )


def _assumed(value: Value, key: str) -> Value:
    return Const(value.value, value.sources, key) if isinstance(value, Const) else value


def _relaxed(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")

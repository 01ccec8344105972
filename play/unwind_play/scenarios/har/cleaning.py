"""Rewrite a value so that nothing sensitive is left, at whatever depth of encoding it lies."""

import base64
import binascii
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from unwind_play.parity.patterns import TIME
from unwind_play.scenarios import names
from unwind_play.scenarios.har.kinds import Kind, kind_by_name, spans_by_look
from unwind_play.scenarios.har.messages import parsed_json
from unwind_play.scenarios.har.stand_ins import StandIns
from unwind_play.scenarios.variables import ORIGIN, PLACEHOLDER, as_text, escaped, reference

Keys = tuple[str, ...]
Span = tuple[int, int, Callable[[], str]]

# A picture of one pixel.
_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
_URL = re.compile(r"(?i)[a-z][a-z+]{1,15}://[^\s\"'<>]+")
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?[^,]{0,100},")
_BASE64 = re.compile(r"[\w+/\r\n-]{12,}={0,2}\s*", re.ASCII)
_MARKUP = re.compile(r"\s*<[?\w].*>\s*", re.DOTALL)
_GRAPHQL = re.compile(r"\s*(?:(?:query|mutation|subscription|fragment)\b[^{]*)?\{.*\}\s*", re.DOTALL)
_COMMENT = re.compile(r'(?s)<!--.*?-->|""".*?"""|(?<!\S)#[^\n"]*')
_NAMED_PART = re.compile(
    r"(?s)<(?:\w+:)?([\w.-]+)[^<>]*>(?:<!\[CDATA\[(.*?)\]\]>|([^<]+))"
    r"""|(?<![\w.:-])(?!xmlns|xsi:)([\w.:\[\]-]{1,60}?)["']?"""
    r"""(?:\s*[:=]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(-?\d[\d.]*+(?![\w@-])))|=([^&;\s"'<>]+))"""
    r'|()"((?<=[\[,\s]")(?!http)(?:[^"\\]|\\.)*)"'
)
_WORD = re.compile(r"[^\W\d_]{2,}")
# Lists of words that a program wrote.
_PROGRAMS = {"scope", "sort", "order", "orderby", "fields", "include", "select", "expand", "contenttype"}
# A shorter value would be met by chance.
_SHORTEST_KNOWN, _SHORTEST_PART, _SHORTEST_NUMBER = 3, 8, 7
_DEEPEST = 60


@dataclass
class Cleaner:
    """`words` are the code's own, such as the members of its enums. `kept` and `scrubbed` are folded keys."""

    words: frozenset[str]
    kept: frozenset[str]
    scrubbed: frozenset[str]
    origins: set[str]
    stand_ins: StandIns = field(default_factory=StandIns)
    # What has been replaced since this was last emptied.
    replaced: list[str] = field(default_factory=list)
    # Gives the variable for a value that an answer gave.
    linked: Callable[[Any, Keys], str | None] = lambda value, keys: None
    _known: dict[str, tuple[str, Kind]] = field(default_factory=dict)

    def kind_of(self, keys: Keys, siblings: Sequence[str] = ()) -> Kind | None:
        if self.scrubbed & set(map(names.folded, keys[1:])):
            return kind_by_name(keys, siblings) or "coded"
        return None if self._is_kept(keys) else kind_by_name(keys, siblings)

    def learn(self, data: Any, keys: Keys, siblings: Sequence[str] = ()) -> None:
        """Remember what is sensitive by its name, to know it under any other."""
        if isinstance(data, dict):
            for key, part in data.items():
                self.learn(part, (*keys, key), list(data))
        elif isinstance(data, list):
            for part in data:
                self.learn(part, keys, siblings)
        elif type(data) in (str, int) and (kind := self.kind_of(keys, siblings)) and kind != "prose":
            self.know(str(data), kind)

    def know(self, text: str, kind: Kind) -> None:
        for one in (text, *(text.split() if kind == "name" else ())):
            if len(one) >= (_SHORTEST_NUMBER if one.isdecimal() else _SHORTEST_KNOWN):
                self._known.setdefault(one.lower(), (one, kind))

    def is_sensitive(self, text: str) -> bool:
        return text not in self.words and (any(self._known_spans(text)) or any(spans_by_look(text)))

    def clean(self, data: Any, keys: Keys, siblings: Sequence[str] = ()) -> Any:
        """`keys` start with the resource."""
        if isinstance(data, dict):
            # A list of fields names each by a sibling.
            label = next((data[one] for one in ("name", "key", "field", "path") if one in data), None)
            labels: dict[str, str] = {"value": label.rpartition("/")[2]} if isinstance(label, str) else {}
            return {
                self.key(key): self.clean(part, (*keys, labels.get(key) or key), list(data))
                for key, part in data.items()
            }
        if isinstance(data, list):
            return [self.clean(one, keys, siblings) for one in data]
        if data is None or isinstance(data, bool) or not as_text(data).strip():
            return data
        if variable := self.linked(data, keys):
            return variable
        kind = self.kind_of(keys, siblings)
        return self._text(data, keys, kind) if isinstance(data, str) else self._number(data, keys, kind)

    def key(self, text: str) -> str:
        """A password may well be a word that also names a field."""
        if _WORD.fullmatch(text) and text.islower() and "password" in self._known.get(text, ())[1:]:
            return text
        return self._text(text, ("",), None)

    def _is_kept(self, keys: Keys) -> bool:
        return len(keys) > 1 and names.folded(keys[-1]) in self.kept

    def _stand_in(self, text: str, kind: Kind) -> str:
        self.replaced.append(made := self.stand_ins.of(text, kind))
        return made

    def _number(self, number: float, keys: Keys, kind: Kind | None) -> Any:
        text = as_text(number)
        if self._is_kept(keys) or kind in ("prose", "handle", "name"):
            return number
        if not kind and not (isinstance(number, int) and self.is_sensitive(text)):
            return number
        kind = kind or next((one for _, _, one in spans_by_look(text)), "coded")
        made = self._stand_in(text, kind if kind in ("card", "phone", "birth") else "coded")
        return next(iter(parsed_json(made)), made)

    def _text(self, text: str, keys: Keys, kind: Kind | None) -> str:
        if text in self.words and kind not in ("password", "secret") and not self._is_own(text, kind):
            return escaped(text)
        if len(keys) > _DEEPEST:
            return self._stand_in(text, "secret")
        if kind and kind != "prose":
            return self._stand_in(text, "email" if kind == "handle" and "@" in text else kind)
        if (known := self._known.get(text.lower())) and not self._is_kept(keys):
            return self._stand_in(*known)
        if (decoded := self._encoded(text, keys)) is not None:
            return decoded
        is_code = _MARKUP.fullmatch(text) or _GRAPHQL.fullmatch(text)
        if not is_code and not self._is_kept(keys) and (kind or _is_prose(text, keys)):
            whole = [one for start, end, one in spans_by_look(text) if (start, end) == (0, len(text))]
            return self._stand_in(text, whole[0] if whole else "prose")
        text = _COMMENT.sub("", text) if is_code else text
        return _spliced(text, self._spans(text, keys))

    def _is_own(self, text: str, kind: Kind | None) -> bool:
        return kind in ("handle", "name", "email") and self.stand_ins.has(text)

    def _encoded(self, text: str, keys: Keys) -> str | None:
        if text.lstrip().startswith(("{", "[")) and (inner := parsed_json(text)):
            return json.dumps(self.clean(inner[0], (*keys, "")), ensure_ascii=False)
        if start := _DATA_URL.match(text):
            self.replaced.append("a file")
            return f"data:image/png;base64,{_PNG}" if "image/" in start[0] else "data:text/plain;base64,eA=="
        if (plain := unquote(text)) != text and not _URL.match(text):
            is_clean = self._text(plain, (*keys, ""), None) == escaped(plain)
            return None if is_clean else self._stand_in(text, "coded")
        if not _BASE64.fullmatch(text):
            return None
        try:
            data = base64.urlsafe_b64decode(text.strip() + "==")
        except binascii.Error:
            return None
        if data.isascii() or "\ufffd" not in data.decode(errors="replace"):
            # A variable cannot stand within base64.
            made = PLACEHOLDER.sub("madeup", self._text(data.decode(), (*keys, ""), None))
            return None if made == data.decode() else base64.b64encode(made.encode()).decode()
        if len(text) >= len(_PNG) or text.endswith("="):
            self.replaced.append("a file")
            return _PNG
        return None

    def _spans(self, text: str, keys: Keys) -> Iterator[Span]:
        def replacing(part: str, kind: Kind) -> Callable[[], str]:
            return lambda: self.linked(part, (*keys, "")) or self._stand_in(part, kind)

        def cleaning(part: str, key: str) -> Callable[[], str]:
            return lambda: as_text(self.clean(part, (*keys, key)))

        def addressing(url: str) -> Callable[[], str]:
            origin = next((one for one in self.origins if f"{url}/".startswith(f"{one}/")), None)
            if origin:
                return lambda: reference(ORIGIN) + self._text(url.removeprefix(origin), (*keys, ""), None)
            return lambda: f"https://example.com/{self._stand_in(url, 'secret').rstrip('x')}"

        for found in _NAMED_PART.finditer(text):
            value = int(found.lastindex or 0)
            yield *found.span(value), cleaning(found[value], found[1] or found[4] or "")
        if not self._is_kept(keys):
            is_markup = _MARKUP.fullmatch(text)
            yield from ((*one.span(), addressing(one[0])) for one in _URL.finditer("" if is_markup else text))
            yield from ((start, end, replacing(*known)) for start, end, known in self._known_spans(text))
        yield from (
            (start, end, replacing(text[start:end], kind)) for start, end, kind in spans_by_look(text)
        )

    def _known_spans(self, text: str) -> Iterator[tuple[int, int, tuple[str, Kind]]]:
        lower = text.lower()
        for part in [one for one in self._known if one in lower]:
            start, end = ("", "") if len(part) >= _SHORTEST_PART else (r"(?<![^\W_])", r"(?![^\W_])")
            for found in re.finditer(f"(?i){start}{re.escape(self._known[part][0])}{end}", text):
                yield *found.span(), self._known[part]


def _is_prose(text: str, keys: Keys) -> bool:
    """Free text can hold anything, and no pattern finds every name in it."""
    if names.folded(keys[-1]) in _PROGRAMS or re.fullmatch(TIME, text):
        return False
    return (len(text.split()) > 1 and any(one.isalpha() for one in text)) or not text.isascii()


def _spliced(text: str, spans: Iterator[Span]) -> str:
    parts, done = [], 0
    for start, end, make in sorted(spans, key=lambda one: (one[0], -one[1])):
        if start >= done:
            parts += [escaped(text[done:start]), make()]
        done = max(done, end)
    return "".join([*parts, escaped(text[done:])])

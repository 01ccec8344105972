"""Find the earlier answer that gave a request its value.

Small numbers are often equal by chance, so such an id is linked only where names tie both to one thing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

from unwind_play.parity.patterns import DATE
from unwind_play.scenarios import names
from unwind_play.scenarios.har.messages import Message
from unwind_play.scenarios.pages import fields_of
from unwind_play.scenarios.places import keys_of, leaves, spelled
from unwind_play.scenarios.variables import as_text

_WRAPPERS = {"data", "result", "results", "items", "item", "rows", "records", "content", "edges", "node"}
_HANDLES = {
    "slug",
    "key",
    "code",
    "ref",
    "reference",
    "cursor",
    "next",
    "etag",
    "sku",
    "number",
    "url",
    "href",
}
_RANDOM = re.compile(rf"(?!{DATE})(?=\S*\d)(?=\S*[A-Za-z])\S{{8,}}|[1-9]\d{{13,}}")
# These paths answer with the caller, and do not name what that is.
_OWN_ACCOUNT = re.compile(r"signup|regist\w+|signin|login|me|whoami")
_CALLER = "user"
_PERSON = re.compile(r"user|customer|account|member|owner|author")
_NAME = re.compile(r"[\w@$.:-]{1,60}")


class Gift(NamedTuple):
    """`source` is what a capture would say. `thing` is the stem of what it belongs to."""

    message: Message
    source: str
    key: str
    thing: str
    is_new: bool = False

    @property
    def variable(self) -> str:
        is_bare = self.key in ("", "id", "_id", "pk", "uuid")
        spellings = (*self.message.words, *re.findall(r"\w+", self.source))
        whole = next((one for one in spellings if names.stem_of(one) == self.thing), self.thing)
        singular = re.sub(r"(?<=ss)es$|(?<![su])s$", "", re.sub(r"ies$", "y", whole))
        first, *rest = names.words_of(f"{singular} id" if is_bare else self.key) or ["value"]
        return re.sub(r"^(?=\d)|[^A-Za-z\d]", "v", first + "".join(map(str.capitalize, rest)))


@dataclass
class Gifts:
    """`things` are the stems of the service's resources. No source has a key that `is_sensitive`."""

    things: set[str]
    is_sensitive: Callable[[str], bool]
    _given: defaultdict[str, list[Gift]] = field(default_factory=lambda: defaultdict(list))
    _sent: set[str] = field(default_factory=set)

    def add(self, message: Message) -> None:
        sent = [message.fields, message.query, [unquote(one) for one, name in message.segments if name]]
        # What the client thought of first is its own, however often the service repeats it.
        self._sent |= {as_text(one) for _, one in leaves(sent)} - self._given.keys()
        for value, gift in _gifts(message):
            if value and (value not in self._sent or value.isdecimal()):
                self._given[value].append(gift)

    def find(self, value: Any, keys: tuple[str, ...], *, is_in_path: bool = False) -> Gift | None:
        """`keys` start with the resource."""
        text, key = as_text(value), re.split(r"\W+", keys[-1].rstrip("[]"))[-1]
        gifts = self._given.get(text, [])
        if isinstance(value, int):
            gifts = [one for one in gifts if one.source.startswith("$")]
        if _RANDOM.fullmatch(text) or names.is_secret(keys[-1]):
            fitting = [one for one in gifts if is_in_path or _is_handle(one.key) or self.is_sensitive(text)]
        elif text.isdecimal():
            fitting = self._of_thing(gifts, keys, key, is_in_path)
        else:
            is_named = is_in_path or _is_handle(key) or self.is_sensitive(text)
            fitting = [
                one for one in gifts if is_named and (is_in_path or _is_handle(one.key) or one.key == key)
            ]
        # What a write has just made is there on any replay. A token or a version may be renewed.
        latest_first = fitting[::-1]
        ranked = sorted(latest_first, key=lambda one: (not one.is_new, "[" in one.source))
        return next((one for one in ranked if self._is_safe(one.source)), None)

    def _of_thing(self, gifts: list[Gift], keys: tuple[str, ...], key: str, is_in_path: bool) -> list[Gift]:
        ids = [one for one in gifts if names.is_id(one.key) or not one.key]
        stem = _thing(list(keys[1:]), keys[0])
        same = [
            one for one in ids if one.thing == stem or (one.thing == names.stem_of(keys[0]) and is_in_path)
        ]
        if _PERSON.fullmatch(names.stem_of(keys[0]) if is_in_path else stem):
            same = same or [one for one in ids if one.thing == _CALLER]
        if same or (stem in self.things and not is_in_path):
            return same if is_in_path or len(keys) > 1 else []
        named = [
            one
            for one in gifts
            if names.folded(one.key) == names.folded(key) and (is_in_path or _is_handle(key))
        ]
        # `assigneeId` names no resource, so it can only be the one thing that was made with this id.
        made = [one for one in ids if one.is_new]
        is_clear = names.is_id(key) and not is_in_path and len({one.thing for one in made}) == 1
        return [one for one in named if not names.is_id(key)] or (made if is_clear else [])

    def _is_safe(self, source: str) -> bool:
        parts = re.findall(r'[^.\[\]"]+', source.removeprefix("$"))
        return all(_NAME.fullmatch(one) and not self.is_sensitive(one) for one in parts)


def _gifts(message: Message) -> Iterator[tuple[str, Gift]]:
    resource = _CALLER if _OWN_ACCOUNT.fullmatch(names.folded(message.resource)) else message.resource
    thing, is_made = names.stem_of(resource), message.method == "POST" and message.is_accepted
    for name, value in message.set_cookies.items():
        # Scripts decode a cookie before they send it back, and a capture cannot.
        yield value, Gift(message, f"cookie.{name}", name, thing, is_new=True)
    for name, value in message.answer_headers.items():
        if name not in ("set-cookie", "location") and _is_handle(name):
            yield value, Gift(message, f"header.{name}", name, thing, is_new=True)
    if "html" in message.answer_headers.get("content-type", ""):
        for name, value in fields_of(message.answer_text).items():
            if names.is_secret(name):
                yield value, Gift(message, f"field.{name}", name, thing, is_new=True)
    segments = message.location.rstrip("/").split("/")
    for position in range(1, len(segments)):
        if segments[position] not in message.path.split("/")[position : position + 1]:
            source, owner = f"location.{position - len(segments)}", names.stem_of(segments[position - 1])
            # The name of a variable is the code's, or else the resource's.
            owner = owner if segments[position - 1] in message.words else thing
            yield unquote(segments[position]), Gift(message, source, "", owner, is_new=is_made)
    for place, value in leaves(message.answer) if message.is_accepted else ():
        if type(value) in (str, int):
            keys = keys_of(place)
            key = "".join(keys[-1:])
            is_own = key in ("", "id", "_id", "pk", "uuid") or _thing(keys, resource) == thing
            is_new = is_made and len(keys) == len(place) and (is_own or not names.is_id(key))
            yield as_text(value), Gift(message, spelled(place), key, _thing(keys, resource), is_new)


def _is_handle(key: str) -> bool:
    words = names.words_of(key)
    return not words or names.is_id(key) or names.is_secret(key) or words[-1] in _HANDLES


def _thing(keys: list[str], resource: str) -> str:
    """A bare `id` is that of what holds it."""
    parts = [part for key in keys for part in re.split(r"\W+", key) if part not in _WRAPPERS]
    return next(filter(None, map(names.stem_of, reversed(parts))), names.stem_of(resource))

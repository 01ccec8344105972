"""Turn what a service answered into patterns that another run, or another service, can match.

An id becomes a variable only where its name also ties it to one. Small numbers are often equal by chance.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from unwind_model.scenarios import Then
from unwind_play.parity import patterns
from unwind_play.parity.patterns import NOTHING, matcher
from unwind_play.parity.running import Result, Turn
from unwind_play.parity.scrubbing import scrubbed, type_matcher
from unwind_play.parity.secrets import is_token
from unwind_play.scenarios import names, variables
from unwind_play.scenarios.places import Place, is_selected, keys_of, leaves, place_of
from unwind_play.scenarios.variables import as_text, escaped, filled, reference, whole_name

# Keys that wrap a resource, and so do not name it.
_WRAPPERS = {"data", "result", "results", "items", "item", "rows", "records", "content", "value", "payload"}
_VOLATILE = re.compile(f"(?P<time>{patterns.TIME})|(?P<date>{patterns.DATE})|(?P<uuid>{patterns.UUID})")
_NUMBERED_SEGMENT = re.compile(r"/([A-Za-z][\w-]*)/(\d+)(?![\w.-])")
_WORDS = re.compile(r"[a-z_ -]+|[A-Z_]+")
_LONGEST_TEXT = 20_000
# A value this long is not met by chance.
_DISTINCTIVE = 8
_FIRST_EPOCH = 10**9
_DAY = len("2000-01-01")


def record(result: Result, headers: list[str]) -> Iterator[tuple[Turn, Then]]:
    """Yield each step of the scenario with what it got. `headers` are recorded beside the usual ones."""
    recorder = _Recorder(result)
    for row in result.script.rows if result.script else ():
        recorder.link(row.values, result.turns[0].values, row.table)
    for turn in result.turns:
        recorder.before(turn)
        if turn.call.step is not None:
            yield turn, recorder.then(headers)
        recorder.after()


@dataclass
class _Recorder:
    """`_links` has what the scenario wrote for a value that it sent or captured, by thing and value."""

    result: Result
    _links: dict[tuple[str, str], Any] = field(default_factory=dict)
    _sent: set[str] = field(default_factory=set)

    def before(self, turn: Turn) -> None:
        self._turn, request = turn, turn.call.request
        segments = request.path.partition("?")[0].strip("/").split("/") if request else []
        self._resource = next((one for one in reversed(segments) if _is_word(one)), "")
        self._in_path = {as_text(turn.values[one]) for one in variables.names_in(segments)}
        for thing, segment in pairwise(segments):
            self.link({"id": segment}, turn.values, thing)
        for part in (request.body, request.form, request.query) if request else ():
            self.link(part, turn.values, self._resource)
        self._own_ids = {
            place_of(source): name
            for name, source in turn.call.capture.items()
            if source.startswith("$") and (source == "$" or names.is_id(name) or self._is_addressed(name))
        }

    def after(self) -> None:
        body = self._turn.reply and self._turn.reply.body
        for place, value in leaves(body) if self._own_ids else ():
            if name := self._own_ids.get(place):
                for thing in (_thing(place, self._resource), names.stem_of(name.rpartition(".")[2])):
                    self._links[thing, as_text(value)] = reference(name)

    def link(self, written: Any, values: dict[str, Any], resource: str) -> None:
        for place, one in leaves(written):
            value = as_text(filled(one, values))
            self._links[_thing(place, resource), value] = one
            self._sent.add(value)

    def then(self, headers: list[str]) -> Then:
        reply = self._turn.reply
        if reply is None:
            return Then()
        wanted = [one.lower() for one in ("location", *headers) if not names.is_secret(one)]
        kept = {one: self._text(reply.headers[one], "") for one in wanted if one in reply.headers}
        kept |= {"content-type": escaped(reply.media_type)} if reply.media_type and reply.text else {}
        then: dict[str, Any] = {"status": reply.status} | ({"headers": kept} if kept else {})
        is_plain = reply.media_type in ("text/plain", "text/csv") and len(reply.text) <= _LONGEST_TEXT
        if reply.body is not NOTHING:
            then |= {"json": scrubbed(self._pattern(reply.body, ()), self._turn.call.scrub), "exact": True}
        elif 300 <= reply.status < 400:
            # A redirect's body is the framework's own.
            kept.pop("content-type", None)
        elif is_plain or not reply.text:
            then["text"] = self._text(reply.text, "")
        return Then.model_validate(then)

    def _pattern(self, value: Any, place: Place) -> Any:
        if isinstance(value, list):
            return [self._pattern(one, (*place, position)) for position, one in enumerate(value)]
        if not isinstance(value, dict):
            return self._scalar(value, place)
        keys = {key: self._key(key, value) for key in value}
        if any(not patterns.MATCHERS.keys().isdisjoint(variables.names_in(one)) for one in keys.values()):
            # A map by token or by time has other keys on each run.
            return matcher("object")
        return {keys[key]: self._pattern(one, (*place, key)) for key, one in value.items()}

    def _key(self, key: str, holder: dict[str, Any]) -> str:
        if patterns.is_operator(holder):
            return reference(variables.DOLLAR) + key[1:]
        return self._text(key, "", has_secrets=self.result.secrets.is_in_key(key))

    def _scalar(self, value: Any, place: Place) -> Any:
        turn, key = self._turn, "".join(keys_of(place)[-1:])
        assert turn.reply
        if value is None or isinstance(value, bool):
            return value
        if is_token(place, value, turn.reply.status, turn.call.scrub.tokens):
            return matcher("token") if isinstance(value, str) else type_matcher(value)
        thing, is_kept = _thing(place, self._resource), is_selected(place, turn.call.scrub.keep)
        own = self._text(value, thing, is_kept=is_kept) if isinstance(value, str) else value
        written = self._links.get((thing, as_text(value)))
        if is_kept or own != value:
            return own
        if (name := whole_name(written)) and name in turn.values:
            return written if turn.values[name] == value else type_matcher(value)
        if written is not None:
            return own
        if value == turn.values[variables.UNIQUE_NUMBER]:
            return reference(variables.UNIQUE_NUMBER)
        is_new = place in self._own_ids or (not place and turn.reply.status == 201)
        if isinstance(value, str):
            is_given = value in self._sent and not value.isdecimal()
            is_id = (is_new or names.is_id(key)) and value and not (is_given or _WORDS.fullmatch(value))
            return type_matcher(value) if is_id else own
        is_clock = (names.is_time(key) and value >= _FIRST_EPOCH) or names.is_duration(key)
        return matcher("number") if is_clock else type_matcher(value) if is_new or names.is_id(key) else own

    def _text(self, text: str, thing: str, *, has_secrets: bool = True, is_kept: bool = False) -> str:
        secrets = self.result.secrets.spans(text) if has_secrets else ()
        found = [(start, end, _token(text, start, end)) for start, end in secrets]
        found += () if is_kept else self._volatile(text, thing)
        parts, done = [], 0
        for start, end, pattern in sorted(found, key=lambda one: (one[0], -one[1])):
            if start >= done:
                parts += [escaped(text[done:start]), pattern]
            elif end > done:
                parts.append(matcher("string"))
            done = max(done, end)
        return "".join([*parts, escaped(text[done:])])

    def _volatile(self, text: str, thing: str) -> Iterator[tuple[int, int, str]]:
        for name, value in self._turn.values.items():
            spelled = as_text(value)
            is_given = spelled in self._sent and not names.is_id(name) and name not in variables.BUILT_IN
            is_whole_number = spelled == text and not isinstance(value, str)
            if len(spelled) >= _DISTINCTIVE and not (
                is_given or is_whole_number or _VOLATILE.match(spelled[:_DAY])
            ):
                yield from ((*one.span(), reference(name)) for one in re.finditer(re.escape(spelled), text))
        days = {value[:_DAY] for owner, value in self._links if owner == thing}
        for one in _VOLATILE.finditer(text):
            if one[0] not in self._sent and one[0][:_DAY] not in days:
                yield *one.span(), matcher(str(one.lastgroup))
        for one in _NUMBERED_SEGMENT.finditer(text):
            written = self._links.get((names.stem_of(one[1]), one[2]), matcher("integer"))
            yield *one.span(2), as_text(written)
        for number in (one for one in self._in_path if one.isdecimal() and one != text):
            yield from (
                (*one.span(), matcher("integer")) for one in re.finditer(rf"(?<![\w.-]){number}\b", text)
            )

    def _is_addressed(self, name: str) -> bool:
        paths = [one.call.request.path for one in self.result.turns if one.call.request]
        return name in variables.names_in(paths)


def _thing(place: Place, resource: str) -> str:
    """A bare `id` is that of what holds it."""
    stems = (names.stem_of(one) for one in reversed(keys_of(place)) if one not in _WRAPPERS)
    return next(filter(None, stems), names.stem_of(resource))


def _is_word(segment: str) -> bool:
    return "${" not in segment and not segment.isdecimal()


def _token(text: str, start: int, end: int) -> str:
    is_one_word = len(text[start:end].split()) == 1
    return matcher("token" if is_one_word or (start, end) == (0, len(text)) else "string")

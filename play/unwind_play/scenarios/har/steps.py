"""Write each recorded request as a step, and note which earlier steps it cannot do without."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from unwind_play.parity.patterns import UUID
from unwind_play.parity.scrubbing import type_matcher
from unwind_play.scenarios import names, variables
from unwind_play.scenarios.har import callers
from unwind_play.scenarios.har.callers import Environment
from unwind_play.scenarios.har.cleaning import Cleaner, Keys
from unwind_play.scenarios.har.links import Gift, Gifts
from unwind_play.scenarios.har.messages import Message
from unwind_play.scenarios.variables import PLACEHOLDER, reference

_MEANINGFUL = re.compile(r"x-.*|if-match|idempotency-key|prefer|api-version|content-type|origin|accept")
_OF_THE_WAY = re.compile(
    r"x-(forwarded|real-ip|client|request-id|correlation|b3|amzn|datadog|cloud-trace|newrelic|playwright|unwind)"
)
_USUAL_TYPES = {"json": "application/json", "text": "text/plain", "form": "", "files": ""}
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,40}/[\w.+-]{1,80}")
_CHOSEN_KEYS = ("id", "uuid", "slug", "sku", "idempotencykey", "xidempotencykey")


@dataclass(eq=False)
class Draft:
    """`credentials` are the keys of an identity. `jar` tells one client's cookies from another's."""

    message: Message
    http: dict[str, Any] = field(default_factory=dict)
    then: dict[str, Any] = field(default_factory=dict)
    capture: dict[str, str] = field(default_factory=dict)
    credentials: dict[str, Any] = field(default_factory=dict)
    jar: "Draft | None" = None
    needs: set["Draft"] = field(default_factory=set)


@dataclass
class StepWriter:
    cleaner: Cleaner
    gifts: Gifts
    environment: Environment
    drafts: dict[Message, Draft] = field(default_factory=dict)
    # The step that captures each variable.
    givers: dict[str, Draft] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)
    _first_users: dict[str, Draft] = field(default_factory=dict)
    _setters: dict[tuple[str, str], Draft] = field(default_factory=dict)

    def add(self, message: Message) -> None:
        draft = self._draft = self.drafts[message] = Draft(message)
        cleaner, keys = self.cleaner, (message.resource,)
        cleaner.linked, cleaner.replaced = self._linked, []
        self._renew_chosen(message)
        self._prove(message)
        query = {key: one for key, one in message.query.items() if not callers.is_credential(key)}
        parts = {"query": cleaner.clean(query, keys), "headers": self._headers(message)}
        draft.http = {"method": message.method, "path": self._path(message)}
        draft.http |= {key: one for key, one in parts.items() if one}
        draft.http |= {key: self._body(key, one, keys) for key, one in message.body.items()}
        draft.then = self._then(message, draft.http.get("json"))
        self.replaced |= set(cleaner.replaced)
        # What is new on each run of a scenario can only be shared within one.
        for made in (one for one in cleaner.replaced if "${unique" in one):
            draft.needs.add(self._first_users.setdefault(made, draft))
        self._setters |= dict.fromkeys(message.set_cookies.items(), draft)
        self.gifts.add(message)

    def _linked(self, value: Any, keys: Keys, *, is_in_path: bool = False) -> str | None:
        gift = self.gifts.find(value, keys, is_in_path=is_in_path)
        return gift and self._captured(gift)

    def _captured(self, gift: Gift) -> str:
        giver = self.drafts[gift.message]
        name = next((name for name, source in giver.capture.items() if source == gift.source), None)
        if name is None:
            start = "value" if self.cleaner.is_sensitive(gift.variable) else gift.variable
            choices = (f"{start}{number if number > 1 else ''}" for number in range(1, len(self.givers) + 3))
            name = next(one for one in choices if one not in self.givers and one not in variables.BUILT_IN)
            giver.capture[name], self.givers[name] = gift.source, giver
        self._draft.needs.add(giver)
        return reference(name)

    def _renew_chosen(self, message: Message) -> None:
        """A service takes a key that its client chose only once."""
        fields = message.fields if isinstance(message.fields, dict) else {}
        for key, value in (fields | message.headers).items() if message.method == "POST" else ():
            is_chosen = names.folded(key) in _CHOSEN_KEYS and isinstance(value, str) and not value.isdecimal()
            if is_chosen and message.is_accepted and not self.gifts.find(value, (message.resource, key)):
                if re.fullmatch(UUID, value):
                    self.cleaner.stand_ins.new_uuid(value)
                self.cleaner.know(value, "handle")

    def _prove(self, message: Message) -> None:
        draft, found = self._draft, self._draft.credentials
        for place, given in (("headers", message.headers), ("query", message.query)):
            for name in filter(callers.is_credential, given):
                scheme, value = callers.split_scheme(str(given[name]))
                if name == "authorization" and len(basic := callers.basic_of(message)) == 2:
                    user, password = map(self._proof, basic, ("user", "password"))
                    found["basic"] = {"user": user, "password": password}
                elif name == "authorization" and scheme.lower() == "bearer":
                    found["bearer"] = self._proof(value, "token")
                elif value:
                    key = self.cleaner.key(name)
                    found.setdefault(place, {})[key] = f"{scheme} {self._proof(value, key)}".lstrip()
        setters = [self._setters[one] for one in message.cookies.items() if one in self._setters]
        draft.needs.update(setters)
        draft.jar = next((one.jar for one in setters), draft if message.set_cookies else None)
        older = [
            f"{self.cleaner.key(name)}={self._proof(value, 'cookie')}"
            for name, value in message.cookies.items()
            if callers.is_session(name) and (name, value) not in self._setters and message.status != 401
        ]
        if older and not callers.is_sign_in(message) and not (found and not setters):
            found.setdefault("headers", {})["cookie"] = "; ".join(older)

    def _proof(self, value: str, label: str) -> str:
        """One that was refused stays wrong. One that is older than the recording has to be given."""
        if variable := self._linked(value, ("", "token")):
            return variable
        is_ours = self.cleaner.stand_ins.has(value) and label in ("user", "password")
        if is_ours or (self._draft.message.status == 401 and not self.environment.has(value)):
            self.cleaner.replaced.append(made := self.cleaner.stand_ins.of(value, "secret"))
            return made
        return self.environment.variable(value, label, self._draft.message)

    def _headers(self, message: Message) -> dict[str, Any]:
        declared = {one.name.lower() for one in message.endpoint.parameters if one.location == "header"}
        kept: dict[str, Any] = {}
        for name, value in message.headers.items():
            is_wanted = name in declared or callers.is_csrf(name) or _MEANINGFUL.fullmatch(name)
            if (
                not is_wanted
                or callers.is_credential(name)
                or (_OF_THE_WAY.match(name) and name not in declared)
            ):
                continue
            if name in ("content-type", "accept"):
                kind = "".join(_MEDIA_TYPE.findall(value.lower())[:1])
                usual = (
                    _USUAL_TYPES[next(iter(message.body), "form")] if name != "accept" else "application/json"
                )
                kept |= {name: kind} if kind and usual and kind != usual else {}
            elif name == "origin":
                is_own = value == message.origin and message.cookies
                kept |= {name: reference(variables.ORIGIN)} if is_own else {}
            elif callers.is_csrf(name) and not self.gifts.find(value, ("", name)) and message.is_accepted:
                kept[self.cleaner.key(name)] = self._proof(value, "csrf token")
            else:
                kept[self.cleaner.key(name)] = self.cleaner.clean(value, (message.resource, name))
        return kept

    def _path(self, message: Message) -> str:
        parts, holder = [], ""
        for segment, name in message.segments:
            if name is None:
                parts.append(holder := segment)
                continue
            text, suffix = unquote(segment).removesuffix(".json"), ".json" * segment.endswith(".json")
            self.cleaner.linked = lambda value, keys: None
            made = self._linked(text, (holder, name), is_in_path=True) or self.cleaner.clean(
                text, (holder, name)
            )
            self.cleaner.linked = self._linked
            pieces = PLACEHOLDER.split(made)
            parts.append(
                "".join(reference(one) if at % 2 else quote(one, safe="@:,") for at, one in enumerate(pieces))
                + suffix
            )
        return "/".join(parts)

    def _body(self, kind: str, body: Any, keys: Keys) -> Any:
        if kind != "files":
            return self.cleaner.clean(body, (*keys, "text") if kind == "text" else keys)
        return {self.cleaner.key(key): self._file(one, keys) for key, one in body.items()}

    def _file(self, file: dict[str, str], keys: Keys) -> dict[str, str]:
        suffix = re.search(r"\.[A-Za-z\d]{1,4}$", file["name"])
        name = "file" + (suffix[0] if suffix and not self.cleaner.is_sensitive(suffix[0]) else "")
        kind = "".join(_MEDIA_TYPE.findall(file["type"])[:1]) or "application/octet-stream"
        self.cleaner.replaced.append("a file")
        text = self.cleaner.clean(file["text"], (*keys, "text")) if "json" in kind else "made up"
        return {"name": name, "text": text, "type": kind}

    def _then(self, message: Message, sent: Any) -> dict[str, Any]:
        """A read depends on data that a sandbox may lack. Of a write, the code's own fields are expected."""
        # A replay has no cache and asks for no range.
        then: dict[str, Any] = {"status": 200 if message.status in (206, 304) else message.status}
        answer = message.answer if message.is_write and isinstance(message.answer, dict) else {}
        pattern = {}
        for key, value in answer.items() if message.is_accepted else ():
            if key in self.cleaner.words and value is not None:
                is_echo = isinstance(sent, dict) and key in sent and message.fields.get(key) == value
                is_plain = is_echo and sent[key] == value and not isinstance(value, dict | list)
                is_member = isinstance(value, str) and value in self.cleaner.words
                is_safe = is_plain or (is_member and not self.cleaner.kind_of(("", key)))
                pattern[key] = value if is_safe else type_matcher(value)
        return then | ({"json": pattern} if pattern else {})

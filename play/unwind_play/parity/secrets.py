"""Tell the credentials in a run, so that no golden and no report has one."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus

from unwind_model.scenarios import Http
from unwind_play.parity.http_driver import Reply
from unwind_play.scenarios import names
from unwind_play.scenarios.places import Place, is_selected, keys_of, leaves

HIDDEN = "***"

# A JSON web token, a password's hash, a private key, or a long run of random letters and digits.
_LOOKS_SECRET = re.compile(
    r"eyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*|(?:\$(?:2[aby]|argon2\w*|scrypt)\$|pbkdf2[_:]|scrypt:)\S{16,}"
    r"|(?<![\w-])(?=[\w-]{0,200}\d)(?:(?=[\w-]{0,200}[a-z])(?=[\w-]{0,200}[A-Z])[\w-]{32,}"
    r"|(?=\d{0,200}[A-Za-z])[A-Za-z\d]{20,}|[a-z_]{2,12}_[A-Za-z\d]{20,})(?![\w-])=*"
    r"|(?<=://)[^/\s:@]+:[^/\s@]+(?=@)",
    re.ASCII,
)
_SCHEME = re.compile(r"(?i)^(bearer|basic|token|jwt|apikey) +")
# A shorter one is a secret only where it is a whole value, and a longer one also inside a word.
_SHORTEST_WORD = 4
_SHORTEST_PART = 12


def looks_secret(text: str) -> bool:
    return bool(_LOOKS_SECRET.search(text)) or "PRIVATE KEY-----" in text


@dataclass
class Secrets:
    known: set[str] = field(default_factory=set)

    def add(self, value: Any) -> None:
        if isinstance(value, str) and value.strip():
            bare = _SCHEME.sub("", value)
            self.known |= {bare, *(spell(bare, "", errors="replace") for spell in (quote, quote_plus))}

    def learn_request(self, request: Http) -> None:
        self.add(request.bearer)
        if basic := request.basic:
            self.add(basic.password or basic.user)
            self.add(base64.b64encode(f"{basic.user}:{basic.password}".encode(errors="replace")).decode())
        written = dict(parse_qsl(request.path.partition("?")[2]))
        for place, value in leaves([request.headers, request.query, written, request.form, request.body]):
            if any(map(names.is_secret, keys_of(place))):
                self.add(value)
            if [one.lower() for one in keys_of(place)] == ["cookie"]:
                for pair in str(value).split(";"):
                    self.add(pair.partition("=")[2].strip())

    def learn_reply(self, reply: Reply, declared: list[str]) -> None:
        for value in reply.cookies.values():
            # Short cookies hold settings, such as a language.
            self.add(value if len(value) >= _SHORTEST_PART else None)
        for name, value in reply.headers.items():
            self.add(value if names.is_secret(name) else None)
        for place, value in leaves(reply.body):
            self.add(value if is_token(place, value, reply.status, declared) else None)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """They may overlap."""
        if text in self.known or "PRIVATE KEY-----" in text:
            yield 0, len(text)
        yield from (one.span() for one in _LOOKS_SECRET.finditer(text))
        for secret in (one for one in self.known if len(one) >= _SHORTEST_WORD and one in text):
            bound = r"\b" if len(secret) < _SHORTEST_PART and secret.isalnum() else ""
            yield from (one.span() for one in re.finditer(f"{bound}{re.escape(secret)}{bound}", text))

    def is_in_key(self, key: str) -> bool:
        """A password may well be a word that also names a field."""
        return any(end - start >= _SHORTEST_PART for start, end in self.spans(key))

    def hidden(self, data: Any, place: Place = ()) -> Any:
        if isinstance(data, dict):
            return {
                HIDDEN if self.is_in_key(key) else key: self.hidden(one, (*place, key))
                for key, one in data.items()
            }
        if isinstance(data, list):
            return [self.hidden(one, place) for one in data]
        if is_token(place, data, 400, []) and not str(data).startswith("${"):
            return HIDDEN
        if not isinstance(data, str):
            return data
        parts, done = [], 0
        for start, end in sorted(self.spans(data)):
            parts += [data[done:start], HIDDEN] if start >= done else []
            done = max(done, end)
        return "".join([*parts, data[done:]])


def is_token(place: Place, value: Any, status: int, declared: list[str]) -> bool:
    if value in (None, "") or not isinstance(value, str | int) or isinstance(value, bool):
        return False
    if any(is_selected(place[:depth], declared) for depth in range(len(place) + 1)):
        return True
    keys = keys_of(place)
    if isinstance(value, int):
        # A session has counts and ids, and a model reports how many tokens it used.
        return any(names.is_secret(one) and not one.lower().endswith("tokens") for one in keys[-1:])
    # An error's message may stand under the name of the field that it is about.
    is_message = status >= 400 and " " in value.strip()
    is_within = keys[-1:] in (["value"], ["key"], ["access"], ["refresh"]) and any(map(names.is_secret, keys))
    return (any(map(names.is_secret, keys[-1:])) or is_within) and not is_message

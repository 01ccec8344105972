"""Work out who sent each request, and what they must be given to send it again."""

import base64
import binascii
import re
from dataclasses import dataclass, field
from typing import Any

from unwind_play.scenarios import names
from unwind_play.scenarios.har.cleaning import Cleaner
from unwind_play.scenarios.har.kinds import Kind
from unwind_play.scenarios.har.messages import Message
from unwind_play.scenarios.places import keys_of, leaves
from unwind_play.scenarios.variables import ENVIRONMENT, reference

_SIGN_IN = re.compile(r"\b(log ?(in|on)|sign ?in|sessions?|tokens?|o?auth\w*)\b")
_NOT_SIGN_IN = re.compile(r"\b(sign ?up|regist\w+|reset|change|forgot|users?|password)$")
_CSRF = re.compile(r"(?i)[cx]srf|authenticity|verificationtoken|antiforgery")
_SESSION = re.compile(r"(?i)sess|auth|token|jwt|sid\b|remember|login|identity|\.aspnetcore")
# Analytics and edge networks set these.
_TRACKER = re.compile(r"(?i)_(ga|gid|hj|fb|pk|dd|uet|cl|_cf|_stripe|_hs)|ajs_|amp_|mp_|ph_|intercom|cf_")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|jwt|apikey|api-key|key|bot) +(.+)")
_PROOFS: tuple[Kind, ...] = ("password", "secret", "email", "handle", "phone")
_TOKENS = ("accesstoken", "token", "jwt", "authtoken", "access", "idtoken")


@dataclass
class Environment:
    """The variables that stand for what only the user can give. `needs` says where each is first sent."""

    prefix: str
    needs: dict[str, str] = field(default_factory=dict)
    _names: dict[str, str] = field(default_factory=dict)

    def has(self, value: str) -> bool:
        return value in self._names

    def variable(self, value: str, label: str, message: Message) -> str:
        if value not in self._names:
            start = re.sub(r"[^A-Z\d]+", "_", " ".join((self.prefix, *names.words_of(label))).upper())
            choices = (
                f"{start}_{number}" if number > 1 else start for number in range(1, len(self.needs) + 2)
            )
            name = self._names[value] = next(one for one in choices if one not in self.needs)
            self.needs[name] = f"{label} for {message.method} {message.endpoint.path}"
        return reference(ENVIRONMENT + self._names[value])


def is_credential(name: str) -> bool:
    """Say whether a header or a query parameter proves who calls."""
    is_cursor = not {"page", "next", "continuation", "reset", "confirm"}.isdisjoint(names.words_of(name))
    return names.is_secret(name) and not (
        is_cursor or _CSRF.search(name) or name.startswith(("cookie", "proxy-"))
    )


def is_csrf(name: str) -> bool:
    return bool(_CSRF.search(name))


def is_session(cookie: str) -> bool:
    return bool(_SESSION.search(cookie)) and not _TRACKER.match(cookie)


def split_scheme(header: str) -> tuple[str, str]:
    found = _SCHEME.fullmatch(header)
    return (found[1], found[2]) if found else ("", header)


def basic_of(message: Message) -> list[str]:
    """Return the user and the password, if the request has them."""
    scheme, rest = split_scheme(message.headers.get("authorization", ""))
    try:
        return base64.b64decode(rest).decode().split(":", 1) if scheme.lower() == "basic" else []
    except (binascii.Error, ValueError):
        return []


def is_sign_in(message: Message) -> bool:
    path = " ".join(names.words_of(" ".join(message.words)))
    return (
        message.is_write
        and message.is_accepted
        and bool(_SIGN_IN.search(path))
        and not _NOT_SIGN_IN.search(path)
    )


def ask_for_accounts(messages: list[Message], cleaner: Cleaner, environment: Environment) -> None:
    """No stand-in can sign in to an account that is older than the recording."""
    made: set[str] = set()
    for message in messages:
        fields = [
            (keys_of(place)[-1], value)
            for place, value in leaves(message.fields)
            if keys_of(place) and isinstance(value, str) and value
        ]
        proofs = [
            (key, value)
            for key, value in fields
            if cleaner.kind_of(("", key)) in _PROOFS and not is_csrf(key) and value not in made
        ]
        for key, value in proofs if is_sign_in(message) else ():
            label = str(cleaner.kind_of(("", key))).replace("handle", "user")
            cleaner.stand_ins.assign(value, environment.variable(value, label, message))
        if message.is_accepted and message.is_write:
            made |= {one for _, one in leaves([message.fields, message.answer]) if isinstance(one, str)}


def restore_credentials(messages: list[Message]) -> bool:
    """Chrome leaves out cookies and `Authorization` unless it is told otherwise. Say whether any were missed.

    A request that an endpoint let in gets the last token or session that the recording shows, or else
    an unknown token for each set of roles.
    """
    if any(one.cookies or one.set_cookies or "authorization" in one.headers for one in messages):
        return False
    token, has_session, is_missed = None, False, False
    for message in messages:
        has_own = any(map(is_credential, (*message.headers, *message.query)))
        is_let_in = message.endpoint.auth == "required" and message.status != 401 and not has_own
        is_missed |= is_let_in
        if has_session:
            message.cookies = {"session": "of the recording"}
        elif is_let_in:
            roles = sorted({role for one in message.endpoint.guards for role in (*one.roles, *one.scopes)})
            message.headers["authorization"] = f"Bearer {token or f'unknown to the recording {roles}'}"
        given: dict[str, Any] = {
            names.folded("".join(keys_of(at)[-1:])): one for at, one in leaves(message.answer)
        }
        if message.is_write and (
            tokens := [given[one] for one in _TOKENS if isinstance(given.get(one), str)]
        ):
            token, has_session = tokens[0], False
        elif is_sign_in(message) or "html" in message.answer_headers.get("content-type", ""):
            message.set_cookies, has_session = {"session": "of the recording"}, True
    return is_missed

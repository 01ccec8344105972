"""Tell what kind of sensitive thing a value is, by the names around it and by its look."""

import ipaddress
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, cast

from unwind_play.parity.patterns import UUID
from unwind_play.parity.secrets import Secrets
from unwind_play.scenarios import names

# `coded` is any other value that singles someone out, and `prose` is what a person typed freely.
Kind = Literal[
    "password", "secret", "email", "handle", "name", "phone", "card", "iban", "ip", "birth", "street",
    "coded", "prose",
]  # fmt: skip

_PEOPLE = (
    r"user|customer|client|member|person|people|author|owner|contact|employee|patient|student|guest|recipient"
    r"|sender|buyer|payer|holder|profile|account|passenger|driver|beneficiary|billing|shipping|me|participant"
)
# Each is matched against the words of a name, joined by spaces.
_BY_NAME: dict[Kind, str] = {
    "password": r"pass ?(word|wd|phrase)\w*|pass$|pwd?$",
    "email": r"e? ?mails?( address(es)?)?\d?$",
    "ip": r"ip(v[46])?( addr(ess)?)?$|remote addr$",
    "phone": r"(tele|cell)?phone\w*( (number|no))?$|mobile( number)?$|tel$|fax$|msisdn|whatsapp$",
    "card": r"(card|cc) ?(number|num|no)$|card$|pan$",
    "iban": r"iban",
    "birth": r"birth\w*|dob$|born$",
    "handle": r"user ?name$|login$|nick( ?name)?$|handle$|screen name$|user$",
    "name": rf"(first|last|middle|given|family|full|sur|fore|maiden|display|real|legal|[fl]|{_PEOPLE}) ?name$"
    r"|card ?holder$|name on card$",
    "street": r"street\w*( name)?$|addr(ess)?( ?line)? ?\d?$|line ?\d$",
    "coded": r"zip( ?code)?$|post(al)? ?code$|city$|town$|house number$|apartment$|ssn|nino?$|tin$|cpf$"
    r"|(social security|passport|national|tax|vat|insurance|licen[cs]e|identity) ?(number|no|id|code)$"
    r"|(account|routing) ?(number|no)$|sort code$|cv[vc]2?$|passport$|ethnicity$|diagnosis$"
    r"|(security|verification|recovery|backup|mfa|sms) (code|answer)s?$"
    r"|lat(itude)?$|lng$|lon(gitude)?$|coordinates$|salary$|income$|gender$|religion$"
    r"|nationality$|imei$|mac$|plate$|device id$|fingerprint$|last ?4$|company$|employer$",
    "prose": r"(comment|message|note|remark|description|bio|about|body|text|content|subject|reason|answer)s?$"
    r"|^(q|s|query|search|term|keywords?)$",
}
_NAMED = {kind: re.compile(rf"\b(?:{pattern})") for kind, pattern in _BY_NAME.items()}
_PERSON = re.compile(rf"(?:{_PEOPLE})s?")
# Beside one of these, a bare `name` is a person's.
_TELLING = {"email", "phone", "password", "birth", "street", "handle", "card", "iban"}
_LOOKS = re.compile(
    r"(?P<email>(?<![\w.%+'-])[\w.%+'-]{1,64}@[\w-]+(?:\.[\w-]+)*)"
    rf"|(?P<uuid>{UUID})|(?P<time>\d{{4}}-\d\d-\d\d(?:[T ][\d:.]+(?:[+-]\d\d:?\d\d)?)?)"
    r"|(?P<iban>\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b)"
    r"|(?P<card>\b[2-6](?:[ -]?\d){13,18}\b)"
    r"|(?P<coded>\b\d{3}-\d\d-\d{4}\b|\b(?:[\dA-Fa-f]{2}[:-]){5}[\dA-Fa-f]{2}\b"
    r"|-?\b\d{1,2}\.\d{4,}, ?-?\d{1,3}\.\d{4,})"
    r"|(?P<ip>\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<![\w:])[\dA-Fa-f]{0,4}(?::[\dA-Fa-f]{0,4}){2,7}(?![\w:]))"
    r"|(?P<phone>\+\d(?:[ ().-]{0,2}\d){6,14}|(?<!\w)\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b"
    r"|\b0\d(?:[ /.-]?\d){7,11}\b)"
    r"|(?P<secret>\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\b(?:xox[a-z]|[spr]k|glpat|gh[pousr]|whsec)[_-][\w-]{10,})"
)
_IBAN_MODULUS = 97


def kind_by_name(keys: Sequence[str], siblings: Sequence[str] = ()) -> Kind | None:
    """`keys` lead to the value, and start with the resource. `siblings` are the keys beside the last."""
    *outer, last = ("", *(part for key in keys for part in re.split(r"[\[\].]+", key) if part))
    if kind := _kind_of(last):
        return kind
    holder, word = _kind_of(outer[-1]) if outer[2:] else None, names.folded(last)
    if word in ("name", "first", "last", "given", "family"):
        is_personal = any(_PERSON.fullmatch(one) for key in outer[-1:] for one in names.words_of(key))
        is_part = word != "name" and names.folded(outer[-1]) == "name"
        return "name" if is_personal or is_part or _TELLING & set(map(_kind_of, siblings)) else None
    if word in ("value", "number", "key", "code", "old", "new", "current", "eq", "in", "contains", "like"):
        return holder
    is_plain = word in ("country", "countrycode", "state", "type", "kind") or names.is_id(last)
    return "coded" if holder in ("street", "birth") and not is_plain else None


def spans_by_look(text: str) -> Iterator[tuple[int, int, Kind]]:
    """They may overlap."""
    plain = []
    for found in _LOOKS.finditer(text):
        kind = str(found.lastgroup)
        if kind in ("uuid", "time"):
            plain.append(found.span())
        elif is_valid(kind, found[0]):
            yield *found.span(), cast(Kind, kind)
    yield from ((start, end, "secret") for start, end in Secrets().spans(text) if (start, end) not in plain)


def is_valid(kind: str, text: str) -> bool:
    """Say whether it passes the check that its kind has, if any."""
    bare = re.sub(r"[ -]", "", text)
    if kind == "card":
        return bool(re.fullmatch(r"[0-9]{13,19}", bare)) and luhn_digit(bare[:-1]) == bare[-1]
    if kind == "iban":
        is_shaped = re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{8,30}", bare)
        return bool(is_shaped) and iban_check(bare[:2], bare[4:]) == bare[2:4]
    if kind == "ip":
        try:
            return not ipaddress.ip_address(text).is_unspecified
        except ValueError:
            return False
    return kind != "email" or bool(re.fullmatch(r"[^@\s]+@[^@\s]+", text))


def luhn_digit(digits: str) -> str:
    doubled = (int(one) * (2 - position % 2) for position, one in enumerate(reversed(digits)))
    return str(-sum(one // 10 + one % 10 for one in doubled) % 10)


def iban_check(country: str, account: str) -> str:
    number = int("".join(str(int(one, 36)) for one in f"{account}{country}00"))
    return f"{_IBAN_MODULUS + 1 - number % _IBAN_MODULUS:02}"


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> Kind | None:
    words = " ".join(names.words_of(name))
    if names.is_secret(name) or words.endswith(" pw") or words == "pw":
        return "password" if _NAMED["password"].search(words) and "token" not in words else "secret"
    return next((kind for kind, own in _NAMED.items() if kind != "password" and own.search(words)), None)

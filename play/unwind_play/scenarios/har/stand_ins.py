"""Made-up values that are as valid, or as invalid, as those that they replace.

A stand-in is made from a running number and a value's shape, so the value cannot be worked out from it.
"""

import random
import re
import string
from dataclasses import dataclass, field

from unwind_play.parity.patterns import DATE, UUID
from unwind_play.scenarios.har.kinds import Kind, iban_check, is_valid, luhn_digit
from unwind_play.scenarios.variables import UNIQUE, UNIQUE_NUMBER, escaped, reference

_UNIQUE = reference(UNIQUE)
_UNIQUE_LENGTH = 10
_SHORTEST_PASSWORD = 8
_LONGEST_SECRET = 64
_LONGEST_TEXT = 20_000
_FILLER = " made up words"


@dataclass
class StandIns:
    """The same value always gets the same one. They are in a scenario's spelling, and may have variables."""

    _made: dict[str, str] = field(default_factory=dict)

    def has(self, text: str) -> bool:
        return text in self._made

    def assign(self, text: str, written: str) -> None:
        self._made.setdefault(text, written)

    def of(self, text: str, kind: Kind) -> str:
        if kind == "email" and text.lower() in self._made:
            return self._made[text.lower()]
        if text not in self._made:
            if kind == "name" and len(text.split()) > 1:
                return " ".join(self.of(one, kind) for one in text.split())
            self._made[text] = _made_up(text, kind, len(self._made) + 1)
        return self._made[text]

    def new_uuid(self, text: str) -> None:
        """For one that the client chose, which a service takes only once."""
        self.assign(text, f"{len(self._made):08}-0000-4000-8000-{reference(UNIQUE_NUMBER)}000")


def _made_up(text: str, kind: Kind, number: int) -> str:
    match kind if is_valid(kind, text) else None:
        case "email" if "." in text.rpartition("@")[2]:
            return f"user{number}-{_UNIQUE}@example.com"
        case "handle" if len(text) > 2:
            return f"u{number}{_UNIQUE}"
        case "password" if len(text) >= _SHORTEST_PASSWORD:
            return f"Pw{number}-{_UNIQUE}!"
        case "name":
            return "Name" + "".join(string.ascii_lowercase[int(one)] for one in str(number))
        case "phone" if text.startswith("+") or len(re.sub(r"\D", "", text)) == len("2025550100"):
            # North America keeps 555-0100 to 555-0199 for fiction.
            return f"{'+1' * text.startswith('+')}20255501{number % 100:02}"
        case "card":
            return (digits := f"400000{number:09}") + luhn_digit(digits)
        case "iban":
            return f"DE{iban_check('DE', account := f'{number:018}')}{account}"
        case "ip":
            return f"2001:db8::{number:x}" if ":" in text else f"192.0.2.{number % 254 + 1}"
        case "birth" if re.match(DATE, text):
            return f"1980-01-{number % 28 + 1:02}" + re.sub(r"\d", "0", escaped(text[len("1980-01-01") :]))
        case "birth" if re.fullmatch(r"\d\d?\W\d\d?\W\d{4}|\d{4}", text):
            return re.sub(r"\d+", lambda one: "1980" if len(one[0]) > 2 else "01", text)
        case "street":
            return f"{number} Example Street"
        case "prose":
            return _prose(number, min(len(text), _LONGEST_TEXT))
        case "secret" if not re.fullmatch(rf"{UUID}|[0-9a-fA-F]{{1,{_LONGEST_SECRET}}}", text):
            return f"made-up-{number}".ljust(min(len(text), _LONGEST_SECRET), "x")
    return f"{number:08}-0000-4000-8000-{0:012}" if re.fullmatch(UUID, text) else _masked(text, number)


def _prose(number: int, length: int) -> str:
    """A title may have to be unique, and any text may have limits to its length."""
    start = f"Text{number}"
    room = length - len(start) - 1 - _UNIQUE_LENGTH
    return f"{start} {_UNIQUE}{(_FILLER * room)[:room].rstrip()}" if room >= 0 else start.ljust(length, "x")


def _masked(text: str, number: int) -> str:
    chance, is_hex = random.Random(number), bool(re.fullmatch(r"[0-9a-fA-F]+", text))

    def other(found: re.Match[str]) -> str:
        if found[0].isdecimal():
            # Small digits keep a latitude, a month and a short number within their ranges.
            return chance.choice("1234")
        letter = chance.choice("abcdef" if is_hex else string.ascii_lowercase)
        return letter.upper() if found[0].isupper() else letter

    tries = (re.sub(r"[^ -/:-@\[-`{-~]", other, text) for _ in range(100))
    return escaped(next((one for one in tries if one != text), text))

"""Word a test's values as a scenario's: with variables for what only a run can tell, and for credentials."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from unwind_play.mining.answers import Answer
from unwind_play.mining.record import Request
from unwind_play.mining.values import HOLE, UNDEFINED, Fresh, Outside, Setting, Unknown, Value, is_scalar
from unwind_play.parity.patterns import MATCHERS
from unwind_play.parity.secrets import looks_secret
from unwind_play.scenarios import variables
from unwind_play.scenarios.names import is_secret, words_of
from unwind_play.scenarios.places import keys_of, spelled
from unwind_play.scenarios.variables import escaped, reference


class UnknownError(Exception):
    """The message names the value."""


@dataclass
class Vault:
    """Names a variable of the environment for each credential in the tests. `places` has its first test."""

    keeps_passwords: bool
    names: dict[str, str] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)

    def hides(self, key: str, text: str) -> bool:
        return bool(text.strip()) and (looks_secret(text) or (is_secret(key) and not self.keeps_passwords))

    def variable(self, key: str, text: str, origin: str) -> str:
        stem = "_".join(
            ("test", *(words_of(key) if is_secret(key) and key.isascii() else ["secret"]))
        ).upper()
        name = self.names.setdefault(text, free_name(stem, self.places, "_"))
        self.places.setdefault(name, origin)
        return reference(variables.ENVIRONMENT + name)


@dataclass
class Wording:
    """It lives for one scenario. `captures` has the requests that were made so far."""

    symbols: list[Value]
    vault: Vault
    origin: str
    captures: dict[Request, dict[str, str]] = field(default_factory=dict)
    # The variables that stand for values which are not known, by what the test calls those.
    lacking: dict[str, str] = field(default_factory=dict)
    _fresh: list[Fresh] = field(default_factory=list)
    _hidden: set[str] = field(default_factory=set)

    def sent(self, value: Value, key: str = "") -> Any:
        """It raises UnknownError where not even the keys are known."""
        if isinstance(value, dict):
            kept = {name: one for name, one in value.items() if one is not UNDEFINED}
            if any("\0" in str(name) for name in kept):
                raise UnknownError("some of its keys")
            # Credentials come first, so that a field which repeats one is hidden too.
            worded = {one: self.sent(kept[one], str(one)) for one in sorted(kept, key=_is_plain)}
            return {escaped(str(name)): worded[name] for name in kept}
        if isinstance(value, list):
            return [self.sent(one, key) for one in value]
        if isinstance(value, str):
            parts = enumerate(HOLE.split(value))
            return "".join(
                self._sent_symbol(self.symbols[int(one)], key, is_alone=False)
                if at % 2
                else self.literal(one, key)
                for at, one in parts
            )
        if is_scalar(value) and not (isinstance(value, float) and not math.isfinite(value)):
            return value
        return self._sent_symbol(value, key, is_alone=True)

    def literal(self, text: str, key: str) -> str:
        if text in self._hidden or self.vault.hides(key, text):
            self._hidden.add(text)
            return self.vault.variable(key, text, self.origin)
        return escaped(text)

    def is_hidden(self, text: str) -> bool:
        return text in self._hidden

    def variable(self, symbol: Value, *, is_alone: bool) -> str | None:
        if isinstance(symbol, Setting) and re.fullmatch(r"\w+", symbol.name):
            return reference(variables.ENVIRONMENT + symbol.name)
        if isinstance(symbol, Fresh) and not (symbol.kind == "digits" and is_alone):
            return self._unique(symbol)
        if not (isinstance(symbol, Answer) and symbol.request in self.captures):
            return None
        sources = {"json": spelled(symbol.place), "text": "text"}
        source = (
            f"header.{symbol.place[0]}"
            if symbol.part == "header" and symbol.place
            else sources.get(symbol.part)
        )
        if source is None:
            return None
        own = self.captures[symbol.request]
        stem = _identifier("".join(keys_of(symbol.place)[-1:]) or "body")
        name = next((name for name, one in own.items() if one == source), None) or self._free(stem)
        own[name] = source
        return reference(name)

    def _sent_symbol(self, symbol: Value, key: str, *, is_alone: bool) -> str:
        if known := self.variable(symbol, is_alone=is_alone):
            return known
        what = symbol.dotted.removeprefix("self.") if isinstance(symbol, Outside) else ""
        what = what or (symbol.what if isinstance(symbol, Unknown) else "a computed value")
        label = f"{what}#{id(symbol)}" if not isinstance(symbol, Outside) else _identity(symbol)
        if label not in self.lacking:
            self.lacking[label] = self._free(_identifier(key or (what if " " not in what else "value")))
        return reference(self.lacking[label])

    def _free(self, stem: str) -> str:
        captured = [name for one in self.captures.values() for name in one]
        return free_name(
            stem, {*captured, *self.lacking.values(), *variables.BUILT_IN, *MATCHERS, "auth"}, ""
        )

    def _unique(self, symbol: Fresh) -> str:
        if symbol not in self._fresh:
            self._fresh.append(symbol)
        count = [one for one in self._fresh if one.kind == symbol.kind].index(symbol)
        if symbol.kind == "uuid":
            later = f"00000000-0000-4000-8000-{count:03}{reference(variables.UNIQUE_NUMBER)}"
            return later if count else reference(variables.UNIQUE_UUID)
        name = variables.UNIQUE if symbol.kind == "letters" else variables.UNIQUE_NUMBER
        return f"{reference(name)}{count or ''}"


def free_name(stem: str, taken: Any, joint: str) -> str:
    names = (f"{stem}{joint}{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    return next(one for one in names if one not in taken)


def _identifier(text: str) -> str:
    first, *rest = words_of(text)[-3:] or ("value",)
    return first + "".join(map(str.capitalize, rest))


def _identity(value: Outside) -> str:
    """Two readings of one object's member are the same value."""
    return " ".join(f"{one.name}#{id(one.given)}" for one in value.links)


def _is_plain(key: Value) -> bool:
    return not is_secret(str(key))

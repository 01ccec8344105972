"""Turn success criteria into a step's `then`, and back."""

import json
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from unwind_model.scenarios import Then
from unwind_play.parity.patterns import ANY, IGNORED, MATCHERS, is_operator
from unwind_play.scenarios.arazzo.document import Criterion, Json, UntranslatableError, keys_in, pointer_of
from unwind_play.scenarios.places import Place, place_of, spelled
from unwind_play.scenarios.variables import DOLLAR, PLACEHOLDER, escaped, filled, names_in, whole_name

_CODES = frozenset(range(100, 600))
_STRING = r"'(?:[^']|'')*'"
_TOKEN = re.compile(rf'{_STRING}|"[^"]*"|&&|\|\||[<>=!]=|[<>()!]|[^\s<>=!&|()]+|\S')
_COMPARISONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_BODY, _HEADER = "$response.body", "$response.header."
# The specification's own examples mean the body itself by `@`.
_FILTER = re.compile(r"\$\[\?(.{1,2000})\]")
_LONGEST = 2000


def place_after(rest: str) -> Place:
    """Read the end of an expression, such as `#/items/0` or `.items[0]`. It raises ValueError."""
    if rest.startswith("#"):
        return tuple(int(one) if re.fullmatch(r"[0-9]{1,9}", one) else one for one in keys_in(rest))
    return place_of(f"${rest}")


@dataclass
class Expectations:
    """`value` reads a runtime expression. `present` has the sources that must give something but null."""

    value: Callable[[str], Any]
    present: list[str] = field(default_factory=list)
    _then: Json = field(default_factory=dict)
    _codes: frozenset[int] = _CODES

    @property
    def then(self) -> Json:
        classes = [one for one in (2, 3, 4, 5) if self._codes >= set(range(one * 100, one * 100 + 100))]
        status = [
            *(f"{one}XX" for one in classes),
            *sorted(n for n in self._codes if n // 100 not in classes),
        ]
        return ({} if self._codes == _CODES else {"status": status if status[1:] else status[0]}) | self._then

    def add(self, criterion: Criterion) -> None:
        try:
            self._add(criterion)
        except (ValueError, re.error, RecursionError, OverflowError) as error:
            raise UntranslatableError(f"no pattern says `{criterion.condition.strip()}`") from error

    def _add(self, criterion: Criterion) -> None:
        kind = criterion.type if isinstance(criterion.type, str) else criterion.type.get("type")
        text = criterion.condition.strip()
        if kind == "regex" and criterion.context == "$statusCode":
            self._narrow(frozenset(one for one in _CODES if re.search(text, str(one))))
        elif kind == "jsonpath" and criterion.context == _BODY and (found := _FILTER.fullmatch(text)):
            tokens = [re.sub(r"^@", _BODY, one) for one in _TOKEN.findall(found[1])]
            for part in _split(tokens, "&&"):
                self._hold(part)
        elif kind == "jsonpath" and criterion.context == _BODY and text.startswith("$"):
            self._expect(place_of(text), ANY)
        elif kind == "simple" and len(text) < _LONGEST:
            for part in _split(_TOKEN.findall(text), "&&"):
                self._hold(part)
        else:
            raise ValueError

    def _narrow(self, codes: frozenset[int]) -> None:
        if not self._codes & codes:
            raise ValueError
        self._codes &= codes

    def _hold(self, tokens: list[str]) -> None:
        match tokens:
            case _ if "$statusCode" in tokens:
                self._narrow(_statuses(tokens))
            case [left, "!=", "null"] if left.startswith(_HEADER):
                self._then.setdefault("headers", {}).setdefault(left.removeprefix(_HEADER), ANY)
            case [left, "!=", "null"] if left.startswith(_BODY):
                self.present.append(spelled(place_after(left.removeprefix(_BODY))))
            case [left, "==", right] if left.startswith(_HEADER) and right != "null":
                self._then.setdefault("headers", {})[left.removeprefix(_HEADER)] = self._literal(right)
            case [left, "==", right] if left.startswith(_BODY):
                self._expect(place_after(left.removeprefix(_BODY)), self._literal(right))
            case [left, "==", right] if right.startswith((_BODY, _HEADER)):
                self._hold([right, "==", left])
            case _:
                raise ValueError

    def _literal(self, token: str) -> Any:
        if re.fullmatch(rf'{_STRING}|"[^"]*"', token):
            return escaped(token[1:-1].replace("''", "'"))
        return self.value(token) if token.startswith("$") else json.loads(token)

    def _expect(self, place: Place, pattern: Any) -> None:
        """A pattern cannot speak of one item of a list alone."""
        holder, keys = self._then, ["json", *place]
        if not all(isinstance(one, str) for one in keys):
            raise ValueError
        for key in keys[:-1]:
            if not isinstance(holder := holder.setdefault(str(key), {}), dict):
                raise ValueError
        if holder.setdefault(str(keys[-1]), pattern) != pattern:
            raise ValueError


def _split(tokens: list[str], joint: str) -> list[list[str]]:
    """An `||` binds less tightly, so there is nothing to split at an `&&` beside one."""
    depths = [0]
    for token in tokens:
        depths.append(depths[-1] + (token == "(") - (token == ")"))
    if tokens[:1] == ["("] and all(depths[1:-1]) and not depths[-1]:
        return _split(tokens[1:-1], joint)
    outer = {at: one for at, one in enumerate(tokens) if not depths[at]}
    cuts = [at for at, one in outer.items() if one == joint]
    if not cuts or (joint == "&&" and "||" in outer.values()):
        return [tokens]
    return [*_split(tokens[: cuts[0]], joint), *_split(tokens[cuts[0] + 1 :], joint)]


def _statuses(tokens: list[str]) -> frozenset[int]:
    if len(parts := _split(tokens, "||")) > 1:
        return frozenset[int]().union(*map(_statuses, parts))
    if len(parts := _split(tokens, "&&")) > 1:
        return _CODES.intersection(*map(_statuses, parts))
    match parts[0]:
        case ["!", "(", *_]:
            return _CODES - _statuses(parts[0][1:])
        case ["$statusCode", sign, code] if sign in _COMPARISONS:
            return frozenset(one for one in _CODES if _COMPARISONS[sign](one, int(code.strip("'"))))
        case [code, "==", "$statusCode"]:
            return _statuses(["$statusCode", "==", code])
    raise ValueError


def conditions_of(then: Then, expression: Callable[[str], str], lost: set[str]) -> Iterator[str]:
    """`expression` gives a variable's. What no condition says is added to `lost`."""

    def of(subject: str, pattern: Any) -> Iterator[str]:
        name = whole_name(pattern)
        if is_operator(pattern) or pattern in ([], {}) or re.search(r"[\s<>=!&|()']", subject):
            lost.add("patterns")
        elif isinstance(pattern, dict | list):
            lost.update(["patterns"] * isinstance(pattern, list))
            for key, part in pattern.items() if isinstance(pattern, dict) else enumerate(pattern):
                start = f"{subject}#" if subject == _BODY else subject
                yield from of(start + pointer_of((key,)), {} if PLACEHOLDER.search(str(key)) else part)
        elif name in MATCHERS:
            lost.update(["patterns"] * (pattern != IGNORED))
            yield from [f"{subject} != null"] * str(name).startswith("any.")
        elif name:
            yield f"{subject} == {expression(name)}"
        elif any(names_in(pattern)):
            lost.add("patterns")
        elif isinstance(pattern, str):
            yield "{} == '{}'".format(subject, filled(pattern, {DOLLAR: DOLLAR}).replace("'", "''"))
        else:
            yield f"{subject} == {json.dumps(pattern)}"

    for name, pattern in then.headers.items():
        # A scenario's media type also matches with parameters after it.
        yield from of(_HEADER + name, {} if name.lower() == "content-type" else pattern)
    if then.has_json:
        yield from of(_BODY, then.body)
    lost.update(["patterns"] * (then.exact or then.text is not None), ["the database"] * bool(then.db))


def status_criteria(then: Then) -> list[Json]:
    """Runners agree on regular expressions more than on conditions in brackets."""
    codes = "|".join(str(one).replace("X", "[0-9]") for one in then.status)
    if codes.isdecimal():
        return [{"condition": f"$statusCode == {codes}"}]
    return [{"context": "$statusCode", "condition": f"^({codes})$", "type": "regex"}] if codes else []

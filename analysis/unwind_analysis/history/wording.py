"""Word a difference from an old Spec as a change, such as "`total` was removed from the body of POST /a"."""

import json
import re
from typing import Any, NamedTuple

from unwind_analysis.drift.differences import Difference
from unwind_analysis.facts import Route
from unwind_analysis.saved_drift.addresses import Listed
from unwind_analysis.saved_drift.sides import Sides
from unwind_analysis.shapes import schemas
from unwind_model.spec import SCHEMA_PREFIX

_PART = re.compile(r"(body|security|response \w+|query|header|cookie|path)\.?(.*)", re.DOTALL)
_PARAMETERS = ("query", "header", "cookie", "path")


class Literally(NamedTuple):
    """Text from the project, which no format may take for its own. A name is quoted even in plain text."""

    text: str
    is_name: bool = False


Sentence = tuple[str | Literally, ...]


class _Subject(NamedTuple):
    """`name` is the way to a field from `part` of `route`, or from the named schema `owner`."""

    route: Route
    part: str | None
    owner: str | None
    name: str


def describe(difference: Difference, sides: Sides, pairs: list[tuple[Listed, Route]]) -> Sentence:
    code, subject = difference.diagnostic.code, _subject(difference, sides, pairs)
    promised, actual = Literally(difference.promised or ""), Literally(difference.actual or "")
    others = len({route.title for route in difference.routes}) - 1
    endpoints: Sentence = (Literally(subject.route.title), f" and {others} more" * bool(others))
    kind, _, noun = code.partition("-")
    if code == "security-mismatch":
        return ("Access to ", *endpoints, " changed from “", promised, "” to “", actual, "”")
    if code == "status-mismatch":
        return ("The status of ", *endpoints, " changed from ", promised, " to ", actual)
    if code == "renamed-field":
        new = _name(actual.text.removeprefix("field "))
        return (_name(subject.name), " was renamed to ", new, " in ", *_holder(subject, endpoints))
    if kind in ("missing", "undocumented"):
        verb = " was removed from " if kind == "missing" else " was added to "
        is_required = kind != "missing" and bool(difference.diagnostic.breaks)
        if noun == "status":
            return (f"The {_part(subject)}", verb, *endpoints)
        if noun == "body":
            return (
                f"{'A required' if is_required else 'The' if kind == 'missing' else 'A'} body",
                verb,
                *endpoints,
            )
        if noun == "parameter":
            return (
                f"The {'required ' * is_required}{subject.part} parameter ",
                _name(subject.name),
                verb,
                *endpoints,
            )
        return ("The required field " * is_required, _name(subject.name), verb, *_holder(subject, endpoints))
    changed: Sentence = (" changed from ", promised, " to ", actual)
    if code == "enum-mismatch" and "any value" not in (promised.text, actual.text):
        changed = _of_values(promised.text, actual.text)
    if subject.part in _PARAMETERS and not subject.owner:
        return (f"The {subject.part} parameter ", _name(subject.name), " of ", *endpoints, *changed)
    if subject.name:
        return (_name(subject.name), *changed, " in ", *_holder(subject, endpoints))
    if subject.owner:
        return (_name(subject.owner), *changed, " in ", *_holder(subject._replace(owner=None), endpoints))
    return (f"The {_part(subject)} of ", *endpoints, *changed)


def describe_storage(difference: Difference) -> Sentence:
    kind, _, noun = difference.diagnostic.code.partition("-")
    name = _name(difference.diagnostic.subject)
    if noun == "mismatch":
        return (
            name,
            " was ",
            Literally(str(difference.promised)),
            ", and is now ",
            Literally(str(difference.actual)),
        )
    return (f"The {noun} ", name, " was removed" if kind == "missing" else " was added")


def _subject(difference: Difference, sides: Sides, pairs: list[tuple[Listed, Route]]) -> _Subject:
    subject = difference.diagnostic.subject
    for route in difference.routes:
        if subject.startswith(f"{route.title} ") and (
            found := _PART.fullmatch(subject, len(route.title) + 1)
        ):
            return _Subject(route, found[1], None, found[2].removeprefix("[]."))
    route = min(difference.routes, key=lambda one: (one.path, one.method))
    saved = sides.saved.spec
    owners = (name for name in saved.schemas if f"{subject}.".startswith((f"{name}.", f"{name}[]")))
    owner = max(owners, key=len, default=subject.partition(".")[0])
    name = subject[len(owner) :].removeprefix("[]").removeprefix(".")
    old = next(one.endpoint for one, new in pairs if new is route)
    parts: list[tuple[str, Any]] = [(one.location, one.json_schema) for one in old.parameters]
    parts += [("body", old.request), *((f"response {status}", one) for status, one in old.responses.items())]
    leading = [part for part, schema in parts if owner in _named_in(schema, saved.schemas)]
    # The Spec tells the two sides of one class apart with this suffix.
    declared = base if (base := owner.removesuffix("Input")) in saved.schemas else owner
    return _Subject(route, leading[0] if len(leading) == 1 else None, declared, name)


def _named_in(schema: Any, named: dict[str, Any]) -> set[str]:
    """Return the names of the saved schemas that one leads to."""
    pending, found = [schema or {}], set()
    for one in pending:
        pending += schemas.parts_of(one)
        if (name := one.get("$ref", "").removeprefix(SCHEMA_PREFIX)) in named and name not in found:
            found.add(name)
            pending.append(named[name])
    return found


def _of_values(promised: str, actual: str) -> Sentence:
    """Both are lists of JSON values. They can be long, so only what differs is told."""
    before, after = (
        [json.dumps(one, ensure_ascii=False) for one in json.loads(f"[{side}]")]
        for side in (promised, actual)
    )
    lost, gained = (
        ", ".join(one for one in own if one not in other) for own, other in ((before, after), (after, before))
    )
    words: Sentence = (" lost ", Literally(lost), " and" * bool(gained)) if lost else ()
    return (*words, " gained ", Literally(gained)) if gained else words


def _holder(subject: _Subject, endpoints: Sentence) -> Sentence:
    place = (f"the {_part(subject)} of " if subject.part else "", *endpoints)
    return (_name(subject.owner), " (", *place, ")") if subject.owner else place


def _part(subject: _Subject) -> str:
    return " ".join(reversed((subject.part or "").split()))


def _name(text: str) -> Literally:
    return Literally(text, is_name=True)

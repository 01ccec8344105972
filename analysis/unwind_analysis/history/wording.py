"""Word a difference from an old Spec as a change, such as "`total` was removed from the body of POST /a"."""

import re
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import Difference
from unwind_analysis.facts import Route
from unwind_analysis.shapes import schemas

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


def describe(difference: Difference, catalog: Catalog) -> Sentence:
    if not difference.routes:
        return _of_storage(difference)
    code, subject = difference.diagnostic.code, _subject(difference, catalog)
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
    changed = (" changed from ", promised, " to ", actual)
    if subject.part in _PARAMETERS and not subject.owner:
        return (f"The {subject.part} parameter ", _name(subject.name), " of ", *endpoints, *changed)
    if subject.name:
        return (_name(subject.name), *changed, " in ", *_holder(subject, endpoints))
    if subject.owner:
        return (_name(subject.owner), *changed, " in ", *_holder(subject._replace(owner=None), endpoints))
    return (f"The {_part(subject)} of ", *endpoints, *changed)


def _of_storage(difference: Difference) -> Sentence:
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


def _subject(difference: Difference, catalog: Catalog) -> _Subject:
    subject = difference.diagnostic.subject
    for route in difference.routes:
        if subject.startswith(f"{route.title} ") and (
            found := _PART.fullmatch(subject, len(route.title) + 1)
        ):
            return _Subject(route, found[1], None, found[2].removeprefix("[]."))
    route = min(difference.routes, key=lambda one: (one.path, one.method))
    contract = catalog.contract(route)
    parts: list[tuple[str, schemas.Schema]] = [(one.location, one.schema) for one in contract.parameters]
    parts += [("body", contract.body.schema)] if contract.body else []
    parts += [(f"response {one.status}", one.schema) for one in contract.responses]
    for part, schema in parts:
        for name in (one["$ref"].name for one in schemas.walk([schema]) if "$ref" in one):
            if f"{subject}.".startswith(f"{name}."):
                return _Subject(route, part, name, subject[len(name) + 1 :])
    owner, _, name = subject.partition(".")
    return _Subject(route, None, owner, name)


def _holder(subject: _Subject, endpoints: Sentence) -> Sentence:
    place = (f"the {_part(subject)} of " if subject.part else "", *endpoints)
    return (_name(subject.owner), " (", *place, ")") if subject.owner else place


def _part(subject: _Subject) -> str:
    return " ".join(reversed((subject.part or "").split()))


def _name(text: str) -> Literally:
    return Literally(text, is_name=True)

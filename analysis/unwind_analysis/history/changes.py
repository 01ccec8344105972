"""Turn the differences from an old Spec into a list of changes, the breaking ones first."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from unwind_analysis.drift.differences import LIKELY, SURE, Difference
from unwind_analysis.drift.tree import Node
from unwind_analysis.facts import Routing
from unwind_analysis.history.wording import Literally, Sentence, describe, describe_storage
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.saved_drift.addresses import Addresses, Listed, cause_of, pair_endpoints
from unwind_analysis.saved_drift.contracts import compare_contracts
from unwind_analysis.saved_drift.entities import compare_entities
from unwind_analysis.saved_drift.sides import Sides
from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_analysis.text import Span

Impact = Literal["breaking", "possibly-breaking", "compatible", "storage"]
IMPACTS: tuple[Impact, ...] = ("breaking", "possibly-breaking", "compatible", "storage")


class Place(NamedTuple):
    """What is gone has its place in the revision, and then `is_old`."""

    path: str
    line: int
    is_old: bool = False


class Change(NamedTuple):
    """`code` is that of the finding which a Spec saved at the revision would give."""

    impact: Impact
    code: str
    subject: str
    sentence: Sentence
    place: Place
    confidence: float
    endpoints: tuple[str, ...]


def list_changes(sides: Sides, before: Routing) -> list[Change]:
    addresses = pair_endpoints(sides)
    changes = list(_of_addresses(sides, addresses, before))
    for found in filter(None, compare_contracts(sides, addresses.pairs)):
        impact = _impact(bool(found.diagnostic.breaks), found.confidence)
        changes.append(_of_difference(sides, found, impact, describe(found, sides, addresses.pairs)))
    changes += (
        _of_difference(sides, one, "storage", describe_storage(one)) for one in compare_entities(sides)
    )
    return sorted(changes, key=lambda one: (IMPACTS.index(one.impact), one.place, one.subject, one.code))


def _impact(breaks: bool, confidence: float) -> Impact:
    return "compatible" if not breaks else "breaking" if confidence >= SURE else "possibly-breaking"


def _of_addresses(sides: Sides, addresses: Addresses, routing: Routing) -> Iterator[Change]:
    has_services = max(len(sides.saved.spec.services), len(sides.catalog.analysis.routing.services)) > 1

    def named(title: str, service: str | None) -> Sentence:
        return (Literally(title), *((" of ", Literally(service)) if has_services and service else ()))

    def removal(old: Listed, told: str, confidence: float) -> Change:
        source = old.endpoint.provenance[0]
        place = Place(source.file or "", source.line or 1, is_old=True)
        sentence = (*named(old.title, old.endpoint.service), told)
        return Change(
            _impact(True, confidence),
            "missing-endpoint",
            old.title,
            sentence,
            place,
            confidence,
            (old.title,),
        )

    yield from (removal(old, " was removed", old.endpoint.confidence) for old in addresses.gone)
    for old in addresses.unsure:
        yield removal(old, " is no longer found, though code that was not resolved may serve it", LIKELY)
    for move in addresses.moves:
        before, after, count = Literally(move.before), Literally(move.after), move.size
        yield Change(
            _impact(True, move.confidence),
            "missing-endpoint",
            move.before,
            (f"{count} endpoints moved from ", before, " to ", after)
            if count > 1
            else (before, " became ", after),
            _place(sides, cause_of(sides.catalog.analysis, move)),
            move.confidence,
            tuple(old.title for old, _ in move.pairs),
        )
    for route in addresses.added:
        was_hidden = any(
            method in (ANY, route.method) and templates.matches(template, route.path)
            for surface in routing.surfaces
            for method, template in surface.covers
        )
        told = " was added" + ", unless code that was not resolved served it" * was_hidden
        sentence = (*named(route.title, route.service), told)
        place = _place(sides, route.registration.focus)
        yield Change(
            "compatible",
            "undocumented-endpoint",
            route.title,
            sentence,
            place,
            route.confidence,
            (route.title,),
        )


def _of_difference(sides: Sides, difference: Difference, impact: Impact, sentence: Sentence) -> Change:
    diagnostic = difference.diagnostic
    spans = [diagnostic.span, *(one.span for one in diagnostic.related)]
    now = next((_place(sides, one) for one in spans if one.path != sides.saved.path), None)
    was = next(
        (_old_place(sides.saved.tree.root, one.start) for one in spans if one.path == sides.saved.path), None
    )
    place = (was or now) if diagnostic.code.startswith("missing-") else (now or was)
    return Change(
        impact,
        diagnostic.code,
        diagnostic.subject,
        sentence,
        place or Place(".", 1),
        difference.confidence,
        tuple(dict.fromkeys(route.title for route in difference.routes)),
    )


def _place(sides: Sides, span: Span) -> Place:
    return Place(span.path, sides.catalog.analysis.line(span))


def _old_place(root: Node, offset: int) -> Place | None:
    """Return the source line of the innermost part of the old Spec that is around an offset and has one."""
    place, keys = None, [""]
    node: Node | None = root
    owner = root
    while node is not None:
        details = owner.get("responseDetails") if keys[-2:-1] == ["responses"] else None
        place = _source(node) or _source(details and details.get(keys[-1])) or place
        owner = node if node.get("responses") else owner
        inner = [(name, key.start, value) for name, (key, value) in node.pairs().items()]
        inner += (("", one.start, one) for one in node.items)
        name, node = next(
            ((name, one) for name, start, one in inner if start <= offset < one.end), ("", None)
        )
        keys.append(name)
    return place


def _source(node: Node | None) -> Place | None:
    listed = node and node.get("provenance")
    mark = node and (node.get(EVIDENCE) or (listed.items[0] if listed and listed.items else None))
    file, line = (mark.text_at("file"), mark.text_at("line")) if mark else (None, None)
    return Place(file, int(line), is_old=True) if file and line else None

"""Fix a saved contract. Schemas change as in any document; the parts around them have the Spec's form."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from unwind_analysis.drift.differences import Difference, Fix
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.writing import Json, Writing, mapping_at
from unwind_analysis.facts import Route
from unwind_analysis.saved.reading import Pointer
from unwind_analysis.saved_drift.addresses import Listed
from unwind_analysis.saved_drift.causes import REFUSALS
from unwind_analysis.saved_drift.keeping import sparing
from unwind_analysis.saved_drift.shelving import shelve
from unwind_analysis.saved_drift.sides import Sides, stored
from unwind_model.spec import Endpoint

# It is given the saved endpoint, and a way to get a key of the code's own.
Change = Callable[[Json, Callable[[str], Any]], None]


class Mender:
    def __init__(self, sides: Sides, pairs: list[tuple[Listed, Route]]) -> None:
        self._sides = sides
        self._places = {id(route): old.place for old, route in pairs}
        self.writing = Writing(sides.written(()), "3.1", self._store)

    def with_fix(self, difference: Difference) -> Difference:
        fix = self._own_fix(difference) or difference.fix
        return replace(difference, fix=fix and sparing(self._sides, fix, self._owners(difference)))

    def _store(self, drafts: Drafts, schema: Json) -> Any:
        return shelve(self._sides, drafts, self._sides.storer.schema(schema))

    def _own_fix(self, difference: Difference) -> Fix | None:
        diagnostic, routes = difference.diagnostic, difference.routes
        titles = (one.title for one in routes if diagnostic.subject.startswith(f"{one.title} "))
        part = diagnostic.subject.removeprefix(f"{max(titles, key=len, default='')} ")
        status = part.removeprefix("response ")
        changes: dict[str, Change] = {
            "undocumented-parameter": _adding_parameter(part),
            "undocumented-body": _copying("request", "requestDetails"),
            "missing-body": _copying("request", "requestDetails"),
            "undocumented-status": _copying_status(status),
            "missing-status": _copying_status(status),
            "status-mismatch": _renaming_status(status, str(difference.actual)),
            "security-mismatch": _restating_access,
        }
        change = changes.get(diagnostic.code)

        def apply(drafts: Drafts) -> None:
            for route in routes:
                self._change(drafts, route, changes[diagnostic.code])

        return Fix(f"Update {diagnostic.subject} in {self._sides.saved.path}", apply) if change else None

    def _change(self, drafts: Drafts, route: Route, change: Change) -> None:
        sides = self._sides
        fields = sides.storer.endpoint_fields(sides.catalog.contract(route))
        fresh = stored(Endpoint(id="", method=route.method, path=route.path, **fields))
        entry = sides.draft(drafts, ("endpoints", self._places[id(route)]))
        change(entry, lambda key: shelve(sides, drafts, fresh.get(key)))

    def _owners(self, difference: Difference) -> list[Pointer]:
        sides, diagnostic = self._sides, difference.diagnostic
        spans = [
            one
            for one in (diagnostic.span, *(r.span for r in diagnostic.related))
            if one.path == sides.saved.path
        ]
        shelf = self.writing.root.get("schemas")
        named = [
            ("schemas", name)
            for name, (tree, node, _) in (shelf.pairs().items() if shelf else ())
            if any(tree.offset(node.start) <= span.start < tree.offset(node.end) for span in spans)
        ]
        return [*(("endpoints", self._places[id(route)]) for route in difference.routes), *named]


def _copying(*keys: str) -> Change:
    def change(entry: Json, fresh: Callable[[str], Any]) -> None:
        for key in keys:
            if (value := fresh(key)) is None:
                entry.pop(key, None)
            else:
                entry[key] = value

    return change


def _restating_access(entry: Json, fresh: Callable[[str], Any]) -> None:
    for change in (_copying("auth", "guards"), *map(_copying_status, REFUSALS)):
        change(entry, fresh)


def _adding_parameter(part: str) -> Change:
    def change(entry: Json, fresh: Callable[[str], Any]) -> None:
        listed = entry["parameters"] = entry.get("parameters") or []
        for place, one in enumerate(fresh("parameters")):
            if f"{one['in']}.{one['name']}" == part:
                listed.insert(place, one)

    return change


def _copying_status(status: str) -> Change:
    def change(entry: Json, fresh: Callable[[str], Any]) -> None:
        for key in filter(entry.get, ("responses", "responseDetails")):
            if status in (own := fresh(key)):
                _put_in_order(entry[key], status, own[status])
            else:
                entry[key].pop(status, None)

    return change


def _renaming_status(before: str, after: str) -> Change:
    def change(entry: Json, _: Callable[[str], Any]) -> None:
        for key in ("responses", "responseDetails"):
            if before in (entry.get(key) or ()):
                _put_in_order(mapping_at(entry, key), after, entry[key].pop(before))

    return change


def _put_in_order(by_status: Json, status: str, value: Any) -> None:
    later = {key: by_status.pop(key) for key in list(by_status) if key > status}
    by_status.update({status: value}, **later)

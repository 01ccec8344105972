"""Tell quickly that a contract is just as it was saved, as nearly all are, apart from its evidence."""

from typing import Any
from weakref import WeakKeyDictionary

from unwind_analysis.saved.reading import Saved
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.schemas import EVIDENCE, FROM_CODE, Definition, Schema
from unwind_model.spec import SCHEMA_PREFIX

# A contract outlives the edits that do not touch it, and so does this verdict on it.
_ALIKE: WeakKeyDictionary[Saved, dict[int, Contract]] = WeakKeyDictionary()


class Likeness:
    def __init__(self, saved: Saved) -> None:
        self._spec = saved.spec
        self._alike = _ALIKE.setdefault(saved, {})
        self._same_schemas: set[tuple[Definition, str]] = set()

    def holds(self, place: int, contract: Contract) -> bool:
        if self._alike.get(place) is not contract:
            if not self._is_alike(*self._outlines(place, contract)):
                return False
            self._alike[place] = contract
        return True

    def _outlines(self, place: int, contract: Contract) -> tuple[list[Any], list[Any]]:
        old, body = self._spec.endpoints[place], contract.body
        details = old.request_details
        actual = [
            [[one.name, one.location, one.is_required, one.schema] for one in contract.parameters],
            [body.schema, body.media_type, body.is_required] if body else [None] * 3,
            {one.status: one.schema for one in contract.responses},
            contract.auth,
            [
                [one.level, [list(s[:3]) for s in one.schemes], one.scopes, one.roles]
                for one in contract.guards
            ],
        ]
        promised = [
            [[one.name, one.location, one.required, one.json_schema] for one in old.parameters],
            [old.request, details and details.media_type, details and details.required],
            old.responses,
            old.auth,
            [
                [g.auth, [[s.type, s.location, s.name] for s in g.schemes], g.scopes, g.roles]
                for g in old.guards
            ],
        ]
        return actual, promised

    def _is_alike(self, *both: Any) -> bool:
        pending: list[tuple[Any, ...]] = [both]
        assumed: set[tuple[Definition, str]] = set()
        for actual, promised in pending:
            if isinstance(actual, Definition):
                pair = actual, str(promised).removeprefix(SCHEMA_PREFIX)
                if pair not in assumed and pair not in self._same_schemas:
                    assumed.add(pair)
                    pending.append((actual.schema, self._spec.schemas.get(pair[1])))
            elif isinstance(actual, dict):
                if not isinstance(promised, dict) or _keys(actual) != _keys(promised):
                    return False
                pending += ((actual[key], promised[key]) for key in _keys(actual))
            elif isinstance(actual, list | tuple):
                if not isinstance(promised, list) or len(actual) != len(promised):
                    return False
                pending += zip(actual, promised, strict=True)
            elif actual != promised:
                return False
        self._same_schemas |= assumed
        return True


def _keys(schema: Schema) -> set[str]:
    return schema.keys() - {EVIDENCE, FROM_CODE}

"""Read the clauses and the predicates that are written in a Spec. A fault costs only its own clause."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from unwind_analysis.contracts.checking import InPredicateError, checked
from unwind_analysis.contracts.expressions import variable
from unwind_analysis.contracts.members import Types
from unwind_analysis.contracts.names import Moment, Predicate, Scope
from unwind_analysis.contracts.nodes import Clause, Entity, Fault, Mention
from unwind_analysis.contracts.syntax import ClauseError
from unwind_analysis.saved.reading import Pointer

_SIGNATURE = re.compile(r"\s*([^\W\d]\w*)\s*(?:\((.*)\))?\s*")
_PARAMETER = re.compile(r"\s*([^\W\d]\w*)\s*:((?:[^,(]|\([^)]*\))+)(?:,|$)")
_REFUSALS = range(400, 500)


@dataclass
class Reader:
    types: Types
    faults: list[Fault]
    # Those of the top level are under None.
    _predicates: dict[Entity | None, dict[str, Predicate]] = field(default_factory=dict)

    def scope(self, entity: Entity | None, moment: Moment = "state") -> Scope:
        others = {name: one for own in self._predicates.values() for name, one in own.items()}
        known = others | self._predicates.get(None, {}) | self._predicates.get(entity, {})
        return Scope(self.types.entities, known, moment, entity)

    def declare(self, written: Any, pointer: Pointer, entity: Entity | None) -> None:
        """Take in a mapping of predicates."""
        if not isinstance(written, Mapping):
            if written is not None:
                self._refuse("predicates should be a mapping, as in `isEmpty: balance == 0`", pointer)
            return
        for signature, text in written.items():
            place, found = (*pointer, signature), _SIGNATURE.fullmatch(str(signature))
            if not found or _PARAMETER.sub("", found[2] or "").strip() or not isinstance(text, str | bool):
                self._refuse('a predicate is written `name: CLAUSE` or `"name(x: int)": CLAUSE`', place)
                continue
            listed, faults = dict(_PARAMETER.findall(found[2] or "")), list[Fault]()
            parameters = {
                name: one.type for name, one in self.types.members(listed, (), None, faults).items()
            }
            self.faults += (one._replace(pointer=place) for one in faults)
            predicate = Predicate(found[1], parameters, str(text), entity, place)
            self._predicates.setdefault(entity, {})[predicate.name] = predicate

    def predicates(self) -> Iterator[Clause]:
        for one in (one for own in self._predicates.values() for one in own.values()):
            bound = {name: variable(name, kind) for name, kind in one.parameters.items()}
            yield self._clause(one.text, one.pointer, replace(self.scope(one.entity), bound=bound), one.name)

    def clauses(
        self, written: Any, pointer: Pointer, scope: Scope, *, is_scanned: bool = False
    ) -> list[Clause]:
        """One clause may stand for a list of them."""
        listed = written if isinstance(written, list) else [written]
        places = [(*pointer, at) for at in range(len(listed))] if isinstance(written, list) else [pointer]
        found = (
            self._entry(one, at, scope) for one, at in zip(listed, places, strict=True) if one is not None
        )
        return [replace(one, is_scanned=is_scanned) for one in found]

    def _entry(self, written: Any, pointer: Pointer, scope: Scope) -> Clause:
        if isinstance(written, str | bool | int | float):
            return self._clause(str(written), pointer, scope)
        if not isinstance(written, Mapping) or not isinstance(written.get("rule"), str):
            problem = "a clause is a text, or a mapping with a `rule`; quote one that has `: ` in it"
            self._refuse(problem, pointer)
            return Clause(str(written), pointer, None, problem, is_faulty=True)
        clause = self._clause(written["rule"], (*pointer, "rule"), scope)
        status, message = written.get("status"), written.get("message")
        if status is not None and not (type(status) is int and status in _REFUSALS):
            self._refuse("a clause's status is from 400 to 499", (*pointer, "status"))
            status = None
        return replace(clause, status=status, message=None if message is None else str(message))

    def _clause(self, text: str, pointer: Pointer, scope: Scope, *within: str) -> Clause:
        mentions: list[Mention] = []
        try:
            expression = checked(text, scope, mentions, within)
        except ClauseError as error:
            if error.code != "unsupported" and not isinstance(error, InPredicateError):
                self.faults.append(Fault(error.code, str(error), pointer, error.within))
            is_faulty = error.code != "unsupported"
            return Clause(text, pointer, None, str(error), is_faulty, mentions=tuple(mentions))
        return Clause(text, pointer, expression, mentions=tuple(mentions))

    def _refuse(self, message: str, pointer: Pointer) -> None:
        self.faults.append(Fault("invalid-contract", message, pointer))

"""What a name means in a clause."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from unwind_analysis.contracts.expressions import INPUT, NOW, OUTPUT, RESULT, SELF, Expression, old, variable
from unwind_analysis.contracts.kinds import TIME, Type
from unwind_analysis.contracts.nodes import Action, Entity, Member, Mention
from unwind_analysis.saved.reading import Pointer

# An invariant is about one `state`, and an `always` may also be about the `step` that led to it.
Moment = Literal["state", "step", "requires", "ensures"]

_KEY_SUFFIX = re.compile(r"(?<=.)(_id|Id|ID)$")
_RESPELLED = {"true": "True", "false": "False", "null": "None", "nil": "None", "none": "None", "this": SELF}


class Predicate(NamedTuple):
    """One that has an `entity` takes the caller's `self`."""

    name: str
    parameters: dict[str, Type]
    text: str
    entity: Entity | None
    pointer: Pointer


class Meaning(NamedTuple):
    """The mention is not placed yet."""

    expression: Expression
    mention: Mention


@dataclass(frozen=True)
class Scope:
    """`bound` has the variables of comprehensions, and a predicate's arguments."""

    entities: Mapping[str, Entity]
    predicates: Mapping[str, Predicate]
    moment: Moment = "state"
    entity: Entity | None = None
    action: Action | None = None
    deletes: bool = False
    inputs: Mapping[str, Member] = field(default_factory=dict)
    outputs: Mapping[str, Member] = field(default_factory=dict)
    bound: Mapping[str, Expression] = field(default_factory=dict)
    is_in_old: bool = False
    # The fields that the clause spells `self.NAME`, which leaves the bare name to the input.
    qualified: frozenset[str] = frozenset()

    @property
    def has_row(self) -> bool:
        is_before = self.moment == "requires" or self.is_in_old
        return bool(self.entity) and self.action != "list" and not (self.action == "create" and is_before)

    def binding(self, name: str, value: Expression) -> "Scope":
        return replace(self, bound={**self.bound, name: value})

    def meaning(self, name: str) -> Meaning | None:
        if name in self.bound:
            return _plain(self.bound[name], name)
        own = self.member_of(self.entity.row, name) if self.entity and self.has_row else None
        means_field = self.moment == "ensures" and (self.is_in_old or name not in self.qualified)
        given = name if name in self._fields or name in self.outputs else self._input_names.get(name)
        if given and given in self.inputs and not (own and means_field and given in self._fields):
            return self.input(given)
        if found := self.output(name) or own:
            return found
        if name in self.entities:
            entity = self.entities[name]
            return Meaning(entity.rows, Mention((0, 0), "entity", name, entity.rows.type, entity.pointer))
        if self.entity and self.has_row and (name == SELF or (name, self.moment) == (RESULT, "ensures")):
            return _plain(self.entity.row, name)
        return _plain(variable(NOW, TIME), name) if name == NOW and self.action else None

    def input(self, name: str) -> Meaning | None:
        if not (one := self.inputs.get(self._input_names.get(name, name))):
            return None
        return Meaning(
            variable(INPUT + one.name, one.type), Mention((0, 0), "input", one.name, one.type, one.pointer)
        )

    def output(self, name: str) -> Meaning | None:
        if not (one := self.outputs.get(name)) or self.moment != "ensures":
            return None
        return Meaning(
            variable(OUTPUT + name, one.type), Mention((0, 0), "output", name, one.type, one.pointer)
        )

    def member_of(self, row: Expression, name: str) -> Meaning | None:
        entity = self.entities[str(row.type.entity)]
        own = members_of(entity).get(name)
        if own is None:
            return _plain(row, name) if name == entity.key else None
        found = entity.field_of(row, own.name)
        # A row that is deleted has only its former fields.
        if self.deletes and self.moment == "ensures" and found != row and row == entity.row:
            found = old(found)
        return Meaning(found, Mention((0, 0), "field", f"{entity.name}.{own.name}", own.type, own.pointer))

    def names(self) -> list[str]:
        own = members_of(self.entity) if self.entity else ()
        candidates = (*self.bound, *own, *self._input_names, *self.outputs, *self.entities, SELF, RESULT, NOW)
        return [one for one in dict.fromkeys(candidates) if self.meaning(one)]

    def why_undefined(self, name: str) -> str:
        if name in _RESPELLED:
            return f"write `{_RESPELLED[name]}` for `{name}`"
        if self.entity and (name == SELF or name in members_of(self.entity)):
            why = (
                "a list has no one row"
                if self.action == "list"
                else "the row is not there before it is created"
            )
            return f"`{name}` has no value here, as {why}"
        if name == NOW:
            return "only an operation knows `now`"
        typed = (
            *self.inputs.values(),
            *(one for own in self.entities.values() for one in own.fields.values()),
        )
        if any(name in one.type.values for one in typed):
            return f"`{name}` is not defined; an enum's value is written in quotes, as '{name}'"
        return f"`{name}` is not defined{suggestion(name, [*self.names(), *self.predicates])}"

    @property
    def _input_names(self) -> dict[str, str]:
        """An input `roomId` is also `room`, as a field is."""
        short = {_KEY_SUFFIX.sub("", name): name for name, one in self.inputs.items() if one.type.entity}
        return {name: own for name, own in short.items() if name not in self.entities} | {
            name: name for name in self.inputs
        }

    @property
    def _fields(self) -> Iterable[str]:
        return self.entity.fields if self.entity else ()


def members_of(entity: Entity) -> dict[str, Member]:
    """A reference such as `ownerId` is also `owner`."""
    references = {_KEY_SUFFIX.sub("", name): one for name, one in entity.fields.items() if one.type.entity}
    return references | entity.fields


def suggestion(name: str, known: Iterable[str]) -> str:
    by_case = {one.lower(): one for one in known}
    near = difflib.get_close_matches(name.lower(), by_case, n=1, cutoff=0.7)
    return f"; did you mean `{by_case[near[0]]}`?" if near else ""


def _plain(value: Expression, name: str) -> Meaning:
    return Meaning(value, Mention((0, 0), "variable", name, value.type))

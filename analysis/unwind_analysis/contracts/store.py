"""What the entities' declarations imply: lengths, unique fields, references, defaults and cascades."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from unwind_analysis.contracts.expressions import (
    NOW,
    Expression,
    constant,
    disjunction,
    for_all,
    negation,
    old,
    test,
    variable,
)
from unwind_analysis.contracts.kinds import INT, NONE, TIME, set_of
from unwind_analysis.contracts.nodes import Clause, Entity, Member, Write
from unwind_model.spec import Lifecycle

NOTHING = constant(None, NONE)
CLOCK = variable(NOW, TIME)

_DEFAULTS = {"bool": (bool,), "int": (int,), "number": (int, float), "string": (str,)}


def length_of(member: Member, value: Expression, entity: Entity | None = None) -> Iterator[Clause]:
    most = member.declared.max_length
    if most and member.type.kind == "string" and not member.type.values:
        fits = unless_none(value, test("<=", Expression("len", INT, (value,)), constant(most, INT)))
        pointer = (*member.pointer, "maxLength")
        yield Clause(f"len({member.name}) <= {most}", pointer, fits, implied="length", entity=entity)


def existence_of(
    member: Member, value: Expression, entities: Mapping[str, Entity], entity: Entity | None = None
) -> Iterator[Clause]:
    if name := (member.type.item or member.type).entity:
        exists = test("subset" if member.type.item else "in", value, entities[name].rows)
        text = f"{member.name} {'<=' if member.type.item else 'in'} {name}"
        yield Clause(text, member.pointer, unless_none(value, exists), implied="reference", entity=entity)


def constraints_of(entity: Entity, entities: Mapping[str, Entity]) -> Iterator[Clause]:
    fields = [one for one in entity.fields.values() if one.name != entity.key and one.type.kind != "opaque"]
    for one in (one for one in fields if not one.type.item):
        yield from existence_of(one, entity.field_of(entity.row, one.name), entities, entity)
    named = {word: one for one in fields for word in (one.declared.column, one.name)}
    primary = [one.name for one in entity.fields.values() if one.declared.primary]
    for words in (*([one.name] for one in fields if one.declared.unique), *entity.declared.uniques, primary):
        if words and set(words) <= named.keys():
            yield _uniqueness(entity, [named[one] for one in words])


def default_of(entity: Entity, member: Member) -> Expression | None:
    """What a new row has unless it is told. With None, the database or the handler makes a value up."""
    declared, kind = member.declared, member.type
    if kind.kind == "time" and (
        declared.generated in ("now", "updated") or "now" in str(declared.default_expression)
    ):
        return CLOCK
    if type(declared.default) in _DEFAULTS.get(kind.kind, ()) and declared.default in (
        kind.values or [declared.default]
    ):
        return constant(
            Fraction(str(declared.default)) if kind.kind == "number" else declared.default, kind.required
        )
    if kind.kind == "set" and declared.default == []:
        return Expression("set", kind.required)
    for lifecycle in entity.declared.lifecycles:
        if field_of(entity, lifecycle) is member and lifecycle.initial is not None:
            return state_of(member, lifecycle.initial)
    is_made_up = declared.default is not None or declared.default_expression or declared.generated
    return NOTHING if kind.is_optional and not is_made_up else None


def clock_of(entity: Entity) -> Iterator[Clause]:
    """No row was made or updated in the future."""
    row = variable("row#", entity.row_type)
    for one in (one for one in entity.fields.values() if default_of(entity, one) == CLOCK):
        value = entity.field_of(row, one.name)
        is_past = for_all(row.name, entity.rows, unless_none(value, test("<=", value, CLOCK)))
        yield Clause(f"{one.name} <= now", one.pointer, is_past, implied="clock")


def field_of(entity: Entity, lifecycle: Lifecycle) -> Member | None:
    own = (one for one in entity.fields.values() if lifecycle.field in (one.name, one.declared.column))
    return next(
        (one for one in own if one.type.kind in ("string", "int", "bool") and one.name != entity.key), None
    )


def state_of(member: Member, state: str) -> Expression | None:
    """A lifecycle spells each state as a text."""
    values: dict[str, str | int] = {str(one): one for one in member.type.values}
    if member.type.kind == "bool":
        values = {"true": True, "false": False, "True": True, "False": False}
    elif not values:
        values = (
            {state: state}
            if member.type.kind == "string"
            else {state: int(state)}
            if state.isdecimal()
            else {}
        )
    return constant(values[state], member.type.required) if state in values else None


def cascades(
    entity: Entity, removed: Expression, entities: Mapping[str, Entity], above: tuple[str, ...] = ()
) -> tuple[dict[str, Expression], list[Write]] | None:
    """Return the rows that go with these, and the references that become None. A circle gives None."""
    if entity.name in above:
        return None
    removals, writes = {entity.name: removed}, []
    for child, member, action in _referrers(entity, entities):
        row = variable(f"{child.name}#{len(above)}", child.row_type)
        place = child.field_of(row, member.name)
        refers = test("in", place, removed)
        if action == "set null" and member.type.is_optional:
            writes.append(Write(place, NOTHING, child.rows, old(refers)))
        elif action == "cascade":
            own = Expression("collect", set_of(child.row_type), (child.rows, refers, row), row.name)
            if (below := cascades(child, own, entities, (*above, entity.name))) is None:
                return None
            for name, one in below[0].items():
                removals[name] = (
                    Expression("union", one.type, (removals[name], one)) if name in removals else one
                )
            writes += below[1]
    return removals, writes


def unless_none(value: Expression, rule: Expression) -> Expression:
    return test("or", test("==", value, NOTHING), rule) if value.type.is_optional else rule


def _referrers(entity: Entity, entities: Mapping[str, Entity]) -> Iterator[tuple[Entity, Member, str | None]]:
    for child in entities.values():
        for one in (
            one for one in child.fields.values() if one.type.entity == entity.name and one.name != child.key
        ):
            words = ([one.name], [one.declared.column])
            own = (
                link
                for link in child.declared.relationships
                if link.kind == "belongsTo" and link.columns in words
            )
            yield child, one, next((link.on_delete for link in own), None)


def _uniqueness(entity: Entity, members: list[Member]) -> Clause:
    """As in SQL, None is never a duplicate."""
    other = variable("other#", entity.row_type)
    pairs = [(entity.field_of(entity.row, one.name), entity.field_of(other, one.name)) for one in members]
    differs = disjunction(unless_none(own, negation(test("==", own, others))) for own, others in pairs)
    rule = for_all(other.name, entity.rows, differs, negation(test("==", other, entity.row)))
    text = f"{', '.join(one.name for one in members)} is unique"
    return Clause(text, members[0].pointer, rule, implied="unique", entity=entity)

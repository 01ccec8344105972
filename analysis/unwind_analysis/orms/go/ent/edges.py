"""Where ent keeps an edge: in a column of either table, or in a join table."""

from dataclasses import dataclass, field, replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import Link, chain_of, receiver_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class, Value
from unwind_analysis.orms.go.ent.fields import annotation, snake
from unwind_analysis.orms.go.gorm.naming import WORDS
from unwind_analysis.shapes.entities import Column, Entity, Relationship, action_named
from unwind_model.spec import FieldType, ReferentialAction, RelationshipKind


@dataclass
class Edge:
    """One side of a relationship. An inverse has the name of the other side as its `ref`."""

    owner: Class
    target: Class
    name: str
    at: ir.Site
    ref: str | None = None
    calls: dict[str, list[Value]] = field(default_factory=dict)

    def text(self, call: str) -> str | None:
        return next((text for one in self.calls.get(call, ()) for text in texts_of(one)), None)

    def stored(self, *options: str) -> list[str]:
        given = (chain_of(one).call(*options) for one in self.calls.get("StorageKey", ()))
        return [text for call in given if call for one in call.positional for text in texts_of(one)]


def edges_in(owner: Class, builder: Value) -> list[Edge]:
    """`edge.To("children", …).From("parent")` declares both sides."""
    found: list[Edge] = []
    for link in chain_of(builder).links:
        if link.name in ("To", "From") and (edge := _started(owner, link, found)):
            found.append(edge)
        elif found and link.arguments:
            found[-1].calls[link.name] = link.arguments.positional
            found[-1].ref = found[-1].text("Ref") or found[-1].ref
    return found


def connect(vm: Machine, edge: Edge, inverse: Edge | None, entities: dict[Class, Entity]) -> Entity | None:
    """Add a relationship and its key to the entities. Return its join table, if it needs one."""
    is_unique, is_own_type = "Unique" in edge.calls, edge.owner is edge.target
    # Whether each row of the target has one owner.
    is_exclusive = "Unique" in inverse.calls if inverse else is_unique == is_own_type
    sides = [one for one in (edge, inverse) if one]
    if not is_unique and not is_exclusive:
        join = _join_table(edge, inverse, entities)
        for side in sides:
            _relate(entities, side, "manyToMany", through=join.table)
        return None if any("Through" in side.calls for side in sides) else join
    is_on_owner = is_unique and not (inverse and is_exclusive)
    holder, referenced = (edge.owner, edge.target) if is_on_owner else (edge.target, edge.owner)
    holding = edge if is_on_owner else inverse
    is_required = holding is not None and "Required" in holding.calls
    entity = entities[holder]
    own = next((one for one in entity.columns if holding and one.name == holding.text("Field")), None)
    name = next(iter(edge.stored("Column")), f"{_label(edge.owner)}_{snake(edge.name)}")
    key = own or replace(_key_to(entities[referenced], name, edge.at), is_nullable=not is_required)
    key = replace(
        key, references=entities[referenced].table, is_unique=key.is_unique or (is_unique and is_exclusive)
    )
    columns = tuple(key if one is own else one for one in entity.columns) + (() if own else (key,))
    entities[holder] = replace(entity, columns=columns)
    said = annotation(vm, [one for side in sides for one in side.calls.get("Annotations", ())], "OnDelete")
    on_delete = action_named(receiver_of(said)[1]) if said else "set null" if key.is_nullable else "no action"
    for side in sides:
        kind: RelationshipKind = (
            "belongsTo" if side is holding else "hasOne" if "Unique" in side.calls else "hasMany"
        )
        _relate(entities, side, kind, columns=(key.column or "",), on_delete=on_delete)
    return None


def _started(owner: Class, link: Link, earlier: list[Edge]) -> Edge | None:
    given = link.arguments
    names = texts_of(given.at(0)) if given else []
    target = earlier[0].target if earlier else given and receiver_of(given.at(1))[0]
    if not (names and link.at and isinstance(target, Class)):
        return None
    ref = earlier[0].name if earlier else "" if link.name == "From" else None
    return Edge(owner, target, names[0], link.at, ref)


def _relate(
    entities: dict[Class, Entity],
    side: Edge,
    kind: RelationshipKind,
    *,
    columns: tuple[str, ...] = (),
    through: str | None = None,
    on_delete: ReferentialAction | None = None,
) -> None:
    entity, target = entities[side.owner], entities[side.target].name
    made = Relationship(
        name=side.name,
        kind=kind,
        target=target,
        at=side.at,
        columns=columns,
        through=through,
        on_delete=on_delete,
    )
    entities[side.owner] = replace(entity, relationships=(*entity.relationships, made))


def _join_table(edge: Edge, inverse: Edge | None, entities: dict[Class, Entity]) -> Entity:
    owner, target = entities[edge.owner], entities[edge.target]
    for side in filter(None, (edge, inverse)):
        for through in (receiver_of(one)[0] for one in side.calls.get("Through", ())):
            if isinstance(through, Class) and through in entities:
                return entities[through]
    table = next(iter(edge.stored("Table")), f"{_label(edge.owner)}_{edge.name}")
    other = WORDS.singularize((inverse or edge).name) if edge.owner is edge.target else _label(edge.target)
    names = edge.stored("Columns") or [f"{_label(edge.owner)}_id", f"{other}_id"]
    keys = (_key_to(side, name, edge.at) for side, name in zip((owner, target), names, strict=False))
    return Entity(
        name=table,
        table=table,
        at=edge.at,
        evidence=owner.evidence._replace(at=edge.at),
        columns=tuple(replace(one, is_primary=True) for one in keys),
        is_join_table=True,
    )


def _key_to(entity: Entity, name: str, at: ir.Site) -> Column:
    kind: FieldType = next((one.type for one in entity.columns if one.is_primary), "unknown")
    return Column(name=name, column=name, type=kind, at=at, references=entity.table)


def _label(cls: Class) -> str:
    return snake(cls.node.name or "")

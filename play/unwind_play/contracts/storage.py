"""Spell an entity's references as a design reads them, so that the tables are what the contracts assume."""

from collections.abc import Mapping

from unwind_analysis.contracts.nodes import Entity, Member
from unwind_model import spec
from unwind_play.contracts.payloads import member_of


def for_storage(entity: Entity, entities: Mapping[str, Entity]) -> spec.Entity:
    declared = entity.declared
    stored = {one.name: one.column or one.name for one in declared.fields}
    links = [
        one.model_copy(update={"columns": [stored.get(name, name) for name in one.columns]})
        for one in declared.relationships
    ]
    fields = [_field(entity.fields[one.name], entity, entities) for one in declared.fields]
    return declared.model_copy(update={"fields": fields, "relationships": links})


def _field(member: Member, entity: Entity, entities: Mapping[str, Entity]) -> spec.EntityField:
    """A field may name an entity without `ref`, and a list of references has no foreign key to type it."""
    field, name = member.declared, (member.type.item or member.type).entity
    if name is None or member.name == entity.key:
        return field
    target, is_list = entities[name], member.type.item is not None
    changes = {} if field.type.startswith("ref(") else {"type": f"ref({target.name}){'[]' * is_list}"}
    if is_list and field.key_type is None:
        key = member_of(target, target.key).declared
        changes["key_type"] = key.key_type or key.type
    return field.model_copy(update=changes) if changes else field

"""Give a row its attributes, and build one from a relation."""

from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.active_record.associations import foreign_key, is_joined, join_write
from unwind_analysis.effects.ruby.active_record.saving import Saver
from unwind_analysis.effects.ruby.active_record.tracking import Criteria, Tracked, row_in
from unwind_analysis.effects.ruby.reading import fields
from unwind_analysis.evaluate.values import Const, Obj, Value
from unwind_analysis.exchanges.ruby.macros import own_method
from unwind_analysis.exchanges.ruby.rails.params import Param
from unwind_analysis.flows.effect import Call
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.orms.ruby.active_record.naming import inflections_of


def assign(call: Call, row: Tracked, position: int = 0) -> None:
    """An attribute goes through the model's own setter, if it has one."""
    vm, given = call.tracer.vm, call.arguments.get(position)
    held = {one.name: one.value for one in entries_of(vm, given)} if isinstance(given, Obj) else {}
    for name, text in fields(call, position).items():
        if setter := own_method(vm, row, f"{name}="):
            vm.call(
                setter,
                vm.item(given, Const(name)) if isinstance(given, Param) else held.get(name) or unknown(),
            )
        if not setter or (row.record and name in row.record.columns and name not in row.unsaved()):
            row.change(name, text)
            associate(row, name, held.get(name))


def associate(row: Tracked, name: str, value: Value | None) -> None:
    """Take note of the row that is given for a `belongs_to` or a `has_one`."""
    association = row.record.associations.get(name) if row.record else None
    if association and not association.is_many and (other := row_in(value)):
        row.load(name, other)
        row.attached.append((association, other))


def build(call: Call, row: Tracked, criteria: Criteria, *, is_saved: bool) -> Tracked:
    tracer, link = call.tracer, criteria.link
    for name, text in criteria.presets:
        row.change(name, text)
    keys = dict(criteria.presets)
    for inverse in row.record.associations.values() if row.record else ():
        key = foreign_key(tracer.vm.session, row.cls, inverse) if inverse.kind == "belongs_to" else ""
        if link and keys.get(key) == f"{link.name}.id":
            row.load(inverse.name, link.owner)
    assign(call, row)
    call_block(tracer.vm, block_of(call.arguments), row)
    if not is_saved:
        if link:
            link.owner.attached.append((link.association, row))
        return row
    name = inflections_of(tracer.vm.session).underscore(row.cls.name.rpartition("::")[2])
    call.stands_for(Saver(tracer, row, name).save(is_strict=call.name.endswith("!")))
    if link and is_joined(link.association) and (joining := join_write(tracer.vm.session, link, "create")):
        tracer.add(joining)
    return row

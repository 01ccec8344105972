"""Which fields a `ModelSerializer` has, and which of them are read-only or required."""

from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import TRUE, Obj, Value, is_none
from unwind_analysis.orms.python.django.declarations import attribute
from unwind_analysis.orms.python.django.fields import MANY_TO_MANY, Field
from unwind_analysis.orms.python.django.tables import Table, Tables
from unwind_analysis.validators.python.django.fieldsets import Source, names_in

URL = Field("url", "URLField", is_editable=False)


def model_sources(
    vm: Machine, tables: Tables, meta: Value | None, declared: dict[str, Source], *, is_hyperlinked: bool
) -> tuple[dict[str, Source], bool]:
    """Return the fields, and whether there may be more."""
    table, listed = tables.of(attribute(vm, meta, "model")), attribute(vm, meta, "fields")
    names, is_open = names_in(listed)
    if listed is None or is_none(listed) or "__all__" in names:
        first, *rest = default_names(table) if table else [""]
        every = filter(None, ["url" if is_hyperlinked else first, *declared, *rest])
        unwanted = texts_of(attribute(vm, meta, "exclude"))
        names, is_open = dict.fromkeys(name for name in every if name not in unwanted), table is None
    extra = attribute(vm, meta, "extra_kwargs")
    options = {one.name: one.value for one in entries_of(vm, extra)} if extra else {}
    read_only, found = texts_of(attribute(vm, meta, "read_only_fields")), {}
    for name, at in names.items():
        if name in declared:
            found[name] = declared[name]
            continue
        given = options.get(name)
        own = Obj(is_map=True, slots=dict(given.slots) if isinstance(given, Obj) else {})
        source = next(iter(texts_of(vm.read(own, "source"))), name)
        field = table and (table.field(source) or _reverse(vm, tables, table, source))
        if name in read_only:
            own.slots["read_only"] = TRUE
        found[name] = Source((field and field.at) or at, None, field or (URL if name == "url" else None), own)
    return found, is_open


def default_names(table: Table) -> list[str]:
    """Return the key, then the plain fields, then the relationships."""
    fields = [one for one in table.fields.values() if not one.is_parent_link]
    fields.sort(key=lambda one: (not one.is_primary, one.target is not None, one.kind == MANY_TO_MANY))
    return [one.name for one in fields]


def is_read_only(field: Field) -> bool:
    return not field.is_editable or "Auto" in field.kind or field.through is not None


def is_required(field: Field) -> bool:
    return not (field.default or field.is_blank or field.is_nullable)


def _reverse(vm: Machine, tables: Tables, table: Table, name: str) -> Field | None:
    is_own = attribute(vm, tables.model(table.reference), name) is not None
    return None if is_own else tables.reverse(table, name)

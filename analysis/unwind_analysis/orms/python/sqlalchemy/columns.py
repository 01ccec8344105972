"""Read one column: a `Column`, a `mapped_column`, a `Mapped` annotation or a field of SQLModel."""

import re
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import default_of, entries_of, flag_of, number_of, site_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Closure,
    Const,
    EnumMember,
    Library,
    Value,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.orms.python.sqlalchemy import types
from unwind_analysis.orms.python.sqlalchemy.checks import checks_among
from unwind_analysis.orms.python.sqlalchemy.tables import Reference, reference_to
from unwind_analysis.shapes.entities import Check, Column, Default, action_named
from unwind_analysis.typings.python.declarations import last_name, made_with, statements_of
from unwind_analysis.typings.python.forms import Form, name_of
from unwind_model.spec import Generator, ReferentialAction

_COLUMNS = ("Column", "mapped_column")
_WRAPPERS = ("deferred", "column_property")
_NOT_TYPES = ("ForeignKey", "Sequence", "Identity", "Computed", "CheckConstraint", "DefaultClause")
_GENERATORS: dict[Generator, re.Pattern[str]] = {
    "uuid": re.compile(r"uuid|guid|newid", re.IGNORECASE),
    "ulid": re.compile(r"ulid", re.IGNORECASE),
    "now": re.compile(r"now(?![a-z])|current_?timestamp|getdate", re.IGNORECASE),
}


class Field(NamedTuple):
    """A column with what only its table can settle. `call` is where it is made."""

    column: Column
    call: ir.Site | None = None
    reference: Reference | None = None
    on_delete: ReferentialAction | None = None
    on_update: ReferentialAction | None = None
    counts_up: bool | None = None
    checks: tuple[Check, ...] = ()


def column_within(value: Value | None) -> Value | None:
    if last_name(value) in _WRAPPERS:
        value = made_with(value).get(0)
    made = value and native_of(value)
    is_made = isinstance(made, Library) and made.path.endswith("()")
    return made if is_made and last_name(made) in _COLUMNS else None


def name_in_code(vm: Machine, made: Value, *, is_key: bool) -> Value | None:
    """Return a column's `name`, or its `key`: the attribute that it is assigned to."""
    given, at = made_with(made).get(0, "name"), site_of(made)
    if text_of(given) and not is_key:
        return given
    body = vm.enter(at.path, at.body) if at else None
    for node in body.statements if body else ():
        match node:
            case ir.Assign(ir.Name(name), ir.Call(at=call)) if call == at:
                return Const(name)
    return None


def read_column(vm: Machine, name: str, at: ir.Site, made: Value | None, form: Form | None = None) -> Field:
    """`form` is the type within `Mapped`. Its notes may hold a `mapped_column` that `made` adds to."""
    given = Arguments()
    for one in filter(None, map(column_within, [*(form.notes if form else ()), made])):
        given.positional[:0] = made_with(one).positional
        given.named |= made_with(one).named
    is_annotated = form is not None and last_name(made) != "Column"
    field = _field(
        vm, name, at, given, form, is_nullable=not (is_annotated and form and not form.is_optional)
    )
    return field._replace(call=site_of(made) if made else None)


def read_model_field(vm: Machine, name: str, at: ir.Site, assigned: Value | None, form: Form) -> Field:
    """Restate a field of SQLModel as the column that it makes."""
    named: dict[str, Value] = {}
    for one in (*form.notes, assigned):
        if last_name(one) == "Field":
            named |= made_with(one).named | dict(zip(["default"], made_with(one).positional, strict=False))
        elif one and one is assigned:
            named["default"] = one
    if default := named.get("default_factory"):
        named["default"] = default
    if name_of(named.get("default", form.base)) == "Ellipsis":
        del named["default"]
    if own := column_within(named.get("sa_column")):
        given = made_with(own)
        merged = {key: named[key] for key in ("default",) if key in named} | given.named
        return _field(vm, name, at, Arguments(given.positional, merged), form, is_nullable=True)
    positional = [named["sa_type"]] if "sa_type" in named else []
    positional += vm.items(named["sa_column_args"]) if "sa_column_args" in named else []
    if key := named.get("foreign_key"):
        positional.append(vm.call_with(Library("sqlalchemy.ForeignKey"), Arguments([key], dict(named))))
    if more := named.get("sa_column_kwargs"):
        named |= {one.name: one.value for one in entries_of(vm, more)}
    field = _field(vm, name, at, Arguments(positional, named), form, is_nullable=form.is_optional)
    if (length := number_of(named.get("max_length"))) and field.column.type == "string":
        return field._replace(column=replace(field.column, max_length=field.column.max_length or int(length)))
    return field


def with_actions(field: Field, key: Arguments) -> Field:
    """Add what a `ForeignKey` or a `ForeignKeyConstraint` says of deletes and updates."""
    deleting, updating = (action_named(text_of(key.named.get(one))) for one in ("ondelete", "onupdate"))
    return field._replace(on_delete=deleting, on_update=updating)


def _field(
    vm: Machine, name: str, at: ir.Site, given: Arguments, form: Form | None, *, is_nullable: bool
) -> Field:
    named = given.named
    by_kind = {last_name(one): one for one in given.positional}
    stored = _stored(vm, given, form)
    is_primary = bool(flag_of(named.get("primary_key")))
    stated = flag_of(named.get("nullable"))
    default = _default(vm, given, stored)
    column = Column(
        name=name,
        column=next(filter(None, map(text_of, [*given.positional, named.get("name")])), name),
        at=at,
        is_nullable=is_nullable and not is_primary if stated is None else stated,
        is_primary=is_primary,
        is_unique=bool(flag_of(named.get("unique"))),
        default=default,
        generator=_generator(given, default, stored, is_primary=is_primary),
        **stored._asdict(),
    )
    is_counted = "Sequence" in by_kind or "Identity" in by_kind
    setting = named.get("autoincrement")
    field = Field(column, counts_up=is_counted or (None if text_of(setting) else flag_of(setting)))
    field = field._replace(checks=tuple(checks_among(given.positional, at, {})))
    if key := by_kind.get("ForeignKey"):
        return with_actions(field._replace(reference=reference_to(vm, key)), made_with(key))
    return field


def _stored(vm: Machine, given: Arguments, form: Form | None) -> types.Stored:
    listed = (
        one for one in given.positional if not isinstance(one, Const) and last_name(one) not in _NOT_TYPES
    )
    own = given.named.get("type_") or next(listed, None)
    stored = types.of_sql_type(vm, own) if own else types.Stored()
    if form and stored.type == "unknown" and not stored.is_list:
        return types.of_python_type(vm, form)
    is_scalar = stored.type in ("string", "text", "integer")
    return types.with_values_of(vm, stored, form.base) if form and is_scalar else stored


def _default(vm: Machine, given: Arguments, stored: types.Stored) -> Default | None:
    for key in ("default", "insert_default", "default_factory", "server_default"):
        value = given.named.get(key)
        if value is None or is_none(value):
            continue
        if isinstance(value, EnumMember):
            return Default(value.name if value.name in stored.states else value.value)
        if key != "server_default" and (plain := default_of(vm, value)):
            return Default(plain["default"])
        if name_of(value) in ("list", "dict"):
            return Default([] if name_of(value) == "list" else {})
        return Default(spelled, is_computed=True) if (spelled := _spelled(vm, value)) else None
    return None


def _spelled(vm: Machine, value: Value) -> str | None:
    if isinstance(value, Closure):
        match list(statements_of(vm, value.node.at.path, value.node.body)):
            case [ir.Jump(_, returned)] if value.node.name is None:
                return _innermost_call(returned)
        return value.node.name
    if last_name(value) == "text":
        return text_of(made_with(value).get(0))
    if isinstance(value, Library):
        return last_name(value) + "()" * value.path.endswith("()")
    return text_of(value)


def _innermost_call(node: ir.Node | None) -> str | None:
    """In `lambda: str(uuid4())`, the conversion is not what makes the value."""
    match node:
        case ir.Call(ir.Name("str"), (inner,)):
            return ir.label(inner)
    return ir.label(node)


def _generator(
    given: Arguments, default: Default | None, stored: types.Stored, *, is_primary: bool
) -> Generator | None:
    if stored.type == "datetime" and not is_none(given.at(None, "onupdate")):
        return "updated"
    if default is None or not default.is_computed:
        return None
    known = (kind for kind, words in _GENERATORS.items() if words.search(str(default.value)))
    return next(known, "custom" if is_primary else None)

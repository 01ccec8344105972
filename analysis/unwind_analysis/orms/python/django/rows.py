"""What managers and querysets give."""

from __future__ import annotations

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, texts_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Missing, Shaped, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Seq,
    Value,
    text_of,
)
from unwind_analysis.orms.python.django.fields import MANY_TO_MANY, Field
from unwind_analysis.orms.python.django.tables import Table, Tables
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

REFINERS = frozenset(
    {"all", "filter", "exclude", "order_by", "reverse", "distinct", "select_related", "prefetch_related"}
    | {"only", "defer", "using", "select_for_update", "alias", "extra", "none", "union", "intersection"}
    | {"difference", "iterator", "get_queryset", "db_manager", "annotate", "bulk_create", "raw"}
)
_FINDERS = ("get", "first", "last", "latest", "earliest", "create", "create_user", "get_by_natural_key")
_RESULTS = {"count": schemas.INTEGER, "update": schemas.INTEGER, "exists": schemas.BOOLEAN}
# What these do is storage, which gives a request nothing and costs much.
_NOT_FOLLOWED = ("save", "delete", "clean", "full_clean", "refresh_from_db", "asave", "adelete")
_MOST_LOOKUPS = 4


class Row(Shaped):
    """An instance of a model. Django sends none as it is, so it has no shape."""

    def __init__(self, tables: Tables, model: Value) -> None:
        super().__init__({})
        self.tables = tables
        self.model = model

    def member(self, vm: Machine, name: str) -> Value | None:
        table = touched(vm, self.tables, self.model)
        if name in _NOT_FOLLOWED:
            return Builtin(lambda *_: NONE)
        if table and (found := value_of_field(self.tables, table, name)):
            return found
        if name == "__class__":
            return self.model
        line = classes.ancestry(vm, self.model) if isinstance(self.model, Class) else []
        if found := classes.find(vm, line, name, self):
            return found
        if name.startswith("get_") and name.endswith("_display"):
            return Builtin(lambda *_: Shaped(schemas.STRING))
        reverse = table and not name.startswith("_") and self.tables.reverse(table, name)
        return _related(self.tables, reverse) if reverse else None


class QuerySet(Shaped):
    """A manager or a queryset. `helpers` are the project's classes for it. `picked` is a row of `values`."""

    def __init__(
        self, tables: Tables, model: Value, helpers: tuple[Class, ...] = (), picked: Schema | None = None
    ) -> None:
        super().__init__(schemas.array_of(picked or {}))
        self.tables = tables
        self.model = model
        self._helpers = helpers
        self._picked = picked
        self._annotations: tuple[str, ...] = ()

    def element(self, vm: Machine) -> Value:
        touched(vm, self.tables, self.model)
        return Row(self.tables, self.model) if self._picked is None else Shaped(self._picked)

    def item(self, vm: Machine, key: Value) -> Value | None:
        return self.element(vm)

    def member(self, vm: Machine, name: str) -> Value | None:
        touched(vm, self.tables, self.model)
        plain = name.removeprefix("a") if name[1:] in (*_FINDERS, *_RESULTS, "get_or_create") else name
        if plain in REFINERS:
            return Builtin(partial(self._refine, plain))
        if plain in _FINDERS:
            return Builtin(self._find)
        if plain in _RESULTS:
            return Builtin(lambda *_: Shaped(_RESULTS[plain]))
        if plain in ("get_or_create", "update_or_create"):
            return Builtin(lambda *_: Seq([self.element(vm), Shaped(schemas.BOOLEAN)]))
        if name in ("values", "values_list"):
            return Builtin(partial(self._pick, name))
        if name == "model":
            return self.model
        found = (classes.find(vm, classes.ancestry(vm, one), name, one) for one in self._helpers)
        return next((vm.bind(one, self) for one in found if isinstance(one, Closure)), None)

    def _refine(self, name: str, vm: Machine, given: Arguments) -> Value:
        if name == "filter" and (missing := _missing_among(vm, given)):
            return missing
        if name != "annotate":
            return self
        return self._annotated(vm, tuple(given.named))

    def _annotated(self, vm: Machine, names: tuple[str, ...]) -> QuerySet:
        picked = self._picked
        if picked and (known := schemas.properties_of(picked)):
            added = (Property(name, {}, True) for name in names)
            picked = schemas.object_of([*known.values(), *added], picked[schemas.EVIDENCE])
        annotated = QuerySet(self.tables, self.model, self._helpers, picked)
        annotated._annotations = self._annotations + names
        return annotated

    def _find(self, vm: Machine, given: Arguments) -> Value:
        return _missing_among(vm, given) or self.element(vm)

    def _pick(self, method: str, vm: Machine, given: Arguments) -> Value:
        table, names = self.tables.of(self.model), texts_of(Seq(given.positional))
        at = vm.call_stack[-1].at if vm.call_stack else None
        picked: Schema = {}
        if table is None or len(names) != len(given.positional):
            picked = {}
        elif method == "values":
            every = [
                one.name + "_id" * one.is_key for one in table.fields.values() if one.kind != MANY_TO_MANY
            ]
            chosen = [*names, *given.named] or [*every, *self._annotations]
            picked = row_schema(self.tables, table, chosen, at)
        elif flag_of(given.named.get("flat")) and names:
            picked = schemas.properties_of(row_schema(self.tables, table, names, at))[names[0]].schema
        else:
            picked = schemas.array_of({})
        return QuerySet(self.tables, self.model, self._helpers, picked)


def touched(vm: Machine, tables: Tables, model: Value | None) -> Table | None:
    """Return a model's table, and take note that the request uses it."""
    table = tables.of(model)
    if table and table.at and isinstance(vm, DetailMachine):
        vm.touch(table.at)
    return table


def value_of_field(tables: Tables, table: Table, name: str) -> Value | None:
    if field := table.field(name):
        return (
            _related(tables, field)
            if field.target and name != "pk"
            else Shaped(stored_schema(tables, field), name)
        )
    key = table.field(name.removesuffix("_id"))
    return Shaped(stored_schema(tables, key), name) if key and key.is_key else None


def stored_schema(tables: Tables, field: Field) -> Schema:
    schema = tables.stored_as(field).schema
    return schemas.nullable(schema) if field.is_nullable else schema


def follow(tables: Tables, table: Table | None, names: list[str]) -> Field | None:
    """Return the field that a path through relationships ends at."""
    field = None
    for name in names[:_MOST_LOOKUPS]:
        if (table := tables.target(field) if field else table) is None:
            return None
        key = table.field(name.removesuffix("_id"))
        field = table.field(name) or (key if key and key.is_key else tables.reverse(table, name))
        if field is None:
            break
    return field if len(names) <= _MOST_LOOKUPS else None


def row_schema(tables: Tables, table: Table, names: list[str], at: ir.Site | None) -> Schema:
    """Return the shape of a dictionary of these fields, which may be reached through relationships."""
    evidence, properties = Evidence("model", "django", table.at or at), []
    for name in names:
        field = follow(tables, table, name.split("__"))
        schema = stored_schema(tables, field) if field else {}
        schema = (
            schemas.array_of(schema)
            if field and field.kind == MANY_TO_MANY and name == field.name
            else schema
        )
        properties.append(
            Property(name, schemas.marked(schema, evidence._replace(at=(field and field.at) or at)), True)
        )
    return schemas.object_of(properties, evidence)


def as_dictionary(tables: Tables, vm: Machine, given: Arguments) -> Value:
    """Do what `model_to_dict` does."""
    row, wanted, unwanted = given.at(0, "instance"), given.at(1, "fields"), given.at(2, "exclude")
    table = tables.of(row.model) if isinstance(row, Row) else None
    if table is None or not all(isinstance(one, Seq | Const) for one in (wanted, unwanted)):
        return unknown()
    names = [
        name
        for name, field in table.fields.items()
        if field.is_editable and name not in texts_of(unwanted)
        if not isinstance(wanted, Seq) or name in map(text_of, wanted.items)
    ]
    return Shaped(row_schema(tables, table, names, vm.call_stack[-1].at if vm.call_stack else None))


def _related(tables: Tables, field: Field) -> Value:
    model = tables.model(field.target)
    if model is None:
        return unknown()
    return QuerySet(tables, model) if field.kind == MANY_TO_MANY else Row(tables, model)


def _missing_among(vm: Machine, given: Arguments) -> Value | None:
    """In a guard, a lookup by a credential that is not there finds nothing."""
    exchange = vm.exchange if isinstance(vm, DetailMachine) else None
    is_guard = exchange is not None and exchange.is_anonymous and not exchange.is_in_handler
    return (
        Missing(None) if is_guard and any(isinstance(one, Missing) for one in given.named.values()) else None
    )

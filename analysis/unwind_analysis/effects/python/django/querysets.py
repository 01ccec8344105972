"""What managers and querysets read and write."""

from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.effects.conditions import all_of
from unwind_analysis.effects.python import queries
from unwind_analysis.effects.python.django.instances import Instance, Instances, entity_of
from unwind_analysis.effects.python.idioms import lookup
from unwind_analysis.effects.python.queries import Query
from unwind_analysis.effects.python.reading import gives, is_followed, options_of
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import NONE, Seq, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import negated
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.fields import MANY_TO_MANY, Field
from unwind_analysis.orms.python.django.rows import REFINERS, QuerySet, Row
from unwind_analysis.orms.python.django.tables import Table
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.steps import Step

_FETCHERS = ("get", "first", "last", "latest", "earliest", "count", "exists", "aggregate", "in_bulk")
_CREATORS = ("create", "create_user", "create_superuser")
_FINDERS = {"get_or_create": "create", "update_or_create": "upsert"}
_BULK = {"bulk_create": "create", "bulk_update": "update", "update": "update"}
# What each method of a related manager does to the table that joins two models.
_JOINS = {"add": ("create",), "remove": ("delete",), "clear": ("delete",), "set": ("delete", "create")}
_KNOWN = {*_FETCHERS, *_CREATORS, *_FINDERS, *_BULK, *_JOINS, "delete"}
_SHORTCUTS = ("get_object_or_404", "aget_object_or_404", "get_list_or_404")


@dataclass(slots=True)
class _Known:
    """The query of each queryset and, for a related manager, the table that joins it to its owner."""

    queries: dict[Value, Query] = field(default_factory=dict)
    joins: dict[Value, str] = field(default_factory=dict)


class QuerySets(Effect):
    name = "django-querysets"
    title = "Django's querysets"
    covers = (
        "Reads with their filters, `create`, `get_or_create`, `update`, `delete`, the bulk methods, related "
        "managers and `get_object_or_404`"
    )
    omits = "The tables that a query only joins, and the read behind a foreign key"

    @cached_property
    def _orm(self) -> DjangoModels:
        return self.session.model(DjangoModels)

    def perform(self, call: Call) -> Value | None:
        if call.name in _SHORTCUTS and path_of(call).startswith(("django.", "rest_framework.")):
            query = self.query_of(call.tracer, call.arguments.get(0, "klass"))
            return query and self._fetch(call, query.where(_tests(call, query, call.node.arguments[1:])))
        rows = next((one for one in options_of(call.receiver) if isinstance(one, QuerySet)), None)
        if rows is None or is_followed(call) or (query := self.query_of(call.tracer, call.receiver)) is None:
            return None
        name = call.name[1:] if call.name.startswith("a") and call.name[1:] in _KNOWN else call.name
        if name in _FETCHERS:
            return self._fetch(
                call, query.where(_tests(call, query, call.node.arguments) if name == "get" else ())
            )
        if name in _KNOWN:
            return self._write(call, name, rows, query)
        return self._refine(call, rows, query) if name in (*REFINERS, "values", "values_list") else None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if not isinstance(node, ir.Member) or not any(isinstance(one, QuerySet) for one in options_of(value)):
            return None
        owner = self.session.model(Instances).instance(tracer.seen.get(id(node.owner)))
        for rows in options_of(value) if owner else ():
            if owner and (query := self.query_of(tracer, rows)):
                known = tracer.state_of(_Known)
                known.queries[rows] = query.where([tracer.spell(node)])
                known.joins[rows] = self.joining_table(owner.table, node.name) or ""
        return None

    def query_of(self, tracer: Tracer, value: Value | None) -> Query | None:
        known, found = tracer.state_of(_Known).queries, []
        for one in options_of(value):
            if table := self._orm.tables.of(self._orm.model_behind(one)):
                found.append(known.get(one) or Query(entity_of(table), table.name))
        return queries.merged(found) if found else None

    def joining_table(self, table: Table, name: str) -> str | None:
        """Return the table behind a many-to-many relationship, as either of its ends names it."""
        tables = self._orm.tables
        declared: Field | None = table.field(name)
        if declared is None and (back := tables.reverse(table, name)) and (other := tables.target(back)):
            table, declared = (
                other,
                next((one for one in other.own if one.at == back.at and one.target), None),
            )
        if declared is None or declared.kind != MANY_TO_MANY:
            return None
        through = tables.of(tables.model(declared.through))
        return through.table if through else declared.join_table or f"{table.table}_{declared.name}"

    def _fetch(self, call: Call, query: Query) -> Value:
        return gives(call, queries.read(call.tracer, query, is_run=True)[1], call.proceed())

    def _refine(self, call: Call, rows: QuerySet, query: Query) -> Value:
        tests = _tests(call, query, call.node.arguments) if call.name in ("filter", "exclude") else []
        if call.name == "exclude" and tests:
            tests = [negated(all_of(tests) or "")]
        result = copy(next((one for one in options_of(call.proceed()) if isinstance(one, QuerySet)), rows))
        if call.name not in ("none", "using", "db_manager"):
            query, step = queries.read(call.tracer, query.where(tests), is_run=False)
            call.stands_for(step)
        call.tracer.state_of(_Known).queries[result] = query
        return result

    def _write(self, call: Call, name: str, rows: QuerySet, query: Query) -> Value | None:
        tracer, instances = call.tracer, self.session.model(Instances)
        joining, table = tracer.state_of(_Known).joins.get(rows), self._orm.tables.of(rows.model)
        if name in _JOINS:
            return None if joining is None else _join(call, name, joining, query)
        queries.withdraw(query)
        if name == "delete" and table:
            instance = Instance(Row(self._orm.tables, rows.model), rows.model, table)
            return gives(call, instances.remove(tracer, instance, None, query.expression), unknown())
        if name in _BULK:
            values = call.fields() if name == "update" else {"*": call.spell(0, "objs") or "?"}
            action = "upsert" if "update_conflicts" in call.arguments.named else _BULK[name]
            step = Step("write", None, query.entity, action, None, query.expression, values)
            return gives(call, tracer.add(step), call.proceed())
        values, defaults = call.fields(), call.written(None, "defaults")
        values = {key: text for key, text in values.items() if key != "defaults"}
        values |= call.fields(defaults) if defaults else {}
        found = None
        if name in _FINDERS:
            tests = _tests(
                call, query, tuple(one for one in call.node.arguments if ir.keyword(one) != "defaults")
            )
            found = queries.read(tracer, query.where(tests), is_run=True)[1]
        test = f"{tracer.spell.name_result(found)} == null" if found and name == "get_or_create" else None
        with tracer.inside(tracer.add(Step("condition", expression=test))) if test else nullcontext():
            position = len(tracer.current)
            row = instances.create(tracer, rows.model, _FINDERS.get(name, "create"), values)
            made = next((one for one in tracer.current[position:] if one.kind in ("write", "call")), None)
            if joining:
                tracer.add(Step("write", entity=joining, action="create"))
        if made and not test:
            call.stands_for(made)
        return Seq([row, Shaped(schemas.BOOLEAN)]) if name in _FINDERS else row


def _join(call: Call, name: str, joining: str, query: Query) -> Value:
    """Without a table between them, the rows at the other end hold the key."""
    given = ", ".join(map(call.tracer.spell, call.node.arguments))
    for action in _JOINS[name] if joining else ("update",):
        values = {"*": given} if given and action != "delete" else {}
        call.tracer.add(Step("write", entity=joining or query.entity, action=action, values=values))
    return NONE


def _tests(call: Call, query: Query, arguments: ir.Block) -> list[str]:
    return [call.tracer.spell(lookup(one, query.name)) for one in arguments]

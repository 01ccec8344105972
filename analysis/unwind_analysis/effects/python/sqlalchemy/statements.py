"""SQLAlchemy's queries and statements, in the styles of both versions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.effects.python import queries
from unwind_analysis.effects.python.queries import Query
from unwind_analysis.effects.python.reading import (
    gives,
    is_followed,
    is_of_super,
    is_stand_in,
    options_of,
    own_method,
    owner_node,
)
from unwind_analysis.effects.python.sqlalchemy import forms, relations
from unwind_analysis.effects.python.sqlalchemy.relations import row_of, stored_in
from unwind_analysis.effects.python.sqlalchemy.sessions import is_on_session
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Bound, Class, Library, Obj, Symbol, Unknown, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.syntax import nodes_in
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.sqlalchemy.mappings import mapping_of
from unwind_analysis.orms.python.sqlalchemy.rows import Related, Rows
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.python.declarations import last_name, made_with

_PACKAGES = ("sqlalchemy", "flask_sqlalchemy", "sqlmodel")
_WRITES = {"insert": "create", "update": "update", "delete": "delete"}
_BULK = {"bulk_insert_mappings": "create", "bulk_update_mappings": "update"}
_GETTERS = ("get", "get_one", "get_or_404")
_FETCHERS = {*_GETTERS, "all", "first", "one", "one_or_none", "scalar", "count", "paginate", "value"}
_FETCHERS |= {"first_or_404", "one_or_404"}
# These are given a statement, whatever they are members of.
_RUNNERS = {"execute", "exec", "scalars", "scalar", "stream", "stream_scalars", "paginate", "apaginate"}
_RUNNERS |= {"first_or_404", "one_or_404", "fetch_all", "fetch_one", "fetch_val", "execute_many"}


class Statement(Symbol):
    """`rows` is what it gives, if those are whole objects. With an `action`, it writes."""

    def __init__(
        self, query: Query, rows: Rows | None, action: str | None = None, values: dict[str, str] | None = None
    ) -> None:
        super().__init__("it is read from a database")
        self.query = query
        self.rows = rows
        self.action = action
        self.values = values or {}

    def element(self, vm: Machine) -> Value | None:
        return self.rows and self.rows.element(vm)


@dataclass(slots=True)
class _Loaded:
    """The relationships that have been read. A session reads each once."""

    names: set[tuple[str, str]] = field(default_factory=set)


class Statements(Effect):
    name = "sqlalchemy-statements"
    title = "SQLAlchemy's queries"
    covers = (
        "`Query` and `query_class`, `select`, `insert`, `update` and `delete` with their filters and values, "
        "`get`, bulk mappings, and the reads behind relationships"
    )
    omits = "The tables that a query only joins; a relationship that was loaded eagerly still shows a read"

    def perform(self, call: Call) -> Value | None:
        if is_followed(call):
            return self._wrapped_insert(call) if call.name == "insert" else None
        if (earlier := call.earlier) and "gives" in earlier.query:
            earlier.query["gives"] = forms.taken(call.name, earlier.query["gives"])
        if call.name in _RUNNERS and (given := self._statement(call.tracer, call.arguments.get(0))):
            return self._run(call, given)
        if statement := self._statement(call.tracer, call.receiver):
            return self._method(call, statement)
        if (
            call.name in ("select", "query", *_WRITES)
            or call.name.endswith("_insert")
            or "insert" in last_name(call.callee)
        ):
            return self._begin(call)
        cls = call.arguments.get(0)
        if call.name in (*_GETTERS, *_BULK) and (query := self._query_of(cls)) and is_on_session(call):
            if call.name in _BULK:
                return self._write(
                    call, Statement(query, None, _BULK[call.name], {"*": call.spell(1) or "?"})
                )
            query = query.where([f"{self._key(cls)} == {call.spell(1, 'ident')}"])
            query = forms.refined(call, query)
            return gives(call, queries.read(call.tracer, query, is_run=True)[1], call.proceed())
        return None

    def member(self, value: Library | Unknown) -> Value | None:
        """An instance has its class's `query`, and the `backref` that another class declares."""
        owner, name = receiver_of(value)
        row = row_of(self.session, owner) if isinstance(value, Library) else None
        if row and name == "query":
            return Rows(self.session, row.cls)
        link = row and relations.relationship_of(self.session, row.mapping, name)
        if not link or (cls := relations.class_named(self.session, link.target)) is None:
            return None
        return self.session.typed(cls) if link.kind in ("belongsTo", "hasOne") else Rows(self.session, cls)

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if not isinstance(node, ir.Member) or not isinstance(value, Symbol):
            return None
        row = row_of(self.session, tracer.seen.get(id(node.owner)))
        link = row and relations.relationship_of(self.session, row.mapping, node.name)
        loaded = tracer.state_of(_Loaded).names
        if not row or not link or (row.mapping.name, link.name) in loaded:
            return None
        if isinstance(row.value, Obj) and not is_stand_in(self.session, row.value):
            return None
        loaded.add((row.mapping.name, link.name))
        return Step("read", entity=link.target, expression=tracer.spell(node))

    def _wrapped_insert(self, call: Call) -> Value | None:
        """A dialect's `insert` may be behind an abstract method. It counts only once it is executed."""
        query = self._query_of(call.arguments.get(0)) if len(call.arguments.positional) == 1 else None
        if query is None:
            return None
        result = call.proceed()
        is_lost = isinstance(result, Unknown) and not isinstance(result, Statement)
        return Statement(query, self._rows(call.arguments.get(0)), "create") if is_lost else result

    def _statement(self, tracer: Tracer, value: Value | None) -> Statement | None:
        found = [one for one in options_of(value) if isinstance(one, Statement | Rows)]
        if not found:
            return None
        if isinstance(rows := found[0], Rows):
            step, query = tracer.step_behind(value), self._query_of(rows.cls)
            is_fetched = step is not None and step.word is None
            return Statement(query, rows) if query and not is_fetched else None
        own = [one for one in found if isinstance(one, Statement)]
        values = {name: text for one in own for name, text in one.values.items()}
        return Statement(queries.merged([one.query for one in own]), rows.rows, own[-1].action, values)

    def _begin(self, call: Call) -> Value | None:
        path, name = path_of(call), last_name(call.callee) or call.name
        if name not in ("select", "query", *_WRITES):
            return None
        if isinstance(call.receiver, Related):
            return None
        if query := self._table_query(call):
            return self._place(call, Statement(query, None, _WRITES.get(name)))
        is_session = is_on_session(call)
        is_builder = path.startswith(_PACKAGES) and not is_session
        first = call.arguments.get(0)
        is_whole = isinstance(first, Class) and len(call.arguments.positional) == 1
        if not (is_builder or (is_session and name == "query") or (is_whole and self._query_of(first))):
            return None
        if name in _WRITES:
            query = self._query_of(first)
            return Statement(query, self._rows(first), _WRITES[name]) if query else None
        query = next(self._mentioned(call), Query(None, "?"))
        if query.entity is None and not path.startswith(_PACKAGES):
            return None
        query = query.formed(gives=forms.selected(call, is_whole=is_whole))
        return self._place(call, Statement(query, self._rows(first) if is_whole else None))

    def _method(self, call: Call, statement: Statement) -> Value:
        name, query, rows = call.name, statement.query, statement.rows
        maker = rows and classes.find(self.vm, classes.ancestry(self.vm, rows.cls), "query_class", rows.cls)
        if not is_of_super(call) and (own := own_method(self.session, maker, name)):
            return call.redirect(Bound(own, statement))
        action, values = statement.action, statement.values
        query = forms.refined(call, query)
        if name in ("filter", "where"):
            query = query.where(map(call.tracer.spell, call.node.arguments))
        elif name == "filter_by":
            query = query.where(
                text if key == "*" else f"{query.name}.{key} == {text}" for key, text in call.fields().items()
            )
        elif name == "values" or (name == "update" and action is None):
            values = values | _fields(call, call.written(0, "values"))
        elif name.startswith(("on_conflict_do_update", "on_duplicate_key")):
            action = "upsert"
        elif name == "select_from" and query.entity is None:
            named = next(self._mentioned(call), query)
            query = query._replace(entity=named.entity, name=named.name)
            query = query if self._query_of(call.arguments.get(0)) else query.formed(gives="other")
        if action is None and name in ("update", "delete"):
            return self._write(call, Statement(query, None, name, values))
        if action is None and name in _FETCHERS:
            if name in _GETTERS and rows:
                query = query.where([f"{self._key(rows.cls)} == {call.spell(0, 'ident')}"])
            step = queries.read(call.tracer, query, is_run=True)[1]
            is_known = rows and rows.member(self.vm, name)
            return gives(
                call, step, rows.method(name, self.vm, call.arguments) if rows and is_known else unknown()
            )
        is_reshaped = name in (
            "with_entities",
            "with_only_columns",
            "add_columns",
            "subquery",
            "exists",
            "cte",
        )
        return self._place(call, Statement(query, None if is_reshaped else rows, action, values))

    def _place(self, call: Call, statement: Statement) -> Value:
        if statement.action is None:
            statement.query, step = queries.read(call.tracer, statement.query, is_run=False)
            call.stands_for(step)
        return statement

    def _run(self, call: Call, statement: Statement) -> Value:
        if statement.action:
            listed = call.written(1, "values")
            statement.values = statement.values | (_fields(call, listed) if listed else {})
            return self._write(call, statement)
        step = queries.read(call.tracer, forms.refined(call, statement.query), is_run=True)[1]
        return gives(call, step, self._result(call, statement))

    def _result(self, call: Call, statement: Statement) -> Value:
        """The model of the rows knows what each way of running a statement gives."""
        if statement.rows is None or call.name not in _RUNNERS:
            return unknown()
        if call.name.startswith("fetch"):
            return list_of(unknown()) if call.name == "fetch_all" else unknown()
        call.arguments.positional[0] = statement.rows
        return call.proceed()

    def _write(self, call: Call, statement: Statement) -> Value:
        query = statement.query
        queries.withdraw(query)
        step = Step("write", None, query.entity, statement.action, None, query.expression, statement.values)
        return gives(call, call.tracer.add(step), self._result(call, statement))

    def _table_query(self, call: Call) -> Query | None:
        """Read `orders.insert()` and `Order.__table__.insert()`."""
        held = owner_node(call.node.callee)
        if isinstance(held, ir.Member) and held.name == "__table__":
            return self._query_of(call.tracer.seen.get(id(held.owner)))
        return None if isinstance(call.receiver, Class) else self._query_of(call.receiver)

    def _mentioned(self, call: Call) -> Iterator[Query]:
        values = (call.tracer.seen.get(id(one)) for one in nodes_in(call.node.arguments))
        return filter(None, map(self._query_of, values))

    def _query_of(self, value: Value | None) -> Query | None:
        for one in options_of(value):
            if isinstance(one, Class) and (mapping := mapping_of(self.session, one)):
                return Query(stored_in(mapping).at, mapping.name, form={"gives": "many"})
            is_table = isinstance(one, Library) and one.path.endswith(".Table()")
            if is_table and (name := text_of(made_with(one).get(0, "name"))):
                return Query(name, name)
        return None

    def _rows(self, cls: Value | None) -> Rows | None:
        return Rows(self.session, cls) if isinstance(cls, Class) else None

    def _key(self, cls: Value | None) -> str:
        mapping = mapping_of(self.session, cls) if isinstance(cls, Class) else None
        keys = [one.column.name for one in (mapping.all_fields if mapping else ()) if one.column.is_primary]
        name = mapping.name if mapping else "?"
        return f"{name}.{keys[0]}" if len(keys) == 1 else f"key({name})"


def _fields(call: Call, written: ir.Node | None) -> dict[str, str]:
    """A key may be the column itself: `{Order.paid: True}`."""
    if not isinstance(written, ir.MapOf):
        return call.fields(written)
    keys = (one.key.name if isinstance(one.key, ir.Member) else ir.keyword(one) for one in written.entries)
    return {
        str(key or "*"): call.tracer.spell(one.value) for key, one in zip(keys, written.entries, strict=True)
    }

"""GORM's chains. The call that ends one is its step."""

from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.effects.go.calls import spelled_from, struct_of, variable_at
from unwind_analysis.effects.go.queries import Query, add_clause, fields_at, query_of, test_at
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.effects.values import library_in
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Class,
    Library,
    Obj,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.orms.go.gorm.tables import Gorm
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import kinds

_PACKAGES = ("gorm.io/gorm.", "github.com/jinzhu/gorm.")
_SESSION = "gorm.io/gorm.DB()"
_CLAUSES = (
    *("Model", "Table", "Where", "Or", "Not", "Select", "Omit", "Joins", "InnerJoins", "Preload", "Order"),
    *("Limit", "Offset", "Group", "Having", "Distinct", "Unscoped", "Clauses", "Attrs", "Assign", "Debug"),
    *("WithContext", "Session", "Raw", "Association", "Scopes"),
)
_FILLING = ("First", "Take", "Last", "Find", "FirstOrInit", "FirstOrCreate", "FindInBatches", "Related")
_READS = (*_FILLING, "Scan", "Count", "Pluck", "Row", "Rows")
_WRITES = {
    **dict.fromkeys(("Create", "CreateInBatches"), "create"),
    **dict.fromkeys(("Update", "Updates", "UpdateColumn", "UpdateColumns"), "update"),
    "Save": "save",
    "Delete": "delete",
}
_LINKING = {"Append": "create", "Replace": "save", "Delete": "delete", "Clear": "delete"}
_HOOKS = {
    "create": ("Save", "Create"),
    "update": ("Save", "Update"),
    "save": ("Save",),
    "delete": ("Delete",),
}


class GormEffects(Effect):
    name = "gorm-effects"
    title = "GORM 1 and 2"
    covers = (
        "Chains with `Model`, `Table`, `Where` and `Preload`, `gorm.G`, `Raw`, `Exec`, `Association`, hooks, "
        "associations that are saved with their owner, `Transaction`, `Begin` and `Commit`"
    )
    omits = "What `Scopes` and `Joins` add to a query; callbacks; the code that `gen` writes"
    calls = frozenset({*_CLAUSES, *_READS, *_WRITES, *_LINKING, "Exec", "Transaction", "Begin", "Commit"})

    @cached_property
    def _orm(self) -> Gorm:
        return self.session.model(Gorm)

    def perform(self, call: Call) -> Value | None:
        callee, tracer = library_in(call.callee), call.tracer
        if callee is None or not callee.path.startswith(_PACKAGES):
            return None
        if call.name in _CLAUSES:
            return add_clause(call, callee, _SESSION)
        if call.name == "Transaction":
            with tracer.inside(tracer.add(Step("transaction"))):
                return self.vm.call(call.arguments.at(0), Library(_SESSION))
        if call.name == "Begin":
            tracer.open(Step("transaction"))
        elif call.name == "Commit":
            tracer.close("transaction")
        else:
            self._end(self._query(call, callee))
        return call.proceed()

    def _query(self, call: Call, callee: Library) -> Query:
        generic = self._generic_model(call, callee)
        query = query_of(call, callee, skipped=int(generic is not None))
        query.model = generic or query.model
        return query

    def _generic_model(self, call: Call, callee: Library) -> Class | None:
        value: Value = callee
        while isinstance(value, Library) and (origin := value.origin):
            if isinstance(origin.call, ir.Call) and getattr(origin.source, "path", "") == "gorm.io/gorm.G":
                written = origin.call.callee
                kind = written.operands[1] if isinstance(written, ir.Operator) else written
                return kinds.class_of(call.tracer.seen.get(id(kind)) or kinds.ANY)
            value = origin.source
        return None

    def _end(self, query: Query) -> None:
        call, tracer, step = query.call, query.call.tracer, None
        if call.name == "Exec":
            statement = call.arguments.get(query.skipped)
            step = add_sql(tracer, statement, spelled_from(call, query.skipped + 1))
        elif raw := query.link("Raw"):
            clause = query.clause(raw)
            step = add_sql(tracer, query.argument("Raw"), clause.parameters if clause else ()) or Step("read")
            step.result = variable_at(call, query.skipped)
        elif query.link("Association"):
            step = self._associated(query)
        elif call.name in _READS:
            self._read(query)
        elif call.name in _WRITES:
            self._write(query)
        if step:
            call.stands_for(tracer.add(step))

    def _read(self, query: Query) -> None:
        call, tracer = query.call, query.call.tracer
        filled = struct_of(self.session, next(iter(query.given), None)) if call.name in _FILLING else None
        query.model = filled if call.name == "Related" else query.model or filled
        if call.name in _FILLING and call.name not in ("Related", "FindInBatches") and query.given[1:]:
            query.filters.append(test_at(call, query.skipped + 1))
        step = call.stands_for(tracer.add(query.step(Step("read"))))
        step.result = variable_at(call, query.skipped + (call.name == "Pluck"))
        for link in (one for one in query.links if one.name == "Preload" and one.arguments):
            name = text_of(link.arguments.get(0) if link.arguments else None) or ""
            if related := self._relationship(query.model, name.partition(".")[0]):
                tracer.add(Step("read", entity=related.target))
        if call.name == "FirstOrCreate":
            with tracer.inside(tracer.add(Step("condition", expression=f"{step.result or UNKNOWN} == null"))):
                tracer.add(Step("write", step.name, step.entity, "create"))

    def _write(self, query: Query) -> None:
        call, action, row = query.call, _WRITES[query.call.name], next(iter(query.given), None)
        given = struct_of(self.session, row)
        query.model = (query.model or given) if action == "update" else (given or query.model)
        if action == "delete" and query.given[1:]:
            query.filters.append(test_at(call, query.skipped + 1))
        step = query.step(Step("write", action=action))
        if action == "create" and _is_on_conflict(query.argument("Clauses")):
            step.action = "upsert"
        if action == "update" and len(query.given) == 2:
            step.values = {text_of(row) or "*": call.spell(query.skipped + 1) or UNKNOWN}
        elif action != "delete" and row:
            step.values = fields_at(call, query.skipped)
        hooks = () if call.name.startswith("UpdateColumn") else _HOOKS[action]
        subject = query.argument("Model") if action == "update" else row
        self._run_hooks(query.model, subject, [f"Before{one}" for one in hooks])
        linked = [] if action == "delete" or query.link("Omit") else self._linked(query.model, subject)
        for related in (one for one in linked if one.kind == "belongsTo"):
            call.tracer.add(Step("write", entity=related.target, action="upsert"))
        call.stands_for(call.tracer.add(step))
        for related in (one for one in linked if one.kind != "belongsTo"):
            call.tracer.add(Step("write", entity=related.target, action="upsert"))
            if related.through:
                call.tracer.add(Step("write", entity=related.through, action="create"))
        self._run_hooks(query.model, subject, [f"After{one}" for one in reversed(hooks)])

    def _associated(self, query: Query) -> Step | None:
        related = self._relationship(query.model, text_of(query.argument("Association")) or "")
        if query.call.name not in _LINKING:
            return Step("read", entity=related.target if related else None, result=variable_at(query.call, 0))
        if related and related.through:
            return Step("write", entity=related.through, action=_LINKING[query.call.name])
        if related and related.kind == "belongsTo":
            return query.step(Step("write", action="update"))
        action = "update" if _LINKING[query.call.name] == "delete" else "save"
        return Step("write", entity=related.target if related else None, action=action)

    def _entity(self, model: Class | None) -> Entity | None:
        entities = self.session.entities(self._orm) if model else ()
        return next((one for one in entities if model and one.at == model.node.at), None)

    def _relationship(self, model: Class | None, name: str) -> Relationship | None:
        entity = self._entity(model)
        return next((one for one in entity.relationships if one.name == name), None) if entity else None

    def _linked(self, model: Class | None, row: Value | None) -> list[Relationship]:
        """Return the associations that the code was seen to fill, which GORM saves too."""
        if not isinstance(row, Obj) or not (entity := self._entity(model)):
            return []
        return [one for one in entity.relationships if not _is_empty(row.slots.get(one.name))]

    def _run_hooks(self, model: Class | None, row: Value | None, names: list[str]) -> None:
        for name in names if model and row else ():
            if model and row and kinds.way_to(self.vm, model, name) is not None:
                hook = self.vm.member(row, name)
                if isinstance(hook, Bound):
                    self.vm.call_with(hook, Arguments([Library(_SESSION)]))


def _is_empty(value: Value | None) -> bool:
    if isinstance(value, Obj):
        return not value.slots and not value.is_open
    return value is None or is_none(value) or (isinstance(value, Seq) and not value.items)


def _is_on_conflict(clause: Value | None) -> bool:
    return isinstance(clause, Obj) and getattr(clause.prototype, "path", "").endswith(".OnConflict")

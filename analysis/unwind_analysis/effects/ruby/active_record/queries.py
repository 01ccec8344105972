"""What reads through a model's class or a relation, and what builds a row from one."""

import re
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.effects.ruby.active_record.assigning import build
from unwind_analysis.effects.ruby.active_record.associations import as_columns
from unwind_analysis.effects.ruby.active_record.filters import by_key
from unwind_analysis.effects.ruby.active_record.query_call import QueryCall
from unwind_analysis.effects.ruby.active_record.statements import statement_of
from unwind_analysis.effects.ruby.active_record.tracking import (
    Criteria,
    Query,
    Tracked,
    step_on,
    unless_found,
)
from unwind_analysis.effects.ruby.reading import (
    all_spelled,
    fields,
    spelled,
    subject,
    written,
)
from unwind_analysis.effects.sql import add_sql
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import Closure, Library, Obj, Seq, Unknown, Value
from unwind_analysis.exchanges.ruby.macros import macros_of, run_as
from unwind_analysis.flows.spelling import negated
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.orms.ruby.active_record.model import BUILDING, FINDING, ActiveRecord
from unwind_analysis.orms.ruby.active_record.rows import Relation
from unwind_analysis.shapes.steps import Step

_AGGREGATES = {
    "count": "count",
    "exists?": "exists",
    "sum": "sum",
    "average": "average",
    "minimum": "min",
    "maximum": "max",
}
_LOADING = ("pluck", "pick", "ids", "each", "find_each", "map", "any?", "none?", "empty?", "many?", "size")
_REGROUPING = ("group", "from", "in_batches", "extending", "annotate", "with", "regroup", "only", "except")
_BATCHING = ("in_batches", "find_in_batches")
_BY_COLUMNS = re.compile(r"find_by_(\w+)!?")
_OF_THE_CLASS = ("unscoped", "all")


class Reading(QueryCall):
    def perform(self) -> Value | None:
        call, name = self._call, self._call.name
        if name in ("find_by_sql", "count_by_sql"):
            step = add_sql(self._tracer, *statement_of(call)) or step_on(self._session, "read", self._cls)
            call.stands_for(self._tracer.add(step))
            return list_of(self._row()) if name == "find_by_sql" else unknown()
        if BUILDING.fullmatch(name):
            return self._build()
        if FINDING.fullmatch(name):
            return self._find()
        if name in _AGGREGATES and not block_of(call.arguments):
            step = self._read(self._criteria.narrowed(self._tests() if name == "exists?" else []))
            columns = texts_of(call.arguments.get(0)) if name != "exists?" else []
            step.action = " ".join([_AGGREGATES[name], *filter(str.isidentifier, columns)])
            call.stands_for(step)
            return unknown()
        if name in _LOADING:
            if self._owner.node is None:
                self._read(self._criteria)
            return call.proceed()
        return self._narrow()

    def _narrow(self) -> Value | None:
        call, name, block = self._call, self._call.name, block_of(self._call.arguments)
        if name in _BATCHING and block:
            batch = self._query(self._criteria, None)
            with self._tracer.inside(
                self._tracer.add(Step("loop", result="batch", expression=subject(call)))
            ):
                return call_block(self._tracer.vm, block, batch)
        if name == "none":
            self._take_over()
            return Query(self._row(), Criteria(("false",)), call.node)
        if name in _OF_THE_CLASS and block:
            return call_block(self._tracer.vm, block)
        assert isinstance(call.callee, Library | Unknown)
        known = self._session.model(ActiveRecord).call(call.callee, call.arguments)
        result = self._owner if name in _REGROUPING else known
        if not isinstance(result, Relation):
            return known
        return (
            Query(self._row(), Criteria(), call.node)
            if block
            else self._query(self._narrowed(), result.row.selected)
        )

    def _narrowed(self) -> Criteria:
        call, name, criteria = self._call, self._call.name, self._criteria
        first, record = call.arguments.get(0), self._owner.row.record
        if name in ("where", "rewhere"):
            presets = fields(call) if isinstance(first, Obj) else {}
            return criteria.narrowed(self._tests(), as_columns(self._session, self._cls, presets))
        if name == "not" and (test := Criteria(tuple(self._tests())).test):
            return criteria.narrowed([negated(test)])
        if name in ("or", "and", "merge") and isinstance(first, Query):
            is_own = first.node is written(call, 0) and first.withdraw(self._tracer)
            other = first.criteria.test if is_own else f"id in {spelled(call, 0)}"
            if name != "or" or not (other and criteria.test):
                return criteria.narrowed(list(filter(None, [other])))
            return replace(criteria, filters=(f"{criteria.test} or {other}",), is_whole=False)
        for column, enum in record.enums.items() if record else ():
            if state := enum.state_of(name.removeprefix("not_")):
                sign = "!=" if name.startswith("not_") else "=="
                return criteria.narrowed([f'{column} {sign} "{state}"'])
        return criteria.narrowed(self._scope() if record and name in record.scopes else [])

    def _scope(self) -> list[str]:
        """A scope of one expression without parameters stands for its tests, and any other for itself."""
        vm, name = self._tracer.vm, self._call.name
        declared = [one for one in macros_of(vm, self._cls, "scope") if one.first == name][-1]
        function = declared.call.positional[-1]
        body = (
            vm.sources.body(function.node.at.path, function.node.body)
            if isinstance(function, Closure)
            else None
        )
        is_plain = body and not body.parameters and [type(one) for one in body.statements] == [ir.Jump]
        if is_plain and vm.exchange:
            with vm.exchange.aside():
                found = unless_thrown(lambda: run_as(vm, Query(self._row(), Criteria()), function))
            if isinstance(found, Query) and not re.search(r"[$?]", found.criteria.test or ""):
                return list(found.criteria.filters)
        return [f"{name}({', '.join(all_spelled(self._call))})"]

    def _find(self) -> Value:
        call, name, tracer = self._call, self._call.name, self._tracer
        if block_of(call.arguments):
            return self._row()
        tests = by_key(call) if name == "find" else self._tests() if name.rstrip("!").endswith("_by") else []
        if columns := _BY_COLUMNS.fullmatch(name):
            tests = [
                f"{a} == {b}" for a, b in zip(columns[1].split("_and_"), all_spelled(call), strict=False)
            ]
        step = call.stands_for(self._read(self._criteria.narrowed(tests)))
        row = self._row()
        row.is_filled = name.endswith(("!", "sole", "sole_by")) or name == "find"
        if row.is_filled:
            with unless_found(tracer, step):
                tracer.vm.note_thrown(Library("ActiveRecord::RecordNotFound"))
        first = call.arguments.get(0)
        if first and (name in ("first", "last", "take") or (name == "find" and isinstance(first, Seq))):
            return Query(self._row(), Criteria(), call.node)
        return row

    def _query(self, criteria: Criteria, selected: tuple[str, ...] | None) -> Query:
        row = Tracked(self._session, self._cls, was_new=False, selected=selected)
        query = Query(row, criteria, self._call.node)
        if self._is_chained and (self._owner.read or self._owner.node is None):
            query.read = self._call.stands_for(self._read(criteria))
        return query

    def _build(self) -> Value:
        call, name, criteria = self._call, self._call.name, self._criteria
        is_saved, row = "create" in name, Tracked(self._session, self._cls, was_new=True)
        if "_or_" not in name or name.startswith("create"):
            self._take_over()
            return build(call, row, criteria, is_saved=is_saved)
        sought = self._read(criteria.narrowed(self._tests() if name.startswith("find") else []))
        with unless_found(self._tracer, sought):
            build(call, row, criteria, is_saved=is_saved)
        call.stands_for(sought)
        if is_saved:
            return self._row()
        row.was_new, row.changes = None, [one._replace(conditions=()) for one in row.changes]
        return row

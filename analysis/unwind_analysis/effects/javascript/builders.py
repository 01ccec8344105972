"""Query builders, in which a chain of calls adds up to one statement."""

import re
from dataclasses import dataclass

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, texts_of
from unwind_analysis.effects.conditions import negation
from unwind_analysis.effects.javascript.filters import comparison, filter_of, joined
from unwind_analysis.effects.javascript.performing import take_back
from unwind_analysis.effects.javascript.reading import bare, fields, known_text, library_of, receivers
from unwind_analysis.effects.javascript.typeorm import SOFT_DELETES, entity_among
from unwind_analysis.effects.sql import steps_of_sql
from unwind_analysis.evaluate.values import Class, Obj, Unknown, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

# Kysely's, whose names are no one else's.
_STATEMENTS = {
    "selectFrom": None,
    "insertInto": "create",
    "updateTable": "update",
    "deleteFrom": "delete",
    **dict.fromkeys(("replaceInto", "mergeInto"), "upsert"),
}
_ACTIONS = {
    **dict.fromkeys(("insert", "insertAndFetch", "insertGraph", "batchInsert"), "create"),
    **dict.fromkeys(("update", "patch", "patchAndFetch", "increment", "decrement", *SOFT_DELETES), "update"),
    **dict.fromkeys(("patchAndFetchById", "updateAndFetchById"), "update"),
    **dict.fromkeys(("delete", "del", "deleteById", "truncate"), "delete"),
    **dict.fromkeys(("upsert", "upsertGraph", "merge", "orUpdate", "onDuplicateKeyUpdate"), "upsert"),
}
_TABLES = ("from", "into", "table")
_KNEX_STARTS = (*_TABLES, "select", "insert", "batchInsert", "count", "first", "distinct", "queryBuilder")
_RUNS = re.compile(r"execute\w*|get(One|Many|Raw|Count|Exists)\w*|first")
_WHERE = re.compile(r"(?:(and|or)W|w)here(Not(?!Null|In|Between))?(\w*)")
_JOIN = re.compile(r"(inner|left|right|full|cross|leftOuter|rightOuter)?[jJ]oin(AndSelect)?")
# Supabase's client has a method for each.
_OPERATORS = ("eq", "neq", "gt", "gte", "lt", "lte", "like", "ilike", "in", "is")
_TABLE = re.compile(r"(?:\w+\.)?([\w-]+)(?: +(?:as +)?\w+)?", re.IGNORECASE)
_SNAKE_CASE = re.compile(rb"new CamelCasePlugin\(|knexSnakeCaseMappers\(")
_KNEX = re.compile(r"knex(\.(default|knex|Knex))?(\(\)|\.Transaction|\(\)\.transaction\(\))?")


@dataclass(slots=True)
class _Query:
    """One that `has_run` stays as it is, and a further clause starts another."""

    step: Step
    test: ir.Node | None = None
    has_run: bool = False


class QueryBuilders(Effect):
    name = "query-builders"
    title = "Query builders"
    covers = "Knex, Objection, Kysely, Supabase's client and TypeORM's `createQueryBuilder`, with their joins"
    omits = "Conditions that a callback builds, and Objection's related queries"

    def perform(self, call: Call) -> Value | None:
        if call.is_own:
            return None
        queries: dict[Value, _Query] = call.tracer.state.setdefault(self.name, {})
        query = next((queries[one] for one in receivers(call) if one in queries), None) if queries else None
        if query is None:
            if (step := self._start(call)) is None:
                return None
            query = _Query(call.tracer.add(step))
        elif query.has_run and (call.name in _ACTIONS or _WHERE.match(call.name)):
            query = _Query(call.tracer.add(Step("read", entity=query.step.entity)), query.test)
        elif query.has_run:
            return None
        step = query.step
        self._clause(call, query)
        step.expression = call.tracer.spell(query.test) if query.test else None
        result = call.proceed()
        if step.kind == "write" and take_back(call, step):
            call.tracer.add(step)
        query.has_run = call.node.awaited
        call.tracer.attribute(result, call.stands_for(step))
        if not (query.has_run or (_RUNS.fullmatch(call.name) and call.name != "first")):
            queries[result] = query
        return result

    def _start(self, call: Call) -> Step | None:
        name, first = call.name, call.arguments.get(0)
        if name in _STATEMENTS and first:
            action = _STATEMENTS[name]
            return Step("write" if action else "read", entity=self._table(first), action=action)
        if name == "createQueryBuilder" and library_of(self.session, call.callee).startswith("typeorm"):
            sources: list[Value] = [first] if isinstance(first, Class) else receivers(call)
            return Step("read", entity=entity_among(self.session, sources))
        if name in ("query", "$query") and library_of(self.session, call.callee).startswith("objection"):
            owner = next(iter(receivers(call)), call.callee)
            cls = owner if isinstance(owner, Class) else self.session.types.of(owner)
            with self.vm.detached():
                return Step("read", entity=known_text(self.vm.member(cls, "tableName")) if cls else None)
        if name == "from" and library_of(self.session, call.callee).startswith("@supabase/"):
            return None if "storage" in chain_of(call.callee).names else Step("read")
        written = call.node.callee
        if name in _KNEX_STARTS and isinstance(written, ir.Member):
            return Step("read") if self._is_knex(call.receiver, written.owner) else None
        is_table = first and not call.node.constructs and not isinstance(first, Obj)
        return (
            Step("read", entity=self._table(first))
            if is_table and self._is_knex(call.callee, written)
            else None
        )

    def _is_knex(self, value: Value | None, written: ir.Node) -> bool:
        if isinstance(value, Unknown) and (ir.label(written) or "").rpartition(".")[2] == "knex":
            return True
        is_instance = not isinstance(value, Unknown) or not value.origin
        return is_instance and _KNEX.fullmatch(library_of(self.session, value)) is not None

    def _table(self, value: Value | None) -> ir.Site | str | None:
        if isinstance(value, Class):
            return entity_among(self.session, [value])
        found = _TABLE.fullmatch(known_text(value) or next(iter(texts_of(value)), ""))
        if found and self.session.memory.matching(_SNAKE_CASE):
            return re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", found[1]).lower()
        return found[1] if found else None

    def _clause(self, call: Call, query: _Query) -> None:
        name, step, first = call.name, query.step, call.arguments.get(0)
        names_table = name in (*_TABLES, "batchInsert") or (
            name == "update" and self._table(first) and not call.written(1)
        )
        if names_table:
            step.entity = self._table(first) or step.entity
        if name in _ACTIONS:
            step.kind, step.action = "write", _ACTIONS[name]
        if name in SOFT_DELETES:
            step.values = {"deletedAt": SOFT_DELETES[name]}
        elif name in ("increment", "decrement") and (column := known_text(first)):
            step.values[column] = f"{column} {'+' if name == 'increment' else '-'} {call.spell(1) or 1}"
        elif name in ("set", "update") and (column := known_text(first)) and call.written(1):
            step.values[column] = call.spell(1) or column
        elif step.action != "delete" and name in ("values", "set", *_ACTIONS) and name != "orUpdate":
            position = int(names_table or name.endswith("ById"))
            step.values |= fields(call, call.written(position)) if step.kind == "write" else {}
        elif name == "onConflict" and isinstance(body := call.written(0), ir.Function):
            lowered = self.vm.sources.body(body.at.path, body.body)
            step.action = "upsert" if lowered and "doUpdateSet" in lowered.called_names else step.action
        elif _JOIN.fullmatch(name) and (table := self._joined(call, step)):
            call.tracer.add(Step("read", entity=table))
        if test := self._test(call):
            query.test = joined("or" if name.startswith("orW") else "and", [query.test, test], call.node.at)

    def _joined(self, call: Call, step: Step) -> ir.Site | str | None:
        """TypeORM names a relation, as in `order.customer`, where the others name a table."""
        text = known_text(call.arguments.get(0)) or ""
        if "." not in text or not call.path.startswith("typeorm"):
            return self._table(call.arguments.get(0))
        entities = (
            one
            for model in self.session.models
            if model.name == "typeorm"
            for one in self.session.entities(model)
        )
        links = (link for one in entities if one.at == step.entity for link in one.relationships)
        return next((one.target for one in links if one.name == text.partition(".")[2]), None)

    def _test(self, call: Call) -> ir.Node | None:
        found, given = _WHERE.fullmatch(call.name), call.node.arguments
        if given and call.name.endswith(("ById", "InIds")):
            return ir.Operator("==" if call.name.endswith("ById") else "in", (ir.Name("id"), given[0]))
        if not given or not (found or call.name in (*_OPERATORS, "findOne", "match")):
            return None
        text, word = known_text(call.arguments.get(0)), found[3] if found else call.name
        test: ir.Node | None
        if text is None:
            test = filter_of(given[0], call.node.at) or ir.Opaque("a callback builds it")
        elif " " in text or "=" in text:
            test = self._fragment(call, text)
        elif len(given) == 3 and word in ("", "Ref"):
            test = comparison(known_text(call.arguments.get(1)) or "", ir.Name(text), given[2:])
        else:
            test = comparison(word or "eq", ir.Name(text), given[1:])
        test = test or ir.Opaque("its operator is not known")
        return negation(test) if found and found[2] else test

    def _fragment(self, call: Call, text: str) -> ir.Node | None:
        given = bare(call.written(1))
        listed = [call.tracer.spell(one) for one in given.items] if isinstance(given, ir.ListOf) else None
        steps = steps_of_sql(
            f"SELECT * FROM t WHERE {text.replace(':...', ':')}", listed or fields(call, given)
        )
        spelled = steps[0].expression if steps else None
        return ir.Name(f"({spelled})" if " or " in spelled else spelled) if spelled else None

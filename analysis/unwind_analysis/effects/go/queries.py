"""What the chains of GORM, xorm and Bun share. A clause is noted where it is written, and read at the end."""

import re
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.detail.chains import Link, chain_of
from unwind_analysis.effects.conditions import all_of
from unwind_analysis.effects.go.calls import spelled_from, struct_of
from unwind_analysis.effects.sql import sql_texts, steps_of_sql
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Class, Conditions, Library, Value, text_of
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.spelling import UNKNOWN
from unwind_analysis.orms.go.gorm.naming import snake
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import kinds

_TABLE = re.compile(r"[`\"]?(\w+)[`\"]?(?: .*)?")
_FILTERS = ("Where", "And", "ID", "In", "Not", "Or", "WhereOr")


@dataclass
class Clause:
    """`parameters` are the spelled arguments after the first."""

    test: str
    parameters: list[str]
    conditions: Conditions
    model: Class | None


@dataclass
class Query:
    """`skipped` counts the leading arguments of the call that ends it, such as a context."""

    call: Call
    links: tuple[Link, ...]
    skipped: int = 0
    model: Class | None = None
    filters: list[str] = field(default_factory=list)

    @property
    def given(self) -> list[Value]:
        return self.call.arguments.positional[self.skipped :]

    def link(self, *names: str) -> Link | None:
        return next((one for one in reversed(self.links) if one.name in names), None)

    def argument(self, *names: str) -> Value | None:
        link = self.link(*names)
        return link.arguments.get(0) if link and link.arguments else None

    def clause(self, link: Link | None) -> Clause | None:
        clause: Clause | None = link and self.call.tracer.state.get(__name__, {}).get(link.at)
        return clause

    def step(self, step: Step) -> Step:
        """Give a step the query's entity and filter."""
        if self.link("Table", "TableExpr"):
            table = _TABLE.fullmatch(text_of(self.argument("Table", "TableExpr")) or "")
            step.entity = table[1] if table else None
        if self.model and not step.entity:
            step.name, step.entity = self.model.node.name, self.model.node.at
        step.expression = all_of(self.filters)
        return step


def add_clause(call: Call, callee: Library, path: str) -> Value:
    """With one path for all, the clauses that branches add do not multiply the chain's values."""
    vm = call.tracer.vm
    test = test_at(call, 0, may_be_key=call.name == "ID")
    if call.name == "In":
        test = f"{text_of(call.arguments.get(0)) or UNKNOWN} in {call.spell(1) or UNKNOWN}"
    call.tracer.state.setdefault(__name__, {})[call.node.at] = Clause(
        test, spelled_from(call, 1), vm.conditions, _model_in(call)
    )
    return Library(path, origin=calls.origin_of_call(vm, callee, call.arguments))


def query_of(call: Call, callee: Library, skipped: int = 0) -> Query:
    query, now = Query(call, chain_of(callee).links[:-1], skipped), set(call.tracer.vm.conditions)
    if naming := query.clause(query.link("Model") or query.link("Table")):
        query.model = naming.model
    query.model = query.model or struct_of(call.tracer.vm.session, query.argument("Model"))
    for link in (one for one in query.links if one.name in _FILTERS):
        clause = query.clause(link)
        text = clause.test if clause and set(clause.conditions) <= now else UNKNOWN
        if link.name.endswith("Or") and query.filters:
            query.filters = [f"{' and '.join(query.filters)} or {text}"]
        else:
            query.filters.append(f"not ({text})" if link.name == "Not" else text)
    return query


def test_at(call: Call, position: int, *, may_be_key: bool = True) -> str:
    """A condition is SQL with its arguments, a struct or a map of equalities, or a primary key."""
    first, parameters = call.arguments.get(position), spelled_from(call, position + 1)
    if len(texts := sql_texts(first)) == 1 and isinstance(call.written(position), ir.Literal | ir.Operator):
        text = f"{texts[0]} = ?" if texts[0].isidentifier() and parameters else texts[0]
        steps = steps_of_sql(f"SELECT * FROM t WHERE {text}", parameters)
        return (steps[0].expression if steps else None) or UNKNOWN
    fields = fields_at(call, position)
    if "*" not in fields:
        return " and ".join(f"{snake(name)} == {value}" for name, value in fields.items()) or UNKNOWN
    is_key = may_be_key and not parameters and not struct_of(call.tracer.vm.session, first)
    return f"id == {fields['*']}" if is_key else f"matches({fields['*']})"


def _model_in(call: Call) -> Class | None:
    """`(*Order)(nil)` names a struct without being one."""
    match call.written(0):
        case ir.Call(kind, (ir.Literal(None),)):
            return kinds.class_of(call.tracer.seen.get(id(kind)) or kinds.ANY)
    return struct_of(call.tracer.vm.session, call.arguments.get(0))


def fields_at(call: Call, position: int) -> dict[str, str]:
    written = call.written(position)
    written = written.value if isinstance(written, ir.Cast) else written
    if isinstance(written, ir.Call) and written.constructs:
        written = ir.MapOf(tuple(one for one in written.arguments if isinstance(one, ir.Pair)))
    return call.fields(written) if written else {}

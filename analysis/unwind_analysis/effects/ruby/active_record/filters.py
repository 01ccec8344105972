"""Restate the arguments of `where` and of the finders as tests."""

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.effects.ruby.active_record.associations import as_columns
from unwind_analysis.effects.ruby.active_record.statements import statement_of
from unwind_analysis.effects.ruby.reading import all_spelled, entries, fields, spelled, written
from unwind_analysis.effects.sql import sql_texts, steps_of_sql
from unwind_analysis.evaluate.values import Obj, Seq
from unwind_analysis.flows.effect import Call
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.rows import Relation


def tests_of(call: Call, cls: Namespace) -> list[str]:
    """A hash gives a test for each entry, and a piece of SQL gives one."""
    first, node, tracer = call.arguments.get(0), written(call, 0), call.tracer
    if first is None:
        return []
    if isinstance(node, ir.MapOf):
        return _of_hash(tracer, cls, node, "")
    if isinstance(first, Obj) or (isinstance(first, Input) and "*" not in fields(call)):
        return [f"{name} == {text}" for name, text in fields(call).items()]
    text, parameters = statement_of(call)
    for piece in sql_texts(text)[:1]:
        for step in steps_of_sql(f"SELECT * FROM own WHERE {piece}", parameters):
            if step.entity == "own" and step.expression:
                return [step.expression]
    return [spelled(call, 0)]


def by_key(call: Call) -> list[str]:
    given = all_spelled(call)
    is_list = isinstance(call.arguments.get(0), Seq | Relation)
    if len(given) > 1:
        return [f"id in [{', '.join(given)}]"]
    return [f"id {'in' if is_list else '=='} {one}" for one in given]


def _of_hash(tracer: Tracer, cls: Namespace, node: ir.MapOf, prefix: str) -> list[str]:
    tests = []
    for key, held in entries(node).items():
        if isinstance(held, ir.MapOf):
            tests += _of_hash(tracer, cls, held, f"{key}.")
            continue
        ((name, text),) = as_columns(tracer.vm.session, cls, {prefix + key: tracer.spell(held)}).items()
        if key == "*":
            tests.append(text)
        elif isinstance(held, ir.Operator) and held.operator in ("..", "..."):
            signs = zip((">=", "<=" if held.operator == ".." else "<"), held.operands, strict=True)
            ends = ((sign, end) for sign, end in signs if not isinstance(end, ir.Opaque))
            tests += (f"{name} {sign} {tracer.spell(end)}" for sign, end in ends)
        else:
            is_plural = text.endswith("s.id" if name != prefix + key else "ids")
            is_list = is_plural or isinstance(tracer.seen.get(id(held)), Seq | Relation)
            tests.append(f"{name} {'in' if is_list else '=='} {text}")
    return tests

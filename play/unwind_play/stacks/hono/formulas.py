"""Print what only contracts need. The module `rules` is the generated service's own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_play import programs as p
from unwind_play.design.nodes import Table
from unwind_play.stacks.hono.literals import record
from unwind_play.stacks.hono.terms import ATOM, CHOICE, EQUALITY, OPERATORS, OR, UNARY, Term, operand

if TYPE_CHECKING:
    from unwind_play.stacks.hono.expressions import Expressions

_RULES = {
    **{one: one for one in ("exact", "later", "earlier", "seconds", "has", "sorted", "decimal")},
    **{one: one for one in ("union", "intersection", "difference")},
    "//": "floorDivide", "%": "modulo", "set of": "setOf", "subset": "isSubset",
    "length of string": "lengthOf", "sql and": "and", "sql or": "or",
    "sql same": "is", "sql differs": "isNot", "sql startswith": "startsWith", "sql endswith": "endsWith",
    "sql contains": "contains", "sql refers": "refers", "sql if": "constant",
}  # fmt: skip
_DRIZZLE = {
    "sql ==": "eq", "sql !=": "ne", "sql <": "lt", "sql <=": "lte", "sql >": "gt", "sql >=": "gte",
    "sql not": "not", "sql null": "isNull", "sql not null": "isNotNull", "sql in": "inArray",
    "sql not in": "notInArray",
}  # fmt: skip
_METHODS = {
    "exact +": "plus", "exact -": "minus", "exact *": "times", "exact /": "over", "exact //": "floorOver",
    "exact %": "modulo", "exact abs": "abs", "float": "toNumber", "startswith": "startsWith",
    "endswith": "endsWith", "contains": "includes", "lookup": "get",
}  # fmt: skip
_CONVERTERS = {"moment": "toDate", "whole": "toInteger", "json": "toJson"}
_QUERIES = {"find": "find", "rows": "findAll", "count": "count"}


def term(values: Expressions, value: p.Formula) -> Term:
    match value:
        case p.Stored():
            return Term(f"{table_of(values, value.table)}.{value.column.name.camel}")
        case p.Pick():
            return Term(f"{values.term(value.row).within(ATOM)}.{value.column.name.camel}")
        case p.Query(column=None):
            given = where(values, value.filter) if value.filter or value.kind == "find" else ""
            return Term(
                f"await {values.repository(value.table)}.{_QUERIES[value.kind]}({given})", CHOICE, "await"
            )
        case p.Query():
            assert value.column
            parts = [p.Stored(value.table, value.column), *filter(None, [value.filter])]
            return Term(f"await {rule(values, 'total', *map(values.text, parts)).text}", CHOICE, "await")
        case p.Fold():
            return _fold(values, value)
    return _applied(values, value)


def table_of(values: Expressions, table: Table) -> str:
    return values.imported(f"{table.name.camel}Table", "src/db/schema.ts")


def rule(values: Expressions, name: str, *given: str) -> Term:
    return Term(f"{values.imported('rules', 'src/rules.ts', is_whole=True)}.{name}({', '.join(given)})")


def where(values: Expressions, whole: p.Expression | None) -> str:
    """Columns that equal values are an object, as elsewhere in the service."""
    parts = whole.arguments if isinstance(whole, p.Apply) and whole.name == "sql and" else (whole,)
    pairs = [
        (one.arguments[0].column.name.camel, one.arguments[1])
        for one in parts
        if isinstance(one, p.Apply) and one.name in ("sql ==", "sql same")
        if isinstance(one.arguments[0], p.Stored) and not isinstance(one.arguments[1], p.Stored)
    ]
    if whole and len(dict(pairs)) < len(parts):
        return values.text(whole)
    return record([(name, values.text(one)) for name, one in pairs])


def _applied(values: Expressions, value: p.Apply) -> Term:
    name = value.name
    if name in ("given", "present"):
        own = values.raw(value.arguments[0])
        # TypeScript forgets in a callback what it knew of a property.
        return own if name == "given" and not values.depth else rule(values, "present", own.text)
    given = [values.term(one) for one in value.arguments]
    texts = [one.text for one in given]
    if name in _RULES:
        return rule(values, _RULES[name], *texts)
    if name in _DRIZZLE:
        return Term(f"{values.imported(_DRIZZLE[name], 'drizzle-orm')}({', '.join(texts)})")
    if name in _METHODS:
        return Term(f"{given[0].within(ATOM)}.{_METHODS[name]}({', '.join(texts[1:])})")
    if name in _CONVERTERS:
        return values.converted(_CONVERTERS[name], *texts)
    match name:
        case "sent" | "text" | "group":
            return given[0]
        case "set":
            return (
                rule(values, "setOf", f"[{', '.join(texts)}]") if texts[1:] else Term(f"[{''.join(texts)}]")
            )
        case "length of set":
            return Term(f"{given[0].within(ATOM)}.length")
        case "compare ==" | "compare !=":
            same = rule(values, "same", *texts)
            return same if name == "compare ==" else Term(f"!{same.text}", UNARY)
        case "sql unless" | "sql only if":
            fixed = rule(values, "constant", "true" if name == "sql unless" else "false").text
            then, otherwise = (
                (fixed, given[1].as_arm()) if name == "sql unless" else (given[1].as_arm(), fixed)
            )
            return Term(f"{given[0].within(OR)} ? {then} : {otherwise}", CHOICE, "?")
    symbol, level = OPERATORS[name.removeprefix("compare ")]
    assert level > EQUALITY
    return Term(f"{operand(rule(values, 'compare', *texts), symbol, level)} {symbol} 0", level, symbol)


def _fold(values: Expressions, fold: p.Fold) -> Term:
    source, item = values.term(fold.source), values.local(fold.item)
    values.depth += 1
    passes, body = fold.condition and values.text(fold.condition), values.text(fold.value)
    values.depth -= 1
    kept = Term(f"{source.within(ATOM)}.filter(({item}) => {passes})") if passes else source
    if fold.kind == "any":
        return Term(f"{kept.within(ATOM)}.some(({item}) => {body})")
    if fold.kind == "count":
        return Term(f"{kept.within(ATOM)}.length")
    if fold.kind == "index":
        return rule(values, "indexBy", kept.text, f"({item}) => {body}")
    mapped = kept if body == item else Term(f"{kept.within(ATOM)}.map(({item}) => {body})")
    word = {"set": "setOf", "sum": "sum", "exact sum": "exactSum"}.get(fold.kind)
    return rule(values, word, mapped.text) if word else mapped

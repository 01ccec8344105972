"""Print what only contracts need. The module `rules` is the generated service's own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_play import programs as p
from unwind_play.stacks.fastapi.source import attribute, call, repository
from unwind_play.stacks.fastapi.terms import Binding, Printed

if TYPE_CHECKING:
    from unwind_play.stacks.fastapi.expressions import Expressions

_FUNCTIONS = {
    **{one: f"rules.{one}" for one in ("exact", "moment", "present", "decimal")},
    **{one: f"rules.{one}" for one in ("later", "earlier", "seconds")},
    **{one: one for one in ("float", "sorted")},
    **{f"sql {one}": f"rules.{one}" for one in ("startswith", "endswith", "contains", "refers")},
    **{f"sql {one}": f"sa.{one}_" for one in ("and", "or", "not")},
    "text": "str", "json": "convert.to_wire", "set of": "set", "length of set": "len",
    "length of string": "len", "exact abs": "abs", "sql if": "rules.constant",
}  # fmt: skip
_METHODS = {
    **{one: one for one in ("startswith", "endswith", "union", "intersection", "difference")},
    "subset": "issubset", "lookup": "get", "sql in": "in_", "sql not in": "not_in",
    "sql differs": "is_distinct_from",
}  # fmt: skip
_ORDERS = ("==", "!=", "<", "<=", ">", ">=")
_OPERATORS = {
    **{f"{kind} {one}": (one, Binding.COMPARISON) for kind in ("sql", "compare") for one in _ORDERS},
    **{f"exact {one}": (one, Binding.SUM) for one in "+-"},
    **{f"exact {one}": (one, Binding.PRODUCT) for one in ("*", "/", "//", "%")},
    **{one: (one, Binding.PRODUCT) for one in ("//", "%")},
    "sql same": ("==", Binding.COMPARISON),
}
_FOLDS = {"any": "any", "count": "sum", "sum": "sum", "exact sum": "rules.exact_sum"}
_QUERIES = {"find": "find", "rows": "find_all", "count": "count"}


def printed(values: Expressions, value: p.Formula) -> Printed:
    match value:
        case p.Stored():
            return Printed(f"{values.model(value.table)}.{attribute(value.column.name)}")
        case p.Pick():
            return Printed(f"{values.text(value.row)}.{attribute(value.column.name)}")
        case p.Query(column=None):
            method = f"db.{repository(value.table.name)}.{_QUERIES[value.kind]}"
            return Printed(call(method, *criteria(values, value.filter)))
        case p.Query():
            assert value.column
            column = values.text(p.Stored(value.table, value.column))
            return Printed(call("rules.total", "db", column, *criteria(values, value.filter)))
        case p.Fold():
            return Printed(_fold(values, value))
    return _applied(values, value)


def criteria(values: Expressions, whole: p.Expression | None) -> list[str]:
    if isinstance(whole, p.Apply) and whole.name == "sql and":
        return [own for one in whole.arguments for own in criteria(values, one)]
    return [values.text(whole)] if whole else []


def _applied(values: Expressions, value: p.Apply) -> Printed:
    name, first = value.name, next(iter(value.arguments), None)
    if name in ("sent", "given", "present") and isinstance(first, p.Input):
        given = [Printed(values.as_validated(first))]
    else:
        given = [values.printed(one) for one in value.arguments]
    texts = [one.text for one in given]
    if name in _FUNCTIONS:
        return Printed(call(_FUNCTIONS[name], *texts))
    if name in _METHODS:
        return Printed(call(f"{given[0].within(Binding.ATOM)}.{_METHODS[name]}", *texts[1:]))
    if name in ("sql ==", "sql !=") and texts[1] in ("True", "False"):
        return Printed(call(f"{texts[0]}.is_", str((texts[1] == "True") == (name == "sql =="))))
    if name in _OPERATORS:
        symbol, binding = _OPERATORS[name]
        left = given[0].within(binding + (binding == Binding.COMPARISON))
        return Printed(f"{left} {symbol} {given[1].within(binding + 1)}", binding)
    match name:
        case "sent" | "given" | "whole":
            return given[0]
        case "group":
            return Printed(f"({texts[0]})")
        case "set":
            return Printed("{" + ", ".join(texts) + "}" if texts else "set()")
        case "has" | "contains":
            return Printed(
                f"{given[1].within(Binding.SUM)} in {given[0].within(Binding.SUM)}", Binding.COMPARISON
            )
        case "sql null" | "sql not null":
            return Printed(f"{texts[0]}.{'is_' if name == 'sql null' else 'is_not'}(None)")
    return _chosen(values, value, given[1])


def _chosen(values: Expressions, value: p.Apply, rest: Printed) -> Printed:
    question, inner = value.arguments
    if value.name == "sql unless" and isinstance(question, p.IsNull) and isinstance(inner, p.Apply):
        column, given = inner.arguments[0], inner.arguments[-1]
        if inner.name == "sql ==" and given == p.Apply("given", (question.value,)):
            return Printed(call("equals_if_given", values.text(column), values.text(given)))
    test, own = values.printed(question).within(Binding.OR), rest.within(Binding.OR)
    then, otherwise = ("sa.true()", own) if value.name == "sql unless" else (own, "sa.false()")
    return Printed(f"{then} if {test} else {otherwise}", Binding.CHOICE)


def _fold(values: Expressions, fold: p.Fold) -> str:
    source = values.printed(fold.source).within(Binding.OR)
    item = values.names.get(fold.item.name) or values.bind(fold.item)
    passes = f" if {values.printed(fold.condition).within(Binding.OR)}" if fold.condition else ""
    inside = f"{values.text(fold.value)}{f': {item}' * (fold.kind == 'index')} for {item} in {source}{passes}"
    if fold.kind in ("set", "index"):
        return "{" + inside + "}"
    return f"[{inside}]" if fold.kind == "list" else call(_FOLDS[fold.kind], inside)

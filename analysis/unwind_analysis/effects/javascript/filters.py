"""Restate the objects by which ORMs choose rows: `{ total: { gt: 5 } }` is `total > 5`."""

from collections.abc import Sequence
from functools import reduce

from unwind_analysis import ir
from unwind_analysis.effects.conditions import negation
from unwind_analysis.effects.javascript.reading import bare
from unwind_analysis.flows.effect import Call

# Prisma's, MongoDB's and Sequelize's keys, and the functions of TypeORM and Drizzle, in lower case.
_SIGNS = {
    **dict.fromkeys(("eq", "equal", "equals", "is", "=", "=="), "=="),
    **dict.fromkeys(("gt", "morethan", ">"), ">"),
    **dict.fromkeys(("gte", "morethanorequal", ">="), ">="),
    **dict.fromkeys(("lt", "lessthan", "<"), "<"),
    **dict.fromkeys(("lte", "lessthanorequal", "<="), "<="),
    **dict.fromkeys(("in", "inarray"), "in"),
    **{one: one for one in ("like", "ilike", "between", "contains", "regex", "exists", "some", "every")},
    "startswith": "starts_with",
    "endswith": "ends_with",
    "has": "contains",
}
_OPPOSITES = {
    **dict.fromkeys(("ne", "neq", "not", "isnot", "is not", "!=", "<>"), "eq"),
    **dict.fromkeys(("nin", "notin", "notinarray", "not in"), "in"),
    **{f"not{one}": one for one in ("like", "ilike", "between", "exists", "null")},
    "none": "some",
    "isnotnull": "null",
}
_QUANTIFIERS = ("some", "every", "none")
# They say how to compare, and not what.
_MODIFIERS = ("mode", "options")


def comparison(word: str, left: ir.Node, rest: Sequence[ir.Node]) -> ir.Node | None:
    word = word.lower()
    if word in _OPPOSITES:
        return negation(comparison(_OPPOSITES[word], left, rest) or left)
    if word in ("null", "isnull"):
        return ir.Operator("==", (left, ir.Literal(None)))
    return ir.Operator(_SIGNS[word], (left, *rest)) if word in _SIGNS and rest else None


def joined(word: str, tests: Sequence[ir.Node | None], at: ir.Site) -> ir.Node | None:
    known = [one for one in tests if one]
    return reduce(lambda left, right: ir.Logical(word, left, right, at), known) if known else None


def spell_filter(call: Call, written: ir.Node | None) -> str | None:
    test = filter_of(written, call.node.at)
    return call.tracer.spell(test) if test else None


def filter_of(written: ir.Node | None, at: ir.Site, within: ir.Node | None = None) -> ir.Node | None:
    """A list has alternatives. Of a filter that is made elsewhere, it is only said that rows match it."""
    match bare(written):
        case None | ir.Function():
            return None
        case ir.MapOf(entries):
            return joined("and", [_entry(one, at, within) for one in entries], at)
        case ir.ListOf(items):
            return joined("or", [filter_of(one, at, within) for one in items], at)
        case ir.Spread(other) | other:
            return ir.Operator("matches", (*filter(None, [within]), other))


def _entry(pair: ir.Pair, at: ir.Site, within: ir.Node | None) -> ir.Node | None:
    value = bare(pair.value) or pair.value
    if pair.key is None:
        return filter_of(value, at, within)
    key = pair.key.name if isinstance(pair.key, ir.Member) else ir.keyword(pair)
    word = str(key).removeprefix("$").lower()
    if word in ("and", "or"):
        parts = value.items if isinstance(value, ir.ListOf) else [value]
        parts = [ir.MapOf((one,)) for one in value.entries] if isinstance(value, ir.MapOf) else parts
        return joined(word, [filter_of(one, at, within) for one in parts], at)
    if word in ("not", "nor") and (within is None or isinstance(value, ir.MapOf)):
        inner = filter_of(value, at, within)
        return inner and negation(inner)
    if within and word in _MODIFIERS:
        return None
    if within and word in (*_QUANTIFIERS, "is", "isnot") and isinstance(value, ir.MapOf):
        if word not in _QUANTIFIERS:
            inner = filter_of(value, at, within)
            return negation(inner) if inner and word == "isnot" else inner
        value = filter_of(value, at) or ir.Literal(True)
    if within and (test := comparison(word, within, [value])):
        return test
    column = pair.key if key is None else ir.Member(within, str(key)) if within else ir.Name(str(key))
    if isinstance(value, ir.MapOf):
        # Prisma names a key of several columns after them.
        is_compound = key == "_".join(str(ir.keyword(one)) for one in value.entries) and value.entries[1:]
        return filter_of(value, at, within if is_compound else column)
    return _tested(column, value)


def _tested(column: ir.Node, value: ir.Node) -> ir.Node:
    name = ir.called_name(value) or "" if isinstance(value, ir.Call) else ""
    if isinstance(value, ir.Call) and name[:1].isupper():
        if name == "Not" and value.arguments:
            return negation(_tested(column, value.arguments[0]))
        if test := comparison(name, column, value.arguments):
            return test
    return ir.Operator("in" if isinstance(value, ir.ListOf) else "==", (column, value))

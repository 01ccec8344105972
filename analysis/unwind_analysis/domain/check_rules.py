"""Restate a CHECK constraint as a clause. A test may be unknown in SQL, and then the CHECK passes."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from sqlglot import exp

from unwind_analysis.domain.sql_parsing import parse_condition
from unwind_analysis.shapes import rules
from unwind_analysis.shapes.entities import Column
from unwind_analysis.shapes.rules import NUMERIC, OPPOSITES, Rule, UnrestatableError, both, either

_SIGNS: dict[type, str] = {
    exp.EQ: "==",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
# SQL rounds a quotient and signs a remainder in other ways.
_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}


class _Term(NamedTuple):
    """It is NULL if any of `nullable` is."""

    text: str
    kind: str
    nullable: tuple[str, ...] = ()


def rule_of(sql: str, columns: Sequence[Column]) -> str | None:
    condition = parse_condition(sql)
    try:
        return str(_Restater(columns).test(condition, True, True)) if condition else None
    except (UnrestatableError, RecursionError):
        return None


class _Restater:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = {(one.column or one.name).lower(): one for one in columns}

    def test(self, node: exp.Expr, wanted: bool, or_unknown: bool) -> Rule:
        """Say when the node has the `wanted` value, or else is unknown if that counts too."""
        left, right = node.this, node.args.get("expression")
        if node.args.get("negate"):
            wanted = not wanted
        match node:
            case exp.Paren():
                return self.test(left, wanted, or_unknown)
            case exp.Not():
                return self.test(left, not wanted, or_unknown)
            case exp.And() | exp.Or():
                join = both if isinstance(node, exp.And) == wanted else either
                return join(self.test(one, wanted, or_unknown) for one in (left, node.expression))
            case exp.Is() if isinstance(right, exp.Null):
                return self._is_null(left, wanted)
            case exp.Is() if isinstance(right, exp.Boolean):
                return self.test(left, right.this == wanted, not wanted)
            case exp.Between() if not node.args.get("symmetric"):
                ends = ((">=", node.args["low"]), ("<=", node.args["high"]))
                parts = (self._compared(left, sign, end, wanted, or_unknown) for sign, end in ends)
                return (both if wanted else either)(parts)
            case exp.In() if node.expressions:
                return self._among(left, node.expressions, wanted, or_unknown)
            case exp.EQ() if isinstance(right, exp.Any) and isinstance(array := _bare(right.this), exp.Array):
                return self._among(left, array.expressions, wanted, or_unknown)
            case exp.EQ() | exp.NEQ() if _is_test(left) and _is_test(node.expression):
                same = exp.and_(exp.or_(exp.not_(left), right), exp.or_(left, exp.not_(node.expression)))
                return self.test(same, wanted == isinstance(node, exp.EQ), or_unknown)
            case _ if type(node) in _SIGNS:
                return self._compared(left, _SIGNS[type(node)], node.expression, wanted, or_unknown)
        term = self._term(node)
        if term.kind != "boolean":
            raise UnrestatableError
        return _guarded(term.text if wanted else f"not {term.text}", [term], or_unknown)

    def _is_null(self, node: exp.Expr, wanted: bool) -> Rule:
        """This much can be said of a column of any type that has None."""
        return _guarded(not wanted, [self._term(node)], wanted)

    def _compared(self, left: exp.Expr, sign: str, right: exp.Expr, wanted: bool, or_unknown: bool) -> Rule:
        first, second = self._term(left), self._term(right)
        if "none" in (first.kind, second.kind):
            return or_unknown
        if first.kind == "boolean" and second.text in ("0", "1"):
            second = _Term(str(second.text == "1"), "boolean")
        if not rules.are_comparable(first.kind, sign, second.kind):
            raise UnrestatableError
        text = f"{first.text} {sign if wanted else OPPOSITES[sign]} {second.text}"
        return _guarded(text, [first, second], or_unknown)

    def _among(self, left: exp.Expr, options: list[exp.Expr], wanted: bool, or_unknown: bool) -> Rule:
        first, others = self._term(left), list(map(self._term, options))
        if any(one.nullable or one.kind != first.kind for one in others):
            parts = (self._compared(left, "==", one, wanted, or_unknown) for one in options)
            return (either if wanted else both)(parts)
        text = f"{first.text} {'in' if wanted else 'not in'} [{', '.join(one.text for one in others)}]"
        return _guarded(text, [first], or_unknown)

    def _term(self, node: exp.Expr) -> _Term:
        match node:
            case exp.Paren():
                return self._term(node.this)
            case exp.Null():
                return _Term("None", "none")
            case exp.Literal() | exp.Boolean():
                value = node.to_py()
                plain = float(value) if isinstance(value, Decimal) else value
                return _Term(repr(plain), rules.kind_of(plain))
            case exp.Column() if column := self._columns.get(node.name.lower()):
                return _column(column)
            case exp.Cast() if not node.to.expressions:
                return _cast(self._term(node.this), node.to)
            case exp.Neg() | exp.Abs() if (inner := self._term(node.this)).kind in NUMERIC:
                return inner._replace(
                    text=f"-{inner.text}" if type(node) is exp.Neg else f"abs({inner.text})"
                )
            case exp.Length() if (inner := self._term(node.this)).kind == "string":
                if not node.args.get("binary"):
                    return _Term(f"len({inner.text})", "integer", inner.nullable)
            case exp.Coalesce() if len(node.expressions) == 1:
                first, second = self._term(node.this), self._term(node.expressions[0])
                if (
                    first.nullable in ((), (first.text,))
                    and first.kind == second.kind
                    and not second.nullable
                ):
                    return _Term(f"coalesce({first.text}, {second.text})", first.kind)
            case _ if type(node) in _ARITHMETIC:
                first, second = self._term(node.this), self._term(node.expression)
                if first.kind in NUMERIC and second.kind in NUMERIC:
                    text = f"({first.text} {_ARITHMETIC[type(node)]} {second.text})"
                    return _Term(text, min(first.kind, second.kind), first.nullable + second.nullable)
        raise UnrestatableError


def _column(column: Column) -> _Term:
    if column.is_list or column.type not in rules.KINDS or not rules.is_name(column.name):
        raise UnrestatableError
    return _Term(column.name, rules.KINDS[column.type], (column.name,) * column.is_nullable)


def _cast(term: _Term, to: exp.DataType) -> _Term:
    """PostgreSQL's dumps are full of casts that change nothing."""
    is_idle = to.is_type("text", "varchar") if term.kind == "string" else to.is_type("decimal", "double")
    if not (is_idle and term.kind in ("string", *NUMERIC)):
        raise UnrestatableError
    return term


def _guarded(rule: Rule, terms: Sequence[_Term], or_unknown: bool) -> Rule:
    names = [name for one in terms for name in one.nullable]
    if or_unknown:
        return either([*(f"{one} is None" for one in names), rule])
    return both([*(f"{one} is not None" for one in names), rule])


def _bare(node: exp.Expr) -> exp.Expr:
    return _bare(node.this) if isinstance(node, exp.Paren | exp.Cast) else node


def _is_test(node: exp.Expr) -> bool:
    return isinstance(node.unnest(), exp.Predicate | exp.Connector | exp.Not)

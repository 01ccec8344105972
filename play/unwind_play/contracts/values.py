"""Translate an expression into a program's. It must be defined wherever that is worked out."""

from fractions import Fraction
from functools import reduce
from typing import cast

from unwind_analysis.contracts.expressions import FALSE, INPUT, NOW, TRUE, Expression, test
from unwind_analysis.contracts.kinds import INT, joined
from unwind_analysis.contracts.store import NOTHING
from unwind_play import programs as p
from unwind_play.contracts import forms
from unwind_play.contracts.ages import unaged
from unwind_play.contracts.drafts import Draft, Scope, Snapshot
from unwind_play.contracts.folds import Folds
from unwind_play.contracts.forms import Leaf
from unwind_play.contracts.rows import Rows
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.design.nodes import Column, spec_value

_LARGEST = 2**53
_OPPOSITES = {"==": "!=", "<": ">=", "<=": ">"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_LIKE_PYTHON = ("startswith", "endswith", "contains", "union", "intersection", "difference", "subset")


class Values:
    """With `is_exact`, a number is an exact ratio. Without, it must be one that `is_plain`."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.rows = Rows(draft, self)
        self.folds = Folds(draft, self)

    def test(self, whole: Expression, scope: Scope, *, is_true: bool = True) -> p.Expression:
        """Return the condition, or its opposite."""
        whole = scope.facts.simple(whole)
        parts = whole.operands
        match whole.operator:
            case "constant":
                return p.Constant(whole.value == is_true)
            case "not":
                return self.test(parts[0], scope, is_true=not is_true)
            case "and" | "or":
                found, is_all = [], whole.operator == "and"
                for one in parts:
                    found.append(self.test(one, scope, is_true=is_true))
                    scope = scope.given(one, is_true=is_all)
                found = found if is_all == is_true else list(map(_grouped, found))
                return reduce(
                    lambda left, right: p.Binary("and" if is_all == is_true else "or", left, right), found
                )
            case "==" | "<" | "<=":
                return self._compared(whole.operator if is_true else _OPPOSITES[whole.operator], parts, scope)
        code = self._computed(whole, scope, False)
        if not is_true and isinstance(code, p.Binary) and code.operator == "==":
            return p.Binary("!=", code.left, code.right)
        return code if is_true else code.value if isinstance(code, p.Not) else p.Not(code)

    def needed(self, whole: Expression, scope: Scope, is_exact: bool | None = None) -> p.Expression:
        """Return a value that is known not to be None."""
        return self.value(whole, scope, is_exact, is_needed=True)

    def value(
        self, whole: Expression, scope: Scope, is_exact: bool | None = None, *, is_needed: bool = False
    ) -> p.Expression:
        is_exact = whole.type.kind == "number" if is_exact is None else is_exact and whole.type.is_numeric
        if whole.operator == "fit":
            return self.value(
                whole.operands[0], scope, is_exact, is_needed=is_needed or not whole.type.is_optional
            )
        if leaf := self._leaf(whole, scope):
            return self._held(whole, leaf, scope, is_exact, is_needed)
        if whole.operator in ("if", "coalesce"):
            return self._chosen(whole, scope, is_exact, is_needed)
        if whole.type.kind == "bool":
            return self.test(whole, scope)
        code = self._computed(whole, scope, is_exact)
        return p.Apply("exact", (code,)) if is_exact and whole.type.kind == "int" else code

    def for_column(self, whole: Expression, column: Column, scope: Scope) -> p.Expression:
        is_exact = column.type == "decimal" or not self.is_plain(whole)
        may_be_null = scope.facts.may_be(whole, None)
        if may_be_null and whole != NOTHING and (is_exact or column.is_list):
            is_none = test("==", whole, NOTHING)
            inner = self.for_column(whole, column, scope.given(is_none, is_true=False))
            return p.Choose(self.test(is_none, scope), p.Constant(None), inner)
        code = self.value(whole, scope, is_exact, is_needed=not may_be_null)
        if whole.type.kind == "set":
            return self.listed(code, column)
        if whole.type.kind == "int" and not is_exact and (whole.uses("+") or whole.uses("-")):
            return p.Apply("whole", (code,))
        return forms.stored(code, column, is_exact=is_exact, may_be_null=may_be_null)

    def listed(self, members: p.Expression, column: Column) -> p.Expression:
        code: p.Expression = p.Items(()) if members == p.Apply("set", ()) else p.Apply("sorted", (members,))
        if column.type not in ("uuid", "float", "decimal") or code == p.Items(()):
            return code
        item = self.draft.member
        return p.Fold("list", item, code, forms.stored(item, column, is_exact=column.type != "uuid"))

    def is_plain(self, whole: Expression) -> bool:
        """Whether it is as exact without ratios: nothing is computed, and no decimal is read."""
        own = unaged(whole)[0]
        if own.type.kind != "number" or own.operator == "constant":
            return True
        if own.operator in ("if", "coalesce", "fit"):
            return all(map(self.is_plain, own.operands))
        if own.operator == "field":
            return self.draft.column(*own.column).type == "float"
        return own.operator == "variable" and own.name.startswith(INPUT)

    def _leaf(self, whole: Expression, scope: Scope) -> Leaf | None:
        own, is_old = unaged(whole)
        if own.operator == "field":
            return self.rows.field(own, scope, is_old=is_old)
        if own.operator != "variable":
            return None
        if own.name.startswith(INPUT):
            return forms.sent(self.draft, own.name.removeprefix(INPUT))
        if own.name == NOW and NOW not in self.draft.variables:
            self.draft.variables[NOW] = self.draft.named("moment", p.Builtin("now"), is_early=True)
        item = scope.bound.get(own.name) or self.draft.variables.get(own.name)
        if item is None or isinstance(item, Snapshot):
            return self.rows.key(own, item)
        return Leaf(item, "unknown")

    def _held(
        self, whole: Expression, leaf: Leaf, scope: Scope, is_exact: bool, is_needed: bool
    ) -> p.Expression:
        is_exact = is_exact and not (leaf.type == "unknown" and whole.type.kind == "number")
        is_converted, is_known = (
            forms.is_converted(leaf, is_exact=is_exact),
            not scope.facts.may_be(whole, None),
        )
        is_there = is_needed or is_known
        if not (is_there or is_converted):
            return p.Apply("sent", (leaf.code,)) if leaf.type == "date" else leaf.code
        is_simple = isinstance(leaf.code, p.Input | p.Local | p.Cell)
        code = leaf.code
        if whole.type.is_optional:
            code = p.Apply("given" if is_simple and (is_known or not is_there) else "present", (code,))
        elif isinstance(code, p.Input) and leaf.type in ("date", "datetime", "uuid"):
            code = p.Apply("sent", (code,))
        code = forms.computed(leaf._replace(code=code), self.draft, is_exact=is_exact)
        return code if is_there else p.Choose(p.IsNull(leaf.code), p.Constant(None), code)

    def _chosen(self, whole: Expression, scope: Scope, is_exact: bool, is_needed: bool) -> p.Expression:
        question, then, otherwise = whole.operands[0], whole.operands[-2], whole.operands[-1]
        if whole.operator == "coalesce":
            question = test("not", test("==", then, NOTHING))
        question = scope.facts.simple(question)

        def arm(part: Expression, is_true: bool) -> p.Expression:
            inner, is_there = scope.given(question, is_true=is_true), is_true and whole.operator == "coalesce"
            code = self.value(part, inner, is_exact, is_needed=is_needed or is_there)
            return p.Apply("present", (code,)) if is_needed and part == NOTHING else code

        if question in (TRUE, FALSE):
            return arm(then, True) if question == TRUE else arm(otherwise, False)
        asked, first, second = self.test(question, scope), arm(then, True), arm(otherwise, False)
        if whole.operator == "coalesce" and isinstance(first, p.Apply) and first.name == "given":
            held = first.arguments[0]
            if not isinstance(held, p.Input) or held.property.shape.format is None:
                return p.Binary("coalesce", held, second)
        return p.Choose(asked, first, second)

    def _compared(self, symbol: str, sides: tuple[Expression, ...], scope: Scope) -> p.Expression:
        left, right = sides
        if left.operator == "constant":
            left, right, symbol = right, left, _MIRRORED[symbol]
        if right == NOTHING:
            leaf = self._leaf(left, scope)
            is_null = p.IsNull(leaf.code if leaf else self.value(left, scope))
            return is_null if symbol == "==" else p.Not(is_null)
        is_exact, is_order = not (self.is_plain(left) and self.is_plain(right)), symbol not in ("==", "!=")
        first, second = (self.value(one, scope, is_exact, is_needed=is_order) for one in (left, right))
        kind = (joined(left.type, right.type) or left.type).kind
        if is_exact or kind in ("time", "set") or (kind == "string" and is_order):
            return p.Apply(f"compare {symbol}", (first, second))
        return p.Binary(cast(p.BinaryOperator, symbol), first, second)

    def _computed(self, whole: Expression, scope: Scope, is_exact: bool) -> p.Expression:
        word, parts = whole.operator, whole.operands
        if word == "constant":
            return _constant(whole, is_exact)
        if whole.type.kind == "bool" and unaged(whole)[0].operator in ("field", "variable", "if", "coalesce"):
            return self.needed(whole, scope)
        if found := self.folds.translated(whole, scope):
            return found
        if word == "in":
            is_exact = "number" in (parts[0].type.kind, (parts[1].type.item or INT).kind)
            return p.Apply("has", (self.needed(parts[1], scope), self.value(parts[0], scope, is_exact)))
        if word == "set":
            is_exact = (whole.type.item or INT).kind == "number"
            return p.Apply("set", tuple(self.needed(one, scope, is_exact) for one in parts))
        if word in (*_LIKE_PYTHON, "len", "concat"):
            given = tuple(self.needed(one, scope) for one in parts)
            if word == "concat":
                return p.Binary("+", *given)
            return p.Apply(f"length of {parts[0].type.kind}" if word == "len" else word, given)
        if word not in ("+", "-", "*", "/", "//", "%", "abs", "min", "max"):
            raise NoConventionError(f"it has the operator `{word}`, which no kit prints")
        return self._arithmetic(whole, scope)

    def _arithmetic(self, whole: Expression, scope: Scope) -> p.Expression:
        word, parts = whole.operator, whole.operands
        kinds = [one.type.kind for one in parts]
        if word in ("min", "max") and kinds != ["int", "int"]:
            low, high = parts if word == "min" else parts[::-1]
            chosen = Expression("if", whole.type, (test("<=", low, high), *parts))
            return self.needed(chosen, scope)
        if "time" in kinds:
            given = tuple(self.needed(one, scope) for one in parts)
            return p.Apply("seconds" if kinds[1] == "time" else "later" if word == "+" else "earlier", given)
        is_exact = word == "/" or "number" in kinds
        given = tuple(self.needed(one, scope, is_exact) for one in parts)
        if is_exact or word in ("//", "%"):
            return p.Apply(f"exact {word}" if is_exact else word, given)
        if word in ("abs", "min", "max"):
            return p.Builtin(word, given)
        code = p.Binary(cast(p.BinaryOperator, word), *given)
        return p.Apply("whole", (code,)) if word == "*" else code


def _grouped(part: p.Expression) -> p.Expression:
    return p.Apply("group", (part,)) if isinstance(part, p.Binary) and part.operator == "and" else part


def _constant(whole: Expression, is_exact: bool) -> p.Expression:
    value, kind = whole.value, whole.type.kind
    if isinstance(value, int) and abs(value) >= _LARGEST:
        raise NoConventionError(f"the number {value} is too large for every kit to have it exactly")
    code = p.Constant(float(value) if isinstance(value, Fraction) else spec_value(value))
    return p.Apply("exact", (code,)) if is_exact and kind == "number" else code

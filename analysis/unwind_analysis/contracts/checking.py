"""Give a clause's syntax its types and its meaning. A predicate's body takes the place of its call."""

import ast
import builtins
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, islice, pairwise

from unwind_analysis.contracts import expressions, operators
from unwind_analysis.contracts.expressions import RESULT, SELF, Expression, Operator, constant, negation, test
from unwind_analysis.contracts.kinds import BOOL, INT, NONE, NUMBER, STRING, joined, set_of
from unwind_analysis.contracts.names import Meaning, Predicate, Scope, members_of, suggestion
from unwind_analysis.contracts.nodes import FaultCode, Mention
from unwind_analysis.contracts.operators import FUNCTIONS, METHODS, MismatchError, condition
from unwind_analysis.contracts.syntax import ClauseError, Source
from unwind_analysis.limits import MAX_CLAUSE_NODES, MAX_CLAUSE_NUMBER, MAX_PREDICATE_DEPTH

_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.BitOr: "|",
    ast.BitAnd: "&", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.Is: "==", ast.IsNot: "!=",
}  # fmt: skip
_FOLDS: dict[str, Operator] = {"all": "all", "any": "any", "sum": "sum", "set": "collect"}
# Z3's characters end here.
_LAST_CHARACTER = "\U0002ffff"

Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp


class InPredicateError(ClauseError):
    """The fault is reported at the predicate, and not again at each call."""


def checked(text: str, scope: Scope, mentions: list[Mention], within: Sequence[str] = ()) -> Expression:
    """It raises ClauseError, with the `mentions` up to the fault. `within` has the predicate that it is."""
    source = Source(text)
    qualified = frozenset(
        one.attr
        for one in _outside_old(source.tree)
        if isinstance(one, ast.Attribute)
        and isinstance(one.value, ast.Name)
        and one.value.id in (SELF, RESULT)
    )
    checker = _Checker(source, mentions, tuple(within))
    found = checker.condition(source.tree, replace(scope, qualified=qualified))
    if next(islice(found.walk(), MAX_CLAUSE_NODES, None), None):
        raise checker.too_large(source.tree)
    return found


def _outside_old(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "old":
        return []
    return [node, *(one for child in ast.iter_child_nodes(node) for one in _outside_old(child))]


@dataclass
class _Checker:
    source: Source
    mentions: list[Mention]
    calling: tuple[str, ...]
    binders: "count[int]" = field(default_factory=count)
    steps: "count[int]" = field(default_factory=count)

    def condition(self, node: ast.expr, scope: Scope) -> Expression:
        try:
            return condition(self.check(node, scope))
        except MismatchError as error:
            raise self._fault("contract-type-mismatch", str(error), node) from error

    def check(self, node: ast.expr, scope: Scope) -> Expression:
        if next(self.steps) > MAX_CLAUSE_NODES:
            raise self.too_large(node)
        try:
            found = self._meaning(node, scope)
        except MismatchError as error:
            raise self._fault("contract-type-mismatch", str(error), node) from error
        if found.type.kind == "opaque":
            raise self._unsupported(node, "has a type that contracts cannot speak of")
        return found

    def too_large(self, node: ast.expr) -> ClauseError:
        return ClauseError("unsupported", "with its predicates, it is too large", self.source.within(node))

    def _meaning(self, node: ast.expr, scope: Scope) -> Expression:
        match node:
            case ast.Constant():
                return self._constant(node)
            case ast.Name(name) if found := scope.meaning(name):
                return self._mentioned(found, node)
            case ast.Name(name) if name in scope.predicates:
                return self._predicate(scope.predicates[name], node, [], scope)
            case ast.Name(name):
                raise self._fault("undefined-name", scope.why_undefined(name), node)
            case ast.Attribute():
                return self._attribute(node, scope)
            case ast.UnaryOp(ast.Not(), inner):
                return negation(self.condition(inner, scope))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, inner):
                symbol = "-" if isinstance(sign, ast.USub) else "+"
                return operators.binary(symbol, constant(0, INT), self.check(inner, scope))
            case ast.BoolOp(operator, parts):
                checked_parts = (self.condition(one, scope) for one in parts)
                return test("and" if isinstance(operator, ast.And) else "or", *checked_parts)
            case ast.BinOp(left, operator, right) if type(operator) in _SYMBOLS:
                return operators.binary(
                    _SYMBOLS[type(operator)], self.check(left, scope), self.check(right, scope)
                )
            case ast.Compare(left, signs, rest):
                pairs = zip(signs, pairwise([left, *rest]), strict=True)
                return expressions.conjunction(self._comparison(sign, *pair, scope) for sign, pair in pairs)
            case ast.IfExp(question, first, second):
                arms = self.check(first, scope), self.check(second, scope)
                return Expression("if", operators.common(arms), (self.condition(question, scope), *arms))
            case ast.Set(members) | ast.List(members) | ast.Tuple(members) if (
                isinstance(node, ast.Set) or not members
            ):
                return operators.set_from([self.check(one, scope) for one in members])
            case ast.SetComp():
                return self._fold("collect", node, node.generators, scope)
            case ast.Call(keywords=[]):
                return self._call(node, scope)
        raise self._unsupported(node)

    def _constant(self, node: ast.Constant) -> Expression:
        match node.value:
            case None:
                return constant(None, NONE)
            case int() | float() if node.value and not 1 / MAX_CLAUSE_NUMBER < node.value < MAX_CLAUSE_NUMBER:
                raise self._unsupported(node, "has too many digits to reason about")
            case bool() | int():
                return constant(node.value, BOOL if isinstance(node.value, bool) else INT)
            case float():
                return constant(Fraction(repr(node.value)), NUMBER)
            case str() if max(node.value, default="") <= _LAST_CHARACTER:
                return constant(node.value, STRING)
        raise self._unsupported(node)

    def _comparison(self, sign: ast.cmpop, left: ast.expr, right: ast.expr, scope: Scope) -> Expression:
        symbol, first = _SYMBOLS[type(sign)], self.check(left, scope)
        if symbol.endswith("in") and isinstance(right, ast.List | ast.Tuple | ast.Set):
            options = (operators.comparison("==", first, self.check(one, scope)) for one in right.elts)
            found = expressions.disjunction(options)
            return found if symbol == "in" else negation(found)
        if symbol.endswith("in") and isinstance(right, ast.ListComp | ast.GeneratorExp):
            return operators.comparison(symbol, first, self._fold("collect", right, right.generators, scope))
        second = self.check(right, scope)
        if (
            isinstance(sign, ast.Is | ast.IsNot)
            and second.type.kind not in ("none", "bool")
            and not second.type.entity
        ):
            raise MismatchError("`is` takes None; write `==`")
        if first == second and isinstance(left, ast.Name) and left.id in scope.inputs:
            raise MismatchError(f"both sides are the same; write `self.{left.id} {symbol} input.{left.id}`")
        return operators.comparison(symbol, first, second)

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Expression:
        holder, name = node.value.id if isinstance(node.value, ast.Name) else None, node.attr
        if holder == "input" and not scope.meaning(holder):
            if found := scope.input(name):
                return self._mentioned(found, node)
            raise self._fault(
                "undefined-name", f"there is no input `{name}`{suggestion(name, scope.inputs)}", node
            )
        if holder == RESULT and (found := scope.output(name)):
            return self._mentioned(found, node)
        row = self.check(node.value, scope)
        if not row.type.entity:
            advice = f"; write `len({self.source.spelled(node.value)})`" * (
                name in ("length", "size", "count")
            )
            raise MismatchError(f"{row.type} has no fields{advice}")
        if found := scope.member_of(row, name):
            return self._mentioned(found, node)
        known = members_of(scope.entities[row.type.entity])
        raise self._fault(
            "undefined-name", f"{row.type.entity} has no field `{name}`{suggestion(name, known)}", node
        )

    def _call(self, node: ast.Call, scope: Scope) -> Expression:
        match node.func, node.args:
            case ast.Name(name), arguments if name in scope.predicates:
                return self._predicate(scope.predicates[name], node.func, arguments, scope)
            case ast.Name("old"), [inner]:
                if scope.moment not in ("ensures", "step"):
                    raise self._fault("invalid-contract", "only `ensures` and `always` have an `old`", node)
                return expressions.old(self.check(inner, replace(scope, is_in_old=True)))
            case ast.Name("now"), []:
                return self.check(node.func, scope)
            case ast.Name("set"), []:
                return operators.set_from([])
            case ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as inner] if name in _FOLDS:
                return self._fold(_FOLDS[name], inner, inner.generators, scope)
            case ast.Name("len"), [ast.GeneratorExp() | ast.ListComp() as inner]:
                return self._fold("len", inner, inner.generators, scope)
            case ast.Name(name), arguments if name in FUNCTIONS:
                function = FUNCTIONS[name]
            case ast.Attribute(holder, name), arguments if name in METHODS:
                function, arguments = METHODS[name], [holder, *arguments]
            case ast.Name(name), _ if name != "old" and not hasattr(builtins, name):
                known = [*scope.predicates, *FUNCTIONS]
                raise self._fault(
                    "undefined-name", f"there is no predicate `{name}`{suggestion(name, known)}", node.func
                )
            case _:
                raise self._unsupported(node)
        if len(arguments) != len(function.parameters):
            if name in ("min", "max"):
                raise self._unsupported(node)
            raise MismatchError(
                f"it is written `{name}({', '.join(function.parameters[name in METHODS :])})`"
            )
        return function.build(*(self.check(one, scope) for one in arguments))

    def _fold(
        self, kind: Operator, node: Comprehension, loops: list[ast.comprehension], scope: Scope
    ) -> Expression:
        """To count is to sum ones."""
        loop, *inner = loops
        if not isinstance(loop.target, ast.Name) or loop.is_async or (inner and kind == "collect"):
            raise self._unsupported(node)
        source = self.check(loop.iter, scope)
        if source.type.item is None:
            raise self._fault(
                "contract-type-mismatch", f"{source.type} has no members to go through", loop.iter
            )
        member = expressions.variable(f"{loop.target.id}#{next(self.binders)}", source.type.item)
        scope = scope.binding(loop.target.id, member)
        passes = expressions.conjunction(self.condition(one, scope) for one in loop.ifs)
        if inner:
            body = self._fold(kind, node, inner, scope)
        else:
            body = (self.condition if kind in ("all", "any") else self.check)(node.elt, scope)
            body = constant(1, INT) if kind == "len" else body
        if kind in ("sum", "len"):
            kind, result = "sum", operators.binary("+", constant(0, INT), body).type
        else:
            result = set_of(operators.set_from([body]).type.item) if kind == "collect" else BOOL
        return Expression(kind, result, (source, passes, body), member.name)

    def _predicate(
        self, predicate: Predicate, node: ast.expr, given: list[ast.expr], scope: Scope
    ) -> Expression:
        name, within = predicate.name, self.source.within(node)
        self.mentions.append(Mention(within, "predicate", name, BOOL, predicate.pointer))
        if name in self.calling:
            circle = " → ".join([*self.calling[self.calling.index(name) :], name])
            error = ClauseError if name == self.calling[0] else InPredicateError
            raise error("circular-predicate", f"`{name}` is defined by itself: {circle}", within)
        if len(self.calling) >= MAX_PREDICATE_DEPTH:
            raise self.too_large(node)
        if len(given) != len(predicate.parameters):
            raise MismatchError(f"it is written `{name}({', '.join(predicate.parameters)})`")
        if predicate.entity and not (predicate.entity is scope.entity and scope.has_row):
            raise MismatchError(f"`{name}` is about a row of {predicate.entity.name}, and there is none here")
        inner = Scope(scope.entities, scope.predicates, entity=predicate.entity)
        for (parameter, kind), one in zip(predicate.parameters.items(), given, strict=True):
            value = self.check(one, scope)
            both = joined(kind, value.type)
            if both is None or both.kind != kind.kind or value.type == NONE:
                raise self._fault(
                    "contract-type-mismatch", f"`{parameter}` is {kind}, and this is {value.type}", one
                )
            inner = inner.binding(
                parameter, replace(value, type=replace(value.type, entity=kind.entity or value.type.entity))
            )
        try:
            body = Source(predicate.text)
            return replace(self, source=body, mentions=[], calling=(*self.calling, name)).condition(
                body.tree, inner
            )
        except ClauseError as error:
            if error.code == "unsupported" or (
                error.code == "circular-predicate" and type(error) is ClauseError
            ):
                raise ClauseError(error.code, str(error), within) from error
            raise InPredicateError(error.code, f"the predicate `{name}` has a fault", within) from error

    def _mentioned(self, meaning: Meaning, node: ast.Name | ast.Attribute) -> Expression:
        start, end = self.source.within(node)
        start = end - len(node.attr) if isinstance(node, ast.Attribute) else start
        self.mentions.append(meaning.mention._replace(within=(start, end)))
        return meaning.expression

    def _fault(self, code: FaultCode, message: str, node: ast.expr) -> ClauseError:
        return ClauseError(code, message, self.source.within(node))

    def _unsupported(self, node: ast.expr, why: str = "is outside the supported subset") -> ClauseError:
        return ClauseError("unsupported", f"`{self.source.spelled(node)}` {why}", self.source.within(node))

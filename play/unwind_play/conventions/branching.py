"""Restate a condition, so that each value is known not to be null where the legacy code relies on that."""

from collections.abc import Callable

from unwind_model.step_syntax import Literal, Member, Node, Operator, Word
from unwind_play import programs
from unwind_play.conventions import operators
from unwind_play.conventions.calling import or_unknown
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.values import Ambient, Context, Row, Scalar, State, Value, code_of

Block = list[programs.Statement]
# It gives all that follows on one way, to the end of the hole.
Way = Callable[[State], Block]


def branch(context: Context, state: State, test: Node, then: Way, otherwise: Way) -> Block:
    values = Evaluator(context, state)
    match test := _explicit(values, test):
        case Operator("not", (inner,)):
            return branch(context, state, inner, otherwise, then)
        case Operator("and", (left, right)) if _narrows(values, test):
            return branch(
                context, state, left, lambda on: branch(context, on, right, then, otherwise), otherwise
            )
        case Operator("or", (left, right)) if _narrows(values, test):
            return branch(context, state, left, then, lambda on: branch(context, on, right, then, otherwise))
    code = values.test(test)
    match code:
        case programs.Constant(holds):
            return (then if holds else otherwise)(state)
        case programs.IsNull(subject):
            return _choice(code, then(state.lacking(subject)), otherwise(state.knowing(subject)))
        case programs.Not(programs.IsNull(subject) as lacking):
            return _choice(lacking, otherwise(state.lacking(subject)), then(state.knowing(subject)))
        case programs.Binary("and", programs.Not(programs.IsNull(subject) as lacking), rest):
            known = state.knowing(subject)
            return _choice(lacking, otherwise(state), _shorter_first(rest, then(known), otherwise(known)))
    return _shorter_first(code, then(state), otherwise(state))


def _explicit(values: Evaluator, test: Node) -> Node:
    """A missing row equals nothing. Steps do not show the `?.` of `order?.status`."""
    match test:
        case Operator("==" | "!=" as sign, (left, right)):
            row = _peeked(values, left)
            if (
                isinstance(row, Row)
                and _peeked(values, right) == Ambient("caller")
                and len(row.table.key) == 1
            ):
                key = row.table.key[0].field
                same = Operator("and", (left, Operator("==", (Member(left, key), Member(right, key)))))
                return same if sign == "==" else Operator("not", (same,))
            is_fixed = isinstance(right, Literal) and right.value is not None
            if is_fixed and isinstance(left, Member) and _is_doubtful_row(_peeked(values, left.owner)):
                same = Operator("and", (left.owner, Operator("==", (left, right))))
                return same if sign == "==" else Operator("not", (same,))
    return test


def _narrows(values: Evaluator, test: Node) -> bool:
    """Say whether a part of a test tells that a value is there."""
    match _explicit(values, test):
        case Operator("and" | "or" | "not", operands):
            return any(_narrows(values, one) for one in operands)
        case Operator("==" | "!=", (subject, Literal(None))) | (Word() | Member() as subject):
            value = _peeked(values, subject)
            is_named = isinstance(value, Row | Scalar) and not isinstance(code_of(value), programs.Constant)
            return is_named and isinstance(value, Row | Scalar) and value.may_be_null
    return False


def _peeked(values: Evaluator, node: Node) -> Value:
    return or_unknown(lambda: values.value(node))


def _is_doubtful_row(value: Value) -> bool:
    return isinstance(value, Row) and value.may_be_null


def _shorter_first(test: programs.Expression, then: Block, otherwise: Block) -> Block:
    is_refusal = isinstance(otherwise[-1], programs.Fail) and not isinstance(then[-1], programs.Fail)
    if len(otherwise) < len(then) or (len(otherwise) == len(then) and is_refusal):
        return _choice(operators.negated(test), otherwise, then)
    return _choice(test, then, otherwise)


def _choice(test: programs.Expression, then: Block, otherwise: Block) -> Block:
    """Each way ends the hole, so the second needs no `else`."""
    return [programs.If(test, tuple(then)), *otherwise]

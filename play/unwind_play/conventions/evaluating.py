"""Give an expression its symbolic value."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import cast, get_args

from unwind_model.flows import CALLER
from unwind_model.spec import ParameterLocation
from unwind_model.step_syntax import SPREAD, Call, Literal, Member, Node, Operator, Pair, Word, last_name
from unwind_play import programs
from unwind_play.conventions import operators, values
from unwind_play.conventions.columns import column_named
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.values import (
    Ambient,
    Context,
    Fields,
    Items,
    Part,
    Row,
    Rows,
    Scalar,
    State,
    Value,
)
from unwind_play.design.names import SpecText, name_of
from unwind_play.design.nodes import Model

_AMBIENT = {
    **dict.fromkeys(("req", "request", "ctx"), Ambient("request")),
    **dict.fromkeys((CALLER, "current_user"), Ambient("caller")),
}
# A read's `gives` has already said what these take from its result.
_FETCHERS = re.compile(r"scalars?|first|all|fetchall|unique|(scalar_)?one(_or_none)?")
_VALIDATORS = ("model_validate", "from_orm")
_DUMPERS = ("model_dump", "dict")
_TESTS = ("not", "and", "in", "==", "!=", "<", "<=", ">", ">=")


def called_key(name: str) -> str:
    """Name the result of a call that has no name, and so is spelled again where it is used."""
    return f"{name.rpartition('.')[2]}()"


class Evaluator:
    def __init__(self, context: Context, state: State) -> None:
        self.context = context
        self.state = state

    def value(self, node: Node) -> Value:
        return self.state.current(self._value(node))

    def scalar(self, node: Node) -> Scalar:
        return self.as_scalar(self.value(node))

    def as_scalar(self, value: Value) -> Scalar:
        value = self.state.current(value)
        if not isinstance(value, Scalar):
            raise NoConventionError("it uses a whole row, list or object where a single value is needed")
        if isinstance(value.code, programs.Caller):
            self._rely_on(value.code.key)
        return value

    def test(self, node: Node) -> programs.Expression:
        match node:
            case Operator("not", (operand,)):
                return operators.negated(self.test(operand))
            case Operator("and" | "or" as word, (left, right)):
                first = self.test(left)
                if isinstance(first, programs.Constant):
                    return self.test(right) if first.value == (word == "and") else first
                return programs.Binary("and" if word == "and" else "or", first, self.test(right))
            case Operator("==" | "!=" as sign, (left, Literal(None))) if isinstance(self.value(left), Row):
                return self.test(left if sign == "!=" else Operator("not", (left,)))
            case Operator("in", (item, Operator("[]", (_, *_) as options))):
                tests = (Operator("==", (item, one)) for one in options)
                return self.test(reduce(lambda left, right: Operator("or", (left, right)), tests))
            case Operator(sign, (left, right)) if sign in _TESTS and sign != "in":
                return operators.compared(sign, self.scalar(left), self.scalar(right))
            case Operator("in"):
                raise NoConventionError("it looks for a value in something other than a written list")
            case Call(Word("valid"), (Word("request"),)):
                # The route has refused any other.
                return programs.Constant(True)
            case Call(Word("bool"), (inner,)):
                return self.test(inner)
        value = self.value(node)
        if isinstance(value, Row):
            return (
                programs.Not(programs.IsNull(value.local)) if value.may_be_null else programs.Constant(True)
            )
        return operators.truth_of(self.as_scalar(value))

    def member(self, owner: Value, name: str) -> Value:
        match owner:
            case Row() if column := column_named(owner.columns, name):
                if owner.may_be_null:
                    raise NoConventionError(f"it reads {quoted(name)} of a row that may be missing")
                return self.state.assigned.get((owner.local, column.field), values.cell_of(owner, column))
            case Part(location):
                own = self.context.properties(location)
                similar = (one for one in own if one.name == name_of(name, "field"))
                if found := next((one for one in own if one.key == name), None) or next(similar, None):
                    return values.input_of(location, found)
                raise NoConventionError(
                    f"it reads {quoted(f'{location}.{name}')}, which the Spec does not list"
                )
            case Fields(fields) if name in fields:
                return fields[name]
            case Ambient() if name in ("user", "auth"):
                return Ambient("caller")
            case Ambient("request") if name == "state":
                return owner
            case Ambient("caller") if self.context.route and self.context.route.checks:
                return Scalar(programs.Caller(SpecText(name)))
            case Ambient("caller"):
                raise NoConventionError("it acts on the caller, and the Spec gives its endpoint no guard")
        raise NoConventionError(f"it reads {quoted(name)}, which is no field of an entity or of the request")

    def converted(self, source: Value, name: str, options: Mapping[str, Node]) -> Value:
        """A row keeps only what the model of that name has."""
        if (
            isinstance(source, Part)
            and name in _DUMPERS
            and options in ({}, {"exclude_unset": Literal(True)})
        ):
            return replace(source, is_as_sent=bool(options))
        if isinstance(source, Row) and not options and (model := self._model(name)):
            kept = [column_named(source.columns, one.key) for one in model.properties]
            return replace(source, columns=tuple(filter(None, kept)))
        raise NoConventionError(f"it converts data with {quoted(name)}, whose code is not in the Spec")

    def _value(self, node: Node) -> Value:
        match node:
            case Literal(value):
                return values.constant(value)
            case Word(name):
                return self._named(name)
            case Member(owner, name):
                return self.member(self.value(owner), name)
            case Call():
                return self._call(node)
            case Operator("[]", items):
                return Items(tuple(map(self.value, items)))
            case Operator("{}", entries):
                return self._fields(entries)
            case Operator("if", (test, then, otherwise)):
                return operators.chosen(self.test(test), self.scalar(then), self.scalar(otherwise))
            case Operator("or", (left, Literal() as right)):
                return operators.or_else(self.scalar(left), self.scalar(right))
            case Operator("and" | "or", operands) if any(
                self.scalar(one).type != "boolean" for one in operands
            ):
                raise NoConventionError("it uses `and` or `or` to choose a value")
            case Operator(sign) if sign in (*_TESTS, "or"):
                return Scalar(self.test(node), "boolean")
            case Operator("/") if not (self.context.has_undefined or self.context.is_python):
                raise NoConventionError("it divides, in a language that may round whole numbers")
            case Operator(sign, (left, right)):
                return operators.computed(sign, self.scalar(left), self.scalar(right))
        raise NoConventionError("it has a named argument or a spread where none is understood")

    def _named(self, name: str) -> Value:
        if name in self.state.names:
            return self.state.names[name]
        if self.context.route and name in (*get_args(ParameterLocation), "body"):
            return Part(cast(values.Location, name))
        if self.context.route and name in _AMBIENT:
            return _AMBIENT[name]
        raise NoConventionError(f"it uses {quoted(name)}, whose value is not in the Spec")

    def _fields(self, entries: tuple[Node, ...]) -> Fields:
        fields: dict[str, Value] = {}
        for entry in entries:
            value = self.value(entry.value) if isinstance(entry, Pair) else None
            if isinstance(entry, Pair) and value and entry.key != SPREAD:
                fields[entry.key] = value
            elif isinstance(value, Fields):
                fields |= value.fields
            else:
                raise NoConventionError("it builds an object from parts whose fields are not known")
        return Fields(fields)

    def _call(self, node: Call) -> Value:
        name = last_name(node.callee) or "?"
        options = {one.key: one.value for one in node.arguments if isinstance(one, Pair)}
        if called_key(name) in self.state.names:
            return self.state.names[called_key(name)]
        match node:
            case Call(Word("map"), (rows, Pair() as function)) | Call(
                Member(rows, "map"), (Pair() as function,)
            ):
                return self._mapped(self.value(rows), function)
            case Call(Member(owner), ()) if _FETCHERS.fullmatch(name):
                return self.value(owner)
            case Call(Member(owner)) if name in _DUMPERS and len(options) == len(node.arguments):
                return self.converted(self.value(owner), name, options)
            case Call(Member(owner), (source, *_)) if name in _VALIDATORS:
                return self.converted(self.value(source), last_name(owner) or "?", options)
            case Call(Word("list"), (rows,)) if isinstance(value := self.value(rows), Rows):
                return value
            case Call(Word("key"), (row,)):
                held = self.value(row)
                return self.member(held, held.table.key[0].field if isinstance(held, Row) else "id")
            case Call(Word("bool"), (inner,)):
                return Scalar(self.test(inner), "boolean")
            case Call() if name[:1].isupper() and self._model(name) and len(options) == len(node.arguments):
                return self._fields(node.arguments)
            case Call(Word("config" | "provided" | "sometimes"), (Literal(about) | Word(about), *_)):
                raise NoConventionError(
                    f"it depends on {quoted(str(about))}, which is settled outside its steps"
                )
            case Call(Word()) if not options:
                return operators.applied(name, list(map(self.scalar, node.arguments)))
        raise NoConventionError(f"it uses {quoted(name)}, for which there is no convention")

    def _mapped(self, rows: Value, function: Pair) -> Rows:
        if not isinstance(rows, Rows):
            raise NoConventionError("it goes through a list that no read gave")
        inner = Evaluator(self.context, self.state.naming(function.key, rows.item))
        return replace(rows, item=inner.value(function.value))

    def _model(self, name: str) -> Model | None:
        return next((one for one in self.context.design.models if one.name == name_of(name, "model")), None)

    def _rely_on(self, key: SpecText) -> None:
        if self.context.route and all(one.guard.is_optional for one in self.context.route.checks):
            raise NoConventionError("it acts on the caller, who may be anonymous")
        if key not in self.context.caller_keys:
            self.context.caller_keys.append(key)

"""Compute the types that are made from others, as by `keyof`, `ReturnType` or a condition."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Value,
    base_of,
    innermost_function,
    text_of,
)
from unwind_analysis.languages.javascript import types
from unwind_analysis.languages.javascript.types import made
from unwind_analysis.typings.javascript.forms import (
    UNKNOWN,
    Field,
    Fields,
    identity,
    literal_of,
    parts_of,
    type_of,
    union,
)

if TYPE_CHECKING:
    from unwind_analysis.typings.javascript.structure import Structure

_PRIMITIVES = ("string", "number", "boolean", "bigint", "null", "undefined")
_KINDS = {
    **{name: name for name in (*_PRIMITIVES, "Date")},
    **dict.fromkeys((types.FUNCTION, "Function"), "function"),
    types.OBJECT: "object",
    "object": "object",
}
_LITERALS = {str: "string", bool: "boolean", int: "number", float: "number"}
_DEEPEST_MATCH = 6


class Operators:
    def __init__(self, structure: Structure, vm: Machine) -> None:
        self._structure = structure
        self._vm = vm

    def apply(self, name: str, given: tuple[Value, ...]) -> Value | None:
        """It gives None for a form that is no operator."""
        structure, first, last = self._structure, given[0], given[-1]
        match name:
            case types.ENUM if isinstance(first, Obj):
                return union([type_of(one.value) for one in entries_of(self._vm, first)] or [UNKNOWN])
            case types.KEYOF:
                found = structure.fields(first)
                if found is None or found.rest:
                    return Library("string")
                return union([_key(one) for one in found.named.values()])
            case types.LOOKUP:
                return union([self._looked_up(first, key) for key in structure.options(last)])
            case types.CONDITIONAL:
                return self._conditional(*given)
            case "ReturnType":
                return union([self._returned(one) for one in structure.present(first)] or [UNKNOWN])
            case "NonNullable":
                return union(structure.present(first))
            case "Exclude" | "Extract":
                verdicts = [(one, self._extends(one, last, {})) for one in structure.options(first)]
                forms = {parts_of(one)[0] for one in structure.options(last)}
                # A type that is not known is taken to be more than a list of values.
                if forms - {types.LITERAL, "null", "undefined"} and any(one is None for _, one in verdicts):
                    return UNKNOWN
                return union([one for one, verdict in verdicts if bool(verdict) == (name == "Extract")])
        return None

    def _looked_up(self, owner: Value, key: Value) -> Value:
        structure, literal = self._structure, literal_of(key)
        if parts_of(key)[0] == "number":
            return union([structure.element(one) or UNKNOWN for one in structure.present(owner)])
        name = self._vm.language.spell(literal) if literal else ""
        if isinstance(owner, Class):
            method = classes.find(self._vm, classes.ancestry(self._vm, owner), name, owner)
            if (
                isinstance(function := method and innermost_function(method), Closure)
                and function.flavor is not ir.Flavor.GETTER
            ):
                return type_of(function)
        found = structure.fields(owner) or Fields({})
        return found.named[name].type if name in found.named else found.rest or UNKNOWN

    def _returned(self, function: Value) -> Value:
        """Only a result that is declared is known."""
        name, given = parts_of(function)
        if name == types.TYPEOF and isinstance(held := given[0], Closure):
            body = self._vm.enter(held.node.at.path, held.node.body)
            return self._vm.eval(body.full_type, held.scope) if body and body.full_type else UNKNOWN
        return given[0] if name == types.FUNCTION else UNKNOWN

    def _conditional(
        self, subject: Value, pattern: Value, then: Value, otherwise: Value, *spread: Value
    ) -> Value:
        """With `spread`, the subject is a parameter, and each of its alternatives is tried by itself."""
        results = []
        for one in self._structure.options(subject) if spread else [subject]:
            inferred: dict[str, Value] = {}
            verdict = self._extends(one, pattern, inferred)
            if verdict is None:
                return UNKNOWN
            results.append(_replaced(then if verdict else otherwise, subject, one, inferred))
        return union([one for one in results if parts_of(one)[0] != "never"] or results)

    def _extends(
        self, subject: Value, pattern: Value, inferred: dict[str, Value], depth: int = _DEEPEST_MATCH
    ) -> bool | None:
        """It gives None where only the compiler could tell."""
        structure = self._structure
        subjects, patterns = structure.options(subject), structure.options(pattern)
        if len(patterns) == 1 and parts_of(patterns[0])[0] == types.INFER:
            inferred[text_of(parts_of(patterns[0])[1][0]) or ""] = subject
            return True
        if not depth:
            return None
        return _all(
            _not(_all(_not(self._fits(one, other, inferred, depth - 1)) for other in patterns))
            for one in subjects
        )

    def _fits(self, subject: Value, pattern: Value, inferred: dict[str, Value], depth: int) -> bool | None:
        own, wanted = literal_of(subject), literal_of(pattern)
        if own and wanted:
            return repr(own.value) == repr(wanted.value)
        name, key = parts_of(pattern)[0], identity(subject)
        if name == "any" or (key and key == identity(pattern) and name != "unknown"):
            return True
        items = [self._structure.element(one) for one in (subject, pattern)]
        if items[0] and items[1]:
            return self._extends(items[0], items[1], inferred, depth) if name != types.TUPLE else None
        kind, other = (
            "array" if item else _kind(one) for one, item in zip((subject, pattern), items, strict=True)
        )
        if kind is None or other is None or (wanted and kind == "boolean"):
            return None
        if name in ("object", "Function"):
            return kind not in _PRIMITIVES if name == "object" else kind == other
        if other == "object":
            # That goes by the fields, and even a string has some.
            return False if kind in ("null", "undefined") else None
        return None if kind == other == "function" else kind == other and not wanted


def _kind(value: Value) -> str | None:
    if literal := literal_of(value):
        return _LITERALS.get(type(literal.value))
    return "object" if isinstance(base_of(value), Class) else _KINDS.get(parts_of(value)[0])


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def _not(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def _replaced(value: Value, subject: Value, option: Value, inferred: dict[str, Value]) -> Value:
    """The name that an `infer` binds has evaluated to a global type of that name."""
    if value is subject:
        return option
    if isinstance(value, Applied):
        return Applied(
            value.base, tuple(_replaced(one, subject, option, inferred) for one in value.arguments)
        )
    return inferred.get(value.path, value) if isinstance(value, Library) else value


def _key(field: Field) -> Value:
    return made(types.LITERAL, Const(field.name, (field.at,) if field.at else ()))

"""What the validators share: a schema under construction, and the ways in which they all change one."""

import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, number_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Pattern, Seq, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Property, Schema

_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
}
_LOWER = ("exclusiveMinimum", *(low for low, _ in _BOUNDS.values()))
_UPPER = ("exclusiveMaximum", *(high for _, high in _BOUNDS.values()))
_NAMED_GROUP = re.compile(r"\(\?<\w+>")
_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")
_PER_FIELD = ("properties", "required", "allOf", "anyOf", "oneOf", "type", "description", "default", EVIDENCE)


class Rule(NamedTuple):
    """`extras` are values, such as null, that pass whatever `core` says. `notes` describe the whole."""

    core: Schema
    is_optional: bool = False
    extras: tuple[ir.Scalar, ...] = ()
    notes: Schema = {}  # noqa: RUF012 - schemas are never changed

    @property
    def schema(self) -> Schema:
        is_plain_text = self.core.keys() <= {"type", "maxLength"} and self.kind == "string"
        others = [one for one in self.extras if one is not None and not (is_plain_text and one == "")]
        whole = schemas.union_of([self.core, schemas.enum_of(others)]) if others else self.core
        whole = schemas.nullable(whole) if None in self.extras else whole
        return {
            **whole,
            **{key: one for key, one in self.notes.items() if key != "default" or _fits(one, whole)},
        }

    @property
    def plain(self) -> Schema:
        return schemas.resolved(self.core)

    @property
    def kind(self) -> str | None:
        kind = self.plain.get("type")
        return kind if isinstance(kind, str) else None

    @property
    def fields(self) -> dict[str, Property]:
        return schemas.properties_of(self.core)

    def optional(self, is_optional: bool = True) -> "Rule":
        return self._replace(is_optional=is_optional)

    def allowing(self, *values: ir.Scalar) -> "Rule":
        return self._replace(extras=(*self.extras, *values))

    def noting(self, notes: Schema) -> "Rule":
        return self._replace(notes={**self.notes, **notes})

    def having(self, **keywords: Any) -> "Rule":
        """Add keywords, but none that is None. Of two bounds, the tighter one stays."""
        core = dict(self.plain)
        for key, value in keywords.items():
            if value is not None:
                pick = max if key in _LOWER else min if key in _UPPER else None
                core[key] = pick(core[key], value) if pick and key in core else value
        return self if core == self.plain else self._replace(core=core)

    def without(self, *keywords: str) -> "Rule":
        core = {key: value for key, value in self.plain.items() if key not in keywords}
        return self if len(core) == len(self.plain) else self._replace(core=core)

    def bounded(self, low: float | None = None, high: float | None = None) -> "Rule":
        """Bound a number, or the size of anything else."""
        if self.kind not in _BOUNDS or self.plain.get("format") in ("binary", "date-time"):
            return self
        limits = (one if self.is_number or is_count(one) else None for one in (low, high))
        return self.having(**dict(zip(_BOUNDS[self.kind], limits, strict=True)))

    def comparing(self, keyword: str, limit: float | None) -> "Rule":
        is_valid = self.is_number and (keyword != "multipleOf" or (limit or 0) > 0)
        return self.having(**{keyword: limit}) if is_valid else self

    @property
    def is_number(self) -> bool:
        return self.kind in ("number", "integer")

    def matching(self, pattern: str | None) -> "Rule":
        """A schema has one pattern, so several become lookaheads."""
        if pattern is None or self.kind != "string":
            return self
        if earlier := self.plain.get("pattern"):
            start = earlier if earlier.startswith(r"^(?=[\s\S]*(?:") else rf"^(?=[\s\S]*(?:{earlier}))"
            pattern = rf"{start}(?=[\s\S]*(?:{pattern}))"
        return self.having(pattern=pattern)

    def with_fields(self, fields: Iterable[Property], evidence: Evidence) -> "Rule":
        rest = {key: value for key, value in self.plain.items() if key not in _PER_FIELD}
        return Rule(schemas.object_of(fields, evidence, **rest), self.is_optional, self.extras)

    def extended(self, other: "Rule", evidence: Evidence) -> "Rule":
        """An object of which a part is not known may have more fields."""
        whole = self.with_fields([*self.fields.values(), *other.fields.values()], evidence)
        is_open = self.kind is None or other.kind is None or other.plain.get("additionalProperties") is True
        return whole.having(additionalProperties=True) if is_open else whole

    def keeping(self, is_kept: Callable[[str], bool], evidence: Evidence) -> "Rule":
        kept = [one for one in self.fields.values() if is_kept(one.name)]
        return self.with_fields(kept, evidence) if self.fields else self

    def requiring(self, is_required: bool, names: Iterable[str] | None, evidence: Evidence) -> "Rule":
        """Make the named fields, or all of them, required or optional."""
        chosen = set(self.fields if names is None else names)
        fields = [
            f._replace(is_required=is_required) if f.name in chosen else f for f in self.fields.values()
        ]
        return self.with_fields(fields, evidence) if fields else self

    def field(self, name: str) -> "Rule":
        found = self.fields.get(name)
        if found is None:
            return UNKNOWN
        return Rule({k: v for k, v in found.schema.items() if k != EVIDENCE}, not found.is_required)


# Of what is not understood, it is not claimed that it is required.
UNKNOWN = Rule({}, is_optional=True)
NOTHING: Schema = {"not": {}}


def _fits(default: Any, schema: Schema) -> bool:
    """A default is often what a transform would give, or a stand-in that the schema itself refuses."""
    kind = "array" if isinstance(default, list) else "object" if isinstance(default, dict) else None
    kinds = {kind or schemas.type_of_scalar(default)["type"], *["number"] * (type(default) is int)}
    for option in schemas.alternatives_of(schema):
        is_long_enough = not isinstance(default, str) or len(default) >= option.get("minLength", 0)
        types = schemas.types_of(option)
        if (types is None or types & kinds) and default in option.get("enum", [default]) and is_long_enough:
            return True
    return False


def either(options: list[Rule]) -> Rule:
    possible = [one.schema for one in options if one.schema != NOTHING] or [NOTHING] * bool(options)
    return Rule(schemas.union_of(possible), any(one.is_optional for one in options) or not options)


def both(parts: list[Rule], evidence: Evidence) -> Rule:
    """Objects that have no field in common are merged, which reads better than `allOf`."""
    known = [one for one in parts if not schemas.is_unknown(one.schema)]
    is_optional = all(one.is_optional for one in parts)
    names = [name for one in known for name in one.fields]
    is_simple = all(one.kind == "object" and one.plain.keys() <= set(_PER_FIELD) for one in known)
    is_simple &= not any(one.extras or one.plain.keys() & {"anyOf", "oneOf"} for one in known)
    if known and is_simple and len(names) == len(set(names)):
        merged = Rule({}, is_optional).with_fields(
            (f for one in known for f in one.fields.values()), evidence
        )
        return merged.having(additionalProperties=len(known) < len(parts) or None)
    each = [one.schema for one in known]
    return Rule({"allOf": each} if len(each) > 1 else next(iter(each), {}), is_optional)


def tuple_of(items: list[Rule], rest: Rule | None = None) -> Rule:
    least = max((n + 1 for n, one in enumerate(items) if not one.is_optional), default=0)
    return Rule(schemas.array_of(rest.schema if rest else {})).having(
        prefixItems=[one.schema for one in items] or None,
        minItems=least or None,
        maxItems=None if rest else len(items),
    )


def scalars_of(vm: Machine, value: Value | None) -> list[ir.Scalar] | None:
    """Return a scalar, or those of a list or an enum's object. It is None if any is not known."""
    if isinstance(value, Obj):
        held = None if value.is_open else [one.value for one in entries_of(vm, value)]
    else:
        held = value.items if isinstance(value, Seq) else [value] if value else None
    known = [one.value for one in held or () if isinstance(one, Const) and not one.assumed]
    return known if held and len(known) == len(held) else None


def limit_of(value: Value | None) -> int | float | None:
    number = number_of(value)
    if isinstance(number, float):
        return int(number) if number.is_integer() else number if abs(number) < float("inf") else None
    return number


def is_count(number: object) -> bool:
    return type(number) is int and number >= 0


def pattern_of(value: Value | None) -> str | None:
    """JSON Schema has no flags, and a pattern that common validators cannot compile spoils a document."""
    if isinstance(value, Pattern) and set(value.flags) & set("imsy"):
        return None
    source = value.source if isinstance(value, Pattern) else text_of(value)
    if not source:
        return None
    source = _NAMED_GROUP.sub("(", source)
    return source if compiles(source) else None


def compiles(pattern: str) -> bool:
    """Python warns of some patterns that are sound in JavaScript, such as `[[a]`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError):
        return False
    return True


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)

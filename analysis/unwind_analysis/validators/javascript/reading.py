"""Read a validator from the calls that made it, give it its name, and apply it to a request."""

import re
from collections.abc import Callable, Hashable
from functools import partial
from typing import ClassVar, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, receiver_of, site_of
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Shaped
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import (
    Alias,
    Arguments,
    Choice,
    Conditions,
    Const,
    Library,
    Obj,
    Origin,
    Seq,
    Value,
    is_none,
)
from unwind_analysis.exchanges.javascript.errors import new_error
from unwind_analysis.limits import MAX_SCHEMA_DEPTH
from unwind_analysis.routing import templates
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import EVIDENCE, Property, Schema
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule, either

# How often a recursive schema that has no name is unfolded.
_UNFOLDINGS = 2
_PLAIN_ROUNDS = 3


class Step(NamedTuple):
    """The last member or call of a chain. Without a `subject`, it is a function of the library itself."""

    subject: Value | None
    name: str
    given: Arguments
    direction: Direction
    evidence: Evidence


class Known(Library):
    """A schema that a library hands to the project's function, which may derive another from it."""

    def __init__(self, path: str, rule: Rule) -> None:
        super().__init__(path)
        self.rule = rule


class Validator(Model):
    """`builders` matches the start of the paths of the library's values."""

    builders: ClassVar[re.Pattern[str]]
    # Whether an object that passes loses the keys that its schema does not name.
    strips: ClassVar[bool] = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._open: list[Hashable] = []
        self._applied: list[tuple[Conditions, Claim]] = []

    def create(self, step: Step) -> Rule | None:
        """Give what a function of the library makes, or None if that is no schema."""
        return None

    def change(self, rule: Rule, step: Step) -> Rule | None:
        """Give what a method makes of a schema."""
        return rule

    def owns(self, value: Value) -> bool:
        return isinstance(value, Library) and self.builders.match(value.path) is not None

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        rule = self.own_rule(value, direction)
        if rule is None:
            return None
        schema = rule.schema
        is_marked = schemas.is_unknown(schema) or schemas.evidence_of(schema)
        return schema if is_marked else schemas.marked(schema, self.evidence(self.place(value)))

    def own_rule(self, value: Value, direction: Direction) -> Rule | None:
        if not self.owns(value):
            return None
        self.vm.budget.step()
        if isinstance(value, Known):
            return value.rule
        if isinstance(value, Library | Obj) and value.alias and (at := self.place(value)):
            return self._named(value.alias, at, direction)
        return self.read(value, direction)

    def rule(self, value: Value | None, direction: Direction) -> Rule:
        """Read what stands in the place of a schema, whichever library made it."""
        if isinstance(value, Choice):
            return either([self.rule(one, direction) for _, one in value.options if not is_none(one)])
        if value is None:
            return UNKNOWN
        if own := self.own_rule(value, direction):
            return own
        others = (one for one in self.session.models if isinstance(one, Validator) and one is not self)
        return next(filter(None, (one.own_rule(value, direction) for one in others)), UNKNOWN)

    def rules(self, value: Value | None, direction: Direction) -> list[Rule]:
        items = value.items if isinstance(value, Seq) else [value]
        return [self.rule(one, direction) for one in items]

    def read(self, value: Value, direction: Direction) -> Rule | None:
        """Read a value without regard to its name."""
        origin = value.origin if isinstance(value, Library) else None
        if origin is None:
            return None
        if isinstance(origin.source, Known) and origin.arguments is None:
            # Older versions of drizzle-zod hand over all the columns, and the function takes its own.
            return origin.source.rule
        subject, name = receiver_of(value if origin.arguments is None else origin.source)
        step = Step(subject, name, origin.arguments or Arguments(), direction, self.evidence(site_of(value)))
        if isinstance(subject, Library) and "(" in subject.path:
            rule = self.own_rule(subject, direction)
            return self.change(rule, step) if rule else self.create(step)
        return None if origin.arguments is None else self.create(step._replace(subject=None))

    def place(self, value: Value) -> ir.Site | None:
        keys = value.keys.values() if isinstance(value, Obj) else ()
        own = (key.sources[-1] for key in keys if isinstance(key, Const) and key.sources)
        return next(own, None) or site_of(value)

    def step_for(self, value: Value, direction: Direction) -> Step:
        """Return what stands for the call that made a schema which is plain data."""
        return Step(None, "", Arguments(), direction, self.evidence(self.place(value)))

    def evidence(self, at: ir.Site | None) -> Evidence:
        """A schema from a data file has no place of its own."""
        exchange = self.vm.exchange
        if exchange and not at:
            at = exchange.here or exchange.linked.route.piece.place.call
        return Evidence("validator", self.name, at)

    def object(self, shape: Value | None, step: Step) -> Rule:
        """Read an object whose entries are schemas."""
        entries = entries_of(self.vm, shape) if isinstance(shape, Obj | Choice) else []

        def read_fields() -> Rule:
            fields = []
            for name, held, at, is_sure in entries:
                rule = self.rule(held, step.direction)
                schema = schemas.marked(rule.schema, step.evidence._replace(at=at or step.evidence.at))
                fields.append(Property(name, schema, is_sure and not rule.is_optional))
            is_open = shape.is_open if isinstance(shape, Obj) else shape is not None
            return Rule(schemas.object_of(fields, step.evidence)).having(additionalProperties=is_open or None)

        return self.unfolding((entries and entries[0].at) or shape, read_fields)

    def unfolding(self, key: Hashable, read: Callable[[], Rule]) -> Rule:
        if self._open.count(key) >= _UNFOLDINGS or len(self._open) >= MAX_SCHEMA_DEPTH:
            return UNKNOWN
        self._open.append(key)
        try:
            return read()
        finally:
            self._open.pop()

    def fields_of(self, holder: Library) -> Value | None:
        """Give `schema.shape` as an object, so that it can be spread. Its entries are members of it."""
        owner, _ = receiver_of(holder)
        rule = owner and self.own_rule(owner, "input")
        if not rule or not rule.fields:
            return None
        found = Obj()
        for name, schema, _ in rule.fields.values():
            at = schema[EVIDENCE].at if EVIDENCE in schema else None
            found.keys[name] = Const(name, (at,) if at else ())
            found.slots[name] = Library(f"{holder.path}.{name}", origin=Origin(holder, name))
        return found

    def enforce(self, rule: Rule, value: Value, at: ir.Site | None, rounds: int = _PLAIN_ROUNDS) -> bool:
        """Say that a value must pass a rule. Return whether it is, or holds, any part of the request."""
        if isinstance(value, Choice):
            return sum(self.enforce(rule, one, at, rounds) for _, one in value.options) > 0
        if isinstance(value, Input):
            if not schemas.is_unknown(rule.schema):
                self._apply(rule, value, at)
            else:
                value.exchange.lend(value, "")
            return True
        if not isinstance(value, Obj | Part) or not rounds:
            return False
        if schemas.is_unknown(rule.schema) and self.vm.exchange:
            for held in [value] if isinstance(value, Part) else list(value.slots.values()):
                if isinstance(held, Part | Input):
                    self.vm.exchange.lend(held, "")
        found = False
        for name, schema, _ in rule.fields.values():
            own = schema[EVIDENCE].at if EVIDENCE in schema else at
            found |= self.enforce(rule.field(name), self._entry(value, name), own, rounds - 1)
        return found

    def checked(self, schema: Value, value: Value, error: Value | None = None) -> Value:
        """Apply a schema, and return what passes it. A check that is given an `error` throws that."""
        rule = self.rule(schema, "input")
        if isinstance(value, Missing):
            if error and not rule.is_optional:
                raise self.vm.leave_with(error)
            return value
        is_input, output = (
            self.enforce(rule, value, self.place(schema)),
            self.describe(schema, "output") or {},
        )
        if is_input and error:
            self.vm.note_thrown(error)
        is_converted = bool(output) and _types_in(output) != _types_in(rule.schema)
        # A key that was stripped from the query is no parameter, though the code may read it.
        is_query = isinstance(value, Input) and value.location == "query" and not value.path
        is_stripped = self.strips and is_query and rule.fields and not rule.plain.get("additionalProperties")
        return value if is_input and not (is_converted or is_stripped) else Shaped(output)

    def _apply(self, rule: Rule, value: Input, at: ir.Site | None) -> None:
        """Of the rules that the arms of a branch apply to one input, a request has to pass only one."""
        claims, here = value.exchange.notes.claims, self.vm.conditions
        is_required = not rule.is_optional if value.path else None
        self._applied = [(when, claim) for when, claim in self._applied if claim in claims]
        for when, claim in self._applied:
            if (claim.location, claim.path) == (value.location, value.path) and contradicts(when, here):
                claim.schema = schemas.union_of([claim.schema, rule.schema])
                claim.is_required = claim.is_required and is_required
                return
        value.must_be(rule.schema, self.evidence(at), is_required=is_required)
        self._applied.append((here, claims[-1]))

    def _entry(self, holder: Value, name: str) -> Value:
        """Where parts of the request are merged, a field is taken to be in the one that is usual for it."""
        spreads = holder.spreads if isinstance(holder, Obj) and name not in holder.slots else ()
        parts = {one.location: one for one in spreads if isinstance(one, Input) and not one.path}
        if len(parts) < 2:
            return self.vm.member(holder, name)
        usual = usual_location(next(iter(parts.values())).exchange, name)
        part = parts.get(usual) or parts.get("body") or parts.get("query")
        return part.read(name) if part else self.vm.member(holder, name)

    def _named(self, alias: Alias, at: ir.Site, direction: Direction) -> Rule | None:
        """Scalars are spelled out where they are used."""
        rule = self._kept(alias, direction)
        if rule is None:
            return None
        if rule is UNKNOWN:
            # It is being read, so it refers to itself.
            build = lambda: (self._read_binding(alias, direction) or UNKNOWN).core  # noqa: E731
            return Rule(self.session.define(alias.name, at, build, (alias, direction)))
        if "$ref" in rule.core or not _deserves_name(rule.core):
            return rule
        kept = lambda: (self._kept(alias, direction) or UNKNOWN).core  # noqa: E731
        return rule._replace(core=self.session.define(alias.name, at, kept, (alias, direction)))

    def _kept(self, alias: Alias, direction: Direction) -> Rule | None:
        meanwhile: Rule | None = UNKNOWN
        return self.session.memo(
            (self.name, alias, direction), partial(self._read_binding, alias, direction), meanwhile
        )

    def _read_binding(self, alias: Alias, direction: Direction) -> Rule | None:
        """The name is looked up again, so that what is kept depends on the code that made the value."""
        value = self.vm.read(self.vm.load(self.vm.module(alias.path)), alias.name)
        outer, self._open = self._open, []
        try:
            rule = self.read(value, direction) if value and self.owns(value) else None
        finally:
            self._open = outer
        return Rule({}, is_optional=True) if rule is UNKNOWN else rule


def failure(path: str) -> Value:
    """Return the error that a validator throws."""
    error = new_error(path)
    error.is_open = True
    return error


def usual_location(exchange: Exchange, field: str) -> Location:
    if field in templates.parameter_names(exchange.linked.template):
        return "path"
    return "query" if exchange.linked.method in ("GET", "HEAD") else "body"


def _types_in(schema: Schema) -> list[object]:
    return [one.get("type") for one in schemas.walk([schema])]


def _deserves_name(schema: Schema) -> bool:
    if "properties" in schema or len(schema.get("enum", ())) > 1:
        return True
    parts = schemas.parts_of(schema)
    return any("$ref" in one or ("enum" not in one and _deserves_name(one)) for one in parts)

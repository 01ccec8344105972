"""The schema of a decorated class, and the calls that make and check its instances."""

from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import default_of, flag_of, option_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.symbols import Shaped, Typed, list_of, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.javascript.decorators import Decorator, Decorators, called, decorators_of
from unwind_analysis.typings.javascript.forms import identity, parts_of
from unwind_analysis.typings.javascript.typescript import TypeScript, title_of
from unwind_analysis.validators.javascript.class_validator import rules
from unwind_analysis.validators.javascript.class_validator.members import (
    CONDITIONS,
    DOCUMENTING,
    SWAGGER,
    TRANSFORMER,
    VALIDATOR,
    Member,
    is_mapped,
    members_of,
)
from unwind_analysis.validators.javascript.class_validator.swagger import WrittenSchema

_ACCEPTS_ABSENCE = ("Allow", "IsEmpty", "ValidateNested", "ValidatePromise", "NotEquals", "IsNotIn")
_CUSTOM = ("Validate", "ValidateBy", "registerDecorator")
_MAKERS = ("plainToInstance", "plainToClass")
_FLATTENERS = ("instanceToPlain", "classToPlain", "instanceToInstance")
_CHECKERS = ("validate", "validateSync", "validateOrReject")


class Enforcement(NamedTuple):
    """With `strips`, a field without rules never arrives. With `forbids`, it fails the request."""

    strips: bool = False
    forbids: bool = False
    skips_missing: bool = False


class _Made(Typed):
    """An instance that was made from an input. Until it is validated, only `claim` speaks of that."""

    source: Input
    claim: Claim


def declare_object(value: Input, schema: Schema, evidence: Evidence) -> None:
    """A field that holds an object with required fields is required itself."""
    is_required = any(one.is_required for one in schemas.properties_of(schema).values())
    value.must_be(schema, evidence, is_required=is_required if value.path else None)


class ClassValidator(Model):
    name = "class-validator"
    title = "class-validator"
    covers = (
        "Its rules with `each`, nesting and inheritance; class-transformer's `@Type`, `@Exclude` and "
        "`@Expose`; Nest's mapped types and `@ApiProperty`; the project's decorators around these"
    )
    omits = "Groups, and what `@Transform` does. `@Exclude` is taken to apply to every response"
    packages = (VALIDATOR, TRANSFORMER)

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        return self.schema(value, direction)

    def schema(self, value: Value, direction: Direction, how: Enforcement | None = None) -> Schema | None:
        """Without `how`, nothing is seen to apply the rules, so they count as types."""
        cls = base_of(value)
        if not (self._is_decorated(cls) if isinstance(cls, Class) else is_mapped(cls)):
            return None
        build, key = partial(self._object, value, direction, how), identity(value)
        if key is None or not isinstance(cls, Class):
            return build()
        return self.session.define(title_of(value), cls.node.at, build, (key, direction, how))

    def enforcement(self, options: Value | None) -> Enforcement:
        def is_on(*names: str) -> bool:
            return any(flag_of(option_of(self.vm, options, name)) for name in names)

        skips = is_on("skipMissingProperties", "skipUndefinedProperties")
        return Enforcement(is_on("whitelist"), is_on("whitelist") and is_on("forbidNonWhitelisted"), skips)

    def field_type(self, declared: Value, name: str) -> Value | None:
        cls = base_of(declared)
        if not isinstance(cls, Class) or not is_mapped(classes.foreign_base(self.vm, cls)):
            return None
        member = members_of(self.session, declared).get(name)
        return self._type(member) if member else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        name = callee.path.rpartition(".")[2] if isinstance(callee, Library) else ""
        first, second = arguments.at(0), arguments.at(1)
        if name in _MAKERS and isinstance(first, Class):
            return self.vm.each(second, partial(self._instance, first))
        if name in _CHECKERS and isinstance(first, _Made):
            if schema := self.schema(first.type, "input", self.enforcement(second)):
                first.source.exchange.retract(first.claim)
                declare_object(first.source, schema, schemas.evidence_of(schema) or first.claim.evidence)
            return unknown()
        return first if name in _FLATTENERS else None

    def _instance(self, cls: Class, source: Value) -> Value:
        if isinstance(source, Input):
            made, schema = _Made(self.session, lambda: cls), self.session.describe(cls, "input") or {}
            source.must_be(schema, Evidence("type", self.name, cls.node.at))
            made.source, made.claim = source, source.exchange.notes.claims[-1]
            return made
        is_list = isinstance(source, Seq) or (
            isinstance(source, Shaped) and schemas.items_of(source.schema) is not None
        )
        return list_of(self.session.typed(cls)) if is_list else self.session.typed(cls)

    def _is_decorated(self, cls: Class) -> bool:
        return bool(flag_of(self.session.once((self.name, cls), lambda: Const(self._has_decorators(cls)))))

    def _has_decorators(self, cls: Class) -> bool:
        if is_mapped(classes.foreign_base(self.vm, cls)):
            return True
        if not any(field.decorators for one in owners_of(self.vm, cls) for field in one.fields):
            return False
        members = members_of(self.session, cls).values()
        return any(one.decorators.of(VALIDATOR, TRANSFORMER, SWAGGER).listed for one in members)

    def _object(self, value: Value, direction: Direction, how: Enforcement | None) -> Schema:
        cls, members = base_of(value), members_of(self.session, value)
        line = owners_of(self.vm, cls) if isinstance(cls, Class) else []
        hides_rest = any(decorators_of(self.session, one).of(TRANSFORMER).find("Exclude") for one in line)
        has_rules = any(one.decorators.of(VALIDATOR).listed for one in members.values())
        how = how if has_rules else None
        properties = [
            self._property(member, direction, how)
            for member in members.values()
            if self._is_present(member, direction, how, hides_rest=hides_rest)
        ]
        first = next((one.field.at for one in members.values()), None)
        evidence = Evidence("validator" if how else "type", self.name, line[0].node.at if line else first)
        return schemas.object_of(
            properties, evidence, **{"additionalProperties": False} if how and how.forbids else {}
        )

    def _is_present(
        self, member: Member, direction: Direction, how: Enforcement | None, *, hides_rest: bool
    ) -> bool:
        own = member.decorators
        if excluded := own.of(TRANSFORMER).find("Exclude"):
            other = "toPlainOnly" if direction == "input" else "toClassOnly"
            if not flag_of(option_of(self.vm, excluded.options, other)):
                return False
        if hides_rest and not own.of(TRANSFORMER).find("Expose"):
            return False
        if direction == "output":
            return not own.find("ApiHideProperty")
        is_stripped = how and how.strips and not own.of(VALIDATOR).listed and all(one.path for one in own)
        return not is_stripped and not isinstance(member.field.value, ir.Function)

    def _property(self, member: Member, direction: Direction, how: Enforcement | None) -> Property:
        vm, own, field = self.vm, member.decorators, member.field
        schema = self._shape(member, direction, how)
        if field.value and direction == "input":
            schema = {**schema, **default_of(vm, vm.eval(field.value, member.scope))}
        exposed = own.of(TRANSFORMER).find("Expose")
        name = text_of(option_of(vm, exposed.options, "name")) if exposed else None
        kind = Evidence("validator" if how and own.of(VALIDATOR).listed else "type", self.name, field.at)
        if own.of(TRANSFORMER).find("Transform"):
            schema = self._before_transform(member, schema)
        is_required = not member.is_partial and self._is_required(member, direction, how)
        return Property(name or field.name, schemas.marked(schema, kind), is_required)

    def _before_transform(self, member: Member, checked: Schema) -> Schema:
        """The rules see what `@Transform` gives, so a number may come where they want text."""
        declared = self.session.describe(self._type(member), "input") or {}
        is_number = schemas.types_of(schemas.without_null(declared)) == frozenset({"number"})
        is_text = schemas.types_of(schemas.without_null(checked)) == frozenset({"string"})
        return schemas.union_of([checked, schemas.NUMBER]) if is_number and is_text else checked

    def _is_required(self, member: Member, direction: Direction, how: Enforcement | None) -> bool:
        checks, note = member.decorators.of(VALIDATOR), member.decorators.of(SWAGGER).find(*DOCUMENTING)
        if direction == "input":
            if member.field.value or any(map(self._excuses_absence, checks)):
                return False
            if how and how.skips_missing:
                return checks.find("IsDefined") is not None
            if any(one.name not in (*_ACCEPTS_ABSENCE, *_CUSTOM, *CONDITIONS) for one in checks):
                return True
            if how and not checks.find(*_CUSTOM) and all(one.path for one in member.decorators):
                return False
        if note and (
            note.name.endswith("Optional") or flag_of(option_of(self.vm, note.options, "required")) is False
        ):
            return False
        return not self.session.model(TypeScript).structure.is_optional(self._type(member))

    def _excuses_absence(self, rule: Decorator) -> bool:
        """The condition `value !== null` leaves the rules on for a field that is left out."""
        test = rule.arguments.at(0) if rule.name == "ValidateIf" else None
        match isinstance(test, Closure) and self.vm.enter(test.node.at.path, test.node.body):
            case ir.Body((ir.Jump(_, ir.Operator("not", (ir.Operator("===", compared),))),), (_, value)):
                match compared:
                    case (ir.Name(name), ir.Literal(None | "")):
                        return name != value.name
        return rule.name in CONDITIONS

    def _type(self, member: Member) -> Value:
        return self.session.model(TypeScript).structure.type_of_field(member.field, member.scope)

    def _shape(self, member: Member, direction: Direction, how: Enforcement | None) -> Schema:
        vm, own, structure = self.vm, member.decorators, self.session.model(TypeScript).structure
        declared, checks = self._type(member), own.of(VALIDATOR)
        options = structure.present(declared)
        element = structure.element(options[0]) if len(options) == 1 else None
        nested = how if checks.find("ValidateNested") else None
        inner = self._held_class(own, element or declared) if nested else None
        item = self.schema(inner, direction, nested) if inner else None
        if item is None:
            item = schemas.without_null(self.session.describe(element or declared, direction) or {})
        is_list = element is not None
        if schemas.is_unknown(item) or schemas.is_same(item, {"type": "object"}):
            item, is_listed = self._noted(own, direction) or (item, False)
            is_list |= is_listed
        whole: Schema = {}
        for rule in checks:
            keywords = rules.keywords_of(vm, rule)
            if keywords.get("type") == "array" and not rules.is_for_each(vm, rule):
                whole, is_list = whole | keywords, True
            elif keywords and (rules.is_for_each(vm, rule) or not element):
                item = rules.refined(item, keywords)
        if checks.find("IsNotEmpty") and item.keys() == {"type"} and item["type"] == "string":
            item = {**item, "minLength": 1}
        schema = {**schemas.array_of(item), **whole} if is_list else item
        is_nullable = any(parts_of(one)[0] == "null" for one in structure.options(declared))
        is_refused = how and checks.listed and not checks.find(*CONDITIONS) and not member.is_partial
        return schemas.nullable(schema) if is_nullable and not is_refused else schema

    def _held_class(self, own: Decorators, declared: Value) -> Value | None:
        named = own.of(TRANSFORMER).find("Type")
        options = self.session.model(TypeScript).structure.present(declared)
        if len(options) == 1 and isinstance(base_of(options[0]), Class):
            return options[0]
        return called(self.vm, named.arguments.at(0)) if named and len(options) == 1 else None

    def _noted(self, own: Decorators, direction: Direction) -> tuple[Schema, bool] | None:
        """Return what `@Type` or `@ApiProperty` says where the type is silent, and whether of a list."""
        named, note = own.of(TRANSFORMER).find("Type"), own.of(SWAGGER).find(*DOCUMENTING)
        schema = self.documented(note.options, direction) if note else {}
        if (items := schemas.items_of(schema)) is not None:
            return items, True
        if named and schemas.is_unknown(schema):
            schema = self.session.describe(called(self.vm, named.arguments.at(0)), direction) or {}
        return (schema, False) if schema else None

    def documented(self, options: Obj | None, direction: Direction) -> Schema:
        """Return the schema that the options of a Swagger decorator give."""
        vm = self.vm
        if isinstance(written := option_of(vm, options, "schema"), Obj):
            rule = WrittenSchema(self.session).read(written, direction)
            # A bare `object` would hide the fields that the code is seen to have.
            return rule.schema if rule and self.session.is_more_telling(rule.schema, {}) else {}
        held, is_list = called(vm, option_of(vm, options, "type")), flag_of(option_of(vm, options, "isArray"))
        if isinstance(held, Seq) and held.items:
            held, is_list = called(vm, held.items[0]), True
        described = self.session.describe(held, direction) if isinstance(held, Class | Library) else None
        schema = rules.refined(described or {}, rules.documented(vm, options))
        return schemas.array_of(schema) if is_list and schema.get("type") != "array" else schema

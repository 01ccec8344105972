"""The fields of a class with their decorators, through its bases and Nest's mapped types."""

from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Class, Closure, Library, Scope, Value, base_of
from unwind_analysis.typings.javascript.decorators import (
    Decorator,
    Decorators,
    decorators_of,
    decorators_within,
)
from unwind_analysis.typings.javascript.typescript import TypeScript

VALIDATOR = "class-validator"
TRANSFORMER = "class-transformer"
SWAGGER = "@nestjs/swagger"
# The rules that say whether the others apply.
CONDITIONS = ("IsOptional", "ValidateIf")
DOCUMENTING = ("ApiProperty", "ApiPropertyOptional", "ApiResponseProperty")

_MAPPERS = ("@nestjs/mapped-types", SWAGGER, "@nestjs/graphql")
_MOST_MAPPINGS = 12


class Member(NamedTuple):
    """One that `is_partial` was made optional by a mapped type."""

    field: ir.Field
    scope: Scope
    decorators: Decorators
    is_partial: bool = False


def members_of(session: Session, value: Value, depth: int = _MOST_MAPPINGS) -> dict[str, Member]:
    """The value is a class, with or without type arguments, or what a mapped type returns."""
    cls = base_of(value)
    if not depth:
        return {}
    if not isinstance(cls, Class):
        return _mapped(session, cls, depth - 1)
    base = classes.foreign_base(session.vm, cls)
    found = _mapped(session, base, depth - 1) if base else {}
    for owner, scope in reversed(list(session.model(TypeScript).structure.class_scopes(value))):
        own = [
            Member(field, scope, decorators_within(session, owner, field))
            for field in owner.fields
            if not isinstance(field.value, ir.Function) and (field.decorators or not field.declaration)
        ]
        for member in (*own, *_exposed_getters(session, owner, scope)):
            name = member.field.name
            found[name] = _overriding(member, found[name]) if name in found else member
    return found


def is_mapped(value: Value | None) -> bool:
    return isinstance(value, Library) and value.path.startswith(_MAPPERS) and value.path.endswith("Type()")


def _mapped(session: Session, base: Value, depth: int) -> dict[str, Member]:
    given = arguments_of(base)
    if not (is_mapped(base) and isinstance(base, Library) and given):
        return {}
    kind, source = base.path.rpartition(".")[2], members_of(session, given.at(0), depth)
    if kind == "IntersectionType()":
        return {k: one for part in given.positional for k, one in members_of(session, part, depth).items()}
    if kind == "PartialType()":
        return {name: one._replace(is_partial=True) for name, one in source.items()}
    keys = texts_of(given.at(1))
    return {name: one for name, one in source.items() if (name in keys) == (kind == "PickType()")}


def _exposed_getters(session: Session, owner: Class, scope: Scope) -> list[Member]:
    found = []
    for name, method in owner.slots.items():
        if isinstance(method, Closure) and method.flavor is ir.Flavor.GETTER and method.node.decorators:
            decorators = decorators_of(session, method)
            body = session.memory.body(method.node.at.path, method.node.body)
            if body and decorators.of(TRANSFORMER, SWAGGER).find("Expose", *DOCUMENTING):
                field = ir.Field(str(name), method.node, None, full_type=body.full_type, at=method.node.at)
                found.append(Member(field, scope, decorators))
    return found


def _overriding(own: Member, inherited: Member) -> Member:
    """A field's rules replace only those of their own kind, so `@IsOptional` is inherited beside them."""
    kinds = set(map(_kind, own.decorators))
    kept = tuple(one for one in inherited.decorators if _kind(one) not in kinds)
    return own._replace(decorators=Decorators(own.decorators.listed + kept), is_partial=inherited.is_partial)


def _kind(decorator: Decorator) -> str:
    if not decorator.path.startswith(VALIDATOR) or decorator.name in ("ValidateNested", "IsDefined", "Allow"):
        return decorator.name.removesuffix("Optional")
    return "condition" if decorator.name in CONDITIONS else "rule"

"""An entity's fields with their decorators. An `EntitySchema` is restated in those decorators."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import Entry, entries_of, flag_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.javascript.decorators import (
    Decorator,
    Decorators,
    called,
    decorators_of,
    decorators_within,
)
from unwind_analysis.typings.javascript.forms import UNKNOWN
from unwind_analysis.typings.javascript.typescript import TypeScript
from unwind_model.spec import FieldType, Generator

PACKAGE = "typeorm"
RELATIONS = ("ManyToOne", "OneToOne", "OneToMany", "ManyToMany", "TreeParent", "TreeChildren")
SPECIAL: dict[str, tuple[FieldType, Generator | None]] = {
    "CreateDateColumn": ("datetime", "now"),
    "UpdateDateColumn": ("datetime", "updated"),
    "DeleteDateColumn": ("datetime", None),
    "VersionColumn": ("integer", None),
    "TreeLevelColumn": ("integer", None),
    "ObjectIdColumn": ("objectid", "objectid"),
    "PrimaryGeneratedColumn": ("integer", "autoincrement"),
}
COLUMNS = ("Column", "PrimaryColumn", *SPECIAL)

_DEEPEST_EMBEDDING = 4
# The options of an `EntitySchema` that each stand for a decorator.
_KINDS = {
    "createDate": "CreateDateColumn",
    "updateDate": "UpdateDateColumn",
    "deleteDate": "DeleteDateColumn",
    "version": "VersionColumn",
    "objectId": "ObjectIdColumn",
}
_MARKS = {"generated": "Generated", "joinColumn": "JoinColumn", "joinTable": "JoinTable"}


class Member(NamedTuple):
    """The `name` of a field of an embedded class has dots, and `prefixes` go before its column's name."""

    name: str
    at: ir.Site
    type: Value
    decorators: Decorators
    prefixes: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Outline:
    """What `new EntitySchema(…)` is given. `target` is the class of its rows."""

    name: str
    at: ir.Site
    decorators: Decorators
    members: list[Member]
    target: Value | None


Source = Class | Outline


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Outline) else source.node.name or "default"


def place_of(source: Source) -> ir.Site:
    return source.at if isinstance(source, Outline) else source.node.at


def line_of(vm: Machine, source: Source) -> list[Source]:
    return [source] if isinstance(source, Outline) else [*owners_of(vm, source)]


def own_decorators(session: Session, source: Source) -> Decorators:
    return source.decorators if isinstance(source, Outline) else decorators_of(session, source).of(PACKAGE)


def members_of(session: Session, cls: Source, above: Member | None = None) -> list[Member]:
    """Return the decorated fields, with those of embedded classes in their place."""
    if isinstance(cls, Outline):
        return cls.members
    vm, structure = session.vm, session.model(TypeScript).structure
    found: dict[str, list[Member]] = {}
    for owner, scope in reversed(list(structure.class_scopes(cls))):
        for field in owner.fields:
            decorators = decorators_within(session, owner, field).of(PACKAGE)
            if not decorators.listed:
                continue
            name = f"{above.name}.{field.name}" if above else field.name
            note = decorators.find(*COLUMNS)
            declared = structure.type_of_field(field, scope) if note else UNKNOWN
            member = Member(
                name, field.at or cls.node.at, declared, decorators, above.prefixes if above else ()
            )
            held = note.arguments.at(0) if note else None
            found[name] = [member]
            if note and isinstance(held, Closure) and name.count(".") < _DEEPEST_EMBEDDING:
                prefix = option_of(vm, note.options, "prefix")
                own = () if flag_of(prefix) is False else (text_of(prefix) or field.name,)
                inner = base_of(called(vm, held))
                member = member._replace(prefixes=member.prefixes + own)
                found[name] = members_of(session, inner, member) if isinstance(inner, Class) else []
    return [one for listed in found.values() for one in listed]


def outline_of(vm: Machine, options: Value, at: ir.Site) -> Outline | None:
    target = option_of(vm, options, "target")
    name = target.node.name if isinstance(target, Class) else text_of(option_of(vm, options, "name"))
    if not name or text_of(option_of(vm, options, "type")) == "view":
        return None
    members = [
        Member(one.name, one.at or at, UNKNOWN, Decorators(tuple(_restated(vm, group, one))), ())
        for group in ("columns", "relations")
        for one in entries_of(vm, option_of(vm, options, group) or Obj())
    ]
    entity = _decorator("Entity", option_of(vm, options, "tableName") or Const(None))
    return Outline(name, at, Decorators((entity,)), members, target)


def _restated(vm: Machine, group: str, entry: Entry) -> Iterator[Decorator]:
    options = entry.value
    if group == "columns":
        kinds = (kind for key, kind in _KINDS.items() if flag_of(option_of(vm, options, key)))
        yield _decorator(next(kinds, "Column"), options)
    else:
        kind = (text_of(option_of(vm, options, "type")) or "").title().replace("-", "")
        yield _decorator(kind, option_of(vm, options, "target") or Const(None), options)
    for key, name in _MARKS.items():
        if (given := option_of(vm, options, key)) and flag_of(given) is not False:
            yield _decorator(name, given)


def _decorator(name: str, *given: Value) -> Decorator:
    return Decorator(name, PACKAGE, Arguments(list(given)), None, Library(PACKAGE))

"""The properties that Jackson finds in a class: by accessors, public fields, Lombok and annotations."""

import re
from dataclasses import dataclass, field

from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import METHOD, RECORD, Member
from unwind_analysis.evaluate.values import Class, Scope, Value
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, lineage

_ACCESSOR = re.compile(r"(get|is|set)(\w+)")
_LEADING_CAPITALS = re.compile(r"^[A-Z]+")


@dataclass
class BeanProperty:
    """`members` are its field and its accessors, and `type` is that of the first one that is seen."""

    name: str
    type: Value
    members: list[Member] = field(default_factory=list)
    is_readable: bool = False
    is_writable: bool = False


def properties_of(vm: Machine, declared: Value, cls: Class) -> list[tuple[BeanProperty, Marks]]:
    scopes, line = generics.scopes_of(vm, declared), lineage(vm, cls)
    found: dict[str, BeanProperty] = {}
    for owner in reversed(line):
        lombok = Marks(vm, owner)
        members = [one for one in reflection.members_of(vm, owner) if "static" not in one.modifiers]
        for member in sorted(members, key=lambda one: METHOD in one.modifiers):
            if METHOD not in member.modifiers and "transient" not in member.modifiers:
                _add_field(found, member, generics.type_of(vm, member, scopes), lombok, Marks(vm, member))
            elif METHOD in member.modifiers:
                _add_accessor(vm, found, member, scopes)
    classes = Marks(vm, *line)
    ignored = {name for one in classes.every("JsonIgnoreProperties") for name in one.texts("value")}
    marked = ((one, Marks(vm, *reversed(one.members))) for one in found.values())
    return [(one, marks) for one, marks in marked if one.name not in ignored and _is_shown(one, marks)]


def _add_field(
    found: dict[str, BeanProperty], member: Member, declared: Value, lombok: Marks, own: Marks
) -> None:
    is_plain = "public" in member.modifiers or RECORD in member.modifiers or own.has("JsonProperty")
    has_getter = lombok.has("Data", "Getter", "Value") or own.has("Getter")
    name = member.name
    if has_getter and not is_plain:
        # Jackson sees only the getter that Lombok writes.
        stem = name[2:] if member.type_name == "boolean" and re.match(r"is[A-Z]", name) else name
        name = _property_name(stem[:1].upper() + stem[1:])
    one = found[name] = BeanProperty(name, declared, [member], is_plain or has_getter)
    one.is_writable = is_plain or has_getter or lombok.has("Setter") or own.has("Setter")


def _add_accessor(
    vm: Machine, found: dict[str, BeanProperty], method: Member, scopes: dict[Class, Scope]
) -> None:
    match, count = _ACCESSOR.fullmatch(method.name), len(method.parameters)
    is_visible = "public" in method.modifiers or reflection.INTERFACE in reflection.modifiers_of(method.owner)
    if match is None or count != (match[1] == "set"):
        return
    if count:
        name = _property_name(match[2])
        if name not in found:
            given = generics.parameters_of(vm, method)
            found[name] = BeanProperty(name, generics.type_of(vm, given[0] if given else method, scopes))
        found[name].is_writable = True
    elif (
        is_visible
        and method.type_name != "void"
        and (match[1] == "get" or method.type_name in ("boolean", "Boolean"))
    ):
        name, declared = _property_name(match[2]), generics.type_of(vm, method, scopes)
        one = found.setdefault(name, BeanProperty(name, declared))
        # A private field can be written once its getter makes it visible, and a collection through it.
        one.is_writable |= method.type_name in ("List", "Set", "Collection", "Map")
        one.is_writable |= any(METHOD not in member.modifiers for member in one.members)
        one.is_readable, one.type = True, declared
    else:
        return
    found[name].members.append(method)


def _is_shown(one: BeanProperty, marks: Marks) -> bool:
    access = marks.get("JsonProperty").words("access")
    if access == ["READ_ONLY"]:
        one.is_writable = False
    if access == ["WRITE_ONLY"] or marks.has("JsonBackReference"):
        one.is_readable = False
    if marks.has("JsonIgnore") and marks.get("JsonIgnore").flag("value") is not False:
        # With a property's annotation beside it, only the accessor that is marked is left out.
        one.is_readable = False
        one.is_writable &= marks.has("JsonProperty")
    return (one.is_readable or one.is_writable) and not marks.has("JsonAnyGetter", "JsonAnySetter")


def _property_name(stem: str) -> str:
    """Jackson lowers all of the leading capitals: `getURLText` gives `urltext`."""
    return _LEADING_CAPITALS.sub(lambda match: match[0].lower(), stem)

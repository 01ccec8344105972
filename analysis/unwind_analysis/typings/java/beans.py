"""The properties that Jackson finds in a class: by accessors, public fields, Lombok and annotations."""

import re
from dataclasses import dataclass, field

from unwind_analysis.evaluate import reflection
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import METHOD, RECORD, Member
from unwind_analysis.evaluate.values import Class, Scope, Value
from unwind_analysis.languages.java.lower_expressions import CONSTRUCTOR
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
        members = [one for one in reflection.members_of(vm, owner) if "static" not in one.modifiers]
        for member in sorted(members, key=lambda one: (METHOD in one.modifiers, one.name == CONSTRUCTOR)):
            if member.name == CONSTRUCTOR:
                _add_creator(vm, found, member, scopes)
            elif METHOD in member.modifiers:
                _add_accessor(vm, found, member, scopes)
            elif "transient" not in member.modifiers:
                _add_field(vm, found, member, scopes)
    for mark in Marks(vm, *line).every("JsonIgnoreProperties"):
        for one in (found[name] for name in mark.texts("value") if name in found):
            one.is_readable &= bool(mark.flag("allowGetters"))
            one.is_writable &= bool(mark.flag("allowSetters"))
    marked = ((one, Marks(vm, *reversed(one.members))) for one in found.values())
    return [(one, marks) for one, marks in marked if _is_shown(vm, one, marks)]


def _add_field(
    vm: Machine, found: dict[str, BeanProperty], member: Member, scopes: dict[Class, Scope]
) -> None:
    around = Marks(vm, member, member.owner)
    is_plain = (
        bool(member.modifiers & {"public", RECORD})
        or around.has("JsonProperty")
        or around.get("JsonAutoDetect").words("fieldVisibility") == ["ANY"]
    )
    getter = around.get("Getter")
    is_generated = Marks(vm, member.owner).has("Data", "Value")
    has_getter = getter.words("value") in ([], ["PUBLIC"]) if getter else is_generated
    name = member.name
    if has_getter and not is_plain:
        # Jackson sees only the getter that Lombok writes.
        stem = name[2:] if member.type_name == "boolean" and re.match(r"is[A-Z]", name) else name
        name = _property_name(stem[:1].upper() + stem[1:])
    one = BeanProperty(name, generics.type_of(vm, member, scopes), [member], is_plain or has_getter)
    one.is_writable = one.is_readable or around.has("Setter", "Data")
    found[name] = one


def _add_creator(
    vm: Machine, found: dict[str, BeanProperty], constructor: Member, scopes: dict[Class, Scope]
) -> None:
    if not any(Marks(vm, one).has("JsonProperty") for one in constructor.parameters):
        return
    for parameter in generics.parameters_of(vm, constructor):
        given = Marks(vm, parameter).get("JsonProperty").text("value") or parameter.name
        name = given if given in found else parameter.name
        one = found.setdefault(name, BeanProperty(name, generics.type_of(vm, parameter, scopes)))
        one.is_writable = True
        one.members.append(parameter)


def _add_accessor(
    vm: Machine, found: dict[str, BeanProperty], method: Member, scopes: dict[Class, Scope]
) -> None:
    match, count = _ACCESSOR.fullmatch(method.name), len(method.parameters)
    is_visible = "public" in method.modifiers or reflection.INTERFACE in reflection.modifiers_of(method.owner)
    is_marked = Marks(vm, method).has("JsonProperty", "JsonGetter", "JsonSetter")
    is_accessor = match is not None and count == (match[1] == "set")
    if count > 1 or not (is_accessor or is_marked):
        return
    name = _property_name(match[2]) if match else method.name
    if count:
        if name not in found:
            given = generics.parameters_of(vm, method)
            found[name] = BeanProperty(name, generics.type_of(vm, given[0] if given else method, scopes))
        found[name].is_writable = True
    elif is_marked or (is_visible and _gives_a_value(method)):
        declared = generics.type_of(vm, method, scopes)
        one = found.setdefault(name, BeanProperty(name, declared))
        # A private field can be written once its getter makes it visible, and a collection through it.
        one.is_writable |= method.type_name in ("List", "Set", "Collection", "Map")
        one.is_writable |= any(METHOD not in member.modifiers for member in one.members)
        one.is_readable, one.type = True, declared
    else:
        return
    found[name].members.append(method)


def _gives_a_value(getter: Member) -> bool:
    if getter.name.startswith("is"):
        return getter.type_name in ("boolean", "Boolean")
    return getter.type_name != "void"


def _is_shown(vm: Machine, one: BeanProperty, marks: Marks) -> bool:
    access = marks.get("JsonProperty").words("access")
    if access == ["READ_ONLY"]:
        one.is_writable = False
    if access == ["WRITE_ONLY"] or marks.has("JsonBackReference"):
        one.is_readable = False
    if marks.has("JsonIgnore") and marks.get("JsonIgnore").flag("value") is not False:
        # The accessors that are marked as properties themselves stay.
        own = ((member, Marks(vm, member)) for member in one.members)
        kept = [member for member, its in own if its.has("JsonProperty") and not its.has("JsonIgnore")]
        one.is_readable &= any(not member.parameters for member in kept)
        one.is_writable &= any(member.parameters or METHOD not in member.modifiers for member in kept)
    return (one.is_readable or one.is_writable) and not marks.has("JsonAnyGetter", "JsonAnySetter")


def _property_name(stem: str) -> str:
    """Jackson lowers all of the leading capitals: `getURLText` gives `urltext`."""
    return _LEADING_CAPITALS.sub(lambda match: match[0].lower(), stem)

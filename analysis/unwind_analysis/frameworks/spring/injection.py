"""Make a configuration bean, with the settings that Spring would inject. Other beans stay unknown."""

from functools import partial

from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.reflection import METHOD, Member
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Const,
    Lazy,
    Obj,
    Unknown,
    Value,
    assume,
    text_of,
)
from unwind_analysis.frameworks.spring.catalog import Catalog
from unwind_analysis.frameworks.spring.properties import Properties

_LIST_TYPES = ("[]", "List", "Set", "Collection")


class Injector:
    def __init__(self, catalog: Catalog, properties: Properties) -> None:
        self._catalog = catalog
        self._vm = catalog.vm
        self._properties = properties
        self._beans: dict[Class, Value] = {}

    def bean(self, cls: Class) -> Value:
        vm = self._vm
        if cls not in self._beans:
            self._beans[cls] = Unknown(f"`{cls.node.name}` depends on itself")
            makers = [one for one in reflection.members_of(vm, cls) if one.name == vm.language.constructor]
            bean = classes.instantiate(vm, cls, self.arguments(makers[0]) if makers else Arguments())
            if isinstance(bean, Obj):
                self._fill(bean, cls)
            self._beans[cls] = bean
        return self._beans[cls]

    def arguments(self, method: Member) -> Arguments:
        return Arguments([self._injected(one) for one in method.parameters])

    def _fill(self, bean: Obj, cls: Class) -> None:
        for field in self._fields(cls):
            is_unset = field.node.value is None and isinstance(bean.slots.get(field.name), Lazy)
            if is_unset or self._catalog.annotations.find(field, "Value"):
                bean.slots[field.name] = Lazy(partial(self._injected, field))
        if mark := self._catalog.inherited(cls, "ConfigurationProperties"):
            prefix = "".join(text_of(one) or "" for one in mark.items(self._vm, "prefix", "value"))
            self._bind(bean, cls, prefix)

    def _injected(self, member: Member) -> Value:
        vm = self._vm
        if mark := self._catalog.annotations.find(member, "Value"):
            given = mark.items(vm, "value")
            return self._converted(self._properties.resolve(given[0]), member) if given else _unknown(member)
        declared = member.declared_type(vm)
        if isinstance(declared, Class) and self._holds_settings(declared):
            return self.bean(declared)
        return Unknown(_unknown(member).reason, declared=lambda: declared)

    def _holds_settings(self, cls: Class) -> bool:
        has_values = any(self._catalog.annotations.find(field, "Value") for field in self._fields(cls))
        return has_values or self._catalog.inherited(cls, "ConfigurationProperties") is not None

    def _bind(self, target: Obj, cls: Class, prefix: str) -> None:
        for field in self._fields(cls):
            default = target.slots[field.name]
            target.slots[field.name] = Lazy(partial(self._bound, field, f"{prefix}.{field.name}", default))

    def _bound(self, field: Member, key: str, default: Value) -> Value:
        if found := self._properties.get(key):
            return self._converted(found, field)
        value = (self._vm.force(default) if isinstance(default, Lazy) else default) or _unknown(field)
        if isinstance(value, Unknown) and isinstance(declared := field.declared_type(self._vm), Class):
            value = classes.instantiate(self._vm, declared, Arguments(is_open=True))
        if isinstance(value, Obj) and value.cls:
            self._bind(value, value.cls, key)
        return assume(value, key)

    def _converted(self, value: Value, member: Member) -> Value:
        if member.type_name == "String" or not isinstance(value, Const):
            return value
        text = str(value.value)
        if member.type_name in ("boolean", "Boolean"):
            return Const(text.lower() in ("true", "on", "yes", "1"), value.sources, value.assumed)
        if member.type_name in _LIST_TYPES:
            items = (one.strip() for one in text.split(","))
            return self._vm.new_list([Const(one, value.sources, value.assumed) for one in items if one])
        return _unknown(member)

    def _fields(self, cls: Class) -> list[Member]:
        lineage = (one for one in classes.ancestry(self._vm, cls) if isinstance(one, Class))
        members = (member for one in lineage for member in reflection.members_of(self._vm, one))
        return [member for member in members if member.modifiers.isdisjoint((METHOD, "static"))]


def _unknown(member: Member) -> Unknown:
    return Unknown(
        f"`{member.name}` is injected at run time" if member.name else "it is injected at run time"
    )

"""Reads of Spring's properties and of the environment."""

import json
import re

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.effects.java.calls import library_class, this_of
from unwind_analysis.effects.java.values import field_of
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Class, Const, Obj, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.java.lower_expressions import CONSTRUCTOR
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, methods_of

_PLACEHOLDER = re.compile(r"\$\{([^:{}]+)(?::([^{}]*)\})?")
_PLAIN_VALUE = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")
_STORES = ("System", "Environment", "ConfigurableEnvironment")


class JavaSettings(Effect):
    name = "java-settings"
    title = "@Value and Environment"
    covers = "`@Value` on fields and constructors, `@ConfigurationProperties`, `getProperty` and `getenv`"
    omits = "The values in `application.yml`; the keys within a nested group of properties"
    calls = frozenset({"getProperty", "getRequiredProperty", "getenv"})

    def effect(self, call: Call) -> Step | None:
        given = call.arguments.positional
        if library_class(call) not in _STORES or not given:
            return None
        default = given[-1].value if given[1:] and isinstance(given[-1], Const) else None
        return _step(text_of(given[0]), None if default is None else self.vm.language.spell(Const(default)))

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if isinstance(node, ir.Index) or not isinstance(value, Typed | Const):
            return None
        owner = this_of(tracer) if isinstance(node, ir.Name) else tracer.seen.get(id(node.owner))
        if not (isinstance(owner, Obj) and owner.cls and self.vm.read(owner, node.name) is value):
            return None
        field = field_of(self.vm, owner.cls, node.name)
        return setting_in(self.session, owner.cls, field) if field else None


def setting_in(session: Session, cls: Class, field: Member) -> Step | None:
    """Give the step that reading a field is, if Spring fills it from a property."""
    vm = session.vm

    def find() -> tuple[str, str | None] | None:
        if prefix := Marks(vm, cls).get("ConfigurationProperties").text("prefix", "value"):
            return f"{prefix}.{re.sub(r'(?<=.)(?=[A-Z])', '-', field.name).lower()}", None
        makers = (one for one in methods_of(vm, cls) if one.name == CONSTRUCTOR)
        given = (
            one for maker in makers for one in generics.parameters_of(vm, maker) if one.name == field.name
        )
        found = _PLACEHOLDER.search(Marks(vm, field, *given).get("Value").text("value") or "")
        return (found[1], found[2]) if found else None

    setting = session.memo(("setting in field", cls.node.at, field.name), find, None)
    return _step(*setting) if setting else None


def _step(key: str | None, default: str | None) -> Step:
    if default is None or is_secret(key or "secret", default):
        return Step("config", key)
    is_plain = _PLAIN_VALUE.fullmatch(default)
    return Step("config", key, expression=default if is_plain else json.dumps(default, ensure_ascii=False))

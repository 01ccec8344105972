"""Reads of the environment and of settings."""

import json
import re

from unwind_analysis import ir
from unwind_analysis.effects.python.reading import class_of, is_followed, owner_node
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Const, Library, Module, Native, Unknown, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.frameworks.django.settings import Settings
from unwind_analysis.languages.python.fields import SETTINGS_BASES
from unwind_analysis.languages.python.system import Environment
from unwind_analysis.shapes.steps import Step

_FLASK_CONFIG = re.compile(r"(^|[._])app\.config$")
_READERS = ("get", "str", "bool", "int", "float", "list", "json")


class Config(Effect):
    name = "python-config"
    title = "Settings in Python"
    covers = (
        "`os.environ`, `getenv` and the constants set from them, django-environ, decouple, "
        "Django's settings, Flask's `config` and pydantic-settings"
    )
    omits = "Keys that are computed, and the prefix that pydantic-settings puts before a name"

    def effect(self, call: Call) -> Step | None:
        given, tracer = call.arguments, call.tracer
        if call.name == "getattr" and isinstance(settings := given.get(0), Settings):
            key = text_of(given.get(1))
            return _read(key, settings.member(self.vm, key, settings) or given.get(2)) if key else None
        holder = owner_node(call.node.callee)
        is_read = isinstance(call.callee, Environment) or path_of(call) == "os.getenv"
        is_read = is_read or (call.name in _READERS and not is_followed(call) and _holds_keys(tracer, holder))
        return _read(text_of(given.get(0, "key")), given.get(1, "default")) if is_read else None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if isinstance(node, ir.Index):
            key = text_of(tracer.seen.get(id(node.key)))
            return _read(key, value, word=key) if key and _holds_keys(tracer, node.owner) else None
        owner = tracer.seen.get(id(node.owner)) if isinstance(node, ir.Member) else None
        if isinstance(owner, Settings):
            return _read(node.name, value, word=node.name) if node.name.isupper() else None
        if owner is None or isinstance(owner, Module):
            key = value.assumed if isinstance(value, Const) and node.name.isupper() else None
            return _read(key, value, word=node.name) if key and key.isupper() else None
        cls = class_of(self.session, owner)
        if cls is None or not classes.inherits(self.vm, cls, SETTINGS_BASES):
            return None
        declared = (one for base in classes.ancestry(self.vm, cls) for one in getattr(base, "fields", ()))
        is_field = any(one.name == node.name for one in declared)
        return _read(node.name.upper(), value, word=node.name) if is_field else None


def _holds_keys(tracer: Tracer, node: ir.Node | None) -> bool:
    value = tracer.seen.get(id(node))
    is_flask = isinstance(value, Library | Unknown | Native) and _FLASK_CONFIG.search(ir.label(node) or "")
    return isinstance(value, Environment) or bool(is_flask)


def _read(key: str | None, default: Value | None, word: str | None = None) -> Step | None:
    scalar = default.value if isinstance(default, Const) else None
    is_shown = scalar is not None and not (isinstance(scalar, str) and is_secret(key or "", scalar))
    shown = json.dumps(scalar, ensure_ascii=False) if is_shown else None
    return Step("config", key, expression=shown, word=word) if key else None

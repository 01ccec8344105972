"""Reads of the environment, of viper's keys, and of the fields that are filled from the environment."""

import json

from unwind_analysis import ir
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Const, Value, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.values import type_of

_STORES = ("github.com/spf13/viper.",)
_TYPES = (
    "",
    "String",
    "Bool",
    "Int",
    "Int32",
    "Int64",
    "Uint",
    "Float64",
    "Duration",
    "Time",
    "StringSlice",
    "StringMap",
    "StringMapString",
)
_KEY_TAGS = ("env", "envconfig")
_DEFAULT_TAGS = ("envDefault", "default", "env-default")


class GoSettings(Effect):
    name = "go-settings"
    title = "os.Getenv and viper"
    covers = "`Getenv`, `LookupEnv`, viper's getters, and fields with an `env` or `envconfig` tag"
    omits = "viper's defaults; fields that are filled from a file; prefixes of keys"
    calls = frozenset({"Getenv", "LookupEnv", "IsSet", *(f"Get{one}" for one in _TYPES)})

    def effect(self, call: Call) -> Step | None:
        path = path_of(call)
        if path in ("os.Getenv", "os.LookupEnv") or path.startswith(_STORES):
            return Step("config", text_of(call.arguments.get(0)))
        return None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if not isinstance(node, ir.Member) or not (isinstance(value, Const) or hasattr(value, "schema")):
            return None
        owner = tracer.seen.get(id(node.owner))
        kind = owner and type_of(self.session, owner)
        tags = (
            next((one.tags for one in kinds.fields_of(self.vm, kind) if one.name == node.name), {})
            if kind
            else {}
        )
        key = next((tags[one].partition(",")[0] for one in _KEY_TAGS if one in tags), None)
        default = next((tags[one] for one in _DEFAULT_TAGS if one in tags), None)
        if not key or key == "-":
            return None
        is_shown = default is not None and not is_secret(key, default)
        return Step("config", key, expression=json.dumps(default, ensure_ascii=False) if is_shown else None)

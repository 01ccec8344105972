"""Binding and validating a request, and converting between structs and JSON."""

import re

from unwind_analysis.effects.go.calls import struct_of, variable_at
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Value
from unwind_analysis.exchanges.go.binding import Binding
from unwind_analysis.exchanges.go.net_http import NetHttp
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.codecs import entries_of
from unwind_analysis.validators.go.ozzo import Ozzo
from unwind_analysis.validators.go.playground import Playground

_MAY_BIND = re.compile(
    r"(Should|Must)?Bind\w*|Decode\w*|Unmarshal\w*|Marshal(Indent)?|Validate\w*|Struct(Ctx)?|Copy"
)
_JSON = re.compile(r"json|sonic")
# The position of what each fills.
_COPIERS = {"github.com/jinzhu/copier.Copy": 0, "mapstructure.Decode": 1}


class GoConversions(Effect):
    name = "go-conversions"
    title = "Binding, validation and JSON in Go"
    covers = (
        "The frameworks' binders, validator and ozzo, `Marshal`, `Unmarshal`, decoders, copier, mapstructure"
    )
    omits = "What a type's own `MarshalJSON` does"

    def perform(self, call: Call) -> Value | None:
        if call.is_own or call.node.constructs or not _MAY_BIND.fullmatch(call.name):
            return None
        visit, tracer = self.session.model(NetHttp).visit, call.tracer
        bindings = visit.binder.bindings if visit else []
        before, position = [one.codec for one in bindings], len(tracer.current)
        if step := self._of_library(call):
            tracer.add(step)
        elif call.name == "Copy" or (not call.path.startswith(("github.com/", "encoding/")) and call.path):
            return None
        result = call.proceed()
        changed = [one for n, one in enumerate(bindings) if before[n : n + 1] != [one.codec]]
        if changed and not (step and step.kind == "validate"):
            del tracer.current[position : position + bool(step)]
            step = tracer.add(self._of_binding(call, changed[-1]))
            # A type's own `Bind` runs once it is filled.
            tracer.current.insert(position, tracer.current.pop())
        if step and step.result is None and step.kind == "convert":
            call.stands_for(step)
        return result

    def _of_binding(self, call: Call, binding: Binding) -> Step:
        entries = entries_of(self.vm, binding.kind, binding.codec)[0]
        entries += [inner for one in entries for inner in entries_of(self.vm, one.kind, binding.codec)[0]]
        is_checked = any(rule in one.tags for one in entries for rule in binding.codec.rules)
        cls, given = kinds.class_of(binding.kind), call.arguments.positional
        filled = next((n for n, one in enumerate(given) if cls and struct_of(self.session, one) is cls), 0)
        step = Step("validate" if is_checked else "convert", cls.node.name if cls else None)
        step.expression, step.result = binding.claim.location, variable_at(call, filled)
        return step

    def _of_library(self, call: Call) -> Step | None:
        path, name = path_of(call), call.name
        if path.startswith((*Playground.packages, *Ozzo.packages)) and "Struct" in name:
            position = int(name.endswith(("Ctx", "Context")))
            return Step("validate", self._name_at(call, position), expression=call.spell(position))
        if _JSON.search(path) and name.startswith("Marshal"):
            return Step("convert", "JSON", expression=call.spell(0))
        filled = next((position for ending, position in _COPIERS.items() if path.endswith(ending)), None)
        if _JSON.search(path) and name in ("Unmarshal", "Decode"):
            filled = int(name == "Unmarshal")
        if filled is None:
            return None
        return Step(
            "convert",
            self._name_at(call, filled) or "JSON",
            expression=call.spell(1 - filled),
            result=variable_at(call, filled),
        )

    def _name_at(self, call: Call, position: int) -> str | None:
        cls = struct_of(self.session, call.arguments.get(position))
        return cls.node.name if cls else None

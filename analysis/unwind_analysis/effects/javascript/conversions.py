"""Data that is turned from one form into another."""

import re

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Class, Value, innermost_function
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tidying import has_effect
from unwind_analysis.shapes.steps import Step

_TO_A_CLASS = ("plainToInstance", "plainToClass")
_TO_PLAIN_DATA = ("instanceToPlain", "classToPlain")
_OWN = re.compile(
    r"(.*\.)?(\w*(Mapper|Serializer|Presenter)\.(?!constructor)\w+|\w+(Mapper|Serializer)|(\w+To|to)\w*(JSON|Json|Dto|DTO)\w*)"
)


class Conversions(Effect):
    name = "javascript-conversions"
    title = "Conversions in JavaScript"
    covers = "class-transformer, AutoMapper, `toJSON`, and the project's mappers, serializers and presenters"
    omits = "The serialization that a framework does by itself"

    def perform(self, call: Call) -> Value | None:
        """A mapper that does nothing but convert is one step."""
        function = innermost_function(call.callee) if call.is_own else None
        if function is None or not _OWN.fullmatch(function.qualified_name or function.alias or ""):
            return None
        holder = call.tracer.current
        position, source = len(holder), self._source(call)
        result = call.proceed()
        for step in [one for one in holder[position:] if one.function][:1]:
            if not has_effect(call.stands_for(step)):
                step.kind, step.expression, step.values, step.ending = "convert", source, {}, None
        return result

    def effect(self, call: Call) -> Step | None:
        if call.is_own:
            return None
        if call.path.startswith("class-transformer") and call.name in _TO_A_CLASS:
            return Step("convert", _name(call.arguments.get(0)), expression=call.spell(1))
        if call.path.startswith("@automapper/") and call.name.startswith("map"):
            return Step("convert", _name(call.arguments.get(2)), expression=call.spell(0))
        if call.name == "toJSON" or (
            call.name in _TO_PLAIN_DATA and call.path.startswith("class-transformer")
        ):
            return Step("convert", "JSON", expression=self._source(call))
        return None

    def _source(self, call: Call) -> str | None:
        callee = call.node.callee
        owner = callee.owner if isinstance(callee, ir.Member) else None
        is_itself = call.name.startswith("toJSON") or call.written(0) is None
        return call.tracer.spell(owner) if is_itself and owner else call.spell(0)


def _name(cls: Value | None) -> str | None:
    return cls.node.name if isinstance(cls, Class) else None

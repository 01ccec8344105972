"""Converting between entities, DTOs and JSON, and validating by hand."""

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.java.calls import Target, library_class, result_type, target_of
from unwind_analysis.effects.java.persistence import note_change
from unwind_analysis.effects.java.values import any_instance, class_of, instances_in
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Class, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, type_name

_TO_JSON = {
    "ObjectMapper": ("writeValueAsString", "writeValueAsBytes"),
    "Gson": ("toJson",),
    "JSON": ("toJSONString",),
}
# Each takes its source, and then a class or an object to fill.
_CONVERTERS = {
    "ObjectMapper": ("readValue", "convertValue", "treeToValue"),
    "Gson": ("fromJson",),
    "JSON": ("parseObject",),
    "ModelMapper": ("map",),
    "ConversionService": ("convert",),
    "BeanUtils": ("copyProperties",),
    "BeanUtil": ("copyProperties", "toBean"),
}


class JavaConversions(Effect):
    name = "java-conversions"
    title = "MapStruct, ModelMapper and Jackson"
    covers = "Their conversions, Gson's, `BeanUtils.copyProperties`, and `Validator.validate`"
    omits = "Which fields a mapper copies"

    def perform(self, call: Call) -> Value | None:
        target, owner = target_of(call), library_class(call)
        if target and target.method and target.is_abstract and self._is_mapstruct(target.cls):
            return self._mapped(call, target, target.method)
        if call.name in _CONVERTERS.get(owner, ()):
            # Apache's has its arguments the other way round.
            filled = int(not call.path.startswith("org.apache."))
            made = call.arguments.at(filled)
            if not isinstance(made, Class) and class_of(self.session, made):
                return self._fill(call, 1 - filled, filled)
            self._add(call, type_name(made) or None, 1 - filled)
            return self.session.typed(made) if isinstance(made, Class) else unknown()
        if call.name in _TO_JSON.get(owner, ()):
            self._add(call, "JSON", 0)
            return unknown()
        if (owner, call.name) == ("Validator", "validate"):
            cls = class_of(self.session, call.arguments.get(0))
            call.stands_for(
                call.tracer.add(Step("validate", cls.node.name if cls else None, expression=call.spell(0)))
            )
            return unknown()
        return None

    def _is_mapstruct(self, cls: Class) -> bool:
        """MyBatis has an annotation of the same name."""
        is_marked = Marks(self.vm, cls).has("Mapper")
        return is_marked and bool(self.vm.sources.skim(cls.node.at.path, _imports_mapstruct))

    def _mapped(self, call: Call, target: Target, method: Member) -> Value:
        parameters = enumerate(generics.parameters_of(self.vm, method))
        filled = next((n for n, one in parameters if Marks(self.vm, one).has("MappingTarget")), None)
        if filled is not None:
            return self._fill(call, int(filled == 0), filled)
        declared = result_type(self.session, target)
        self._add(call, type_name(self.session.types.element(declared) or declared), 0)
        return self.session.typed(declared)

    def _fill(self, call: Call, source: int, filled: int) -> Value:
        value = call.arguments.at(filled)
        cls = class_of(self.session, value)
        step = Step(
            "convert",
            cls.node.name if cls else None,
            expression=call.spell(source),
            result=call.spell(filled),
        )
        note_change(call.tracer, value, "*", call.tracer.add(step))
        # What it held before is overwritten.
        for instance in instances_in(value):
            for name, held in any_instance(self.session, instance.cls or value).slots.items():
                self.vm.write(instance, name, held)
        return value

    def _add(self, call: Call, name: str | None, source: int) -> None:
        call.stands_for(call.tracer.add(Step("convert", name, expression=call.spell(source))))


def _imports_mapstruct(source: bytes) -> bool:
    return b"org.mapstruct" in source

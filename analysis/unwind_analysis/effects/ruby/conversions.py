"""Serializers, and what turns rows into JSON and text into data."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.effects.ruby.reading import origin_name, spelled, subject
from unwind_analysis.evaluate.values import Value
from unwind_analysis.exchanges.ruby.macros import bases_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.shapes.steps import Step
from unwind_analysis.validators.ruby.serializers.blueprinter import RENDERING
from unwind_analysis.validators.ruby.serializers.fields import Serializer, Serializers

_ENCODING = ("as_json", "to_json", "serializable_hash")
_JSON = ("parse", "generate", "dump", "pretty_generate")


class Conversions(Effect):
    name = "ruby-conversions"
    title = "Conversions"
    covers = "`as_json` and `to_json` of rows, `JSON`, Jbuilder's views, and the serializers of payloads"
    omits = "What a serializer's own methods read"
    calls = frozenset({*_ENCODING, *RENDERING, *_JSON, "new"})

    def perform(self, call: Call) -> Value | None:
        cls = call.receiver
        if call.name != "new" or not isinstance(cls, Namespace) or not self._is_serializer(cls):
            return None
        result = call.proceed()
        if isinstance(result, Serializer):
            call.stands_for(call.tracer.add(Step("convert", cls.name, expression=spelled(call, 0))))
        return result

    def foreign(self, call: Call) -> Value | None:
        owner, tracer = receiver_of(call.callee)[0], call.tracer
        if call.name in _ENCODING and isinstance(owner, Row | Relation):
            if any(one.kind == "convert" for one in tracer.around):
                return None
            step = Step("convert", "JSON", expression=subject(call))
        elif call.name in RENDERING and isinstance(owner, Namespace) and self._is_serializer(owner):
            step = Step("convert", owner.name, expression=spelled(call, 0))
        elif call.name in _JSON and origin_name(owner) == "JSON":
            step = Step("convert", "JSON", expression=spelled(call, 0))
        else:
            return None
        with tracer.inside(tracer.add(step)):
            return call.proceed()

    def _is_serializer(self, cls: Namespace) -> bool:
        known = {base for one in self.session.models if isinstance(one, Serializers) for base in one.bases}
        return not known.isdisjoint(bases_of(self.vm, cls))

"""Where data changes its form: to a dictionary, a schema's output or JSON."""

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.effects.python.reading import class_of, is_followed, owner_node, receiver
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Class, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step
from unwind_analysis.validators.python.django.serializers import Serializer
from unwind_analysis.validators.python.marshmallow.declared import is_schema
from unwind_analysis.validators.python.pydantic.fields import is_model

_FUNCTIONS = {
    **dict.fromkeys(("dataclasses.asdict", "attrs.asdict", "attr.asdict"), "dict"),
    **dict.fromkeys(("django.forms.model_to_dict", "django.forms.models.model_to_dict"), "dict"),
    **dict.fromkeys(("json.dumps", "orjson.dumps", "fastapi.encoders.jsonable_encoder"), "JSON"),
}
_DUMPERS = {"model_dump": "dict", "dict": "dict", "model_dump_json": "JSON", "json": "JSON"}
_MAKERS = ("model_validate", "model_validate_json", "from_orm", "parse_obj")
_SCHEMA_DUMPERS = ("dump", "dumps", "jsonify")


class Conversions(Effect):
    name = "python-converters"
    title = "Python's serializers"
    covers = (
        "Pydantic's dumps and `model_validate`, Marshmallow's `dump`, a serializer's `data`, `marshal`, "
        "`asdict`, `model_to_dict` and `json.dumps`"
    )
    omits = "What a serializer's own methods do"
    calls = frozenset(
        {*_DUMPERS, *_MAKERS, *_SCHEMA_DUMPERS, "marshal", *(one.rpartition(".")[2] for one in _FUNCTIONS)}
    )

    def effect(self, call: Call) -> Step | None:
        if is_followed(call):
            return None
        path, owner = path_of(call), receiver(call)
        if path in _FUNCTIONS:
            return Step("convert", _FUNCTIONS[path], expression=call.spell(0))
        if path.startswith("flask_rest") and call.name == "marshal":
            return Step("convert", ir.label(call.written(1, "fields")), expression=call.spell(0, "data"))
        if isinstance(owner, Class) and call.name in _MAKERS and is_model(self.vm, owner):
            is_validation = isinstance(call.arguments.get(0), Input)
            return None if is_validation else Step("convert", owner.node.name, expression=call.spell(0))
        cls = class_of(self.session, owner)
        if cls and call.name in _DUMPERS and is_model(self.vm, cls):
            source = call.tracer.spell(owner_node(call.node.callee))
            return Step("convert", _DUMPERS[call.name], expression=source, values=call.fields())
        is_dump = cls and call.name in _SCHEMA_DUMPERS and is_schema(self.vm, cls)
        return Step("convert", cls.node.name, expression=call.spell(0)) if cls and is_dump else None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        if not isinstance(node, ir.Member) or node.name != "data":
            return None
        return conversion_by(tracer.seen.get(id(node.owner)))


def conversion_by(serializer: Value | None) -> Step | None:
    is_known = isinstance(serializer, Obj) and isinstance(serializer.native, Serializer)
    cls = serializer.cls if is_known and isinstance(serializer, Obj) else None
    return Step("convert", cls.node.name) if cls else None

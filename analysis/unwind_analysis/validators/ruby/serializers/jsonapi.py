"""jsonapi-serializer, and Fast JSON:API before it."""

from functools import partial

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.exchanges.ruby.known import one_or_many
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.ruby.keys import respell
from unwind_analysis.validators.ruby.serializers.fields import Serializer, Serializers

_IDENTITY = (Property("id", schemas.STRING, True), Property("type", schemas.STRING, True))
_BESIDE_DATA = {"include": ("included", {"type": "array"}), "meta": ("meta", {}), "links": ("links", {})}


class JsonApiSerializer(Serializers):
    name = "jsonapi-serializer"
    title = "jsonapi-serializer"
    covers = "Attributes, relationships and the key transform"
    omits = "The shapes of what is included, sparse fieldsets, and a resource's links and meta"
    bases = ("JSONAPI::Serializer", "FastJsonapi::ObjectSerializer")

    def document(self, serializer: Serializer) -> Schema:
        cls, value = serializer.cls, serializer.subject
        data = one_or_many(self.vm, value, self.define(cls, value, self._build))
        beside = (Property(*_BESIDE_DATA[one], True) for one in _BESIDE_DATA if one in serializer.options)
        return self.object_of(cls, [Property("data", data, True), *beside])

    def _build(self, serializer: Serializer) -> Schema:
        vm, cls = self.vm, serializer.cls
        style = next((one.first for one in reversed(macros_of(vm, cls, "set_key_transform"))), None)
        groups = {
            "attributes": ("attributes", "attribute"),
            "relationships": ("has_many", "has_one", "belongs_to"),
        }
        parts = list(_IDENTITY)
        for title, names in groups.items():
            fields = [
                one._replace(name=respell(one.name, style))
                for macro in macros_of(vm, cls, *names)
                for one in self.fields(macro, partial(self._field, serializer, macro), "key")
            ]
            parts += [Property(title, self.object_of(cls, fields), True)] if fields else []
        return self.object_of(cls, parts)

    def _field(self, serializer: Serializer, macro: Declared, name: str) -> Schema:
        if macro.name.startswith("attribute"):
            return self.session.shape(
                self.value_of(serializer, macro, name, serializer.subject, unknown()), macro.at
            )
        link = self.object_of(serializer.cls, _IDENTITY)
        data = schemas.array_of(link) if macro.name == "has_many" else schemas.nullable(link)
        return self.object_of(serializer.cls, [Property("data", data, True)])

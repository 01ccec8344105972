"""Alba: resources with their attributes, associations and root keys."""

from functools import partial

from unwind_analysis.evaluate.values import Const, Value
from unwind_analysis.exchanges.ruby.known import is_collection, one_or_many
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.ruby.keys import respell
from unwind_analysis.validators.ruby.serializers.fields import Serializer, Serializers

_ATTRIBUTES = ("attributes", "attribute")
_TO_MANY = ("many", "has_many")
_ASSOCIATIONS = ("one", "has_one", "association", *_TO_MANY)


class Alba(Serializers):
    name = "alba"
    title = "Alba"
    covers = "Attributes, associations, root keys and `transform_keys`"
    omits = "Inline and nested resources, typed attributes, traits and inferred root keys"
    bases = ("Alba::Resource", "Alba::Serializer")

    def document(self, serializer: Serializer) -> Schema:
        vm, cls, value = self.vm, serializer.cls, serializer.subject
        schema = one_or_many(vm, value, self._schema(cls, value))
        roots = [one.words for one in macros_of(vm, cls, "root_key", "root_key!")]
        if not roots:
            return schema
        is_many, keys = is_collection(vm, value), roots[-1]
        if is_many is None or not keys:
            return {}
        key = keys[1:2] if is_many else keys[:1]
        return (
            self.object_of(cls, [Property(respell(key[0], self._style(cls)), schema, True)])
            if key
            else schema
        )

    def _schema(self, cls: Namespace, value: Value) -> Schema:
        return self.define(cls, value, self._build)

    def _build(self, serializer: Serializer) -> Schema:
        cls, style = serializer.cls, self._style(serializer.cls)
        macros = macros_of(self.vm, cls, *_ATTRIBUTES, *_ASSOCIATIONS)
        fields = (
            one
            for macro in macros
            for one in self.fields(macro, partial(self._field, serializer, macro), "key")
        )
        return self.object_of(cls, (one._replace(name=respell(one.name, style)) for one in fields))

    def _field(self, serializer: Serializer, macro: Declared, name: str) -> Schema:
        if macro.name in _ATTRIBUTES:
            return self.session.shape(self.value_of(serializer, macro, name, serializer.subject), macro.at)
        rules, options = inflections_of(self.session), macro.call.options
        inferred = Const(f"{rules.camelize(rules.singularize(name))}Resource")
        cls = self.class_of(options.get("resource") or options.get("serializer") or inferred, serializer.cls)
        if cls is None or macro.call.block:
            return {}
        value = self.value_of(serializer, macro, name)
        schema = self._schema(cls, value)
        if macro.name == "association":
            return one_or_many(self.vm, value, schema)
        return schemas.array_of(schema) if macro.name in _TO_MANY else schema

    def _style(self, cls: Namespace) -> str | None:
        return next((one.first for one in reversed(macros_of(self.vm, cls, "transform_keys"))), None)

"""ActiveModel::Serializers, which `render json:` finds by the class of what it is given."""

import re
from functools import partial

from unwind_analysis.evaluate.values import Const, Obj, Value, text_of
from unwind_analysis.exchanges.ruby.known import is_collection
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of, own_method
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.frameworks.rails.ruby import Options, is_set
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.shapes.steps import Step
from unwind_analysis.validators.ruby.keys import respell
from unwind_analysis.validators.ruby.serializers.fields import Serializer, Serializers, row_of

_ASSOCIATIONS = ("has_many", "has_one", "belongs_to")
_SETTING = re.compile(
    rb"""(?m)^[^#\n]*config\.(adapter|key_transform|default_includes) *= *["':]*([\w*:]+)"""
)
_OLD_VERSION = re.compile(rb"active_model_serializers\W+0\.[89]\b")
_NO_ROOT = re.compile(rb"(?m)^[^#\n]*Serializer\.root *= *false")


class ActiveModelSerializers(Serializers):
    name = "active-model-serializers"
    title = "ActiveModel::Serializers"
    covers = "Attributes and associations with their keys and conditions, roots, and the key transform"
    omits = "The JSON:API adapter, the `fields` option, and the side-loading of 0.8 and 0.9"
    bases = ("ActiveModel::Serializer",)

    def document(self, serializer: Serializer) -> Schema:
        return self._schema(serializer.cls, serializer.subject, is_deep=True)

    def render(self, controller: Controller, value: Value, options: Options) -> Schema | None:
        """Return what `render json:` sends, or None if no serializer applies."""
        vm, near = self.vm, controller.cls
        named = options.get("each_serializer") or options.get("serializer")
        cls = self.class_of(named, near) if named else self._serializer_for(value, near)
        if cls is None:
            return {} if is_set(named) else None
        settings = self._settings()
        adapter = text_of(options.get("adapter")) or settings.get("adapter", "attributes")
        if adapter.lower().replace("_", "").endswith("jsonapi"):
            return {}
        is_many = "each_serializer" in options or (not named and bool(is_collection(vm, value)))
        with controller.exchange.showing(Step("convert", cls.name)):
            schema = self._schema(cls, value, is_deep=True, is_nested_deep="include" in options)
        schema = schemas.array_of(schema) if is_many else schema
        if not adapter.lower().endswith("json") or ("root" in options and not is_set(options["root"])):
            return schema
        root = text_of(options.get("root")) or self._root(cls, value, is_many=is_many)
        if root is None:
            return {}
        fields = [Property(respell(root, settings.get("key_transform")), schema, True)]
        if meta := options.get("meta"):
            fields.append(
                Property(text_of(options.get("meta_key")) or "meta", self.session.shape(meta, cls.at), True)
            )
        return self.object_of(cls, fields)

    def _schema(self, cls: Namespace, value: Value, *, is_deep: bool, is_nested_deep: bool = False) -> Schema:
        """By default the associations of an association are left out."""
        has_associations = bool(macros_of(self.vm, cls, *_ASSOCIATIONS))
        variant = "" if not has_associations else "included" if is_nested_deep else "" if is_deep else "flat"
        return self.define(cls, value, partial(self._build, variant), variant)

    def _build(self, variant: str, serializer: Serializer) -> Schema:
        vm, cls, settings = self.vm, serializer.cls, self._settings()
        fields: list[Property] = []
        for macro in macros_of(
            vm, cls, "attributes", "attribute", *(() if variant == "flat" else _ASSOCIATIONS)
        ):
            fields += self.fields(macro, partial(self._field, serializer, macro, variant), "key")
        style = settings.get("key_transform")
        schema = self.object_of(
            cls,
            (
                Property(
                    respell(name, style),
                    inner,
                    is_sure and not own_method(vm, serializer, f"include_{name}?"),
                )
                for name, inner, is_sure in fields
            ),
        )
        return (
            {**schema, "additionalProperties": True} if own_method(vm, serializer, "attributes") else schema
        )

    def _field(self, serializer: Serializer, macro: Declared, variant: str, name: str) -> Schema:
        value = self.value_of(serializer, macro, name, *([serializer] if macro.call.block else []))
        if macro.name not in _ASSOCIATIONS:
            return self.session.shape(value, macro.at)
        options, near = macro.call.options, serializer.cls
        named = options.get("each_serializer") or options.get("serializer")
        cls = self.class_of(named, near) if named else self._serializer_for(value, near)
        if cls is None:
            return {} if named else self.session.shape(value, macro.at)
        if variant == "included":
            # Which of its own associations the request includes is not worked out.
            inner = {
                **schemas.resolved(self._schema(cls, value, is_deep=False)),
                "additionalProperties": True,
            }
        else:
            inner = self._schema(cls, value, is_deep=self._settings().get("default_includes") == "**")
        return schemas.array_of(inner) if macro.name == "has_many" else inner

    def _serializer_for(self, value: Value, near: Namespace) -> Namespace | None:
        row = None if isinstance(value, Obj) else row_of(self.vm, value)
        classes = (one for one in (row.cls.ancestors(self.vm) if row else ()) if isinstance(one, Namespace))
        names = (Const(f"{one.name}Serializer") for one in classes if one.is_class)
        return next(filter(None, (self.class_of(name, near) for name in names)), None)

    def _root(self, cls: Namespace, value: Value, *, is_many: bool) -> str | None:
        rules, row = inflections_of(self.session), row_of(self.vm, value)
        declared = (one.first for one in reversed(macros_of(self.vm, cls, "type", "root")))
        root = next(declared, None) or (rules.underscore(row.cls.name) if row else None)
        return rules.pluralize(root) if root and is_many else root

    def _settings(self) -> dict[str, str]:
        def read() -> dict[str, str]:
            memory = self.session.memory
            texts = [memory.text(path) or b"" for path in memory.matching(_SETTING)]
            pairs = (one for text in texts if b"Serializer" in text for one in _SETTING.findall(text))
            is_old = _OLD_VERSION.search(memory.text("Gemfile") or b"")
            old = {"adapter": "attributes" if memory.matching(_NO_ROOT) else "json", "default_includes": "**"}
            return (old if is_old else {}) | {name.decode(): value.decode() for name, value in pairs}

        return self.session.memo("active model serializers' settings", read, {})

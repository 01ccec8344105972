"""Blueprinter: fields, associations and views."""

from functools import partial

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value, text_of
from unwind_analysis.exchanges.ruby.known import Known, one_or_many
from unwind_analysis.exchanges.ruby.macros import Declared, calls_in, macros_of
from unwind_analysis.frameworks.rails.ruby import options_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.ruby.serializers.fields import Serializer, Serializers

_FIELDS = ("identifier", "field", "fields", "association")
RENDERING = ("render", "render_as_hash", "render_as_json")


class Blueprinter(Serializers):
    name = "blueprinter"
    title = "Blueprinter"
    covers = "Fields, associations, views with what they include and exclude, and roots"
    omits = "Transformers and extractors"
    bases = ("Blueprinter::Base",)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        receiver, name = receiver_of(callee)
        cls = (
            self.class_of(receiver, receiver)
            if name in RENDERING and isinstance(receiver, Namespace)
            else None
        )
        if cls is None:
            return None
        options = options_of(arguments.get(1))
        schema = self._schema(cls, arguments.at(0), options.get("view"))
        if root := text_of(options.get("root")):
            meta = (
                [Property("meta", self.session.shape(options["meta"], cls.at), True)]
                if "meta" in options
                else []
            )
            schema = self.object_of(cls, [Property(root, schema, True), *meta])
        return Known(self.session, schema)

    def _schema(self, cls: Namespace, value: Value, view: Value | None) -> Schema:
        name = text_of(view) if view else "default"
        if name is None or macros_of(self.vm, cls, "transform"):
            return {}
        variant = "" if name == "default" else name
        return one_or_many(self.vm, value, self.define(cls, value, partial(self._build, name), variant))

    def _build(self, view: str, serializer: Serializer) -> Schema:
        fields: dict[str, Property] = {}
        self._add(serializer, macros_of(self.vm, serializer.cls, *_FIELDS), fields)
        self._add_view(serializer, view, fields, ())
        return self.object_of(serializer.cls, fields.values())

    def _add_view(
        self, serializer: Serializer, view: str, fields: dict[str, Property], above: tuple[str, ...]
    ) -> None:
        for macro in macros_of(self.vm, serializer.cls, "view"):
            calls = calls_in(self.vm, macro.call.block) if macro.first == view and view not in above else []
            for included in (
                name for one in calls if one.name.startswith("include_view") for name in one.words
            ):
                self._add_view(serializer, included, fields, (*above, view))
            self._add(serializer, [one for one in calls if one.name in _FIELDS], fields)
            for name in (name for one in calls if one.name in ("exclude", "excludes") for name in one.words):
                fields.pop(name, None)

    def _add(self, serializer: Serializer, macros: list[Declared], fields: dict[str, Property]) -> None:
        for macro in macros:
            fields |= {
                one.name: one for one in self.fields(macro, partial(self._field, serializer, macro), "name")
            }

    def _field(self, serializer: Serializer, macro: Declared, name: str) -> Schema:
        value, options = (
            self.value_of(serializer, macro, name, serializer.subject, unknown()),
            macro.call.options,
        )
        if macro.name != "association":
            return {} if macro.has("datetime_format", "extractor") else self.session.shape(value, macro.at)
        cls = self.class_of(options.get("blueprint"), serializer.cls)
        return self._schema(cls, value, options.get("view")) if cls else {}

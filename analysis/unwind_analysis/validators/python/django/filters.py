"""django-filter's `FilterSet`, whose filters are query parameters."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Class, Native, Obj, Symbol, Value, is_none, text_of
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.declarations import (
    Base,
    Made,
    attribute,
    kind_among,
    library_paths,
    made_of,
)
from unwind_analysis.orms.python.django.fields import FILES, MANY_TO_MANY, TYPES
from unwind_analysis.orms.python.django.rows import QuerySet, follow
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.python.django.claims import validate
from unwind_analysis.validators.python.django.fieldsets import declared_fields, names_in
from unwind_analysis.validators.python.django.scalars import SCALARS, choice_of, key_of

_NAME = "django-filter"
_PACKAGES = ("django_filters.", "rest_framework_filters.")
_SHAPES: dict[str, Schema] = {
    **{
        f"{kind}Filter": SCALARS[f"{kind}Field"]
        for kind in ("Char", "Boolean", "Date", "DateTime", "Time", "UUID")
    },
    **dict.fromkeys(("OrderingFilter", "DurationFilter", "DateRangeFilter"), schemas.STRING),
    "NumberFilter": schemas.NUMBER,
}
_SPAN = ("after", "before")
# These are sent as two parameters, with these endings.
_RANGES = {
    "RangeFilter": (("min", "max"), schemas.NUMBER),
    "DateFromToRangeFilter": (_SPAN, SCALARS["DateField"]),
    "DateTimeFromToRangeFilter": (_SPAN, schemas.DATE_TIME),
    "TimeRangeFilter": (_SPAN, SCALARS["TimeField"]),
}
_CHOOSERS = ("ChoiceFilter", "MultipleChoiceFilter", "ModelChoiceFilter", "ModelMultipleChoiceFilter")
_LISTS = ("BaseInFilter", "BaseRangeFilter", "BaseCSVFilter")
_LOOKUPS: dict[str, Schema] = {
    "isnull": schemas.BOOLEAN,
    **dict.fromkeys(("in", "range", "contains", "icontains", "startswith", "istartswith"), schemas.STRING),
    **dict.fromkeys(("year", "month", "day"), schemas.INTEGER),
    "date": SCALARS["DateField"],
}


class _FilterSet(Base):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        rows = self.given.get(1, "queryset")
        return (rows if isinstance(rows, QuerySet) else unknown()) if name == "qs" else None


class Filters(Model):
    name = _NAME
    title = "django-filter"
    covers = "Declared filters, `Meta.fields` with lookups, `filterset_fields`, ranges"
    omits = "Filters that `get_filters` or `__init__` adds, and filters across related filter sets"

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        if not self._is_filter_set(cls):
            return None
        self.apply(cls, arguments.get(0, "data"))
        return _FilterSet("django_filters.FilterSet", arguments)

    def apply(self, cls: Value | None, data: Value | None) -> bool:
        """Say whether the class is a filter set."""
        exchange = self.vm.exchange
        if isinstance(cls, Symbol) and data:
            self.vm.call(cls, data)
        if not isinstance(cls, Class) or not self._is_filter_set(cls):
            return False
        if exchange and not exchange.is_probe:
            schema: Schema = self.session.memo((_NAME, cls.node.at), lambda: self._describe(cls), {})
            validate(self.session, data, schema, _NAME)
        return True

    def apply_fields(self, model: Value | None, listed: Value, data: Value, at: ir.Site | None) -> None:
        """Apply the filter set that a view makes from a model and some of its fields."""
        properties = self._from_model(model, listed, [], at)
        validate(self.session, data, schemas.object_of(properties, Evidence("validator", _NAME, at)), _NAME)

    def _is_filter_set(self, cls: Class) -> bool:
        return any(
            one.startswith(_PACKAGES) and one.endswith("FilterSet") for one in library_paths(self.vm, cls)
        )

    def _describe(self, cls: Class) -> Schema:
        vm, evidence = self.vm, Evidence("validator", _NAME, cls.node.at)
        declared = declared_fields(vm, cls, lambda made: any(one.endswith("Filter") for one in made.names))
        meta, properties = attribute(vm, cls, "Meta"), list[Property]()
        for name, source in declared.items():
            if made := made_of(vm, source.declared):
                own = evidence._replace(at=source.at)
                properties += (
                    Property(name + ending, schemas.marked(schema, own), bool(made.flag("required")))
                    for ending, schema in self._parameters(made)
                )
        listed, unwanted = attribute(vm, meta, "fields"), texts_of(attribute(vm, meta, "exclude"))
        if listed or unwanted:
            properties += self._from_model(
                attribute(vm, meta, "model"), listed, [*unwanted, *declared], cls.node.at
            )
        return schemas.object_of(properties, evidence)

    def _parameters(self, made: Made) -> list[tuple[str, Schema]]:
        if any(name in _LISTS for name in made.names):
            return [("", schemas.STRING)]
        kind = kind_among(made.names, (*_SHAPES, *_RANGES, *_CHOOSERS)) or ""
        if kind in _RANGES:
            endings, schema = _RANGES[kind]
            return [(f"_{ending}", schema) for ending in endings]
        if kind.startswith("Model"):
            orm = self.session.model(DjangoModels)
            one = key_of(orm, made.option("queryset"), text_of(made.option("to_field_name")))
        else:
            one = choice_of(self.vm, made.option("choices")) if kind in _CHOOSERS else _SHAPES.get(kind, {})
        return [("", schemas.array_of(one) if "Multiple" in kind else one)]

    def _from_model(
        self, model: Value | None, listed: Value | None, unwanted: list[str], at: ir.Site | None
    ) -> Iterator[Property]:
        tables = self.session.model(DjangoModels).tables
        table = tables.of(model)
        wanted: list[tuple[str, ir.Site | None, list[str]]]
        if isinstance(listed, Obj):
            wanted = [(one.name, one.at, texts_of(one.value)) for one in entries_of(self.vm, listed)]
        elif listed is None or is_none(listed) or text_of(listed) == "__all__":
            every = table.fields.values() if table else ()
            usable = (one for one in every if one.kind not in FILES and TYPES[one.kind] != "json")
            wanted = [(one.name, one.at, ["exact"]) for one in usable if "Auto" not in one.kind]
        else:
            wanted = [(name, place, ["exact"]) for name, place in names_in(listed)[0].items()]
        for name, place, lookups in wanted:
            field = follow(tables, table, name.split("__"))
            own = tables.stored_as(field).schema if field else {}
            own = schemas.array_of(own) if field and field.kind == MANY_TO_MANY else own
            for lookup in lookups:
                full = name if lookup == "exact" else f"{name}__{lookup}"
                schema = _LOOKUPS.get(lookup.partition("__")[0], own)
                if name not in unwanted and full not in unwanted:
                    yield Property(
                        full, schemas.marked(schema, Evidence("validator", _NAME, place or at)), False
                    )

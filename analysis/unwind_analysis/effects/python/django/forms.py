"""What model forms, serializers and generic views read and write for the code."""

from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, receiver_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python import queries
from unwind_analysis.effects.python.conversions import conversion_by
from unwind_analysis.effects.python.django.instances import Instances
from unwind_analysis.effects.python.django.querysets import QuerySets
from unwind_analysis.effects.python.reading import is_followed, options_of, own_method, receiver
from unwind_analysis.effects.python.validations import Validations
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import NONE, Arguments, Bound, Library, Obj, Unknown, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.machine import tracer_of
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.python.django import DjangoModels, Use, UseWatcher
from unwind_analysis.orms.python.django.rows import Row
from unwind_analysis.routing import templates
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.steps import Step
from unwind_analysis.validators.python.django.fieldsets import FieldSet
from unwind_analysis.validators.python.django.serializers import Serializer

_HOOKS = ("perform_create", "perform_update", "perform_destroy")


class FormEffects(Effect, UseWatcher):
    name = "django-form-effects"
    title = "Django's forms, serializers and generic views"
    covers = (
        "`save` with `commit=False`, overrides of `create` and `update`, many-to-many fields, and what "
        "generic views and viewsets read, save and delete"
    )
    omits = "Formsets and nested serializers"
    packages = ("rest_framework.",)
    calls = frozenset({"save", "save_m2m", "create", "update", *_HOOKS})

    @cached_property
    def _orm(self) -> DjangoModels:
        return self.session.model(DjangoModels)

    def perform(self, call: Call) -> Value | None:
        if call.name in _HOOKS:
            return call.proceed() if path_of(call).startswith(self.packages) else None
        this = receiver(call)
        fields = this.native if isinstance(this, Obj) else None
        if not isinstance(this, Obj) or not isinstance(fields, FieldSet) or is_followed(call):
            return None
        tracer, position = call.tracer, len(call.tracer.current)
        if call.name == "save_m2m":
            self._join(tracer, this, fields, "create" if self._given(fields) is None else "update")
            return NONE
        if call.name != "save":
            return self._store(tracer, this, fields, call.name, {})
        is_committed = flag_of(call.arguments.get(0, "commit")) is not False
        values = call.fields() if isinstance(fields, Serializer) else {}
        result = self._save(tracer, this, fields, values, is_committed=is_committed)
        for step in [one for one in tracer.current[position:] if one.kind in ("write", "call")][:1]:
            call.stands_for(step)
        return result

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        """A form's instance may be new."""
        if isinstance(node, ir.Member) and node.name == "instance" and isinstance(value, Row):
            self.session.model(Instances).prepare(tracer, value, "save", {})
        return None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        name = receiver_of(callee)[1]
        if name not in _HOOKS:
            return None
        self.used("delete" if name == "perform_destroy" else "save", arguments.at(0))
        return NONE

    def used(self, use: Use, value: Value) -> None:
        tracer = tracer_of(self.vm)
        if tracer is None:
            return
        instances = self.session.model(Instances)
        if use in ("find", "list") and (query := self.session.model(QuerySets).query_of(tracer, value)):
            queries.read(tracer, query.where(self._by_path(query.name) if use == "find" else ()), is_run=True)
        elif use == "delete" and (instance := instances.instance(value)):
            instances.delete(tracer, instance, None, Arguments())
        elif use == "check" and isinstance(value, Obj):
            self.session.model(Validations).check(tracer, value, 0)
        elif use == "show" and (step := conversion_by(value)):
            tracer.add(step)
        for this in options_of(value)[: use == "save"]:
            if own := own_method(self.session, getattr(this, "cls", None), "save"):
                self.vm.call(Bound(own, this))
            elif isinstance(this, Obj) and isinstance(this.native, FieldSet):
                self._save(tracer, this, this.native, {}, is_committed=True)

    def _by_path(self, model: str) -> list[str]:
        names = templates.parameter_names(self.vm.exchange.linked.template) if self.vm.exchange else []
        return [f"{model}.{name} == path.{name}" for name in names if name in ("pk", "slug")] or ["?"]

    def _save(
        self, tracer: Tracer, this: Obj, fields: FieldSet, values: dict[str, str], *, is_committed: bool
    ) -> Value:
        given = self._given(fields)
        action = "create" if given is None else "update"
        if isinstance(fields, Serializer) and (own := own_method(self.session, this.cls, action)):
            data = self.vm.member(this, "validated_data")
            instance = Row(self._orm.tables, fields.model) if fields.model else given or unknown()
            return self.vm.call(Bound(own, this), *([data] if given is None else [instance, data]))
        if is_committed or fields.model is None:
            return self._store(tracer, this, fields, action, values)
        row = Row(self._orm.tables, fields.model)
        self.session.model(Instances).prepare(tracer, row, action, _submitted(fields))
        return row

    def _store(
        self, tracer: Tracer, this: Obj, fields: FieldSet, action: str, values: dict[str, str]
    ) -> Value:
        if fields.model is None:
            return unknown()
        row = self.session.model(Instances).create(tracer, fields.model, action, _submitted(fields) | values)
        self._join(tracer, this, fields, action)
        return row

    def _join(self, tracer: Tracer, this: Obj, fields: FieldSet, action: str) -> None:
        table, querysets = fields.table, self.session.model(QuerySets)
        data = self.vm.member(this, "validated_data" if isinstance(fields, Serializer) else "cleaned_data")
        for name in schemas.properties_of(getattr(data, "schema", {})) if table else ():
            if table and table.field(name) and (joining := querysets.joining_table(table, name)):
                for one in ("create",) if action == "create" else ("delete", "create"):
                    tracer.add(Step("write", entity=joining, action=one))

    @staticmethod
    def _given(fields: FieldSet) -> Value | None:
        given = fields.given.get(0 if isinstance(fields, Serializer) else None, "instance")
        return next(iter(options_of(given)), None)


def _submitted(fields: FieldSet) -> dict[str, str]:
    data = fields.given.get(int(isinstance(fields, Serializer)), "data")
    found = next((one for one in options_of(data) if isinstance(one, Input)), None)
    return {"*": ".".join((found.location, *found.path)) if found else "?"}

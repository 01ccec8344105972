"""Django's `Form` and `ModelForm`."""

from functools import partial

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.orms.python.django.declarations import (
    Made,
    attribute,
    kind_among,
    last_name,
    library_paths,
    limits_of,
    pattern_of,
)
from unwind_analysis.orms.python.django.fields import FILES, MANY_TO_MANY, Field
from unwind_analysis.orms.python.django.rows import Row, touched
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.python.django.claims import validate
from unwind_analysis.validators.python.django.fieldsets import (
    FieldSet,
    Item,
    Source,
    declared_fields,
    names_in,
)
from unwind_analysis.validators.python.django.scalars import SCALARS, bounded, choice_of, key_of

_NAME = "django-forms"
_KINDS = (
    *SCALARS,
    *("ChoiceField", "MultipleChoiceField", "ModelChoiceField", "ModelMultipleChoiceField"),
    *("NullBooleanField", "SplitDateTimeField", "SimpleArrayField", "JSONField"),
)
_NEW_PASSWORD = ("new_password1", "new_password2")
_READY_MADE = {
    "AuthenticationForm": ("username", "password"),
    "UserCreationForm": ("password1", "password2"),
    "BaseUserCreationForm": ("password1", "password2"),
    "UserChangeForm": (),
    "PasswordResetForm": ("email",),
    "SetPasswordForm": _NEW_PASSWORD,
    "PasswordChangeForm": ("old_password", *_NEW_PASSWORD),
    "AdminPasswordChangeForm": ("password1", "password2"),
}
# These take the request or the user before the data.
_DATA_COMES_SECOND = (
    "AuthenticationForm",
    "SetPasswordForm",
    "PasswordChangeForm",
    "AdminPasswordChangeForm",
)


class Form(FieldSet):
    """`options` stand in for `Meta`, in a form that a generic view or a factory makes from a model."""

    def __init__(
        self, session: Session, cls: Value, path: str, given: Arguments, options: Obj | None = None
    ) -> None:
        super().__init__(session, cls, path, given)
        self._options = options
        self._data = given.get(int(last_name(path) in _DATA_COMES_SECOND), "data")
        self.slots.update(data=self._data or unknown(), prefix=given.named.get("prefix") or NONE)

    @property
    def meta(self) -> Value | None:
        return self._options or super().meta

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "is_valid" | "full_clean":
                return Builtin(partial(self._validate, this))
            case "cleaned_data":
                return Shaped(self.schema(this))
            case "instance":
                return self._row(vm)
            case "save":
                return Builtin(lambda *_: self._row(vm))
            case "errors":
                return Shaped(schemas.map_of(schemas.array_of(schemas.STRING)))
        return super().member(vm, name, this)

    def find_sources(self) -> tuple[dict[str, Source], bool]:
        vm, own = self.session.vm, last_name(self.path)
        declared = {name: Source(None, field=Field(name, "CharField")) for name in _READY_MADE.get(own, ())}
        declared |= declared_fields(vm, self.cls, lambda made: any(n.endswith("Field") for n in made.names))
        is_open = own not in (*_READY_MADE, "Form", "ModelForm")
        if own.endswith("UserCreationForm") and not attribute(vm, self.meta, "fields"):
            return {"username": Source(None, field=Field("username", "CharField")), **declared}, False
        if self.model is None:
            return declared, is_open
        table, listed = self.table, attribute(vm, self.meta, "fields")
        names, has_more = names_in(listed)
        if listed is None or is_none(listed) or "__all__" in names:
            names, has_more = dict.fromkeys(table.fields if table else ()), table is None
        unwanted, found = texts_of(attribute(vm, self.meta, "exclude")), {}
        for name, at in names.items():
            field = table.fields.get(name) if table else None
            if name not in unwanted and (not field or (field.is_editable and "Auto" not in field.kind)):
                found[name] = Source((field and field.at) or at, field=field)
        return found | declared, is_open or has_more

    def schema(self, this: Value, prefix: str = "") -> Schema:
        name = self.cls.qualified_name if isinstance(self.cls, Class) else ""
        return self.define(this, name, prefix, partial(self._build, prefix))

    def _row(self, vm: Machine) -> Value:
        model = self.model
        return Row(self.orm.tables, model) if model and touched(vm, self.orm.tables, model) else unknown()

    def _validate(self, this: Value, vm: Machine, given: Arguments) -> Value:
        if self._data is None or is_none(self._data):
            return Const(False) if not self.given.is_open else unknown()
        prefix = self.given.named.get("prefix") or attribute(vm, self.cls, "prefix") or NONE
        if isinstance(prefix, Const) and not (self.session.vm.exchange and self.session.vm.exchange.is_probe):
            schema = self.schema(this, f"{prefix.value}-" if prefix.value else "")
            validate(self.session, self._data, schema, _NAME)
        return Shaped(schemas.BOOLEAN)

    def _build(self, prefix: str, items: list[Item]) -> Schema:
        exchange = self.session.vm.exchange
        at = self.cls.node.at if isinstance(self.cls, Class) else exchange.here if exchange else None
        evidence, properties = Evidence("validator", _NAME, at), []
        for item in items:
            own = evidence._replace(at=item.source.at or at)
            for name, schema, is_required in self._properties(item) if not item.flag("disabled") else ():
                said = item.flag("required")
                properties.append(
                    Property(
                        prefix + name,
                        schemas.marked(schema, own),
                        (is_required if said is None else said) and item.is_sure,
                    )
                )
        return schemas.object_of(
            properties, evidence, **({"additionalProperties": True} if self.is_open else {})
        )

    def _properties(self, item: Item) -> list[Property]:
        field, made = item.source.field, item.made
        if field:
            schema = self.orm.tables.stored_as(field).schema
            schema = schemas.BINARY if field.kind in FILES else schema
            schema = schemas.array_of(schema) if field.kind == MANY_TO_MANY else schema
            is_required = not field.is_blank and field.kind != "BooleanField"
            return [Property(item.name, bounded(schema, field.limits), is_required)]
        if made is None:
            return [Property(item.name, {}, False)]
        kind = kind_among(made.names, _KINDS)
        is_required = not made.given.is_open and kind != "NullBooleanField"
        if kind == "SplitDateTimeField":
            parts = enumerate(("DateField", "TimeField"))
            return [Property(f"{item.name}_{n}", SCALARS[part], is_required) for n, part in parts]
        # A field of a library that is not known may be optional, or be sent in several parts.
        is_known = kind is not None or any(path.startswith("django.") for path in made.paths)
        return [Property(item.name, self._shape(kind or "", made), is_required and is_known)]

    def _shape(self, kind: str, made: Made) -> Schema:
        vm = self.session.vm
        if kind.startswith("Model"):
            one = key_of(self.orm, made.option("queryset", 0), text_of(made.option("to_field_name")))
        elif kind.endswith("ChoiceField"):
            one = choice_of(vm, made.option("choices"))
        else:
            one = SCALARS.get(kind.removeprefix("Null"), schemas.STRING if kind else {})
            pattern = pattern_of(made.option("regex", 0)) if kind == "RegexField" else {}
            one = bounded(schemas.NUMBER if kind == "DecimalField" else one, limits_of(vm, made) | pattern)
        return schemas.array_of(one) if "Multiple" in kind else one


class Forms(Model):
    name = _NAME
    title = "Django's forms"
    covers = "`Form`, `ModelForm`, `modelform_factory`, `contrib.auth`'s forms, changes in `__init__`"
    omits = "Formsets, `clean` methods, and widgets that send a field in several parts"
    packages = (
        "django.contrib.auth.forms.",
        "django.forms.modelform_factory",
        "django.forms.models.modelform_factory",
    )

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        paths = (one for one in library_paths(self.vm, cls) if one.endswith("Form"))
        # WTForms has a `Form` too.
        path = next((one for one in paths if one.startswith("django") or one.endswith("ModelForm")), None)
        is_django = path and not path.startswith(("wtforms", "flask"))
        return Form(self.session, cls, path, arguments) if path and is_django else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if not isinstance(callee, Library):
            return None
        if callee.path.endswith("modelform_factory"):
            options = {"model": arguments.at(0, "model"), **arguments.named}
            return self.for_model(Obj(slots=dict(options.items()))) if "form" not in options else None
        is_ready_made = last_name(callee.path) in _READY_MADE and "(" not in callee.path
        return Obj(native=Form(self.session, callee, callee.path, arguments)) if is_ready_made else None

    def for_model(self, options: Obj) -> Value:
        """Return the class of the form that Django makes from a `model` and its `fields`."""
        cls = Library("django.forms.ModelForm")
        return Builtin(lambda _, given: Obj(native=Form(self.session, cls, cls.path, given, options)))

"""WTForms, and Flask-WTF, which binds a form to the request by itself."""

from functools import partial

from unwind_analysis.detail.chains import default_of, receiver_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, MULTIPART
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python.annotations import text
from unwind_analysis.typings.python.declarations import attributes_of, last_name, made_with
from unwind_analysis.validators.python.limits import choices_of, numbers_of, pattern_from_start

_SELF_BINDING = ("flask_wtf", "quart_wtf")
_PACKAGES = ("wtforms", *_SELF_BINDING)
_TYPES: dict[str, Schema] = {
    **dict.fromkeys(
        ("String", "Text", "TextArea", "Password", "Hidden", "Email", "URL", "Tel", "Search", "Color"),
        schemas.STRING,
    ),
    **dict.fromkeys(
        ("DateTime", "DateTimeLocal", "Time", "Month", "Week", "Select", "Radio"), schemas.STRING
    ),
    **dict.fromkeys(("Integer", "IntegerRange"), schemas.INTEGER),
    **dict.fromkeys(("Float", "Decimal", "DecimalRange"), schemas.NUMBER),
    "Boolean": schemas.BOOLEAN,
    "Date": text("date"),
    "File": schemas.BINARY,
    "MultipleFile": schemas.array_of(schemas.BINARY),
}
_FORMATS = {"Email": "email", "URL": "uri", "UUID": "uuid"}
# Without `Optional`, these fail on a field that is left out.
_DEMANDING = {
    "DataRequired",
    "InputRequired",
    "Required",
    "FileRequired",
    "NumberRange",
    "IPAddress",
    *_FORMATS,
}
_SPELLINGS = {"data_required": "DataRequired", "input_required": "InputRequired", "optional": "Optional"}
_SPELLINGS |= {
    "length": "Length",
    "number_range": "NumberRange",
    "email": "Email",
    "regexp": "Regexp",
    "url": "URL",
}
_NOT_DATA = ("SubmitField", "RecaptchaField", "CSRFTokenField")
_SUBMITTING = ("POST", "PUT", "PATCH", "DELETE")


class WtForms(Model):
    name = "wtforms"
    title = "WTForms and Flask-WTF"
    covers = "Fields, validators, choices, subforms, `validate` and `validate_on_submit`"
    omits = (
        "Fields that `__init__` changes; `prefix`; the entries of a `FieldList`; buttons and the CSRF token"
    )
    packages = _PACKAGES

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.packages |= set(_PACKAGES)

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        if not isinstance(value, Class) or not self._bases(value):
            return None
        return self.session.define(value.node.name or "", value.node.at, partial(self._object, value))

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        is_field = name == "data" and isinstance(owner, Library) and owner.path.startswith(_PACKAGES)
        return Shaped(_TYPES.get(last_name(owner).removesuffix("Field"), {})) if is_field else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        (form, name), exchange = receiver_of(callee), self.vm.exchange
        if name not in ("validate", "validate_on_submit", "is_submitted") or exchange is None:
            return None
        if not isinstance(form, Obj) or form.cls is None or not (bases := self._bases(form.cls)):
            return None
        is_submitted = exchange.linked.method in (*_SUBMITTING, "ANY")
        if name == "is_submitted" or (name == "validate_on_submit" and not is_submitted):
            return Const(is_submitted)
        schema, given = self.describe(form.cls, "input") or {}, made_with(form)
        evidence = Evidence("validator", self.name, form.cls.node.at)
        has_files = any(one.get("format") == "binary" for one in schemas.walk([schema]))
        sources = (
            one
            for value in (given.at(0, "formdata"), given.at(None, "data"))
            for _, one in alternatives(value)
        )
        source = next((one for one in sources if isinstance(one, Input)), None)
        if source is not None and not has_files:
            source.must_be(schema, evidence)
        elif is_submitted and (source is not None or any(one.startswith(_SELF_BINDING) for one in bases)):
            exchange.declare("body", (), schema, evidence, media_type=MULTIPART if has_files else FORM)
        return unknown()

    def _bases(self, cls: Class) -> list[str]:
        paths = (one.path for one in classes.ancestry(self.vm, cls) if isinstance(one, Library))
        return [path for path in paths if path.startswith(_PACKAGES) and path.endswith("Form")]

    def _object(self, cls: Class) -> Schema:
        vm, evidence = self.vm, Evidence("validator", self.name, cls.node.at)
        found: dict[str, list[Property]] = {}
        for owner in reversed(owners_of(vm, cls)):
            for name, at in attributes_of(vm, owner).items():
                found[name] = self._properties(name, vm.read(owner, name), evidence._replace(at=at))
        return schemas.object_of((one for listed in found.values() for one in listed), evidence)

    def _properties(self, name: str, field: Value | None, evidence: Evidence) -> list[Property]:
        base = classes.foreign_base(self.vm, field.cls) if isinstance(field, Obj) and field.cls else field
        kind, given = last_name(base), made_with(field)
        if not kind.endswith("Field") or kind in _NOT_DATA or name.startswith("_"):
            return []
        name = text_of(given.named.get("name")) or name
        if kind == "FormField":
            inner = schemas.properties_of(self.describe(given.at(0, "form_class"), "input") or {})
            return [one._replace(name=f"{name}-{one.name}") for one in inner.values()]
        schema = (
            self._select(kind, given)
            if "Select" in kind or kind == "RadioField"
            else _TYPES.get(kind.removesuffix("Field"), {})
        )
        listed, default = given.at(1, "validators"), given.at(None, "default")
        used = {
            _SPELLINGS.get(last_name(one), last_name(one)): made_with(one)
            for one in (listed.items if isinstance(listed, Seq) else ())
            if isinstance(one, Library)
        }
        for validator, arguments in used.items():
            schema = {**schema, **self._limits(validator, arguments, schema)}
        is_demanded = bool(used.keys() & _DEMANDING) or bool(schema.get("minLength"))
        is_required = is_demanded and "Optional" not in used and (is_none(default) or "InputRequired" in used)
        schema = schema if is_none(default) else {**schema, **default_of(self.vm, default)}
        return [Property(name, schemas.marked(schema, evidence), is_required)]

    def _select(self, kind: str, given: Arguments) -> Schema:
        is_numbered = last_name(given.named.get("coerce")) == "int"
        schema = choices_of(self.vm, given.named.get("choices")) or (
            schemas.INTEGER if is_numbered else schemas.STRING
        )
        return schemas.array_of(schema) if "Multiple" in kind else schema

    def _limits(self, validator: str, given: Arguments, schema: Schema) -> Schema:
        least, most = given.get(0, "min"), given.get(1, "max")
        match validator:
            case "Length" if schema.get("type") == "string":
                # -1 stands for no limit.
                return {
                    k: n for k, n in numbers_of({"minLength": least, "maxLength": most}).items() if n >= 0
                }
            case "NumberRange":
                return numbers_of({"minimum": least, "maximum": most})
            case "Regexp":
                return pattern_from_start(given.get(0, "regex"), given.get(1, "flags"))
            case "AnyOf":
                return choices_of(self.vm, given.get(0, "values"))
        return {"format": _FORMATS[validator]} if validator in _FORMATS else {}

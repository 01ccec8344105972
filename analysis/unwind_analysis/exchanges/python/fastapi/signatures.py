"""Tell what each parameter of a handler or a dependency is, by FastAPI's own rules."""

import sys
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, flag_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Library,
    Obj,
    Unknown,
    Value,
    base_of,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.python.starlette.replies import PACKAGES, response_kind
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.annotations import LISTS, MAPS
from unwind_analysis.typings.python.forms import UNION, Form, name_of, take_apart
from unwind_analysis.validators.python.pydantic import fields
from unwind_analysis.validators.python.pydantic.describing import field_schema
from unwind_analysis.validators.python.pydantic.options import Options, last_name, with_default

Kind = Literal[
    "path", "query", "header", "cookie", "body", "form", "file", "dependency", "request", "response", "scopes"
]

ANY = Library("typing.Any")

_MARKERS: dict[str, Kind] = {
    "Path()": "path",
    "Query()": "query",
    "Header()": "header",
    "Cookie()": "cookie",
    "Body()": "body",
    "Form()": "form",
    "File()": "file",
    "Depends()": "dependency",
    "Security()": "dependency",
}
_GIVEN: dict[str, Kind | None] = {
    "Request": "request",
    "HTTPConnection": "request",
    "SecurityScopes": "scopes",
    "BackgroundTasks": None,
    "WebSocket": None,
}
_WITHOUT_DEPENDENCIES = sys.stdlib_module_names | {
    "pydantic",
    "sqlmodel",
    "annotated_types",
    "typing_extensions",
}
_WITHOUT_DEPENDENCIES |= {"fastapi", "pendulum", "arrow", "dateutil"}
# Their decorators take the parameters that they fill out of the signature.
_INJECTED = ("dishka.", "fastapi_injector.", "wireup.")


class Parameter(NamedTuple):
    """Without a `kind`, the request has no part in it. `marker` is its `Depends(…)`, or its `Query(…)`.

    One that is not `is_sure` has a type that is not known, which decides between the query and the body.
    """

    name: str
    kind: Kind | None
    type: Value
    at: ir.Site | None
    marker: Value | None = None
    options: Options = {}  # noqa: RUF012 - never changed
    schema: Schema = {}  # noqa: RUF012
    is_sure: bool = True

    @property
    def alias(self) -> str | None:
        """Its name in the request, or None if that is not known."""
        given = [self.options.get(key) for key in ("validation_alias", "alias")]
        if told := next((one for one in given if one and not is_none(one)), None):
            return text_of(told)
        return self.spelled(self.name)

    def spelled(self, name: str) -> str:
        converts = self.kind == "header" and flag_of(self.options.get("convert_underscores")) is not False
        return name.replace("_", "-") if converts else name


@dataclass(slots=True, eq=False)
class Signature(Value):
    """`function` is the one whose parameters these are. With `is_open`, code has replaced the signature."""

    parameters: list[Parameter]
    function: Closure | None = None
    is_open: bool = False


def signature_of(session: Session, callee: Value) -> Signature | None:
    """Return None for what is not the project's own."""
    found = session.once(
        ("signature", callee), lambda: _signature(session, callee) or Unknown("it is foreign")
    )
    return found if isinstance(found, Signature) else None


def is_dependency(value: Value | None) -> bool:
    return value is not None and _marker_kind(value) == "dependency"


def class_parameters(session: Session, cls: Class) -> list[Parameter]:
    """Return the fields that class-based views have FastAPI fill."""
    listed = (_parameter(session, *one[:4]) for one in records.fields_of(session, cls))
    return [one for one in listed if one.kind == "dependency" and is_dependency(one.marker)]


def _signature(session: Session, callee: Value) -> Signature | None:
    vm = session.vm
    match base_of(callee):
        case Closure() as function:
            return _of_function(session, function, 0)
        case Bound(function):
            return _of_function(session, function, 1)
        case Obj(Class()) if isinstance(method := members.find_member(vm, callee, "__call__"), Bound):
            return _of_function(session, method.function, 1)
        case Builtin(wraps=Value() as inner) if found := _signature(session, inner):
            origin = vm.origins.get(callee)
            is_partial = origin is not None and name_of(origin.source) == "functools.partial"
            given = (origin and is_partial and origin.arguments) or Arguments([inner])
            left = found.parameters[len(given.positional) - 1 :]
            return Signature([one for one in left if one.name not in given.named], found.function)
        case Class() as cls if isinstance(
            own := classes.find(vm, classes.ancestry(vm, cls), "__init__", cls), Closure
        ):
            return _of_function(session, own, 1)
    if fields.is_model(vm, callee):
        return Signature([_of_field(session, callee, one) for one in fields.fields_of(session, callee)])
    record = base_of(callee)
    if not isinstance(record, Class) or any(
        one.startswith("fastapi") for one in records.library_bases(vm, record)
    ):
        return None
    return Signature([_parameter(session, *one[:4]) for one in records.fields_of(session, callee)])


def _of_function(session: Session, outer: Closure, skipped: int) -> Signature:
    vm, function = session.vm, outer
    lent = vm.read(outer, "__signature__") or outer
    lender = (arguments_of(lent) or Arguments()).get(0) if name_of(lent) == "inspect.signature()" else None
    if lender and lender is not outer and (found := signature_of(session, lender)):
        return Signature(found.parameters, outer, found.is_open)
    while isinstance(function.wraps, Closure) and _is_transparent(session, function):
        function = function.wraps
    body = vm.enter(function.node.at.path, function.node.body) or ir.Body(())
    replaced = vm.read(function, "__annotations__")
    parameters = []
    for node in body.parameters[skipped:]:
        if node.name and node.passing in (ir.Passing.POSITIONAL, ir.Passing.NAMED):
            declared = vm.read(replaced, node.name) if isinstance(replaced, Obj) else None
            declared = declared or (vm.eval(node.full_type, function.scope) if node.full_type else ANY)
            default = vm.eval(node.default, function.scope) if node.default else None
            parameters.append(_parameter(session, node.name, declared, default, node.at))
    return Signature(parameters, function, any("__signature__" in one.slots for one in (outer, function)))


def _is_transparent(session: Session, wrapper: Closure) -> bool:
    """`functools.wraps` lends a wrapper the signature of what it wraps, as other code may for `*args`."""
    body = session.vm.enter(wrapper.node.at.path, wrapper.node.body) or ir.Body(())
    return "__name__" in wrapper.slots or any(one.passing is ir.Passing.NAMED_REST for one in body.parameters)


def _of_field(session: Session, model: Value, field: fields.Field) -> Parameter:
    """A model's signature has the aliases that are names, and the types and defaults of its fields."""
    alias = fields.alias_of(session.vm, field, fields.config_of(session.vm, model), "input") or ""
    name, default = alias if alias.isidentifier() else field.name, field.options.get("default")
    if take_apart(session.vm, field.type).name in LISTS and _is_filter(session, model):
        # Its values are separated by commas.
        field = field._replace(type=Library("str"), options={"default": NONE} if default else {})
    elif default and _marker_kind(default):
        return _parameter(session, name, field.type, default, field.at)
    options = {key: value for key, value in field.options.items() if "alias" not in key}
    parameter = _parameter(session, name, field.type, None, field.at)
    return parameter._replace(options=options, schema=field_schema(session, field.type, options, "input"))


def _is_filter(session: Session, model: Value) -> bool:
    if isinstance(model, fields.Created):
        return any(_is_filter(session, base) for base in model.bases)
    return any(name_of(base).startswith("fastapi_filter.") for base in records.foreign_bases(session, model))


def _parameter(
    session: Session, name: str, declared: Value, default: Value | None, at: ir.Site | None
) -> Parameter:
    vm, form = session.vm, take_apart(session.vm, declared)
    marker = next((one for one in (default, *reversed(form.notes)) if one and _marker_kind(one)), None)
    kind = marker and _marker_kind(marker)
    if kind == "dependency":
        return Parameter(name, kind, form.bare, at, marker)
    bases = records.library_bases(vm, form.base) if isinstance(form.base, Class) else [form.name]
    for base in bases:
        if base.startswith(PACKAGES) and base.rpartition(".")[2] in _GIVEN:
            return Parameter(name, _GIVEN[base.rpartition(".")[2]], form.bare, at)
    if response_kind(vm, form.base):
        return Parameter(name, "response", form.bare, at)
    if any(name_of(one).startswith(_INJECTED) for one in (form.base, *form.notes, *filter(None, [default]))):
        return Parameter(name, None, next(iter(form.arguments), form.base), at)
    options = with_default(form.notes, default)
    schema = field_schema(session, declared, options, "input")
    is_complex = _is_complex(session, form)
    if kind is None:
        hidden = [one for one in (default, *form.notes) if _may_be_dependency(one, is_complex is False)]
        if hidden or (is_complex is None and default is None and not form.is_optional):
            return Parameter(name, "dependency", form.bare, at, next(iter(hidden), form.base), is_sure=False)
    if kind in (None, "form", "body") and _holds_file(session, form):
        kind = "file"
    own: Kind = kind or ("body" if is_complex else "query")
    return Parameter(name, own, declared, at, marker, options, schema, bool(kind) or is_complex is not None)


def _marker_kind(value: Value) -> Kind | None:
    return _MARKERS.get(last_name(value)) if name_of(value).startswith("fastapi.") else None


def _may_be_dependency(value: Value | None, is_scalar: bool) -> bool:
    """A library's call, or code that was not followed, may have given a `Depends(…)`."""
    if isinstance(value, Library):
        package = value.path.partition(".")[0].removesuffix("()")
        is_known = package in _WITHOUT_DEPENDENCIES or "." not in value.path
        return arguments_of(value) is not None and not is_known
    return isinstance(value, Unknown) and not is_scalar


def _is_complex(session: Session, form: Form) -> bool | None:
    if form.name == UNION:
        each = {_is_complex(session, take_apart(session.vm, one)) for one in form.arguments}
        return True if True in each else None if None in each else False
    if form.name in LISTS | MAPS or fields.is_model(session.vm, form.base):
        return True
    if form.name in ("typing.Any", "object", "typing.TypeVar()"):
        return False
    types = schemas.types_of(session.describe(form.bare, "input") or {})
    if types is None and isinstance(form.base, Class):
        is_enum = records.enum_members(session.vm, form.base) is not None
        return not is_enum and any(one.fields for one in owners_of(session.vm, form.base))
    return None if types is None else bool(types & {"object", "array"})


def _holds_file(session: Session, form: Form) -> bool:
    inner = (take_apart(session.vm, one) for one in form.arguments if form.name in (*LISTS, UNION))
    return form.name.endswith(".UploadFile") or any(_holds_file(session, one) for one in inner)

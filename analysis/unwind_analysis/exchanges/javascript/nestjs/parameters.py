"""What each parameter of a handler is given, and what the pipes on its way demand of that."""

from collections.abc import Hashable

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, default_of, flag_of, option_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, Shaped, list_of, unknown
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Origin,
    Value,
    base_of,
    native_of,
    text_of,
)
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, Context, instance_of
from unwind_analysis.exchanges.javascript.nestjs.exceptions import thrown
from unwind_analysis.exchanges.javascript.nestjs.guards import library_of, method_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.javascript.decorators import Decorator, decorators_within
from unwind_analysis.validators.javascript import nestjs_zod
from unwind_analysis.validators.javascript.class_validator.members import SWAGGER
from unwind_analysis.validators.javascript.class_validator.model import ClassValidator, declare_object
from unwind_analysis.validators.javascript.class_validator.rules import enum_of

_PACKAGES = (COMMON, "@nestia/core")
# The request's member that each decorator reads.
_SOURCES = {"Body": "body", "Query": "query", "Param": "params", "Headers": "headers"}
_POSITIONS = {"Req": 0, "Request": 0, "Res": 1, "Response": 1, "Next": 2}
_PARSERS: dict[str, Schema] = {
    "ParseIntPipe": schemas.INTEGER,
    "ParseFloatPipe": schemas.NUMBER,
    "ParseBoolPipe": schemas.BOOLEAN,
    "ParseDatePipe": schemas.DATE_TIME,
    "ParseUUIDPipe": {"type": "string", "format": "uuid"},
    **{
        name: {"type": "string", "pattern": "^[0-9a-fA-F]{24}$"}
        for name in ("ParseObjectIdPipe", "IsObjectIdPipe")
    },
}
_UPLOADERS = ("FileInterceptor()", "FilesInterceptor()", "FileFieldsInterceptor()", "AnyFilesInterceptor()")
_MULTER_METHODS = ("single", "array", "fields", "any")
_PAGING: dict[str, Schema] = {
    **dict.fromkeys(("page", "limit"), schemas.INTEGER),
    **dict.fromkeys(("sortBy", "searchBy"), schemas.array_of(schemas.STRING)),
    **dict.fromkeys(("search", "select"), schemas.STRING),
}
_DOCUMENTED: dict[str, Location] = {"ApiQuery": "query", "ApiParam": "path"}


class Parameters:
    """`pipes` are those of the application, the controller and the method."""

    def __init__(self, context: Context, pipes: list[Value]) -> None:
        self.responds_itself = False
        self._context = context
        self._exchange = context.exchange
        self._session = context.exchange.session
        self._vm = context.exchange.vm
        self._pipes = pipes
        self._media_type: str | None = None
        self._refusals: set[Hashable] = set()
        self._places: dict[str, str] = {}

    def take_uploads(self, interceptor: Value) -> None:
        given = arguments_of(interceptor)
        name = interceptor.path.rpartition(".")[2] if isinstance(interceptor, Library) else ""
        if given and name in _UPLOADERS:
            # They are multer's middleware, under other names.
            method = _MULTER_METHODS[_UPLOADERS.index(name)]
            maker = Library(f"multer().{method}", origin=Origin(Library("multer()"), method))
            assert isinstance(interceptor, Library) and interceptor.origin
            self._exchange.apply(Library(f"{maker.path}()", origin=interceptor.origin._replace(source=maker)))
            self._media_type = MULTIPART

    def of(self, function: Closure) -> list[Value]:
        body = self._vm.sources.body(function.node.at.path, function.node.body)
        given = [self._value(function, one) for one in (body.parameters if body else ())]
        self._declare_documented()
        self._exchange.bind(self._places)
        return given

    def _value(self, function: Closure, parameter: ir.Parameter) -> Value:
        vm, (request, *_) = self._vm, self._context.given
        decorators = decorators_within(self._session, function, parameter)
        note = next(iter(decorators.of(*_PACKAGES)), None)
        if note is None:
            for one in decorators.of("nestjs-paginate"):
                for name, schema in _PAGING.items():
                    evidence = Evidence("framework", "nestjs-paginate", one.at)
                    self._exchange.declare("query", (name,), schema, evidence, is_required=False)
            if parameter.decorators:
                # Another library's decorator may read any part of the request.
                self._exchange.notes.partial.add("query")
            return unknown()
        name, first = note.name.removeprefix("Typed"), note.arguments.at(0)
        if name in _POSITIONS:
            self.responds_itself |= _POSITIONS[name] > 0 and not flag_of(option_of(vm, first, "passthrough"))
            return self._context.given[_POSITIONS[name]]
        if name == "createParamDecorator":
            data = (arguments_of(note.value) or Arguments()).at(0)
            made = self._exchange.call(first, data, self._context)
            return made if made and not isinstance(made, Library) else unknown()
        if name not in _SOURCES:
            return vm.member(request, "session") if name == "Session" else unknown()
        whole = vm.member(request, _SOURCES[name])
        if name == "Body" and self._media_type:
            whole = self._exchange.input("body", self._media_type)
        key = text_of(first)
        value = whole.read(key, key=first) if key and isinstance(whole, Input) else whole
        if not isinstance(value, Input) or name == "Headers":
            return value
        own = note.arguments.positional[isinstance(first, Const) :]
        # A pipe of the project's own may give anything.
        if parameter.name and not value.path and all(library_of(vm, one) for one in (*self._pipes, *own)):
            self._places[parameter.name] = value.location
        return self._piped(value, note, [*self._pipes, *own], function, parameter)

    def _piped(
        self, value: Input, note: Decorator, pipes: list[Value], function: Closure, parameter: ir.Parameter
    ) -> Value:
        vm, session = self._vm, self._session
        declared = vm.eval(parameter.full_type, function.scope) if parameter.full_type else unknown()
        cls = session.types.plain(declared)
        is_class, claims = isinstance(base_of(cls), Class), len(self._exchange.notes.claims)
        has_default = False
        for pipe in pipes:
            library = library_of(vm, pipe)
            instance = instance_of(session, pipe)
            given = arguments_of(native_of(instance)) or Arguments()
            name = library.path.replace("()", "").rpartition(".")[2] if library else ""
            if name == "DefaultValuePipe":
                has_default = True
                value.must_be(
                    default_of(vm, given.get(0)),
                    Evidence("framework", "nestjs", parameter.at),
                    is_required=False,
                )
            elif library and library.path.startswith(nestjs_zod.PACKAGES):
                held = given.get(0) if name == "ZodValidationPipe" else None
                held = session.model(nestjs_zod.NestjsZod).validator_of(held or cls) or held
                if self._enforce(value, session.describe(held, "input") if held else None):
                    self._refuse(None, parameter, unknown())
            elif name.endswith("ValidationPipe"):
                validator = session.model(ClassValidator)
                how = validator.enforcement(given.get(0))
                if self._enforce(value, validator.schema(cls, "input", how) if is_class else None):
                    self._refuse(given.get(0), parameter, list_of(Shaped(schemas.STRING)))
            elif (parsed := self._parsed(name, given)) is not None:
                options = given.get(int(name == "ParseEnumPipe"))
                is_required = not has_default and not flag_of(option_of(vm, options, "optional"))
                value.must_be(parsed, Evidence("validator", "nestjs", parameter.at), is_required=is_required)
                self._refuse(options, parameter, Shaped(schemas.STRING))
            elif method_of(vm, pipe, "transform"):
                self._transform(instance, value, note, base_of(cls) if is_class else None)
        if not is_class:
            return value
        added = self._exchange.notes.claims[claims:]
        if not any(one.path == value.path and one.evidence.kind == "validator" for one in added):
            value.is_of_type(cls)
        return session.typed(cls)

    def _parsed(self, name: str, given: Arguments) -> Schema | None:
        if name == "ParseEnumPipe":
            return enum_of(self._vm, given.get(0))
        if name != "ParseArrayPipe":
            return _PARSERS.get(name)
        items, validator = option_of(self._vm, given.get(0), "items"), self._session.model(ClassValidator)
        checked = items and validator.schema(items, "input", validator.enforcement(given.get(0)))
        return schemas.array_of(checked or (items and self._session.describe(items, "input")) or {})

    @staticmethod
    def _enforce(value: Input, schema: Schema | None) -> bool:
        evidence = schemas.evidence_of(schema) if schema else None
        if not (schema and evidence and evidence.kind == "validator"):
            return False
        declare_object(value, schema, evidence)
        return True

    def _refuse(self, options: Value | None, parameter: ir.Parameter, message: Value) -> None:
        vm, exchange = self._vm, self._exchange
        factory, code = (option_of(vm, options, name) for name in ("exceptionFactory", "errorHttpStatusCode"))
        key = factory or (code and statuses_of(code)[0]) or type(message).__name__
        if key in self._refusals or exchange.is_probe:
            return
        self._refusals.add(key)
        error: Value | None = thrown("BadRequest", message)
        if factory:
            error = exchange.call(factory, unknown())
        elif code:
            error = Reply(code)
        if error:
            exchange.on_error(error, parameter.at)

    def _transform(self, pipe: Value, value: Input, note: Decorator, cls: Value | None) -> None:
        """The handler is taken to get the input itself, so what a pipe does with all of it hides nothing."""
        kind = Const(note.name.lower())
        metadata = Obj(
            slots={"type": kind, "metatype": cls or unknown(), "data": note.arguments.get(0) or NONE}
        )
        notes = self._exchange.notes
        outer = set(notes.partial)
        self._exchange.call(self._vm.member(pipe, "transform"), value, metadata)
        notes.partial = outer

    def _declare_documented(self) -> None:
        vm, exchange, validator = self._vm, self._exchange, self._session.model(ClassValidator)
        for note in self._context.of_method.of(SWAGGER):
            if note.name not in (*_DOCUMENTED, "ApiBody"):
                continue
            name, evidence = (
                text_of(option_of(vm, note.options, "name")),
                Evidence("type", "nestjs-swagger", note.at),
            )
            schema = validator.documented(note.options, "input")
            if note.name == "ApiBody":
                if schemas.properties_of(schema) and not exchange.schema_at("body", ()):
                    exchange.declare("body", (), schema, evidence, media_type=self._media_type)
            elif not name and note.name == "ApiQuery":
                if schemas.properties_of(schema) and not exchange.schema_at("query", ()):
                    exchange.declare("query", (), schema, evidence)
            elif name and not exchange.schema_at(_DOCUMENTED[note.name], (name,)):
                # A parameter is documented as required unless it says otherwise, which many forget.
                is_required = flag_of(option_of(vm, note.options, "required"))
                exchange.declare(_DOCUMENTED[note.name], (name,), schema, evidence, is_required=is_required)

"""The decorators that describe a view's input and output: webargs, flask-smorest, RESTX and their kin."""

from collections.abc import Callable

from unwind_analysis.detail.chains import chain_of, flag_of, number_of, site_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate.values import Arguments, Const, Library, Seq, Value, is_none, text_of
from unwind_analysis.exchanges.python.flask import errors, responses
from unwind_analysis.exchanges.python.flask.context import inputs_named
from unwind_analysis.exchanges.python.flask.reqparse import Parser
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.validators.python import restful_fields
from unwind_analysis.validators.python.marshmallow.model import Marshmallow

# The methods of routers that make such decorators.
BOUND_NAMES = frozenset(
    {"arguments", "response", "alt_response", "paginate", "input", "output"}
    | {"expect", "marshal_with", "marshal_list_with", "param", "doc"}
)

_PACKAGES = {
    **dict.fromkeys(("flask_restx", "flask_restplus", "flask_restful"), "rest"),
    **{name: name.removeprefix("flask_") for name in ("flask_smorest", "flask_apispec")},
    **{name: name for name in ("webargs", "apiflask", "apifairy")},
}
_LOCATIONS = {"query": "args", "querystring": "args", "path": "view_args", "form_and_files": "files"}
_LOCATIONS |= {"json_or_form": "json"}


class Description:
    """One decorator. It acts `before` the view, on what comes back `after` it, and once all is known."""

    def __init__(self, exchange: Exchange, made: Library, package: str) -> None:
        self.exchange = exchange
        self.vm = exchange.vm
        self.made = made
        self.package = package
        self.name = last_name(made)
        self.given = made_with(made)
        self.at = site_of(made)

    def before(self, arguments: Arguments) -> None:
        """It may add to the view's arguments."""

    def after(self, returned: Value) -> Value:
        return returned

    def finish(self) -> None:
        """Declare responses, now that those of the code are known."""

    def evidence(self, *, is_enforced: bool) -> Evidence:
        return Evidence("validator" if is_enforced else "type", self.made.path.partition(".")[0], self.at)


class _Parsed(Description):
    """`use_args`, and the decorators that are built on it."""

    def before(self, arguments: Arguments) -> None:
        is_query = self.package == "apifairy" and self.name == "arguments"
        # Before version 6, webargs looked everywhere.
        is_query |= self.package in ("webargs", "apispec") and self.exchange.linked.method == "GET"
        stated = self.given.named.get("location") or self.given.named.get("locations")
        location = next(iter(texts_of(stated)), "query" if is_query else "json")
        refusal = 400 if self.package == "apifairy" else 422
        loaded = parse(
            self.exchange,
            self.given.get(0) or next(iter(self.given.named.values()), unknown()),
            location,
            refusal,
        )
        if self.name == "use_kwargs" or flag_of(self.given.named.get("as_kwargs")):
            own = schemas.properties_of(loaded.schema).values()
            arguments.named |= {one.name: Shaped(one.schema, one.name) for one in own}
            arguments.is_open = True
        elif name := text_of(self.given.named.get("arg_name")):
            arguments.named[name] = loaded
        elif self.package == "apiflask":
            arguments.named[f"{location}_data"] = loaded
        else:
            arguments.positional.append(loaded)


class _Dumped(Description):
    """The view's result goes through a Marshmallow schema."""

    def after(self, returned: Value) -> Value:
        is_smorest = self.package == "smorest"
        schema = self.given.at(int(is_smorest), "schema")
        status = self.given.get(int(not is_smorest), "status_code")
        if self.package == "apispec":
            # There, the code chooses among several schemas, and sets no status.
            status = None
            if any(one[0] in "45" for one in statuses_of(self.given.get(1, "code") or responses.OK)):
                return returned
        dumped = Shaped(self.exchange.session.model(Marshmallow).schema_of(schema, "output") or {})
        return responses.reshaped(self.vm, returned, lambda body: body if is_none(schema) else dumped, status)


class _Marshalled(Description):
    """The `code` of RESTX's `marshal_with` only goes into its document."""

    def after(self, returned: Value) -> Value:
        named, fields = self.given.named, self.given.at(0, "fields")
        is_list = self.name == "marshal_list_with" or bool(flag_of(named.get("as_list")))

        def marshal(body: Value) -> Value:
            return restful_fields.marshal(
                self.exchange.session, body, fields, named.get("envelope"), is_list=is_list
            )

        return responses.reshaped(self.vm, returned, marshal, None)


class _Expected(Description):
    def before(self, arguments: Arguments) -> None:
        exchange, owner = self.exchange, chain_of(self.made).call("Api", "Namespace") or Arguments()
        is_enforced = bool(flag_of(self.given.named.get("validate") or owner.named.get("validate")))
        listed = self.given.positional if self.name == "expect" else []
        listed = listed + [self.given.named[key] for key in ("body", "parser") if key in self.given.named]
        for one in listed:
            if isinstance(one, Parser):
                one.declare(exchange, self.evidence(is_enforced=False))
                continue
            model = one.items[0] if isinstance(one, Seq) and one.items else one
            if schema := restful_fields.schema_of(exchange.session, model, "input"):
                whole = schemas.array_of(schema) if isinstance(one, Seq) and len(one.items) == 1 else schema
                exchange.declare("body", (), whole, self.evidence(is_enforced=is_enforced), is_required=True)
                if is_enforced:
                    self.vm.note_thrown(errors.http_error(Const(400)), self.at)


class _Documented(Description):
    """A documented success counts only as the shape of one that the code gives."""

    def finish(self) -> None:
        session, given, is_rest = self.exchange.session, self.given, self.package == "rest"
        status = given.at(0, "code" if is_rest else "status_code")
        seen = {one.status: one for one in self.exchange.notes.outcomes if one.step}
        shape = given.get(2, "model") if is_rest else given.named.get("schema")
        schema = (
            (
                restful_fields.schema_of(session, shape, "output")
                if is_rest
                else session.describe(shape, "output")
            )
            if shape
            else None
        )
        for code in statuses_of(status):
            is_vague = code in seen and schemas.is_unknown(seen[code].schema)
            if (schema and is_vague) or (code not in seen and code[0] in "45"):
                self.exchange.promise(Reply(int(code) if code.isdigit() else None, schema=schema, at=self.at))


class _Parameter(Description):
    def before(self, arguments: Arguments) -> None:
        name, location = text_of(self.given.get(0, "name")), text_of(self.given.get(2, "_in")) or "query"
        if name and location in ("query", "header") and name not in arguments.named:
            is_required = flag_of(self.given.named.get("required"))
            evidence = self.evidence(is_enforced=False)
            self.exchange.declare(
                "query" if location == "query" else "header", (name,), {}, evidence, is_required=is_required
            )


class _Paginated(Description):
    def before(self, arguments: Arguments) -> None:
        named, evidence = self.given.named, self.evidence(is_enforced=True)
        limits = {"page": 1, "page_size": 10, "max_page_size": 100}
        page, size, most = (number_of(named.get(name)) or usual for name, usual in limits.items())
        counted: Schema = {"type": "integer", "minimum": 1}
        own = {
            "page": {**counted, "default": page},
            "page_size": {**counted, "maximum": most, "default": size},
        }
        whole = schemas.object_of((Property(name, one, False) for name, one in own.items()), evidence)
        self.exchange.declare("query", (), whole, evidence)
        self.vm.note_thrown(errors.http_error(Const(422)), self.at)


_KINDS: dict[str, dict[str, Callable[[Exchange, Library, str], Description]]] = {
    "webargs": {"use_args": _Parsed, "use_kwargs": _Parsed},
    "smorest": {
        "arguments": _Parsed,
        "response": _Dumped,
        "alt_response": _Documented,
        "paginate": _Paginated,
        "doc": Description,
    },
    "apispec": {"use_kwargs": _Parsed, "marshal_with": _Dumped, "doc": Description, "wrap_with": Description},
    "apiflask": {"input": _Parsed, "output": _Dumped, "doc": Description},
    "apifairy": {"body": _Parsed, "arguments": _Parsed, "response": _Dumped, "other_responses": Description},
    "rest": {
        **dict.fromkeys(("marshal_with", "marshal_list_with"), _Marshalled),
        **dict.fromkeys(("expect", "doc"), _Expected),
        "response": _Documented,
        "param": _Parameter,
        "marshal_with_field": Description,
    },
}


def description_of(exchange: Exchange, decorator: Value) -> Description | None:
    if not isinstance(decorator, Library) or not decorator.path.endswith("()"):
        return None
    package = _PACKAGES.get(decorator.path.partition(".")[0], "")
    kind = _KINDS.get(package, {}).get(last_name(decorator))
    return kind(exchange, decorator, package) if kind else None


def parse(exchange: Exchange, declared: Value, location: str, refusal: int) -> Shaped:
    """Do what webargs does with a schema, or with a dictionary of fields."""
    source: Input | None = inputs_named(exchange, _LOCATIONS.get(location, location))
    schema = exchange.session.model(Marshmallow).schema_of(declared, "input")
    if source is not None and schema:
        source.must_be(schema, schemas.evidence_of(schema) or source.claim.evidence)
    elif source is not None:
        exchange.lend(source, "")
    exchange.vm.note_thrown(errors.http_error(Const(refusal)))
    return Shaped(schema or {})

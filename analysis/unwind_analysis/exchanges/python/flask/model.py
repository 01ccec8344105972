"""Tie the names that Flask and its extensions export to what they do in a request."""

import re

from unwind_analysis.detail.chains import receiver_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    is_none,
)
from unwind_analysis.exchanges.python.flask import context, errors, responses
from unwind_analysis.exchanges.python.flask.chain import Chain
from unwind_analysis.exchanges.python.flask.descriptions import parse
from unwind_analysis.exchanges.python.flask.hooks import Hooks
from unwind_analysis.exchanges.python.flask.reqparse import Parser
from unwind_analysis.exchanges.python.flask.responses import OK, Response
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON
from unwind_analysis.typings.python.declarations import made_with
from unwind_analysis.validators.python import restful_fields

_CORE = ("flask", "quart", "werkzeug")
_REST = ("flask_restful", "flask_restx", "flask_restplus")
_WITH_ABORT = (*_REST, "flask_smorest", "apiflask", "webargs")
_GLOBAL = re.compile(r"(?:flask|quart)(?:\.globals)?\.(request|g|session)")
_TEXT_MAKERS = ("render_template", "render_template_string", "stream_template", "url_for")
_FILE_SENDERS = ("send_file", "send_from_directory", "send_static_file")


class Flask(Model):
    name = "flask"
    title = "Flask and Quart"
    covers = (
        "`request`, `g`, `session`, return values, `abort`, error handlers, `before_request`, decorators, "
        "class views; Flask-RESTful and RESTX (`reqparse`, `marshal_with`, `expect`), webargs, "
        "flask-smorest, flask-apispec, APIFlask, APIFairy"
    )
    omits = "`after_request`; a custom JSON encoder or response class; the bodies of extensions' own errors"
    packages = ("flask", "quart", "werkzeug", "webargs", "apiflask", "json.loads")
    frameworks = context.FRAMEWORKS

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        vm = self.vm
        request = context.Request(vm)
        self._hooks = Hooks(request)
        self._globals = {
            "request": request,
            "g": context.Storage(vm),
            "session": context.SessionData(vm),
        }
        vm.packages |= {*_CORE, *_WITH_ABORT}
        vm.library[f"{errors.BASE}.__instancecheck__"] = lambda _, given: self._is_http_error(given.at(0))

    def serve(self, exchange: Exchange) -> None:
        exchange.global_names = (*self._globals, "flask", "quart", "current_user")
        Chain(exchange).serve(self._hooks)

    def error(self, thrown: Value) -> Reply | None:
        if errors.is_http_error(self.vm, thrown):
            return Reply(errors.code_of(self.vm, thrown))
        is_apiflask = isinstance(thrown, Library) and thrown.path == "apiflask.HTTPError()"
        return Reply(made_with(thrown).get(0, "status_code")) if is_apiflask else None

    def member(self, value: Library | Unknown) -> Value | None:
        path, (owner, name) = value.path if isinstance(value, Library) else "", receiver_of(value)
        if named := _GLOBAL.fullmatch(path):
            return self._globals[named[1]]
        if owner and path.startswith(errors.EXCEPTIONS) and errors.is_http_error(self.vm, owner):
            is_text = name in ("name", "description")
            return (
                Shaped(schemas.STRING)
                if is_text
                else errors.code_of(self.vm, owner)
                if name == "code"
                else None
            )
        if name == "payload" and path.startswith(_REST) and self.vm.exchange:
            return context.inputs_named(self.vm.exchange, "json")
        return None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path, exchange = callee.path if isinstance(callee, Library) else "", self.vm.exchange
        package, name = path.partition(".")[0], path.rpartition(".")[2]
        if package in _REST and name in ("RequestParser", "parser"):
            return Parser(self.vm, package)
        if exchange is None:
            return None
        if package == "json":
            return context.parsed(arguments.at(0))
        if name == "abort" and package in (*_CORE, *_WITH_ABORT):
            raise self.vm.leave_with(self._aborted(package, arguments))
        if name == "marshal" and package in _REST:
            fields, envelope = arguments.at(1, "fields"), arguments.get(2, "envelope")
            return restful_fields.marshal(self.session, arguments.at(0, "data"), fields, envelope)
        if name == "parse" and package == "webargs" and context.is_flask(exchange):
            location = next(iter(texts_of(arguments.named.get("location"))), "json")
            return parse(exchange, arguments.at(0, "argmap"), location, 422)
        return self._call_flask(exchange, path, arguments) if package in _CORE else None

    def _call_flask(self, exchange: Exchange, path: str, given: Arguments) -> Value | None:
        vm, name = self.vm, path.rpartition(".")[2]
        if name == "jsonify":
            named = vm.library["dict"](vm, Arguments(named=given.named, is_open=given.is_open))
            listed = given.positional[0] if len(given.positional) == 1 else Seq(given.positional)
            return Response(exchange, OK, listed if given.positional else named, Const(JSON))
        if name == "make_response":
            return responses.make_response(exchange, given)
        if name in ("Response", "response_class"):
            return responses.construct(exchange, given)
        if name == "redirect":
            return Response(exchange, given.get(1, "code") or Const(302), None, None)
        if name in _FILE_SENDERS:
            return self._file(exchange, given)
        if name in _TEXT_MAKERS:
            return Unknown("it is rendered at run time", GAP)
        if name in ("ensure_sync", "ensure_async", "stream_with_context"):
            return given.at(0)
        if path.endswith((".json.dumps", ".json.loads")):
            return vm.call_with(Library(f"json.{name}"), given)
        return NONE if name == "flash" else None

    def _file(self, exchange: Exchange, given: Arguments) -> Value:
        media_type = given.named.get("mimetype")
        sent = Response(
            exchange, OK, None, media_type if texts_of(media_type) else Const("application/octet-stream")
        )
        sent.schema = schemas.BINARY
        return sent

    def _aborted(self, package: str, given: Arguments) -> Value:
        code = given.get(0) or next(
            (one for key, one in given.named.items() if key.endswith(("code", "status"))), None
        )
        if any(isinstance(one, Response) for _, one in alternatives(code or NONE)):
            return code or NONE
        if package not in _REST:
            return errors.http_error(code or unknown())
        data = Obj(is_map=True, slots={key: one for key, one in given.named.items() if one is not code})
        if package != "flask_restful" and not is_none(given.at(1)):
            data.slots["message"] = given.at(1)
        if not data.slots:
            data.slots["message"] = Shaped(schemas.STRING)
        return errors.http_error(code or Const(500), data=data)

    def _is_http_error(self, value: Value) -> Value:
        return unknown() if isinstance(value, Unknown) else Const(errors.is_http_error(self.vm, value))

"""Errors as objects, so that a project's error handlers can be run on them."""

import re
from collections.abc import Hashable

from unwind_analysis.detail.chains import arguments_of, entries_of, number_of, option_of, receiver_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Choice,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.languages.javascript.statuses import status_named
from unwind_analysis.shapes import schemas

_BUILT_IN = ("Error", "TypeError", "RangeError", "SyntaxError")
_BOOM = ("@hapi/boom", "boom")
_BOOM_NAMES = {"badData": 422, "badImplementation": 500, "internal": 500, "resourceGone": 410}
_BOOM_NAMES |= {"entityTooLarge": 413, "serverUnavailable": 503, "clientTimeout": 408, "illegal": 451}
_SENSIBLE = tuple(
    f"{one}.httpErrors"
    for one in ("fastify()", "@fastify/sensible", "@fastify/sensible()", "fastify-sensible()")
)
_HONO = ("hono/http-exception.HTTPException", "@hono/hono/http-exception.HTTPException")
_FASTIFY_ERROR = re.compile(r"(@fastify/error|fastify-error)(\.createError)?\(\)")
# What error handlers ask of any error, and what a library's error lacks unless a model says otherwise.
_TELLTALES = ("status", "statusCode", "isBoom", "isOperational", "expose")
_DIGEST_DEPTH = 5
_HTTP_ERROR = "http-errors.HttpError"


class Errors(Model):
    name = "javascript-errors"
    title = "http-errors, Boom, @fastify/error and Hono's `HTTPException`"
    covers = "Their statuses, those of subclasses, and a `status` or `statusCode` that is put on any error"
    omits = "Errors that other libraries throw"
    packages = (*_BUILT_IN, *_BOOM, *_SENSIBLE, *_HONO, "http-errors", "http-assert", "@fastify/error")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.operators["instanceof"] = self._is_instance

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path = callee.path if isinstance(callee, Library) else ""
        name = path.rpartition(".")[2]
        if path.startswith("http-assert"):
            return insist(self.session, arguments)
        if name in ("isHttpError", "isBoom") and isinstance(error := arguments.at(0), Obj):
            return Const(bool(members.find_member(self.vm, error, "expose" if name != "isBoom" else name)))
        if path == "Error.call" or name == "captureStackTrace":
            return NONE
        return self._make(callee, arguments) if isinstance(callee, Library) else None

    def member(self, value: Library | Unknown) -> Value | None:
        """A subclass's instance has what the library's constructor made of the arguments of `super`."""
        owner, name = receiver_of(value)
        if not isinstance(owner, Obj) or not owner.cls:
            return None
        base = classes.foreign_base(self.vm, owner.cls)
        given = (owner.native and arguments_of(owner.native)) or Arguments(is_open=True)
        made = self._make(base, given) if isinstance(base, Library) else None
        return made and self.vm.member(made, name)

    def error(self, thrown: Value) -> Reply | None:
        if not isinstance(thrown, Obj) or not isinstance(thrown.native, Library):
            return None
        vm = self.vm
        holder = vm.member(thrown, "output") if vm.member(thrown, "isBoom") is TRUE else thrown
        statuses = (vm.member(holder, name) for name in ("status", "statusCode"))
        status = next((one for one in statuses if statuses_of(one)[0][0] in "345"), None)
        return Reply(status) if status else None

    def _make(self, maker: Library, given: Arguments) -> Obj | None:
        vm, path = self.vm, maker.path
        package, _, name = path.rpartition(".")
        if path in _BUILT_IN:
            return new_error(path, given.get(0))
        if path in _HONO:
            error = new_error(path, option_of(vm, given.get(1), "message"), status=given.get(0) or Const(500))
            assert isinstance(error.prototype, Obj)
            response = option_of(vm, given.get(1), "res") or Reply(error.slots["status"])
            error.prototype.slots["getResponse"] = Builtin(lambda *_: response)
            return error
        if _FASTIFY_ERROR.fullmatch(path) and (made_with := arguments_of(maker)):
            return new_error(path, None, code=made_with.at(0), statusCode=made_with.get(2) or Const(500))
        if package in _BOOM:
            return self._boom(name, given)
        if path == "http-errors" or name in ("createError", "getHttpError"):
            return http_error_of(vm, given)
        is_named = package in ("http-errors", *_SENSIBLE)
        status = is_named and (int(name) if name.isdigit() else status_named(name.removesuffix("Error")))
        status = status or (is_named and status_named(name))
        return http_error(status, given.get(0)) if status else None

    def _boom(self, name: str, given: Arguments) -> Obj | None:
        code = _BOOM_NAMES.get(name) or status_named(name)
        status = Const(code) if code else option_of(self.vm, given.get(1), "statusCode")
        if status is None:
            return None
        text = Shaped(schemas.STRING)
        payload = Obj(slots={"statusCode": status, "error": text, "message": text})
        output = Obj(slots={"statusCode": status, "payload": payload}, is_open=True)
        return new_error("@hapi/boom.Boom", given.get(0), isBoom=TRUE, output=output)

    def _is_instance(self, operands: list[Value]) -> Value | None:
        """A library's classes are told apart by their names."""
        value, kind = operands
        if isinstance(value, Const) and not value.assumed:
            return Const(False)
        if isinstance(value, Reply):
            return Const(isinstance(kind, Library) and kind.path.endswith("Response"))
        if not isinstance(value, Obj) or not isinstance(kind, Class | Library):
            return None
        if isinstance(kind, Class):
            return None if value.cls else Const(False)
        base = classes.foreign_base(self.vm, value.cls) if value.cls else value.native
        if not isinstance(base, Library):
            return Const(kind.path == "Object") if base is None else None
        own, wanted = (one.path.removesuffix("()").rpartition(".")[2] for one in (base, kind))
        if wanted in ("Error", "Object", own) or kind.path == _HTTP_ERROR:
            return Const(kind.path != _HTTP_ERROR or base.path.startswith("http-errors"))
        is_related = re.split(r"[./(]", base.path)[0] == re.split(r"[./(]", kind.path)[0]
        return None if is_related else Const(False)


def new_error(path: str, message: Value | None = None, **fields: Value) -> Obj:
    """Return an instance of a library's class of errors. Its name and message do not show in JSON."""
    text = Shaped(schemas.STRING)
    hidden: dict[Hashable, Value] = {
        "name": Const(path.rpartition(".")[2]),
        "message": message if message and text_of(message) else text,
        "stack": text,
        "toString": Builtin(lambda *_: text),
    }
    error = Obj(prototype=Obj(slots=hidden), native=Library(f"{path}()"))
    error.slots.update(fields.items())
    return error


def http_error(status: Value | int, message: Value | None = None) -> Obj:
    status = Const(status) if isinstance(status, int) else status
    expose = Const(statuses_of(status)[0][0] == "4")
    return new_error(_HTTP_ERROR, message, status=status, statusCode=status, expose=expose)


def http_error_of(vm: Machine, given: Arguments) -> Obj:
    """Read the arguments of `createError`: a status, a message, an error and properties, in any order."""
    first = given.at(0)
    status = next(filter(number_of, given.positional), None)
    if status is None and isinstance(first, Obj):
        return first
    is_computed = len(given.positional) > 1 and not isinstance(first, Const)
    error = http_error(
        status or (first if is_computed else 500), next(filter(text_of, given.positional), None)
    )
    for more in given.positional[1:]:
        if isinstance(more, Obj) and not more.native:
            error.slots |= {one.name: one.value for one in entries_of(vm, more) if one.name not in _TELLTALES}
    return error


def insist(session: Session, given: Arguments) -> Value:
    """Do what `assert(test, status, message)` does."""
    vm = session.vm
    test, error = truth(vm, given.at(0)), http_error_of(vm, Arguments(given.positional[1:]))
    if test.is_sure and not test.guess:
        raise vm.leave_with(error)
    if not test.is_sure:
        with vm.under((circumstance("if an assertion fails"),)):
            vm.note_thrown(error)
    return NONE


def as_error(thrown: Value) -> Value | None:
    """Return what an error handler is given, or None if too little is known of it."""
    if not isinstance(thrown, Library):
        return thrown if isinstance(thrown, Obj) or text_of(thrown) else None
    if not thrown.path.endswith(("Error()", "Exception()")):
        return None
    error = new_error(thrown.path.removesuffix("()"))
    assert isinstance(error.prototype, Obj)
    error.prototype.slots |= dict.fromkeys(_TELLTALES, NONE) | {"code": unknown()}
    error.is_open = True
    return error


def digest(value: Value | None, depth: int = _DIGEST_DEPTH) -> Hashable:
    """Return what an error handler could tell a value by, without any value of the heap."""
    match value:
        case Const():
            return repr(value.value), value.assumed, bool(value.sources)
        case Library():
            return value.path
        case Shaped():
            return str(value.schema.get("type")), schemas.evidence_of(value.schema)
        case Closure() | Bound():
            return (function := innermost_function(value)) and function.node.at
        case Choice() if depth:
            return tuple(digest(one, depth - 1) for _, one in value.options)
        case Seq() if depth:
            return "list", *(digest(one, depth - 1) for one in value.items)
        case Obj() if depth:
            given = arguments_of(value.native) if value.native else None
            parts = (
                value.prototype,
                value.native,
                *(given.positional if given else ()),
                *value.slots.values(),
            )
            places = [one.sources for one in value.keys.values() if isinstance(one, Const)]
            names = [name for name in value.slots if isinstance(name, str)]
            return (
                value.cls and value.cls.node.at,
                *names,
                *places,
                *(digest(one, depth - 1) for one in parts),
            )
    return type(value).__name__

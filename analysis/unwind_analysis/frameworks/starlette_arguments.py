"""Read what Starlette's routes and middleware are given. FastAPI's take the same."""

import re

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Class,
    Closure,
    Const,
    Library,
    Native,
    Origin,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.routing.recorder import Recorder, flattened
from unwind_analysis.routing.records import ANY, Callee, Piece, Record, Route, Variant

VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace")
_PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")
_CONVERTOR_PATTERNS = {"int": "[0-9]+", "float": r"[0-9]+(\.[0-9]+)?", "uuid": "[0-9a-fA-F-]{32,36}"}


def starlette_paths(path: str) -> list[Variant]:
    patterns = tuple(
        (n, _CONVERTOR_PATTERNS[c]) for n, c in _PARAMETER.findall(path) if c in _CONVERTOR_PATTERNS
    )
    template = _PARAMETER.sub(lambda match: f"{{{'*' * (match[2] == 'path')}{match[1]}}}", path)
    return [Variant(template, patterns)]


def has_own_convertor(piece: Piece) -> bool:
    known = ("", "str", "path", *_CONVERTOR_PATTERNS)
    return any(convertor not in known for _, convertor in _PARAMETER.findall(piece.written))


class _Middleware(Native):
    def __init__(self, callee: Callee) -> None:
        super().__init__()
        self.callee = callee


def foreign_decorators(recorder: Recorder, handler: Value) -> dict[str, Value]:
    """Return the route's option that lists the decorators which were not followed, each with its name."""
    every = recorder.decorators(handler)
    listed = [one for one in every if isinstance(one.value, Library | Unknown)]
    link, wrappers = handler.function if isinstance(handler, Bound) else handler, 0
    while isinstance(link, Closure) and link.wraps:
        link, wrappers = link.wraps, wrappers + 1
    # With fewer wrappers than decorators, one of the project's own gave something that is not known.
    listed = list(every) if len(listed) + wrappers < len(every) else listed
    pairs: list[Value] = [Seq([Const(one.name), one.value or NONE]) for one in listed]
    return {"decorators": Seq(pairs)} if pairs else {}


def with_arguments(callee: Callee, middleware: Value, given: Arguments) -> Callee:
    """However it is added, a middleware is recorded as the call `Middleware(cls, …)`."""
    arguments = Arguments([middleware, *given.positional[1:]], given.named)
    origin = Origin(Library("starlette.middleware.Middleware"), None, arguments)
    return callee._replace(value=Library("starlette.middleware.Middleware()", origin=origin))


def http_methods(listed: Value) -> tuple[str, ...] | None:
    """Return the methods of a `methods=` argument: None if it is absent, and none if they are not known."""
    if isinstance(listed, Const):
        return None
    names = [_method_name(one) for _, one in flattened(listed)]
    return () if None in names else tuple(dict.fromkeys(name.upper() for name in names if name))


def is_hidden(given: Arguments) -> bool:
    shown = given.named.get("include_in_schema")
    return shown is not None and not (isinstance(shown, Const) and shown.value)


def _method_name(value: Value) -> str | None:
    is_enum = isinstance(value, Library) and value.path.startswith("http.HTTPMethod.")
    return value.path.split(".")[2] if isinstance(value, Library) and is_enum else text_of(value)


def routes_of(recorder: Recorder, given: Arguments) -> list[Record]:
    # An application's `add_route` has another name for the argument than a router's.
    endpoint = given.get(1, "route") or given.at(1, "endpoint")
    listed = http_methods(given.get(2, "methods") or NONE)
    written = given.written_at(1)
    # A function answers GET by default. Anything else is an application, which gets every method.
    default = ("GET",) if innermost_function(endpoint) or isinstance(endpoint, Unknown) else (ANY,)
    handlers = {default if listed is None else listed: recorder.handler(endpoint, written)}
    if isinstance(endpoint, Class):
        line = classes.ancestry(recorder.vm, endpoint)
        found = {verb.upper(): classes.find(recorder.vm, line, verb, endpoint) for verb in VERBS}
        own = {(m,): recorder.handler(f) for m, f in found.items() if f and (not listed or m in listed)}
        handlers = {tuple(methods): handler for methods, handler in own.items()} or handlers
    middleware = listed_middleware(given.named.get("middleware", NONE))
    options: dict[str, Value] = {"class": endpoint} if isinstance(endpoint, Class) else {}
    return [
        Route(
            piece=piece,
            methods=methods,
            handler=handler,
            middleware=middleware,
            is_hidden=is_hidden(given),
            is_selective=has_own_convertor(piece),
            options=options | foreign_decorators(recorder, handler.value or NONE),
        )
        for piece in recorder.pieces(given.at(0, "path"), starlette_paths)
        for methods, handler in handlers.items()
    ]


def listed_middleware(listed: Value) -> tuple[Callee, ...]:
    return tuple(
        one.callee._replace(conditions=conditions)
        if isinstance(one, _Middleware)
        else Callee("unknown middleware")
        for conditions, one in flattened(listed)
        if not isinstance(one, Const)
    )


def install_middleware(recorder: Recorder) -> None:
    def middleware(vm: Machine, given: Arguments) -> Value:
        callee = recorder.callee(given.at(0, "cls"), given.written_at(0))
        return _Middleware(with_arguments(callee, given.at(0, "cls"), given))

    for package in ("starlette", "fastapi"):
        recorder.vm.library[f"{package}.middleware.Middleware"] = middleware

"""`HttpException` and its subclasses, and the filters that catch them."""

import re
from collections.abc import Hashable

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.detail.throws import is_instance
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.exchanges.javascript.errors import new_error
from unwind_analysis.exchanges.javascript.nestjs.context import COMMON, decorators_on
from unwind_analysis.languages.javascript.statuses import status_named
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.shapes import schemas

BASE = "HttpException"

_PROVIDES_FILTER = re.compile(rb"provide\s*:\s*APP_FILTER")
_DEEPEST = 6
_OWN_NAMES = {"ImATeapot": 418, "Misdirected": 421}


def exception(path: str, given: Arguments) -> Obj | None:
    """Return what one of Nest's classes of exceptions makes of its arguments."""
    name = path.rpartition(".")[2]
    if not path.startswith(COMMON) or not name.endswith("Exception"):
        return None
    bare = name.removesuffix("Exception")
    code = _OWN_NAMES.get(bare) or status_named(bare)
    status = given.at(1) if name == BASE else Const(code) if code else None
    if status is None:
        return None
    status = Const(int(one[0])) if (one := statuses_of(status))[0].isdigit() and len(one) == 1 else status
    first, text = given.get(0), Shaped(schemas.STRING)
    response: Value = first or text
    if name != BASE and not isinstance(first, Obj):
        message = first if isinstance(first, Seq) else text
        response = Obj(slots={"message": message, **({"error": text} if first else {}), "statusCode": status})
        # What is not known may be an object, which is sent as it is.
        response = response if first is None or _is_message(first) else unknown()
    error = new_error(path, first, status=status, response=response)
    assert isinstance(error.prototype, Obj)
    error.prototype.slots |= {
        "getStatus": Builtin(lambda *_: status),
        "getResponse": Builtin(lambda *_: response),
    }
    return error


def thrown(name: str, message: Value | None = None) -> Value:
    return exception(f"{COMMON}.{name}Exception", Arguments([message] if message else [])) or unknown()


def inherited(vm: Machine, error: Value | None) -> Obj | None:
    """Return what the constructor of Nest's class made of a subclass's instance."""
    base = classes.foreign_base(vm, error.cls) if isinstance(error, Obj) and error.cls else None
    if not isinstance(base, Library) or not isinstance(error, Obj):
        return None
    return exception(base.path, (error.native and arguments_of(error.native)) or Arguments(is_open=True))


def is_http(error: Value) -> bool:
    native = error.native if isinstance(error, Obj) else None
    return isinstance(native, Library) and native.path.startswith(COMMON) and "Exception" in native.path


def body_of(vm: Machine, error: Value) -> Value | None:
    """Return what Nest's own filter sends."""
    if not is_http(error):
        return None
    response = vm.call(vm.member(error, "getResponse"))
    if _is_message(response) and not isinstance(response, Seq):
        return Obj(slots={"statusCode": Shaped(schemas.INTEGER), "message": Shaped(schemas.STRING)})
    return response if isinstance(response, Obj) else None


def catches(session: Session, handler: Value, error: Value) -> bool:
    cls = handler.cls if isinstance(handler, Obj) else handler
    note = decorators_on(session, cls).of(COMMON).find("Catch")
    kinds = note.arguments.positional if note else []
    return not kinds or any(
        is_instance(session.vm, error, kind)
        or (isinstance(error, Obj) and error.native and is_instance(session.vm, error.native, kind))
        or (is_http(error) and isinstance(kind, Library) and kind.path.endswith(f".{BASE}"))
        for kind in kinds
    )


def provided_filters(session: Session) -> list[Value]:
    """Return the filters that modules provide. Start-up has no reason to load them."""

    def find() -> Value:
        vm, found = session.vm, list[Value]()
        for path in session.memory.matching(_PROVIDES_FILTER):
            scope = vm.load(vm.module(path))
            for node in nodes_of(vm.sources.body(path, ())):
                if isinstance(node, ir.MapOf) and any(ir.label(one) == "APP_FILTER" for one in node.entries):
                    provider = vm.eval(node, scope)
                    found += filter(None, (option_of(vm, provider, key) for key in ("useClass", "useValue")))
        return Seq(found)

    listed = session.once("nest filters", find)
    return listed.items if isinstance(listed, Seq) else []


def fingerprint(value: Value | None, depth: int = _DEEPEST) -> Hashable:
    """Return a key that is the same for errors, and filters, that behave alike."""
    if not depth:
        return None
    match value:
        case Const():
            return repr(value.value), value.sources
        case Class():
            return value.node.at
        case Seq():
            return tuple(fingerprint(one, depth - 1) for one in value.items)
        case Library():
            given = arguments_of(value) or Arguments()
            return value.path, fingerprint(Seq(given.positional), depth)
        case Obj():
            parts = [value.cls, value.native, value.prototype, *value.keys.values(), *value.slots.values()]
            return tuple(map(str, value.slots)), tuple(fingerprint(one, depth - 1) for one in parts)
    return type(value).__name__


def _is_message(value: Value) -> bool:
    if isinstance(value, Shaped):
        return value.schema.get("type") == "string"
    return (
        isinstance(value, Seq) or (value.text if isinstance(value, Unknown) else text_of(value)) is not None
    )

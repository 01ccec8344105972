"""Werkzeug's exceptions, `abort`, and the functions that an application registers for errors."""

from collections.abc import Iterator
from http import HTTPStatus

from unwind_analysis.detail import throws
from unwind_analysis.detail.chains import number_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Class, Const, Library, Obj, Origin, Seq, Value
from unwind_analysis.shapes.contract import UNKNOWN_STATUS
from unwind_analysis.typings.python.declarations import last_name, made_with

EXCEPTIONS = ("werkzeug.exceptions.", "quart.exceptions.")
BASE = "werkzeug.exceptions.HTTPException"

_OTHER_CODES = {"BadRequestKeyError": 400, "RequestURITooLarge": 414}
# Python's names for these statuses differ from one version to the next.
_OTHER_NAMES = {413: "RequestEntityTooLarge", 422: "UnprocessableEntity"}


def http_error(code: Value, **given: Value) -> Library:
    """Return the exception that `abort` raises. `data` is the body that a REST extension gives it."""
    status = next(iter(statuses_of(code)))
    names = {str(int(one)): one.name.title().replace("_", "") for one in HTTPStatus}
    name = _OTHER_NAMES.get(int(status)) or names.get(status) if status.isdigit() else None
    cls = Library(f"werkzeug.exceptions.{name}" if name else BASE)
    return Library(f"{cls.path}()", origin=Origin(cls, None, Arguments(named={"code": code, **given})))


def is_http_error(vm: Machine, value: Value) -> bool:
    return _library_class(vm, value) is not None


def code_of(vm: Machine, error: Value) -> Value | None:
    """Return the status of one of Werkzeug's exceptions, or of an instance of a subclass."""
    library = _library_class(vm, error)
    if library is None:
        return None
    own = members.find_member(vm, error, "code") if isinstance(error, Obj | Class) else None
    if stated := own or made_with(error).named.get("code"):
        return stated
    status = str(_OTHER_CODES.get(last_name(library)) or statuses_of(library)[0])
    return None if status == UNKNOWN_STATUS else Const(int(status))


def handler_for(exchange: Exchange, error: Value) -> Value | None:
    """Choose as Flask does: by the code, then by the nearest class, and a blueprint's handler first."""
    vm, code = exchange.vm, code_of(exchange.vm, error)
    statuses = statuses_of(code) if code else []
    ranked: list[tuple[tuple[bool, int, int], Value]] = []
    for depth, key, function in _registered(exchange, is_http=is_http_error(vm, error)):
        if number_of(key) is not None or (isinstance(key, Library) and key.path.startswith("http.")):
            if statuses_of(key) == statuses:
                ranked.append(((False, -depth, 0), exchange.session.carry(function)))
        elif throws.is_instance(vm, error, key):
            rank = code_of(vm, key) is None, -depth, _distance(vm, error, key)
            ranked.append((rank, exchange.session.carry(function)))
    return min(reversed(ranked), key=lambda one: one[0])[1] if ranked else None


def _registered(exchange: Exchange, *, is_http: bool) -> Iterator[tuple[int, Value, Value]]:
    """The REST extensions answer Werkzeug's exceptions before the application's handlers see them."""
    is_taken_over = is_http and exchange.framework in ("flask-restful", "flask-restx")
    for depth, router in enumerate(exchange.linked.trail.routers):
        for pair in router.options.get("errors", ()):
            if isinstance(pair, Seq) and (router.framework == exchange.framework or not is_taken_over):
                yield depth, exchange.session.carry(pair.items[0]), pair.items[1]


def _distance(vm: Machine, error: Value, kind: Value) -> int:
    cls = error.cls if isinstance(error, Obj) else error
    line = classes.ancestry(vm, cls) if isinstance(cls, Class) else []
    if kind in line:
        return line.index(kind)
    return len(line) + {"HTTPException": 1, "Exception": 2, "BaseException": 3}.get(last_name(kind), 0)


def _library_class(vm: Machine, value: Value) -> Library | None:
    cls = value.cls if isinstance(value, Obj) else value
    line = classes.ancestry(vm, cls) if isinstance(cls, Class) else [value]
    return next((one for one in line if isinstance(one, Library) and one.path.startswith(EXCEPTIONS)), None)

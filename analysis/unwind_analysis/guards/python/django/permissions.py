"""REST framework's permission classes, and their combinations with `&`, `|` and `~`."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Library,
    Native,
    Obj,
    Value,
)
from unwind_analysis.guards.python.django.verdicts import Verdict, verdict_of
from unwind_analysis.orms.python.django.declarations import Base, attribute, last_name, library_paths

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_OPEN = ("AllowAny", "BasePermission", "object")
_OPEN_FOR_READING = ("IsAuthenticatedOrReadOnly", "DjangoModelPermissionsOrAnonReadOnly")
MODEL_PERMISSIONS = ("DjangoModelPermissions", "DjangoObjectPermissions", _OPEN_FOR_READING[1])
SCOPED = (
    "TokenHasScope",
    "TokenHasReadWriteScope",
    "TokenHasResourceScope",
    "IsAuthenticatedOrTokenHasScope",
)
_CLOSED = (
    "IsAuthenticated",
    "IsAdminUser",
    "HasAPIKey",
    "BaseHasAPIKey",
    "TokenMatchesOASRequirements",
    *MODEL_PERMISSIONS,
    *SCOPED,
)


class Combination(Native):
    """It stands both for the combined class and for its instances."""

    def __init__(self, operator: str, operands: list[Value]) -> None:
        super().__init__()
        self.operator = operator
        self.operands = operands

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        return self


class _Permission(Base):
    """What a subclass finds through `super()`."""

    def __init__(self, session: Session, path: str, given: Arguments) -> None:
        super().__init__(path, given)
        self._session = session

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self._session.vm.exchange
        if name == "has_permission" and exchange:
            return Builtin(lambda *_: _library_test(exchange, last_name(self.path)))
        return (
            Builtin(lambda *_: TRUE)
            if name == "has_object_permission" and "Object" not in self.path
            else None
        )


class Permissions(Model):
    name = "rest-framework-guards"
    title = "REST framework's guards"
    covers = (
        "Authentication, permission and throttle classes from the settings, the view or the action, the "
        "project's own among them, and their combinations"
    )
    omits = "The permissions that django-rules, DRY Rest Permissions and access policies compute"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        for operator in "&|~":
            self.vm.operators[operator] = partial(self._combine, operator, self.vm.operators.get(operator))

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        path = next(filter(_is_permission, library_paths(self.vm, cls)), None)
        return _Permission(self.session, path, arguments) if path else None

    def _combine(
        self, operator: str, otherwise: Callable[[list[Value]], Value | None] | None, operands: list[Value]
    ) -> Value | None:
        parts = operands[-1:] if operator == "~" else operands
        for one in parts:
            if isinstance(one, Combination) or any(map(_is_permission, library_paths(self.vm, one))):
                return Combination(operator, parts)
        return otherwise(operands) if otherwise else None


def is_demanding(kind: str, method: str) -> bool | None:
    """Say whether a library's class refuses a request without credentials, or None if it is not known."""
    if kind in _OPEN or (kind in _OPEN_FOR_READING and method in _SAFE_METHODS):
        return False
    return True if kind in (*_CLOSED, *_OPEN_FOR_READING) else None


def needs_user(permission: Value, method: str) -> bool:
    """Say whether the library's own classes in a permission refuse a request without a user."""
    if isinstance(permission, Combination):
        parts = (needs_user(one, method) for one in permission.operands)
        return any(parts) if permission.operator == "&" else permission.operator == "|" and all(parts)
    kind = last_name(permission.path) if isinstance(permission, Library) else ""
    return "APIKey" not in kind and bool(is_demanding(kind, method))


def name_of(permission: Value) -> str:
    if isinstance(permission, Combination):
        names = [
            f"({name_of(one)})" if isinstance(one, Combination) else name_of(one)
            for one in permission.operands
        ]
        return f"~{names[0]}" if permission.operator == "~" else f" {permission.operator} ".join(names)
    cls = permission.cls if isinstance(permission, Obj) else permission
    return (
        cls.qualified_name
        if isinstance(cls, Class)
        else last_name(cls.path)
        if isinstance(cls, Library)
        else "a permission"
    )


def ask(
    exchange: Exchange,
    permission: Value,
    hook: str,
    passed: list[Value],
    call: Callable[[Value, Arguments], Value],
) -> Verdict:
    """Evaluate `has_permission` or `has_object_permission`."""
    vm = exchange.vm
    if isinstance(permission, Combination):
        parts = [ask(exchange, vm.call(one), hook, passed, call) for one in permission.operands]
        passes, fails = [one.may_pass for one in parts], [one.may_fail for one in parts]
        if permission.operator == "~":
            return Verdict(fails[0], passes[0]) if hook == "has_permission" else Verdict(True, False)
        return (
            Verdict(any(passes), all(fails))
            if permission.operator == "|"
            else Verdict(all(passes), any(fails))
        )
    if isinstance(own := attribute(vm, permission, hook), Bound):
        return verdict_of(exchange, exchange.run(partial(call, own, Arguments(passed))) or Const(False))
    if hook != "has_permission":
        return Verdict(True, False)
    cls = permission.cls if isinstance(permission, Obj) and permission.cls else permission
    kinds = [last_name(path) for path in library_paths(vm, cls)] or [
        "object" if isinstance(cls, Class) else ""
    ]
    return verdict_of(
        exchange, _library_test(exchange, next((one for one in kinds if one not in _OPEN), kinds[0]))
    )


def _library_test(exchange: Exchange, kind: str) -> Value:
    demands = is_demanding(kind, exchange.linked.method)
    exchange.current.is_opaque |= demands is None
    return exchange.identity() if demands else TRUE if demands is False else unknown()


def _is_permission(path: str) -> bool:
    return (
        path.startswith(("rest_framework", "oauth2_provider."))
        and (".permissions." in path or last_name(path) in SCOPED)
        and "(" not in path
    )

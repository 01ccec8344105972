"""Apply a REST framework view's authentication, permission and throttle classes."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import option_of, texts_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.values import (
    Choice,
    Conditions,
    Const,
    Library,
    Many,
    Obj,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.python.django.chain import Chain
from unwind_analysis.exchanges.python.django.request import Request
from unwind_analysis.guards.python.django import permissions
from unwind_analysis.guards.python.django.authenticators import KEY_IN_HEADER, authenticator_of
from unwind_analysis.guards.python.django.decorators import rate_of
from unwind_analysis.guards.python.django.verdicts import enforce
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths, setting_of
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema

_NAME = "rest-framework"
# The attributes of a view, each with its default where the settings have none.
POLICIES = {
    "authentication_classes": [
        f"rest_framework.authentication.{one}Authentication" for one in ("Session", "Basic")
    ],
    "permission_classes": [],
    "throttle_classes": [],
}
_VERBS = {"POST": "add", "PUT": "change", "PATCH": "change", "DELETE": "delete"}
_THROTTLE_SCOPES = {"AnonRateThrottle": "anon", "UserRateThrottle": "user"}


def rest_setting(vm: DetailMachine, name: str) -> Value | None:
    """Return an entry of `REST_FRAMEWORK`: None if it is not set, and unknown if that cannot be told."""
    project = vm.session.model(DjangoModels).project
    app = vm.exchange.linked.trail.routers[0] if vm.exchange else None
    options = project.setting(app, "REST_FRAMEWORK")
    if options is None:
        return None
    if isinstance(options, Obj):
        return vm.read(options, name) or (unknown() if options.is_open else None)
    return vm.call(vm.member(options, "get"), Const(name)) if isinstance(options, Choice) else unknown()


def detail_of(at: ir.Site) -> Schema:
    return schemas.object_of([Property("detail", schemas.STRING, True)], Evidence("framework", _NAME, at))


class Policies:
    def __init__(self, chain: Chain, view: Obj, request: Request, at: ir.Site) -> None:
        self._chain = chain
        self._exchange = chain.exchange
        self._vm = chain.vm
        self._view = view
        self._request = request
        self._at = at
        self._orm = self._exchange.session.model(DjangoModels)
        self.challenge = 403

    @cached_property
    def has_usual_errors(self) -> bool:
        handler = rest_setting(self._vm, "EXCEPTION_HANDLER")
        is_usual = handler is None or text_of(handler) == "rest_framework.views.exception_handler"
        return is_usual and not attribute(self._vm, self._view.cls, "handle_exception")

    def defaults(self, name: str) -> Value:
        listed = rest_setting(self._vm, f"DEFAULT_{name.upper()}")
        if listed is None or is_none(listed):
            listed = Seq([Const(one) for one in POLICIES[name]])
        return self._mapped(listed, self._orm.project.imported)

    def instances(self, name: str) -> Value:
        return self._mapped(
            self._vm.member(self._view, name), lambda one: self._vm.call(self._orm.project.imported(one))
        )

    def authenticate(self) -> bool:
        exchange, listed = self._exchange, [one for _, one in flattened(self._ask("get_authenticators"))]
        for position, instance in enumerate(listed):
            schemes, challenges, insists = authenticator_of(exchange, instance)
            exchange.notes.offered += schemes
            self.challenge = 401 if challenges and not position else self.challenge
            if insists and not position:
                demand = partial(self._demand, schemes=schemes)
                return self._chain.gate(self._callee(instance), demand)
        return True

    def permit(self) -> bool:
        callee = Callee("get_permissions", definition=self._at)
        if self._every_choice_needs_user() and not self._chain.gate(callee, self._demand):
            return False
        for conditions, permission in self._permissions:
            callee = self._callee(permission)._replace(conditions=conditions)
            if not self._chain.gate(callee, partial(self._check, permission)):
                return False
        return True

    def permit_object(self, row: Value) -> bool:
        passed = [self._request, self._view, row]
        for conditions, permission in self._permissions:
            verdict = permissions.ask(
                self._exchange, permission, "has_object_permission", passed, self._vm.call_with
            )
            if verdict.may_fail:
                self.refuse()
            if not verdict.may_pass and not conditions and self._exchange.is_probe:
                return False
        return True

    def refuse(self) -> None:
        for status in (self.challenge,) if self._exchange.is_anonymous else {self.challenge, 403}:
            self._respond(status)

    def throttle(self) -> None:
        vm = self._vm
        for conditions, throttle in flattened(self._ask("get_throttles")):
            cls = throttle.cls if isinstance(throttle, Obj) and throttle.cls else throttle
            kinds = [last_name(path) for path in library_paths(vm, cls)]
            usual = next(filter(None, map(_THROTTLE_SCOPES.get, kinds)), None)
            is_scoped = "ScopedRateThrottle" in kinds
            named = (
                setting_of(vm, self._view, "throttle_scope")
                if is_scoped
                else attribute(vm, throttle, "scope")
            )
            rates = rest_setting(vm, "DEFAULT_THROTTLE_RATES")
            rate = setting_of(vm, throttle, "rate") or option_of(vm, rates, text_of(named) or usual or "")
            if (named or not is_scoped) and not is_none(rate):
                with self._exchange.step(self._callee(throttle)._replace(conditions=conditions)):
                    self._exchange.limit(_NAME, *rate_of(text_of(rate)))

    @cached_property
    def _chosen(self) -> Value:
        return self._ask("get_permissions")

    @cached_property
    def _permissions(self) -> list[tuple[Conditions, Value]]:
        return list(flattened(self._chosen))

    def _every_choice_needs_user(self) -> bool:
        """A view may choose among lists of permissions by what is known only at run time."""
        method = self._exchange.linked.method
        verdicts = [
            any(permissions.needs_user(one, method) for when, one in flattened(listed) if not when)
            for conditions, listed in alternatives(self._chosen)
            if not all(one.is_default for one in conditions)
        ]
        return len(verdicts) == len(list(alternatives(self._chosen))) > 1 and all(verdicts)

    def _ask(self, name: str) -> Value:
        return self._vm.call(self._vm.member(self._view, name))

    def _mapped(self, listed: Value, convert: Callable[[Value], Value]) -> Value:
        if isinstance(listed, Choice) and all(isinstance(one, Seq) for _, one in listed.options):
            return self._vm.each(listed, lambda one: self._mapped(one, convert))
        items = self._vm.items(listed)
        return self._vm.new_list(
            [one if isinstance(one, Many) else self._vm.each(one, convert) for one in items]
        )

    def _callee(self, instance: Value) -> Callee:
        at = instance.cls.node.at if isinstance(instance, Obj) and instance.cls else self._at
        return Callee(permissions.name_of(instance), definition=at)

    def _respond(self, status: int) -> None:
        self._exchange.respond(Reply(status, schema=detail_of(self._at) if self.has_usual_errors else None))

    def _demand(
        self, schemes: tuple[Scheme, ...] = (), scopes: Iterable[str] = (), roles: Iterable[str] = ()
    ) -> None:
        self._exchange.demand(_NAME, "required", schemes, scopes=scopes, roles=roles, refusal=None)
        self._respond(self.challenge)

    def _check(self, permission: Value) -> None:
        exchange = self._exchange
        kind = last_name(permission.path) if isinstance(permission, Library) else ""
        if not permissions.is_demanding(kind, exchange.linked.method):
            verdict = permissions.ask(
                exchange, permission, "has_permission", [self._request, self._view], self._chain.enter
            )
            if verdict.may_fail:
                self.refuse()
            enforce(exchange, verdict)
            return
        self._demand(
            (KEY_IN_HEADER,) if "APIKey" in kind else (),
            self._scopes(kind),
            ["staff"] * (kind == "IsAdminUser"),
        )
        if not kind.startswith("IsAuthenticated") or kind in permissions.SCOPED:
            self._respond(403)

    def _scopes(self, kind: str) -> list[str]:
        if kind in permissions.SCOPED:
            return texts_of(attribute(self._vm, self._view, "required_scopes"))
        verb = _VERBS.get(self._exchange.linked.method) if kind in permissions.MODEL_PERMISSIONS else None
        table = verb and self._orm.tables.of(
            self._orm.model_behind(attribute(self._vm, self._view, "queryset"))
        )
        return [f"{table.label}.{verb}_{table.name.lower()}"] if table else []

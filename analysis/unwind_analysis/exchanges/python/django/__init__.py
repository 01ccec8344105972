"""Django and REST framework: a view is given the request, and returns the response."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, unknown
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Class,
    Const,
    Library,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    native_of,
)
from unwind_analysis.exchanges.python.django.chain import Chain, decorated_by_library
from unwind_analysis.exchanges.python.django.listing import PAGINATORS, Paginator
from unwind_analysis.exchanges.python.django.middleware import is_route_view, login_check
from unwind_analysis.exchanges.python.django.responses import (
    NOT_FOUND,
    JsonRenderer,
    response_of,
    status_of_error,
)
from unwind_analysis.exchanges.python.django.serving import Serving
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.frameworks.django.views import VERBS
from unwind_analysis.guards.python.django.policies import rest_setting
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.declarations import last_name, library_paths
from unwind_analysis.orms.python.django.rows import QuerySet, Row, touched
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import BEARER
from unwind_analysis.validators.python.django.claims import reconcile

_API_SETTINGS = "rest_framework.settings.api_settings."
_LOGIN_REQUIRED = "django.contrib.auth.decorators.login_required"
# These are given the request, and neither read its inputs nor refuse it.
_WITHOUT_RESULT = ("django.contrib.messages.", "django.middleware.csrf.")
_SESSION_CHANGES = ("login", "logout", "alogin", "alogout", "update_session_auth_hash")
_TEXTS = ("reverse", "reverse_lazy", "render_to_string", "get_token")


class Django(Model):
    name = "django"
    title = "Django and REST framework"
    covers = (
        "Function, class-based and generic views, viewsets and actions, responses and shortcuts, exceptions, "
        "converters, pagination and filter backends"
    )
    omits = "A custom `EXCEPTION_HANDLER`'s bodies, and most other libraries' views, parsers and renderers"
    packages = ("django.", "rest_framework.")
    frameworks = ("django", "drf")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        values = self.vm.library_values
        values["rest_framework.permissions.SAFE_METHODS"] = lambda: _texts("GET", "HEAD", "OPTIONS")
        self.vm.class_values["http_method_names"] = lambda _: _texts(*VERBS)

    def serve(self, exchange: Exchange) -> None:
        Serving(exchange).run()
        exchange.notes.claims = reconcile(exchange.notes.claims)

    def construct(self, cls: Class, arguments: Arguments) -> Native | None:
        made = (self._make(path, arguments) for path in library_paths(self.vm, cls))
        return next(filter(None, made), None)

    def member(self, value: Library | Unknown) -> Value | None:
        is_setting = isinstance(value, Library) and value.path.startswith(_API_SETTINGS)
        return rest_setting(self.vm, receiver_of(value)[1]) if is_setting else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if not isinstance(callee, Library):
            return None
        vm, path, name = self.vm, callee.path, last_name(callee.path)
        if "(" in path:
            is_view = vm.exchange and decorated_by_library(callee)
            return Chain(vm.exchange).call_wrapper(callee, arguments) if is_view and vm.exchange else None
        if made := self._make(path, arguments):
            return Obj(native=made) if isinstance(made, Paginator) else made
        if path == _LOGIN_REQUIRED and vm.exchange and is_route_view(vm.exchange, arguments.at(0)):
            return login_check(vm.exchange)
        if name == "get_script_prefix":
            return Const("/")
        view = native_of(arguments.at(0))
        if isinstance(view, View) and (method := view.member(vm, name, view.this)):
            # A base's method is called by the name of its class, as in `ListView.get(self, request)`.
            return vm.call_with(method, Arguments(arguments.positional[1:], arguments.named))
        if name in ("get_object_or_404", "aget_object_or_404", "get_list_or_404"):
            return self._find_or_fail(arguments, is_list="list" in name)
        if name in _TEXTS:
            return Shaped(schemas.STRING)
        if path.startswith(_WITHOUT_RESULT) or (
            path.startswith("django.contrib.auth.") and name in _SESSION_CHANGES
        ):
            return NONE
        if path == "django.contrib.auth.authenticate":
            orm = self.session.model(DjangoModels)
            is_missing = any(isinstance(one, Missing) for one in arguments.named.values())
            return (
                Missing(None)
                if is_missing
                else Row(orm.tables, self.session.once("django user", orm.user_model))
            )
        return vm.exchange.credential(BEARER) if name == "get_authorization_header" and vm.exchange else None

    def error(self, thrown: Value) -> Reply | None:
        status = status_of_error(self.vm, thrown)
        return Reply(status) if status else None

    def _make(self, path: str, arguments: Arguments) -> Native | None:
        if path == "rest_framework.renderers.JSONRenderer":
            return JsonRenderer()
        is_paginator = path.startswith("rest_framework.") and last_name(path) in PAGINATORS
        return Paginator(self.vm, path, arguments) if is_paginator else response_of(self.vm, path, arguments)

    def _find_or_fail(self, arguments: Arguments, *, is_list: bool) -> Value:
        vm, orm = self.vm, self.session.model(DjangoModels)
        if any(isinstance(one, Missing) for one in arguments.named.values()):
            raise vm.leave_with(NOT_FOUND)
        vm.note_thrown(NOT_FOUND)
        model = orm.model_behind(arguments.get(0, "klass"))
        if not model or not touched(vm, orm.tables, model):
            return unknown()
        return QuerySet(orm.tables, model) if is_list else Row(orm.tables, model)


def _texts(*texts: str) -> Seq:
    return Seq([Const(one) for one in texts])

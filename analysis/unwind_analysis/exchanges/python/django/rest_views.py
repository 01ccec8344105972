"""REST framework's `APIView`, its generic views and their mixins."""

from functools import cached_property, partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, entries_of, number_of
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate.branches import Truth, choose, circumstance, truth
from unwind_analysis.evaluate.budget import ThrownError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Obj,
    Seq,
    Value,
    is_none,
    native_of,
)
from unwind_analysis.exchanges.python.django import listing
from unwind_analysis.exchanges.python.django.chain import Sent
from unwind_analysis.exchanges.python.django.responses import answer
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.frameworks.django import library_views
from unwind_analysis.guards.python.django.mixins import is_guard
from unwind_analysis.guards.python.django.policies import POLICIES, Policies, detail_of, rest_setting
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property

_BY_VERB = {
    "get": ("list", "retrieve"),
    "post": ("create",),
    "put": ("update",),
    "patch": ("partial_update",),
    "delete": ("destroy",),
}
_CREDENTIALS = ("username", "password")
# The views that hand out tokens, with what each takes and gives.
TOKEN_VIEWS = {
    "ObtainAuthToken": (_CREDENTIALS, ("token",)),
    "obtain_auth_token": (_CREDENTIALS, ("token",)),
    "TokenObtainPairView": (_CREDENTIALS, ("access", "refresh")),
    "TokenRefreshView": (("refresh",), ("access",)),
    "TokenVerifyView": (("token",), ()),
    "TokenBlacklistView": (("refresh",), ()),
}


class RestView(View):
    @cached_property
    def policies(self) -> Policies:
        return Policies(self.chain, self.this, self.request, self.at)

    @cached_property
    def _token_view(self) -> str | None:
        return next((name for name in map(last_name, self.paths) if name in TOKEN_VIEWS), None)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in POLICIES:
            # Another library's view has policies of its own.
            is_foreign = self._token_view or any(
                is_guard(Library(one)) and one.endswith(("View", "ViewSet")) for one in self.paths
            )
            return Seq([]) if is_foreign else self.policies.defaults(name)
        if name == "paginator":
            return listing.paginator_of(self)
        if name in _BY_VERB:
            offered = {one for path in self.paths for one in library_views.methods_of(Library(path)) or ()}
            action = next((one for one in _BY_VERB[name] if one in offered), None)
            return Builtin(lambda _, given: self.hand_over(action, given) if action else self._issue_token())
        return super().member(vm, name, this)

    def respond(self, given: Arguments) -> Value:
        return super().respond(given) if self.admits(given) else Sent()

    def admits(self, given: Arguments) -> bool:
        """Run what comes before the handler, and say whether the request gets there."""
        exchange = self.exchange
        exchange.on_error, self.chain.render = self._respond_to_error, self._render
        if self.overrides("initialize_request"):
            exchange.run(lambda: self.ask("initialize_request", given))
        if own := self.overrides("initial"):
            callee = Callee(own.qualified_name, definition=own.node.at)
            return self.chain.gate(callee, lambda: self.hand_over("initial", given))
        return exchange.run(lambda: self.on_initial(given)) is not None or not exchange.is_probe

    def on_initialize_request(self, given: Arguments) -> Value:
        return self.request

    def on_finalize_response(self, given: Arguments) -> Value:
        return given.at(1, "response")

    def on_handle_exception(self, given: Arguments) -> Value:
        self._respond_to_error(given.at(0, "exc"), None)
        return Sent()

    def on_initial(self, given: Arguments) -> Value:
        self._go_on_if(self.policies.authenticate())
        if own := self.overrides("check_permissions"):
            callee = Callee(own.qualified_name, definition=own.node.at)
            self._go_on_if(
                self.chain.gate(
                    callee, lambda: self.hand_over("check_permissions", Arguments([self.request]))
                )
            )
        else:
            self.on_check_permissions(given)
        self.policies.throttle()
        return NONE

    def on_get_authenticators(self, given: Arguments) -> Value:
        return self.policies.instances("authentication_classes")

    def on_get_permissions(self, given: Arguments) -> Value:
        return self.policies.instances("permission_classes")

    def on_get_throttles(self, given: Arguments) -> Value:
        return self.policies.instances("throttle_classes")

    def on_check_permissions(self, given: Arguments) -> Value:
        self._go_on_if(self.exchange.is_in_handler or self.policies.permit())
        return NONE

    def on_check_object_permissions(self, given: Arguments) -> Value:
        self._go_on_if(self.policies.permit_object(given.at(1, "obj")))
        return NONE

    def on_permission_denied(self, given: Arguments) -> Value:
        self.policies.refuse()
        raise ThrownError(len(self.vm.conditions))

    def on_get_serializer_class(self, given: Arguments) -> Value:
        return self.option("serializer_class") or unknown()

    def on_get_serializer_context(self, given: Arguments) -> Value:
        return Obj(is_map=True, slots={"request": self.request, "format": NONE, "view": self.this})

    def on_get_serializer(self, given: Arguments) -> Value:
        named = {"context": self.ask("get_serializer_context"), **given.named}
        return self.vm.call_with(self.ask("get_serializer_class"), Arguments(given.positional, named))

    def on_get_success_headers(self, given: Arguments) -> Value:
        return unknown()

    def on_filter_queryset(self, given: Arguments) -> Value:
        listing.apply_filters(self, given.at(0, "queryset"))
        return given.at(0, "queryset")

    def on_paginate_queryset(self, given: Arguments) -> Value:
        paginator = self.vm.member(self.this, "paginator")
        passed = Arguments([given.at(0, "queryset"), self.request], {"view": self.this})
        return (
            NONE
            if is_none(paginator)
            else self.vm.call_with(self.vm.member(paginator, "paginate_queryset"), passed)
        )

    def on_get_paginated_response(self, given: Arguments) -> Value:
        return self.vm.call_with(
            self.vm.member(self.vm.member(self.this, "paginator"), "get_paginated_response"), given
        )

    def on_get_object(self, given: Arguments) -> Value:
        row = self.row_among(self.ask("get_queryset"))
        self.tell("check_object_permissions", self.request, row)
        return row

    def on_list(self, given: Arguments) -> Value:
        rows = self.tell("filter_queryset", self.ask("get_queryset"))
        self.orm.on_use("list", rows)
        page = self.tell("paginate_queryset", rows)
        data = self._data_of(self.ask("get_serializer", Arguments([rows], {"many": TRUE})))
        whole = answer(self.vm, 200, data)
        if truth(self.vm, page) == Truth(False, is_sure=True):
            return whole
        paged, condition = self.tell("get_paginated_response", data), circumstance("if it is paginated")
        may_be_whole = listing.may_be_unpaginated(page)
        return choose([((condition,), paged), ((condition.opposite,), whole)]) if may_be_whole else paged

    def on_retrieve(self, given: Arguments) -> Value:
        return answer(self.vm, 200, self._data_of(self.tell("get_serializer", self.ask("get_object"))))

    def on_create(self, given: Arguments) -> Value:
        return self._save(
            201, "perform_create", Arguments(named={"data": self.vm.member(self.request, "data")})
        )

    def on_update(self, given: Arguments) -> Value:
        named = {
            "data": self.vm.member(self.request, "data"),
            "partial": given.named.get("partial") or Const(False),
        }
        return self._save(200, "perform_update", Arguments([self.ask("get_object")], named))

    def on_partial_update(self, given: Arguments) -> Value:
        return self.hand_over("update", Arguments(given.positional, given.named | {"partial": TRUE}))

    def on_destroy(self, given: Arguments) -> Value:
        self.tell("perform_destroy", self.ask("get_object"))
        return answer(self.vm, 204)

    def _issue_token(self) -> Value:
        """Answer as a library's view of tokens does. With another serializer, its fields are not known."""
        if self._token_view is None:
            return unknown()
        self.exchange.respond(Reply(400))
        settings = entries_of(self.vm, self.orm.project.get("SIMPLE_JWT"))
        has_settings = self._token_view.startswith("Token") and any(
            "SERIALIZER" in one.name for one in settings
        )
        if self.option("serializer_class") or has_settings:
            self.exchange.lend(self.request, "")
            return answer(self.vm, 200, unknown())
        evidence = Evidence("framework", "rest-framework", self.at)
        taken, made = (
            schemas.object_of(
                (Property(self._field_name(name), schemas.STRING, True) for name in names), evidence
            )
            for names in TOKEN_VIEWS[self._token_view]
        )
        self.exchange.declare("body", (), taken, evidence)
        return answer(self.vm, 200, Shaped(made))

    def _field_name(self, name: str) -> str:
        is_by_model = name == "username" and self._token_view == "TokenObtainPairView"
        own = attribute(self.vm, self.orm.user_model(), "USERNAME_FIELD") if is_by_model else None
        return str(own.value) if isinstance(own, Const) else name

    def _save(self, status: int, hook: str, passed: Arguments) -> Value:
        vm, serializer = self.vm, self.ask("get_serializer", passed)
        vm.call_with(vm.member(serializer, "is_valid"), Arguments(named={"raise_exception": TRUE}))
        self.orm.on_use("check", serializer)
        self.tell(hook, serializer)
        return answer(vm, status, self._data_of(serializer))

    def _data_of(self, serializer: Value) -> Value:
        self.orm.on_use("show", serializer)
        return self.vm.member(serializer, "data")

    def _render(self, data: Value) -> Value:
        """A renderer of the project may put the data into an envelope."""
        vm = self.vm
        listed = self.option("renderer_classes") or rest_setting(vm, "DEFAULT_RENDERER_CLASSES")
        cls = self.orm.project.imported(vm.item(listed, Const(0))) if listed else None
        if not isinstance(cls, Class) or not attribute(vm, cls, "render"):
            return data
        context = Obj(is_map=True, is_open=True, slots={"view": self.this, "request": self.request})
        render = partial(vm.call, vm.member(vm.call(cls), "render"), data, NONE, context)
        return self.exchange.run(render) or unknown()

    def _go_on_if(self, is_admitted: bool) -> None:
        if not is_admitted:
            raise ThrownError(len(self.vm.conditions))

    def _respond_to_error(self, thrown: Value, at: ir.Site | None) -> None:
        if (reply := self.exchange.session.error(thrown)) is None:
            return
        status = self.policies.challenge if number_of(reply.status) == 401 else reply.status
        paths = library_paths(self.vm, thrown.cls or thrown if isinstance(thrown, Obj) else thrown)
        message = (arguments_of(native_of(thrown)) or Arguments()).get(0, "detail")
        is_plain = not isinstance(message, Obj | Seq) and not any("ValidationError" in one for one in paths)
        is_known = any(one.startswith(("django.", "rest_framework")) for one in paths)
        schema = (
            detail_of(at or self.at) if is_plain and is_known and self.policies.has_usual_errors else None
        )
        self.exchange.respond(Reply(status, schema=schema, at=at))

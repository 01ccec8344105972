"""Django's generic views, and those of `contrib.auth`."""

from functools import cached_property

from unwind_analysis.detail.chains import flag_of
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.branches import Truth, choose, circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import NONE, Arguments, Const, Library, Obj, Value, text_of
from unwind_analysis.exchanges.python.django.responses import DENIED, NOT_FOUND, answer, page
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.orms.python.django.declarations import kind_among, last_name
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.validators.python.django.filters import Filters
from unwind_analysis.validators.python.django.forms import Forms

IF_VALID = "if it succeeds"

_PACKAGES = ("django.", "django_filters.", "django_tables2.")
_AUTH_FORMS = {
    "LoginView": "AuthenticationForm",
    "PasswordChangeView": "PasswordChangeForm",
    "PasswordResetView": "PasswordResetForm",
    "PasswordResetConfirmView": "SetPasswordForm",
}
_KINDS = {
    **dict.fromkeys(("TemplateView", "DoneView", "CompleteView"), "page"),
    **dict.fromkeys(("ListView", "ArchiveView", "IndexView", "FilterView", "SingleTableView"), "list"),
    **dict.fromkeys(("FormView", "CreateView", *_AUTH_FORMS), "form"),
    **dict.fromkeys(("DeleteView", "DeletionMixin"), "delete"),
    "DetailView": "detail",
    "UpdateView": "update",
    "RedirectView": "redirect",
    "LogoutView": "logout",
}


class GenericView(View):
    @cached_property
    def _kind(self) -> str | None:
        return _KINDS.get(
            kind_among((last_name(one) for one in self.paths if one.startswith(_PACKAGES)), _KINDS) or ""
        )

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("put", "patch", "delete"):
            name = "post"
        return super().member(vm, name, this)

    def on_get(self, given: Arguments) -> Value:
        match self._kind:
            case None:
                return unknown()
            case "redirect":
                self.ask("get_redirect_url", Arguments(given.positional[1:], given.named))
                return answer(self.vm, 301 if flag_of(self.option("permanent")) else 302)
            case "logout":
                return self.on_post(given)
            case "list":
                self._list()
            case "detail" | "update" | "delete":
                self.vm.write(self.this, "object", self.ask("get_object"))
            case "form":
                self.ask("get_initial")
        keywords = given.named if self._kind == "page" else {}
        return self.tell("render_to_response", self.ask("get_context_data", Arguments(named=dict(keywords))))

    def on_post(self, given: Arguments) -> Value:
        vm = self.vm
        if self._kind == "redirect":
            return self.hand_over("get", given)
        if self._kind == "logout":
            return answer(vm, 302) if self._has_next_page() else self._either(answer(vm, 302), page(vm))
        if self._kind not in ("form", "update", "delete"):
            return unknown()
        if self._kind != "form":
            vm.write(self.this, "object", self.ask("get_object"))
        if self._kind == "delete" and not self.option("form_class"):
            is_by_form = self.request.method == "POST"
            return (
                self.hand_over("form_valid", Arguments([unknown()]))
                if is_by_form
                else self.on_form_valid(given)
            )
        form = self.ask("get_form")
        vm.call(vm.member(form, "is_valid"))
        self.orm.on_use("check", form)
        valid = self.exchange.run(lambda: self.hand_over("form_valid", Arguments([form])))
        invalid = self.hand_over("form_invalid", Arguments([form]))
        return self._either(valid, invalid) if valid else invalid

    def on_get_object(self, given: Arguments) -> Value:
        return self.row_among(given.get(0, "queryset") or self.ask("get_queryset"))

    def on_get_context_data(self, given: Arguments) -> Value:
        return Obj(is_map=True, is_open=True, slots=dict(given.named.items()))

    def on_render_to_response(self, given: Arguments) -> Value:
        return page(self.vm, given.named.get("status") or 200)

    def on_get_initial(self, given: Arguments) -> Value:
        return Obj(is_map=True)

    def on_get_form_class(self, given: Arguments) -> Value:
        if declared := self.option("authentication_form", "form_class"):
            return declared
        if name := next(filter(None, (_AUTH_FORMS.get(last_name(one)) for one in self.paths)), None):
            return Library(f"django.contrib.auth.forms.{name}")
        model, fields = self.model(), self.option("fields")
        options = Obj(slots={"model": model, "fields": fields}) if model and fields else None
        return self.exchange.session.model(Forms).for_model(options) if options else unknown()

    def on_get_form_kwargs(self, given: Arguments) -> Value:
        keywords = Obj(
            is_map=True, slots={"initial": self.ask("get_initial"), "prefix": self.ask("get_prefix")}
        )
        if self.request.method in ("POST", "PUT"):
            keywords.slots["data"] = self.vm.member(self.request, "POST")
        return keywords

    def on_get_prefix(self, given: Arguments) -> Value:
        return self.option("prefix") or NONE

    def on_get_form(self, given: Arguments) -> Value:
        cls = given.at(0, "form_class")
        cls = self.ask("get_form_class") if isinstance(cls, Const) else cls
        keywords = self.ask("get_form_kwargs")
        # An override that could not be followed is taken to keep the data.
        keywords = keywords if isinstance(keywords, Obj) else self.on_get_form_kwargs(given)
        named = {str(name): one for name, one in keywords.slots.items()} if isinstance(keywords, Obj) else {}
        if self._kind == "update" and not self.vm.allowance.shares_work:
            named.setdefault("instance", self.vm.member(self.this, "object"))
        return self.vm.call_with(cls, Arguments(named=named))

    def on_form_valid(self, given: Arguments) -> Value:
        if self._kind == "delete":
            self.orm.on_use("delete", self.vm.member(self.this, "object"))
        elif any(last_name(one).endswith(("CreateView", "UpdateView")) for one in self.paths):
            self.orm.on_use("save", given.at(0, "form"))
        if self.overrides("get_success_url"):
            self.ask("get_success_url")
        self.on_get_queryset(given)
        return answer(self.vm, 302)

    def on_form_invalid(self, given: Arguments) -> Value:
        return self.tell(
            "render_to_response", self.on_get_context_data(Arguments(named={"form": given.at(0)}))
        )

    def on_get_success_url(self, given: Arguments) -> Value:
        return Shaped(schemas.STRING)

    def on_get_paginate_by(self, given: Arguments) -> Value:
        return self.option("paginate_by") or NONE

    def on_handle_no_permission(self, given: Arguments) -> Value:
        """A user who is logged in is refused, and any other is sent to the login."""
        if flag_of(self.option("raise_exception")):
            raise self.vm.leave_with(DENIED)
        if not self.exchange.is_anonymous:
            self.vm.note_thrown(DENIED)
        return answer(self.vm, 302)

    def _list(self) -> None:
        vm, rows = self.vm, self.ask("get_queryset")
        vm.write(self.this, "object_list", rows)
        self.orm.on_use("list", rows)
        filters = self.exchange.session.model(Filters)
        if any(one.startswith("django_filters.") for one in self.paths):
            query = vm.member(self.request, "GET")
            if cls := self.option("filterset_class"):
                filters.apply(cls, query)
            elif fields := self.option("filterset_fields"):
                filters.apply_fields(self.model(), fields, query, self.at)
        name = text_of(self.option("page_kwarg")) or "page"
        if truth(vm, self.tell("get_paginate_by", rows)) != Truth(False, is_sure=True):
            vm.note_thrown(NOT_FOUND, self.at)
            if f"{{{name}}}" not in self.exchange.linked.template:
                self.exchange.declare(
                    "query", (name,), schemas.INTEGER, Evidence("framework", "django", self.at)
                )

    def _has_next_page(self) -> bool:
        return bool(self.option("next_page") or text_of(self.orm.project.get("LOGOUT_REDIRECT_URL")))

    @staticmethod
    def _either(first: Value, second: Value) -> Value:
        condition = circumstance(IF_VALID)
        return choose([((condition,), first), ((condition.opposite,), second)])

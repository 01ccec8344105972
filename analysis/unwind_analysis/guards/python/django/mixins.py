"""The base classes that guard a view, or that may."""

from unwind_analysis.detail.chains import flag_of, texts_of
from unwind_analysis.detail.credentials import may_check_access
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Bound, Library, Obj, Value
from unwind_analysis.exchanges.python.django.request import user_of
from unwind_analysis.frameworks.django import library_views
from unwind_analysis.guards.python.django.decorators import TO_LOGIN, put_to_test
from unwind_analysis.guards.python.django.verdicts import EXTRACTOR
from unwind_analysis.orms.python.django.declarations import attribute, last_name
from unwind_analysis.shapes.contract import Scheme

# Each with the roles that it demands. django-braces, django-guardian and django-rules use the same names.
_NEED_LOGIN = {
    **dict.fromkeys(("LoginRequiredMixin", "PasswordChangeView", "PasswordChangeDoneView"), ()),
    **dict.fromkeys(("OTPRequiredMixin", "PermissionRequiredMixin", "GroupRequiredMixin"), ()),
    "StaffuserRequiredMixin": ("staff",),
    "SuperuserRequiredMixin": ("superuser",),
}
_OPEN_PACKAGES = (
    "django.",
    "rest_framework.",
    "rest_framework_simplejwt.",
    "django_filters.",
    "django_tables2.",
    "extra_views.",
    "formtools.",
)


def is_guard(base: Value) -> bool:
    """A library's view that is not known may have guards of its own."""
    if not isinstance(base, Library):
        return True
    name = last_name(base.path)
    if name in _NEED_LOGIN or name == "UserPassesTestMixin":
        return True
    is_passive = library_views.methods_of(base) == () or "(" in base.path
    return not base.path.startswith(_OPEN_PACKAGES) and (
        not is_passive or may_check_access(name) or "Protected" in name
    )


def check_base(exchange: Exchange, base: Value, view: Obj) -> None:
    vm, name = exchange.vm, last_name(base.path) if isinstance(base, Library) else ""
    refusal = 403 if flag_of(attribute(vm, view, "raise_exception")) else TO_LOGIN
    own_test = attribute(vm, view, "has_permission" if name == "PermissionRequiredMixin" else "test_func")
    if name in ("UserPassesTestMixin", "PermissionRequiredMixin") and isinstance(own_test, Bound):
        # django-braces gives the test the user.
        is_django = isinstance(base, Library) and base.path.startswith("django.")
        put_to_test(
            exchange, vm.call(own_test) if is_django else vm.call(own_test, user_of(exchange)), refusal, 403
        )
    elif name in _NEED_LOGIN:
        scopes = texts_of(attribute(vm, view, "permission_required")) if "Permission" in name else []
        groups = texts_of(attribute(vm, view, "group_required")) if "Group" in name else []
        exchange.demand(
            EXTRACTOR, "required", scopes=scopes, roles=[*_NEED_LOGIN[name], *groups], refusal=refusal
        )
        if "Permission" in name:
            exchange.respond(Reply(403))
    elif "ProtectedResource" in name:
        scopes = texts_of(attribute(vm, view, "required_scopes"))
        exchange.demand(EXTRACTOR, "required", [Scheme("oauth2")], scopes=scopes, refusal=403)
    else:
        exchange.current.is_opaque = True

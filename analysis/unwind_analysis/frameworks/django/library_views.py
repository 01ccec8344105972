"""The methods that the view classes of Django and of its usual companions define."""

import re
from functools import lru_cache

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.evaluate.values import Library, Value
from unwind_analysis.routing.records import ANY

_READ = ("get",)
_POST = ("post",)
_FORM = ("get", "post", "put")
_DETAIL = ("retrieve", "update", "partial_update", "destroy")
_ARCHIVES = ("Year", "Month", "Week", "Day", "Today")
_REST_AUTH = {
    **dict.fromkeys(("LoginView", "SocialLoginView", "SocialConnectView", "RegisterView"), _POST),
    **{f"Password{step}View": _POST for step in ("Change", "Reset", "ResetConfirm")},
    "LogoutView": ("get", "post"),
    "UserDetailsView": ("get", "put", "patch"),
}

# By package and class name, since each class can be imported from several modules.
_METHODS: dict[str, dict[str, tuple[str, ...]]] = {
    "django": {
        "View": (),
        **dict.fromkeys(("TemplateView", "ListView", "DetailView", "BaseListView", "BaseDetailView"), _READ),
        **dict.fromkeys(("ArchiveIndexView", "DateDetailView", "JavaScriptCatalog", "JSONCatalog"), _READ),
        **{f"{period}ArchiveView": _READ for period in _ARCHIVES},
        **dict.fromkeys(("FormView", "CreateView", "UpdateView", "ProcessFormView"), _FORM),
        **dict.fromkeys(("BaseFormView", "BaseCreateView", "BaseUpdateView", "LoginView"), _FORM),
        **{f"Password{step}View": _FORM for step in ("Change", "Reset", "ResetConfirm")},
        **{f"Password{step}View": _READ for step in ("ChangeDone", "ResetDone", "ResetComplete")},
        **dict.fromkeys(("DeleteView", "BaseDeleteView"), ("get", "post", "delete")),
        "DeletionMixin": ("post", "delete"),
        "RedirectView": ("get", "post", "put", "patch", "delete"),
        "LogoutView": ("post",),
    },
    "rest_framework": {
        **dict.fromkeys(("APIView", "GenericAPIView", "ViewSet", "GenericViewSet"), ()),
        **dict.fromkeys(("APIRootView", "SchemaView"), _READ),
        "ObtainAuthToken": ("post",),
        "ListModelMixin": ("list",),
        "CreateModelMixin": ("create",),
        "RetrieveModelMixin": ("retrieve",),
        "UpdateModelMixin": ("update", "partial_update"),
        "DestroyModelMixin": ("destroy",),
        "ReadOnlyModelViewSet": ("list", "retrieve"),
        "ModelViewSet": ("list", "create", *_DETAIL),
        "ListAPIView": ("get", "list"),
        "CreateAPIView": ("post", "create"),
        "RetrieveAPIView": ("get", "retrieve"),
        "UpdateAPIView": ("put", "patch", "update", "partial_update"),
        "DestroyAPIView": ("delete", "destroy"),
        "ListCreateAPIView": ("get", "post", "list", "create"),
        "RetrieveUpdateAPIView": ("get", "put", "patch", "retrieve", "update", "partial_update"),
        "RetrieveDestroyAPIView": ("get", "delete", "retrieve", "destroy"),
        "RetrieveUpdateDestroyAPIView": ("get", "put", "patch", "delete", *_DETAIL),
    },
    "rest_framework_simplejwt": {
        "TokenViewBase": _POST,
        **{
            f"Token{kind}View": _POST
            for kind in ("ObtainPair", "Refresh", "Verify", "Blacklist", "ObtainSliding", "RefreshSliding")
        },
    },
    "rest_framework_jwt": {
        f"{step}JSONWebToken{suffix}": _POST
        for step in ("Obtain", "Refresh", "Verify")
        for suffix in ("", "View")
    },
    "oauth2_provider": {
        **dict.fromkeys(("TokenView", "RevokeTokenView"), _POST),
        **dict.fromkeys(("ProtectedResourceView", "ScopedProtectedResourceView"), ()),
        "AuthorizationView": _FORM,
        "IntrospectTokenView": ("get", "post"),
    },
    "djoser": dict.fromkeys(("TokenCreateView", "TokenDestroyView"), _POST),
    "knox": dict.fromkeys(("LoginView", "LogoutView", "LogoutAllView"), _POST),
    **dict.fromkeys(("dj_rest_auth", "rest_auth"), _REST_AUTH),
    "allauth": {
        **dict.fromkeys(("LoginView", "SignupView", "EmailView"), _FORM),
        **{f"Password{step}View": _FORM for step in ("Change", "Set", "Reset", "ResetFromKey")},
        **dict.fromkeys(("LogoutView", "ConfirmEmailView"), ("get", "post")),
    },
    **{name: {"RegistrationView": _FORM} for name in ("registration", "django_registration")},
    "extra_views": dict.fromkeys(
        (
            "FormSetView",
            "ModelFormSetView",
            "InlineFormSetView",
            "CreateWithInlinesView",
            "UpdateWithInlinesView",
        ),
        _FORM,
    ),
    "drf_spectacular": {
        f"Spectacular{kind}View": _READ for kind in ("API", "JSONAPI", "YAMLAPI", "Swagger", "Redoc")
    },
    "django_filters": dict.fromkeys(("FilterView", "BaseFilterView"), _READ),
    "django_tables2": {"SingleTableView": _READ},
    "formtools": {
        f"{named}{storage}WizardView": ("get", "post")
        for named in ("", "NamedUrl")
        for storage in ("", "Session", "Cookie")
    },
}
# These have classes of the same names and with the same methods.
_REST_FRAMEWORK_VARIANTS = ("adrf", "rest_framework_json_api", "rest_framework_mongoengine")
_NEVER_VIEWS = (
    "object",
    "abc.",
    "typing.",
    "django.forms.",
    *(f"rest_framework.{module}." for module in ("pagination", "permissions", "filters", "serializers")),
)
# By how their paths start, the views that libraries have made from classes, or make on request.
_READY_MADE = {
    "rest_framework.authtoken.views.obtain_auth_token": ("POST",),
    "rest_framework_jwt.views.": ("POST",),
    "rest_framework_simplejwt.views.": ("POST",),
    "rest_framework.schemas.get_schema_view()": ("GET",),
    "rest_framework_swagger.views.get_swagger_view()": ("GET",),
    "drf_yasg.views.get_schema_view().with": ("GET",),
}
_MANIFESTS = ("requirements", "base.txt", "pyproject.toml", "Pipfile", "setup.py")
_BEFORE_DJANGO_5 = re.compile(
    rb"""^\W*django["' =]*[>=\d., ]*?(?:(?:==|~=|[~^]|<=?) *[1-4]\.|< *5(?:\.0)*(?![.\d]))""",
    re.IGNORECASE | re.MULTILINE,
)


def methods_of(base: Value) -> tuple[str, ...] | None:
    """Return the request methods and viewset actions of a foreign base, or None if they are not known."""
    return _methods_at(base.path) if isinstance(base, Library) else None


@lru_cache(maxsize=1_024)
def _methods_at(path: str) -> tuple[str, ...] | None:
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    known = _METHODS.get(package, {}).get(name)
    if known is None and package in _REST_FRAMEWORK_VARIANTS:
        known = _METHODS["rest_framework"].get(name)
    is_passive = path.startswith(_NEVER_VIEWS) or (path.endswith("Mixin") and not path.endswith("ModelMixin"))
    return () if known is None and is_passive else known


def methods_of_function(view: Library) -> tuple[str, ...]:
    """Return none if they are not known: what a library's factory gives may well be a class view."""
    known = (methods for start, methods in _READY_MADE.items() if view.path.startswith(start))
    return next(known, () if "(" in view.path else (ANY,))


def logs_out_on_get(base: Value, sources: Sources) -> bool:
    """Django 5 took the `get` from its `LogoutView`."""
    is_logout = isinstance(base, Library) and base.path == "django.contrib.auth.views.LogoutView"
    return is_logout and any(
        _BEFORE_DJANGO_5.search(sources.data(path) or b"") for path in sources.named(*_MANIFESTS)
    )


def class_name(base: Library) -> str:
    return base.path.rpartition(".")[2]

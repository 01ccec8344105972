"""The methods that the view classes of Django and of its usual companions define."""

from unwind_analysis.evaluate.values import Library, Value

_READ = ("get",)
_FORM = ("get", "post", "put")
_DETAIL = ("retrieve", "update", "partial_update", "destroy")
_ARCHIVES = ("Year", "Month", "Week", "Day", "Today")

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
        f"Token{kind}": ("post",)
        for kind in ("ViewBase", "ObtainPairView", "RefreshView", "VerifyView", "BlacklistView")
    },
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
_NEVER_VIEWS = ("object", "abc.", "typing.")


def methods_of(base: Value) -> tuple[str, ...] | None:
    """Return the request methods and viewset actions of a foreign base, or None if they are not known."""
    if not isinstance(base, Library):
        return None
    package, name = base.path.partition(".")[0], class_name(base)
    known = _METHODS.get(package, {}).get(name)
    if known is None and package in _REST_FRAMEWORK_VARIANTS:
        known = _METHODS["rest_framework"].get(name)
    is_passive = base.path.startswith(_NEVER_VIEWS) or (
        base.path.endswith("Mixin") and not base.path.endswith("ModelMixin")
    )
    return () if known is None and is_passive else known


def class_name(base: Library) -> str:
    return base.path.rpartition(".")[2]

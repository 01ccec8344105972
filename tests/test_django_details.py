"""Django's entities, serializers and guards, against the real libraries; and what many views share."""

import json
import re
import subprocess
import sys

from tests.spec_text import spell_spec
from tests.support import ORACLES, load_cases, write_files
from unwind_analysis.catalog import Catalog
from unwind_analysis.exchanges.python.django import families
from unwind_analysis.project import Project

CASES = [one for one in load_cases("details") if one.title.startswith(("django", "rest-framework"))]
# The others need libraries that the tests do not install.
RUNNABLE = [one for one in CASES if not re.search("django_filters|dj_rest_auth", str(one.files))]
GUARDED = ("Decorators, mixins", "A login for", "Authentication, permissions")


def columns_of(entity):
    return {
        one["column"]: [
            one["nullable"],
            one["primary"],
            one["unique"],
            one["type"][4:-1] if "keyType" in one else None,
        ]
        for one in entity["fields"]
    }


def test_the_fixtures_agree_with_the_real_libraries(tmp_path):
    roots = [write_files(tmp_path / str(n), case.files) for n, case in enumerate(RUNNABLE)]
    specs = [Project(root).spec().to_data() for root in roots]
    endpoints = [
        spec["endpoints"] if any(title in case.title for title in GUARDED) else []
        for case, spec in zip(RUNNABLE, specs, strict=True)
    ]
    asked = [
        [str(root), [[one["method"].replace("ANY", "GET"), one["path"]] for one in own]]
        for root, own in zip(roots, endpoints, strict=True)
    ]
    command = [sys.executable, str(ORACLES / "django_details.py")]
    done = subprocess.run(command, input=json.dumps(asked), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    compared = 0
    for spec, own, real in zip(specs, endpoints, json.loads(done.stdout), strict=True):
        assert {one["table"]: columns_of(one) for one in spec["entities"] if "table" in one} == real["tables"]
        for name in real["serializers"].keys() & spec["schemas"].keys():
            schema, compared = spec["schemas"][name], compared + 1
            assert {key: key in schema.get("required", ()) for key in schema["properties"]} == real[
                "serializers"
            ][name]
        for endpoint, status in zip(own, real["statuses"], strict=True):
            assert (status in (302, 401, 403)) == (endpoint["auth"] == "required"), endpoint["id"]
            assert endpoint["auth"] != "required" or str(status) in endpoint["responses"], endpoint["id"]
    assert compared


FAMILY = {
    "settings.py": 'ROOT_URLCONF = "urls"',
    "urls.py": """
        from django import forms
        from django.http import HttpResponse
        from django.urls import path
        from django.views import View
        from rest_framework import permissions, routers, serializers, viewsets

        class Base(viewsets.ModelViewSet):
            permission_classes = [permissions.IsAuthenticatedOrReadOnly]
            def list(self, request):
                request.query_params.get("brief")
                return super().list(request)
        class Cat(serializers.Serializer):
            lives = serializers.IntegerField()
        class Dog(serializers.Serializer):
            tricks = serializers.CharField(required=False)
        class Cats(Base):
            serializer_class = Cat
        class Dogs(Base):
            serializer_class = Dog
            def get_queryset(self):
                return self.request.query_params.get("breed")
        class Wolves(Dogs):
            permission_classes = [permissions.IsAdminUser]

        class Edit(View):
            form = None
            def post(self, request):
                return HttpResponse(status=204 if self.form(data=request.POST).is_valid() else 422)
        class Name(forms.Form):
            name = forms.CharField()
        class Age(forms.Form):
            age = forms.IntegerField()
        class Rename(Edit):
            form = Name
        class Grow(Edit):
            form = Age

        router = routers.SimpleRouter()
        router.register("cats", Cats)
        router.register("dogs", Dogs)
        router.register("wolves", Wolves)
        urlpatterns = [*router.urls, path("rename", Rename.as_view()), path("grow", Grow.as_view())]
    """,
}


def test_views_that_share_an_evaluation_keep_their_own_details(root, monkeypatch):
    write_files(root, FAMILY)
    alone = spell_spec(Project(root).spec().to_data())
    monkeypatch.setattr(families, "LEAST_ROUTES_FOR_FAMILIES", 0)
    monkeypatch.setattr(families, "LEAST_FAMILY_ROUTES", 2)
    assert spell_spec(Project(root).spec().to_data()) == alone


MIXED = """
    from django.http import HttpResponse
    from django.urls import path
    from django.views import View

    class Root(View):
        def first(self, request): pass
    class Base(Root):
        def post(self, request):
            self.second(request)
            super().third(request)
            return HttpResponse(status=201 if isinstance(self, Marked) else 200)
        def second(self, request): pass
        def unused(self): pass
    class Idle:
        def first(self, request): request.GET.get("never")
    class Before:
        def second(self, request): request.GET.get("before")
    class After:
        def third(self, request): request.GET.get("after")
    class Marked: pass

    class Plain(Base): pass
    class WithIdle(Idle, Base): pass
    class WithUnused(Base):
        def unused(self): pass
    class WithBefore(Before, Base): pass
    class WithLate(Base, Before): pass
    class WithAfter(Base, After): pass
    class WithMark(Marked, Base): pass
    urlpatterns = [
        path(one.__name__, one.as_view())
        for one in (Plain, WithIdle, WithUnused, WithBefore, WithLate, WithAfter, WithMark)
    ]
"""


def test_only_a_mixin_that_the_handler_meets_costs_another_evaluation(root, monkeypatch):
    def inputs_and_statuses(order):
        project = Project(root)
        catalog = Catalog(project.analyse(), project.details)
        contracts = {one.path: catalog.contract(one) for one in order(catalog.analysis.routing.routes)}
        return {
            path: [*(one.name for one in contract.parameters), *(one.status for one in contract.responses)]
            for path, contract in contracts.items()
        }

    write_files(root, {"settings.py": 'ROOT_URLCONF = "urls"', "urls.py": MIXED})
    alone, evaluate, runs = inputs_and_statuses(list), families._evaluate, []
    assert [alone[f"/With{one}"] for one in ("Before", "After", "Mark")] == [
        ["before", "200"],
        ["after", "200"],
        ["201"],
    ]
    monkeypatch.setattr(families, "LEAST_ROUTES_FOR_FAMILIES", 0)
    monkeypatch.setattr(families, "LEAST_FAMILY_ROUTES", 2)
    monkeypatch.setattr(families, "_evaluate", lambda *given: runs.append(given) or evaluate(*given))
    assert inputs_and_statuses(list) == alone
    assert len(runs) == len(alone) - 2
    assert inputs_and_statuses(reversed) == alone


STARRED = {
    "settings.py": 'ROOT_URLCONF = "urls"',
    "shop/models/__init__.py": "from .kinds import *\nfrom .jobs import *",
    "shop/models/kinds.py": """
        from django.db import models
        class Kind(models.Model):
            name = models.TextField()
    """,
    "shop/models/jobs.py": """
        from shop.models import Kind
        def count(): return Kind.objects.count()
    """,
    "urls.py": """
        from django.http import HttpResponse
        from django.urls import path
        from shop.models import Kind, count
        def direct(request): return HttpResponse(Kind.objects.count())
        def indirect(request): return HttpResponse(count())
        urlpatterns = [path("direct", direct), path("indirect", indirect)]
    """,
}


def test_a_model_that_its_package_imports_back_is_found_in_either_order(root):
    write_files(root, STARRED)
    for order in (list, reversed):
        project = Project(root)
        catalog = Catalog(project.analyse(), project.details)
        [kind] = catalog.entities
        routes = order(catalog.analysis.routing.routes)
        assert {one.path for one in routes if kind.at in catalog.contract(one).touched} == {
            "/direct",
            "/indirect",
        }


REUSED = """
    from django.db import models
    from django.http import HttpResponse
    from django.urls import path
    from django.views import View

    class Cat(models.Model): pass
    class Dog(models.Model): pass
    class Notes(View):
        def get(self, request, model):
            return HttpResponse(model.objects.filter(name=request.GET.get("name")).count())
    urlpatterns = [path(one.__name__, Notes.as_view(), {"model": one}) for one in (Cat, Dog)]
"""


def test_a_view_that_is_routed_for_many_models_is_evaluated_once_and_uses_each(root, monkeypatch):
    write_files(root, {"settings.py": 'ROOT_URLCONF = "urls"', "urls.py": REUSED})
    evaluate, runs = families._evaluate, []
    monkeypatch.setattr(families, "LEAST_ROUTES_FOR_FAMILIES", 0)
    monkeypatch.setattr(families, "LEAST_FAMILY_ROUTES", 2)
    monkeypatch.setattr(families, "_evaluate", lambda *given: runs.append(given) or evaluate(*given))
    project = Project(root)
    catalog = Catalog(project.analyse(), project.details)
    for route in catalog.analysis.routing.routes:
        contract = catalog.contract(route)
        assert [one.name for one in contract.parameters] == ["name"]
        assert [f"/{one.name}" for one in catalog.entities if one.at in contract.touched] == [route.path]
    assert len(runs) == 1

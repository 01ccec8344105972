"""`duplicate-route` and `shadowed-route`."""

import pytest

from tests.support import analyse, express_app, findings, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

ENDS = "(req, res) => res.end()"


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        (f'app.get("/a/:id", {ENDS})', '"/a/:key"', "duplicate-route"),
        (f'app.get("/a/:id", {ENDS})', '"/a/me"', "shadowed-route"),
        (f'app.all("/a", {ENDS})', '"/a"', "shadowed-route"),
        (f'app.get("/*rest", {ENDS})', '"/a/:id/b"', "shadowed-route"),
        (f'app.get("/a/:id(\\\\d+)", {ENDS})', '"/a/7"', "shadowed-route"),
        ('app.get("/a/:id", (req, res, next) => next(new Error()))', '"/a/me"', "shadowed-route"),
        (f'app.get("/a/me", {ENDS})', '"/a/:id"', None),
        (f'app.post("/a/:id", {ENDS})', '"/a/me"', None),
        (f'app.get("/a/:id(\\\\d+)", {ENDS})', '"/a/me"', None),
        (f'app.get("/a/:id", {ENDS})', '"/a/*rest"', None),
        (f'if (process.env.X) app.get("/a", {ENDS})', '"/a"', None),
        ('app.get("/a/:id", (req, res, next) => next())', '"/a/me"', None),
        ('app.get("/a/:id", (req, res, next) => other(req, res, next))', '"/a/me"', None),
        (f'app.get("/a/:id", (req, res, next) => next("route"), {ENDS})', '"/a/me"', None),
        ('app.get("/a/:id", require("library")())', '"/a/me"', None),
    ],
)
def test_express_takes_the_first_route_that_does_not_pass_the_request_on(first, second, code, root):
    analysis = analyse(root, {"app.js": express_app(f"{first};", f"app.get({second}, {ENDS});")})
    assert findings(analysis) == ([(code, "app.js:4")] if code else [])


def test_the_order_is_that_of_the_mounts_and_the_message_names_the_winner(root):
    code = """
        from fastapi import APIRouter, FastAPI
        own, users, app = APIRouter(), APIRouter(), FastAPI()
        @own.get("/me")
        def me(): ...
        @users.get("/{name}")
        def user(name: int): ...
        app.include_router(users, prefix="/users")
        app.include_router(own, prefix="/users")
    """
    (warning,) = analyse(root, {"main.py": code}).diagnostics
    assert warning.message == "GET /users/me is never reached: GET /users/{name} at main.py:5 matches first."
    assert analyse(root, {"main.py": code.replace("{name}", "{name:int}")}).diagnostics == []


def test_calling_next_in_the_handler_clears_the_warning_without_a_boot(root):
    code = express_app('app.get("/:id", (req, res, next) => { res.end(); });', f'app.get("/me", {ENDS});')
    project = Project(write_files(root, {"app.js": code}))
    assert len(project.analyse().diagnostics) == 1
    project.workspace.set_buffer("app.js", Text.of(code.replace("res.end();", "next();")))
    assert (project.analyse().diagnostics, project.work["boots"]) == ([], 1)


def test_a_django_project_may_replace_a_route_of_the_auth_app(root):
    code = """
        from django.urls import include, path
        def login(request): ...
        def other(request): ...
        urlpatterns = [
            path("login/", login),
            path("", include("django.contrib.auth.urls")),
            path("login/", other),
        ]
    """
    analysis = analyse(root, {"settings.py": 'ROOT_URLCONF = "urls"', "urls.py": code})
    assert [code for code, _ in findings(analysis)] == ["duplicate-route"]


def test_options_may_be_repeated(root):
    lines = [f'app.options("/a", {ENDS});'] * 2
    assert findings(analyse(root, {"app.js": express_app(*lines)})) == []

"""Users, projects and their members."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response

from unwind_model.hub import NewProject, NewUser, ProjectChange
from unwind_server.hub import projects
from unwind_server.hub.accounts import users
from unwind_server.hub.errors import HubError
from unwind_server.hub.web.visits import TheForm, TheVisit, Visit, asked, go_to

router = APIRouter(prefix="/admin")


@router.get("")
def admin_page(visit: TheVisit) -> Response:
    return _page(visit)


@router.post("/users")
def create_user(visit: TheVisit, form: TheForm) -> Response:
    values = {key: form.get(key) for key in ("name", "display_name", "email")}
    return _change(visit, lambda: users.create_user(visit.hub, visit.caller, asked(NewUser, **values)))


@router.post("/users/{user}/delete")
def delete_user(visit: TheVisit, _: TheForm, user: str) -> Response:
    return _change(visit, lambda: users.delete_user(visit.hub, visit.caller, user))


@router.post("/projects")
def create_project(visit: TheVisit, form: TheForm) -> Response:
    values = {"name": form.get("name"), "allows_quotes": "quotes" in form}
    return _change(
        visit, lambda: projects.create_project(visit.hub, visit.caller, asked(NewProject, **values))
    )


@router.post("/projects/{project}/quotes")
def set_quotes(visit: TheVisit, form: TheForm, project: str) -> Response:
    change = ProjectChange(allows_quotes="quotes" in form)
    return _change(visit, lambda: projects.change_project(visit.hub, visit.caller, project, change))


@router.post("/projects/{project}/members")
def add_member(visit: TheVisit, form: TheForm, project: str) -> Response:
    return _change(visit, lambda: projects.add_member(visit.hub, visit.caller, project, form.get("user", "")))


@router.post("/projects/{project}/members/{user}/remove")
def remove_member(visit: TheVisit, _: TheForm, project: str, user: str) -> Response:
    return _change(visit, lambda: projects.remove_member(visit.hub, visit.caller, project, user))


def _change(visit: Visit, change: Callable[[], object]) -> Response:
    visit.caller.require("admin")
    try:
        change()
    except HubError as error:
        return _page(visit, error.status, refusal=str(error))
    return go_to("admin")


def _page(visit: Visit, status: int = 200, **values: Any) -> Response:
    hub, caller = visit.hub, visit.caller
    listed = users.list_users(hub, caller)
    kept = (users.FIRST_USER, caller.user.name)
    return visit.page(
        "admin", status, users=listed, kept=kept, projects=projects.list_projects(hub, caller), **values
    )

"""The routes of projects and their members."""

from typing import Annotated

from fastapi import APIRouter

from unwind_model.hub import NewProject, Project, ProjectChange, Projects
from unwind_server.hub import projects
from unwind_server.hub.api.asking import TheCaller, TheHub, body

router = APIRouter(prefix="/projects")


@router.get("")
def list_projects(hub: TheHub, caller: TheCaller) -> Projects:
    return Projects(projects=projects.list_projects(hub, caller))


@router.post("", status_code=201)
def create_project(
    hub: TheHub, caller: TheCaller, new: Annotated[NewProject, body(NewProject, "admin")]
) -> Project:
    return projects.create_project(hub, caller, new)


@router.get("/{project}")
def get_project(hub: TheHub, caller: TheCaller, project: str) -> Project:
    return projects.get_project(hub, caller, project)


@router.patch("/{project}")
def change_project(
    hub: TheHub,
    caller: TheCaller,
    project: str,
    change: Annotated[ProjectChange, body(ProjectChange, "admin")],
) -> Project:
    return projects.change_project(hub, caller, project, change)


@router.put("/{project}/members/{user}")
def add_member(hub: TheHub, caller: TheCaller, project: str, user: str) -> Project:
    return projects.add_member(hub, caller, project, user)


@router.delete("/{project}/members/{user}")
def remove_member(hub: TheHub, caller: TheCaller, project: str, user: str) -> Project:
    return projects.remove_member(hub, caller, project, user)

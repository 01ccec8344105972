"""Projects, and who their members are."""

from contextlib import suppress

from unwind_model.hub import NewProject, Project, ProjectChange
from unwind_server.hub.accounts.access import Caller, enter, visible_projects
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub


def list_projects(hub: Hub, caller: Caller) -> list[Project]:
    return [_project(hub, name) for name in visible_projects(hub, caller)]


def get_project(hub: Hub, caller: Caller, project: str) -> Project:
    enter(hub, caller, project, "read")
    return _project(hub, project)


def create_project(hub: Hub, caller: Caller, new: NewProject) -> Project:
    """Its first member is whoever creates it."""
    caller.require("admin")
    with hub.database.writing() as database:
        values = (new.name, new.allows_quotes)
        if not database.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", values).rowcount:
            raise HubError("exists", f"there is already a project {new.name}")
        database.execute("INSERT INTO members VALUES (?, ?)", (new.name, caller.user.name))
        hub.repository(new.name).create()
    return _project(hub, new.name)


def change_project(hub: Hub, caller: Caller, project: str, change: ProjectChange) -> Project:
    """What has been pushed already stays as it is."""
    enter(hub, caller, project, "admin")
    with hub.database.writing() as database:
        database.execute(
            "UPDATE projects SET allows_quotes = ? WHERE name = ?", (change.allows_quotes, project)
        )
    return _project(hub, project)


def add_member(hub: Hub, caller: Caller, project: str, user: str) -> Project:
    enter(hub, caller, project, "admin")
    with hub.database.writing() as database:
        if not database.execute("SELECT 1 FROM users WHERE name = ?", (user,)).fetchone():
            raise HubError("not-found", "there is no such user")
        database.execute("INSERT OR IGNORE INTO members VALUES (?, ?)", (project, user))
    return _project(hub, project)


def remove_member(hub: Hub, caller: Caller, project: str, user: str) -> Project:
    enter(hub, caller, project, "admin")
    with hub.database.writing() as database:
        if not database.execute(
            "DELETE FROM members WHERE project = ? AND user = ?", (project, user)
        ).rowcount:
            raise HubError("not-found", "there is no such member")
    return _project(hub, project)


def _project(hub: Hub, name: str) -> Project:
    (row,) = hub.database.rows("SELECT allows_quotes FROM projects WHERE name = ?", name)
    members = hub.database.rows("SELECT user FROM members WHERE project = ? ORDER BY user", name)
    revision = None
    # One lost repository must not take the list of projects with it.
    with suppress(HubError):
        revision = hub.repository(name).revision()
    return Project(
        name=name,
        allows_quotes=row["allows_quotes"],
        members=[one["user"] for one in members],
        revision=revision,
    )

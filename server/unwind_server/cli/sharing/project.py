"""`unwind project create`, `link`, `unlink`, `list` and `set`."""

import json
from pathlib import Path

from unwind_model.hub import NewProject, Project, ProjectChange, Projects
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.sharing.servers import connect
from unwind_server.cli.sharing.wording import columns
from unwind_server.sync import LINK_FILE
from unwind_server.sync.credentials import login_for
from unwind_server.sync.folder import Folder
from unwind_server.sync.link import Link, checked_name, read_link, write_link
from unwind_server.sync.remote import Remote


def create_project(
    name: str, root: Path, server: str | None, *, allows_quotes: bool, links: bool, force: bool
) -> None:
    folder, new = Folder(root), NewProject(name=checked_name(name, "project"), allows_quotes=allows_quotes)
    with connect(server, root, reads_link=not force) as remote:
        link = Link(remote.server, name)
        if links and not force:
            _refuse_other_link(folder, link)
        remote.ask(Project, "projects", "POST", new)
    print_lines([f"Created {link}."])
    if links:
        print_lines([f"Linked in {write_link(folder, link)}. `unwind push` shares this project's artifacts."])


def link_project(name: str, root: Path, server: str | None, *, force: bool) -> None:
    folder = Folder(root)
    with connect(server, root, reads_link=not force) as remote:
        link = Link(remote.server, checked_name(name, "project"))
        if not force:
            _refuse_other_link(folder, link)
        remote.ask(Project, f"projects/{name}")
    print_lines([f"Linked to {link} in {write_link(folder, link)}. `unwind pull` fetches its artifacts."])


def unlink_project(root: Path) -> None:
    file = Folder(root).file(LINK_FILE)
    if not file.exists():
        raise UsageError(f"{root.absolute()} is not linked to a project")
    file.unlink()
    print_lines([f"Removed {file}. The artifacts stay, here and on the server."])


def list_projects(server: str | None, *, as_json: bool) -> None:
    with connect(server) as remote:
        listed = remote.ask(Projects, "projects")
    if as_json:
        print_text(json.dumps(listed.model_dump(mode="json")["projects"], indent=2) + "\n")
    elif listed.projects:
        print_lines(columns(("PROJECT", "REVISION", "QUOTED CODE", "MEMBERS"), *map(_row, listed.projects)))
    else:
        print_lines([f"You are in no project on {remote.server}."])


def set_quotes(name: str | None, server: str | None, *, allows_quotes: bool) -> None:
    remote, name = project_of(name, server)
    with remote:
        changed = remote.ask(Project, f"projects/{name}", "PATCH", ProjectChange(allows_quotes=allows_quotes))
    print_lines([f"{name} {'allows' if changed.allows_quotes else 'forbids'} quoted code."])
    if changed.revision and not changed.allows_quotes:
        note("the next push takes the quotes out of the latest revision, but the server's history keeps them")


def project_of(name: str | None, server: str | None) -> tuple[Remote, str]:
    """Without a name, it is the project to which the current folder is linked, on that project's server."""
    if name is not None:
        return connect(server), checked_name(name, "project")
    link = read_link(Folder(Path()))
    if link is None or server is not None:
        raise UsageError("name the project with --project, or run this without --server in a linked folder")
    return Remote(login_for(link.server)), link.project


def _refuse_other_link(folder: Folder, link: Link) -> None:
    if (former := read_link(folder)) not in (None, link):
        raise UsageError(f"{folder.root.absolute()} is linked to {former}. Use --force to change that")


def _row(project: Project) -> tuple[str, ...]:
    quotes = "allowed" if project.allows_quotes else "forbidden"
    return project.name, (project.revision or "empty")[:8], quotes, ", ".join(project.members)

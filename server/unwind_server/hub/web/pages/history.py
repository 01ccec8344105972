"""A project's commits, and what each one changed."""

from typing import NamedTuple

from fastapi import APIRouter, Response

from unwind_server.hub.errors import HubError
from unwind_server.hub.files import files_of
from unwind_server.hub.history import history_of
from unwind_server.hub.web.diffs import Diff, diff_of
from unwind_server.hub.web.paging import Paging
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import PageNumber, TheVisit

_COMMITS_ON_A_PAGE = 30
_FILES_ON_A_PAGE = 10
_LINES_AMONG_OTHERS = 60
_LINES_ALONE = 3000

router = APIRouter(prefix="/projects/{project}/history")


class _File(NamedTuple):
    path: str
    change: str
    diff: Diff


@router.get("")
def history_page(visit: TheVisit, project: str, path: str = "", page: PageNumber = 1) -> Response:
    paging = Paging(page, _COMMITS_ON_A_PAGE)
    history = history_of(visit.hub, visit.caller, project, path=path, offset=paging.offset, limit=paging.size)
    return visit.page(
        "history",
        project=Reading(visit, project),
        path=path,
        commits=history.commits,
        paging=paging._replace(total=history.total),
    )


@router.get("/{revision}")
def commit_page(
    visit: TheVisit, project: str, revision: str, path: str = "", page: PageNumber = 1
) -> Response:
    """With a `path`, it shows that file alone, and more of it."""
    after = files_of(visit.hub, visit.caller, project, revision)
    commit, *earlier = history_of(visit.hub, visit.caller, project, until=revision, limit=2).commits
    before = (
        files_of(visit.hub, visit.caller, project, earlier[0].revision) if earlier else dict[str, bytes]()
    )
    if path and path not in commit.changes:
        raise HubError("not-found", "this commit did not change that file")
    paths = [path] if path else list(commit.changes)
    paging = Paging(page, _FILES_ON_A_PAGE, len(paths))
    most_lines = _LINES_ALONE if len(paths) == 1 else _LINES_AMONG_OTHERS
    files = [
        _File(
            one,
            "added" if one not in before else "changed" if one in after else "deleted",
            diff_of(before.get(one, b""), after.get(one, b""), most_lines),
        )
        for one in paging.of(paths)
    ]
    return visit.page(
        "commit", project=Reading(visit, project), commit=commit, files=files, path=path, paging=paging
    )

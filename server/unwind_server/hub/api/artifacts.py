"""The routes that read and push a project's files."""

from typing import Annotated

from fastapi import APIRouter, Response

from unwind_model.hub import History, Push, Pushed, Tree, blob_id
from unwind_server.hub import files, history, pushes
from unwind_server.hub.api.asking import Limit, Offset, TheCaller, TheHub, body

router = APIRouter(prefix="/projects/{project}")


@router.get("/tree")
def tree(hub: TheHub, caller: TheCaller, project: str, revision: str | None = None) -> Tree:
    return files.tree_of(hub, caller, project, revision)


@router.get("/files/{path:path}")
def read_file(
    hub: TheHub, caller: TheCaller, project: str, path: str, revision: str | None = None
) -> Response:
    content = files.read_file(hub, caller, project, path, revision)
    return Response(content, headers={"etag": f'"{blob_id(content)}"'}, media_type="application/octet-stream")


@router.post("/pushes", status_code=201)
def push(
    hub: TheHub,
    caller: TheCaller,
    project: str,
    asked: Annotated[Push, body(Push, "write", pushes.MAX_BODY_BYTES)],
) -> Pushed:
    return pushes.push(hub, caller, project, asked)


@router.get("/history")
def list_commits(
    hub: TheHub, caller: TheCaller, project: str, path: str = "", offset: Offset = 0, limit: Limit = 50
) -> History:
    return history.history_of(hub, caller, project, path=path, offset=offset, limit=limit)

"""The project's Markdown: tagged docs, briefs and reports."""

import posixpath

from fastapi import APIRouter, Response

from unwind_server.artifacts.decoding import text_of
from unwind_server.hub.errors import HubError
from unwind_server.hub.web.markdown import Targets, render_markdown
from unwind_server.hub.web.reading import Reading
from unwind_server.hub.web.visits import TheVisit

_LONGEST_RENDERED = 300_000
# Tagged docs come before briefs and reports.
_FIRST = ("layers/", "slices/")

router = APIRouter(prefix="/projects/{project}/docs")


@router.get("")
def docs_page(visit: TheVisit, project: str) -> Response:
    reading = Reading(visit, project)
    docs = reading.views.docs.value
    return visit.page(
        "docs",
        project=reading,
        folders=_folders(reading),
        items={one.path: one.items for one in docs.pages} if docs else {},
        coverage=reading.views.doc_coverage.value,
        problems=reading.problems(reading.views.doc_coverage),
    )


@router.get("/{path:path}")
def doc_page(visit: TheVisit, project: str, path: str) -> Response:
    reading = Reading(visit, project)

    def address_of(file: str) -> str | None:
        return reading.link("docs", file) if file.endswith(".md") and file in reading.views.files else None

    if not address_of(path):
        raise HubError("not-found", "the project has no such page")
    text = text_of(reading.views.files[path]) or ""
    return visit.page(
        "doc",
        project=reading,
        path=path,
        folders=_folders(reading),
        body=render_markdown(text[:_LONGEST_RENDERED], path, Targets(reading.address_of, address_of)),
        is_cut=len(text) > _LONGEST_RENDERED,
    )


def _folders(reading: Reading) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for path in sorted(reading.views.files, key=lambda one: not one.startswith(_FIRST)):
        if path.endswith(".md"):
            folders.setdefault(posixpath.dirname(path), []).append(path)
    return folders

"""The Spec, an OpenAPI document or the diagrams of a root, as the CLI prints them, from the buffers."""

import asyncio
from functools import partial
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_interface, compile_spec
from unwind_analysis.diagrams import Diagram, as_markdown, entity_diagrams, lifecycle_diagrams
from unwind_analysis.documenting import with_additions
from unwind_analysis.project import Project
from unwind_analysis.saved.finding import find_notes
from unwind_analysis.storing import Storer
from unwind_server.documents import openapi_data, to_text
from unwind_server.lsp import uris
from unwind_server.lsp.server import UnwindServer

DIAGRAMS = "unwind/diagrams"
EXPORT = "unwind/export"


def register(server: UnwindServer) -> None:
    @server.feature(EXPORT)
    async def export(params: Any) -> str | None:
        def write(project: Project, catalog: Catalog) -> str:
            if params.kind == "graph":
                return as_markdown(_draw(None, project, catalog))
            if params.kind == "spec":
                return spec_text(project, catalog)
            service, folder = getattr(params, "service", None), catalog.analysis.root.name
            return to_text(openapi_data(compile_interface(catalog, []), service, folder), is_json=False)

        root = server.roots.get(uris.to_path(params.root) or "")
        return await asyncio.wrap_future(server.engine.ask(root.path, write)) if root else None

    @server.feature(DIAGRAMS)
    async def diagrams(params: Any) -> list[dict[str, str]]:
        """Draw every root, or only the entity whose list item has this id."""
        wanted = getattr(params, "entity", None)
        drawn: list[Diagram] = []
        for path in sorted(server.roots):
            only = wanted and wanted.removeprefix(f"{path} entity ")
            own = await asyncio.wrap_future(server.engine.ask(path, partial(_draw, only)))
            drawn += own or []
        return [one._asdict() for one in dict.fromkeys(drawn)]


def spec_text(project: Project, catalog: Catalog) -> str:
    fresh, notes = compile_spec(catalog, project.files(catalog.analysis)), find_notes(catalog.analysis)
    return to_text(with_additions(catalog, fresh, notes.saved if notes else None).data, is_json=False)


def _draw(only: str | None, project: Project, catalog: Catalog) -> list[Diagram]:
    entities, _ = Storer(catalog).domain()
    shown = [one for one in entities if only in (None, one.id)]
    return [*entity_diagrams(shown, entities), *lifecycle_diagrams(shown)]

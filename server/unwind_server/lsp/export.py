"""The Spec or an OpenAPI document of a root, as the CLI prints it but with unsaved buffers counted."""

import asyncio
from typing import Any

from unwind_analysis.analysis import Analysis
from unwind_analysis.compile import compile_spec
from unwind_analysis.project import Project
from unwind_server.documents import openapi_data, to_text
from unwind_server.lsp import uris
from unwind_server.lsp.server import UnwindServer

EXPORT = "unwind/export"


def register(server: UnwindServer) -> None:
    @server.feature(EXPORT)
    async def export(params: Any) -> str | None:
        def write(project: Project, analysis: Analysis) -> str:
            if params.kind == "spec":
                return to_text(
                    compile_spec(analysis, project.files(analysis), project.details).to_data(), is_json=False
                )
            service = getattr(params, "service", None)
            return to_text(
                openapi_data(compile_spec(analysis, [], project.details), service, analysis.root.name),
                is_json=False,
            )

        root = server.roots.get(uris.to_path(params.root) or "")
        return await asyncio.wrap_future(server.engine.ask(root.path, write)) if root else None

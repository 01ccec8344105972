"""A Next.js route handler: one more export of the file that serves the path."""

import re

from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit
from unwind_play.inserters.node_routers import throwing_hole
from unwind_play.inserters.spots import Wanted
from unwind_play.inserters.stub import Stub


def insert(wanted: Wanted) -> list[Edit]:
    """A path that has no file yet gets no edits."""
    shape = templates.shape(wanted.path)
    for route in wanted.analysis.routing.routes:
        is_sibling = (route.service, route.framework) == (wanted.point.service, "nextjs")
        if is_sibling and route.method != ANY and templates.shape(route.template) == shape:
            text = wanted.analysis.texts[route.file]
            if wanted.method == "TRACE" or not re.search(rb"(?m)^export\b", text.data):
                return []
            stub = Stub(wanted.method, "", route.template, "", route.file, text)
            return [text.insert_lines(route.file, len(text.line_starts), ["", *_handler(stub)])]
    return []


def _handler(stub: Stub) -> list[str]:
    parameter = "request: Request" if stub.file.endswith(("ts", "tsx")) else "request"
    return [
        stub.id_comment("//"),
        f"export async function {stub.method}({parameter}) {{",
        *throwing_hole(stub, stub.camel_name),
        "}",
    ]

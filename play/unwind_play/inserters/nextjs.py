"""A Next.js route handler: one more export of the file that serves the path."""

import re

from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.text import Edit
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Wanted
from unwind_play.inserters.stub import Stub, quoted


def insert(wanted: Wanted) -> list[Edit]:
    """A path that has no file yet gets no edits, since an edit cannot create one."""
    for route in wanted.analysis.routing.routes:
        is_sibling = (route.service, route.framework) == (
            wanted.point.service,
            "nextjs",
        ) and route.method != ANY
        if is_sibling and templates.shape(route.template) == templates.shape(wanted.path):
            text = wanted.analysis.texts[route.file]
            if wanted.method == "TRACE" or not re.search(rb"(?m)^export\b", text.data):
                return []
            stub = Stub(wanted.method, "", route.template, "", route.file, text)
            return [text.insert_lines(route.file, len(text.line_starts), ["", *_handler(stub)])]
    return []


def _handler(stub: Stub) -> list[str]:
    first, *rest = stub.words
    name = first + "".join(word.capitalize() for word in rest)
    data = stub.text.data
    quote = "'" if data.count(b"'") > data.count(b'"') else '"'
    end = ";" if re.search(rb";[ \t]*[\r\n]", data) else ""
    parameter = "request: Request" if stub.file.endswith(("ts", "tsx")) else "request"
    return [
        stub.id_comment("//"),
        f"export async function {stub.method}({parameter}) {{",
        *stub.hole("//", name, f"throw new Error({quoted(f'{SENTINEL} {name}', quote)}){end}"),
        "}",
    ]

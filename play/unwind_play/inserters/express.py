"""An Express handler."""

import re

from unwind_analysis.text import Edit
from unwind_play.holes import SENTINEL
from unwind_play.inserters.spots import Wanted, insert_beside_routes
from unwind_play.inserters.stub import Stub, quoted


def insert(wanted: Wanted) -> list[Edit]:
    return insert_beside_routes(wanted, _handler)


def _handler(stub: Stub) -> list[str]:
    first, *rest = stub.words
    name = first + "".join(word.capitalize() for word in rest)
    data = stub.text.data
    quote = "'" if data.count(b"'") > data.count(b'"') else '"'
    end = ";" if re.search(rb";[ \t]*[\r\n]", data) else ""
    escaped = re.sub(r"[:*?+()\[\]!\\]", r"\\\g<0>", stub.own_path or "/")
    path = re.sub(r"\{([^{}]*)\}", r":\1", escaped)
    return [
        stub.id_comment("//"),
        f"{stub.receiver}.{stub.method.lower()}({quoted(path, quote)}, (req, res) => {{",
        *stub.hole("//", name, f"throw new Error({quoted(f'{SENTINEL} {name}', quote)}){end}"),
        f"}}){end}",
    ]

"""`unwind explain`: of a route, of a function, or of a diagnostic code."""

from difflib import get_close_matches
from functools import partial
from pathlib import Path

from unwind_model.codes import codes
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines, print_text


def print_explanation(request: str, folder: Path) -> None:
    if code := codes().get(request):
        print_text(code.text)
        return
    from unwind_analysis.explain import explain
    from unwind_analysis.operations.explaining import explain_functions, explain_handling
    from unwind_analysis.search import parse_request
    from unwind_server.cli.session import analyse

    catalog = analyse(folder).catalog
    if parsed := parse_request(request):
        print_lines(explain(catalog.analysis, parsed, partial(explain_handling, catalog)))
    elif functions := catalog.graph.find(request):
        print_lines(explain_functions(catalog, functions))
    else:
        similar = "".join(
            f" Or did you mean the code {one}?" for one in get_close_matches(request, codes(), 1)
        )
        raise UsageError(
            f"{request!r} is not a route, nor a function of the project. "
            f'Write a route as "POST /orders", as a path or as a URL.{similar}'
        )

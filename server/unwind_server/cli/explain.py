"""`unwind explain`: of a route, or of a diagnostic code."""

from difflib import get_close_matches
from pathlib import Path

from unwind_model.codes import codes
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_lines, print_text


def print_explanation(request: str, folder: Path) -> None:
    if code := codes().get(request):
        print_text(code.text)
        return
    from unwind_analysis.explain import explain
    from unwind_analysis.search import parse_request
    from unwind_server.cli.session import analyse

    parsed = parse_request(request)
    if parsed is None:
        similar = "".join(
            f" Or did you mean the code {one}?" for one in get_close_matches(request, codes(), 1)
        )
        raise UsageError(
            f'{request!r} is not a route. Write it as "POST /orders", as a path or as a URL.{similar}'
        )
    print_lines(explain(analyse(folder).analysis, parsed))

"""`unwind flow`: what a request or a function does."""

from pathlib import Path

from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.narration.choosing import ChoiceError, choose_start, flow_of
from unwind_analysis.narration.prose import flow_markdown
from unwind_analysis.narration.sequence import flow_diagram
from unwind_server.cli.errors import UsageError
from unwind_server.cli.export import service_names
from unwind_server.cli.output import print_text
from unwind_server.cli.session import analyse


def print_flow(name: str, folder: Path, flow_format: str, depth: int | None, service: str | None) -> None:
    session = analyse(folder)
    service_names(session, folder, service)
    try:
        start = choose_start(session.catalog, name, service)
    except ChoiceError as error:
        raise UsageError(str(error)) from error
    flow = flow_of(session.catalog, start, FLOW_DEPTH if depth is None else depth)
    if flow_format == "json":
        print_text(flow.model_dump_json(indent=2, by_alias=True, exclude_none=True) + "\n")
    else:
        print_text(flow_diagram(flow).source if flow_format == "mermaid" else flow_markdown(flow))

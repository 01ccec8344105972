"""The `unwind` command. Each command imports what it needs when it runs, as imports dominate short runs."""

import gc
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.errors import UsageError
from unwind_server.cli.evidence_commands import evidence, trace
from unwind_server.cli.play import play
from unwind_server.cli.streams import guard_streams
from unwind_server.stack import on_large_stack

app = typer.Typer(
    help="Recover a backend's endpoints, payloads and entities from its source, without running it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="The project's folder.", show_default=False)]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file, not to stdout.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE even if Unwind did not write all of it.")]


class DocumentFormat(StrEnum):
    YAML = "yaml"
    JSON = "json"


class GraphFormat(StrEnum):
    MARKDOWN = "markdown"
    MERMAID = "mermaid"


class FlowFormat(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    MERMAID = "mermaid"


class CallsFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MERMAID = "mermaid"


class GraphKind(StrEnum):
    ENTITIES = "entities"
    LIFECYCLES = "lifecycles"


class Grading(StrEnum):
    SAMPLE = "sample"
    ALL = "all"
    NONE = "none"


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class ReviewFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class ReviewKind(StrEnum):
    CONFLICT = "conflict"
    DIFFERENCE = "difference"
    WEAK = "weak"


class VerdictChoice(StrEnum):
    KEEP = "keep"
    DROP = "drop"
    FIX = "fix-in-rebuild"


def main() -> None:
    # The servers end when their client's stream does.
    if sys.argv[1:2] not in (["lsp"], ["mcp"]):
        guard_streams()
    if sys.argv[1:2] in (["scan"], ["spec"], ["check"], ["openapi"]):
        # Collecting during the imports would only cost time.
        gc.disable()
    try:
        on_large_stack(app)
    except (UsageError, OSError) as error:
        from unwind_server.cli.output import note

        if isinstance(error, OSError) and error.filename:
            note(f"{error.filename}: {error.strerror}")
        else:
            note(str(error))
        sys.exit(2)
    finally:
        # The interpreter would otherwise take every object apart before it exits.
        gc.freeze()


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"unwind {version('unwind-lsp')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def scan(
    folder: Folder = Path(),
    grade: Annotated[
        Grading | None,
        typer.Option(
            help="The endpoints that the readiness grade reads: a sample, or in a large project none."
        ),
    ] = None,
) -> None:
    """List the endpoints and the loose registrations, and grade each service's readiness for agents."""
    from unwind_server.cli.scan import print_scan

    print_scan(folder, grade)


@app.command()
def spec(
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON. The default is YAML.")] = False,
    output: Output = None,
    force: Force = False,
    operations: Annotated[
        bool, typer.Option("--operations", help="Trace operations in a large project too, as -o does.")
    ] = False,
) -> None:
    """Print the Spec. With -o, a FILE that is not named .yaml or .yml gets JSON."""
    from unwind_server.cli.spec import export_spec

    export_spec(folder, output, as_json=as_json, force=force, with_operations=operations)


@app.command()
def openapi(
    folder: Folder = Path(),
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service.")] = None,
    document_format: Annotated[
        DocumentFormat | None, typer.Option("--format", help="The default is YAML, or what FILE's name says.")
    ] = None,
    output: Output = None,
    output_folder: Annotated[
        Path | None,
        typer.Option("--output-dir", metavar="FOLDER", help="Write one file for each service here."),
    ] = None,
    force: Force = False,
    merge: Annotated[
        bool,
        typer.Option("--merge", help="Update FILE or the project's document, and keep what people wrote."),
    ] = False,
) -> None:
    """Print an OpenAPI 3.1 document of the endpoints."""
    from unwind_server.cli.export import export_each_service, export_openapi
    from unwind_server.cli.merge import merge_each_service, merge_openapi

    if output_folder is None:
        write_one = merge_openapi if merge else export_openapi
        write_one(folder, service, document_format, output, force=force)
    elif output is None:
        write_each = merge_each_service if merge else export_each_service
        write_each(folder, service, document_format or "yaml", output_folder, force=force)
    else:
        raise UsageError("give either --output or --output-dir, not both")


@app.command()
def graph(
    folder: Folder = Path(),
    kind: Annotated[GraphKind | None, typer.Option(help="Only this kind of diagram.")] = None,
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this entity or table, with its neighbours.")
    ] = None,
    component: Annotated[str | None, typer.Option(metavar="NAME", help="Only this component.")] = None,
    graph_format: Annotated[GraphFormat, typer.Option("--format")] = GraphFormat.MARKDOWN,
) -> None:
    """Draw the entities and their lifecycles with Mermaid."""
    from unwind_server.cli.graph import print_graph

    print_graph(folder, kind, entity, component, is_bare=graph_format is GraphFormat.MERMAID)


@app.command()
def flow(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help='"POST /orders", a path, a URL, or a function or method.')
    ],
    folder: Folder = Path(),
    flow_format: Annotated[FlowFormat, typer.Option("--format")] = FlowFormat.MARKDOWN,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=20, help="Follow calls this far down. The default is 5."),
    ] = None,
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Look only in this service.")] = None,
) -> None:
    """Say what a request or a function does, step by step."""
    from unwind_server.cli.flow import print_flow

    print_flow(name, folder, flow_format, depth, service)


@app.command()
def calls(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="A function, a class or a file. The default is everything."),
    ] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="The project's folder.")] = None,
    callers: Annotated[bool, typer.Option("--callers", help="List what calls NAME instead.")] = False,
    calls_format: Annotated[CallsFormat, typer.Option("--format")] = CallsFormat.TEXT,
) -> None:
    """List what functions call, read and write. The project needs no routes."""
    from unwind_server.cli.calls import print_calls

    print_calls(name, folder, calls_format, is_upward=callers)


@app.command()
def impact(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A function, a class, a file or an entity.")],
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the endpoints that a change to NAME touches."""
    from unwind_server.cli.calls import print_impact

    print_impact(name, folder, as_json=as_json)


@app.command()
def check(
    folder: Folder = Path(),
    document: Annotated[
        Path | None,
        typer.Option("--spec", metavar="FILE", help="Compare with this OpenAPI document or Spec only."),
    ] = None,
    check_format: Annotated[CheckFormat, typer.Option("--format")] = CheckFormat.TEXT,
    hints: Annotated[bool, typer.Option("--hints", help="List every hint, however many there are.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the documents follow the code, where that is safe.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Print what --fix would change, and write nothing.")
    ] = False,
    write_baseline: Annotated[
        bool, typer.Option("--write-baseline", help="Accept today's findings, so that only new ones fail.")
    ] = False,
    prune_baseline: Annotated[
        bool, typer.Option("--prune-baseline", help="Drop the baseline's entries that no longer occur.")
    ] = False,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Also report the baseline's entries that have no reason.")
    ] = False,
) -> None:
    """Report drift, loose routes and holes. Exits 1 on a warning."""
    from unwind_server.cli.check import Options, run_check

    chosen = Options(
        document=document,
        format=check_format,
        lists_all_hints=hints,
        fixes=fix,
        previews_fixes=diff,
        writes_baseline=write_baseline,
        prunes_baseline=prune_baseline,
        reports_inherited=no_baseline,
    )
    raise typer.Exit(run_check(folder, chosen))


@app.command()
def review(
    folder: Folder = Path(),
    review_format: Annotated[ReviewFormat, typer.Option("--format")] = ReviewFormat.TEXT,
    kind: Annotated[ReviewKind | None, typer.Option(help="List only this kind of item.")] = None,
    decided: Annotated[bool, typer.Option("--decided", help="List the confirmations and verdicts.")] = False,
    confirm: Annotated[list[str] | None, typer.Option(metavar="ID", help="Confirm this item.")] = None,
    verdict: Annotated[VerdictChoice | None, typer.Option(help="Give this verdict on each --node.")] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help='"POST /orders", Order, Order.total or an id.')
    ] = None,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(metavar="ID|NAME", help="Take back a confirmation or a node's verdict."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. A decision needs one.")] = None,
    origin: Annotated[str, typer.Option(metavar="WHO", help="Whose decision it is.")] = "expert",
) -> None:
    """List conflicts and weak facts, least confident first. Decisions go into docs/unwind/spec.json."""
    from unwind_server.cli.review import list_decided, list_items, store

    as_json = review_format is ReviewFormat.JSON
    if confirm or verdict or node or withdraw or reason is not None:
        store(folder, confirm or [], verdict and verdict.value, node or [], withdraw or [], reason, origin)
    elif decided:
        list_decided(folder, as_json=as_json)
    else:
        list_items(folder, kind, as_json=as_json)


@app.command()
def diff(
    revision: Annotated[str, typer.Argument(metavar="REV", help="A git commit, branch or tag.")],
    folder: Folder = Path(),
    diff_format: Annotated[DiffFormat, typer.Option("--format")] = DiffFormat.TEXT,
) -> None:
    """List the API's changes since a git revision. Exits 1 on a breaking one."""
    from unwind_server.cli.diff import run_diff

    raise typer.Exit(run_diff(revision, folder, diff_format))


@app.command()
def explain(
    request: Annotated[
        str, typer.Argument(metavar="ROUTE", help='"POST /orders", a path, a URL, a function or a code.')
    ],
    folder: Folder = Path(),
) -> None:
    """Say why a route exists or not, why a function is an operation or not, or what a code means."""
    from unwind_server.cli.explain import print_explanation

    print_explanation(request, folder)


@app.command()
def describe(
    folder: Folder = Path(),
    operation: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this operation, by its name or id.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also replace drafts that are current.")] = False,
    plan: Annotated[bool, typer.Option("--plan", help="List what would be sent, and send nothing.")] = False,
) -> None:
    """Send each operation's source to your model, and store the rule that it drafts in the saved Spec."""
    from unwind_server.cli.describe import describe_operations

    describe_operations(folder, operation or [], again=again, only_plans=plan)


@app.command()
def tools(
    folder: Folder = Path(),
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service.")] = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """Print the sure endpoints as MCP tool definitions, and the others with the reason."""
    from unwind_server.cli.tools import print_tools

    print_tools(folder, service, output, force=force)


@app.command()
def report(
    folder: Folder = Path(),
    output_folder: Annotated[
        Path | None,
        typer.Option("--output-dir", metavar="FOLDER", help="The default is docs/unwind/report in DIR."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Write even if nothing changed, and replace edited pages.")
    ] = False,
) -> None:
    """Write the architecture, call graph, dependencies, data flow and gaps as Markdown with Mermaid."""
    from unwind_server.cli.report import write_report

    write_report(folder, output_folder, force=force)


@app.command()
def mcp(folder: Folder = Path()) -> None:
    """Run the MCP server, which answers agents' questions over stdin and stdout."""
    from unwind_server.cli.session import require_folder
    from unwind_server.mcp import serve

    require_folder(folder)
    serve(folder)


app.add_typer(evidence, name="evidence")
app.add_typer(play, name="play")
app.command(context_settings={"allow_interspersed_args": False})(trace)


@app.command()
def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", help="Talk over stdin and stdout, the only way.")] = True,
    client_process: Annotated[int | None, typer.Option("--clientProcessId", hidden=True)] = None,
) -> None:
    """Run the language server."""
    from unwind_server.lsp import serve

    serve()

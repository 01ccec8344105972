"""The commands' options and help. Each imports its body when it runs, as imports dominate short runs."""

from typing import Annotated

import typer

from unwind_server.cli.commands import (
    evidence,
    exchanging,
    exports,
    gaps,
    parity,
    play,
    project,
    proving,
    questions,
    scenarios,
    servers,
    sharing,
    slices,
    tagged,
    upkeep,
)

app = typer.Typer(
    help="Recover a backend's endpoints, payloads and entities from its source, without running it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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


# The help lists them in this order.
app.command()(exports.scan)
app.command()(exports.spec)
app.command()(exports.openapi)
app.command()(exports.graph)
app.command()(questions.flow)
app.command()(questions.calls)
app.command()(questions.impact)
app.command()(upkeep.check)
app.command()(upkeep.review)
app.command()(gaps.gaps)
app.command()(upkeep.diff)
app.command()(questions.explain)
app.command()(upkeep.describe)
app.command()(exports.tools)
app.command()(exports.report)
app.command()(proving.prove)
app.command()(parity.observe)
app.command()(servers.mcp)
app.command(context_settings={"allow_interspersed_args": False})(evidence.trace)
app.command()(servers.lsp)
app.command()(servers.serve)
app.command()(sharing.login)
app.command()(sharing.logout)
app.command()(sharing.whoami)
app.command()(sharing.push)
app.command()(sharing.pull)
app.command()(sharing.status)
app.add_typer(project.group, name="project")
app.add_typer(tagged.group, name="docs")
app.add_typer(evidence.group, name="evidence")
scenarios.group.command("import")(exchanging.import_scenarios)
scenarios.group.command("export")(exchanging.export_scenarios)
app.add_typer(scenarios.group, name="scenarios")
app.add_typer(slices.group, name="slices")
app.add_typer(play.group, name="play")

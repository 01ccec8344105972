"""The options of `unwind play`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands import fill, kits, parity

group = typer.Typer(help="Rebuild a Spec in another stack.", no_args_is_help=True)
group.add_typer(kits.group, name="kit")

_Slices = Annotated[
    list[str] | None,
    typer.Option("--slice", metavar="ID", help="Only this slice, with what it needs. It can be repeated."),
]


@group.command()
def generate(
    spec: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The Spec, scanned or written by hand.")
    ] = None,
    kit: Annotated[
        str | None, typer.Option(metavar="NAME", help="A shipped kit, a folder, or URL@VERSION.")
    ] = None,
    target: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The new service's folder. In it, leave this out.")
    ] = None,
    scenarios: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Scenarios to write as tests, if not those beside the Spec."),
    ] = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="List the files, the map and the holes, and write nothing.")
    ] = False,
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service.")] = None,
    slices: _Slices = None,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of the kit's profiles, such as postgres.")
    ] = None,
    blueprint: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of the kit's blueprints.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files edited outside their holes, and keep copies.")
    ] = False,
    no_fill: Annotated[bool, typer.Option("--no-fill", help="Fill no open hole by convention.")] = False,
    repin: Annotated[
        bool,
        typer.Option("--repin", help="Allow another kit, version, service or slice than the pinned one."),
    ] = False,
    allow_refuted: Annotated[
        bool, typer.Option("--allow-refuted", help="Generate even if one of the Spec's contracts is refuted.")
    ] = False,
) -> None:
    """Write a service from a Spec, or update one and keep its filled holes. The target pins the options."""
    from unwind_play.targets.generating import Request
    from unwind_server.cli.play.generate import own_folder, run_generate

    run_generate(
        Request(
            target or own_folder(),
            spec,
            kit,
            service,
            profile,
            blueprint,
            only_plans=plan,
            force=force,
            fills=not no_fill,
            repins=repin,
            scenarios=scenarios,
            slices=tuple(slices or ()),
        ),
        allows_refuted=allow_refuted,
    )


group.command()(fill.fill)


@group.command()
def verify(
    target: Annotated[Path, typer.Option(metavar="DIR", help="The rebuilt service.")] = Path(),
    spec: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default, the Spec that the target was generated from."),
    ] = None,
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one service of the Spec that the target is.")
    ] = None,
    slices: _Slices = None,
    is_json: Annotated[bool, typer.Option("--json", help="Print every node's rating as JSON.")] = False,
) -> None:
    """Rescan a target, and rate each node missing, claimed, different or equivalent."""
    from unwind_server.cli.play.verify import run_verify

    raise typer.Exit(run_verify(spec, target, service, slices or [], is_json=is_json))


group.command()(parity.parity)


@group.command()
def eject(
    target: Annotated[Path, typer.Option(metavar="DIR", help="The generated service's folder.")] = Path(),
) -> None:
    """Stop generating: remove the holes' markers and the generator's state, and keep the ids."""
    from unwind_server.cli.play.generate import run_eject

    run_eject(target)

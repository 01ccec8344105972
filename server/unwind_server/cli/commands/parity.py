"""The options of `unwind observe` and `unwind play parity`."""

from pathlib import Path
from typing import Annotated

import typer

BaseUrl = Annotated[str, typer.Option(metavar="URL", help="Where the service listens. There is no default.")]
Sandbox = Annotated[
    bool,
    typer.Option("--sandbox", help="The service's data may be changed. Without this, only safe methods run."),
]
Database = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The service's SQLite file or postgresql:// URL, for `db` steps."),
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="How long one request may take.")]
Scenarios = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The scenarios. By default, those beside the Spec.")
]
Spec = Annotated[Path | None, typer.Option(metavar="FILE", help="The Spec, if it is not in its usual place.")]
Service = Annotated[
    str | None, typer.Option(metavar="NAME", help="The one service of the Spec that is meant.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Only scenarios with this in their id or in `covers`."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print every scenario's verdict as JSON.")]

SECONDS = 10.0


def observe(
    base_url: BaseUrl,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The legacy project's folder.", show_default=False)
    ] = None,
    sandbox: Sandbox = False,
    database: Database = None,
    timeout: Timeout = SECONDS,
    scenarios: Scenarios = None,
    spec: Spec = None,
    service: Service = None,
    only: Only = None,
    as_json: AsJson = False,
) -> None:
    """Run the scenarios against the legacy service, record goldens, and add what it answered to the Spec."""
    from unwind_play.parity.running import Access
    from unwind_server.cli.observe import Request, run_observe

    request = Request(folder, scenarios, spec, service, only or [], as_json)
    run_observe(request, Access(base_url, sandbox, database, timeout))


def parity(
    base_url: BaseUrl,
    scenarios: Scenarios = None,
    sandbox: Sandbox = False,
    database: Database = None,
    timeout: Timeout = SECONDS,
    target: Annotated[
        Path, typer.Option(metavar="DIR", help="The rebuilt service, whose Spec and kit are used.")
    ] = Path(),
    spec: Spec = None,
    service: Service = None,
    only: Only = None,
    no_mapping: Annotated[
        bool,
        typer.Option(
            "--no-mapping", help="Allow no intended difference, as for a copy of the legacy service."
        ),
    ] = False,
    require_all: Annotated[
        bool,
        typer.Option(
            "--require-all", help="Also exit 1 unless every MUST scenario ran and every MUST node is covered."
        ),
    ] = False,
    as_json: AsJson = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a JUnit report.")] = None,
) -> None:
    """Run the scenarios against a rebuild, and exit 1 if it differs from the legacy service."""
    from unwind_play.parity.running import Access
    from unwind_server.cli.play.parity import Request, run_parity

    request = Request(
        target, scenarios, spec, service, only or [], not no_mapping, require_all, as_json, junit
    )
    raise typer.Exit(run_parity(request, Access(base_url, sandbox, database, timeout)))

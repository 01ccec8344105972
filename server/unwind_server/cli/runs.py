"""What the commands that run scenarios share."""

import asyncio
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_play.parity.http_driver import DriverError, base_url_of
from unwind_play.parity.report import account_of
from unwind_play.parity.running import Access, Result, run_scripts
from unwind_play.parity.scripts import Script
from unwind_play.parity.verdicts import store_for_editors
from unwind_play.scenarios.files import ScenarioError, Suite
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines

_LABEL_WIDTH = len("not runnable  ")


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except (ScenarioError, DriverError) as error:
        raise UsageError(str(error)) from error


def check_access(access: Access) -> None:
    try:
        base_url_of(access.base_url)
    except ValueError as error:
        raise UsageError(f"--base-url {error}") from error
    if not 0 < access.seconds < math.inf:
        raise UsageError("--timeout should be a number of seconds above 0")


def require_scenarios(suite: Suite) -> None:
    if not suite.entries:
        raise UsageError(f"{suite.folder} has no scenarios; `unwind scenarios generate` derives some")


def run_all(
    scripts: Iterable[Script | Result],
    access: Access,
    take: Callable[[Result], None],
    *,
    goes_on: bool = False,
) -> list[Result]:
    results = []

    async def run() -> None:
        async for one in run_scripts(scripts, access, goes_on=goes_on):
            take(one)
            results.append(one)

    with refusing():
        asyncio.run(run())
    return results


def keep_verdicts(
    project: Path, results: list[Result], suite: Suite, access: Access, analysis: Analysis | None = None
) -> None:
    """They are only for editors, so a state folder that cannot be written fails no run."""
    try:
        store_for_editors(project, results, suite, str(base_url_of(access.base_url)).rstrip("/"), analysis)
    except ScenarioError as error:
        note(str(error))


def print_result(result: Result, label: str) -> None:
    heading = f"{label:{_LABEL_WIDTH}}{result.entry.scenario.id}  {result.entry.where}"
    print_lines([heading, *(f"    {one}" for one in account_of(result))])


def require_answers(results: list[Result], base_url: str) -> None:
    """A run that shows nothing must not look like a pass."""
    if errors := [one for one in results if one.verdict == "error"]:
        cause = errors[0].reason or next(account_of(errors[0]))
        raise UsageError(f"{len(errors)} of the scenarios could not be judged; the first: {cause}")
    if not any(one.script for one in results):
        raise UsageError(f"no scenario could run, so nothing was sent to {base_url}")

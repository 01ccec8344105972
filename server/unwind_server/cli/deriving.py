"""`unwind scenarios generate`: derive scenarios from the Spec."""

import os
from collections import Counter
from pathlib import Path

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.saved.reading import Saved, SavedError, read_saved_file
from unwind_model.scenarios import Settings
from unwind_model.wording import counted
from unwind_play.design.selecting import DesignError
from unwind_play.parity.setting import spec_beside
from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.identities import starter_settings
from unwind_play.scenarios.deriving.suite import Derived, derive
from unwind_play.scenarios.files import SCENARIO_FOLDER, SETTINGS_NAMES, read_suite
from unwind_play.scenarios.imported import with_settings
from unwind_play.scenarios.variables import ENVIRONMENT, names_in
from unwind_play.scenarios.writing import Change, slug_of, write_scenarios
from unwind_server.cli.errors import UsageError
from unwind_server.cli.observe import home_of
from unwind_server.cli.output import note, print_lines, write_file
from unwind_server.cli.runs import refusing
from unwind_server.cli.session import analyse

_GROUP = "generated"
_STARTER = "# Who calls in the scenarios. This is a first guess, and Unwind never replaces it.\n"


def run_generate(
    root: Path, spec: Path | None, service: str | None, scenarios: Path | None, only: list[str]
) -> None:
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    folder = scenarios or root / SCENARIO_FOLDER
    if scenarios is None and not is_inside(folder, root):
        raise UsageError(f"{folder} leads out of the project, so it is not written")
    with refusing():
        suite = read_suite(folder)
    saved = _saved(root, spec)
    try:
        api = Api(saved.spec, service)
    except DesignError as error:
        raise UsageError(f"{saved.path}: {error}") from error
    routes = _chosen(api, only)
    starter = {} if suite.settings.identities else starter_settings(api, routes).to_data()
    added = starter if starter.get("identities") else {}
    settings = suite.settings.replacing(**added)
    is_one_of_many = len({one.service for one in saved.spec.endpoints} - {None}) > 1
    group = slug_of(f"{_GROUP} {service}") if is_one_of_many else _GROUP
    derived = derive(api, routes, settings, f"{group.removeprefix(f'{_GROUP}-')}:" * is_one_of_many)
    with refusing():
        file, text, _ = with_settings(suite, added)
        changes = write_scenarios(suite, group, derived.scenarios, prunes=not only)
    _print_outcome(derived, changes, len(routes), folder / group)
    if text is not None:
        write_file(file, text if file.exists() else _STARTER + text, keeps_encoding=True)
        print_lines([f"Wrote {file}. Check how it signs in as {', '.join(settings.identities)}."])
    _advise(derived, settings, file)


def _saved(root: Path, spec: Path | None) -> Saved:
    """A saved Spec needs no scan."""
    file = spec or spec_beside(root / SCENARIO_FOLDER)
    try:
        is_written = file and (spec or file.stat().st_size)
        return read_saved_file(file) if file and is_written else home_of(analyse(root), None).saved
    except SavedError as error:
        raise UsageError(str(error)) from error


def _chosen(api: Api, only: list[str]) -> list[Route]:
    if not api.routes:
        raise UsageError("the Spec has no endpoint to derive a scenario for")
    if unused := [name for name in only if not any(name in one.title for one in api.routes)]:
        raise UsageError(f"no endpoint has {unused[0]!r} in its method and path")
    return [one for one in api.routes if not only or any(name in one.title for name in only)]


def _print_outcome(derived: Derived, changes: list[Change], endpoints: int, folder: Path) -> None:
    counts = ", ".join(
        f"{count} {action}" for action, count in Counter(one.action for one in changes).items()
    )
    made = f"{counted(len(derived.scenarios), 'scenario')} for {counted(endpoints, 'endpoint')}"
    print_lines([f"{made} in {folder}{f': {counts}' if counts else ''}."])
    print_lines(f"  kept, as it was edited: {one.file}" for one in changes if one.action == "kept")
    if derived.unserved:
        print_lines([f"No scenario that succeeds for {counted(len(derived.unserved), 'endpoint')}:"])
        print_lines(f"  {title}: {reason}" for title, reason in derived.unserved.items())
        print_lines([f"`values` in {SETTINGS_NAMES[0]} can give a field or a parameter its value."])


def _advise(derived: Derived, settings: Settings, file: Path) -> None:
    if lacking := [one for one in derived.identities if one not in settings.identities]:
        note(f"add to the identities of {file}: {', '.join(lacking)}")
    used = [settings.identities[one].to_data() for one in derived.identities if one in settings.identities]
    names = sorted({one.removeprefix(ENVIRONMENT) for one in names_in(used) if one.startswith(ENVIRONMENT)})
    if unset := [one for one in names if not os.environ.get(one)]:
        print_lines([f"Set {', '.join(unset)} before `unwind observe`, or edit {file}."])

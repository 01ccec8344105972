"""`unwind scenarios import`: make scenarios of a HAR file or an Arazzo document."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.evidence.traffic.exchanges import Exchange, TrafficError, dictionary
from unwind_analysis.evidence.traffic.reading import read_traffic
from unwind_analysis.evidence.traffic.reducing import Choice, own_traffic
from unwind_analysis.text import Text
from unwind_analysis.yaml_text import to_yaml
from unwind_model.scenarios import Http
from unwind_model.wording import counted
from unwind_play.design.selecting import served_or_same
from unwind_play.parity.scripts import NotRunnableError, script_of
from unwind_play.scenarios.arazzo.document import read_document
from unwind_play.scenarios.arazzo.importing import import_workflows, read_sources
from unwind_play.scenarios.files import ScenarioError, parse_scenarios, parse_settings, read_suite
from unwind_play.scenarios.har.importing import Options, import_messages
from unwind_play.scenarios.har.messages import message_of, path_below
from unwind_play.scenarios.imported import Imported, with_settings
from unwind_play.scenarios.writing import write_scenarios
from unwind_server.cli.errors import UsageError
from unwind_server.cli.evidence import SKIPPED
from unwind_server.cli.exchanging.project import Project
from unwind_server.cli.output import note, print_lines, write_file
from unwind_server.cli.runs import refusing

_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_DIGITS = 6


class Request(NamedTuple):
    file: Path
    name: str | None
    choice: Choice
    kept: list[str]
    scrubbed: list[str]
    openapi: Path | None


def run_import(project: Project, request: Request) -> None:
    if request.name is not None and (not _NAME.fullmatch(request.name) or request.name == "goldens"):
        raise UsageError("--name takes up to 40 small letters, digits and hyphens, and starts with a letter")
    with refusing():
        suite = project.suite
        name, imported = _read(project, request)
        # Nothing is written that could not be read again.
        where = f"what {request.file} gives"
        parse_settings(where, Text(to_yaml(imported.settings).encode()))
        parse_scenarios(where, Text(to_yaml([one.to_data() for one in imported.scenarios]).encode()))
        ids = Counter(one.id for one in imported.scenarios)
        if twice := [one for one, count in ids.items() if count > 1]:
            raise UsageError(f"{request.file} has two scenarios {twice[0]}")
        joined = with_settings(suite, imported.settings)
        changes = write_scenarios(suite, name, imported.scenarios, prunes=False)
        if joined.text is not None:
            write_file(joined.file, joined.text, keeps_encoding=True)
        written = read_suite(suite.folder)
    counts = ", ".join(
        f"{count} {action}" for action, count in Counter(one.action for one in changes).items()
    )
    folder = os.path.commonpath([one.file.parent for one in changes])
    print_lines([f"{counted(len(changes), 'scenario')} in {folder}: {counts}."])
    print_lines(f"  kept, as it is someone's own: {one.file}" for one in changes if one.action == "kept")
    print_lines([f"Added to {joined.file}."] * (joined.text is not None))
    print_lines(f"  kept, as {joined.file.name} has its own: {one}" for one in joined.kept)
    for entry in (one for one in written.entries if one.scenario.id in ids):
        try:
            script_of(entry, written.settings)
        except NotRunnableError as error:
            kept = dictionary((entry.scenario.given.model_extra or {}).get("arazzo")).get("obstacles")
            print_lines([f"  not runnable: {entry.scenario.id}"])
            print_lines(f"    {one}" for one in (kept if isinstance(kept, list) else [error]))
    print_lines(["Set these before `unwind observe`:"] * bool(imported.needs))
    print_lines(f"  {variable}: {purpose}" for variable, purpose in imported.needs.items())
    for one in imported.notes:
        note(one)


def _read(project: Project, request: Request) -> tuple[str, Imported]:
    file = request.file
    try:
        data = file.read_bytes()
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}") from error
    try:
        kind, exchanges = read_traffic(data)
        if kind != "har":
            raise UsageError(f"{file} has traces, which hold no bodies; `unwind evidence add` reads them")
    except TrafficError as error:
        if file.suffix.lower() in (".har", ".gz") or not data.strip():
            raise UsageError(f"{file} {error}") from error
        words = [one for one in re.findall(r"[a-z0-9]+", file.stem.lower()) if one != "arazzo"]
        name = request.name or "-".join(["arazzo", *words])
        return name, _from_arazzo(project, request, name)
    # Browsers name an export after its host, so the file's own name is not used.
    asked = "\n".join(f"{one.entry.get('startedDateTime')} {one.method} {one.status}" for one in exchanges)
    name = request.name or f"har-{hashlib.sha256(asked.encode(errors='replace')).hexdigest()[:_DIGITS]}"
    try:
        return name, _from_har(project, request, exchanges, name)
    except TrafficError as error:
        raise UsageError(f"{file} {error}") from error


def _from_arazzo(project: Project, request: Request, name: str) -> Imported:
    document = read_document(request.file)
    sources, notes = read_sources(document, request.file, request.openapi, project.openapi, project.scope)
    try:
        imported = import_workflows(document, sources, project.scope, name)
    except ScenarioError as error:
        raise UsageError(f"{request.file} {error}") from error
    return imported._replace(notes=notes + imported.notes)


def _from_har(project: Project, request: Request, exchanges: list[Exchange], name: str) -> Imported:
    scope, choice = project.scope, request.choice
    served, skipped = own_traffic(project.session.catalog, exchanges, choice)
    messages = []
    for _, exchange in served:
        path = path_below(exchange.paths[0], choice.prefix)
        if endpoint := scope.endpoint_of(Http.model_construct(method=exchange.method, path=path)):
            messages.append(message_of(exchange, endpoint, choice.prefix))
        else:
            skipped["unmatched"] = skipped.get("unmatched", 0) + 1
    left = ", ".join(f"{count} {SKIPPED[why]}" for why, count in skipped.items())
    if not messages:
        advice = f" ({left}); --host, --service or --strip-prefix may help" if left else ""
        raise TrafficError(f"has no request to an endpoint of {project.root}{advice}")
    spec = served_or_same(project.saved.spec)
    imported = import_messages(messages, spec, Options(name, request.kept, request.scrubbed))
    return imported._replace(notes=[f"left out requests: {left}"] * bool(left) + imported.notes)

"""`unwind scenarios export`: write the scenarios as Arazzo workflows."""

import json
import os
from pathlib import Path
from typing import Any

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.yaml_text import to_yaml
from unwind_model.wording import counted
from unwind_play.parity.setting import narrowed
from unwind_play.scenarios.arazzo.document import EXTENSION, read_data
from unwind_play.scenarios.arazzo.exporting import export_suite
from unwind_play.scenarios.arazzo.operations import operations_of
from unwind_play.scenarios.files import SUFFIXES
from unwind_server.cli.errors import UsageError
from unwind_server.cli.exchanging.project import Project
from unwind_server.cli.output import print_lines, write_files
from unwind_server.cli.runs import refusing, require_scenarios

_USUAL = "docs/unwind/arazzo.yaml"


def run_export(
    project: Project, output: Path | None, openapi: Path | None, only: list[str], *, force: bool
) -> None:
    file = output or project.root / _USUAL
    source = openapi or file.parent / f"{file.stem.removesuffix('.arazzo')}.openapi{file.suffix}"
    with refusing():
        require_scenarios(project.suite)
        suite = narrowed(project.suite, only)
        described = read_data(openapi) if openapi else project.openapi
    if output is None and not is_inside(file, project.root):
        raise UsageError(f"{file} leads out of the project, so it is not written")
    if file.suffix.lower() in SUFFIXES and is_inside(file, suite.folder):
        raise UsageError(f"{file} would be read as a scenario; write it outside {suite.folder}")
    if file.resolve() == source.resolve():
        raise UsageError(f"{file} is the OpenAPI document")
    for one in (file,) if openapi else (file, source):
        if os.path.lexists(one) and not force:
            raise UsageError(f"{one} exists; --force replaces it")
    url = Path(os.path.relpath(source, file.parent)).as_posix()
    operations = operations_of(described, project.scope.endpoint_of)
    document, lost, unwritten = export_suite(suite, operations, project.title, url)
    if not document["workflows"]:
        raise UsageError("no scenario can be a workflow; {}: {}".format(*next(iter(unwritten.items()))))
    write_files({file: _encoded(document, file)} | ({} if openapi else {source: _encoded(described, source)}))
    print_lines(
        [f"{counted(len(document['workflows']), 'workflow')} in {file}, for the operations of {source}."]
    )
    print_lines([f"Only under {EXTENSION}, which other tools do not read:"] * bool(lost or unwritten))
    print_lines(f"  {what}, in {counted(count, 'workflow')}" for what, count in sorted(lost.items()))
    print_lines(f"  all of {identity}: {reason}" for identity, reason in unwritten.items())


def _encoded(data: Any, file: Path) -> bytes:
    return (json.dumps(data, indent=2) + "\n" if file.suffix.lower() == ".json" else to_yaml(data)).encode()

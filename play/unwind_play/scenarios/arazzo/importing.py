"""Turn each workflow of an Arazzo document into a scenario."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from unwind_model.scenarios import Http, Scenario
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.arazzo.document import (
    EXTENSION,
    Document,
    Json,
    Workflow,
    checksum_of,
    read_data,
)
from unwind_play.scenarios.arazzo.inputs import Inputs
from unwind_play.scenarios.arazzo.operations import Operation, Sources, operations_of
from unwind_play.scenarios.arazzo.workflows import Translation
from unwind_play.scenarios.files import ScenarioError
from unwind_play.scenarios.imported import Imported
from unwind_play.scenarios.variables import BUILT_IN, ENVIRONMENT, names_in

# These keys of an exported scenario still hold when its workflow has been edited.
_LASTING = ("id", "covers", "priority", "source", "origin", "record", "scrub", "mapping")


def read_sources(
    document: Document, file: Path, openapi: Path | None, project: Json, scope: Scope
) -> tuple[Sources, list[str]]:
    """`openapi` stands in for a source that is no file here, and else the `project` does. Add notes."""
    given = operations_of(read_data(openapi), scope.endpoint_of) if openapi else []
    if openapi and not given:
        raise ScenarioError(f"{openapi} has no operations")
    read, notes = dict[str, list[Operation]](), []
    for source in (one for one in document.source_descriptions if one.type == "openapi"):
        try:
            if ":" in source.url or source.url.startswith(("//", "\\\\")):
                raise ScenarioError(f"{source.url} is not fetched")
            read[source.name] = operations_of(read_data(file.parent / unquote(source.url)), scope.endpoint_of)
        except ScenarioError as error:
            read[source.name] = given
            notes += [f"{error}, so the project's own operations stand in; --openapi names a copy"] * (
                not given
            )
    return Sources(read, operations_of(project, scope.endpoint_of)), notes


def import_workflows(document: Document, sources: Sources, scope: Scope, name: str) -> Imported:
    """It raises ScenarioError, whose message is what to say after the file's name."""
    made, notes = [], list[str]()
    for workflow in document.workflows:
        carried = workflow.carried
        if carried and carried.checksum == checksum_of(workflow):
            words = {"description": workflow.description} if workflow.description else {}
            made.append(carried.scenario | words)
            continue
        translation = Translation(document, sources, Inputs(document.components.inputs))
        translation.run(workflow.workflow_id, {})
        made.append(_scenario(workflow, translation, scope, name))
        notes += (f"{workflow.workflow_id}: {one}" for one in _remarks(workflow, translation))
    made += document.extras.scenarios
    used = sorted(set(names_in([made, document.extras.settings])))
    needs = {one.removeprefix(ENVIRONMENT): "an input" for one in used if one.startswith(ENVIRONMENT)}
    try:
        return Imported(list(map(Scenario.model_validate, made)), document.extras.settings, needs, notes)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise ScenarioError(
            f"has a scenario under {EXTENSION} with a fault at {place or 'its top'}"
        ) from error


def _scenario(workflow: Workflow, translation: Translation, scope: Scope, name: str) -> Json:
    order = ("name", "when", "then", "capture")
    steps = [{key: one[key] for key in order if key in one} for one in translation.steps]
    reached = (scope.endpoint_of(Http.model_validate(one["when"]["http"])) for one in steps if "when" in one)
    old = workflow.carried.scenario if workflow.carried else {}
    given: Json = {"values": translation.inputs.values} if translation.inputs.values else {}
    if isinstance(old.get("given"), dict) and "db" in old["given"]:
        given["db"] = old["given"]["db"]
    if translation.obstacles:
        whole = {key: one for key, one in workflow.to_data().items() if key != EXTENSION}
        given["arazzo"] = {"obstacles": list(dict.fromkeys(translation.obstacles)), "workflow": whole}
    data: dict[str, Any] = {
        "id": f"scenario:{name}:{workflow.workflow_id}",
        "description": "\n\n".join(one.strip() for one in (workflow.summary, workflow.description) if one),
        "covers": list(dict.fromkeys(one.id for one in reached if one)),
        "origin": f"Arazzo workflow {workflow.workflow_id}",
        "given": given,
        "record": not old,
        "steps": steps or [{"name": workflow.steps[0].step_id}],
    }
    return {key: one for key, one in data.items() if one} | {key: old[key] for key in _LASTING if key in old}


def _remarks(workflow: Workflow, translation: Translation) -> Iterator[str]:
    if workflow.carried:
        yield "it was edited since its export, so its steps are only what Arazzo says"
    dropped = translation.dropped | ({"its outputs"} if workflow.outputs else set())
    if dropped:
        yield f"left out {' and '.join(sorted(dropped))}"
    if wanted := [one for one in translation.inputs.wanted.values() if one not in BUILT_IN]:
        yield f"`values` in parity.yaml can give {', '.join(wanted)}"

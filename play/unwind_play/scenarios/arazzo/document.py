"""The objects of an Arazzo document, as far as reading needs them. Other keys are kept and not checked."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from unwind_analysis.drift.tree import TreeError, data_of, parse_tree
from unwind_analysis.text import Text
from unwind_analysis.workspace.reading import read_file
from unwind_model.scenarios import Written
from unwind_play.scenarios.files import ScenarioError, parse_file

EXTENSION = "x-unwind"
# In an input's schema, it names the variable that the input stands for.
VARIABLE = "x-unwind-variable"

Json = dict[str, Any]


class UntranslatableError(Exception):
    """The message names what the other format cannot say."""


class Part(Written, BaseModel):
    model_config = ConfigDict(extra="allow")


class Source(Part):
    name: str
    url: str
    type: Literal["openapi", "arazzo"] = "openapi"


class Criterion(Part):
    condition: str
    context: str | None = None
    type: str | Json = "simple"


class Reusable(Part):
    reference: str | None = None
    name: str = ""


class Parameter(Reusable):
    location: Literal["path", "query", "header", "cookie", "body"] | None = Field(default=None, alias="in")
    value: Any = None


class Action(Reusable):
    type: Literal["end", "goto", "retry"] | None = None
    step_id: str | None = None
    criteria: list[Criterion] = []


class Replacement(Part):
    target: str
    value: Any = None


class Body(Part):
    content_type: str | None = None
    payload: Any = None
    replacements: list[Replacement] = []


class Step(Part):
    step_id: str
    operation_id: str | None = None
    operation_path: str | None = None
    workflow_id: str | None = None
    parameters: list[Parameter] = []
    request_body: Body | None = None
    success_criteria: list[Criterion] = []
    on_success: list[Action] = []
    on_failure: list[Action] = []
    outputs: dict[str, str] = {}


class Carried(Part):
    """`checksum` is that of the workflow as it was exported."""

    checksum: str = ""
    scenario: Json


class Workflow(Part):
    workflow_id: str
    summary: str | None = None
    description: str | None = None
    inputs: Json = {}
    depends_on: list[str] = []
    steps: list[Step] = Field(min_length=1)
    success_actions: list[Action] = []
    failure_actions: list[Action] = []
    outputs: dict[str, str] = {}
    parameters: list[Parameter] = []
    carried: Carried | None = Field(default=None, alias="x-unwind")


class Components(Part):
    inputs: Json = {}
    parameters: dict[str, Parameter] = {}
    success_actions: dict[str, Action] = {}
    failure_actions: dict[str, Action] = {}


class Extras(Part):
    """`scenarios` are those that no workflow could be made of."""

    settings: Json = {}
    scenarios: list[Json] = []


class Document(Part):
    source_descriptions: list[Source]
    workflows: list[Workflow] = Field(min_length=1)
    components: Components = Components()
    extras: Extras = Field(default=Extras(), alias="x-unwind")


def read_document(file: Path) -> Document:
    """It raises ScenarioError."""
    version = read_data(file).get("arazzo")
    if version is None:
        raise ScenarioError(f"{file} is neither a HAR file (it has no `log`) nor Arazzo (it has no `arazzo`)")
    if not re.match(r"1\.0(\.|$)", str(version)):
        raise ScenarioError(f"{file} is Arazzo {version}, and this version of Unwind reads 1.0")
    document = parse_file(Document, str(file), _text(file))
    taken = [one.workflow_id for one in document.workflows]
    if twice := [one for one in taken if taken.count(one) > 1]:
        raise ScenarioError(f"{file} has two workflows {twice[0]}")
    return document


def read_data(file: Path) -> Json:
    """Read YAML or JSON. It raises ScenarioError."""
    text = _text(file)
    try:
        data = data_of(parse_tree(str(file), text).root)
    except TreeError as error:
        raise ScenarioError(f"{file}:{text.line_of(error.offset) + 1}: {error}") from error
    return data if isinstance(data, dict) else {}


def checksum_of(workflow: Workflow) -> str:
    """Layout, the order of keys and words for people do not count."""
    data = {key: one for key, one in workflow.to_data().items() if key not in (EXTENSION, "description")}
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def pointer_of(place: tuple[str | int, ...]) -> str:
    return "".join("/" + str(one).replace("~", "~0").replace("/", "~1") for one in place)


def keys_in(pointer: str) -> list[str]:
    return [one.replace("~1", "/").replace("~0", "~") for one in pointer.split("/")[1:]]


def _text(file: Path) -> Text:
    if not file.is_file():
        raise ScenarioError(f"{file} is not a file")
    # The size that is allowed is that of an API's description.
    text, problem = read_file(file, "openapi.yaml")
    if text is None:
        raise ScenarioError(f"{file} {problem}")
    return text

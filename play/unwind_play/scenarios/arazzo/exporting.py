"""Write scenarios as workflows that any Arazzo runner can take."""

import base64
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

from unwind_model.scenarios import Http, Settings
from unwind_play.parity.scripts import Call, NotRunnableError, script_of
from unwind_play.scenarios.arazzo.criteria import conditions_of, status_criteria
from unwind_play.scenarios.arazzo.document import (
    EXTENSION,
    VARIABLE,
    Json,
    UntranslatableError,
    Workflow,
    checksum_of,
    pointer_of,
)
from unwind_play.scenarios.arazzo.operations import Operation, operation_for
from unwind_play.scenarios.arazzo.requests import FORM, JSON, MULTIPART
from unwind_play.scenarios.files import Entry, Suite
from unwind_play.scenarios.places import place_of
from unwind_play.scenarios.variables import (
    DOLLAR,
    ENVIRONMENT,
    PLACEHOLDER,
    as_text,
    filled,
    names_in,
    whole_name,
)
from unwind_play.scenarios.writing import slug_of

_SOURCE = "api"
_BUILT_IN: dict[str, Json] = {
    "unique": {"type": "string", "description": "Ten letters, new for each run."},
    "uniqueNumber": {"type": "integer", "description": "Nine digits, new for each run."},
    "uniqueUuid": {"type": "string", "format": "uuid", "description": "New for each run."},
    "origin": {"type": "string", "description": "The service's base URL."},
}


class Exported(NamedTuple):
    """`lost` counts the workflows in which only Unwind sees a thing. `unwritten` has the reasons by id."""

    document: Json
    lost: Counter[str]
    unwritten: dict[str, str]


def export_suite(suite: Suite, operations: list[Operation], title: str, url: str) -> Exported:
    """`url` leads from the result to the document that has the operations."""
    workflows, lost, unwritten, rest = dict[str, Json](), Counter[str](), {}, []
    for entry in suite.entries:
        identity, writer = entry.scenario.id, _Writer(operations)
        name = slug_of(identity, is_unique=slug_of(identity) in workflows)
        try:
            workflows[name] = writer.workflow(name, entry, suite.settings)
            lost.update(writer.lost)
        except (NotRunnableError, UntranslatableError) as error:
            unwritten[identity] = str(error)
            rest.append(entry.scenario.to_data())
    extras = _present(settings=suite.settings.to_data(), scenarios=rest)
    document = {
        "arazzo": "1.0.1",
        "info": {"title": title, "version": "1.0.0"},
        "sourceDescriptions": [{"name": _SOURCE, "url": quote(url), "type": "openapi"}],
        "workflows": list(workflows.values()),
    }
    return Exported(document | ({EXTENSION: extras} if extras else {}), lost, unwritten)


@dataclass
class _Writer:
    operations: list[Operation]
    lost: set[str] = field(default_factory=set)
    _inputs: Json = field(default_factory=dict)
    _captured: dict[str, str] = field(default_factory=dict)

    def workflow(self, name: str, entry: Entry, settings: Settings) -> Json:
        script, scenario = script_of(entry, settings), entry.scenario
        if scenario.priority == "DONT":
            raise UntranslatableError("it is DONT")
        calls = [(one, one.request) for one in script.calls if one.request]
        if not calls:
            raise UntranslatableError("it sends no request")
        steps = [self._step(number, *one) for number, one in enumerate(calls, 1)]
        self.lost.update(["the database"] * script.needs_database, ["goldens"] * scenario.record)
        inputs = self._inputs and {
            "type": "object",
            "properties": self._inputs,
            "required": list(self._inputs),
        }
        made = _present(workflowId=name, description=scenario.description, inputs=inputs, steps=steps)
        checksum = checksum_of(Workflow.model_validate(made))
        return made | {EXTENSION: {"checksum": checksum, "scenario": scenario.to_data()}}

    def _step(self, number: int, call: Call, request: Http) -> Json:
        operation, in_path = operation_for(request, self.operations)
        name = f"{number}-{re.sub(r'[^A-Za-z0-9_]+', '-', operation.id or operation.method).strip('-')}"
        pointer = quote(pointer_of(("paths", operation.path, operation.method.lower())), safe="/~")
        written = dict(parse_qsl(request.path.partition("?")[2], keep_blank_values=True))
        headers = {key.lower(): one for key, one in request.headers.items()} | self._authorization(request)
        body = self._body(request, headers)
        places: dict[str, Any] = {"path": in_path, "query": written | request.query, "header": headers}
        conditions = [
            one for then in call.expected for one in conditions_of(then, self._expression, self.lost)
        ]
        step = _present(
            stepId=f"step{name}",
            description=call.title,
            operationId=operation.id,
            operationPath=not operation.id and f"{{$sourceDescriptions.{_SOURCE}.url}}#{pointer}",
            parameters=[
                {"name": key, "in": place, "value": self._value(one)}
                for place, own in places.items()
                for key, one in own.items()
            ],
            requestBody=body,
            successCriteria=[
                *(one for then in call.expected for one in status_criteria(then)),
                *({"condition": one} for one in dict.fromkeys(conditions)),
            ],
        )
        self.lost.update(["following redirects"] * request.follow)
        for variable, source in call.capture.items():
            self._captured.pop(variable, None)
            if expression := _output(source):
                step.setdefault("outputs", {})[_key(variable)] = expression
                self._captured[variable] = f"$steps.step{name}.outputs.{_key(variable)}"
        return step

    def _authorization(self, request: Http) -> Json:
        if request.basic is None:
            return {} if request.bearer is None else {"authorization": f"Bearer {request.bearer}"}
        pair = f"{request.basic.user}:{request.basic.password}"
        if any(names_in(pair)):
            raise UntranslatableError("Arazzo cannot encode variables for Basic authentication")
        return {"authorization": f"Basic {base64.b64encode(filled(pair, {}).encode()).decode()}"}

    def _body(self, request: Http, headers: Json) -> Json:
        kind, payload = JSON, request.body
        if request.files:
            self.lost.add("the names and types of files")
            kind, payload = (
                MULTIPART,
                (request.form or {}) | {key: one.text for key, one in request.files.items()},
            )
        elif request.form is not None or request.text is not None:
            kind, payload = (FORM, request.form) if request.text is None else ("text/plain", request.text)
        elif not request.has_json:
            return {}
        return {"contentType": as_text(headers.pop("content-type", kind)), "payload": self._value(payload)}

    def _value(self, data: Any) -> Any:
        if isinstance(data, dict):
            if any(names_in(list(data))):
                raise UntranslatableError("Arazzo has no variables in keys")
            return {filled(key, {}): self._value(one) for key, one in data.items()}
        if isinstance(data, list):
            return list(map(self._value, data))
        if name := whole_name(data):
            return self._expression(name)
        if not isinstance(data, str):
            return data
        return PLACEHOLDER.sub(
            lambda one: DOLLAR if one[1] == DOLLAR else f"{{{self._expression(one[1])}}}", data
        )

    def _expression(self, variable: str) -> str:
        if variable in self._captured:
            return self._captured[variable]
        secret = {"type": "string", "format": "password"} if variable.startswith(ENVIRONMENT) else None
        if not (schema := _BUILT_IN.get(variable, secret)):
            raise UntranslatableError(f"no runtime expression gives {variable}")
        name = _key(variable.removeprefix(ENVIRONMENT))
        self._inputs[name] = schema | {VARIABLE: variable}
        return f"$inputs.{name}"


def _output(source: str) -> str | None:
    if source.startswith(("header.", "cookie.", "field.", "location.")):
        return f"$response.{source}" if source.startswith("header.") else None
    place = () if source == "text" else place_of(source)
    if any(isinstance(one, int) and one < 0 for one in place):
        return None
    return f"$response.body#{pointer_of(place)}" if place else "$response.body"


def _key(variable: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", variable)


def _present(**parts: Any) -> Json:
    return {key: one for key, one in parts.items() if one}

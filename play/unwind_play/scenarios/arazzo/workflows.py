"""Write a workflow out as steps, together with the workflows that it calls or depends on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import ValidationError

from unwind_model import scenarios
from unwind_play.scenarios import names
from unwind_play.scenarios.arazzo.criteria import Expectations, place_after
from unwind_play.scenarios.arazzo.document import (
    Document,
    Json,
    Reusable,
    Step,
    UntranslatableError,
    Workflow,
)
from unwind_play.scenarios.arazzo.inputs import Giver, Inputs
from unwind_play.scenarios.arazzo.operations import Sources
from unwind_play.scenarios.arazzo.requests import request_of
from unwind_play.scenarios.places import Place, found_at, spelled
from unwind_play.scenarios.variables import as_text, escaped, reference, whole_name

_EXPRESSION = (
    r"\$(?:url|method|statusCode|(?:request|response|inputs|outputs|steps|workflows|components)\.[^{}]+)"
)
_EMBEDDED = re.compile(rf"\{{({_EXPRESSION})\}}")
_NAMED = re.compile(r"\$(?:(steps|workflows)\.([^.]+)\.)?(inputs|outputs)\.(.+)")
_MOST_STEPS = 500

Kind = TypeVar("Kind", bound=Reusable)


@dataclass
class _Frame:
    """One run of a workflow. `givers` are by the start of an expression, and then by name."""

    workflow: Workflow
    givers: dict[str, dict[str, Giver]] = field(default_factory=dict)


@dataclass
class Translation:
    """Each of `obstacles` keeps the scenario from running. `dropped` is what it runs without."""

    document: Document
    sources: Sources
    inputs: Inputs
    steps: list[Json] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    dropped: set[str] = field(default_factory=set)
    _done: dict[str, _Frame] = field(default_factory=dict)
    _runs: int = 0

    def run(self, name: str, given: dict[str, Giver], above: tuple[str, ...] = ()) -> dict[str, Giver]:
        """Return its outputs."""
        workflow = next((one for one in self.document.workflows if one.workflow_id == name), None)
        self._runs += 1
        if workflow is None:
            raise UntranslatableError(f"this document has no workflow {name}")
        if name in above or max(self._runs, len(self.steps)) > _MOST_STEPS:
            raise UntranslatableError(f"{name} calls itself, or takes more than {_MOST_STEPS} steps")
        frame = _Frame(workflow, {"inputs": self.inputs.of(workflow) | given})
        for other in workflow.depends_on:
            with self._noting("dependsOn"):
                _ = other in self._done or self.run(other, {}, (*above, name))
        for position, step in enumerate(workflow.steps):
            with self._noting(f"step {step.step_id}"):
                self._step(frame, step, (*above, name))
            with self._noting(f"step {step.step_id}"):
                if self._ends(workflow, step, workflow.steps[position + 1 : position + 2]):
                    break
        frame.givers["outputs"] = {key: self._giver(frame, one) for key, one in workflow.outputs.items()}
        self._done[name] = frame
        return frame.givers["outputs"]

    @contextmanager
    def _noting(self, where: str) -> Iterator[None]:
        try:
            yield
        except UntranslatableError as error:
            self.obstacles.append(f"{where}: {error}")
        except (ValueError, RecursionError) as error:
            is_unfit = isinstance(error, ValidationError)
            self.obstacles.append(f"{where}: {'a value does not fit its place' if is_unfit else error}")

    def _step(self, frame: _Frame, step: Step, above: tuple[str, ...]) -> None:
        listed = (*frame.workflow.parameters, *step.parameters)
        parameters = [self._reused(one, self.document.components.parameters) for one in listed]
        own = frame.givers[f"steps.{step.step_id}.outputs"] = {}
        if step.workflow_id:
            given = {one.name: self._giver(frame, one.value) for one in parameters}
            inner = _Frame(
                frame.workflow, frame.givers | {"outputs": self.run(step.workflow_id, given, above)}
            )
            own |= inner.givers["outputs"] | {
                key: self._giver(inner, one) for key, one in step.outputs.items()
            }
            criteria = step.success_criteria
        else:
            made: Json = {"name": step.step_id}
            self.steps.append(made)
            own |= {key: self._output(frame, made, key, one) for key, one in step.outputs.items()}
            operation, criteria = self.sources.operation(step), step.success_criteria
            http = request_of(operation, parameters, step.request_body, lambda one: self._read(frame, one))
            made["when"] = {"http": scenarios.Http.model_validate(http).to_data()}
        if not self.steps:
            return
        # The criteria of a call to a workflow are about its last answer.
        made, expectations = self.steps[-1], Expectations(lambda one: self._evaluate(frame, one, ()))
        for criterion in criteria:
            with self._noting(f"step {step.step_id}"):
                expectations.add(criterion)
        if any(made.get("then", {}).get(key, one) != one for key, one in expectations.then.items()):
            raise UntranslatableError("its criteria differ from those of the workflow's last step")
        made |= {"then": made.get("then", {}) | expectations.then} if expectations.then else {}
        for source in expectations.present:
            self._captured(made, "_".join(names.words_of(source)) or "body", source)

    def _ends(self, workflow: Workflow, step: Step, following: list[Step]) -> bool:
        """A scenario runs straight on, and stops at its first failure."""
        components = self.document.components
        for action in (*step.on_failure, *workflow.failure_actions):
            kind = self._reused(action, components.failure_actions).type
            if kind == "goto":
                raise UntranslatableError("it branches on failure")
            self.dropped.update(["retries"] * (kind == "retry"))
        actions = [
            self._reused(one, components.success_actions)
            for one in (*step.on_success, *workflow.success_actions)
        ]
        for action in actions:
            if action.type == "end" and (not action.criteria or not following):
                return not action.criteria and action is actions[0]
            if action.type != "goto" or action.step_id not in [one.step_id for one in following]:
                raise UntranslatableError("it branches on success")
            if not action.criteria:
                break
        return False

    def _reused(self, written: Kind, components: dict[str, Kind]) -> Kind:
        if written.reference is None:
            return written
        if (found := components.get(written.reference.split(".", 2)[-1])) is None:
            raise UntranslatableError(f"there is no {written.reference}")
        return found.replacing(**{key: one for key, one in written.to_data().items() if key == "value"})

    def _output(self, frame: _Frame, step: Json, name: str, written: str) -> Giver:
        def give(place: Place) -> Any:
            label = "_".join(map(str, (name, *place)))
            if written.startswith("$response.header.") and not place:
                return self._captured(step, label, written.removeprefix("$response.").lower())
            if written.startswith("$response.body"):
                whole = (*place_after(written.removeprefix("$response.body")), *place)
                return self._captured(step, label, spelled(whole))
            return self._giver(frame, written)(place)

        return give

    def _captured(self, step: Json, label: str, source: str) -> str:
        capture = step.setdefault("capture", {})
        name = next((name for name, one in capture.items() if one == source), None) or self.inputs.free(label)
        capture[name] = source
        return reference(name)

    def _giver(self, frame: _Frame, written: Any) -> Giver:
        def give(place: Place) -> Any:
            if isinstance(written, str) and re.fullmatch(_EXPRESSION, written):
                return self._evaluate(frame, written, place)
            for found in found_at(written, place):
                return self._read(frame, found)
            raise UntranslatableError(f"a value has no {spelled(place)}")

        return give

    def _read(self, frame: _Frame, data: Any) -> Any:
        if isinstance(data, dict):
            return {escaped(key): self._read(frame, one) for key, one in data.items()}
        if isinstance(data, list):
            return [self._read(frame, one) for one in data]
        if not isinstance(data, str):
            return data
        if re.fullmatch(_EXPRESSION, data.strip()):
            return self._evaluate(frame, data.strip(), ())
        parts = enumerate(_EMBEDDED.split(data))
        text = "".join(
            as_text(self._evaluate(frame, one, ())) if at % 2 else escaped(one) for at, one in parts
        )
        self.dropped.update(["the quotes around an expression"] * bool(whole_name(text)))
        return text

    def _evaluate(self, frame: _Frame, expression: str, place: Place) -> Any:
        if found := _NAMED.fullmatch(expression):
            kind, owner, side, rest = found.groups()
            holder = (
                self._done.get(owner)
                if kind == "workflows" and owner != frame.workflow.workflow_id
                else frame
            )
            givers = (
                holder.givers.get(f"steps.{owner}.{side}" if kind == "steps" else side, {}) if holder else {}
            )
            # A name may have dots of its own.
            for name in sorted(givers, key=len, reverse=True):
                if re.match(rf"{re.escape(name)}($|[#.\[])", rest):
                    return givers[name]((*place_after(rest.removeprefix(name)), *place))
            if side == "inputs" and not kind:
                name = re.split(r"[#.\[]", rest)[0]
                return self.inputs.giver(name, {})((*place_after(rest.removeprefix(name)), *place))
        raise UntranslatableError(f"nothing gives {expression}")

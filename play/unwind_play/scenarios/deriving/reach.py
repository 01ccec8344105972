"""What an endpoint's code does on the way to a successful answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from unwind_model.spec import Endpoint
from unwind_play.design.selecting import endpoints_of

Data = dict[str, Any]


@dataclass(frozen=True)
class Reach:
    """`steps` leave out the branches that a success need not take. `operations` are ids."""

    steps: list[Data]
    operations: list[str]

    def of_kind(self, *kinds: str) -> list[Data]:
        return [one for one in self.steps if one.get("kind") in kinds]

    def targets(self, action: str) -> list[str]:
        return [str(one.get("target")) for one in self.of_kind("write") if one.get("action") == action]


def reach_of(endpoint: Endpoint, operations: Mapping[str, Data]) -> Reach:
    """`operations` are by their own ids and by those of their functions."""
    reach, handling = Reach([], []), endpoint.handling

    def enter(operation: Data | None) -> None:
        if operation and operation["id"] not in reach.operations:
            reach.operations.append(operation["id"])
            follow(operation.get("steps"))

    def follow(steps: Any) -> None:
        for step in _taken(steps):
            reach.steps.append(step)
            if step.get("kind") == "call":
                enter(operations.get(str(step.get("target"))) if step.get("target") else None)

    follow(handling and handling.steps)
    if handling and handling.operation:
        enter(operations.get(handling.operation))
    for one in operations.values():
        # One that a person wrote has no code to be reached through.
        if not one.get("function") and not one.get("steps") and endpoint.id in endpoints_of(one):
            enter(one)
    return reach


def part_of(step: Data, key: str) -> Data:
    return part if isinstance(part := step.get(key), dict) else {}


def _taken(steps: Any) -> Iterator[Data]:
    for step in _listed(steps):
        yield step
        arms = [step.get("steps"), step.get("otherwise")]
        if step.get("kind") == "condition":
            endings = list(map(_ending, arms))
            for arm, own, other in zip(arms, endings, reversed(endings), strict=True):
                if own == "success" or (other == "refusal" and own is None):
                    yield from _taken(arm)
        elif step.get("kind") != "catch":
            yield from _taken(arms[0])


def _ending(steps: Any) -> str | None:
    for step in _listed(steps):
        if step.get("kind") in ("respond", "throw"):
            is_refusal = step["kind"] == "throw" or str(step.get("status")).startswith(("4", "5"))
            return "refusal" if is_refusal else "success"
        if step.get("kind") == "condition" and "success" in map(
            _ending, map(step.get, ("steps", "otherwise"))
        ):
            return "success"
    return None


def _listed(steps: Any) -> list[Data]:
    return [one for one in steps if isinstance(one, dict)] if isinstance(steps, list) else []

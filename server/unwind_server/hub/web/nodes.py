"""The parts of a node that are plain data in the Spec, where people may have written anything."""

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import Field, ValidationError

from unwind_analysis.narration.outline import Line, outline_of
from unwind_analysis.tagged.targets import Target
from unwind_model.flows import Flow
from unwind_model.spec import Node, Provenance, Test, Verdict

_RULE_KEYS = ("requires", "ensures", "invariants", "always", "eventually")


class About(Node):
    """What all kinds of node may say of themselves."""

    priority: str = "MUST"
    rationale: str | None = None
    verdict: Verdict | None = None
    reason: str | None = None
    doc: str | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    evidence: str | None = None
    provenance: list[Provenance] = Field(default=[])
    aliases: list[str] = Field(default=[])
    tested_by: list[Test] = Field(default=[])


class Rule(NamedTuple):
    kind: str
    clause: object
    status: object


def about(target: Target) -> About:
    """A key that has the wrong form is left out."""
    data, sound = _data(target), {}
    for key in About.model_fields.keys() & data.keys():
        with suppress(ValidationError):
            sound[key] = getattr(About.model_validate({key: data[key]}), key)
    return About(**sound)


def steps_of(target: Target) -> list[Line]:
    data = _data(target)
    steps = data["handling"].steps if target.kind == "endpoint" and data["handling"] else data.get("steps")
    try:
        flow = Flow.model_validate({"id": target.id, "title": target.title, "depth": 0, "steps": steps})
    except ValidationError:
        return []
    return outline_of(flow)


def rules_of(target: Target) -> list[Rule]:
    data = _data(target)
    holder = contract if isinstance(contract := data.get("contract"), dict) else data
    return [
        Rule(key, one.get("rule"), one.get("status")) if isinstance(one, dict) else Rule(key, one, None)
        for key in _RULE_KEYS
        if (listed := holder.get(key))
        for one in (listed if isinstance(listed, list) else [listed])
    ]


def _data(target: Target) -> dict[str, Any]:
    return dict(target.node)

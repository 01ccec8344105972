"""Write what was observed into a Spec. It is an addition, so a rescan keeps it and no drift is accepted."""

import json
import re
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import Any

from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.reading import Saved
from unwind_play.parity.observing import Sighting, path_from
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.variables import UNIQUE

OBSERVED = "observed"

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_FIELD = re.compile(r"[@$]?[^\W\d][\w-]{0,63}")


def with_sightings(saved: Saved, seen: list[Sighting], root: Path, *, is_whole_run: bool) -> Data:
    """A run of all scenarios replaces an endpoint's observation, and any other adds to it."""
    # Going through JSON unshares what YAML's aliases share, so that a change reaches one node only.
    data: Data = json.loads(json.dumps(saved.data))
    by_endpoint = defaultdict(list)
    for one in seen:
        by_endpoint[one.endpoint.id].append(one)
    for position, endpoint in enumerate(saved.spec.endpoints):
        if own := by_endpoint.get(endpoint.id):
            # An id that is not written is derived from the provenance, which is about to change.
            data["endpoints"][position].setdefault("id", endpoint.id)
            _observe(data["endpoints"][position], own, root, is_whole_run)
    return data


def _observe(node: Data, seen: list[Sighting], root: Path, is_whole_run: bool) -> None:
    before = node.get(OBSERVED)
    earlier = before if isinstance(before, dict) and not is_whole_run else {}
    ran = {one.result.entry.scenario.id for one in seen}
    statuses = sorted({one.reply.status for one in seen})
    responses = {
        str(status): _response([one for one in seen if one.reply.status == status]) for status in statuses
    }
    unmet = [
        one.unmet.model_dump(include={"scenario", "subject", "expected", "seen"}) for one in seen if one.unmet
    ]
    unmet += (one for one in earlier.get("contradictions", ()) if one.get("scenario") not in ran)
    observation = {
        "scenarios": sorted(ran | set(earlier.get("scenarios", ()))),
        "responses": dict(sorted((earlier.get("responses", {}) | responses).items())),
        **({"contradictions": unmet} if unmet else {}),
    }
    if observation != before:
        file = path_from(root, seen[0].result.entry.path)
        others = [one for one in node.get("provenance") or () if not _is_observed(one)]
        node["provenance"] = [*others, {"origin": OBSERVED, "file": file, "date": date.today().isoformat()}]
        node[OBSERVED] = observation


def _is_observed(source: Any) -> bool:
    return bool((source.get("origin") if isinstance(source, dict) else source) == OBSERVED)


def _response(seen: list[Sighting]) -> Data:
    def is_field(key: str) -> bool:
        is_data = any(one.turn.values[UNIQUE] in key or one.result.secrets.is_in_key(key) for one in seen)
        return bool(_FIELD.fullmatch(key)) and not is_data

    def schema_of(values: list[Any]) -> Data:
        types = sorted({_TYPES.get(type(one), "null") for one in values})
        schema: Data = {"type": types if types[1:] else types[0]} if types else {}
        objects = [one for one in values if isinstance(one, dict)]
        keys = list(dict.fromkeys(key for one in objects for key in one))
        if keys and all(map(is_field, keys)):
            schema["properties"] = {
                key: schema_of([one[key] for one in objects if key in one]) for key in keys
            }
            schema["required"] = [key for key in keys if all(key in one for one in objects)]
        elif keys:
            schema["additionalProperties"] = schema_of([part for one in objects for part in one.values()])
        if items := [item for one in values if isinstance(one, list) for item in one]:
            schema["items"] = schema_of(items)
        return schema

    return schema_of([one.reply.body for one in seen if one.reply.body is not NOTHING])

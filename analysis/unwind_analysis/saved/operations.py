"""Keep what people wrote of operations through a rescan: their own whole, and their keys on scanned ones."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from unwind_analysis.saved.completing import Data
from unwind_analysis.saved.pairing import Rounds
from unwind_model.flows import Operation

_NAMING = ("id", "name")


class Merged(NamedTuple):
    """`origins` has the operation that each saved one has become, by its position."""

    operations: list[Any]
    origins: dict[int, Any]
    aside: list[Data]
    moved: list[tuple[str, str]]
    set_aside: list[str]
    returned: list[str]


def scanned_operations(operations: Any) -> list[Data]:
    return [_split(one)[0] for one in operations or () if _is_scanned(one)]


def merge_operations(saved: list[Any], aside: list[Data], fresh: list[Data]) -> Merged:
    """One that a person wrote stays as it is, and takes the place of a scanned one with its id."""
    written = [one for one in saved if not _is_scanned(one)]
    taken = {one.get("id") for one in written if isinstance(one, dict) and isinstance(one.get("id"), str)}
    fresh = [one for one in fresh if one["id"] not in taken]
    origins = {position: one for position, one in enumerate(saved) if not _is_scanned(one)}
    result = Merged([*fresh, *written], origins, [], [], [], [])
    positions = [position for position in range(len(saved)) if position not in origins]
    scanned = [(saved[position], _split(saved[position])[1]) for position in positions]
    waiting = [
        (one, {k: v for k, v in one.items() if k not in _NAMING}) for one in aside if isinstance(one, dict)
    ]
    for holders, is_aside in ((scanned, False), (waiting, True)):
        paired = _paired([old for old, _ in holders], fresh)
        origins |= {} if is_aside else {positions[old]: fresh[new] for old, new in paired.items()}
        for position, (old, added) in enumerate(holders):
            left = _join(fresh[paired[position]], old, added, result) if position in paired else added
            if left.keys() - {"aliases"}:
                result.aside.append({key: old[key] for key in _NAMING if key in old} | left)
                result.set_aside.extend([str(old.get("id"))] * (not is_aside))
            elif is_aside:
                result.returned.append(str(old.get("id")))
    return result


def _paired(old: list[Data], fresh: list[Data]) -> dict[int, int]:
    """A function keeps its name when it moves, and a renamed one its endpoints or its steps."""
    rounds = Rounds(old, fresh)
    keys: list[Callable[[Data], Hashable]] = [
        lambda one: str(one.get("id")),
        lambda one: str(one.get("name")),
        lambda one: tuple(map(str, one.get("endpoints") or ())),
        lambda one: (
            (one.get("steps") and (str(one.get("id")).rpartition(":")[0], _outline(one["steps"]))) or None
        ),
    ]
    for key in keys:
        rounds.pair_by(key)
    return rounds.paired


def _outline(steps: Any) -> str:
    listed = [one for one in steps if isinstance(one, dict)] if isinstance(steps, list) else []
    return str([(one.get("kind"), one.get("name"), one.get("expression")) for one in listed])


def _join(node: Data, old: Data, added: Data, result: Merged) -> Data:
    """Return what has no place, since the node says otherwise by now."""
    left = {}
    for key, part in added.items():
        if key in ("provenance", "aliases") and isinstance(part, list):
            node[key] = [*node.get(key, ()), *(one for one in part if one not in node.get(key, ()))]
        elif node.setdefault(key, part) != part:
            left[key] = part
    if old.get("id") not in (None, node["id"]):
        result.moved.append((old["id"], node["id"]))
        node["aliases"] = [
            one for one in dict.fromkeys([*node.get("aliases", ()), old["id"]]) if one != node["id"]
        ]
    return left


def _is_scanned(operation: Any) -> bool:
    provenance = operation.get("provenance") if isinstance(operation, dict) else None
    return isinstance(provenance, list) and any(map(_is_of_a_scan, provenance))


def _is_of_a_scan(source: Any) -> bool:
    return isinstance(source, dict) and "extractor" in source and source.get("origin", "scanned") == "scanned"


def _split(operation: Data) -> tuple[Data, Data]:
    scanned = {key: part for key, part in operation.items() if key in Operation.model_fields}
    added = {key: part for key, part in operation.items() if key not in scanned}
    scanned["provenance"] = list(filter(_is_of_a_scan, operation["provenance"]))
    others = [one for one in operation["provenance"] if not _is_of_a_scan(one)]
    return scanned, added | ({"provenance": others} if others else {})

"""Where the docs disagree with each other, with the saved Spec or with the code, from a Spec alone."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from unwind_analysis.saved.completing import Data
from unwind_analysis.tagged.pages import Item
from unwind_analysis.tagged.reading import Docs
from unwind_analysis.tagged.standing import RECORD, conflict_of, is_from_docs, standing_of, without_docs
from unwind_analysis.tagged.targets import Target, targets_in
from unwind_model.spec import Claim, Conflict, Spec

_SAID = {"priority", "verdict", "conflicts", "resolution", RECORD}


class Side(NamedTuple):
    """`source` is "code", "docs" or "saved". `file` is from the project's root."""

    claim: str
    source: str
    file: str | None = None
    line: int | None = None


class DocConflict(NamedTuple):
    """`dropped` is always in the docs. Of two tags neither applies, and `kept` is merely the first."""

    id: str
    title: str
    subject: str
    kept: Side
    dropped: Side


def conflicts_of(spec: Spec, docs: Docs) -> list[DocConflict]:
    """Tags are weighed now. Blocks need the code, so their conflicts are those of the Spec's last scan."""
    targets = targets_in(spec)
    anchored: dict[str, list[Item]] = {}
    for item in docs.items:
        if target := targets.find(item.id):
            anchored.setdefault(target.id, []).append(item)
    files, found = {page.file for page in docs.pages}, []
    for target in targets.all:
        if target.kind == "field" and target.id not in anchored:
            continue
        data, items = _data(target), anchored.get(target.id, [])
        clashes = standing_of(items, without_docs(data), is_endpoint=target.kind == "endpoint").clashes
        for one in (*map(conflict_of, clashes), *_stored(data)):
            if (dropped := _side(one.dropped)).file in files:
                found.append(DocConflict(target.id, target.title, one.subject, _side(one.kept), dropped))
    return found


def _data(target: Target) -> Data:
    if isinstance(target.node, dict):
        return target.node
    data: Data = target.node.model_dump(include=_SAID, by_alias=True, exclude_none=True)
    return data


def _stored(data: Data) -> Iterator[Conflict]:
    listed = data.get("conflicts")
    for one in filter(is_from_docs, listed if isinstance(listed, list) else ()):
        with suppress(ValidationError):
            if one.get("subject") != "priority":
                yield Conflict.model_validate(one)


def _side(claim: Claim) -> Side:
    place = next(iter(claim.provenance), None)
    if place is None:
        return Side(claim.claim, "code")
    return Side(claim.claim, "code" if place.origin == "scanned" else place.origin, place.file, place.line)

"""Put what the docs say into a Spec's data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.saved.additions import in_order
from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.saved.reading import SET_ASIDE, Saved
from unwind_analysis.saved.rescanning import Rescan
from unwind_analysis.tagged.blocks import CONFIDENCE, Outcome
from unwind_analysis.tagged.finding import anchored_in
from unwind_analysis.tagged.pages import Item, Page
from unwind_analysis.tagged.standing import ORIGIN, RECORD, conflict_of, standing_of, without_docs
from unwind_analysis.tagged.targets import Target, Targets, field_target, operation_target
from unwind_analysis.tagged.weighing import weigh_blocks
from unwind_model import spec

_LISTS = ("endpoints", "entities", "operations")
_MODELS: dict[str, type[spec.Node]] = {
    "endpoint": spec.Endpoint,
    "entity": spec.Entity,
    "field": spec.EntityField,
}


def saved_without_docs(saved: Saved) -> Saved:
    """Each node keeps its position."""

    def cleared(data: Data) -> Data:
        lists = (key for key in _LISTS if isinstance(data.get(key), list))
        return data | {key: list(map(without_docs, data[key])) for key in lists}

    data = cleared(saved.data)
    if isinstance(data.get(SET_ASIDE), dict):
        data[SET_ASIDE] = cleared(data[SET_ASIDE])
    return saved if data == saved.data else replace(saved, data=data)


def state_docs(catalog: Catalog, result: Rescan) -> None:
    """Change `result.data`, which must have nothing from the docs yet."""
    anchored = anchored_in(catalog)
    if not anchored.docs.pages:
        return
    targets = Targets(_targets(result))
    items: dict[str, list[Item]] = {}
    for item in anchored.docs.items:
        if target := targets.find(item.id):
            items.setdefault(target.id, []).append(item)
    for page, block, (outcomes, borne_out), _ in weigh_blocks(anchored):
        for outcome in outcomes:
            _add(targets.find(outcome.owner or ""), "conflicts", _conflict(catalog, page, outcome))
        for name in borne_out:
            _add(targets.find(name), "witnesses", spec.Witness(kind="docs", file=page.file, line=block.line))
    for target in targets.all:
        if target.id in items:
            _state(target, items[target.id])


def _state(target: Target, items: list[Item]) -> None:
    node, is_endpoint = target.node, target.kind == "endpoint"
    item, tag, clashes = standing_of(items, node, is_endpoint=is_endpoint)
    for clash in clashes:
        _add(target, "conflicts", conflict_of(clash))
    if item is None:
        return
    said: Data = {"priority": tag.priority, "rationale": tag.rationale} if tag else {}
    said["docRef"] = item.doc_ref
    is_default = is_endpoint and node.get("priority") == "MUST"
    own = {"docRef": node.get("doc")} | node | ({"priority": None} if is_default else {})
    sets = [key for key in said if own.get(key) is None]
    node |= {key: said[key] for key in sets} | {RECORD: said | {"sets": sets}}
    _add(target, "provenance", spec.Provenance(origin=ORIGIN, file=item.span.path, line=(tag or item).line))
    if target.kind in _MODELS and "confidence" in node:
        in_order(node, _MODELS[target.kind])


def _add(target: Target | None, key: str, entry: spec.Node) -> None:
    data = entry.model_dump(mode="json", by_alias=True, exclude_none=True)
    listed = (target.node.get(key) or []) if target else None
    if target and isinstance(listed, list) and data not in listed:
        target.node[key] = [*listed, data]


def _conflict(catalog: Catalog, page: Page, outcome: Outcome) -> spec.Conflict:
    span, line = outcome.in_code, page.text.line_of(outcome.in_doc.start) + 1
    in_code = [spec.Provenance(file=span.path, line=catalog.analysis.line(span))] if span else []
    in_doc = [spec.Provenance(origin=ORIGIN, file=page.file, line=line)]
    return spec.Conflict(
        subject=outcome.subject,
        kept=spec.Claim(
            claim=outcome.actual or "not there", confidence=outcome.confidence, provenance=in_code
        ),
        dropped=spec.Claim(claim=outcome.promised or "not there", confidence=CONFIDENCE, provenance=in_doc),
    )


def _targets(result: Rescan) -> Iterator[Target]:
    """Each has its node's data, to change."""
    for node in _copied(result, result.data, "endpoints"):
        whole = complete_member("endpoints", node)
        yield Target(whole["id"], "endpoint", "", tuple(node.get("aliases") or ()), node)
    for node in _copied(result, result.data, "entities"):
        whole = complete_member("entities", node)
        yield (owner := Target(whole["id"], "entity", "", tuple(node.get("aliases") or ()), node))
        for field in _copied(result, node, "fields"):
            name = complete_member("fields", field)["name"]
            yield field_target(owner, name, field, filter(None, [field.get("column")]))
    yield from filter(None, map(operation_target, _copied(result, result.data, "operations")))


def _copied(result: Rescan, holder: Data, key: str) -> list[Data]:
    """What a person wrote is still the saved Spec's own data, which must not change."""
    if not holder.get(key):
        return []
    copies: list[Any] = [dict(one) if isinstance(one, dict) else one for one in holder[key]]
    moves = [
        (id(copy), result.origins.pop(id(one), None)) for one, copy in zip(holder[key], copies, strict=True)
    ]
    result.origins |= {identity: pointer for identity, pointer in moves if pointer}
    holder[key] = copies
    return [one for one in copies if isinstance(one, dict)]

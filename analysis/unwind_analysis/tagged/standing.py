"""What a node's tags come to, beside what people put into the saved Spec, and how that is taken out again.

A node records under `tag` which of its keys came from the docs. While they still have those values they are
the docs', and each scan sets them anew. Whatever else the saved Spec says is a person's, and wins.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.tagged.pages import Item, Tag
from unwind_model.spec import Claim, Conflict, Provenance

ORIGIN = "docs"
RECORD = "tag"


class Clash(NamedTuple):
    """The tag has no effect. With `other` it is for another tag's sake, and else for the saved Spec's."""

    tag: Tag
    claim: str
    other: Tag | None = None


class Standing(NamedTuple):
    """`tag` is the one that applies, and `item` the place to read on."""

    item: Item | None
    tag: Tag | None
    clashes: list[Clash]


def standing_of(items: Sequence[Item], own: Data, *, is_endpoint: bool) -> Standing:
    """`own` is the node's data, `without_docs`."""
    tags = list({one.span: one for item in items for one in item.tags if one.rationale}.values())
    home = next((one for one in items if one.tag), None) or next((o for o in items if o.is_documented), None)
    if not tags:
        return Standing(home, None, [])
    if others := [one for one in tags if one.priority != tags[0].priority]:
        return Standing(home, None, [Clash(one, tags[0].priority, tags[0]) for one in others])
    claim = _overruling(tags[0], complete_member("", own), is_endpoint=is_endpoint)
    return Standing(home, None, [Clash(tags[0], claim)]) if claim else Standing(home, tags[0], [])


def conflict_of(clash: Clash) -> Conflict:
    kept = [place_of(clash.other)] if clash.other else [Provenance(origin="saved")]
    return Conflict(
        subject="priority",
        kept=Claim(claim=clash.claim, provenance=kept),
        dropped=Claim(claim=clash.tag.priority, provenance=[place_of(clash.tag)]),
    )


def place_of(tag: Tag) -> Provenance:
    return Provenance(origin=ORIGIN, file=tag.span.path, line=tag.line)


def without_docs(node: Any) -> Any:
    """Return a node's data without what the docs put there. It is the same object if they put nothing."""
    if not isinstance(node, dict):
        return node
    rest = dict(node)
    if isinstance(record := node.get(RECORD), dict) and isinstance(record.get("sets"), list):
        del rest[RECORD]
        _unset(rest, record)
    for key in ("provenance", "conflicts", "witnesses"):
        if isinstance(listed := node.get(key), list) and any(map(is_from_docs, listed)):
            rest[key] = [one for one in listed if not is_from_docs(one)]
            if not rest[key] and not (key == "conflicts" and "resolution" in node):
                del rest[key]
    if isinstance(fields := node.get("fields"), list):
        rest["fields"] = list(map(without_docs, fields))
    return node if rest == node else rest


def is_from_docs(entry: Any) -> bool:
    """Say so of a place, of a witness or of a conflict."""
    if not isinstance(entry, dict):
        return False
    places = entry["dropped"].get("provenance") if isinstance(entry.get("dropped"), dict) else None
    own = ORIGIN in (entry.get("origin"), entry.get("kind")) and "file" in entry
    return own or (isinstance(places, list) and any(map(is_from_docs, places)))


def _unset(node: Data, record: Data) -> None:
    verdict = node.get("verdict")
    decision = verdict.get("decision") if isinstance(verdict, dict) else verdict
    for key in ("rationale", "docRef"):
        if key in record["sets"] and key in node and node[key] == record.get(key):
            del node[key]
    if "priority" not in record["sets"]:
        return
    if isinstance(verdict, dict) and verdict.get("formerPriority") == record.get("priority"):
        node["verdict"] = {key: part for key, part in verdict.items() if key != "formerPriority"}
    is_decided = decision == "drop" or _retags(verdict)
    if "priority" in node and node["priority"] == record.get("priority") and not is_decided:
        # A scan writes the priority of an endpoint, and of nothing else.
        if "resolution" in node:
            node["priority"] = "MUST"
        else:
            del node["priority"]


def _overruling(tag: Tag, own: Data, *, is_endpoint: bool) -> str | None:
    verdict, priority = own.get("verdict"), own.get("priority")
    decision = verdict.get("decision") if isinstance(verdict, dict) else None
    if decision and (decision == "drop") != (tag.priority == "DONT"):
        return f"the verdict {decision}"
    is_said = _retags(verdict) or (priority is not None and not (is_endpoint and priority == "MUST"))
    said = str(priority or "MUST")
    return said if is_said and said != tag.priority else None


def _retags(verdict: Any) -> bool:
    """An answer to a gap can name a priority, even the default."""
    return isinstance(verdict, dict) and bool(verdict.get("retags"))

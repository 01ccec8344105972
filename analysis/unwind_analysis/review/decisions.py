"""Confirmations and verdicts: list those in a saved Spec, and make its data with one more or one less.

Nothing that a scan wrote is changed, so a decision never accepts drift.
"""

import copy
import json
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.review.nodes import (
    Node,
    RefusalError,
    all_nodes,
    choose,
    endpoint_nodes,
    place_of,
    route_name,
)
from unwind_analysis.review.queue import Review
from unwind_analysis.saved.additions import DEFAULT_PRIORITY
from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.saved.notes import Notes
from unwind_analysis.saved.reading import SET_ASIDE, Pointer, Saved, value_at
from unwind_analysis.text import Span
from unwind_model.spec import Decision

CONFIRMED = "confirmed"
DEFAULT_ORIGIN = "expert"

_IDENTITY_KEYS = {"id", "service", "method", "path", "handler", "name", "table"}
_BEFORE_DECISIONS = ("id", "name", "method", "path", "table", "priority", "rationale", "verdict")


class Decided(NamedTuple):
    """`id` withdraws it. `decision` is a verdict's, or `confirmed`."""

    id: str
    decision: str
    title: str
    reason: str
    origin: str | None
    date: str | None
    span: Span | None


def decided(catalog: Catalog, saved: Saved) -> Iterator[Decided]:
    def described(name: str, decision: str, title: str, said: Data, span: Span | None) -> Decided:
        # No model has checked what an operation holds.
        listed = complete_member("", said).get("provenance")
        source = listed[-1] if isinstance(listed, list) and listed and isinstance(listed[-1], dict) else {}
        return Decided(
            name, decision, title, str(said.get("reason", "")), source.get("origin"), source.get("date"), span
        )

    owners = {}
    for node in all_nodes(catalog, saved):
        for pointer in node.pointers:
            owners[pointer] = node
            if isinstance(verdict := complete_member("", saved.at(pointer)).get("verdict"), dict):
                yield described(
                    node.id, str(verdict.get("decision")), node.title, verdict, place_of(node, catalog)
                )
    for pointer, one in Notes(saved, ()).confirmations():
        owner = owners.get(pointer[:-2])
        title = f"{owner.title} {one.subject}" if owner else one.subject
        yield described(
            one.id or one.digest, CONFIRMED, title, saved.at(pointer), owner and place_of(owner, catalog)
        )


class Decisions:
    """Each method changes `data` and says in a sentence what it did, or raises RefusalError."""

    def __init__(self, catalog: Catalog, saved: Saved, origin: str = DEFAULT_ORIGIN) -> None:
        # Going through JSON unshares what YAML's aliases share, so that a change reaches one node only.
        self.data: Data = json.loads(json.dumps(saved.data))
        self._catalog, self._saved = catalog, saved
        self._review = Review(catalog, saved)
        self._provenance = [{"origin": origin, "date": date.today().isoformat()}]

    def confirm(self, name: str, reason: str) -> str:
        said = self._said(reason)
        item = self._review.items.get(name := name.strip().lower())
        if item is None:
            is_known = any(one.id == name for _, one in Notes(self._saved, ()).confirmations())
            raise RefusalError(
                f"{name} is confirmed already" if is_known else f"there is no item {name!r} to review"
            )
        holder = self.data
        if item.owner:
            holder = self._home(choose(self._endpoints, route_name(item.owner)))
        # Schemas of one name are told apart by their digests.
        current = {one.digest for one in self._review.items.values() if one is not item and not one.owner}
        others = [
            one
            for one in holder.get("confirmations") or ()
            if one["subject"] != item.subject or (not item.owner and one["digest"] in current)
        ]
        confirmation = {"id": name, "subject": item.subject, "digest": item.digest, **said}
        put(holder, "confirmations", [*others, confirmation])
        return f"Confirmed {item.title}."

    def give_verdict(self, name: str, decision: Decision, reason: str) -> str:
        said, node = self._said(reason), choose(self._nodes, name)
        self._withdraw_verdict(node)
        holder, verdict = self._home(node), {"decision": decision, **said}
        priority = complete_member("", holder).get("priority", DEFAULT_PRIORITY)
        if decision == "drop" or priority == "DONT":
            verdict |= {"formerPriority": priority} if priority != DEFAULT_PRIORITY else {}
            put(holder, "priority", "DONT" if decision == "drop" else DEFAULT_PRIORITY)
        put(holder, "verdict", verdict)
        return (
            f"The verdict on {node.title} is {decision}{', so its priority is DONT' * (decision == 'drop')}."
        )

    def withdraw(self, name: str) -> str:
        pointers = [
            pointer
            for pointer, one in Notes(self._saved, ()).confirmations()
            if name.strip().lower() == (one.id or one.digest)
        ]
        for pointer in pointers:
            holder, gone = self._at(pointer[:-2]), self._saved.at(pointer)
            holder["confirmations"] = [one for one in holder.get("confirmations", ()) if one != gone]
            if not holder["confirmations"]:
                del holder["confirmations"]
        if pointers:
            return f"Withdrew the confirmation of {self._saved.at(pointers[0])['subject']}."
        try:
            node = choose(self._nodes, name)
        except RefusalError as error:
            raise RefusalError(f"no confirmation has the id {name!r}, and {error}") from error
        if not self._withdraw_verdict(node):
            raise RefusalError(f"{node.title} has no verdict")
        return f"Withdrew the verdict on {node.title}."

    def finished(self) -> Data:
        """Return the data, less the entries under `setAside` that no longer hold anything."""
        data = copy.copy(self.data)
        aside = dict(data.get(SET_ASIDE) or {})
        for key in aside.keys() & {"endpoints", "entities"}:
            aside[key] = _holding(aside[key])
        if aside := {key: part for key, part in aside.items() if part}:
            data[SET_ASIDE] = aside
        else:
            data.pop(SET_ASIDE, None)
        return data

    @cached_property
    def _nodes(self) -> list[Node]:
        return list(all_nodes(self._catalog, self._saved))

    @cached_property
    def _endpoints(self) -> list[Node]:
        return list(endpoint_nodes(self._catalog, self._saved))

    def _said(self, reason: str) -> Data:
        if not reason.strip():
            raise RefusalError("a decision needs a reason")
        words = reason.strip().encode(errors="replace").decode()
        return {"reason": words, "provenance": copy.deepcopy(self._provenance)}

    def _withdraw_verdict(self, node: Node) -> bool:
        holders = [one for one in map(self._at, node.pointers) if one.get("verdict")]
        for holder in holders:
            take_verdict_from(holder, node)
        return bool(holders)

    def _at(self, pointer: Pointer) -> Data:
        """A hand-written list may have a bare name, which has no room for more."""
        for depth, step in enumerate(pointer):
            around = value_at(self.data, pointer[:depth])
            if isinstance(around[step], str):
                around[step] = {"name": around[step]}
        found: Data = value_at(self.data, pointer)
        return found

    def _home(self, node: Node) -> Data:
        """What is said of a node that the saved Spec lacks is set aside, until a rescan brings the node."""
        if node.pointers:
            return self._at(node.pointers[0])
        self.data[SET_ASIDE] = aside = self.data.get(SET_ASIDE) or {}
        entry = _member(aside, node.list_key, node.identity)
        return _member(entry, "fields", {"name": node.field}) if node.field else entry


def take_verdict_from(holder: Data, node: Node) -> None:
    """Remove the verdict that `holder` has, and restore the priority that it replaced."""
    verdict = complete_member("", holder)["verdict"]
    del holder["verdict"]
    if former := isinstance(verdict, dict) and verdict.get("formerPriority"):
        holder["priority"] = former
    elif isinstance(verdict, dict) and verdict.get("decision") == "drop":
        # A scan writes a priority for endpoints only.
        if node.list_key == "endpoints" and "resolution" in holder:
            holder["priority"] = DEFAULT_PRIORITY
        else:
            holder.pop("priority", None)


def _member(holder: Data, key: str, identity: Data) -> Data:
    members = holder[key] = holder.get(key) or []
    found = next((one for one in members if identity.items() <= one.items()), None)
    if found is None:
        members.append(found := dict(identity))
    return found


def put(node: Data, key: str, value: Any) -> None:
    """A new key goes near the top of a node, where a reader sees it, and at the end of the Spec."""
    if key not in node and (leading := [name for name in node if name in _BEFORE_DECISIONS]):
        following = list(node)[list(node).index(leading[-1]) + 1 :]
        node[key] = value
        node.update({name: node.pop(name) for name in following})
    node[key] = value


def _holding(entries: list[Any] | None) -> list[Any]:
    kept = []
    for entry in entries or ():
        if isinstance(entry, dict) and "fields" in entry:
            entry = {**entry, "fields": _holding(entry["fields"])}
        if not isinstance(entry, dict) or any(k not in _IDENTITY_KEYS and v != [] for k, v in entry.items()):
            kept.append(entry)
    return kept

"""Change a Spec as a rescan would: a renamed node keeps its old id, and what people wrote is set aside."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.writing import mapping_at
from unwind_analysis.saved.additions import Form, Joiner, plain, split
from unwind_analysis.saved.checksum import checksum_of
from unwind_analysis.saved.reading import SET_ASIDE, Pointer
from unwind_analysis.saved.rescanning import identity_of, scanned_part, united
from unwind_analysis.saved_drift.sides import Sides, is_scanned
from unwind_model import spec
from unwind_model.spec import CHECKSUM_KEY


def rename(node: dict[str, Any], identity: str, changed: dict[str, Any]) -> None:
    node.update(changed)
    if node.get("id") not in (None, identity):
        aliases = [*(node.get("aliases") or ()), node["id"]]
        node.update(id=identity, aliases=[one for one in dict.fromkeys(aliases) if one != identity])


def retirement(
    sides: Sides, title: str, node: spec.Endpoint | spec.Entity | spec.EntityField, pointer: Pointer
) -> Fix:
    """Make the fix that removes a node. One that a person wrote is set aside whole."""

    def apply(drafts: Drafts) -> None:
        entry, holder = sides.draft(drafts, pointer), sides.draft(drafts, pointer[:-1])
        holder[:] = [one for one in holder if one is not entry]
        added = plain(split(entry, Form(type(node)))[1]) if is_scanned(node) else entry
        if isinstance(node, spec.Entity):
            _forget(sides.draft(drafts, ()), node.id)
        if not added or (is_scanned(node) and added.keys() == {"aliases"}):
            return
        if isinstance(node, spec.EntityField):
            added = {"fields": [{"name": node.name} | (added if isinstance(added, dict) else {})]}
        _set_aside(sides, drafts, pointer[:2], added if isinstance(added, dict) else {})

    return Fix(f"Remove {title} from {sides.saved.path}", apply)


def sparing(sides: Sides, fix: Fix, owners: Iterable[Pointer]) -> Fix:
    """Make a fix keep what people wrote in these endpoints or named schemas, or else set it aside."""
    forms = {owner: Form("schema" if owner[0] == "schemas" else spec.Endpoint) for owner in owners}

    def apply(drafts: Drafts) -> None:
        before = {
            owner: deepcopy(split(sides.draft(drafts, owner), form)[1]) for owner, form in forms.items()
        }
        fix.apply(drafts)
        for owner, added in before.items():
            if added and (lost := Joiner().join(sides.draft(drafts, owner), added, forms[owner])):
                _set_aside(sides, drafts, owner, plain(lost))

    return Fix(fix.title, apply)


def sealing(sides: Sides, fix: Fix) -> Fix:
    """Make a fix renew a checksum that holds, or the next scan would take its change for a person's."""

    def seal(drafts: Drafts) -> None:
        data = sides.saved.data
        if CHECKSUM_KEY in data and data[CHECKSUM_KEY] == checksum_of(scanned_part(data)):
            root = sides.draft(drafts, ())
            root[CHECKSUM_KEY] = checksum_of(scanned_part(root))

    def apply(drafts: Drafts) -> None:
        fix.apply(drafts)
        drafts.last_steps[sides.saved.path] = lambda: seal(drafts)

    return Fix(fix.title, apply)


def _set_aside(sides: Sides, drafts: Drafts, owner: Pointer, added: dict[str, Any]) -> None:
    aside, (key, name) = mapping_at(sides.draft(drafts, ()), SET_ASIDE), owner
    if isinstance(name, str):
        schemas = mapping_at(aside, "schemas")
        schemas[name] = united(schemas.get(name, {}), added)
    else:
        node = getattr(sides.saved.spec, str(key))[name]
        aside[str(key)] = [*(aside.get(str(key)) or ()), identity_of(node) | deepcopy(added)]


def _forget(root: dict[str, Any], entity: str) -> None:
    for user in (*(root.get("endpoints") or ()), *(root.get("components") or ())):
        if entity in (user.get("entities") or ()):
            user["entities"].remove(entity)

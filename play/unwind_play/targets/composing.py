"""Put a file together from its draft, the bodies of its holes, and the imports that people added."""

from collections.abc import Mapping

from unwind_analysis.text import Text
from unwind_play.imports import bindings_in, dialect_of, with_bindings, without_bindings
from unwind_play.imports.dialect import Binding
from unwind_play.targets.drafting import Draft, binding_fingerprint
from unwind_play.targets.keeping import Keeping
from unwind_play.targets.sheets import Body, Sheet
from unwind_play.targets.state import FileRecord


def bodies_for(draft: Draft, keeping: Keeping, *, fills: bool) -> dict[str, Body]:
    """Without `fills`, a convention fills only what it has filled before."""
    bodies = {}
    for identity, slot in draft.slots.items():
        fill = slot.fill if fills or identity in keeping.by_convention else None
        bodies[identity] = (
            keeping.chosen[identity].body if identity in keeping.chosen else fill or slot.placeholder
        )
    return bodies


def compose(
    draft: Draft,
    bodies: Mapping[str, Body],
    keeping: Keeping,
    old: Sheet | None,
    record: FileRecord | None,
    width: int | None,
) -> Text:
    path, text = draft.sheet.path, draft.sheet.with_bodies(bodies)
    if not draft.sheet.is_code:
        return text
    filled = (slot for identity, slot in draft.slots.items() if bodies[identity] is slot.fill)
    generated = draft.sheet.bindings.union(*(one.imports for one in filled))
    added = _added(draft, keeping, old, record) - generated if old else set()
    # An import that someone has pointed elsewhere stays as they made it.
    taken = {one.local for one in added if one.is_exclusive}
    replaced = {one for one in generated if old and one.local in taken and one not in old.bindings}
    wanted = (generated - replaced) | added
    bound = {one.local for one in wanted if one.is_exclusive}
    dialect = dialect_of(path, Text(b""))
    for piece in (keeping.chosen[one] for one in draft.slots if one in keeping.chosen):
        used = (dialect.moved(one, piece.work.file) for one in bindings_in(path, piece.work.imports))
        wanted |= {one for one in used if one.local not in bound}
        bound |= {one.local for one in wanted if one.is_exclusive}
    return with_bindings(path, without_bindings(path, text, replaced, width), wanted, width)


def _added(draft: Draft, keeping: Keeping, old: Sheet, record: FileRecord | None) -> set[Binding]:
    """Return the imports that are not the generator's, without those that go along with a body."""
    staying = [keeping.chosen[one] for one in draft.slots if one in keeping.chosen]
    leaving = set[str]().union(*(one.names for one in keeping.in_files[old.path]))
    leaving = leaving.difference(*(one.names for one in staying))
    recorded = set((record or draft.record).imports)
    return {
        one for one in old.bindings if binding_fingerprint(one) not in recorded and one.local not in leaving
    }

"""Find what people have written in holes, and where each body goes next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from unwind_analysis.languages import language_of
from unwind_play.design.nodes import Design
from unwind_play.imports import dialect_of
from unwind_play.targets.drafting import Draft, Slot
from unwind_play.targets.sheets import Body, Sheet
from unwind_play.targets.state import FileRecord, Work


@dataclass(frozen=True, eq=False)
class Piece:
    """Work that is in its file, or else is set aside."""

    work: Work
    is_in_file: bool

    @cached_property
    def body(self) -> Body:
        return Body(self.work.file, self.work.indent, tuple(self.work.lines))

    @cached_property
    def text(self) -> str:
        return self.body.under("")

    @cached_property
    def names(self) -> set[str]:
        return self.body.names()

    def as_work(self, reason: str) -> Work:
        return self.work.model_copy(update={"reason": reason})


@dataclass
class Keeping:
    """`chosen` goes by the id of the hole that it fills. `by_convention` are holes that one has filled."""

    chosen: dict[str, Piece] = field(default_factory=dict)
    gone: list[Piece] = field(default_factory=list)
    displaced: list[Piece] = field(default_factory=list)
    in_files: defaultdict[str, list[Piece]] = field(default_factory=lambda: defaultdict(list))
    by_convention: set[str] = field(default_factory=set)


def keep(
    sheets: Iterable[Sheet],
    records: Mapping[str, FileRecord],
    aside: Iterable[Work],
    drafts: Mapping[str, Draft],
    design: Design,
) -> Keeping:
    slots = {identity: slot for draft in drafts.values() for identity, slot in draft.slots.items()}
    keeping = Keeping()
    heirs = {old: slots[new] for old, new in _former_ids(design) if new in slots} | slots
    for sheet in sheets:
        for identity, body in sheet.bodies.items():
            generated = records[sheet.path].holes.get(identity, []) if sheet.path in records else []
            fresh = heirs[identity].fingerprints if identity in heirs else []
            if not body.is_blank and body.fingerprint() not in (*generated, *fresh):
                keeping.in_files[sheet.path].append(Piece(_work(sheet, identity), is_in_file=True))
            elif sheet.holes[identity].is_filled and identity in heirs:
                keeping.by_convention.add(heirs[identity].listed.id)
    pieces = [piece for own in keeping.in_files.values() for piece in own]
    # A run that was interrupted made copies. While the original is there, it is the one that people see.
    originals = {(one.work.file, one.work.id, one.work.kind) for one in pieces}
    copies = [Piece(one, is_in_file=False) for one in aside]
    pieces += (
        one
        for one in copies
        if one.work.reason != "moving" or (one.work.file, one.work.id, one.work.kind) not in originals
    )
    rivals: defaultdict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        heir = heirs.get(piece.work.id)
        if piece.work.reason == "displaced":
            keeping.displaced.append(piece)
        elif heir and _fits(piece.work, heir):
            rivals[heir.listed.id].append(piece)
        else:
            keeping.gone.append(piece)
    for identity, own in rivals.items():
        best = keeping.chosen[identity] = _best(own, slots[identity], copies)
        keeping.displaced += own
        # A body that is in its hole needs no copy.
        ids = {one.work.id for one in own} | {identity}
        keeping.displaced = [
            one for one in keeping.displaced if one.work.id not in ids or one.text != best.text
        ]
    return keeping


def _best(rivals: list[Piece], slot: Slot, copies: list[Piece]) -> Piece:
    """Prefer what is in a file, then what was written since a run made `copies`, then the hole's own."""

    def rank(piece: Piece) -> tuple[bool, ...]:
        seen = {one.work.reason for one in copies if one.text == piece.text}
        work, hole = piece.work, slot.listed
        is_home = piece.is_in_file and work.file == hole.file
        return piece.is_in_file, "displaced" not in seen, not seen, work.id == hole.id, is_home

    # Of those that are set aside, the newest come first.
    return max(rivals, key=rank) if len(rivals) > 1 else rivals[0]


def _fits(work: Work, slot: Slot) -> bool:
    return work.kind == slot.listed.kind and language_of(work.file) is language_of(slot.listed.file)


def _work(sheet: Sheet, identity: str) -> Work:
    body = sheet.bodies[identity]
    names = body.names()
    used = sorted(one for one in sheet.bindings if one.local in names)
    dialect = dialect_of(sheet.path, sheet.text) if used else None
    return Work(
        id=identity,
        kind=sheet.holes[identity].attributes.get("kind", ""),
        file=sheet.path,
        indent=body.indent,
        lines=list(body.lines),
        imports=[dialect.spell([one]) for one in used if dialect],
    )


def _former_ids(design: Design) -> Iterator[tuple[str, str]]:
    """Yield each id that a hole may have had, with the one that it has."""
    aliases: dict[str, list[str]] = {one.id: one.aliases or [] for one in design.spec.endpoints}
    aliases |= {
        one["id"]: list(map(str, one["aliases"]))
        for one in design.spec.operations
        if isinstance(one.get("aliases"), list)
    }
    for gap in design.gaps:
        if gap.kind in ("handler", "operation"):
            yield from ((old, gap.id) for node in gap.nodes for old in (node, *aliases.get(node, ())))
    for table in design.tables:
        for column in table.columns:
            if column.gap:
                yield from ((f"{old}#{column.field}", column.gap.id) for old in table.entity.aliases or ())

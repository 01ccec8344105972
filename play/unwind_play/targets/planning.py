"""Decide what a run does to each file, without writing any."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from unwind_play.design.nodes import Design
from unwind_play.holes import SENTINEL
from unwind_play.targets import folder
from unwind_play.targets.composing import bodies_for, compose
from unwind_play.targets.drafting import Draft, map_of
from unwind_play.targets.keeping import Keeping, Piece, keep
from unwind_play.targets.sheets import Body, Sheet
from unwind_play.targets.state import ASIDE_PATH, FileRecord, ListedHole, SetAside, State, Work, read_stored

# A file that is `left` keeps its edits. One that is `released` keeps them and is the generator's no more.
Action = Literal["create", "update", "remove", "same", "left", "released"]
Standing = Literal["open", "convention", "kept", "returned"]

# In a record, it stands for a version of the file that the generator did not write.
_FOREIGN = ""


@dataclass(frozen=True)
class Change:
    """`edit` says, after the file's name, what of someone's work is in `before` outside its holes."""

    path: str
    action: Action
    before: bytes | None
    after: bytes | None
    edit: str | None = None

    @property
    def destroys(self) -> bool:
        return self.edit is not None and self.action in ("update", "remove")


@dataclass(frozen=True)
class Plan:
    """While files are written, `interim` and `interim_aside` are stored. `set_aside` is new in `aside`.

    `omitted` has the keys that the Spec says were not worked out.
    """

    changes: list[Change]
    holes: list[tuple[ListedHole, Standing]]
    state: State
    interim: State
    aside: list[Work]
    interim_aside: list[Work]
    set_aside: list[Work]
    omitted: list[str]


@dataclass(frozen=True)
class Manner:
    force: bool = False
    fills: bool = True
    width: int | None = None


def plan_for(
    target: Path,
    drafts: Mapping[str, Draft],
    design: Design,
    old: State | None,
    pinned: State,
    manner: Manner,
) -> Plan:
    records = old.files if old else {}
    contents = {path: folder.read(target, path) for path in sorted({*drafts, *records})}
    sheets = {path: Sheet(path, data) for path, data in contents.items() if data is not None}
    stored = read_stored(target, ASIDE_PATH, SetAside)
    aside = stored.bodies if stored else []
    keeping = keep(sheets.values(), records, aside, drafts, design)
    changes, holes = [], []
    for path, sheet in sheets.items():
        if path not in drafts:
            edit = _edit(sheet, records[path].frames, records[path])
            action: Action = "released" if edit and not manner.force else "remove"
            changes.append(Change(path, action, sheet.data, None if action == "remove" else sheet.data, edit))
    for path, draft in drafts.items():
        bodies = bodies_for(draft, keeping, fills=manner.fills)
        changes.append(_change(draft, bodies, keeping, sheets.get(path), records.get(path), manner))
        holes += [(slot.listed, _standing(one, bodies[one], keeping)) for one, slot in draft.slots.items()]
    state = pinned.model_copy(
        update={"files": {path: one.record for path, one in drafts.items()}, "map": map_of(drafts.values())}
    )
    final, interim = _aside(keeping, drafts, changes)
    return Plan(
        changes,
        holes,
        state,
        _interim(state, records, changes),
        final,
        interim,
        [one for one in final if one not in aside],
        design.spec.omitted or [],
    )


def _aside(
    keeping: Keeping, drafts: Mapping[str, Draft], changes: list[Change]
) -> tuple[list[Work], list[Work]]:
    """Return the bodies that are set aside after the run, and those that are while it writes."""
    untouched = {one.path for one in changes if one.action in ("same", "left")}

    def leaving(pieces: Iterable[Piece]) -> list[Piece]:
        return [one for one in pieces if not one.is_in_file or one.work.file not in untouched]

    gone, displaced = leaving(keeping.gone), leaving(keeping.displaced)
    moving = [
        piece
        for draft in drafts.values()
        for piece in (keeping.chosen.get(one) for one in draft.slots)
        if piece and (not piece.is_in_file or piece.work.file != draft.sheet.path)
    ]
    lasting = [one.as_work("displaced") for one in displaced]
    final = _distinct([*(one.as_work("gone") for one in gone), *lasting])
    interim = [one.as_work("moving") if one.is_in_file else one.work for one in (*gone, *moving)]
    return final, _distinct([*interim, *lasting])


def _change(
    draft: Draft,
    bodies: Mapping[str, Body],
    keeping: Keeping,
    old: Sheet | None,
    record: FileRecord | None,
    manner: Manner,
) -> Change:
    path = draft.sheet.path
    text = compose(draft, bodies, keeping, old, record, manner.width)
    if old is None:
        return Change(path, "create", None, text.data)
    if old.text.data == text.data and not old.fault:
        return Change(path, "same", old.data, old.data)
    edit = _edit(old, [draft.sheet.frame, *(record.frames if record else ())], record)
    # An edited file is up to date if the generator would write what it wrote the last time.
    is_current = record == draft.record if edit else old.frame == draft.sheet.frame
    has_imports = record == draft.record or Sheet(path, text.data).bindings == old.bindings
    has_bodies = all(
        body.fingerprint() == old.bodies[one].fingerprint()
        if one in old.bodies
        else one not in keeping.chosen
        for one, body in bodies.items()
    )
    if is_current and has_imports and has_bodies and not old.fault and not (edit and manner.force):
        return Change(path, "left" if edit else "same", old.data, old.data, edit)
    has_crlf = 2 * old.data.count(b"\r\n") > old.data.count(b"\n")
    return Change(
        path, "update", old.data, text.data.replace(b"\n", b"\r\n") if has_crlf else text.data, edit
    )


def _edit(sheet: Sheet, frames: list[str], record: FileRecord | None) -> str | None:
    if sheet.fault or sheet.frame in frames:
        return sheet.fault
    if record is None or _FOREIGN in record.frames:
        return "was there before"
    return "was edited outside its holes" if record.holes else "was edited"


def _standing(identity: str, body: Body, keeping: Keeping) -> Standing:
    if body.is_blank or any(SENTINEL in line for line in body.lines):
        return "open"
    if identity not in keeping.chosen:
        return "convention"
    return "kept" if keeping.chosen[identity].is_in_file else "returned"


def _interim(state: State, records: Mapping[str, FileRecord], changes: list[Change]) -> State:
    """Return a state that fits each file both before and after its change."""
    files = dict(state.files)
    for change in changes:
        if change.action in ("update", "remove", "released"):
            old = records.get(change.path) or FileRecord(frames=[_FOREIGN])
            new = files.get(change.path, old)
            files[change.path] = FileRecord(
                frames=sorted({*old.frames, *new.frames}),
                holes={
                    one: sorted({*old.holes.get(one, ()), *new.holes.get(one, ())})
                    for one in old.holes | new.holes
                },
                imports=sorted({*old.imports, *new.imports}),
            )
    return state.model_copy(update={"files": files, "is_interrupted": True})


def _distinct(works: list[Work]) -> list[Work]:
    return list({one.model_dump_json(): one for one in works}.values())

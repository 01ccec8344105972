"""Work out all that the generator would write into an empty folder."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from unwind_play.conventions.programs import NoConventionError, program_for
from unwind_play.design.nodes import Design, Gap
from unwind_play.imports import bindings_in
from unwind_play.imports.dialect import Binding
from unwind_play.kits.loading import Kit
from unwind_play.targets import fingerprints
from unwind_play.targets.folder import TargetError
from unwind_play.targets.sheets import Body, Sheet
from unwind_play.targets.state import FileRecord, ListedHole

_ID_LINE = re.compile(r"^[ \t]*(?://|#|--)[ \t]*@unwind-id[ \t]+(.*\S)", re.MULTILINE)


@dataclass(frozen=True)
class Slot:
    """A hole, with what a convention would put into it."""

    listed: ListedHole
    placeholder: Body
    fill: Body | None = None
    imports: tuple[Binding, ...] = ()

    @cached_property
    def fingerprints(self) -> list[str]:
        return [one.fingerprint() for one in (self.placeholder, self.fill) if one]


@dataclass(frozen=True)
class Draft:
    """A file as its recipe wrote it."""

    sheet: Sheet
    slots: dict[str, Slot]

    @cached_property
    def record(self) -> FileRecord:
        bindings = self.sheet.bindings.union(*(one.imports for one in self.slots.values()))
        return FileRecord(
            frames=[self.sheet.frame],
            holes={identity: one.fingerprints for identity, one in self.slots.items()},
            imports=sorted(map(binding_fingerprint, bindings)),
        )


def drafts_of(files: Mapping[str, str], kit: Kit, design: Design) -> dict[str, Draft]:
    gaps: dict[str, Gap] = {one.id: one for one in design.gaps}
    drafts: dict[str, Draft] = {}
    homes: dict[str, str] = {}
    for path, text in sorted(files.items()):
        sheet = Sheet(path, text.encode(errors="replace"))
        if sheet.fault:
            raise TargetError(f"the {path} that the kit {kit.name} writes {sheet.fault}")
        for identity in sheet.holes:
            if homes.setdefault(identity, path) != path:
                raise TargetError(
                    f"the kit {kit.name} writes the hole {identity} in {homes[identity]} and {path}"
                )
        drafts[path] = Draft(
            sheet, {one: _slot(sheet, one, gaps.get(one), kit, design) for one in sheet.holes}
        )
    return drafts


def map_of(drafts: Iterable[Draft]) -> dict[str, list[str]]:
    files: defaultdict[str, list[str]] = defaultdict(list)
    for draft in drafts:
        for spelled in dict.fromkeys(_ID_LINE.findall(draft.sheet.text.data.decode())):
            files[_unquoted(spelled)].append(draft.sheet.path)
    return dict(sorted(files.items()))


def binding_fingerprint(binding: Binding) -> str:
    return fingerprints.digest(map(str, binding))


def _unquoted(identity: str) -> str:
    try:
        return str(json.loads(identity)) if identity.startswith('"') else identity
    except ValueError:
        return identity


def _slot(sheet: Sheet, identity: str, gap: Gap | None, kit: Kit, design: Design) -> Slot:
    attributes, placeholder = sheet.holes[identity].attributes, sheet.bodies[identity]
    listed = ListedHole(
        id=identity,
        kind=attributes.get("kind", ""),
        file=sheet.path,
        nodes=list(map(str, gap.nodes)) if gap else [],
        doc=attributes.get("doc"),
    )
    if gap is None or kit.stack is None:
        return Slot(listed, placeholder)
    try:
        program = program_for(gap, design)
        code = kit.stack.code_for(program, gap, kit, design)
    except NoConventionError as error:
        return Slot(listed.model_copy(update={"reason": str(error)}), placeholder)
    lines = tuple(line and placeholder.indent + line for one in code.lines for line in one.split("\n"))
    return Slot(
        listed.model_copy(update={"convention": program.basis}),
        placeholder,
        placeholder._replace(lines=lines),
        tuple(bindings_in(sheet.path, code.imports)),
    )

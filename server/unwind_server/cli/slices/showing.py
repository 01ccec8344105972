"""`unwind slices list` and `status`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from unwind_analysis.slices.inventory import inventory_of
from unwind_analysis.slices.reading import read_slices
from unwind_analysis.slices.status import statuses_of
from unwind_model.slices import Mark, Status, Statuses
from unwind_model.spec import Spec
from unwind_model.wording import counted
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.slices.opening import Sliced, print_json

_MOST_SEAMS = 4
_MOST_IDS = 20
_SHAPE = {
    "order",
    "cycle",
    "bridges",
    "blueprint",
    "size",
    "endpoints",
    "entities",
    "operations",
    "cohesion",
    "seams",
}


def print_list(folder: Path, *, as_json: bool) -> None:
    project = Sliced(folder)
    project.require_some()
    print_slices(project.spec, project.files, {}, as_json=as_json)


def print_slices(spec: Spec, files: Mapping[str, bytes], kept: Mapping[str, str], *, as_json: bool) -> None:
    """`kept` says why a proposal leaves some as they are."""
    statuses, slices = statuses_of(spec, files), read_slices(files, spec)
    if as_json:
        listed = [
            {"id": one.id, "name": one.name}
            | ({"kept": kept[one.id]} if one.id in kept else {})
            | {key: part for key, part in one.to_data().items() if key in _SHAPE}
            | {"paths": slices.slices[one.id].paths, "routes": slices.slices[one.id].routes}
            | {"files": sorted(set(map(inventory_of(spec).home, slices.members(one.id))) - {""})}
            | {"members": sorted(slices.members(one.id))}
            for one in statuses.slices
        ]
        print_json({"slices": listed, "cycles": [one.to_data() for one in statuses.cycles]})
        return
    rows = [
        [
            one.id + (f" ({kept[one.id]})" if one.id in kept else ""),
            *map(str, (one.endpoints, one.entities, one.operations)),
            f"{one.cohesion:.2f}",
            _needs(one),
        ]
        for one in statuses.slices
    ]
    total = f"{counted(len(rows), 'slice')} with {counted(len(slices.owners), 'id')}, in rebuild order."
    heading = ["Slice", "Endpoints", "Entities", "Operations", "Cohesion", "Needs"]
    print_lines([*_table(heading, rows), total, *_cycles(statuses)])


def print_status(folder: Path, slice_id: str | None, *, as_json: bool) -> None:
    project = Sliced(folder)
    project.require_some() if slice_id is None else project.required(slice_id)
    statuses = statuses_of(project.spec, project.files)
    shown = [one for one in statuses.slices if slice_id in (None, one.id)]
    for problem in statuses.problems:
        note(f"{project.folder / problem.path}: {problem.cause}")
    if as_json:
        print_json(statuses.model_copy(update={"slices": shown}).to_data())
    elif slice_id:
        print_lines(_details(shown[0]))
    else:
        rows = [
            [
                *(str(one.order), one.id, one.state, one.claimed.by if one.claimed else ""),
                f"{one.documented}/{one.size}",
                f"{one.verified.percent}%" if one.verified else "",
                _changes(one),
            ]
            for one in shown
        ]
        heading = ["#", "Slice", "State", "Claimed by", "Documented", "Rebuilt", "Changes"]
        print_lines([*_table(heading, rows), *_cycles(statuses)])


def _details(one: Status) -> Iterator[str]:
    def said(mark: Mark | None) -> str:
        return f"by {mark.by} on {mark.date}" if mark else ""

    verified = one.verified
    facts = {
        "state": one.state + (f" (was {', '.join(one.outdated)})" if one.outdated else ""),
        "order": f"{one.order}" + (f", in {one.cycle}" if one.cycle else ""),
        "ids": f"{one.size}, of which {one.documented} are documented",
        "cohesion": f"{one.cohesion:.2f}",
        "blueprint": one.blueprint,
        "claimed": said(one.claimed),
        "accepted": said(one.accepted),
        "rebuilt": verified and f"{verified.equivalent} of {verified.must} MUST nodes ({verified.percent}%)",
        "cut over": said(one.cut_over),
    }
    yield f"{one.id}: {one.name}"
    yield from (f"  {key:11}{value}" for key, value in facts.items() if value)
    for seam in one.seams:
        later = ", which is rebuilt later" * (seam.slice in one.bridges)
        yield f"needs {seam.slice}{later}: {counted(seam.uses, 'use')}, {counted(seam.imports, 'import')}"
        yield from some_of(seam.ids)
    for how, ids in one.changes.to_data().items():
        yield from [f"{how}:", *some_of(ids)] if ids else ()


def some_of(ids: Sequence[str]) -> Iterator[str]:
    yield from (f"  {one}" for one in ids[:_MOST_IDS])
    if rest := ids[_MOST_IDS:]:
        yield f"  and {len(rest)} more, which --json lists"


def _changes(one: Status) -> str:
    return ", ".join(f"{len(ids)} {how}" for how, ids in one.changes.to_data().items() if ids)


def _needs(one: Status) -> str:
    seams = sorted(one.seams, key=lambda seam: -seam.uses - seam.imports)
    rest = [f"{len(seams) - _MOST_SEAMS} more"] * (len(seams) > _MOST_SEAMS)
    return ", ".join([*(f"{own.slice} ({own.uses + own.imports})" for own in seams[:_MOST_SEAMS]), *rest])


def _cycles(statuses: Statuses) -> Iterator[str]:
    return (f"{one.name}: {', '.join(one.slices)} need each other." for one in statuses.cycles)


def _table(heading: list[str], rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    for row in (heading, *rows):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()

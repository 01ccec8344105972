"""`unwind slices converge`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from unwind_analysis.saved.reading import SAVED_PATHS
from unwind_analysis.slices.converging import Convergence, converge
from unwind_model.slices import Side
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, write_file
from unwind_server.cli.slices.opening import Sliced, print_json
from unwind_server.cli.slices.showing import some_of

_MOST_SHOWN = 50
_LONGEST_VALUE = 200


def run_converge(folder: Path, output: Path | None, *, as_json: bool, saves: bool) -> int:
    """Uncovered ids are work to do, and no fault."""
    project = Sliced(folder)
    project.require_some()
    if output and os.path.isfile(output):
        raise UsageError(f"{output} exists; name a new file, or use --save to update the saved Spec")
    result = converge(project.spec, project.files)
    for problem in result.problems:
        raise UsageError(f"{project.folder / problem.path}: {problem.cause}")
    if as_json:
        print_json(result.to_data())
    else:
        print_lines(_lines(project, result))
    if result.conflicts and (output or saves):
        note("nothing was written, since a merged Spec would have to pick a side")
    elif output or saves:
        _write(project, result, output, saves)
    return int(bool(result.conflicts or result.overlaps))


def _write(project: Sliced, result: Convergence, output: Path | None, saves: bool) -> None:
    from unwind_server.documents import to_text
    from unwind_server.saving.checksums import with_checksum
    from unwind_server.saving.rewriting import rewritten

    saved, merged = project.saved, result.merged_into(project.data)
    merged = merged if saved else with_checksum(merged)
    if output:
        write_file(output, to_text(merged, is_json=output.suffix not in (".yaml", ".yml")))
    if saves and saved is None:
        project.write({Path(SAVED_PATHS[0]).name: to_text(merged, is_json=True).encode()})
    elif saves and saved and merged != saved.data:
        nodes = counted(len(result.notes | result.written), "node")
        places = {
            id(node): (key, at)
            for key in ("endpoints", "entities")
            for at, node in enumerate(merged.get(key, [])[: len(saved.data.get(key) or ())])
        }
        write_file(Path(saved.path), rewritten(saved, merged, dict(places)).text, keeps_encoding=True)
        note(f"{saved.path} now has the fragments' notes on {nodes}")


def _lines(project: Sliced, result: Convergence) -> Iterator[str]:
    def said(side: Side) -> str:
        text = "nothing" if side.value is None else json.dumps(side.value, ensure_ascii=False)
        where = (
            project.folder / side.path if side.path else project.saved.path if project.saved else "the scan"
        )
        return f"  {where}: {text[:_LONGEST_VALUE]}{'…' * (len(text) > _LONGEST_VALUE)}"

    for conflict in result.conflicts[:_MOST_SHOWN]:
        yield f"conflict   {conflict.id}: {conflict.subject} ({conflict.kind})"
        yield from map(said, conflict.sides)
    for overlap in result.overlaps[:_MOST_SHOWN]:
        yield f"overlap    {overlap.id}"
        yield from (f"  {project.folder / one}" for one in overlap.paths)
    if max(len(result.conflicts), len(result.overlaps)) > _MOST_SHOWN:
        yield "--json lists the rest."
    if result.stale:
        yield "stale      in a fragment, and no longer in the Spec"
        yield from some_of(result.stale)
    for name, count in sorted(Counter(project.slices.owners[one] for one in result.uncovered).items()):
        yield f"uncovered  {counted(count, 'id')} of {name}: run `unwind slices specify --slice {name}`"
    faults = f"{counted(len(result.overlaps), 'overlap')}, {counted(len(result.conflicts), 'conflict')}"
    yield (
        f"Converged: {result.converged} of {counted(result.total, 'id')} ({result.percent}%); "
        f"{len(result.uncovered)} uncovered, {faults}."
    )

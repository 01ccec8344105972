"""`unwind docs`: seed the tagged docs, and say how much they cover."""

import json
import os
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from unwind_analysis.saved.completing import complete
from unwind_analysis.saved.finding import find_saved, is_inside
from unwind_analysis.saved.reading import SavedError
from unwind_analysis.saved.rescanning import rescan
from unwind_analysis.tagged.coverage import Coverage, coverage_of
from unwind_analysis.tagged.reading import Docs, read_docs
from unwind_analysis.tagged.seeding import Addition, plan_seeds
from unwind_analysis.tagged.targets import kind_of
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_analysis.workspace.reading import encode_like
from unwind_model.spec import Spec
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text, write_files
from unwind_server.cli.session import analyse
from unwind_server.cli.spec import scanned_spec

_LAYERS = {"endpoint": "endpoints", "entity": "entities", "operation": "operations"}
_MOST_LISTED = 40


class _Project(NamedTuple):
    spec: Spec
    docs: Docs
    ids: frozenset[str] | None


def seed_docs(folder: Path, slice_id: str | None, *, only_plans: bool) -> None:
    project = _open(folder, slice_id)
    if project.docs.problems:
        path, cause = project.docs.problems[0]
        raise UsageError(f"{folder / ARTIFACT_FOLDER / path} {cause}, so its items would be added again")
    additions, moved = plan_seeds(*project)
    contents = {folder / ARTIFACT_FOLDER / one.path: _content(folder, one) for one in additions}
    if not only_plans:
        write_files(contents)
    count = counted(sum(len(one.ids) for one in additions), "stub")
    total = f"{'Would add' if only_plans else 'Added'} {count} to {counted(len(additions), 'page')}."
    lines = [f"{ARTIFACT_FOLDER}/{one.path}: {counted(len(one.ids), 'stub')}" for one in additions]
    print_lines([*lines, total if additions else "There is nothing to add."])
    if moved:
        where = f" {shlex.quote(str(folder))}" * (folder != Path())
        note(
            f"{counted(len(moved), 'node')} got no stub, since stale anchors seem to be theirs; "
            f"see: unwind check{where}"
        )


def print_coverage(folder: Path, slice_id: str | None, *, as_json: bool) -> None:
    project = _open(folder, slice_id)
    for path, cause in project.docs.problems:
        note(f"skipped {ARTIFACT_FOLDER}/{path}: it {cause}")
    coverage = coverage_of(*project)
    if as_json:
        print_text(json.dumps(_data(coverage, project, slice_id), indent=2) + "\n")
    else:
        print_lines(_lines(coverage, project.docs))


def _open(folder: Path, slice_id: str | None) -> _Project:
    """The saved Spec gives the former ids, and the nodes that people wrote."""
    session = analyse(folder)
    try:
        saved = find_saved(session.analysis)
    except SavedError as error:
        raise UsageError(f"{error}. Mend it, since anchors follow its aliases") from error
    spec = scanned_spec(session)
    if spec.omitted:
        note("operations are left out of a project this large until its Spec is saved")
    if saved:
        spec = Spec.model_validate(complete(rescan(saved, spec).data))
    ids = _members(folder, slice_id, spec) if slice_id is not None else None
    # They are read after the scan, which can take long enough for someone to change them.
    return _Project(spec, read_docs(artifacts_in(folder)), ids)


def _members(folder: Path, slice_id: str, spec: Spec) -> frozenset[str]:
    from unwind_analysis.slices.reading import SliceError, members_of

    try:
        return members_of(folder, slice_id, spec)
    except SliceError as error:
        raise UsageError(str(error)) from error


def _content(folder: Path, addition: Addition) -> bytes:
    file = folder / ARTIFACT_FOLDER / addition.path
    try:
        if addition.text is None:
            raise ValueError("ends inside a fenced block or a comment; close it")
        if not is_inside(file, folder) or file.parent.is_symlink() or file.parent.parent.is_symlink():
            raise ValueError("is behind a link, which is not followed")
        if addition.is_new and os.path.lexists(file):
            raise ValueError("is not a regular file")
        before = b"" if addition.is_new else file.read_bytes()
        if not (after := encode_like(before, addition.text)).startswith(before):
            raise ValueError("has changed since it was read, or has bytes that are not text")
        return after
    except OSError as error:
        raise UsageError(f"nothing was written: {file} cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"nothing was written: {file} {error}") from error


def _layers(coverage: Coverage) -> dict[str, tuple[int, int]]:
    done, left = (Counter(map(kind_of, one)) for one in (coverage.documented, coverage.missing))
    return {_LAYERS[kind]: (done[kind], count) for kind, count in (done + left).items()}


def _data(coverage: Coverage, project: _Project, slice_id: str | None) -> dict[str, Any]:
    stale, layers = set(coverage.stale), _layers(coverage)
    return {
        "slice": slice_id,
        "total": coverage.total,
        "percent": _percent(coverage),
        "layers": {
            name: {"documented": layers[name][0], "total": layers[name][1]} for name in sorted(layers)
        },
        "omitted": [one for one in project.spec.omitted or () if one in _LAYERS.values()],
        "documented": coverage.documented,
        "tagged": coverage.tagged,
        "missing": coverage.missing,
        "stubs": coverage.stubs,
        "stale": [
            {"id": one.id, "path": one.span.path, "line": one.line}
            for one in project.docs.items
            if one.id in stale
        ],
    }


def _lines(coverage: Coverage, docs: Docs) -> Iterator[str]:
    places = {one.id: f"{one.span.path}:{one.line}" for one in reversed(docs.items)}
    for title, ids in (("Not documented:", coverage.missing), ("Stale anchors:", coverage.stale)):
        yield from [title] if ids else ()
        yield from (f"  {one}  {places.get(one, '')}".rstrip() for one in ids[:_MOST_LISTED])
        yield from [f"  and {len(ids) - _MOST_LISTED} more; --json lists all"] if ids[_MOST_LISTED:] else ()
        yield from [""] if ids else ()
    layers = _layers(coverage)
    yield from (f"{name:11}{layers[name][0]:5} of {layers[name][1]}" for name in sorted(layers))
    done, tagged = len(coverage.documented), len(coverage.tagged)
    yield f"Documented: {done} of {coverage.total} ({_percent(coverage):g}%), {tagged} with a tag."
    if unseeded := len(coverage.missing) - len(coverage.stubs):
        yield f"To add the {counted(unseeded, 'missing stub')}: unwind docs seed"


def _percent(coverage: Coverage) -> float:
    """It is rounded down, so that 100 means all."""
    return 1000 * len(coverage.documented) // coverage.total / 10 if coverage.total else 100.0

"""Scan a revision and then the work tree, in a scratch folder."""

import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_interface
from unwind_analysis.config import CONFIG_FILE, read_config
from unwind_analysis.history.changes import Change, list_changes
from unwind_analysis.history.git import GitError, Repository
from unwind_analysis.history.revision import Revision
from unwind_analysis.project import Project
from unwind_analysis.saved.reading import Saved
from unwind_analysis.saved_drift.sides import Sides
from unwind_analysis.scanner import workspace_at
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace

# No file of a project has this name, so a place in the old Spec is never taken for one in the code.
_OLD_SPEC = "/revision.json"


class Outcome(NamedTuple):
    """`notes` say what limited the comparison."""

    changes: list[Change]
    notes: list[str]


def changes_since(revision: str, folder: Path, report: Callable[[str], None] = lambda _: None) -> Outcome:
    """It raises GitError, and OSError if the scratch folder cannot be written."""
    repository = Repository(folder)
    commit = repository.commit_of(revision)
    workspace = workspace_at(folder)
    text = workspace.text(CONFIG_FILE)
    if text and (fault := read_config(text, workspace.exists).fault):
        raise GitError(f"{folder / CONFIG_FILE}:{text.line_of(fault[0].start) + 1}: {fault[1]}")
    old = Revision(workspace, repository, commit)
    notes = old.notes
    if not old.may_differ:
        return Outcome([], notes)
    if old.is_empty:
        notes.append(f"{folder} has no source at {revision}, so everything is new")
    if repository.is_sparse:
        notes.append("the checkout is sparse, and what it leaves out counts as removed")
    with tempfile.TemporaryDirectory(prefix="unwind-") as scratch:
        # The marker keeps out the ignore rules of any repository around it. Services may go by the name.
        Path(scratch, ".git").mkdir()
        root = Path(scratch, "old", workspace.root.name)
        root.mkdir(parents=True)
        report(f"Scanning {revision}")
        project = _project_at_revision(root, workspace, old)
        before = project.analyse()
        data = compile_interface(Catalog(before, project.details), []).to_data()
        report("Scanning the work tree")
        _bring_up_to_date(project, workspace, old.changed)
        after = project.analyse()
        saved = Saved(_OLD_SPEC, Text.of(json.dumps(data)), data, is_json=True)
        changes = list_changes(Sides(Catalog(after, project.details), saved), before.routing)
    notes += (f"{path} may be hiding routes at {revision}, which then seem new" for path in before.gaps)
    notes += (f"{path} may be hiding routes, so no removal is certain" for path in after.gaps)
    notes += (
        f"{path} {problem}"
        for path, problem in after.problems.items()
        if path in old.changed and path not in after.gaps
    )
    notes += (
        f"{path} has a syntax error" for path in after.syntax_errors.keys() & old.changed - {*after.gaps}
    )
    return Outcome(changes, notes)


def _project_at_revision(root: Path, workspace: Workspace, old: Revision) -> Project:
    """Today's settings hold for both sides where they can, since a new setting changes no API."""
    contents = old.old_contents()
    _copy(workspace, root, (path for path in workspace.paths if path not in old.changed))
    for path, data in contents.items():
        _write(root / path, data)
    if CONFIG_FILE in old.changed:
        choices = (workspace.text(CONFIG_FILE), Text(contents.get(CONFIG_FILE, b"")), Text(b""))
        sound = (one for one in choices if one and not read_config(one, lambda p: (root / p).is_file()).fault)
        _write(root / CONFIG_FILE, next(sound).data)
    return Project(root)


def _bring_up_to_date(project: Project, workspace: Workspace, changed: set[str]) -> None:
    root = project.workspace.root
    for path in changed:
        (root / path).unlink(missing_ok=True)
    # A file may now stand where a folder was.
    for folder in sorted({one for path in changed for one in Path(path).parents[:-1]}, reverse=True):
        if (root / folder).is_dir() and not any((root / folder).iterdir()):
            (root / folder).rmdir()
    _copy(workspace, root, filter(workspace.is_file, changed))
    project.workspace.refresh(changed)
    project.workspace.rescan()


def _copy(workspace: Workspace, root: Path, paths: Iterable[str]) -> None:
    for path in paths:
        _write(root / path, (workspace.root / path).read_bytes())


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)

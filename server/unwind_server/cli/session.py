"""Analyse a folder for a command, with progress and with a word on every file that was left out."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.workspace.reading import IS_BUNDLE
from unwind_model.spec import SourceFile
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import counted, note, printable

_LISTED_BUNDLES = 3


class Session(NamedTuple):
    catalog: Catalog
    files: list[SourceFile]

    @property
    def analysis(self) -> Analysis:
        return self.catalog.analysis


def analyse(folder: Path) -> Session:
    return open_project(folder)[1]


def require_folder(folder: Path) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} {'is not a folder' if os.path.exists(folder) else 'does not exist'}")


def open_project(folder: Path) -> tuple[Project, Session]:
    require_folder(folder)
    # The process is short-lived and keeps nearly all that it allocates, so collecting would only cost time.
    gc.disable()
    with progress() as report:
        project = Project(folder)
        if problem := project.workspace.listing_problems.get("."):
            raise UsageError(f"{folder} {problem}")
        analysis = project.analyse(report=report)
        report("Checking syntax")
        files = project.files(analysis)
    gc.freeze()
    if analysis.config.fault:
        span, problem = analysis.config.fault
        raise UsageError(f"{folder / span.path}:{analysis.line(span)}: {problem}")
    _report_problems(files)
    return project, Session(Catalog(analysis, project.details), files)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Listing files") as status:
        # Rich would read the brackets in a file's name as markup.
        yield lambda message: status.update(Text(printable(message)))


def _report_problems(files: list[SourceFile]) -> None:
    bundles = [file for file in files if file.problems == [IS_BUNDLE]]
    is_summed = len(bundles) > _LISTED_BUNDLES
    for file in files:
        for problem in file.problems:
            if not (is_summed and problem == IS_BUNDLE):
                note(f"{'skipped ' * (file.tier == 'skipped' and file.path != '.')}{file.path}: it {problem}")
    if is_summed:
        note(f"skipped {counted(len(bundles), 'minified or generated bundle')}, such as {bundles[0].path}")

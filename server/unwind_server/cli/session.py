"""Open a folder for a command that needs more than its routes."""

from pathlib import Path
from typing import NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project, stored_files
from unwind_model.spec import SourceFile
from unwind_server.cli.scanning import Scanned, progress, scan_folder


class Session(NamedTuple):
    catalog: Catalog
    files: list[SourceFile]

    @property
    def analysis(self) -> Analysis:
        return self.catalog.analysis


def analyse(folder: Path) -> Session:
    return open_project(folder)[1]


def open_project(folder: Path) -> tuple[Project, Session]:
    return open_scanned(scan_folder(folder))


def open_scanned(scanned: Scanned) -> tuple[Project, Session]:
    project = Project(scanned.scanner)
    with progress() as report:
        analysis = project.analyse(report=report)
    return project, Session(Catalog(analysis, project.details), stored_files(scanned.files))

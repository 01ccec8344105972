"""Find a folder's routes for a command, with progress and with a word on every file that was left out."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.languages import LANGUAGES
from unwind_analysis.scan import Scan
from unwind_analysis.scanner import FileState, Scanner
from unwind_analysis.workspace.reading import IS_BUNDLE
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, printable
from unwind_server.cli.workers import Worker, usable_cores

_LISTED_BUNDLES = 3
# Fewer are checked for syntax errors sooner than a process starts and ends.
_LEAST_FILES_FOR_A_PROCESS = 200


class Scanned(NamedTuple):
    scanner: Scanner
    scan: Scan
    files: list[FileState]


def scan_folder(folder: Path) -> Scanned:
    require_folder(folder)
    # The process is short-lived and keeps nearly all that it allocates, so collecting would only cost time.
    gc.disable()
    with progress() as report, ExitStack() as stack:
        scanner = Scanner(folder)
        if problem := scanner.workspace.listing_problems.get("."):
            raise UsageError(f"{folder} {problem}")
        scanner.read()
        checks = {
            language: stack.enter_context(Worker(partial(scanner.sound_files, language)))
            for language in LANGUAGES
            if usable_cores() > 1 and len(scanner.units.own_files(language)) >= _LEAST_FILES_FOR_A_PROCESS
        }
        scan = scanner.scan(lambda: False, report)
        report("Checking syntax")
        wanted = (check for language, check in checks.items() if scanner.is_served_in(language))
        files = scanner.files(scan, [path for check in wanted for path in check.result() or ()])
    gc.freeze()
    if scan.config.fault:
        span, problem = scan.config.fault
        raise UsageError(f"{folder / span.path}:{scan.line(span)}: {problem}")
    _report_problems(files)
    return Scanned(scanner, scan, files)


def require_folder(folder: Path) -> None:
    if not os.path.isdir(folder):
        raise UsageError(f"{folder} {'is not a folder' if os.path.exists(folder) else 'does not exist'}")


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


def _report_problems(files: list[FileState]) -> None:
    bundles = [file for file in files if file.problems == [IS_BUNDLE]]
    is_summed = len(bundles) > _LISTED_BUNDLES
    for file in files:
        for problem in file.problems:
            if not (is_summed and problem == IS_BUNDLE):
                note(f"{'skipped ' * (file.tier == 'skipped' and file.path != '.')}{file.path}: it {problem}")
    if is_summed:
        note(f"skipped {counted(len(bundles), 'minified or generated bundle')}, such as {bundles[0].path}")

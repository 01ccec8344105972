"""Run a kit's check command on a copy of the target, so that no attempt touches the user's files."""

import os
import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.text import Text
from unwind_play.filling.copying import NotInstalledError, copy_target, runnable
from unwind_play.fills import FillError, UnmendableError
from unwind_play.processes import run_program
from unwind_play.targets import folder

_LONGEST_CHECK_SECONDS = 600
_MOST_FAILURES_QUOTED = 10
_LONGEST_FAILURE = 400
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PLACED = re.compile(r"[\w-]\.\w+(:\d+|\(\d+,\d+\))")


class _Result(NamedTuple):
    """`failures` are the lines that name a place in a file, or all lines if none does."""

    has_passed: bool
    failures: list[str]


class KitCheck:
    """`notes` say what the check could not tell."""

    def __init__(self, target: Path, command: list[str], setup: list[str] | None) -> None:
        self.notes: list[str] = []
        self._target, self._command, self._setup = target, command, setup
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._originals: dict[str, bytes | None] = {}
        self._known: tuple[dict[str, Text], _Result] | None = None
        self._can_run = True

    async def require_no_new_failure(self, before: Mapping[str, Text], after: Mapping[str, Text]) -> None:
        """Both are the texts that differ from the disk. It raises FillError."""
        if not self._can_run:
            return
        try:
            result = await self._run(after)
            if not result.has_passed:
                self._compare(await self._result_of(before), result)
        except NotInstalledError as error:
            self._can_run = False
            self._note(f"its tools are not installed ({error})")
        except (OSError, folder.TargetError) as error:
            raise UnmendableError(f"the project could not be copied for the kit's check: {error}") from error
        else:
            self._known = dict(after), result

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()

    def _compare(self, before: _Result, after: _Result) -> None:
        """Numbers do not count, since a fill moves the lines below it."""
        known, new = Counter(map(_without_numbers, before.failures)), []
        for line in after.failures:
            known[_without_numbers(line)] -= 1
            new += [line[:_LONGEST_FAILURE]] * (known[_without_numbers(line)] < 0)
        if new or before.has_passed:
            quoted = "\n".join(new[:_MOST_FAILURES_QUOTED]) or "no message"
            raise FillError(f"the kit's check `{shlex.join(self._command)}` fails: {quoted}")
        if any(map(_PLACED.search, before.failures)):
            note = "the kit's check fails without the fill too, so only new failures counted"
            self.notes += [note] * (note not in self.notes)
        else:
            last = before.failures[-1][:_LONGEST_FAILURE] if before.failures else "no message"
            self._note(f"it fails without the fill too, as it does if its tools are not installed ({last})")

    def _note(self, cause: str) -> None:
        advice = f"; run `{shlex.join(self._setup)}` in {self._target}" if self._setup else ""
        note = f"the kit's check `{shlex.join(self._command)}` could not judge, since {cause}{advice}"
        self.notes += [note] * (note not in self.notes)

    async def _result_of(self, texts: Mapping[str, Text]) -> _Result:
        if self._known is None or self._known[0] != texts:
            self._known = dict(texts), await self._run(texts)
        return self._known[1]

    async def _run(self, texts: Mapping[str, Text]) -> _Result:
        command = runnable(self._command, self._target)
        copy = self._copy_with(texts)
        try:
            status, *printed = await run_program(command, "", copy, _LONGEST_CHECK_SECONDS)
        except FillError as error:
            raise UnmendableError(f"the kit's check did not finish: {error}") from error
        output = _COLOUR.sub("", "\n".join(printed)).replace(f"{copy}{os.sep}", "")
        lines = [one.strip() for one in output.splitlines() if one.strip()] if status else []
        return _Result(not status, list(filter(_PLACED.search, lines)) or lines)

    def _copy_with(self, texts: Mapping[str, Text]) -> Path:
        is_new = self._scratch is None
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="unwind-check-")
        copy = Path(self._scratch.name).resolve() / self._target.name
        if is_new:
            copy_target(self._target, copy)
        for path in texts.keys() - self._originals.keys():
            self._originals[path] = folder.read(copy, path)
        for path, original in self._originals.items():
            folder.write(copy, path, texts[path].data if path in texts else original)
        return copy


def _without_numbers(line: str) -> str:
    return re.sub(r"\d+", "0", line)

"""`unwind trace`: run a command with the recorders in its interpreters, and keep the counts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from unwind_analysis.evidence.runs import digest_of
from unwind_analysis.scanner import workspace_at
from unwind_analysis.workspace.listing import is_test
from unwind_model.evidence import EVIDENCE_VERSION, Recording, TracedFile
from unwind_server import recorders
from unwind_server.cli.errors import UsageError
from unwind_server.cli.evidence import file_for, summary, write_recording
from unwind_server.cli.output import note
from unwind_server.cli.scanning import require_folder

_SUFFIXES = (".py", ".rb")
_RECORDERS = {"python_recorder.py": "sitecustomize.py", "ruby_recorder.rb": "unwind_recorder.rb"}
_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_ROW_PARTS = 4

# A number for each kind of row and line.
Rows = dict[str, Counter[int]]


def run_trace(command: list[str], folder: Path, name: str) -> int:
    require_folder(folder)
    target = file_for(folder, name, replaces="trace")
    workspace = workspace_at(folder)
    paths = [path for path in workspace.paths if path.endswith(_SUFFIXES) and not is_test(path)]
    # They are taken first, so that a file which changes during the run counts as changed since.
    digests = {path: digest_of(text) for path in paths if (text := workspace.text(path))}
    with tempfile.TemporaryDirectory(prefix="unwind-trace-", ignore_cleanup_errors=True) as scratch:
        Path(scratch, "files").write_text("\n".join([os.path.join(workspace.root, ""), *digests]), "utf-8")
        for source, installed in _RECORDERS.items():
            shutil.copy(Path(recorders.__file__).with_name(source), Path(scratch, installed))
        code, was_signalled = _run(command, _environment(scratch))
        rows = _rows(Path(scratch))
    if was_signalled or code < 0:
        note("the run was cut short, so nothing is stored")
    elif not any(own["call"] for own in rows.values()):
        note(f"the command called no Python or Ruby function of {workspace.root}, so nothing is stored")
    else:
        ran = tuple({Path(path).suffix for path in rows})
        files = {
            path: _traced(digest, rows.get(path)) for path, digest in digests.items() if path.endswith(ran)
        }
        recording = Recording(evidence_version=EVIDENCE_VERSION, kind="trace", files=files)
        write_recording(target, recording)
        note(f"wrote {target}: {summary(recording)}")
    if code < 0:
        _die_of(-code)
    return code if code >= 0 else 128 - code


def _environment(scratch: str) -> dict[str, str]:
    def before(name: str, own: str, separator: str) -> str:
        return separator.join(filter(None, (own, os.environ.get(name))))

    return os.environ | {
        "PYTHONPATH": before("PYTHONPATH", scratch, os.pathsep),
        "RUBYLIB": before("RUBYLIB", scratch, os.pathsep),
        "RUBYOPT": before("RUBYOPT", "-runwind_recorder", " "),
        # Spring would run the tests in a process that it started earlier.
        "DISABLE_SPRING": "1",
    }


def _run(command: list[str], environment: dict[str, str]) -> tuple[int, bool]:
    try:
        process = subprocess.Popen([shutil.which(command[0]) or command[0], *command[1:]], env=environment)
    except OSError as error:
        raise UsageError(f"{command[0]} cannot be run: {error.strerror}") from error
    received = []

    def pass_on(number: int, _: object) -> None:
        received.append(signal.Signals(number).name)
        if received[-1] not in ("SIGINT", "SIGQUIT") or not _has_terminal():
            process.send_signal(number)

    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    earlier = {one: signal.signal(one, pass_on) for one in numbers if signal.getsignal(one) != signal.SIG_IGN}
    try:
        return process.wait(), any("USR" not in name for name in received)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _has_terminal() -> bool:
    """A terminal sends its keys' signals to the command too, and a second would cut its clean-up short."""
    if sys.platform == "win32":
        return True
    try:
        return any(os.isatty(one) and os.tcgetpgrp(one) == os.getpgrp() for one in range(3))
    except OSError:
        return False


def _die_of(number: int) -> None:
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _rows(scratch: Path) -> dict[str, Rows]:
    found: dict[str, Rows] = defaultdict(lambda: defaultdict(Counter))
    for log in (*scratch.glob("*.python"), *scratch.glob("*.ruby")):
        # A process that was killed may have left half a row at the end.
        for row in log.read_text("utf-8", errors="replace").split("\n")[:-1]:
            parts = row.split(" ", _ROW_PARTS - 1)
            if len(parts) == _ROW_PARTS and parts[1].isdecimal() and parts[2].isdecimal():
                kind, line, number, path = parts
                own = found[path][kind]
                own[int(line)] = int(number) + (0 if kind == "def" else own[int(line)])
    return found


def _traced(digest: str, rows: Rows | None) -> TracedFile:
    if rows is None:
        return TracedFile(digest=digest)
    return TracedFile(
        digest=digest,
        loaded=True,
        functions=[(first, last, rows["call"][first]) for first, last in sorted(rows["def"].items())],
        lines={} if rows["blind"] else dict(sorted(rows["line"].items())),
    )

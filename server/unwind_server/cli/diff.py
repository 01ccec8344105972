"""`unwind diff`: the changes to the API since a git revision."""

import gc
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unwind_analysis import markdown
from unwind_analysis.history.changes import IMPACTS, Change, Impact
from unwind_analysis.history.git import GitError
from unwind_analysis.history.scanning import changes_since
from unwind_analysis.history.wording import Literally
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text, printable
from unwind_server.cli.scanning import progress, require_folder

_HEADINGS: dict[Impact, str] = {
    "breaking": "Breaking",
    "possibly-breaking": "Possibly breaking",
    "compatible": "Compatible",
    "storage": "Stored data",
}


def run_diff(revision: str, folder: Path, diff_format: str) -> int:
    require_folder(folder)
    gc.disable()
    try:
        with progress() as report:
            changes, notes = changes_since(revision, folder, report)
    except GitError as error:
        raise UsageError(str(error)) from error
    except OSError as error:
        raise UsageError(f"{revision} cannot be compared: {error.filename}: {error.strerror}") from error
    for one in notes:
        note(one)
    if diff_format == "json":
        print_text(json.dumps(list(map(_data, changes)), indent=2) + "\n")
    else:
        print_lines((_markdown if diff_format == "markdown" else _text)(changes, revision))
    return int(any(one.impact == "breaking" for one in changes))


def _text(changes: list[Change], revision: str) -> list[str]:
    lines = []
    for heading, own in _sections(changes):
        lines += [heading, *(f"  {_message(one, _quoted)}  {_where(one, revision, str)}" for one in own), ""]
    return [*lines, _summary(changes, revision)]


def _markdown(changes: list[Change], revision: str) -> list[str]:
    lines = [_summary(changes, _code(revision))]
    for heading, own in _sections(changes):
        lines += ["", f"### {heading}", ""]
        lines += (
            f"- {_message(one, lambda w: _code(w.text))} ({_where(one, revision, _code)})" for one in own
        )
    return lines


def _data(change: Change) -> dict[str, Any]:
    return {
        "code": change.code,
        "severity": "warning" if change.impact == "breaking" else "info",
        "message": _message(change, _quoted),
        "path": change.place.path,
        "line": change.place.line,
        "side": "old" if change.place.is_old else "new",
        "impact": change.impact,
        "breaks": change.impact in ("breaking", "possibly-breaking"),
        "confidence": change.confidence,
        "subject": change.subject,
        "endpoints": change.endpoints,
    }


def _sections(changes: list[Change]) -> list[tuple[str, list[Change]]]:
    grouped = ((_HEADINGS[impact], [one for one in changes if one.impact == impact]) for impact in IMPACTS)
    return [(heading, own) for heading, own in grouped if own]


def _summary(changes: list[Change], revision: str) -> str:
    if not changes:
        return f"No API changes since {revision}."
    counts = [sum(one.impact == impact for one in changes) for impact in IMPACTS[:2]]
    doubtful = f", {counts[1]} possibly breaking" * bool(counts[1])
    return f"{counted(len(changes), 'change')} since {revision}: {counts[0] or 'none'} breaking{doubtful}."


def _message(change: Change, spell: Callable[[Literally], str]) -> str:
    return "".join(word if isinstance(word, str) else spell(word) for word in change.sentence)


def _where(change: Change, revision: str, spell: Callable[[str], str]) -> str:
    path, line, is_old = change.place
    return spell(f"{path}:{line}") + f" at {spell(revision)}" * is_old


def _quoted(word: Literally) -> str:
    return f"`{word.text}`" if word.is_name else word.text


def _code(text: str) -> str:
    """Within a code span nothing is a link, a tag or a mention."""
    return markdown.code(printable(text))

"""Hand a target over for good: take out the holes' markers and the state, and keep the ids."""

from dataclasses import dataclass, field
from pathlib import Path

from unwind_analysis.text import Text
from unwind_play.targets import folder
from unwind_play.targets.folder import TargetError
from unwind_play.targets.sheets import Sheet
from unwind_play.targets.state import HOLES_PATH, MAP_PATH, STATE_PATH, required_state


@dataclass
class Ejection:
    """`unfilled` has the file and the id of each hole whose placeholder stays."""

    files: dict[str, bytes] = field(default_factory=dict)
    holes: int = 0
    unfilled: list[tuple[str, str]] = field(default_factory=list)


def eject(target: Path) -> Ejection:
    """It raises TargetError. The state goes last, so a run that is interrupted can be repeated."""
    required_state(target)
    with folder.locked(target):
        state, ejection = required_state(target), Ejection()
        if state.is_interrupted:
            raise TargetError(f"the last run in {target} did not end; run `unwind play generate` first")
        own = {identity for record in state.files.values() for identity in record.holes}
        for path in state.files:
            if (data := folder.read(target, path)) is not None:
                _strip(target, Sheet(path, data), own, ejection)
        for path, data in ejection.files.items():
            folder.write(target, path, data)
        for path in (HOLES_PATH, MAP_PATH, STATE_PATH):
            folder.write(target, path, None)
    return ejection


def _strip(target: Path, sheet: Sheet, own: set[str], ejection: Ejection) -> None:
    if sheet.is_code and sheet.fault:
        raise TargetError(f"{target / sheet.path} {sheet.fault}")
    holes = [one for one in sheet.holes.values() if one.id in own]
    if not holes:
        return
    markers = {sheet.text.line_of(offset) for one in holes for offset in (one.whole.start, one.whole.end)}
    text = Text(sheet.data)
    ejection.files[sheet.path] = b"".join(
        text.data[start : text.line_start(line + 1)]
        for line, start in enumerate(text.line_starts)
        if line not in markers
    )
    ejection.holes += len(holes)
    ejection.unfilled += ((sheet.path, one.id) for one in holes if not one.is_filled)

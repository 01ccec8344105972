"""Write a fill that has passed into the user's file."""

from pathlib import Path

from unwind_analysis.text import Text, apply_edits
from unwind_analysis.workspace.reading import encode_like, read_file
from unwind_play.filling.filler import Filler, Outcome
from unwind_play.fills import FillError
from unwind_play.targets import folder


def written(root: Path, filler: Filler, outcome: Outcome) -> Outcome:
    """Return what became of it. The file is read again, since someone may have edited it meanwhile."""
    if outcome.code is None:
        return outcome
    path = outcome.order.path
    try:
        with folder.locked(root):
            text = text_on_disk(root, path)
            filled = apply_edits(text, filler.edits_in(outcome, text)).data.decode()
            try:
                data = encode_like(folder.read(root, path) or b"", filled)
            except ValueError as error:
                raise FillError(f"{path} {error}") from error
            folder.write(root, path, data)
    except (FillError, folder.TargetError) as error:
        return Outcome(outcome.order, reason=str(error))
    return outcome


def text_on_disk(root: Path, path: str) -> Text:
    """It raises FillError and TargetError."""
    text, problem = read_file(folder.place(root, path), path)
    if text is None:
        raise FillError(f"{path} {problem}")
    return text

"""Keep what `unwind play verify` found beside each slice, where its status reads it."""

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.slices.stored import stored_bytes
from unwind_model.slices import VERIFY_FILE, Verified, slice_path
from unwind_play.verifying.goals import Goal
from unwind_play.verifying.report import Report
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, write_files


def record_verify(goal: Goal, report: Report, *, is_sound: bool) -> None:
    """The verdict stands even where the legacy project cannot be written to."""
    for part in goal.parts:
        own = Report(tuple(one for one in report.ratings if one.id in part.ids))
        record = Verified(
            digest=part.digest,
            must=len(own.must),
            equivalent=len(own.done),
            percent=own.percent,
            passed=is_sound and not own.fails,
            counts=own.summary()["counts"],
        )
        file = part.folder / slice_path(part.slice.id, VERIFY_FILE)
        try:
            if file.is_symlink() or not is_inside(file, part.folder):
                raise UsageError(f"{file} is behind a symbolic link")
            write_files({file: stored_bytes(record.to_data())})
        except UsageError as error:
            note(f"the status of {part.slice.id} does not learn of this run: {error}")

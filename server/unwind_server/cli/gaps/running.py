"""List a project's gaps, or write what was asked for."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from unwind_analysis.context.briefs import briefs_of, stem_of
from unwind_analysis.context.coverage import ContextCoverage, context_coverage
from unwind_analysis.context.disputes import said_in
from unwind_analysis.context.making import PRIORITIES, by_urgency
from unwind_analysis.context.register import REGISTER_PATH, Register, data_of, json_bytes, register_bytes
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.slices.reading import SliceError, members_of
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_model.gaps import FORMAT_VERSION, Gap
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.gaps.answering import answers_in, ingest
from unwind_server.cli.gaps.survey import Survey, survey_of
from unwind_server.cli.output import note, print_lines, print_text, write_files
from unwind_server.cli.scanning import require_folder

_MOST_NAMED = 3


@dataclass(frozen=True)
class Options:
    as_json: bool
    slice_id: str | None
    priority: str | None
    kind: str | None
    lists_closed: bool
    saves: bool
    writes_briefs: bool
    ingests: bool
    answer_files: list[Path]

    def reaches(self, gap: Gap, default: str = "medium") -> bool:
        names: tuple[str, ...] = PRIORITIES
        return names.index(gap.priority) <= names.index(self.priority or default)


def run_gaps(folder: Path, options: Options) -> None:
    require_folder(folder)
    answers = answers_in(folder, options.answer_files, looks_around=options.ingests)
    survey, contents, done = survey_of(folder), dict[Path, bytes](), list[str]()
    ids = _members(folder, options.slice_id, survey)
    takes_answers = options.ingests or bool(options.answer_files)
    if takes_answers:
        survey, contents, done = ingest(folder, survey, answers)
    gaps = by_urgency(one for one in survey.gaps if ids is None or not ids.isdisjoint(one.nodes))
    writes = takes_answers or options.saves or options.writes_briefs
    if writes:
        done += _write(folder, survey, gaps, contents, options)
    coverage = context_coverage(survey.nodes.spec, Register(tuple(survey.gaps)), ids)
    own = [one for one in gaps if (one.status != "open") == options.lists_closed]
    own = [one for one in own if options.kind in (None, one.kind)]
    least = "low" if options.as_json or options.lists_closed or options.kind else "medium"
    listed = [one for one in own if options.reaches(one, least)]
    if options.as_json:
        for line in done:
            note(line)
        _print_json(listed, coverage)
    else:
        lines = done if writes else [line for one in listed for line in _lines(one, survey)]
        print_lines([*lines, *_summary(own, 0 if writes else len(own) - len(listed), coverage, options)])


def _members(folder: Path, slice_id: str | None, survey: Survey) -> frozenset[str] | None:
    try:
        return members_of(folder, slice_id, survey.nodes.spec) if slice_id is not None else None
    except SliceError as error:
        raise UsageError(str(error)) from error


def _write(
    folder: Path, survey: Survey, gaps: list[Gap], contents: dict[Path, bytes], options: Options
) -> list[str]:
    home, done, stale = folder / ARTIFACT_FOLDER, [], []
    if options.writes_briefs:
        asked = [one for one in survey.gaps if one.status == "open" and options.reaches(one)]
        briefs = briefs_of(asked, survey.nodes.titles, artifacts_in(folder))
        # A brief is the same whoever writes it, so a slice only chooses among them.
        stems = {stem_of(one) for one in gaps if one.status == "open" and options.reaches(one)}
        made = {path: one for path, one in briefs.files.items() if path.partition(".")[0] in stems}
        contents |= {home / path: content for path, content in made.items()}
        stale = [home / one for one in briefs.stale if options.slice_id is None]
        done += [f"{home / one} has been edited, so it stays as it is." for one in briefs.kept]
        done.append(f"{counted(len(stems), 'brief')} in {home / 'interviews' / 'briefs'}.")
    # The register comes last: once it has an answer, all that follows from the answer is on the disk.
    contents[home / REGISTER_PATH] = register_bytes(survey.gaps, survey.register.extra)
    for file in contents:
        if not is_inside(file, folder) or (file.is_relative_to(home) and file.is_symlink()):
            raise UsageError(f"{file} is a link or leads out of the project. Nothing was written")
    write_files(
        {file: one for file, one in contents.items() if not file.is_file() or file.read_bytes() != one}
    )
    for file in stale:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
    return [*done, f"The register is {home / REGISTER_PATH}."]


def _lines(gap: Gap, survey: Survey) -> Iterator[str]:
    state = gap.priority if gap.status == "open" else gap.status
    yield f"{gap.id}  {state}  {gap.kind}: {gap.question}"
    for one in gap.evidence:
        place = ":".join(map(str, filter(None, (one.file, one.line))))
        yield f"    {'  '.join(filter(None, (place, one.quote or one.note)))}"
    names = list(dict.fromkeys(survey.nodes.titles.get(one, one) for one in gap.nodes))
    about = ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * bool(
        names[_MOST_NAMED:]
    )
    people = f" ({', '.join(gap.people)})" * bool(gap.people and gap.audience == "developer")
    yield f"    Ask: {gap.audience}{people}.{f' On: {about}' * bool(about)}"
    yield from (f"    {one.stamp}  {said_in(one) or one.follow_up or 'a scenario'}" for one in gap.answers)


def _summary(gaps: list[Gap], hidden: int, coverage: ContextCoverage, options: Options) -> Iterator[str]:
    counts = Counter(one.priority for one in gaps)
    parts = ", ".join(f"{counts[one]} {one}" for one in PRIORITIES if counts[one])
    total = counted(len(gaps), "closed gap" if options.lists_closed else "open gap")
    yield f"{total}{f': {parts}' * bool(parts)}.{' `--priority low` lists them all.' * bool(hidden)}"
    if coverage.must:
        share = f"{coverage.covered} of {counted(coverage.must, 'MUST node')}"
        yield f"Context coverage: {coverage.percent}% ({share} with no open high-priority gap)."


def _print_json(gaps: list[Gap], coverage: ContextCoverage) -> None:
    covered = {"must": coverage.must, "covered": coverage.covered, "percent": coverage.percent}
    data = {
        "formatVersion": FORMAT_VERSION,
        "coverage": covered | {"blocked": coverage.blocked},
        "gaps": list(map(data_of, gaps)),
    }
    print_text(json_bytes(data).decode())

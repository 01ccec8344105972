"""Find the files with answers, and work out all that they change before anything is written."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.context.answers import AnswerError, Given, read_answers
from unwind_analysis.context.briefs import BRIEFS_FOLDER, FORM_SUFFIX
from unwind_analysis.context.forms import is_form, read_form
from unwind_analysis.context.ingesting import Taken, apply, scenarios_of, take_in
from unwind_analysis.context.stamping import Stamper
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.reading import SavedError, read_saved
from unwind_analysis.text import Text
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_analysis.workspace.reading import encode_like, read_file
from unwind_analysis.yaml_text import to_yaml
from unwind_model.wording import counted
from unwind_play.scenarios.files import ScenarioError, parse_scenarios, read_suite
from unwind_play.scenarios.writing import slug_of
from unwind_server.cli.errors import UsageError
from unwind_server.cli.gaps.survey import Survey
from unwind_server.cli.output import note
from unwind_server.saving.deciding import saved_or_scanned

_RESPONSES_FOLDER = "interviews/responses"
_DATA_SUFFIXES = (".json", ".yaml", ".yml")


class Ingested(NamedTuple):
    survey: Survey
    contents: dict[Path, bytes]
    done: list[str]


def answers_in(folder: Path, named: list[Path], *, looks_around: bool) -> list[Given]:
    files = dict.fromkeys([*(_files_in(folder) if looks_around else ()), *named])
    try:
        return [one for file in files for one in _read(file, is_named=file in named)]
    except AnswerError as error:
        raise _refusal(error) from error


def ingest(folder: Path, survey: Survey, answers: list[Given]) -> Ingested:
    try:
        taken = take_in(survey.gaps, answers)
        known = f", and {len(answers) - len(taken.new)} known already" * (len(answers) > len(taken.new))
        result = Ingested(survey, {}, [f"Found {counted(len(taken.new), 'new answer')}{known}."])
        if taken.new:
            result = _with_spec(result, taken)
            for file, text in _scenarios(folder / ARTIFACT_FOLDER / "scenarios", taken):
                result.contents[file] = text.encode()
                result.done.append(f"Raised the scenario {file}.")
    except (AnswerError, RefusalError, SavedError, ScenarioError) as error:
        raise _refusal(error) from error
    was_open = {one.id for one in survey.gaps if one.status == "open"}
    raised = (one for one in result.survey.gaps if one.status == "open" and one.id not in was_open)
    result.done.extend(f"Raised {one.id}: {one.question}" for one in raised)
    return result


def _with_spec(result: Ingested, taken: Taken) -> Ingested:
    survey, session = result.survey, result.survey.session
    home = saved_or_scanned(session.catalog, lambda: session.files)
    stamper = Stamper(session.catalog, home.saved, survey.nodes)
    gaps, data, saved = apply(taken, stamper), stamper.finished(), home.saved
    result.done.extend(dict.fromkeys(stamper.done))
    if data != saved.data:
        change = home.change(data, [])
        saved = read_saved(home.path, Text.of(change.text))
        result.contents[home.file] = encode_like(home.file.read_bytes() if home.before else b"", change.text)
        result.done.extend(filter(None, [change.notice]))
    return result._replace(survey=survey.after(saved, gaps))


def _scenarios(folder: Path, taken: Taken) -> Iterator[tuple[Path, str]]:
    raised = list(scenarios_of(taken))
    known = {one.scenario.id: one for one in read_suite(folder).entries} if raised else {}
    for given, data in raised:
        text = to_yaml(data)
        try:
            entry = parse_scenarios("scenario.yaml", Text.of(text))[0]
        except ScenarioError as error:
            raise AnswerError(f"{given.where}: in its scenario, {error.cause or error}") from error
        name = entry.scenario.id
        file = folder / "interviews" / f"{slug_of(name)}.yaml"
        if (first := known.setdefault(name, entry)) is entry and not os.path.lexists(file):
            yield file, text
        elif first is entry or first.scenario != entry.scenario:
            raise AnswerError(f"{given.where}: another scenario has the id {name}, or its file")


def _files_in(folder: Path) -> Iterator[Path]:
    for path in artifacts_in(folder):
        is_brief = path.startswith(f"{BRIEFS_FOLDER}/") and path.endswith(FORM_SUFFIX)
        if is_brief or path.startswith(f"{_RESPONSES_FOLDER}/"):
            yield folder / ARTIFACT_FOLDER / path


def _read(file: Path, *, is_named: bool) -> list[Given]:
    if not file.is_file():
        raise AnswerError(f"{file} {'is not a regular file' if file.exists() else 'does not exist'}")
    is_data = file.name.lower().endswith(_DATA_SUFFIXES)
    # Under this name, a long line is not taken for minified code.
    text, problem = read_file(file, "answers.yaml")
    if text and (is_data or is_form(text)):
        found = (read_answers if is_data else read_form)(str(file), text)
        return [one._replace(answer=one.answer.model_copy(update={"source": file.name})) for one in found]
    cause = (problem if text is None else None) or "is neither a form nor JSON or YAML"
    if is_named or is_data or file.name.endswith(FORM_SUFFIX):
        raise AnswerError(f"{file} {cause}")
    note(f"skipped {file}: it {cause}")
    return []


def _refusal(error: Exception) -> UsageError:
    return UsageError(
        f"{str(error).rstrip('.')}{'' if str(error).endswith('?') else '.'} Nothing was written"
    )

"""Scan a project for its gaps."""

from pathlib import Path
from typing import NamedTuple

from unwind_analysis.compile import compile_spec
from unwind_analysis.context.finding import find_gaps
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.context.register import Register, read_register
from unwind_analysis.documenting import with_additions
from unwind_analysis.saved.completing import complete
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import Saved, SavedError
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_model.gaps import Gap
from unwind_model.spec import Spec
from unwind_server.artifacts.secrets import secrets_in
from unwind_server.cli.contracts import work_out_contracts
from unwind_server.cli.errors import UsageError
from unwind_server.cli.session import Session, analyse


class Survey(NamedTuple):
    """`fresh` is the code's Spec, and `nodes` have what people added to it. `register` is the one on disk."""

    session: Session
    fresh: Spec
    register: Register
    nodes: Nodes
    gaps: list[Gap]

    def after(self, saved: Saved, gaps: list[Gap]) -> "Survey":
        """Return how things stand with another saved Spec and other answers."""
        found = _survey(self.session, self.fresh, saved, Register(tuple(gaps)))
        return found._replace(register=self.register)


def survey_of(folder: Path) -> Survey:
    session = analyse(folder)
    work_out_contracts(session.catalog)
    fresh = compile_spec(*session)
    # They are read after the scan, which can take long enough for someone to change them.
    register = read_register(artifacts_in(folder))
    for path, cause in register.problems:
        raise UsageError(f"{folder / ARTIFACT_FOLDER / path} {cause}. It may hold answers, so mend it")
    try:
        return _survey(session, fresh, find_saved(session.analysis), register)
    except SavedError as error:
        raise UsageError(str(error)) from error


def _survey(session: Session, fresh: Spec, saved: Saved | None, register: Register) -> Survey:
    nodes = Nodes(Spec.model_validate(complete(with_additions(session.catalog, fresh, saved).data)))
    gaps = find_gaps(session.catalog, nodes, saved, register)
    return Survey(session, fresh, register, nodes, list(map(_without_secrets, gaps)))


def _without_secrets(gap: Gap) -> Gap:
    """A push's guard knows more forms of secrets than a scan does."""
    evidence = [
        one.model_copy(update={"quote": None}) if one.quote and secrets_in(one.quote) else one
        for one in gap.evidence
    ]
    return gap.model_copy(update={"evidence": evidence})

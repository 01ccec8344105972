"""Prove a Spec's contracts before code is generated from them."""

from unwind_analysis.contracts.presence import has_written_contracts
from unwind_analysis.saved.reading import Saved, SavedError, read_saved_file
from unwind_model.wording import counted
from unwind_play.targets.generating import Request
from unwind_play.targets.state import read_state
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note


def hold_to_contracts(request: Request, *, allows_refuted: bool) -> None:
    """It raises UsageError at a refuted one, and TargetError."""
    saved = _saved(request)
    if saved is None or not has_written_contracts(saved.spec):
        return
    from unwind_analysis.contracts.outcomes import Bounds
    from unwind_analysis.contracts.placing import of_faults, of_outcomes
    from unwind_analysis.contracts.reading import read_contracts
    from unwind_server.cli.prove import NO_SOLVER, Proof, has_solver, lines_of, proof_of

    contracts = read_contracts(saved.spec)
    proof = proof_of(saved, contracts, Bounds()) if has_solver() else Proof(saved, contracts, [])
    judged = of_outcomes(saved, proof.outcomes)
    findings = proof.findings([*of_faults(saved, contracts.faults), *judged])
    for line in lines_of([one for one in findings if one.fails_check]):
        note(line)
    if not has_solver():
        note(f"the contracts were not proved, as {NO_SOLVER}")
    refuted = sum(one.severity == "error" for one in judged)
    if refuted and not (allows_refuted or request.only_plans):
        raise UsageError(
            f"{saved.path} has {counted(refuted, 'refuted contract')}, so nothing was written. "
            "--allow-refuted generates all the same"
        )


def _saved(request: Request) -> Saved | None:
    """A Spec that is missing or cannot be read is the generator's to report."""
    state = read_state(request.target) if request.spec is None and request.target.is_dir() else None
    file = request.spec or (state.spec_file(request.target) if state else None)
    try:
        return read_saved_file(file) if file else None
    except SavedError:
        return None

"""Warn of the open high-priority gaps on what Play builds."""

from pathlib import Path

from unwind_analysis.context.coverage import context_coverage
from unwind_analysis.context.register import REGISTER_PATH, read_register
from unwind_analysis.saved.reading import SavedError, read_saved_file
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.wording import counted
from unwind_play.targets.planning import Plan
from unwind_server.cli.output import note

_MOST_NAMED = 5


def warn_of_gaps(plan: Plan, target: Path) -> None:
    """The register is the one beside the Spec, or else that of the Spec's or the working folder's project."""
    spec = plan.state.spec_file(target)
    homes = (spec.parent, spec.parent / ARTIFACT_FOLDER, Path(ARTIFACT_FOLDER))
    file = next((one / REGISTER_PATH for one in homes if (one / REGISTER_PATH).is_file()), None)
    if file is None:
        return
    try:
        register, saved = read_register({REGISTER_PATH: file.read_bytes()}), read_saved_file(spec)
    except (OSError, SavedError) as error:
        note(f"context gaps were not checked: {error}")
        return
    for _, cause in register.problems:
        note(f"context gaps were not checked: {file} {cause}")
    built = {*plan.state.map, *(hole.id for hole, _ in plan.holes)}
    coverage = context_coverage(saved.spec, register, built)
    if coverage.gaps:
        gaps, nodes = (
            counted(len(coverage.gaps), "open high-priority gap"),
            counted(len(coverage.blocked), "node"),
        )
        note(f"warning: this builds {nodes} with {gaps}, which `unwind gaps --priority high` lists")
        for one in coverage.gaps[:_MOST_NAMED]:
            note(f"  {one.id}  {one.question}")

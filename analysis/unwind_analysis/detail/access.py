"""Decide who may call an endpoint, from its steps and from what happens to a request without credentials."""

from collections.abc import Callable

from unwind_analysis.detail.notes import Notes, Step
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, Guard
from unwind_analysis.shapes.evidence import Evidence
from unwind_model.spec import AuthLevel

_REFUSALS = ("401", "403")


def decide_access(
    notes: Notes, probe: Callable[[bool], Notes], framework: str
) -> tuple[AuthLevel, list[Guard]]:
    """`probe` is told whether the handler itself asks who the user is, and so has to run."""
    levels = {step: _declared_level(step) for step in notes.steps}
    askers = [step for step in notes.steps if step.level is None and (step.schemes or step.reads_identity)]
    if "required" in levels.values():
        # The user is known by now, so a later step can only ask for more.
        levels |= {step: "required" for step in askers if _refuses(notes, step) and not step.is_handler}
    elif askers:
        levels |= _probed_levels(notes, probe(any(step.is_handler for step in askers)), askers)
    is_required = "required" in levels.values()
    for step in notes.steps:
        if levels[step] is None and not step.is_handler and (step.is_opaque or _refuses(notes, step)):
            has_hints = step.hinted_roles or step.hinted_scopes
            # The probe has shown that a step which asks who calls refuses only credentials that are wrong.
            is_settled = is_required or (step in askers and not step.is_opaque)
            levels[step] = "required" if is_required and has_hints else None if is_settled else "unknown"
        elif levels[step] is None and step.is_opaque and not is_required:
            levels[step] = "unknown"
    guards = [_guard(notes, step, level, framework) for step, level in levels.items() if level]
    guards = list({guard._replace(evidence=guards[0].evidence): guard for guard in guards}.values())
    found = {guard.level for guard in guards} | ({"unknown"} if not notes.has_reached_handler else set())
    ranked: tuple[AuthLevel, ...] = ("required", "unknown", "optional")
    return next((level for level in ranked if level in found), "none"), guards


def _declared_level(step: Step) -> AuthLevel | None:
    if step.level == "none":
        return None
    return "unknown" if step.level == "required" and not step.is_by_default else step.level


def _probed_levels(notes: Notes, anonymous: Notes, askers: list[Step]) -> dict[Step, AuthLevel | None]:
    refusing = {(step.name, step.at) for step in anonymous.steps if _refuses(anonymous, step, is_probe=True)}
    refusing |= {(step.name, step.at) for step in anonymous.steps if step.level == "required"}
    is_refused = notes.has_reached_handler and not anonymous.has_reached_handler
    is_refused |= any(step.is_handler for step in askers) and anonymous.is_refused_unlike(notes)
    stopper = anonymous.steps[-1] if is_refused and not anonymous.has_reached_handler else None
    # A step that sends some requests without credentials elsewhere may be turning them away.
    redirecting = {
        (one.step.name, one.step.at) for one in anonymous.outcomes if one.step and one.status[0] == "3"
    }
    # One that was never seen to pass, and does not refuse, stops a probe for some other reason.
    is_stuck = stopper and (stopper.name, stopper.at) not in refusing and anonymous.is_stuck_like(notes)
    is_refused &= not is_stuck
    levels: dict[Step, AuthLevel | None] = {}
    for step in notes.steps:
        if (step.name, step.at) in refusing or (
            stopper and (step.name, step.at) == (stopper.name, stopper.at)
        ):
            level: AuthLevel = "required" if is_refused and step.is_by_default else "unknown"
            levels[step] = level if step.level is None else _declared_level(step)
        elif step in askers:
            is_identified = step.schemes or notes.offered or any(s.schemes or s.level for s in notes.steps)
            # Code that fails without a user, and does not say so, relies on a guard that was not found.
            is_doubtful = step.is_opaque or not is_identified or (is_refused and step.is_handler)
            is_doubtful |= (step.name, step.at) in redirecting and not step.is_handler
            levels[step] = "unknown" if is_doubtful else "optional"
    if "required" in levels.values():
        # What the probe did not reach can only ask for more, as after a guard that is declared.
        reached = {(step.name, step.at) for step in anonymous.steps}
        return {
            step: level
            for step, level in levels.items()
            if level == "required" or (step.schemes and (step.name, step.at) in reached)
        }
    # To use the user that an earlier step has found is no guard.
    is_found = any(step.schemes for step in notes.steps)
    return {s: level for s, level in levels.items() if level != "optional" or s.schemes or not is_found}


def _refuses(notes: Notes, step: Step, *, is_probe: bool = False) -> bool:
    """A redirect refuses too, if it is all that a request without credentials gets."""
    statuses = [one.status for one in notes.outcomes if one.step is step]
    is_final = is_probe and not step.has_passed and all(status[0] != "2" for status in statuses)
    if is_probe and step.is_handler and not is_final:
        # A handler that can still succeed gives a 403 for reasons of its own.
        return "401" in statuses
    return any(status in _REFUSALS or (is_final and status[0] == "3") for status in statuses)


def _guard(notes: Notes, step: Step, level: AuthLevel, framework: str) -> Guard:
    schemes = list(step.schemes)
    if not schemes and level != "unknown":
        earlier = notes.steps[: notes.steps.index(step)]
        schemes = [one for other in earlier for one in other.schemes] + notes.offered or [UNKNOWN_SCHEME]
    is_declared = step.level is not None and step.extractor is not None
    evidence = Evidence("framework" if is_declared else "evaluation", step.extractor or framework, step.at)
    is_demanding = level == "required"
    # A word that it compares only after its last refusal decides nothing.
    idle = {word for word, serial in step.compared.items() if 0 < step.last_refusal < serial}
    scopes, roles = ([w for w in words if w not in idle] for words in (step.hinted_scopes, step.hinted_roles))
    return Guard(
        step.name,
        level,
        tuple(dict.fromkeys(schemes)),
        tuple(dict.fromkeys(step.scopes or scopes * is_demanding)),
        tuple(dict.fromkeys(step.roles or roles * is_demanding)),
        step.is_conditional,
        evidence._replace(kind="usage") if level == "unknown" else evidence,
    )

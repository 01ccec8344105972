"""Check that a route is guarded as the design says."""

from collections.abc import Collection, Iterator

from unwind_analysis import facts
from unwind_analysis.shapes.contract import Contract
from unwind_play.design.nodes import Check, Route
from unwind_play.verifying.markers import letters
from unwind_play.verifying.report import Deviation


def guard_deviations(
    old: Route, new: facts.Route, contract: Contract, holes: Collection[str]
) -> Iterator[Deviation]:
    """A guard whose hole is among the target's `holes` goes by its name. Any other goes by its effect."""
    at, promised = new.registration.focus, old.endpoint.auth
    names = [letters(one.name) for one in contract.guards] + [
        letters(one.name or "") for one in new.middleware
    ]
    gone = [one for one in old.checks if one.guard.gap.id in holes and not _is_named(one, names)]
    if gone and len(contract.guards) < len({one.guard.name for one in old.checks}):
        title = ", ".join(dict.fromkeys(one.guard.title for one in gone))
        yield Deviation(
            f"{new.title} lacks the guard {title}, which it has in the Spec.", at, ("guard", title)
        )
    elif promised == "required" and contract.auth in ("none", "optional"):
        message = f"{new.title} is open to anyone in the code, but needs credentials in the Spec."
        yield Deviation(message, at, ("guard", promised))
    elif promised == "none" and not old.checks and contract.auth == "required":
        message = f"{new.title} needs credentials in the code, but is open to anyone in the Spec."
        yield Deviation(message, at, ("guard", promised))
    roles = {str(role) for one in old.checks for role in one.roles}
    asked = {role for one in contract.guards for role in one.roles}
    if roles and asked and roles != asked:
        was, now = (" or ".join(sorted(one)) for one in (roles, asked))
        message = f"{new.title} needs the role {now} in the code, but {was} in the Spec."
        yield Deviation(message, at, ("roles", was, now))


def _is_named(check: Check, names: list[str]) -> bool:
    return any(letters(check.guard.name.snake) in name for name in names)

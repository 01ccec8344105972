"""Check that a route is guarded as the design says."""

from collections.abc import Collection, Iterator

from unwind_analysis import facts
from unwind_analysis.shapes.contract import Contract
from unwind_play.design.nodes import Route
from unwind_play.verifying.markers import letters
from unwind_play.verifying.report import Deviation


def guard_deviations(
    old: Route, new: facts.Route, contract: Contract, known: Collection[str], holes: Collection[str]
) -> Iterator[Deviation]:
    """A guard goes by its name if that is `known` in the target, and otherwise by its effect."""
    at, promised, names = new.registration.focus, old.endpoint.auth, link_names(new, contract)
    has_too_few = len(contract.guards) < len({one.guard.name for one in old.checks})
    gone = [
        one
        for one in old.checks
        if (name := letters(one.guard.name.snake)) not in names
        and (name in known or (has_too_few and one.guard.gap.id in holes))
    ]
    if gone:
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


def link_names(route: facts.Route, contract: Contract) -> set[str]:
    """Return the letters of each guard's and middleware's own name."""
    written = [*(one.name for one in contract.guards), *(one.name or "" for one in route.middleware)]
    return {letters(name.partition("(")[0].rpartition(".")[2]) for name in written}

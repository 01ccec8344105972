"""Tell a syntax error that may have cost a route from one that cost only its own statement."""

from unwind_analysis.boot import Boot
from unwind_analysis.boot.sites import trigger_offsets
from unwind_analysis.boot.units import ask
from unwind_analysis.syntax import Unit


def is_damaged(unit: Unit, boot: Boot) -> bool:
    """Say whether a broken statement holds a registration, or error recovery has swallowed one."""
    offsets = ask(unit, trigger_offsets, boot.frameworks)
    if not offsets or not unit.errors:
        return False
    broken = [unit.statement_at(error.start, error.end) for error in unit.errors]
    calls = [unit.call_layout(site) for site in boot.visited if site.path == unit.path]
    # A trigger ends within the name of its call or just inside the first argument.
    seen = [(call.name.start, call.arguments[0].end if call.arguments else call.whole.end) for call in calls]
    return any(
        any(statement.touches(offset) for statement in broken)
        or not any(start <= offset <= end for start, end in seen)
        for offset in offsets
    )

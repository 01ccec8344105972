"""Tell a syntax error that may have cost a route from one that cost only its own statement."""

import re

from unwind_analysis.boot import Boot
from unwind_analysis.boot.sites import trigger_offsets
from unwind_analysis.boot.units import ask
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Span

_SIGN_OF_ROUTING = re.compile(
    rb"""["'`]/|\b(app|api|express)\b|(?i:rout|FastAPI|Starlette)"""
    rb"|\w#\w|\b(resources?|namespace|scope|get|post|put|patch|delete) +:"
)


def is_damaged(unit: Unit, boot: Boot) -> bool:
    """Say whether a broken statement looks like routing, or error recovery has swallowed a registration."""
    offsets = ask(unit, trigger_offsets, boot.frameworks)
    if not (offsets or unit.path in boot.evaluated) or not unit.errors:
        return False
    if any(unit.grammar.breaks_declaration(unit.tree, error) for error in unit.errors):
        return True
    broken = [_lines_of_statement(unit, error) for error in unit.errors]
    if any(_SIGN_OF_ROUTING.search(unit.text.data, lines.start, lines.end) for lines in broken):
        return True
    calls = [unit.call_layout(site) for site in boot.visited if site.path == unit.path]
    # A trigger ends within the name of its call or just inside the first argument.
    seen = [(call.name.start, call.arguments[0].end if call.arguments else call.whole.end) for call in calls]
    return any(
        any(lines.touches(offset) for lines in broken)
        or not any(start <= offset <= end for start, end in seen)
        for offset in offsets
    )


def _lines_of_statement(unit: Unit, error: Span) -> Span:
    text, statement = unit.text, unit.statement_at(error.start, error.end)
    return Span(
        unit.path, text.line_start(text.line_of(statement.start)), text.line_end(text.line_of(statement.end))
    )

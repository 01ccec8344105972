"""Turn the ways through a handler into what it requires and what it ensures."""

import re
from collections.abc import Iterator

from unwind_analysis.flows.spelling import QUOTED
from unwind_analysis.operations.classifying import quoted
from unwind_analysis.operations.restating.outline import is_refusal
from unwind_analysis.operations.restating.values import SELF, Term, cell, chosen
from unwind_analysis.operations.restating.walking import Branch, Ending, Ways
from unwind_analysis.shapes.rules import Rule, UnrestatableError, either
from unwind_model.flows import Step
from unwind_model.spec import EntityField

_SINGLY_QUOTED = re.compile(r"'(?:[^'\\]|\\.)*'|" + QUOTED.pattern)
_OF_THE_STORE = re.compile(r"\bself\b|\binput\.\w+\.|\bin [^\W\d]")


def endings(ways: Ways) -> Iterator[Ending]:
    if isinstance(ways, Ending):
        yield ways
    else:
        yield from (*endings(ways.then), *endings(ways.otherwise))


def guards(ways: Ways, doubts: list[str], unless: Rule = False) -> Iterator[tuple[Rule, Step, int | None]]:
    """Yield the negation of each test that leads to no write, with its step and the status of its refusal."""
    if isinstance(ways, Ending) or _is_idle(ways):
        return
    test, step, then, otherwise = ways
    if _is_idle(then) or _is_idle(otherwise):
        refused, rest = (then, otherwise) if _is_idle(then) else (otherwise, then)
        if test:
            yield either([unless, test.no if refused is then else test.yes]), step, _status(refused)
        else:
            doubts.append(f"has the guard {quoted(step.expression)}, which cannot be restated")
        yield from guards(rest, doubts, unless)
        return
    first, second = (list(guards(one, doubts)) for one in (then, otherwise))
    shared = [one for one in first if one in second]
    yield from ((either([unless, rule]), at, status) for rule, at, status in shared)
    for own, outside in ((first, test and test.no), (second, test and test.yes)):
        for rule, at, status in (one for one in own if one not in shared):
            if outside is None:
                doubts.append(f"decides on {quoted(step.expression)}, which cannot be restated")
            else:
                yield either([unless, outside, rule]), at, status


def value_of(ways: Ways, own: EntityField) -> Term:
    """Return what a field has afterwards. It raises UnrestatableError."""
    if isinstance(ways, Branch):
        arms = [value_of(one, own) for one in (ways.then, ways.otherwise) if not _is_idle(one)]
        if arms[0].text == arms[-1].text:
            return max(arms, key=lambda one: one.is_nullable)
        if ways.test:
            return chosen(ways.test, *arms)
    elif ways.change and (term := ways.change.fields.get(own.name)):
        return term
    elif ways.change and own.name not in ways.change.fields and ways.change.step.action == "update":
        return cell(SELF, own)
    raise UnrestatableError


def as_before(text: str) -> str:
    """All that a handler has read is from before its write."""
    if not _OF_THE_STORE.search(_SINGLY_QUOTED.sub("", text)):
        return text
    return f"old{text}" if text.startswith("(") else f"old({text})"


def _is_idle(ways: Ways) -> bool:
    return not any(one.writes or one.is_lost for one in endings(ways))


def _status(ways: Ways) -> int | None:
    statuses = {one.step.status if one.step and is_refusal(one.step) else None for one in endings(ways)}
    status = str(statuses.pop())
    return int(status) if not statuses and re.fullmatch(r"4\d\d", status) else None

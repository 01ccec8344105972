"""Pick out of a step the rules and the constants that may need a reason, before any source is read."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from unwind_analysis.context.literals import MONEY, Chosen, Use, chosen_numbers
from unwind_analysis.context.nodes import words_of
from unwind_analysis.context.sources import without_strings
from unwind_model.flows import Step
from unwind_model.gaps import Audience, GapKind, GapPriority

_PRIORITIES: dict[Use, GapPriority] = {
    "rate": "high",
    "row": "high",
    "threshold": "low",
    "period": "medium",
    "limit": "low",
    "tuning": "low",
    "other": "low",
}
_SPECIAL = re.compile(r'([\w.$()]+) [=!]= "(\w[^"]*)"|(?:starts|ends)_with\(([\w.$()]+), "([\w@][^"]*\w)"\)')
# One row or one person is singled out, where a state or a type would be a case among others.
_NAMING = re.compile(r"\b(id|name|username|login|email|slug|domain|country|sku|customer|tenant)( data)?$")
_STATE = re.compile(r"\b(status|state|tier|plan|role|stage|phase)$")
_PLUMBING = re.compile(
    r"\b(headers?|method|config|env|os|err|error|exc|file|class|dialect|engine|driver|field|column|attribute"
    r"|action|controller|node|element|param|option|key)\b"
)
_KEYWORDS = ("me", "self", "current", "all", "any", "none", "null", "undefined", "new", "latest", "0")
# Everyone knows why a row must exist, be the caller's own or be unique.
_OBVIOUS = re.compile(
    r"\b(ids?|pk|password|pass|hash|token|secret|user|owner|author|name|email|data|errors?|active)\b"
)
_SIGNED_OUT_OR_MISSING = ("401", "404")
_REGULATED = re.compile(r"\b(tax|vat|gdpr|consent|retention|kyc|aml|audit|birth\w*|legal)\b")
_DECIDING = ("write", "job", "event", "http")


class Suspect(NamedTuple):
    """`literal` is the number or the text that was chosen, if there is one."""

    kind: GapKind
    expression: str
    literal: str
    priority: GapPriority
    audience: Audience
    is_number: bool = True

    @property
    def is_case(self) -> bool:
        """Say whether the literal stands for one of several cases, so that a name for it says all."""
        return bool(
            re.search(rf'([=!]=|(?i:status|state|type|role):) "?{re.escape(self.literal)}', self.expression)
        )


def suspects_in(step: Step, fields: Collection[str]) -> Iterator[Suspect]:
    """`fields` are the names of all entities' fields. The likeliest suspect comes first."""
    if step.kind == "condition":
        yield from _rules(step, step.expression or "", fields)
    elif step.kind not in ("config", "throw", "catch", "validate"):
        named = {**(step.values or {}), **(step.query or {})}
        whole = f"{step.result}: " * bool(step.result and "$" not in step.result) + (step.expression or "")
        expressions = (whole, *(f"{name}: {value}" for name, value in named.items()))
        found = [(one, number) for one in expressions for number in chosen_numbers(one)]
        for expression, number in sorted(found, key=lambda one: list(_PRIORITIES).index(one[1].use)):
            priority, audience = _PRIORITIES[number.use], _audience(expression, number)
            yield Suspect("constant", expression, number.spelled, priority, audience)


def _rules(step: Step, test: str, fields: Collection[str]) -> Iterator[Suspect]:
    arms = [one for arm in (*(step.steps or ()), *(step.otherwise or ())) for one in arm.walk()]
    changes = any(_changes_data(one, fields) for one in arms)
    decides = changes or any(_refuses(one) or one.kind in _DECIDING for one in arms)
    refusal = next(filter(_refuses, (step.steps or ())[:2]), None)
    code = without_strings(test)
    is_of_data = any(one in fields for one in re.findall(r"\w+", code)) or re.search(
        r"\b(body|query)\.", code
    )
    is_seen_by_callers = refusal and (refusal.status or "").startswith("4")
    is_of_business = is_of_data or is_seen_by_callers or MONEY.search(" ".join(words_of(code)))
    for number in chosen_numbers(test):
        is_case = re.search(rf"[=!]= {number.spelled}", test)
        if number.use == "tuning" or not (is_of_business or (decides and not is_case)):
            yield Suspect("rule", test, number.spelled, "low", _audience(test, number))
        else:
            priority: GapPriority = "high" if decides and is_of_business else "medium"
            yield Suspect("rule", test, number.spelled, priority, _audience(test, number))
    for found in _SPECIAL.finditer(test) if decides else ():
        operand, text = " ".join(words_of(found[1] or found[3])), found[2] or found[4]
        if _NAMING.search(operand) and not _PLUMBING.search(operand) and text.lower() not in _KEYWORDS:
            yield Suspect("rule", test, text, "high", _audience(test, None), is_number=False)
        elif _STATE.search(operand) and (refusal or changes):
            yield Suspect("rule", test, text, "medium", _audience(test, None), is_number=False)
    if refusal and refusal.status not in _SIGNED_OUT_OR_MISSING and not re.search(r'\d|"|== null', test):
        read = [one for one in re.findall(r"(?<!body)(?<!query)\.(\w+)(?![\w(.])", code) if one in fields]
        if read and not any(_OBVIOUS.search(" ".join(words_of(one))) for one in read):
            yield Suspect("rule", test, "", "medium", _audience(test, None), is_number=False)


def _refuses(step: Step) -> bool:
    return step.kind == "throw" or (step.kind == "respond" and (step.status or "").startswith("4"))


def _changes_data(step: Step, fields: Collection[str]) -> bool:
    if step.kind not in ("compute", "return"):
        return False
    is_rate = any(one.use == "rate" for one in chosen_numbers(f"{step.result}: {step.expression}"))
    return is_rate or (step.result or "").rpartition(".")[2] in fields


def _audience(expression: str, number: Chosen | None) -> Audience:
    if _REGULATED.search(" ".join(words_of(expression))):
        return "compliance"
    if number is None or number.use in ("threshold", "rate", "period"):
        return "stakeholder"
    return "ops" if number.use == "tuning" else "end-user" if number.use == "limit" else "developer"

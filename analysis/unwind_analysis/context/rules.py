"""Find the rules and constants in the Spec's steps that no comment, doc or rationale explains."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.context.literals import numbers_in, value_of
from unwind_analysis.context.making import Finding, lowered
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.context.sources import (
    Source,
    Sources,
    may_hold_secret,
    quotable,
    strings_in,
    without_strings,
)
from unwind_analysis.context.suspects import Suspect, suspects_in
from unwind_analysis.tagged.reading import Docs
from unwind_model.flows import Step
from unwind_model.gaps import GapEvidence

_LEAST_WORDS_OF_A_REASON = 4
_LONGEST_VALUE = 40
_MOST_NAMES = 2
_MOST_CONSTANTS = 3
# An answer explains the gap that it was given to, and none of the node's others.
_STAMPED = re.compile(r"(?m)^.*\[interview:[^\]]*\]$")
_RESULT = re.compile(r"\$([a-z]+)\d+")
# A name with its owners, less a method that is called on it.
_PATH = re.compile(r"(?<![\w$.])[^\W\d]\w*\b(?:\.\w+\b(?!\())*(?!\()")
_NO_TOPIC = re.compile(r"not|and|or|in|is|if|else|null|true|false|this|[A-Z][a-z]\w*")
_CONSTANT = re.compile(r"[A-Z]\w*[A-Z]\w*")


class Rules:
    def __init__(self, nodes: Nodes, sources: Sources, docs: Docs) -> None:
        self._nodes, self._sources = nodes, sources
        self._documented: defaultdict[str | None, list[str]] = defaultdict(list)
        for item in docs.items:
            reasons = (one.rationale or "" for one in item.tags)
            self._documented[nodes.current.get(item.id)] += (*item.prose, *reasons)

    def findings(self) -> Iterator[Finding]:
        constants = defaultdict(list)
        for one in self._one_by_one():
            if one.kind == "constant":
                constants[one.evidence[0].file, one.where].append(one)
            else:
                yield one
        for own in constants.values():
            is_table = len({one.what for one in own}) > _MOST_CONSTANTS
            yield from map(_in_table, own) if is_table else own

    def _one_by_one(self) -> Iterator[Finding]:
        fields = {one.name for entity in self._nodes.spec.entities for one in entity.fields}
        for step, owners in self._nodes.steps:
            suspects = [one for one in suspects_in(step, fields) if not may_hold_secret(one.expression)]
            if suspects and (source := self._sources.get(step.file or "")):
                # One question for a line is enough.
                found = (self._unexplained(step, owners, one, source) for one in suspects)
                yield from list(filter(None, found))[:1]

    def _unexplained(
        self, step: Step, owners: tuple[str, ...], suspect: Suspect, source: Source
    ) -> Finding | None:
        line, priority = step.line or 1, suspect.priority
        lines = source.statement(line)
        code = " ".join(map(source.line, lines))
        rationale = " ".join(_STAMPED.sub("", self._nodes.rationales[one]) for one in owners).strip()
        documented = " ".join(text for one in owners for text in self._documented[one]).strip()
        said = f"{source.prose_around(line)} {rationale} {documented}"
        if source.is_commented(lines) or _is_mentioned(suspect, said):
            return None
        evidence = [GapEvidence(note="No comment says why.", file=step.file, line=line, quote=quotable(code))]
        if suspect.literal and not _is_mentioned(
            suspect, without_strings(code) if suspect.is_number else code
        ):
            # The step has a value where the code has a name, which says at least what it is.
            if suspect.is_case or (defined := self._definition(step.file or "", code, suspect)) is None:
                return None
            evidence, priority = [*evidence, defined], lowered(priority)
        elif rationale or _has_message(step, source):
            priority = lowered(priority)
        where = source.name_at(line) or self._nodes.titles[owners[-1]]
        if suspect.kind == "rule":
            what, subject = (
                _RESULT.sub(r"$\1", suspect.expression),
                f"the rule on {_topic(suspect)} in {where}",
            )
            question = f"What is the reason for {subject}, and must a rebuild keep it?"
        else:
            what, subject = suspect.literal, f"the {suspect.literal} in {where}"
            question = f"Where does {subject} come from, and is it still right?"
        return Finding(
            suspect.kind, what, where, priority, suspect.audience, subject, question, owners, tuple(evidence)
        )

    def _definition(self, path: str, code: str, suspect: Suspect) -> GapEvidence | None:
        """Return where one of the code's names gets the value, unless a comment explains it there."""
        for name in dict.fromkeys(re.findall(r"[A-Za-z_]\w+", without_strings(code), re.ASCII)):
            for file in (path, *(self._sources.setting(name) if _CONSTANT.fullmatch(name) else ())):
                source = self._sources.get(file)
                for line in source.assignments.get(name, ()) if source else ():
                    if source and _is_mentioned(suspect, source.line(line)):
                        quote = quotable(source.line(line))
                        is_open = quote and not source.is_commented(range(line, line + 1))
                        return (
                            GapEvidence(note="It is set here.", file=file, line=line, quote=quote)
                            if is_open
                            else None
                        )
        return None


def _in_table(finding: Finding) -> Finding:
    """A function with many numbers holds data, such as a price list, and is worth one question."""
    subject = f"the numbers in {finding.where}"
    question = f"Where do {subject} come from, and are they still right?"
    return replace(finding, what="", priority=lowered(finding.priority), subject=subject, question=question)


def _is_mentioned(suspect: Suspect, text: str) -> bool:
    if suspect.is_number:
        value, numbers = value_of(suspect.literal), numbers_in(text)
        # People write a rate of 0.95 as 5%.
        percentages = {round(one * 100, 6) for one in (value, abs(1 - value))} if "%" in text else set()
        is_product = "*" in text and math.prod(numbers_in(text)) == value
        return is_product or value in numbers or not percentages.isdisjoint(numbers)
    names = [suspect.literal] if suspect.literal else re.findall(r"\.(\w+)", suspect.expression)
    return any(re.search(rf"(?<!\w){re.escape(one)}(?!\w)", text) for one in names)


def _has_message(step: Step, source: Source) -> bool:
    """A refusal that puts the rule into words leaves only its reason open."""
    lines = [one.line for one in (step.steps or ())[:2] if one.line and one.file == step.file]
    code = " ".join(source.line(one) for line in lines for one in source.statement(line))
    return step.kind == "condition" and any(
        len(one.split()) >= _LEAST_WORDS_OF_A_REASON for one in strings_in(code)
    )


def _topic(suspect: Suspect) -> str:
    """Name a rule by its names and its value. Code stays in the quote, which a team may keep to itself."""
    clauses = re.split(r" (?:and|or) ", suspect.expression)
    clause = (
        next((one for one in clauses if suspect.literal in one), "")
        if suspect.literal
        else suspect.expression
    )
    paths = (one.removesuffix(".data") for one in _PATH.findall(without_strings(clause)))
    names = dict.fromkeys(one.rpartition(".")[2] for one in paths if not _NO_TOPIC.fullmatch(one))
    value = suspect.literal if suspect.is_number else f'"{suspect.literal[:_LONGEST_VALUE]}"'
    named = " and ".join(list(names)[:_MOST_NAMES])
    if not suspect.literal:
        return named
    return f"{named} ({value})" if named else value

"""One text of a Spec with its contracts read. It is immutable."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.contracts.nodes import Operation
from unwind_analysis.contracts.outcomes import Outcome
from unwind_analysis.contracts.placing import node_at, of_faults
from unwind_analysis.contracts.presence import has_written_contracts
from unwind_analysis.contracts.reading import Reading, read_contracts
from unwind_analysis.facts import Diagnostic
from unwind_analysis.saved.reading import Pointer, Saved, read_saved
from unwind_analysis.text import Span, Text

_PROVED_KEYS = ("invariants", "always", "eventually")


class Subject(NamedTuple):
    """What has verdicts: an operation, an entity, a clause, or a list of rules at the top."""

    pointer: Pointer
    operation: Operation | None = None

    def outcomes(self, among: Iterable[Outcome]) -> list[Outcome]:
        return list(filter(self._has, among))

    def _has(self, outcome: Outcome) -> bool:
        """An outcome points elsewhere if a rule is in its way. Two entities' operations may share an id."""
        if (
            self.operation
            and outcome.operation == self.operation.id
            and outcome.pointer[:1] != ("operations",)
        ):
            return True
        return self.pointer in (one[: len(self.pointer)] for one in (outcome.pointer, outcome.other or ()))


@dataclass(frozen=True, eq=False)
class Page:
    """`content` is the same where only comments and layout differ."""

    saved: Saved
    reading: Reading
    content: str
    lints: list[Diagnostic]

    @cached_property
    def subjects(self) -> list[tuple[Span, Subject]]:
        """Those that get a lens, each with the place of its name."""
        reading = self.reading
        written = [one for one in reading.operations if not (one.is_implied or one.is_scanned)]
        ruled = {one.entity for one in written} | {one.entity for one in reading.clauses() if one.is_written}
        subjects = [
            *(Subject((key,)) for key in _PROVED_KEYS if self.saved.data.get(key)),
            *(Subject(one.pointer) for one in reading.entities.values() if one in ruled),
            *(Subject(one.pointer, one) for one in written),
        ]
        return [(self.name_span(one.pointer), one) for one in subjects]

    def name_span(self, pointer: Pointer) -> Span:
        """Return the place of the name that declares something: its key, or the value of its `name`."""
        saved, holder = self.saved, node_at(self.saved, pointer[:-1])
        if holder and (entry := holder.pairs().get(str(pointer[-1]))):
            return saved.tree.span(entry[0])
        return saved.span(*pointer, "name")


def page_of(name: str, text: Text) -> Page | None:
    """Return None for a Spec without contracts. It raises SavedError."""
    saved = read_saved(name, text)
    if not has_written_contracts(saved.spec):
        return None
    reading = read_contracts(saved.spec)
    page = Page(saved, reading, json.dumps(saved.data), of_faults(saved, reading.faults))
    # The tree of a large file is better made here than on the event loop.
    _ = saved.tree, page.subjects
    return page

"""What the parts of a comparison share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.fields.ledger import Code, Ledger, Place, Scope
from unwind_analysis.drift.fields.shape import Shape
from unwind_analysis.drift.fields.stated import Stated
from unwind_analysis.drift.promises import Dialect, Promise, Written
from unwind_analysis.drift.writing import Writer, Writing
from unwind_analysis.facts import Route
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema

# From this confidence up, the code is known to refuse whatever its schema leaves out.
ENFORCED = 0.95


class Endpoint(NamedTuple):
    route: Route
    contract: Contract
    promise: Promise
    scope: Scope

    @property
    def is_declaring(self) -> bool:
        """Whether its handler declares what it takes, so that one which declares nothing takes nothing."""
        return self.route.framework in ("fastapi", "nestjs", "spring")


class Use(NamedTuple):
    """How a value travels. As a parameter or a form's field it `is_text`, whatever its type.

    `outer` is the evidence for the whole payload. `cap` is how sure a saved Spec was of its own side.
    """

    is_request: bool
    outer: Evidence
    is_text: bool = False
    is_partial: bool = False
    cap: float = 1.0


class Pair(NamedTuple):
    """One value as the document states it and as the code has it."""

    subject: str
    stated: Shape
    actual: Shape
    use: Use
    evidence: Evidence
    place: Place
    scope: Scope
    # Whether it is all of a request's body, for which null only means that there is none.
    is_body: bool = False

    @property
    def confidence(self) -> float:
        return min(self.evidence.confidence, self.use.cap)


@dataclass
class Context:
    code: Code
    dialect: Dialect
    stated: Stated
    ledger: Ledger
    writing: Writing | None
    pending: list[Pair] = field(default_factory=list)
    _shapes: dict[int, Shape] = field(default_factory=dict)

    @property
    def is_exact(self) -> bool:
        """A Spec says all that was known, where a document may say less than the code, or more."""
        return self.dialect == "spec"

    def is_enforced(self, evidence: Evidence) -> bool:
        return self.is_exact or evidence.confidence >= ENFORCED

    def may_check_by_hand(self, evidence: Evidence, shape: Shape) -> bool:
        """Say whether the code may insist on an input that its schema leaves optional.

        Rails' `permit` only lets through, and what parses an upload leaves it to the handler to miss one.
        """
        is_lenient = evidence.extractor == "rails" or (
            shape.value("format") == "binary" and evidence.kind == "framework"
        )
        return not self.is_exact and (is_lenient or not self.is_enforced(evidence))

    def habit(self, name: str, instance: Hashable, *, is_kept: bool) -> str | None:
        """Count one case of a habit. A Spec leaves nothing out by habit."""
        self.ledger.count(name, instance, is_kept=is_kept)
        return None if self.is_exact else name

    def actual(self, schema: Schema) -> Shape:
        if id(schema) not in self._shapes:
            self._shapes[id(schema)] = Shape(schema, lambda part: part["$ref"].schema)
        return self._shapes[id(schema)]

    def fields_in(self, written: Written | None) -> list[str]:
        schema = self.stated.schema(written)
        return list(self.stated.shape(schema).properties or ()) if schema else []

    def fix(self, title: str, at: Written | Schema, change: Callable[[Any, Writer], object]) -> Fix | None:
        """Make a fix that changes the data of one node."""
        writing, (tree, node, _) = self.writing, at if isinstance(at, Written) else self.stated.place(at)
        if writing is None:
            return None

        def apply(drafts: Drafts) -> None:
            change(drafts.data(tree, node), Writer(writing, drafts, tree.path))

        return Fix(f"{title} in {tree.path}", apply)

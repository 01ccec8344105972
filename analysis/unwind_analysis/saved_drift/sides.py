"""The two sides of a comparison with a saved Spec, and how a difference between them is put."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import Difference, Fix, severity_of
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.promises import Written
from unwind_analysis.facts import Diagnostic, Related, Route
from unwind_analysis.saved.matching import distinct_routes
from unwind_analysis.saved.reading import Pointer, Saved
from unwind_analysis.storing import Storer
from unwind_analysis.text import Span
from unwind_model import spec


@dataclass(eq=False)
class Sides:
    """The code in the `rebuilt` folders is made from the Spec, and is not what the Spec describes."""

    catalog: Catalog
    saved: Saved
    rebuilt: tuple[str, ...] = ()

    @cached_property
    def routes(self) -> list[Route]:
        routes = self.catalog.analysis.routing.routes
        return distinct_routes(one for one in routes if not one.file.startswith(self.rebuilt))

    @cached_property
    def storer(self) -> Storer:
        """Only fixes need it. It knows every schema, so as to name them as a scan would."""
        return Storer(self.catalog, (one for r in self.routes for one in self.catalog.contract(r).schemas()))

    @cached_property
    def named_schemas(self) -> dict[str, spec.JsonSchema]:
        return self.storer.named_schemas()

    @cached_property
    def is_handwritten(self) -> bool:
        """Whether a person chose what it lists. Fixes may since have added scanned nodes."""
        saved = self.saved.spec
        nodes: list[spec.Endpoint | spec.Entity] = [*saved.endpoints, *saved.entities]
        return not any(map(is_scanned, saved.services)) and not all(map(is_scanned, nodes))

    def stored_entity(self, position: int) -> dict[str, Any]:
        """Return one of the code's entities as a scan would save it."""
        return stored(self._entities[position])

    def written(self, pointer: Pointer) -> Written:
        place = Written(self.saved.tree, self.saved.tree.root)
        for step in pointer:
            if isinstance(step, int):
                place = Written(place.tree, place.node.items[step])
            else:
                place = place.pairs()[step]
        return place

    def fix(self, title: str, pointer: Pointer, change: Callable[[Any], None]) -> Fix:
        """Make a fix that changes the data of one node of the Spec."""
        return Fix(f"{title} in {self.saved.path}", lambda drafts: change(self.draft(drafts, pointer)))

    def draft(self, drafts: Drafts, pointer: Pointer) -> Any:
        return drafts.data(self.saved.tree, self.written(pointer).node)

    def is_unreadable(self, files: Iterable[str | None]) -> bool:
        """Say whether one of these files may declare more than was read, as while it is half typed."""
        analysis, details = self.catalog.analysis, self.catalog.details
        return any(
            details.has_syntax_error(path) if path in analysis.texts else path in analysis.problems
            for path in filter(None, files)
        )

    def difference(
        self,
        code: str,
        subject: str,
        told: str,
        *,
        in_code: Span | None,
        in_spec: Pointer,
        confidence: float,
        promised: str | None = None,
        actual: str | None = None,
        fix: Fix | None = None,
        breaks: bool = False,
        routes: Iterable[Route] = (),
    ) -> Difference:
        """It sits in the code, unless the code lacks the subject. The message is `subject` and `told`."""
        sides = [Related(self.saved.span(*in_spec), f"In the Spec: {promised or 'not there'}")]
        if in_code:
            sides.insert(0 if actual else 1, Related(in_code, f"In the code: {actual or 'not there'}"))
        routes = tuple(routes)
        anchors = [one.registration.name for one in routes[:1] if one.registration.focus == sides[0].span]
        diagnostic = Diagnostic(
            code,
            severity_of(confidence),
            f"{subject} {told}.",
            sides[0].span,
            tuple(one.start for one in anchors),
            subject,
            tuple(sides[1:]),
            breaks,
        )
        return Difference(diagnostic, self.saved.path, confidence, promised, actual, routes, fix=fix)

    def mismatch(self, code: str, subject: str, promised: str, actual: str, **rest: Any) -> Difference:
        told = f"is {actual} in the code, but {promised} in {self.saved.path}"
        return self.difference(code, subject, told, promised=promised, actual=actual, **rest)

    @cached_property
    def _entities(self) -> list[spec.Entity]:
        return Storer(self.catalog).domain()[0]


def stored(node: spec.Node) -> dict[str, Any]:
    return node.model_dump(mode="json", by_alias=True, exclude_none=True)


def is_scanned(node: spec.Service | spec.Endpoint | spec.Fact) -> bool:
    """A scan says all that it knows. What a person leaves out is not known."""
    return bool(getattr(node, "evidence", None)) or any(one.extractor for one in node.provenance)


def states(node: spec.Node, name: str) -> bool:
    return name in node.model_fields_set


def files_of(node: spec.Endpoint | spec.Fact | spec.Transition) -> list[str | None]:
    return [one.file for one in node.provenance]

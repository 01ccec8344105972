"""Give a definition's edges their targets and their lines."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.functions.outline import Definition
from unwind_analysis.functions.surveyor import Reach
from unwind_analysis.graph.index import Index
from unwind_analysis.placing import Placer
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.steps import Function
from unwind_analysis.text import Span
from unwind_model.graph import EdgeKind, GraphEdge, Resolution
from unwind_model.ids import entity_id

_ASSIGNS = re.compile(
    rb"\s*(?P<also_reads>(?:[-+*/%|&^?]{1,2}|<<|>>)(?==)|\+\+|--)?"  # as in `+=`
    rb"(?::[^=\n]+)?(?P<sets>=(?![=>~]))?"
)


class Link(NamedTuple):
    """`target` is a definition of the project and, with `field`, the class of the source's object."""

    kind: EdgeKind
    source: Definition
    name: str
    resolution: Resolution
    span: Span
    line: int
    target: Definition | None = None
    entity: Entity | None = None
    field: str | None = None

    @property
    def target_id(self) -> str | None:
        if self.entity:
            return entity_id(self.entity.at.path, self.entity.name, self.entity.table)
        return self.target.id if self.target else None

    @property
    def edge(self) -> GraphEdge:
        return GraphEdge.model_construct(
            kind=self.kind,
            source=self.source.id,
            target=self.target_id,
            name=self.name,
            field=self.field,
            resolution=self.resolution,
            file=self.span.path,
            line=self.line,
        )


class Linker:
    def __init__(self, index: Index, make_placer: Callable[[], Placer]) -> None:
        self._index = index
        self._make_placer = make_placer
        self._links: dict[Definition, list[Link]] = {}
        self._bases: dict[Definition, list[Link]] = {}

    @cached_property
    def placer(self) -> Placer:
        """It needs every entity, so it waits for the first read or write."""
        return self._make_placer()

    def links(self, source: Definition) -> list[Link]:
        """Return them in the order of the text."""
        if source not in self._links:
            found = (link for one in self._index.details.survey(source) for link in self._link(source, one))
            distinct = {(one.kind, one.name, one.span, one.target): one for one in found}
            self._links[source] = sorted(distinct.values(), key=lambda one: one.span.start)
        return self._links[source]

    def has(self, source: Definition) -> bool:
        return source in self._links

    def bases(self, cls: Definition) -> list[Link]:
        if cls not in self._bases:
            self._bases[cls] = [
                link for one in self._index.details.bases(cls) for link in self._link(cls, one)
            ]
        return self._bases[cls]

    def _link(self, source: Definition, reach: Reach) -> Iterator[Link]:
        index = self._index
        target = index.defined_at(reach.target) if reach.target else None
        name = target.name if target else reach.name

        def at(span: Span) -> Link:
            return Link(reach.kind, source, name, reach.resolution, span, index.analysis.line(span), target)

        if reach.step:
            entity, named = self.placer.entity_of(reach.step), reach.step.entity
            name = entity.name if entity else named if isinstance(named, str) else "(…)"
            link = at(self._span(source, reach.at, reach.name))
            yield link._replace(entity=entity, resolution="project" if entity else "unresolved")
        elif reach.kind in ("reads", "writes"):
            cls = source.parent if source.parent and source.parent.kind == "class" else None
            for span in self._uses(source, reach) or [index.span(source)]:
                yield at(span)._replace(target=cls or self._receiver(source), field=reach.name)
        elif reach.kind == "calls":
            link = at(self._span(source, reach.at, target.last_name if target else name))
            # A function without a name is part of the definition around it.
            around = (
                index.definition(Function("", reach.target, False)) if reach.target and not target else None
            )
            if around != source:
                yield link._replace(target=target or around, name=name or "(…)")
        else:
            yield at(self._span(source, None, re.split(r"\W+", name)[-1]))

    def _span(self, source: Definition, at: ir.Site | None, word: str) -> Span:
        unit = self._index.details.unit(source.at.path)
        found = unit.called_span(at) if unit and at and unit.has_site(at) else None
        return found or next(self._mentions(source, word), None) or self._index.span(source)

    def _mentions(self, source: Definition, word: str, before: bytes = b"") -> Iterator[Span]:
        whole, named = self._index.whole(source), self._index.span(source)
        pattern = re.compile(
            rb"%b(?<![\w$])(%b)(?![\w$])" % (before, re.escape(word.encode(errors="replace")))
        )
        if word and (unit := self._index.details.unit(whole.path)):
            for match in pattern.finditer(unit.text.data, named.end, whole.end):
                if not unit.is_in_string(match.start(1)) and not unit.is_in_comment(match.start(1)):
                    yield Span(whole.path, *match.span(1))

    def _uses(self, source: Definition, reach: Reach) -> list[Span]:
        """The IR says whether a field is read or set, and has no site for it. The text says where."""
        data = self._index.analysis.texts[source.at.path].data
        owned = rb"(?:\b%b\??\.)" % re.escape(reach.owner.encode(errors="replace"))
        found = []
        mentions = list(self._mentions(source, reach.name, owned)) if reach.owner else []
        for span in mentions or self._mentions(source, reach.name, rb"(?<!\.)"):
            after = _ASSIGNS.match(data, span.end)
            assert after, "all of the pattern is optional"
            is_set = bool(after["sets"] or after["also_reads"])
            found += (
                [span] if (is_set if reach.kind == "writes" else after["also_reads"] or not is_set) else []
            )
        return found

    def _receiver(self, method: Definition) -> Definition | None:
        """Go declares a method beside its type, in any file of the package."""
        name, folder = method.name.rpartition(".")[0], method.at.path.rpartition("/")[0]
        paths = (one for one in self._index.paths if one.rpartition("/")[0] == folder)
        nearby = (one for path in (method.at.path, *paths) for one in self._index.details.outline(path))
        return next((one for one in nearby if (one.kind, one.name) == ("class", name)), None)

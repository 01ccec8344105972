"""Holes in a generated service. Its kit prints conventions and checks each fill, which must also verify."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from unwind_analysis.catalog import Catalog
from unwind_analysis.languages import language_of
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_play.conventions.programs import NoConventionError, program_for
from unwind_play.design.nodes import Gap
from unwind_play.filling.checking import KitCheck
from unwind_play.filling.documents import docs_folders
from unwind_play.filling.filler import Order, order_of
from unwind_play.filling.prompts import Part, doc_parts, excerpt_of
from unwind_play.fills import FillError
from unwind_play.holes import Hole, HoleIndex
from unwind_play.imports import bindings_of
from unwind_play.kits.errors import KitError
from unwind_play.programs import Code
from unwind_play.targets.opening import Target, line_length
from unwind_play.targets.state import STATE_PATH
from unwind_play.verifying.rating import rate
from unwind_play.verifying.report import Report

_MOST_DIFFERENCES = 10
# For the other files in a prompt, in bytes.
_ROOM = 24_000


def target_around(file: Path, root: Path) -> Path | None:
    """Return the nearest target that holds the file. One above `root` is not looked for."""
    inside = (one for one in file.parents if one.is_relative_to(root))
    return next((one for one in inside if (one / STATE_PATH).is_file()), None)


class InTarget:
    """It orders fills and judges them. It alone uses `project`, whose buffers hold the drafts."""

    def __init__(
        self, target: Target, project: Project, report: Callable[[str], None] = lambda _: None
    ) -> None:
        self._target, self._project, self._report = target, project, report
        self._gaps = {str(one.id): one for one in target.design.gaps}
        self._holes = HoleIndex()
        self._drafted: set[str] = set()
        self._known: tuple[dict[str, Text], Report] | None = None
        self._notes: list[str] = []
        self._check: KitCheck | None = None

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *(self._check.notes if self._check else ())]

    def order(self, hole: Hole, text: Text) -> Order:
        gap = self._gaps.get(hole.id)
        order = order_of(hole, text, self.convention_for(hole), partial(self._briefing, hole, text, gap))
        return order._replace(width=line_length(self._target.kit))

    async def require_sound(self, before: Mapping[str, Text], after: Mapping[str, Text]) -> None:
        self._report("Verifying")
        known, report = self.rating_of(before), self._rated(after)
        if worse := _worse(known, report):
            raise FillError(f"it no longer verifies: {'; '.join(worse[:_MOST_DIFFERENCES])}")
        if self._command:
            self._report("Running the kit's check")
            setup = self._target.kit.commands.get("setup")
            self._check = self._check or KitCheck(self._project.workspace.root, self._command, setup)
            await self._check.require_no_new_failure(before, after)
        self._known = dict(after), report

    def rating_of(self, texts: Mapping[str, Text]) -> Report:
        if self._known is None or self._known[0] != texts:
            self._known = dict(texts), self._rated(texts)
        return self._known[1]

    def convention_for(self, hole: Hole) -> Code | str:
        """Return the code, or why there is none."""
        kit, design, gap = self._target.kit, self._target.design, self._gaps.get(hole.id)
        if gap is None:
            return "the Spec has no node for this hole"
        if kit.stack is None:
            return f"the kit {kit.name} names no stack"
        try:
            return kit.stack.code_for(program_for(gap, design), gap, kit, design)
        except NoConventionError as error:
            return str(error)

    def close(self) -> None:
        if self._check:
            self._check.close()

    @cached_property
    def _command(self) -> list[str] | None:
        try:
            return self._target.kit.command("check")
        except KitError as error:
            self._notes.append(str(error))
            return None

    def _briefing(self, hole: Hole, text: Text, gap: Gap | None) -> list[Part]:
        folder, state, spec = self._project.workspace.root, self._target.state, self._target.design.spec
        nodes = list(map(str, gap.nodes)) if gap else [hole.id]
        excerpt = excerpt_of(spec, nodes, is_shared=hole.attributes.get("kind") in ("auth", "type"))
        parts, room = [*excerpt.parts, *doc_parts(hole, docs_folders(folder, state.spec_file(folder)))], _ROOM
        for path in self._neighbours(hole.marker.path, text, excerpt.related):
            if (own := self._project.workspace.text(path)) and len(own.data) <= room:
                parts.append(Part(f"The file {path}", own.data.decode(errors="replace")))
                room -= len(own.data)
        return parts

    def _neighbours(self, path: str, text: Text, related: list[str]) -> list[str]:
        """Return the files that a fill may want to use, the likeliest first.

        All are ones that the generator wrote, so none is the legacy source.
        """
        state, language = self._target.state, language_of(path)
        top = "".join(path.partition("/")[:2]) if "/" in path else ""
        own = [
            one for one in state.files if one != path and one.startswith(top) and language_of(one) is language
        ]
        tables = {one.name.snake for one in self._target.design.tables if one.id in related}
        imported = {
            word.replace("-", "_")
            for one in bindings_of(path, text)
            for word in (*re.split(r"[./]", one.module), one.name)
        }
        stems = {one: PurePosixPath(one).stem.replace("-", "_") for one in own}
        ranked = [
            *(one for one in own if stems[one] in tables),
            *(one for node in related for one in state.map.get(node, ()) if one in stems),
            *sorted((one for one in own if stems[one] in imported), key=lambda one: one.count("/")),
            *(one for one in own if one.count("/") == top.count("/")),
        ]
        return list(dict.fromkeys(ranked))

    def _rated(self, texts: Mapping[str, Text]) -> Report:
        project = self._project
        for path in self._drafted | texts.keys():
            if project.workspace.text(path) is not texts.get(path):
                project.workspace.set_buffer(path, texts.get(path))
        self._drafted = set(texts)
        analysis = project.analyse()
        catalog, holes = Catalog(analysis, project.details), self._holes.update(analysis.texts)
        return rate(self._target.design, self._target.kit, catalog, holes)


def _worse(before: Report, after: Report) -> list[str]:
    found: list[str] = []
    for old, new in zip(before.ratings, after.ratings, strict=True):
        found += [f"{new.title} is missing"] * (new.state == "missing" != old.state)
        found += (one.rstrip(".") for one in new.differences if one not in old.differences)
    return list(dict.fromkeys(found))

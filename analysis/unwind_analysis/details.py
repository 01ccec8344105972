"""Payloads, guards and entities. They are worked out on demand, and kept until what they read changes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.boot import Boot
from unwind_analysis.boot.regions import Region
from unwind_analysis.boot.units import Units, ask
from unwind_analysis.config import CONFIG_FILE
from unwind_analysis.detail.contracts import contract_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.memory import Memory
from unwind_analysis.detail.session import Session
from unwind_analysis.domain.collect import complete
from unwind_analysis.domain.plain_classes import classes_with_id
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.evaluate.values import Library
from unwind_analysis.facts import Route
from unwind_analysis.flows.machine import FlowMachine
from unwind_analysis.flows.tracing import trace_handler, trace_route
from unwind_analysis.frameworks import LANGUAGE_OF_FRAMEWORK
from unwind_analysis.functions.bodies import bodies_of, fingerprint_of
from unwind_analysis.functions.outline import Definition, outline_of
from unwind_analysis.functions.surveying import all_unresolved, bases_of, survey
from unwind_analysis.functions.surveyor import Reach, SurveyMachine
from unwind_analysis.functions.tracing import trace_function
from unwind_analysis.languages import LANGUAGES, Language, language_of
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.steps import Function, Trace
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Span, Text

_LANGUAGES = {
    framework: one
    for framework, name in LANGUAGE_OF_FRAMEWORK.items()
    for one in LANGUAGES
    if one.name == name
}
_WORD = re.compile(rb"""[\w$]+|"[^"\n]*"|`[^`\n]*`|\[[^\]\n]*\]|""")


class BusyError(BaseException):
    """The answer needs a machine, and that may be in the midst of other work."""


class _Setting(NamedTuple):
    """What a memory and its sessions are for."""

    language: Language
    boot: Boot
    region: Region


class Details:
    """It belongs to its project's thread. What it returns is immutable."""

    def __init__(self, units: Units, work: Counter[str]) -> None:
        self.is_cancelled: Callable[[], bool] = lambda: False
        # A flow can take a second, so one that nobody has asked for also gives way to a question.
        self.is_needed_elsewhere: Callable[[], bool] = lambda: False
        self._units = units
        self._work = work
        self._boots: dict[str, list[Boot]] = {}
        self._settings: dict[tuple[str, str], _Setting] = {}
        self._memories: dict[_Setting, Memory] = {}
        self._sessions: dict[tuple[_Setting, type[DetailMachine]], Session] = {}
        self._is_interrupted = False
        self._under_way: Route | None = None

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Within other work, give only what is remembered. Anything else raises `BusyError`."""
        self._is_interrupted = True
        try:
            yield
        finally:
            self._is_interrupted = False

    def require_turn(self) -> None:
        if self._is_interrupted:
            raise BusyError

    def update(self, boots: dict[str, list[Boot]], changed: set[str]) -> None:
        """A machine holds code as it was, so any change to what it read ends it. Results can outlive it."""
        for setting, memory in list(self._memories.items()):
            stale = memory.forget(changed) if setting.boot in boots[setting.language.name] else None
            if stale is None:
                del self._memories[setting]
            if stale != 0:
                self._sessions = {key: one for key, one in self._sessions.items() if key[0] != setting}
        if boots != self._boots:
            self._boots, self._settings = boots, {}

    def contract(self, route: Route) -> Contract:
        def compute(session: Session) -> Contract:
            self._work["contracts"] += 1
            return contract_of(session, route.linked)

        with self._session(self._setting_of(route)) as session:
            self._under_way = route
            contract = session.memo(route.linked, partial(compute, session), Contract())
            self._under_way = None
            return contract

    @property
    def steps(self) -> int:
        """The steps that the present machines have taken."""
        return sum(session.vm.budget.steps for session in self._sessions.values())

    def trace(self, route: Route, depth: int, *, is_of_handler: bool = False) -> Trace:
        def compute(session: Session) -> Trace:
            self._work["flows"] += 1
            return (trace_handler if is_of_handler else trace_route)(session, route.linked, depth)

        key = "handler" if is_of_handler else "flow", route.linked, depth
        with self._session(self._setting_of(route), FlowMachine) as session:
            return session.memo(key, partial(compute, session), Trace())

    def trace_function(self, function: Function | Definition, depth: int) -> Trace:
        """Its first step is the function itself. One that has no name has no steps."""
        language = language_of(function.at.path)
        found = next((one for one in self.outline(function.at.path) if one.at == function.at), None)
        if language is None or found is None or not found.is_function:
            return Trace()

        def compute(session: Session) -> Trace:
            self._work["flows"] += 1
            return trace_function(session, found, depth)

        with self._session(self._setting(language, function.at.path), FlowMachine) as session:
            return session.memo(("flow", found, depth), partial(compute, session), Trace())

    def imports(self, path: str) -> list[str | Library]:
        """Return the origins of what a file imports, as `Semantics.origins` gives them."""
        language, unit = language_of(path), self.unit(path)
        if language is None or unit is None:
            return []
        bodies = (body for one in self.outline(path) for body in bodies_of(unit, one))
        nodes = [one for body in bodies for one, _ in body.nodes]
        with self._session(self._setting(language, path), FlowMachine) as session:
            rules = session.vm.language
            return [
                one for node in filter(None, map(rules.as_import, nodes)) for one in rules.origins(path, node)
            ]

    def outline(self, path: str) -> tuple[Definition, ...]:
        unit = self.unit(path)
        return ask(unit, outline_of) if unit else ()

    def parameters(self, function: ir.Site) -> list[str]:
        """Return the names of a function's parameters, without its own object's."""
        found = next((one for one in self.outline(function.path) if one.at == function), None)
        unit = self._units.get(function.path)
        body = unit.body(found.body) if unit and found else None
        own = (
            [one for one in body.parameters if one.name or isinstance(one.target, ir.Unpack)] if body else []
        )
        # One that is taken apart has no name.
        names = [one.name or f"argument{place}" for place, one in enumerate(own, 1)]
        return [name for name in names if name not in ("self", "cls") and not name.startswith("<")]

    def survey(self, definition: Definition) -> tuple[Reach, ...]:
        """Return what a definition calls, reads and writes."""
        language, unit = language_of(definition.at.path), self.unit(definition.at.path)
        if language is None or unit is None:
            return ()
        bodies = bodies_of(unit, definition)

        def compute(session: Session) -> tuple[Reach, ...]:
            self._work["surveys"] += 1
            return survey(session, definition, bodies)

        key = "edges", definition, fingerprint_of(bodies)
        with self._session(self._setting(language, definition.at.path), SurveyMachine) as session:
            return session.memo(key, partial(compute, session), all_unresolved(bodies))

    def bases(self, cls: Definition) -> tuple[Reach, ...]:
        if (language := language_of(cls.at.path)) is None:
            return ()
        with self._session(self._setting(language, cls.at.path), SurveyMachine) as session:
            return session.memo(("bases", cls), partial(bases_of, session, cls), ())

    def unit(self, path: str) -> Unit | None:
        self._poll()
        return self._units.get(path)

    def has_trace(self, route: Route, depth: int) -> bool:
        memory = self._memories.get(self._setting_of(route))
        return memory is not None and memory.has(("flow", route.linked, depth))

    def remembered(self, route: Route) -> Contract | None:
        """Return a route's contract if it is already worked out."""
        memory = self._memories.get(self._setting_of(route))
        if memory is None or route is self._under_way or not memory.has(route.linked):
            return None
        touched, contract = memory.touched, memory.memo(route.linked, Contract, Contract())
        memory.touched = touched
        return contract

    def entities(self, roots: list[str]) -> list[Entity]:
        """`roots` are the folders of the services."""
        present = [
            _Setting(language, boot, boot.reads.region)
            for language in LANGUAGES
            for boot in self._boots[language.name]
            if self._units.own_files(language, boot.reads.region)
        ]
        declared = self._gather(present, lambda one: [e for model in one.models for e in one.entities(model)])

        def plain_classes(starts: tuple[str, ...]) -> list[Entity]:
            serving = [one for one in present if one.boot.frameworks] or present
            return self._gather(serving, partial(classes_with_id, roots=starts))

        return complete(declared, self._units, roots, plain_classes, self._poll)

    def span(self, site: ir.Site | None, name: str | None = None) -> Span | None:
        """Return the name of what is declared at a site. A field that is only read there is looked for."""
        whole = self.whole(site) if site else None
        if site is None or whole is None:
            return None
        unit = self._units.get(site.path)
        if unit is None or site.body == ir.BY_OFFSET:
            return whole
        declared = unit.name_span(site)
        if name and unit.text.slice(declared.start, declared.end) != name:
            word = re.escape(name.encode(errors="replace"))
            for pattern in (rb"(?<=[.'\":])%b(?![\w$])", rb"(?<![\w$])%b(?![\w$])"):
                if found := re.compile(pattern % word).search(unit.text.data, whole.start, whole.end):
                    return Span(site.path, *found.span())
        return declared if declared.end > declared.start else whole

    def whole(self, site: ir.Site) -> Span | None:
        """Return all that stands at a site."""
        if site.body != ir.BY_OFFSET and (unit := self._units.get(site.path)):
            return unit.span(site) if unit.has_site(site) else None
        text = self._units.workspace.text(site.path) if site.path != CONFIG_FILE else None
        word = text and _WORD.match(text.data, site.ordinal)
        return Span(site.path, *word.span()) if word else None

    def has_syntax_error(self, path: str) -> bool:
        if path.endswith(".prisma") and (text := self._units.workspace.text(path)):
            return _is_malformed_prisma(text)
        unit = self._units.get(path)
        return bool(unit and unit.errors)

    def _gather(self, settings: list[_Setting], find: Callable[[Session], list[Entity]]) -> list[Entity]:
        """Several services find a shared file's entities. Those of the file's own setting are preferred."""
        found: list[Entity] = []
        strays: dict[tuple[ir.Site, str], Entity] = {}
        pending = list(settings)
        for setting in pending:
            with self._session(setting) as session:
                for entity in find(session):
                    if (own := self._setting(setting.language, entity.at.path)) == setting:
                        found.append(entity)
                    else:
                        strays.setdefault((entity.at, entity.name), entity)
                        pending += [own] * (own not in pending)
        known = {(one.at, one.name) for one in found}
        return found + [one for key, one in strays.items() if key not in known]

    def _setting_of(self, route: Route) -> _Setting:
        return self._setting(_LANGUAGES[route.framework], route.linked.trail.routers[0].at.path)

    def _setting(self, language: Language, path: str) -> _Setting:
        """A file that several services share is read with all of them in view."""
        if (key := (language.name, path)) not in self._settings:
            first, *others = (one for one in self._boots[language.name] if one.reads.sees(path))
            homes = frozenset(home for one in others for home in one.reads.region.homes)
            self._settings[key] = _Setting(language, first, first.reads.region.joined(homes))
        return self._settings[key]

    @contextmanager
    def _session(self, setting: _Setting, machine: type[DetailMachine] = DetailMachine) -> Iterator[Session]:
        self.require_turn()
        (language, boot, region), key = setting, (setting, machine)
        if setting not in self._memories:
            self._memories[setting] = Memory(self._units, language, self._poll, region)
        try:
            if key not in self._sessions:
                self._work["machines"] += 1
                stops = self._stops_flow if machine is FlowMachine else self._stops
                self._sessions[key] = Session(language, boot, self._memories[setting], stops, machine)
            yield self._sessions[key]
        except CancelledError:
            # A module or a class may be half made.
            self._sessions.pop(key, None)
            raise

    def _stops(self) -> bool:
        return self.is_cancelled()

    def _stops_flow(self) -> bool:
        return self.is_cancelled() or self.is_needed_elsewhere()

    def _poll(self) -> None:
        if self._stops():
            raise CancelledError


@lru_cache(maxsize=64)
def _is_malformed_prisma(text: Text) -> bool:
    from unwind_analysis.orms.javascript.prisma.parsing import is_malformed

    return is_malformed(text.data)

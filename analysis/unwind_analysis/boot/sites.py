"""Candidate sites: the calls that could build routes, by their syntax alone."""

from collections import defaultdict
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.units import ask
from unwind_analysis.frameworks.framework import Framework, SiteKind, leading_text
from unwind_analysis.languages.filesystem import ancestors
from unwind_analysis.routing.records import BodyId
from unwind_analysis.syntax import Unit

Frameworks = tuple[Framework, ...]


class Candidate(NamedTuple):
    at: ir.Site
    kind: SiteKind
    name: str | None
    path: str | None
    decorates: bool


class Holder(NamedTuple):
    """A body with candidate sites. It holds no site's ordinal, which an edit within the body would change."""

    key: ir.BodyKey
    # Those of the body around it, and its own.
    names: tuple[str | None, str | None]
    kinds: frozenset[SiteKind]


class Sites:
    """The evaluator's `Wiring`."""

    def __init__(self, reads: Reads, frameworks: Frameworks) -> None:
        self._reads = reads
        self._frameworks = frameworks
        by_file = reads.search(_holders, frameworks)
        self.holders = {(path, holder.key): holder for path, found in by_file.items() for holder in found}
        self._folders = {folder for path in by_file for folder in ancestors(path)}
        self._enclosing = {(path, key[:end]) for path, key in self.holders for end in range(len(key) + 1)}
        self._by_name: defaultdict[str | None, list[BodyId]] = defaultdict(list)
        for identity, holder in self.holders.items():
            self._by_name[holder.names[-1]].append(identity)
        makers = (holder for holder in self.holders.values() if SiteKind.APP in holder.kinds)
        self._makers = {name for holder in makers for name in holder.names if name} - {
            "constructor",
            "__init__",
        }
        self._candidates: dict[BodyId, dict[ir.Site, Candidate]] = {}

    def in_file(self, path: str) -> bool:
        # Another service's sites are not known here, so the answer may be wrong until the two are joined.
        self._reads.rely_on(path)
        return (path, ()) in self._enclosing

    def in_folder(self, folder: str) -> bool:
        return folder in self._folders

    def in_body(self, path: str, key: ir.BodyKey) -> bool:
        return (path, key) in self._enclosing

    def directly_in_body(self, path: str, key: ir.BodyKey) -> bool:
        return (path, key) in self.holders

    def is_named_in(self, names: frozenset[str | None]) -> bool:
        return not self._makers.isdisjoint(names)

    def methods_named(self, name: str) -> list[BodyId]:
        return self._by_name.get(name, [])

    def is_site(self, site: ir.Site) -> bool:
        return (site.path, site.body) in self.holders and site in self.candidates(site.path, site.body)

    def candidates(self, path: str, key: ir.BodyKey) -> dict[ir.Site, Candidate]:
        if (path, key) not in self._candidates:
            found = self._reads.of_file(path, _candidates_in, self._frameworks, key) or ()
            self._candidates[path, key] = {candidate.at: candidate for candidate in found}
        return self._candidates[path, key]


def imports(unit: Unit, packages: tuple[str, ...]) -> bool:
    return any(unit.grammar.imports_package(unit.text.data, package) for package in packages)


def kinds_of_sites(unit: Unit, framework: Framework) -> tuple[SiteKind, ...]:
    found = {candidate.kind for candidate in _all_candidates(unit, (framework,))}
    return tuple(kind for kind in SiteKind if kind in found)


def trigger_offsets(unit: Unit, frameworks: Frameworks) -> list[int]:
    triggers = {trigger for framework in frameworks for trigger in framework.triggers}
    return sorted({match.end() - 1 for trigger in triggers for match in trigger.finditer(unit.text.data)})


def calling_bodies(unit: Unit, name: str) -> tuple[ir.BodyKey, ...]:
    """Return the bodies that call something of this name, or pass it to a call."""
    calls = unit.calls_near(unit.find_word(name))
    return tuple(
        dict.fromkeys(
            call.at.body
            for call in calls
            if ir.called_name(call) == name or name in map(ir.label, call.arguments)
        )
    )


def _all_candidates(unit: Unit, frameworks: Frameworks) -> list[Candidate]:
    found = []
    for call in unit.calls_near(ask(unit, trigger_offsets, frameworks)):
        if kind := next(filter(None, (framework.classify(call) for framework in frameworks)), None):
            path = leading_text(call.arguments[0]) if call.arguments else None
            # A pattern such as `POST /orders` names its method, as the call otherwise does.
            name, _, rest = (path or "").partition(" ")
            if name.isupper() and rest.startswith("/"):
                found.append(Candidate(call.at, kind, name, rest, call.decorates))
            else:
                found.append(Candidate(call.at, kind, ir.called_name(call), path, call.decorates))
    return found


def _candidates_in(unit: Unit, frameworks: Frameworks, key: ir.BodyKey) -> tuple[Candidate, ...]:
    return tuple(one for one in ask(unit, _all_candidates, frameworks) if one.at.body == key)


def _holders(unit: Unit, frameworks: Frameworks) -> tuple[Holder, ...]:
    kinds: defaultdict[ir.BodyKey, set[SiteKind]] = defaultdict(set)
    for candidate in ask(unit, _all_candidates, frameworks):
        kinds[candidate.at.body].add(candidate.kind)
    return tuple(
        Holder(key, (unit.body_name(key[:-1]), unit.body_name(key)), frozenset(found))
        for key, found in kinds.items()
    )

"""Make each change to one document, and judge what is found and how it is mended."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from random import Random
from typing import NamedTuple

from benchmarks.drift.application import Application, Files
from benchmarks.drift.mutations import KINDS, Kind, Place
from benchmarks.drift.respellings import respellings
from benchmarks.drift.source import (
    Json,
    Pointer,
    Source,
    changed_places,
    copy_of,
    differs_only_where_changed,
    is_within,
)
from benchmarks.drift.truth import Fact, facts_of, operations
from unwind_analysis.drift.differences import Difference
from unwind_analysis.fixing import edits_of
from unwind_analysis.text import Span, Text, apply_edits

CLEAN, NO_FIX = "clean", "no fix"

_SHELVES = (("components", "schemas"), ("definitions",))


class Trial(NamedTuple):
    """`new` are all the findings that the change caused. `fix` is `CLEAN`, `NO_FIX` or what went wrong."""

    kind: str
    where: str
    is_shared: bool
    new: list[str]
    is_found: bool
    is_warning: bool
    fix: str | None

    @property
    def is_faultless(self) -> bool:
        return self.is_found and self.fix == CLEAN and not (self.is_shared and len(self.new) > 1)


class Respelled(NamedTuple):
    """`changes` are the findings that came or went."""

    name: str
    where: str
    changes: list[str]


class Subject:
    """A document and its application. The same seed gives the same trials."""

    def __init__(self, application: Application, path: str, text: str, seed: int) -> None:
        self._application, self._path, self._seed = application, path, seed
        self._name = f"{application.name} {path.rpartition('/')[2]}"
        self._source = Source(text)
        self._facts = facts_of(self._source.data, application.spec, application.text)
        self._known = application.findings({path: text})

    def mutate(self, each: int) -> Iterator[Trial]:
        for kind in KINDS:
            random = Random(f"{self._seed} {self._name} {kind.name}")
            yield from (self._try(kind, fact, random) for fact in self._sample(kind, each, random))

    def respell(self) -> Iterator[Respelled]:
        """The document has drifted first, so that a respelling which blinds the comparison shows too."""
        random = Random(f"{self._seed} {self._name}")
        data = self._drifted(random)
        text = self._source.rewritten(data)
        before = self._meanings({self._path: text})
        is_fastapi = any("fastapi" in one["frameworks"] for one in self._application.spec["services"])
        # Where the project's own code raises a 422 too, it is not the framework's to drop.
        own = {one.at[:-1] for one in self._facts if (one.aspect, one.name) == ("error status", "422")}
        validated = [at for at, _ in operations(data) if is_fastapi and at not in own]
        for name, files in respellings(self._path, text, data, random, validated):
            after = self._meanings(files)
            changes = [f"- {before[one]}" for one in before if one not in after]
            yield Respelled(name, self._name, changes + [f"+ {after[k]}" for k in after if k not in before])

    def _sample(self, kind: Kind, size: int, random: Random) -> list[Fact]:
        facts = [one for one in self._facts if one.aspect in kind.aspects]
        return random.sample(facts, min(size, len(facts)))

    def _drifted(self, random: Random) -> Json:
        data: Json = copy_of(self._source.data)
        taken: set[Pointer] = set()
        for kind in KINDS:
            for fact in self._sample(kind, 1, random):
                home = fact.at[: 3 if fact.at[0] == "components" else 2]
                if home not in taken:
                    taken.add(home)
                    kind.change(data, fact, random)
        return data

    def _meanings(self, files: Files) -> dict[Hashable, str]:
        """A respelling may change what a finding's subject is called, but not what it says of which code."""
        meanings: dict[Hashable, str] = {}
        for one in self._application.findings(files):
            said = one.diagnostic
            in_code = frozenset(span for span in _spans(one) if span.path not in files)
            sides = (one.promised, one.actual) if said.code != "missing-endpoint" else ()
            key = said.code, said.severity, said.breaks, sides, in_code
            meanings[key, sum(isinstance(k, tuple) and k[0] == key for k in meanings)] = _told(one)
        return meanings

    def _try(self, kind: Kind, fact: Fact, random: Random) -> Trial:
        data = copy_of(self._source.data)
        place = kind.change(data, fact, random)
        changed = Source(self._source.rewritten(data))
        assert changed.data == data != self._source.data, f"{kind.name} at {fact} was not written"
        findings = self._application.findings({self._path: changed.text})
        new = _beyond(findings, self._known)
        found = [one for one in new if one.diagnostic.code in kind.codes and self._is_at(one, changed, place)]
        return Trial(
            kind.name,
            f"{self._name} {'/'.join(map(str, fact.at))} {fact.name}",
            len(self._facts[fact]) > 1,
            list(map(_told, new)),
            bool(found),
            any(one.diagnostic.severity == "warning" for one in found),
            self._judge_fix(changed, place, found, findings) if found else None,
        )

    def _is_at(self, finding: Difference, source: Source, place: Place) -> bool:
        pointers = [source.pointer_at(span.start) for span in _spans(finding) if span.path == self._path]
        is_named = any(word in finding.diagnostic.message for word in place.words)
        return is_named and any(is_within(one, node) for one in pointers for node in place.nodes)

    def _judge_fix(
        self, source: Source, place: Place, found: list[Difference], before: list[Difference]
    ) -> str:
        """A change that is told as two findings, as a renamed endpoint is, gets both fixes."""
        fixes = [one.fix for one in found if one.fix]
        edits = edits_of(fixes) if len(fixes) == len(found) else None
        if not edits:
            return NO_FIX
        fixed = Source(apply_edits(Text.of(source.text), edits).data.decode())
        allowed = [*self._known, *_beyond(before, [*self._known, *found])]
        if left := _beyond(self._application.findings({self._path: fixed.text}), allowed):
            return f"leaves {_told(left[0])}"
        # A finding that the change shares with other places is mended at all of them.
        linked = [
            source.pointer_at(span.start) for one in found for span in _spans(one) if span.path == self._path
        ]
        nodes = [*place.nodes, *linked]
        for at in changed_places(source.data, fixed.data):
            # A field's or an operation's new schema may bring named schemas with it.
            if not (at[:-1] in _SHELVES or any(is_within(at, node) for node in nodes)):
                return f"changes {at}"
        return CLEAN if differs_only_where_changed(source, fixed) else "changes other bytes"


def _beyond(findings: list[Difference], known: Iterable[Difference]) -> list[Difference]:
    left = Counter(map(_identity, known))
    new = []
    for one in findings:
        left[_identity(one)] -= 1
        new += [one] * (left[_identity(one)] < 0)
    return new


def _identity(finding: Difference) -> Hashable:
    said = finding.diagnostic
    return said.code, said.severity, said.subject, finding.promised, finding.actual


def _spans(finding: Difference) -> list[Span]:
    return [finding.diagnostic.span, *(one.span for one in finding.diagnostic.related)]


def _told(finding: Difference) -> str:
    return f"{finding.diagnostic.severity} {finding.diagnostic.code}: {finding.diagnostic.message}"

"""The Spec's nodes as gaps need them: their names, their capabilities and the lines that they run."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import ValidationError

from unwind_analysis.context.coverage import priorities_of
from unwind_model.flows import Step
from unwind_model.spec import Endpoint, Spec

GENERAL = "general"

# A word of a path that fewer endpoints share names an action, and no part of the business.
_LEAST_ENDPOINTS = 3
_LONGEST_SLUG = 50
_SHARE_OF_A_BASE = 0.9
_PREFIX = re.compile(r"(?i)api|rest|v\d+(\.\d+)*")
_TECHNICAL = re.compile(
    r"(rest|controller|route|router|view|handler|service|impl|model|util|helper|form|resource|url)s?"
    r"|index|main|app|src|lib|api|init|internal|common|core|web|server|base"
)
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class Placed(NamedTuple):
    """A step, and the nodes whose code it is."""

    step: Step
    nodes: tuple[str, ...]


class Nodes:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.priorities = {name: priority for name, priority, _ in priorities_of(spec)}
        self.current = {alias: name for name, _, aliases in priorities_of(spec) for alias in aliases}
        self.current |= {name: name for name in self.priorities}
        self.titles: dict[str, str] = {}
        self.rationales: dict[str, str] = {}
        self.steps: list[Placed] = []
        # The nodes that each line declares or runs for, by file.
        self.lines: defaultdict[str, defaultdict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        # The nodes that each file declares.
        self.declared: defaultdict[str, set[str]] = defaultdict(set)
        self._capabilities: dict[str, str] = {}
        self._uses: defaultdict[str, list[str]] = defaultdict(list)
        self._add_endpoints()
        for entity in spec.entities:
            places = [(one.file, one.line) for one in entity.provenance]
            self._add(entity.id, entity.name, entity.rationale, places)
        for operation in spec.operations:
            if isinstance(operation.get("id"), str):
                self._add_operation(operation)
        self._spread_capabilities()

    def capability_of(self, nodes: Iterable[str], file: str | None = None) -> str:
        known = [self._capabilities[one] for one in nodes if one in self._capabilities]
        return _commonest(known) if known else _word_of_file(file or "")

    def _add_endpoints(self) -> None:
        words = _leading_words(self.spec.endpoints)
        shared = Counter(words.values())
        for one in self.spec.endpoints:
            places = [(at.file, at.line) for at in one.provenance if at.role == "registration"]
            home = one.handler.file if one.handler else None
            places += [(home, one.handler.line)] if one.handler else []
            self._add(one.id, f"{one.method} {one.path}", one.rationale, places)
            word, by_file = words[one.id], _word_of_file(home or "")
            is_apt = word and (shared[word] >= _LEAST_ENDPOINTS or by_file == GENERAL)
            self._capabilities[one.id] = word if is_apt else by_file
            self._uses[one.id] += one.entities
            if one.handling:
                self._uses[one.id] += filter(None, [one.handling.operation])
                self._add_steps(one.handling.steps, (one.id,))

    def _add_operation(self, operation: dict[str, Any]) -> None:
        name, rationale = operation["id"], operation.get("rationale")
        sources = [one for one in _listed(operation.get("provenance")) if isinstance(one, dict)]
        places = [(one.get("file"), one.get("line")) for one in sources]
        title = str(operation.get("name") or name.rpartition(":")[2])
        self._add(name, title, rationale if isinstance(rationale, str) else None, places)
        endpoints = [one for one in _listed(operation.get("endpoints")) if str(one) in self.priorities]
        # A handler matters as much as the endpoints that it answers.
        if endpoints and "priority" not in operation:
            own = {self.priorities[one] for one in endpoints}
            self.priorities[name] = next(one for one in ("MUST", "SHOULD", "DONT") if one in own)
        self._add_steps(operation.get("steps"), (name, *endpoints))

    def _add(self, name: str, title: str, rationale: str | None, places: list[tuple[Any, Any]]) -> None:
        self.titles[name] = title
        self.rationales[name] = rationale or ""
        for file, line in places:
            if isinstance(file, str) and isinstance(line, int):
                self.lines[file][line].add(name)
                self.declared[file].add(name)

    def _add_steps(self, steps: Any, nodes: tuple[str, ...]) -> None:
        for step in _walk(steps):
            self._uses[nodes[0]] += filter(None, [step.target])
            if step.file and step.line:
                self.steps.append(Placed(step, nodes))
                self.lines[step.file][step.line].update(nodes)

    def _spread_capabilities(self) -> None:
        """An operation or an entity belongs where most of its nearest users do."""
        reached = list(self._capabilities)
        while reached:
            votes = defaultdict(list)
            for user in reached:
                for used in self._uses.get(user, ()):
                    if used in self.priorities and used not in self._capabilities:
                        votes[used].append(self._capabilities[user])
            self._capabilities |= {name: _commonest(own) for name, own in votes.items()}
            reached = list(votes)


def slug_of(name: str) -> str:
    """Return a name that is safe for a file on every system."""
    slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:_LONGEST_SLUG].strip("-")
    return f"{slug}-area" if _DEVICE.fullmatch(slug) else slug


def words_of(text: str) -> list[str]:
    return [one.lower() for one in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def _walk(steps: Any) -> Iterator[Step]:
    for data in _listed(steps):
        try:
            step = Step.model_validate(data)
        except ValidationError:
            # A person may write an operation's steps in prose.
            continue
        yield from step.walk()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _commonest(words: list[str]) -> str:
    return Counter(sorted(words)).most_common(1)[0][0]


def _leading_words(endpoints: list[Endpoint]) -> dict[str, str]:
    """Return the first word of each path, past a base that nearly all of a large service's have."""
    paths = {
        one.id: [
            word for word in one.path.split("/") if word and "{" not in word and not _PREFIX.fullmatch(word)
        ]
        for one in endpoints
    }
    firsts = Counter(own[0] for own in paths.values() if own)
    least = max(len(paths) * _SHARE_OF_A_BASE, _LEAST_ENDPOINTS**2)
    bases = {word for word, count in firsts.items() if count >= least}
    return {name: slug_of(next((one for one in own if one not in bases), "")) for name, own in paths.items()}


def _word_of_file(path: str) -> str:
    for part in reversed(posixpath.splitext(path)[0].split("/")):
        if words := [one for one in words_of(part) if not _TECHNICAL.fullmatch(one)]:
            return slug_of("-".join(words))
    return GENERAL

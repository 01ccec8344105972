"""Mine a project's tests."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.evidence.tests.index import distinct_tests, link_tests
from unwind_analysis.languages import LANGUAGES
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test
from unwind_model.scenarios import Http, Scenario
from unwind_play.mining.machine import TooLongError
from unwind_play.mining.record import VERBS, Followed, Obstacle, Request
from unwind_play.mining.restating import restate
from unwind_play.mining.runners import javascript, python
from unwind_play.mining.sources import Sources
from unwind_play.mining.wording import Vault, Wording, free_name
from unwind_play.parity.scope import Scope
from unwind_play.parity.secrets import Secrets

_RUNNERS = {"javascript": javascript, "python": python}


class Choice(NamedTuple):
    """Set-up with one of the `assumed` texts in its reason is taken to be done, or not to matter."""

    only: list[str]
    assumed: list[str]
    keeps_passwords: bool = False
    records: bool = False
    reset: str | None = None
    # The variables that parity.yaml has.
    values: frozenset[str] = frozenset()

    def clears(self, obstacle: Obstacle, reason: str) -> bool:
        if obstacle.variable:
            return obstacle.variable in self.values
        return any(one in reason for one in self.assumed)


class Outcome(NamedTuple):
    """A test with no `scenario` has one reason for that. Else `reasons` keep its scenario from running."""

    origin: str
    title: str
    scenario: Scenario | None
    reasons: list[str]
    dropped: tuple[str, ...] = ()


@dataclass
class Mined:
    """`unread` counts, by file, the tests that reach an endpoint in a way that is not followed."""

    vault: Vault
    outcomes: list[Outcome] = field(default_factory=list)
    unread: dict[str, int] = field(default_factory=dict)
    ids: set[str] = field(default_factory=set)


def mine(analysis: Analysis, workspace: Workspace, scope: Scope, choice: Choice) -> Mined:
    mined, read = Mined(Vault(choice.keeps_passwords)), set()

    def is_chosen(path: str) -> bool:
        return not choice.only or any(one in path for one in choice.only)

    for language in (one for one in LANGUAGES if one.name in _RUNNERS):
        sources, runner = Sources(analysis, workspace, language), _RUNNERS[language.name]
        for path in (
            one for one in sources.paths if is_test(one) and runner.FILES.search(one) and is_chosen(one)
        ):
            outcomes = list(_of_file(runner.follow(sources, path), path, scope, choice, mined))
            mined.outcomes += outcomes
            read |= {path} if outcomes else set()
    linked = distinct_tests([one for own in link_tests(analysis).values() for one in own])
    paths = (one.span.path for one in linked)
    mined.unread = Counter(one for one in paths if one not in read and is_chosen(one))
    return mined


def _of_file(
    tests: Iterator[Followed], path: str, scope: Scope, choice: Choice, mined: Mined
) -> Iterator[Outcome]:
    earlier: list[Followed] = []
    try:
        for test in tests:
            if test.claimed or any(isinstance(one, Request) for one in test.own):
                yield _outcome(test, earlier, path, scope, choice, mined)
                earlier.append(test)
    except (TooLongError, RecursionError):
        yield Outcome(f"{path}:1", path, None, ["is too long or too deep to follow"])


def _is_served(scope: Scope, request: Http) -> bool:
    """A test may try a method that the path does not have."""
    return any(scope.endpoint_of(request.model_copy(update={"method": one.upper()})) for one in VERBS)


def _outcome(
    test: Followed, earlier: list[Followed], path: str, scope: Scope, choice: Choice, mined: Mined
) -> Outcome:
    vm, title = test.vm, Secrets().hidden(" ".join(test.title.split()))
    origin = vm.sources.where(test.at)
    wording = Wording(vm.symbols, mined.vault, origin)
    steps, obstacles, dropped = restate(test, earlier, wording, partial(_is_served, scope))
    spelled = {
        one: f"{one.reason} ({vm.sources.where(one.at)})" if one.at else one.reason for one in obstacles
    }
    reasons = list(dict.fromkeys(text for one, text in spelled.items() if not choice.clears(one, text)))
    checked = [Http.model_validate(one["when"]["http"]) for one in steps if "then" in one]
    covers = list(dict.fromkeys(found.id for one in checked if (found := scope.endpoint_of(one))))
    if not any(_is_served(scope, one) for one in checked):
        unwritten = next((one.reason for one in obstacles if "is left out" in one.reason), None)
        cause = "reaches no endpoint of the project" if checked else "asserts nothing that is understood"
        return Outcome(origin, title, None, [unwritten or cause])
    stem = re.sub(r"(\.(test|spec|e2e-spec))?\.\w+$", "", path.rpartition("/")[2])
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))
    mined.ids.add(identity := free_name(f"scenario:test:{stem}:{slug}", mined.ids, "-"))
    if choice.reset:
        steps.insert(
            0, {"when": {"http": {"method": "POST", "path": choice.reset}}, "then": {"status": "2XX"}}
        )
    data: dict[str, Any] = {"id": identity, "description": title, "covers": covers}
    data |= {"source": "legacy-test", "origin": origin, "steps": steps, "record": choice.records}
    # No driver knows this key, which is what keeps the scenario from running.
    data |= {"given": {"setup": reasons}} if reasons else {}
    return Outcome(
        origin,
        title,
        Scenario.model_validate(data),
        reasons,
        tuple(dict.fromkeys(vm.sources.where(one) for one in dropped if one)),
    )

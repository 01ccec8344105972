"""Turn a scenario into a script: sign-ins are written out, and only run-time variables are left."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from unwind_model.scenarios import ANONYMOUS, Credentials, Driven, Http, Scrub, Settings, Step, Then, Written
from unwind_play.parity.patterns import MATCHERS
from unwind_play.scenarios import variables
from unwind_play.scenarios.files import SETTINGS_NAMES, Entry, suggestion
from unwind_play.scenarios.variables import names_in, reference, rewritten

_ALIAS = "$as"
_DIGITS = 16

Part = TypeVar("Part", bound=Written)


class NotRunnableError(Exception):
    """The message says why."""


class Row(NamedTuple):
    """`capture` has the column of each variable."""

    table: str
    values: dict[str, Any]
    capture: dict[str, str]


@dataclass(frozen=True)
class Call:
    """`step` is its position in the scenario, and None for a sign-in. All of `expected` must hold.

    Each `identity` has its own cookies. A call with no `request` only checks the database. `endpoint` is
    the id of the one that it reaches, once a Spec has told.
    """

    title: str
    step: int | None
    identity: str
    request: Http | None
    expected: tuple[Then, ...]
    capture: dict[str, str]
    scrub: Scrub
    endpoint: str | None = None


@dataclass(frozen=True)
class Script:
    """`digest` changes with what it sends, apart from credentials. `covers` is what a pass would show."""

    entry: Entry
    rows: list[Row]
    calls: list[Call]
    digest: str
    covers: tuple[str, ...]
    is_observed: bool = False

    @property
    def needs_database(self) -> bool:
        return bool(self.rows) or any(then.db for call in self.calls for then in call.expected)

    @property
    def environment(self) -> list[str]:
        """The environment variables that it reads."""
        used = names_in([*(one.values for one in self.rows), *map(_parts, self.calls)])
        prefix = variables.ENVIRONMENT
        return sorted({one.removeprefix(prefix) for one in used if one.startswith(prefix)})


def script_of(entry: Entry, settings: Settings) -> Script:
    """It raises NotRunnableError."""
    scenario = entry.scenario
    _require_drivers("given", scenario.given)
    auth = scenario.given.auth
    caller = auth.identity if auth else ANONYMOUS
    writer = _Writer(settings, caller, dict(auth.model_extra or {}) if auth else {})
    meaning = writer.meaning(None, scenario.given.values, scenario.all_steps)
    given = [(table, rewritten(one, meaning)) for table, own in scenario.given.db.items() for one in own]
    scrub = settings.scrub.joined(scenario.scrub)
    bare = [
        _call(one, position, one.identity or caller, meaning, scrub)
        for position, one in enumerate(scenario.all_steps)
    ]
    calls = list(map(writer.signed, bare))
    calls = [*writer.sign_ins, *calls]
    used = sorted(set(names_in([*(one for _, one in given), *map(_parts, calls)])))
    rows = [_row(table, one, used) for table, one in given]
    _require_values(rows, calls)
    sent = [given, [(one.identity, one.request and one.request.to_data(), one.capture) for one in bare]]
    digest = hashlib.sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest()[:_DIGITS]
    return Script(entry, rows, calls, digest, tuple(scenario.covers))


@dataclass
class _Writer:
    """`overrides` are the values that the scenario gives its `caller`."""

    settings: Settings
    caller: str
    overrides: dict[str, Any]
    sign_ins: list[Call] = field(default_factory=list)
    _begun: set[str] = field(default_factory=set)

    def meaning(
        self, owner: str | None, values: Mapping[str, Any], steps: list[Step]
    ) -> Callable[[str], Any]:
        """Return what a name means in the texts of an identity, or else of the scenario."""
        captured = {name for one in steps for name in one.capture}
        known, under_way = {**self.settings.values, **values}, set[str]()

        def mean(name: str) -> Any:
            holder, _, rest = name.partition(".")
            holder = self.caller if holder == "auth" else holder
            if name in captured:
                return reference(f"{owner}.{name}" if owner else name)
            if name in known:
                if name in under_way:
                    raise NotRunnableError(f"the value {name} is made from itself")
                under_way.add(name)
                value = rewritten(known[name], mean)
                under_way.remove(name)
                return value
            if rest and holder in self.settings.identities:
                if holder == owner:
                    return mean(rest) if rest in captured or rest in known else reference(name)
                self._sign_in(holder)
                meant = self._meaning_for(holder)(rest)
                return reference(name) if meant == reference(rest) else meant
            return reference(name)

        return mean

    def signed(self, call: Call) -> Call:
        if call.identity == ANONYMOUS or call.request is None:
            return call
        self._sign_in(call.identity)
        whole = self.settings.identities[call.identity].to_data()
        own = {key: part for key, part in whole.items() if key in Credentials.model_fields}
        credentials, request = rewritten(own, self._meaning_for(call.identity)), call.request.to_data()
        taken = {name.lower() for name in call.request.headers}
        if {"bearer", "basic"} & request.keys() or "authorization" in taken:
            taken |= {"authorization"}
            credentials = {key: part for key, part in credentials.items() if key in ("headers", "query")}
        for key in credentials.keys() & {"headers", "query"}:
            kept = {name: one for name, one in credentials[key].items() if name.lower() not in taken}
            request[key] = kept | request.get(key, {})
        return replace(call, request=_validated(Http, credentials | request))

    def _sign_in(self, name: str) -> None:
        if name not in self.settings.identities:
            raise NotRunnableError(f"{SETTINGS_NAMES[0]} has no identity {name}")
        if name in self._begun:
            return
        self._begun.add(name)
        for step in self.settings.identities[name].steps:
            call = _call(step, None, step.identity or name, self._meaning_for(name), Scrub())
            call = replace(
                call,
                title=f"signing in as {name}: {call.title}",
                capture={f"{name}.{key}": source for key, source in call.capture.items()},
                expected=call.expected or (Then(status=["2XX", "3XX"]),),
            )
            # Its credentials are what these steps are to get, so only a step that asks has them.
            signed = self.signed(call) if step.identity else call
            self.sign_ins.append(signed)

    def _meaning_for(self, name: str) -> Callable[[str], Any]:
        identity = self.settings.identities[name]
        values = identity.values | (self.overrides if name == self.caller else {})
        return self.meaning(name, values, identity.steps)


def _call(
    step: Step, position: int | None, identity: str, meaning: Callable[[str], Any], scrub: Scrub
) -> Call:
    _require_drivers("when", step.when)
    _require_drivers("then", step.then)
    http = step.request
    if http is None and (step.capture or not step.then or step.then.model_fields_set != {"db"}):
        raise NotRunnableError("a step with no request can only check the database")
    try:
        request = http and _validated(Http, rewritten(http.to_data(), meaning))
        expected = (_validated(Then, rewritten(step.then.to_data(), meaning)),) if step.then else ()
    except RecursionError as error:
        raise NotRunnableError("the values of two identities are made from each other") from error
    title = f"{http.method} {http.path.partition('?')[0]}" if http else "the database"
    named = f"{step.name}: {title}" if step.name else title
    return Call(named, position, identity, request, expected, step.capture, scrub.joined(step.scrub))


def _validated(kind: type[Part], data: dict[str, Any]) -> Part:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"][:2])) or "the request"
        raise NotRunnableError(f"a value does not fit {place}") from error


def _row(table: str, written: dict[str, Any], used: Iterable[str]) -> Row:
    start = f"{written.get(_ALIAS)}."
    capture = {one: one.removeprefix(start) for one in used if _ALIAS in written and one.startswith(start)}
    return Row(table, {key: one for key, one in written.items() if key != _ALIAS}, capture)


def _parts(call: Call) -> list[Any]:
    return [call.request and call.request.to_data(), *(one.to_data() for one in call.expected)]


def _require_drivers(key: str, part: Driven | None) -> None:
    for name in (part.model_extra or ()) if part else ():
        raise NotRunnableError(f"no driver runs {key}.{name}{suggestion(name)}")


def _require_values(rows: list[Row], calls: list[Call]) -> None:
    known = set(variables.BUILT_IN)

    def require(data: Any, also: Iterable[str] = ()) -> None:
        for name in names_in(data):
            if name not in known and name not in also and not name.startswith(variables.ENVIRONMENT):
                raise NotRunnableError(f"nothing gives {reference(name)} a value before it is used")

    for row in rows:
        require(row.values)
        known |= row.capture.keys()
    for call in calls:
        request, *expected = _parts(call)
        require(request)
        require([{**one, "db": None} for one in expected], MATCHERS)
        # The database is checked once the answer's values have been captured.
        known |= call.capture.keys()
        require([one.get("db") for one in expected], MATCHERS)

"""Cut a recording's steps into scenarios, and give their callers identities."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from unwind_model.scenarios import ANONYMOUS, Scenario
from unwind_model.spec import Spec
from unwind_play.scenarios import names
from unwind_play.scenarios.har import callers
from unwind_play.scenarios.har.callers import Environment
from unwind_play.scenarios.har.cleaning import Cleaner
from unwind_play.scenarios.har.links import Gifts
from unwind_play.scenarios.har.messages import Message
from unwind_play.scenarios.har.steps import Draft, StepWriter
from unwind_play.scenarios.imported import Imported
from unwind_play.scenarios.places import leaves
from unwind_play.scenarios.variables import names_in, reference, rewritten

# After so many seconds, a person has turned to something else.
_PAUSE = 60


class Options(NamedTuple):
    """`kept` and `scrubbed` are keys whose values the user knows better."""

    name: str
    kept: list[str]
    scrubbed: list[str]


def import_messages(recorded: list[Message], spec: Spec, options: Options) -> Imported:
    if all(one.started is not None for one in recorded):
        recorded = sorted(recorded, key=lambda one: one.started or 0)
    notes = []
    if callers.restore_credentials(recorded):
        notes.append("it has no cookies and no Authorization headers, so who called is a guess")
    messages = list(_without_repeats(recorded))
    kept, scrubbed = (frozenset(map(names.folded, one)) for one in (options.kept, options.scrubbed))
    cleaner = Cleaner(_words(spec), kept, scrubbed, {one.origin for one in messages})
    for message in messages:
        _learn(cleaner, message)
    environment = Environment(options.name)
    callers.ask_for_accounts(messages, cleaner, environment)
    things = {
        names.stem_of(word) for one in spec.endpoints for word in one.path.split("/") if "{" not in word
    }
    writer = StepWriter(cleaner, Gifts(things, cleaner.is_sensitive), environment)
    for message in messages:
        writer.add(message)
    cast = _Cast(options.name, writer.givers)
    drafts = list(writer.drafts.values())
    for draft in drafts:
        cast.add(draft)
    parts = list(_cut(drafts, cast))
    scenarios = [
        _scenario(f"scenario:{options.name}:{number:0{max(2, len(str(len(parts))))}}", one, cast)
        for number, one in enumerate(parts, 1)
    ]
    used = set(names_in([cast.identities, *(one.to_data() for one in scenarios)]))
    needs = {name: why for name, why in environment.needs.items() if f"env.{name}" in used}
    notes += [f"left out {len(recorded) - len(messages)} repeated"] * (len(recorded) > len(messages))
    notes += [f"{len(writer.replaced)} values have stand-ins; read the files before you commit them"]
    return Imported(scenarios, {"identities": cast.identities} if cast.identities else {}, needs, notes)


def _without_repeats(messages: list[Message]) -> Iterator[Message]:
    """Pages poll, and ask again for what they have."""
    seen: dict[str, str] = {}
    for one in messages:
        proofs = {name: value for name, value in one.headers.items() if callers.is_credential(name)}
        asked = json.dumps([one.method, one.path, one.query, proofs, one.cookies])
        answer = f"{one.status} {one.answer_text}"
        if one.is_write:
            seen.clear()
        elif asked in seen and not one.set_cookies and (one.status == 304 or seen[asked] == answer):
            continue
        seen[asked] = answer
        yield one


def _words(spec: Spec) -> frozenset[str]:
    """Return the names of the Spec's fields and parameters, and the members of its enums."""
    found = {one.name for endpoint in spec.endpoints for one in endpoint.parameters}
    found |= {one.name for entity in spec.entities for one in entity.fields}
    schemas = [
        [one.request, one.responses, [own.json_schema for own in one.parameters]] for one in spec.endpoints
    ]
    for place, value in leaves([schemas, spec.schemas]):
        found |= {str(key) for above, key in pairwise(place) if above == "properties"}
        if isinstance(value, str) and (place[-1] == "const" or place[-2] == "enum"):
            found.add(value)
    return frozenset(found)


def _learn(cleaner: Cleaner, message: Message) -> None:
    in_path = {name: unquote(one) for one, name in message.segments if name}
    # An error's message stands under the name of the field that it is about.
    for part in (message.fields, message.query, in_path, message.answer if message.is_accepted else None):
        cleaner.learn(part, (message.resource,))
    for name, value in (*message.headers.items(), *message.answer_headers.items()):
        if names.is_secret(name):
            cleaner.know(callers.split_scheme(value)[1], "secret")
    for name, value in (*message.cookies.items(), *message.set_cookies.items()):
        if callers.is_session(name) or names.is_secret(name):
            cleaner.know(unquote(value), "secret")
    for value, kind in zip(callers.basic_of(message), ("handle", "password"), strict=False):
        cleaner.learn(value, ("", kind))


class _Cast:
    """An account that is older than the recording signs in for each scenario. A new one lives within one."""

    def __init__(self, prefix: str, givers: dict[str, Draft]) -> None:
        self._prefix, self._givers = prefix, givers
        self.identities: dict[str, dict[str, Any]] = {}
        self.of: dict[Draft, str] = {}
        self._names: dict[tuple[str, Draft | None], str] = {}

    def add(self, draft: Draft) -> None:
        identity = draft.credentials
        givers = {self._givers[one] for one in names_in(identity) if one in self._givers}
        sign_in = next(iter(givers)) if len(givers) == 1 else None
        if sign_in and callers.is_sign_in(sign_in.message) and _stands_alone(sign_in) and not draft.jar:
            capture = {one: sign_in.capture[one] for one in names_in(identity) if one in sign_in.capture}
            identity = identity | {"steps": [{"when": {"http": sign_in.http}, "capture": capture}]}
            if sign_in.capture.keys().isdisjoint(names_in(draft.http)):
                draft.needs.discard(sign_in)
        elif not all(one.startswith("env.") for one in names_in(identity)) or not any(names_in(identity)):
            for key, part in identity.items():
                draft.http[key] = draft.http.get(key, {}) | part if key in ("headers", "query") else part
            identity = {}
        caller = (json.dumps(identity), draft.jar)
        # A request that sends no cookie is of nobody's session.
        if (identity or draft.jar) and caller not in self._names:
            name = self._names[caller] = f"{self._prefix}-{len(self._names) + 1}"
            self.identities[name] = identity
        self.of[draft] = self._names.get(caller, ANONYMOUS)


def _stands_alone(draft: Draft) -> bool:
    is_given = all(one.startswith("env.") for one in names_in(draft.http))
    return is_given and not (draft.needs - {draft}) and not draft.credentials


def _cut(drafts: list[Draft], cast: _Cast) -> Iterator[list[Draft]]:
    """The order stays, and no cut parts a step from one that it needs."""
    positions = {one: at for at, one in enumerate(drafts)}
    reach = list(range(len(drafts)))
    last_writes: dict[str, Draft] = {}
    for at, draft in enumerate(drafts):
        if draft.message.is_write and draft.message.is_accepted:
            # A checkout needs the cart, though no value passes between them.
            last = last_writes.get(cast.of[draft])
            draft.needs.update([last] if last and not _is_pause(last, draft) else [])
            last_writes[cast.of[draft]] = draft
        for needed in draft.needs:
            reach[positions[needed]] = max(reach[positions[needed]], at)
    start = furthest = 0
    for at, (draft, after) in enumerate(pairwise(drafts)):
        furthest = max(furthest, reach[at])
        is_other = draft.message.resource not in after.message.words and not draft.message.location
        if furthest == at and (is_other or _is_pause(draft, after) or cast.of[draft] != cast.of[after]):
            yield drafts[start : at + 1]
            start = at + 1
    yield drafts[start:]


def _is_pause(first: Draft, second: Draft) -> bool:
    return (second.message.started or 0) - (first.message.started or 0) > _PAUSE


def _scenario(start: str, drafts: list[Draft], cast: _Cast) -> Scenario:
    callers_ = [cast.of[one] for one in drafts]
    usual = max(callers_, key=callers_.count)
    used = set(names_in([one.http for one in drafts]))
    # Numbers tell variables apart across the recording, and one scenario needs fewer.
    short: dict[str, str] = {}
    for name in (name for one in drafts for name in one.capture if name in used):
        bare = name.rstrip("0123456789")
        short[name] = name if bare in used or bare in short.values() else bare
    steps = []
    for draft in drafts:
        when = {"http": rewritten(draft.http, lambda name: reference(short.get(name, name)))}
        step = {"as": cast.of[draft]} if cast.of[draft] != usual else {}
        capture = {short[name]: source for name, source in draft.capture.items() if name in short}
        lacking = {"unrecordedBody": True} if draft.message.lacks_body else {}
        steps.append(
            step | {"when": when | lacking, "then": draft.then} | ({"capture": capture} if capture else {})
        )
    first = next((one.message for one in drafts if one.message.is_write), drafts[0].message)
    title = "-".join(names.words_of(f"{first.method} {first.resource}"))
    data = {
        "id": f"{start}-{title}",
        "covers": list(dict.fromkeys(one.message.endpoint.id for one in drafts)),
    }
    given = {"given": {"auth": usual}} if usual != ANONYMOUS else {}
    return Scenario.model_validate(data | {"source": "traffic"} | given | {"record": True, "steps": steps})

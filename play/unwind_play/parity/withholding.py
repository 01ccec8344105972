"""Put a variable of the environment where a script spells out a credential, as tests are committed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

from unwind_model.scenarios import Http, Then
from unwind_play.design.names import Namespace
from unwind_play.parity.patterns import is_status
from unwind_play.parity.running import Result
from unwind_play.parity.scripts import Call, Script
from unwind_play.parity.secrets import looks_secret
from unwind_play.scenarios.names import is_secret
from unwind_play.scenarios.places import keys_of, leaves
from unwind_play.scenarios.variables import ENVIRONMENT, names_in, reference

_PREFIX = "SCENARIO_"
_PARAMETER = re.compile(r"(?<=[?&])([^=&]+)=([^&]*)")
# A shorter one, such as `admin`, may also be an ordinary word.
_SHORTEST_ANYWHERE = 12


def without_credentials(scripts: list[Script | Result]) -> list[Script | Result]:
    names, stand_ins = Namespace("credential"), dict[str, str]()
    for script in (one for one in scripts if isinstance(one, Script)):
        for owner, key, value in _credentials(script):
            if value not in stand_ins:
                name = names.add(f"{owner} {key}").snake.upper()
                stand_ins[value] = reference(f"{ENVIRONMENT}{_PREFIX}{name}")
    if not stand_ins:
        return scripts
    return [_script(one, stand_ins) if isinstance(one, Script) else one for one in scripts]


def _credentials(script: Script) -> Iterator[tuple[str, str, str]]:
    """Yield whose each one is, its key and its text."""
    own = {one for _, one in leaves(script.entry.scenario.to_data())}
    made_up = {one for _, one in leaves([row.values for row in script.rows])}
    for call in script.calls:
        if call.request is None:
            continue
        is_refused = any(is_status(one.status, 401) for one in call.expected)
        for key, value, is_body in _secrets_in(call.request):
            # A password that a scenario's own step chooses is only data.
            if is_body and call.step is not None and not looks_secret(value):
                made_up.add(value)
            elif not (value in made_up or (is_refused and value in own) or _names(value, call.identity)):
                yield call.identity, key, value


def _names(value: str, identity: str) -> bool:
    """The tests spell out each identity's name in any case."""
    return value.removeprefix("Bearer ") == identity


def _secrets_in(request: Http) -> Iterator[tuple[str, str, bool]]:
    """One that has a variable in it is made anew for each run."""
    basic = request.basic
    proof = {"bearer": request.bearer, "password": basic and (basic.password or basic.user)}
    written = dict(parse_qsl(request.path.partition("?")[2]))
    parts = ([proof, request.headers, request.query, written], [request.body, request.form])
    for (is_body, *place), value in leaves(list(parts)):
        key = "".join(keys_of(tuple(place))[-1:])
        if isinstance(value, str) and value.strip() and is_secret(key) and not any(names_in(value)):
            yield key, value, bool(is_body)


def _script(script: Script, stand_ins: Mapping[str, str]) -> Script:
    rows = [one._replace(values=_replaced(one.values, stand_ins)) for one in script.rows]
    return replace(script, rows=rows, calls=[_call(one, stand_ins) for one in script.calls])


def _call(call: Call, stand_ins: Mapping[str, str]) -> Call:
    def parameter(found: re.Match[str]) -> str:
        hidden = stand_ins.get(unquote_plus(found[2])) if is_secret(found[1]) else None
        return f"{found[1]}={hidden or found[2]}"

    request = call.request and call.request.to_data()
    if request:
        request["path"] = _PARAMETER.sub(parameter, request["path"])
        # An API key may be sent as the user's name.
        if (basic := request.get("basic")) and not basic.get("password"):
            basic["user"] = stand_ins.get(basic["user"], basic["user"])
    return replace(
        call,
        title=_replaced(call.title, stand_ins),
        request=Http.model_validate(_replaced(request, stand_ins)) if request else None,
        expected=tuple(Then.model_validate(_replaced(one.to_data(), stand_ins)) for one in call.expected),
    )


def _replaced(data: Any, stand_ins: Mapping[str, str], key: str = "") -> Any:
    if isinstance(data, dict):
        return {name: _replaced(one, stand_ins, name) for name, one in data.items()}
    if isinstance(data, list):
        return [_replaced(one, stand_ins, key) for one in data]
    if not isinstance(data, str):
        return data
    if data in stand_ins and is_secret(key):
        return stand_ins[data]
    for value in sorted(stand_ins, key=len, reverse=True):
        data = data.replace(value, stand_ins[value]) if len(value) >= _SHORTEST_ANYWHERE else data
    return data

"""Tell a failed scenario or start as a counterexample, without its secrets."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from unwind_analysis.text import Text
from unwind_play.filling.loop.serving import NotStartedError
from unwind_play.filling.loop.trials import Trial
from unwind_play.holes import find_holes
from unwind_play.parity.patterns import NOTHING
from unwind_play.parity.report import account_of
from unwind_play.parity.running import Result, Turn
from unwind_play.parity.secrets import Secrets
from unwind_play.scenarios.names import is_secret

START = "start"

_MOST_TURNS = 8
_MOST_LINES = 25
_LONGEST_LINE = 400


def counterexample_of(result: Result, printed: str) -> str:
    """`printed` is what the service printed as it crashed."""
    scenario, secrets = result.entry.scenario, result.secrets
    lines = [" ".join(filter(None, [f"{scenario.id} fails.", secrets.hidden(scenario.description)]))]
    for row in result.script.rows if result.script else ():
        lines.append(f"The table {row.table} was given {_shown(row.values, secrets)}")
    lines += ["(Earlier requests are left out.)"] * (len(result.turns) > _MOST_TURNS)
    lines += (line for turn in result.turns[-_MOST_TURNS:] for line in _exchange(turn, secrets))
    lines += ["Expected (-) and actual (+):", *(f"  {one}" for one in account_of(result))]
    if output := last_lines(printed, secrets):
        lines += ["The service printed:", *output]
    return "\n".join(lines)


def not_started(error: NotStartedError, texts: Mapping[str, Text]) -> Trial:
    printed = last_lines(error.output, with_the_environment_s(Secrets()))
    output = error.output.replace("\\", "/")
    # A traceback ends with the file at fault, and starts with those that import it.
    named = sorted((one for one in texts if one in output), key=output.rindex, reverse=True)
    holes = [[one.id for one in find_holes(path, texts[path]).holes] for path in named] or [[]]
    told = "\n".join([f"The service did not start: {error}", *printed])
    far = tuple(dict.fromkeys(one for own in holes[1:] for one in own))
    return Trial(START, False, told, tuple(holes[0]), far, is_blocking=True)


def with_the_environment_s(secrets: Secrets) -> Secrets:
    """The service can read them, and so can send or print them."""
    for name, value in os.environ.items():
        secrets.add(value if is_secret(name) and name not in ("PWD", "OLDPWD") else None)
    return secrets


def last_lines(output: str, secrets: Secrets) -> list[str]:
    lines = [one for one in secrets.hidden(output).splitlines() if one.strip(" ^~")]
    return [f"  {one[:_LONGEST_LINE]}" for one in lines[-_MOST_LINES:]]


def _exchange(turn: Turn, secrets: Secrets) -> Iterator[str]:
    """Of credentials and headers, only the kinds and the names are told."""
    sent, reply = turn.sent, turn.reply
    if sent is None:
        return
    parts = {"query": sent.query, "form": sent.form, "text": sent.text, "files": list(sent.files or ())}
    given = [f"JSON {_shown(sent.body, secrets)}"] if sent.has_json else []
    given += (f"{name} {_shown(value, secrets)}" for name, value in parts.items() if value)
    given += ["a bearer token"] * (sent.bearer is not None) + ["basic credentials"] * bool(sent.basic)
    given += (f"the header {name}" for name in sent.headers)
    request = f"{sent.method} {secrets.hidden(sent.path)} as {turn.call.identity}"
    yield f"> {request}{', with ' * bool(given)}{', '.join(given)}"
    if reply:
        body = reply.text if reply.body is NOTHING else reply.body
        yield f"< {reply.status} {_shown(body, secrets) if reply.text else ''}".rstrip()


def _shown(value: Any, secrets: Secrets) -> str:
    text = json.dumps(secrets.hidden(value), ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"

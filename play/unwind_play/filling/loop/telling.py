"""Tell a failed scenario as a counterexample: what was sent, expected and answered, without its secrets."""

import json
from collections.abc import Iterator
from typing import Any

from unwind_play.parity.patterns import NOTHING
from unwind_play.parity.report import account_of
from unwind_play.parity.running import Result, Turn
from unwind_play.parity.secrets import Secrets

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

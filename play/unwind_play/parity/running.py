"""Run scripts, one after another, and say what became of each."""

import asyncio
import os
import random
import string
import time
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from unwind_model.scenarios import Http, Then
from unwind_play.parity import http_driver
from unwind_play.parity.http_driver import DriverError, HttpDriver, NoAnswerError, Reply, RequestError
from unwind_play.parity.patterns import NOTHING, Comparer, Difference, is_status
from unwind_play.parity.scripts import Call, Script
from unwind_play.parity.secrets import Secrets
from unwind_play.parity.sql_driver import SchemaError, SqlDriver
from unwind_play.parity.table_checks import counts_before, table_differences
from unwind_play.scenarios import variables
from unwind_play.scenarios.files import Entry
from unwind_play.scenarios.pages import fields_of
from unwind_play.scenarios.places import found_at, place_of

# A gateway sends these for a service that is dead or slow.
_GATEWAY_STATUSES = (502, 503, 504)
_MOST_SILENCES = 3
_UNIQUE_LETTERS = 10

Verdict = Literal["passed", "failed", "error", "not-runnable", "left-out"]


class Access(NamedTuple):
    """Where the service is, and what the user allows. There is no default address."""

    base_url: str
    is_sandbox: bool = False
    database: str | None = None
    seconds: float = 10


@dataclass
class Turn:
    """A call that was made. `values` are the variables as they were before it."""

    call: Call
    values: dict[str, Any]
    sent: Http | None = None
    reply: Reply | None = None
    differences: list[Difference] = field(default_factory=list)

    @property
    def is_refused(self) -> bool:
        """Whether a step that was meant to succeed did not."""
        wanted = [str(status) for one in self.call.expected for status in one.status]
        return bool(self.reply and self.reply.status >= 400 and wanted and max(wanted) < "4")


@dataclass
class Result:
    """`reason` is free of secrets. Whatever is shown of the `turns` must go through `secrets` first."""

    entry: Entry
    verdict: Verdict
    reason: str = ""
    script: Script | None = None
    turns: list[Turn] = field(default_factory=list)
    secrets: Secrets = field(default_factory=Secrets)
    seconds: float = 0


async def run_scripts(
    scripts: Iterable[Script | Result], access: Access, *, goes_on: bool = False
) -> AsyncIterator[Result]:
    """A script ends at its first difference, unless it `goes_on`. What is a Result already is passed on.

    It raises DriverError for a database that cannot be opened, and ValueError for a malformed address.
    """
    async with AsyncExitStack() as stack:
        http = HttpDriver(http_driver.base_url_of(access.base_url), access.seconds)
        stack.push_async_callback(http.close)
        sql = None
        if access.database:
            sql = await asyncio.to_thread(
                SqlDriver, access.database, access.seconds, may_write=access.is_sandbox
            )
            stack.callback(sql.close)
        runner = _Runner(http, sql, goes_on)
        for one in scripts:
            yield one if isinstance(one, Result) else _barred(one, access) or await runner.run(one)


def _barred(script: Script, access: Access) -> Result | None:
    unsafe = [one for one in script.calls if one.request and not http_driver.is_safe(one.request)]
    if not access.is_sandbox and (unsafe or script.rows):
        what = unsafe[0].title if unsafe else "writing rows"
        return Result(script.entry, "not-runnable", f"it needs --sandbox for {what}")
    if script.needs_database and not access.database:
        return Result(script.entry, "not-runnable", "it needs --database")
    if unset := [one for one in script.environment if not os.environ.get(one)]:
        return Result(script.entry, "error", f"the environment variable {unset[0]} is not set")
    return None


@dataclass
class _Runner:
    http: HttpDriver
    sql: SqlDriver | None
    goes_on: bool
    _silences: list[str] = field(default_factory=list)

    async def run(self, script: Script) -> Result:
        if len(self._silences) >= _MOST_SILENCES:
            return Result(script.entry, "error", f"not tried, as {self._silences[-1]}")
        result, started = Result(script.entry, "passed", script=script), time.monotonic()
        self.http.forget_cookies()
        try:
            await self._play(script, result)
        except (DriverError, RequestError, SchemaError) as error:
            self._silences += [str(error)] * isinstance(error, NoAnswerError)
            result.verdict = "error" if isinstance(error, DriverError) else "failed"
            during = result.turns[-1].call.title if result.turns else "writing rows"
            result.reason = result.secrets.hidden(f"{during}: {error}")
        if result.verdict == "passed" and any(one.differences for one in result.turns):
            result.verdict = "failed"
        result.seconds = time.monotonic() - started
        return result

    async def _play(self, script: Script, result: Result) -> None:
        values = _first_values(self.http.origin)
        for name in script.environment:
            values[variables.ENVIRONMENT + name] = os.environ[name]
            result.secrets.add(os.environ[name])
        for table, row, capture in script.rows:
            assert self.sql
            stored = await asyncio.to_thread(
                self.sql.write, table, variables.filled(row, values), capture.values()
            )
            values |= {name: stored[column] for name, column in capture.items()}
        for call in script.calls:
            result.turns.append(turn := Turn(call, dict(values)))
            has_values = await self._take(turn, values, result.secrets)
            may_go_on = self.goes_on and has_values and call.step is not None and not turn.is_refused
            if turn.differences and not may_go_on:
                return

    async def _take(self, turn: Turn, values: dict[str, Any], secrets: Secrets) -> bool:
        """Add what the call captures to the values, and say whether all of it was there."""
        call, lacking = turn.call, []
        checks = [(table, one) for then in call.expected for table, own in then.db.items() for one in own]
        before = await asyncio.to_thread(counts_before, self.sql, checks, values) if checks else []
        if call.request:
            turn.sent = http_driver.with_values(call.request, values)
            secrets.learn_request(turn.sent)
            reply = turn.reply = await self.http.send(turn.sent, call.identity)
            secrets.learn_reply(reply, call.scrub.tokens)
            is_meant = any(is_status(one.status, reply.status) for one in call.expected)
            if reply.status in _GATEWAY_STATUSES and not is_meant:
                raise NoAnswerError(f"{self.http.origin} answered {reply.status}")
            self._silences.clear()
            turn.differences = _differences(call.expected, reply, values)
            for name, source in call.capture.items():
                values[name] = _captured(source, reply)
                if values[name] is NOTHING:
                    lacking.append(Difference(source, "${any}", NOTHING, f"to be captured as {name}"))
            turn.differences = turn.differences or lacking
        if checks and not lacking:
            turn.differences += await asyncio.to_thread(table_differences, self.sql, checks, before, values)
        return not lacking


def _first_values(origin: str) -> dict[str, Any]:
    chance = random.SystemRandom()
    return {
        variables.UNIQUE: "".join(chance.choices(string.ascii_lowercase, k=_UNIQUE_LETTERS)),
        variables.UNIQUE_NUMBER: chance.randrange(10**8, 10**9),
        variables.UNIQUE_UUID: str(uuid.uuid4()),
        variables.ORIGIN: origin,
    }


def _differences(expected: tuple[Then, ...], reply: Reply, values: Mapping[str, Any]) -> list[Difference]:
    """Beside a wrong status, the rest would only be noise."""
    for then in expected:
        if then.status and not is_status(then.status, reply.status):
            return [Difference("status", then.status if then.status[1:] else then.status[0], reply.status)]
    found = (one for then in expected for one in _differences_from(then, reply, values))
    return list({(one.subject, one.remark): one for one in found}.values())


def _differences_from(then: Then, reply: Reply, values: Mapping[str, Any]) -> Iterator[Difference]:
    comparer = Comparer(values, then.exact)
    for name, pattern in then.headers.items():
        actual = reply.headers.get(name.lower(), NOTHING)
        is_type = name.lower() == "content-type" and comparer.fits_text(pattern, reply.media_type)
        if not (is_type or comparer.fits_text(pattern, actual)):
            yield Difference(f"header.{name.lower()}", variables.filled(pattern, values), actual)
    if then.has_json:
        yield from comparer.differences(then.body, reply.body)
    if then.text is not None and not comparer.fits_text(then.text, reply.text):
        yield Difference("text", variables.filled(then.text, values), reply.text)


def _captured(source: str, reply: Reply) -> Any:
    kind, _, name = source.partition(".")
    if kind in ("header", "cookie"):
        return (
            reply.headers.get(name.lower(), NOTHING) if kind == "header" else reply.cookies.get(name, NOTHING)
        )
    if kind == "field":
        return fields_of(reply.text).get(name, NOTHING)
    if kind == "location":
        segments = reply.headers.get("location", "").partition("?")[0].strip("/").split("/")
        return unquote(str(next(found_at(segments, (int(name),)), ""))) or NOTHING
    found = reply.text if source == "text" else next(found_at(reply.body, place_of(source)), None)
    return NOTHING if found is None else found

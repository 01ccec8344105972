"""`play parity` as a source: each scenario is a trial, and so is starting the service."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from unwind_analysis.text import Text
from unwind_play.design.selecting import endpoints_of
from unwind_play.filling.loop.serving import NotStartedError, Rebuild, Service
from unwind_play.filling.loop.telling import START, counterexample_of, not_started, with_the_environment_s
from unwind_play.filling.loop.trials import LoopError, Score, Trial
from unwind_play.parity.http_driver import DriverError, is_safe
from unwind_play.parity.report import Report
from unwind_play.parity.running import Access, Result, Turn, run_scripts
from unwind_play.parity.setting import Setting
from unwind_play.scenarios.files import ScenarioError

_REFUSALS = re.compile(r"\b40[13]\b")
# A server logs an exception after it has answered.
_LOGGING_SECONDS = 0.2


class Behaviour:
    """It raises LoopError and ScenarioError. `unrun` are the scenarios that the last run could not judge."""

    name = "parity"

    def __init__(self, rebuild: Rebuild, setting: Setting, *, is_sandbox: bool, seconds: float) -> None:
        self.unrun: list[Result] = []
        self._rebuild, self._scope, self._scripts = rebuild, setting.scope, setting.scripts()
        self._is_sandbox, self._seconds = is_sandbox, seconds
        unanswered = [one if isinstance(one, Result) else Result(one.entry, "error") for one in self._scripts]
        self._total = len(Report(unanswered, setting.scope).must)
        if not self._total:
            raise ScenarioError(f"{setting.suite.folder} has no MUST scenario to measure parity by")
        rebuild.check()
        design = rebuild.target.design
        self._code: defaultdict[str | None, list[str]] = defaultdict(list)
        self._guards: defaultdict[str | None, list[str]] = defaultdict(list)
        for route in design.routes:
            for node in route.ids:
                self._code[node].append(str(route.gap.id))
                self._guards[node] += (str(one.guard.gap.id) for one in route.checks)
        for operation in design.operations:
            for endpoint in endpoints_of(operation.data):
                self._code[endpoint].append(str(operation.gap.id))

    async def examine(self, texts: Mapping[str, Text]) -> Score:
        try:
            async with self._rebuild.served(texts) as service:
                results, trials = await self._run(service)
        except NotStartedError as error:
            return Score(0, self._total, [not_started(error, texts)])
        except DriverError as error:
            raise LoopError(str(error)) from error
        self.unrun = [one for one in results if not one.script and one.verdict != "left-out"]
        return Score(Report(results, self._scope).passed, self._total, [Trial(START, True), *trials])

    async def _run(self, service: Service) -> tuple[list[Result], list[Trial]]:
        needs_database = any(not isinstance(one, Result) and one.needs_database for one in self._scripts)
        database = service.database if needs_database else None
        access = Access(service.base_url, self._is_sandbox, database, self._seconds)
        results, trials = [], []
        service.output.news()
        async for result in run_scripts(self._scripts, access):
            last = result.turns[-1].reply if result.turns else None
            has_crashed = (
                result.verdict != "passed" and bool(result.turns) and (not last or last.status == 500)
            )
            await asyncio.sleep(_LOGGING_SECONDS * has_crashed)
            printed = service.output.news()
            results.append(result)
            trials.append(self._trial(result, printed if has_crashed else ""))
        return results, trials

    def _trial(self, result: Result, printed: str) -> Trial:
        identity = result.entry.scenario.id
        if result.verdict == "passed" or not result.script:
            return Trial(identity, result.verdict == "passed")
        with_the_environment_s(result.secrets)
        told = counterexample_of(result, printed)
        if not result.turns:
            return Trial(identity, False, told)
        *earlier, last = result.turns
        status = next((one for one in last.differences if one.subject == "status"), None)
        is_about_access = bool(status and _REFUSALS.search(f"{status.expected} {status.actual}"))
        code, guards = self._code[self._endpoint(last)], self._guards[self._endpoint(last)]
        near = guards if is_about_access and guards else code
        # A check of the database alone fails in the request before it.
        writes = [one for one in earlier if one.sent and not is_safe(one.sent)]
        far = [*code, *guards, *(hole for one in writes for hole in self._code[self._endpoint(one)])]
        stage = 0 if is_about_access or not last.differences else 1 if status else 2
        others = _distinct(one for one in far if one not in near)
        return Trial(
            identity, False, told, tuple(near), others, len(earlier), (stage, -len(last.differences))
        )

    def _endpoint(self, turn: Turn) -> str | None:
        """A path that is a variable, as a captured Location is, is known only once it is sent."""
        found = None if turn.call.endpoint else self._scope.endpoint_of(turn.sent)
        return found.id if found else turn.call.endpoint


def _distinct(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))

"""Jobs that are queued."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, option_of
from unwind_analysis.effects.javascript.reading import entry, fields, known_text
from unwind_analysis.effects.values import library_in, typical
from unwind_analysis.evaluate.values import Library
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.steps import Step

_BULL = re.compile(r"(bull|bullmq|bee-queue)\b")
# The methods of each other library, with the position of the job's name. Its data comes next.
_NAMED = {
    "pg-boss": dict.fromkeys(("send", "sendAfter", "sendThrottled", "sendDebounced"), 0),
    "agenda": {"now": 0, "schedule": 1, "every": 1},
    "graphile-worker": {"addJob": 0, "quickAddJob": 1},
    "@trigger.dev/sdk": {"trigger": 0},
}


class Jobs(Effect):
    name = "javascript-jobs"
    title = "Queues"
    covers = "Bull and BullMQ, also as Nest injects them, Bee-Queue, pg-boss, Agenda and Graphile Worker"
    omits = "What the workers do"
    calls = frozenset({"add", "addBulk", "createJob", *(name for one in _NAMED.values() for name in one)})

    def effect(self, call: Call) -> Step | None:
        callee = library_in(call.callee)
        if callee is None:
            return None
        if _BULL.match(callee.path) and call.name in ("add", "addBulk", "createJob"):
            return self._bull(call, callee)
        for package, methods in _NAMED.items():
            if callee.path.startswith(package) and call.name in methods:
                return _job(call, methods[call.name])
        return None

    def _bull(self, call: Call, callee: Library) -> Step:
        """A job without a name goes by its queue's."""
        made = next((one.arguments for one in chain_of(callee).links if one.arguments), None)
        queue = known_text(made.get(0)) if made else None
        first = call.arguments.at(0)
        if call.name == "addBulk" or "FlowProducer" in callee.path:
            names = {known_text(option_of(self.vm, typical(one), "name")) for _, one in flattened(first)}
            name = names.pop() if len(names) == 1 else None
            data = entry(call.written(0), "data") or call.written(0)
            return Step("job", name or queue, values=fields(call, data))
        is_data = isinstance(call.written(0), ir.MapOf) or not call.written(1)
        if callee.path.startswith("bullmq") or known_text(first) or not is_data:
            return _job(call, 0)
        return Step("job", queue, values=fields(call, call.written(0)))


def _job(call: Call, position: int) -> Step:
    name, values = known_text(call.arguments.get(position)), fields(call, call.written(position + 1))
    return Step("job", name, expression=None if name else call.spell(position), values=values)

"""What a request leaves for others to do: jobs, mail that is sent later, notifications and broadcasts."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.ruby.reading import (
    all_spelled,
    fields,
    known_text,
    option,
    origin_name,
    result_of,
    spelled,
)
from unwind_analysis.evaluate.values import Library, Unknown, Value, innermost_function
from unwind_analysis.exchanges.ruby.macros import bases_of, own_method
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.languages.ruby.objects import Instance, Namespace, name_of
from unwind_analysis.orms.ruby.active_record.rows import Row
from unwind_analysis.shapes.steps import Step

# Each with the number of arguments that come before the job's own.
_QUEUEING = {"perform_later": 0, "perform_async": 0, "perform_bulk": 0, "perform_in": 1, "perform_at": 1}
_BY_RESQUE = {"enqueue": 1, "enqueue_to": 2, "enqueue_in": 2, "enqueue_at": 2}
_MAILING = ("deliver_later", "deliver_later!")
_DELAYING = ("delay", "delay_for", "delay_until")
_TURBO = re.compile(r"broadcast_(append|prepend|replace|update|remove|before|after|action|render|refresh)\w*")
_PUBLISHING = {
    "ActiveSupport::Notifications": ("instrument", "publish"),
    "ActionCable": ("broadcast",),
    "Rails": ("notify",),
}


class Jobs(Effect):
    name = "ruby-jobs"
    title = "Jobs"
    covers = "Active Job, Action Mailer's `deliver_later`, Sidekiq, Resque and Delayed Job's `delay`"
    omits = "What a job does, which is its own flow"

    def foreign(self, call: Call) -> Value | None:
        step = self._job(call)
        return result_of(call, call.tracer.add(step)) if step else None

    def _job(self, call: Call) -> Step | None:
        name, (owner, _) = call.name, receiver_of(call.callee)
        if name in _QUEUEING and (job := origin_name(owner)):
            return Step("job", job, values=self._passed(call, chain_of(call.callee).root, _QUEUEING[name]))
        if name in _BY_RESQUE and origin_name(owner) == "Resque":
            cls = call.arguments.at(_BY_RESQUE[name] - 1)
            return Step("job", name_of(cls), values=self._passed(call, cls, _BY_RESQUE[name]))
        if name == "push" and origin_name(owner) == "Sidekiq::Client":
            named = call.tracer.seen.get(id(option(call, "class")))
            return Step("job", known_text(named) or name_of(named) if named else None)
        if name in _MAILING and owner:
            return _mail(call, owner)
        root, links = chain_of(call.callee)
        if len(links) == 2 and links[0].name in _DELAYING:
            cls = root.cls if isinstance(root, Row | Instance) else root
            mark = "." if cls is root else "#"
            return Step("job", f"{cls.name}{mark}{name}") if isinstance(cls, Namespace) else None
        return None

    def _passed(self, call: Call, job: Value, start: int) -> dict[str, str]:
        """Name the arguments as the job's `perform` does."""
        method = own_method(self.vm, Instance(job), "perform") if isinstance(job, Namespace) else None
        function = innermost_function(method) if method else None
        body = function and self.vm.sources.body(function.node.at.path, function.node.body)
        names = [
            one.name for one in (body.parameters if body else ()) if one.passing is ir.Passing.POSITIONAL
        ]
        given, last = all_spelled(call, start), len(call.arguments.positional) - 1
        found = {name or "*": text for name, text in zip(names, given, strict=False)}
        if len(given) == len(names) + 1:
            return found | fields(call, last)
        return found | ({"*": f"[{', '.join(given[len(names) :])}]"} if given[len(names) :] else {})


class Events(Effect):
    name = "ruby-events"
    title = "Events"
    covers = "`ActiveSupport::Notifications`, `Rails.event`, Action Cable, Turbo Streams and Wisper"
    omits = "What the subscribers do, and Turbo's `broadcasts` macro"

    def foreign(self, call: Call) -> Value | None:
        step = self._event(call)
        if step is None:
            return None
        # `instrument` tells of its block once that has run.
        block = block_of(call.arguments)
        result = call_block(self.vm, block, unknown()) if block else unknown()
        call.tracer.add(step)
        return result

    def _event(self, call: Call) -> Step | None:
        name, (owner, _) = call.name, receiver_of(call.callee)
        if _TURBO.fullmatch(name) and (
            isinstance(owner, Row) or origin_name(owner) == "Turbo::StreamsChannel"
        ):
            has_stream = name.endswith("_to") and call.arguments.positional
            return Step(
                "event", f"turbo {name.split('_')[1]}", expression=spelled(call, 0) if has_stream else None
            )
        if name == "broadcast_to" and isinstance(owner, Namespace):
            return Step("event", owner.name, expression=spelled(call, 0), values=fields(call, 1))
        if name not in ("instrument", "publish", "broadcast", "notify") or not call.arguments.positional:
            return None
        is_wisper = isinstance(owner, Instance | Row) and "Wisper::Publisher" in bases_of(self.vm, owner.cls)
        if not (is_wisper or name in _PUBLISHING.get(origin_name(owner), ())):
            return None
        event = known_text(call.arguments.get(0))
        return Step("event", event, expression=None if event else spelled(call, 0), values=fields(call, 1))


def _mail(call: Call, message: Value) -> Step:
    """The job goes by the mailer's method."""
    mailer, links = origin_name(message), [one for one in chain_of(message).links if one.name != "with"]
    made = message.origin.call if isinstance(message, Unknown | Library) and message.origin else None
    given = [call.tracer.spell(one) for one in made.arguments] if isinstance(made, ir.Call) else []
    name = f"{mailer}#{links[0].name}" if mailer and links else None
    return Step(
        "job", name, values={"*": given[0] if len(given) == 1 else f"[{', '.join(given)}]"} if given else {}
    )

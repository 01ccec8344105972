"""Work that is handed to a queue, or put off until the response has been sent."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.python.reading import gives, is_followed, owner_node, receiver
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Closure, Library, Value, innermost_function, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_ON_TASK = ("delay", "apply_async", "delay_on_commit", "apply_async_on_commit", "kiq")
# Other things have these too, so the task must be seen to be a decorated function.
_ON_FUNCTION = ("send", "send_with_options", "enqueue", "aenqueue", "schedule", "defer", "defer_async")
_SIGNATURES = ("s", "si", "signature", "set")
# The position of the task among the arguments, and the packages that the call may be from.
_TAKING: dict[str, tuple[int, tuple[str, ...]]] = {
    **dict.fromkeys(("enqueue", "enqueue_call"), (0, ("rq", "django_rq", "flask_rq"))),
    **dict.fromkeys(("enqueue_in", "enqueue_at"), (1, ("rq", "django_rq", "flask_rq"))),
    **dict.fromkeys(("add_task", "BackgroundTask"), (0, ("fastapi", "starlette"))),
    "add_background_task": (0, ("quart",)),
    "send_task": (0, ("celery",)),
    "async_task": (0, ("django_q",)),
    "enqueue_job": (0, ("arq",)),
}
_QUEUE = re.compile(r"queue|celery|tasks|arq|redis|^q$", re.IGNORECASE)


class Jobs(Effect):
    name = "python-jobs"
    title = "Celery, RQ and other queues"
    covers = "Celery, RQ, Dramatiq, Huey, arq, Django Q, Django's tasks, and Starlette's background tasks"
    omits = "The members of Celery's chains and groups"

    def perform(self, call: Call) -> Value | None:
        step = self._on_task(call) or self._given_task(call) or self._huey(call)
        return gives(call, call.tracer.add(step), unknown()) if step else None

    def _on_task(self, call: Call) -> Step | None:
        if call.name not in (*_ON_TASK, *_ON_FUNCTION) or is_followed(call):
            return None
        written, task = owner_node(call.node.callee), receiver(call)
        while isinstance(written, ir.Call) and ir.called_name(written) in _SIGNATURES:
            written = owner_node(written.callee)
            task = call.tracer.seen.get(id(written))
        is_task = isinstance(task, Closure) and bool(task.decorators)
        is_celery = call.name.startswith("apply_async") or path_of(call).startswith("celery")
        is_wrapped = call.name in _ON_TASK and task is not None and innermost_function(task) is not None
        if not (is_task or is_celery or is_wrapped):
            return None
        return _job(call, _name_of(task) or ir.label(written), call.node.arguments)

    def _given_task(self, call: Call) -> Step | None:
        if call.name not in _TAKING or is_followed(call):
            return None
        position, packages = _TAKING[call.name]
        task = call.arguments.get(position) or call.arguments.get(None, "func")
        is_named_so = _QUEUE.search(ir.label(owner_node(call.node.callee)) or "")
        if not path_of(call).startswith(packages) and not (is_named_so and _name_of(task)):
            return None
        name = _name_of(task) or ir.label(call.written(position, "func"))
        return _job(call, name, call.node.arguments[position + 1 :])

    def _huey(self, call: Call) -> Step | None:
        """To call one of Huey's tasks is to queue it."""
        decorators = call.callee.decorators if isinstance(call.callee, Closure) else ()
        paths = (one.path for one, _ in decorators if isinstance(one, Library))
        is_task = any(one.startswith("huey") and one.endswith("task()") for one in paths)
        return _job(call, _name_of(call.callee), call.node.arguments) if is_task else None


def _name_of(task: Value | None) -> str | None:
    function = innermost_function(task) if task else None
    return function.qualified_name if function else text_of(task)


def _job(call: Call, name: str | None, given: ir.Block) -> Step:
    return Step("job", name, expression=", ".join(map(call.tracer.spell, given)) or None)

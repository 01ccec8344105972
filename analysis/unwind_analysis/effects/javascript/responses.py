"""Put what JavaScript's frameworks do with a request in its place among the steps."""

from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Conditions, Value
from unwind_analysis.exchanges.javascript.koa import Context, KoaResponse
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.steps import Step

_LINKS = ("guard", "middleware", "handler")


class Responses(Effect):
    name = "javascript-responses"
    title = "Responses in JavaScript"
    covers = "Koa's `body` and `status`, and the place of a route's schemas among its hooks"
    omits = "What Nest's interceptors do after the handler"

    def assigned(self, tracer: Tracer, owner: Value, name: str, step: Step) -> None:
        if isinstance(owner, Context | KoaResponse) and name in ("body", "status"):
            step.is_minor = True
            self._set(tracer).append((name, step, self.vm.conditions))

    def responded(self, tracer: Tracer, reply: Reply) -> bool:
        self._forget_serializing(tracer)
        statuses, now = statuses_of(reply.status), set(self.vm.conditions)
        link = set(tracer.around[0].walk()) if tracer.around else set()
        settings = [
            (name == "body", order, step)
            for order, (name, step, when) in enumerate(self._set(tracer))
            if step in link and step.kind == "compute" and set(when) == now
        ]
        if settings and len(statuses) == 1 and not self.vm.running:
            # Koa sends what was set, once the function has ended.
            is_body, _, step = max(settings)
            step.kind, step.status, step.result, step.is_minor = "respond", statuses[0], None, False
            step.expression = step.expression if is_body else None
            return True
        if tracer.around and tracer.around[0].function is None and tracer.around[0].kind != "handler":
            # A library's middleware does not send what the functions that it was given return.
            for status in statuses:
                tracer.add(Step("respond", status=status, at=reply.at))
            return True
        return False

    def finished(self, tracer: Tracer) -> None:
        self._put_validation_in_order(tracer.steps)

    def _forget_serializing(self, tracer: Tracer) -> None:
        """To learn a body's shape, its `toJSON` has just been run."""
        steps = tracer.current
        while steps and steps[-1].kind == "call" and (steps[-1].name or "").endswith("toJSON"):
            steps.pop()

    def _set(self, tracer: Tracer) -> list[tuple[str, Step, Conditions]]:
        settings: list[tuple[str, Step, Conditions]] = tracer.state.setdefault(self.name, [])
        return settings

    def _put_validation_in_order(self, steps: list[Step]) -> None:
        """A route's schemas are read first, but apply after the middleware and before any `preHandler`."""
        first = next((position for position, one in enumerate(steps) if one.kind in _LINKS), 0)
        if not (self.vm.exchange and first and steps[0].kind == "validate"):
            return
        late = sum(one.follows_validation for one in self.vm.exchange.linked.middleware)
        links = [one for one in steps if one.kind in _LINKS and one.action is None]
        end = steps.index(links[max(len(links) - 1 - late, 0)])
        steps[:end] = [*steps[first:end], *steps[:first]]

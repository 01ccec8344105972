"""A request that is traced: each link of its chain, each validation and each response is a step."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from unwind_analysis import ir
from unwind_analysis.detail import notes
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.detail.throws import Thrown
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import Unknown, Value
from unwind_analysis.flows.machine import error_name
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.shapes.steps import Function, Step


class TracedExchange(Exchange):
    def __init__(self, session: Session, linked: LinkedRoute, tracer: Tracer) -> None:
        super().__init__(session, linked)
        self.tracer = tracer
        self._throw: Step | None = None
        self._bindings: dict[str, str] = {}

    @property
    def here(self) -> ir.Site | None:
        """A template's statements are in no function."""
        stack = self.vm.call_stack
        return stack[-1].at if stack and not stack[-1].at.body else super().here

    @contextmanager
    def step(self, callee: Callee, *, is_handler: bool = False) -> Iterator[notes.Step]:
        """Links stand side by side, though one may call the next. What it does afterwards comes later."""
        tracer = self.tracer
        outer = tracer.current, tracer.around
        with super().step(callee, is_handler=is_handler) as link:
            step = Step("handler" if is_handler else "middleware", callee.name, at=link.at)
            step.function = callee.definition and Function(
                callee.name or "", callee.definition, callee.is_method
            )
            step.bindings = self._bindings if is_handler else {}
            tracer.steps.append(step)
            tracer.around = []
            try:
                with tracer.inside(step):
                    yield link
            finally:
                if not is_handler and (
                    link.level not in (None, "none") or link.schemes or link.reads_identity
                ):
                    step.kind = "guard"
                tracer.current, tracer.around = outer
                if tracer.around:
                    first = tracer.around[0]
                    later = Step(
                        "middleware", first.name, action="after", function=first.function, at=first.at
                    )
                    later.is_minor = True
                    tracer.steps.append(later)
                    tracer.current = later.steps

    def declare(
        self,
        location: Location,
        path: tuple[str, ...],
        schema: Schema,
        evidence: Evidence,
        *,
        is_required: bool | None = None,
        media_type: str | None = None,
    ) -> None:
        super().declare(location, path, schema, evidence, is_required=is_required, media_type=media_type)
        if evidence.kind == "validator":
            held = schemas.without_null(schema)
            name = held["$ref"].name if "$ref" in held and not path else None
            self.tracer.add(Step("validate", name, expression=".".join((location, *path[:1]))))

    def limit(
        self, extractor: str, requests: float | None, seconds: float | None, refusal: int = 429
    ) -> None:
        super().limit(extractor, requests, seconds, refusal)
        self.tracer.add(Step("respond", "rate limit", status=str(refusal)))

    def answer_throw(self, thrown: Thrown) -> None:
        """The response to what is thrown belongs where it was thrown."""
        outer, self._throw = (
            self._throw,
            self.tracer.state.get("throws", {}).get((id(thrown.value), thrown.at)),
        )
        try:
            with self.tracer.inside(
                self._throw or Step("throw"), None if self._throw else self.tracer.current
            ):
                super().answer_throw(thrown)
        finally:
            self._throw = outer

    @contextmanager
    def failing(self, error: Value, at: ir.Site | None) -> Iterator[None]:
        """An error that is caught and passed on has its status where it was first thrown."""
        tracer, outer, known = self.tracer, self._throw, len(self.notes.outcomes)
        thrown = [step for (held, _), step in tracer.state.get("throws", {}).items() if held == id(error)]
        own = self._throw = outer or Step("throw", error_name(error), at=at)
        try:
            yield
        finally:
            self._throw = outer
        statuses = (one.status for one in self.notes.outcomes[known:] if one.status[0] != "2")
        own.status = own.status or next(statuses, None)
        for step in thrown:
            step.status = step.status or own.status
        if not (outer or thrown or isinstance(error, Unknown)):
            tracer.add(own)

    @contextmanager
    def aside(self) -> Iterator[None]:
        tracer = self.tracer
        outer = tracer.steps, tracer.current, tracer.around, tracer.calls, self._throw
        tracer.steps, tracer.current, tracer.around, tracer.calls, self._throw = [], [], [], [], None
        try:
            yield
        finally:
            tracer.steps, tracer.current, tracer.around, tracer.calls, self._throw = outer

    @contextmanager
    def showing(self, step: Step | None) -> Iterator[None]:
        with self.tracer.inside(self.tracer.add(step)) if step else nullcontext():
            yield

    def bind(self, names: dict[str, str]) -> None:
        """The handler's step shares them, whether it has begun by now or not."""
        self._bindings |= names

    def spell(self, node: ir.Node) -> str | None:
        return self.tracer.spell(node)

    def read(self, parent: Input, name: str, *, is_required: bool | None, at: ir.Site | None) -> Value:
        value = super().read(parent, name, is_required=is_required, at=at)
        if not isinstance(value, Input):
            self.tracer.spell.places[value] = f"{parent.location}.{name}"
        return value

    def respond(self, reply: Reply) -> None:
        known = len(self.notes.outcomes)
        super().respond(reply)
        if len(self.notes.outcomes) == known:
            return
        tracer, statuses = self.tracer, statuses_of(reply.status)
        if self._throw:
            # Of the answers that an error's handler may give, a refusal says most.
            if (self._throw.status or "2")[0] == "2":
                self._throw.status = statuses[0]
        elif tracer.tell("responded", reply):
            return
        elif (returned := self._return_behind(reply)) and (returned.kind, len(statuses)) == ("return", 1):
            returned.kind, returned.status = "respond", statuses[0]
        elif not (returned and returned.status == statuses[0]):
            for status in statuses:
                tracer.add(Step("respond", status=status, expression=self._sent(reply), at=reply.at))

    def _return_behind(self, reply: Reply) -> Step | None:
        """A framework sends what a function has returned, by which time the place of that is behind it."""
        tracer, now = self.tracer, self.vm.conditions
        if self.vm.call_stack and self.vm.running:
            return None
        own = tracer.around[0] if tracer.around else next(reversed(tracer.steps), None)
        inner = set(own.walk()) if own else set()
        # What a mapper returns is only data, until the link returns it too.
        inner -= {deep for one in inner if one.kind == "convert" for deep in one.walk()}
        fitting = [
            (sum(one in now for one in when) - sum(one not in now for one in when), order, step)
            for order, (step, when) in enumerate(tracer.returns)
            if step in inner and not step.is_minor and not contradicts(when, now)
        ]
        return max(fitting)[2] if fitting else None

    def _sent(self, reply: Reply) -> str | None:
        call = self.vm.call_stack[-1] if self.vm.call_stack else None
        for written in call.arguments if isinstance(call, ir.Call) and reply.body else ():
            node = written.value if isinstance(written, ir.Pair) else written
            if self.tracer.seen.get(id(node)) is reply.body:
                return self.tracer.spell(node)
        return None

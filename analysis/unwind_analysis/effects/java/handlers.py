"""Name a Spring handler's parameters, and put its responses where it returns them."""

from dataclasses import dataclass, field
from itertools import pairwise

from unwind_analysis import ir
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.effects.java.values import Held
from unwind_analysis.evaluate.values import Class, Closure, Obj, Value
from unwind_analysis.exchanges.java.spring.arguments import INVALID_ARGUMENT, NAMED
from unwind_analysis.exchanges.java.spring.response_entity import ResponseEntity
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.syntax import nodes_in, target_name
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, methods_of


@dataclass
class _Return:
    step: Step
    node: ir.Jump
    holder: list[Step]


@dataclass
class _Notes:
    """`own` are the handler's returns, and `giving` has the one that gives each `ResponseEntity`."""

    own: list[_Return] = field(default_factory=list)
    giving: dict[Reply, _Return] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)


class SpringHandlers(Effect):
    name = "spring-handlers"
    title = "Spring's handlers"
    covers = "Annotated parameters, `@Valid`, and each `ResponseEntity` or view at the return that gives it"
    omits = "`@Validated` on services"

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        if self._is_handler(function) and isinstance(this, Obj) and this.cls:
            self._name_parameters(tracer, function, this.cls)
        return None

    def observe(self, tracer: Tracer, node: ir.Member | ir.Index | ir.Name, value: Value) -> Step | None:
        place = tracer.state_of(_Notes).inputs.get(node.name) if isinstance(node, ir.Name) else None
        method = next((one for one, _ in reversed(self.vm.running) if one.owner), None) if place else None
        if place and method and self._is_handler(method):
            tracer.spell.places[value] = place
        return None

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        notes, place = tracer.state_of(_Notes), _Return(step, node, tracer.current)
        if self._is_handler(self.vm.running[-1][0]):
            notes.own.append(place)
        value = tracer.seen.get(id(node.value))
        options = [*alternatives(value.content if isinstance(value, Held) else value)] if value else []
        replies = [one.reply for _, one in options if isinstance(one, ResponseEntity)]
        for reply in replies:
            # A helper's return is the place only where its caller does not know which one it gets.
            if reply not in notes.giving or (len(options) == 1 and not isinstance(value, Held)):
                notes.giving[reply] = place

    def responded(self, tracer: Tracer, reply: Reply) -> bool:
        exchange, notes = self.vm.exchange, tracer.state_of(_Notes)
        if exchange is None or not exchange.is_in_handler or self.vm.running:
            return False
        statuses = statuses_of(reply.status)
        places = [notes.giving[reply]] if reply in notes.giving else []
        if reply.at == exchange.current.at:
            is_redirect = statuses == ["302"]
            places = [one for one in notes.own if ("redirect:" in (one.step.expression or "")) == is_redirect]
        for place in places:
            for status in statuses:
                self._answer(tracer, place, status, reply)
        if not places or all(one.node.value is None for one in places):
            # A handler that gives nothing also answers where it ends.
            last = notes.own[-1].step if notes.own and notes.own[-1].holder is tracer.current else None
            for status in statuses:
                step = Step("respond", status=status, at=reply.at)
                tracer.current.insert(tracer.current.index(last) if last else len(tracer.current), step)
        return True

    def finished(self, tracer: Tracer) -> None:
        """What is refused as invalid belongs to its validation."""
        for steps in (one.steps for one in tracer.steps if one.kind == "handler"):
            for before, step in list(pairwise(steps)):
                if (before.kind, step.kind, step.name) == ("validate", "throw", INVALID_ARGUMENT):
                    steps.remove(step)
                    before.steps.append(step)

    def _is_handler(self, function: Closure) -> bool:
        exchange = self.vm.exchange
        return exchange is not None and exchange.is_in_handler and function.node.at == exchange.current.at

    def _answer(self, tracer: Tracer, place: _Return, status: str, reply: Reply) -> None:
        step = place.step
        if step.kind == "respond":
            step = Step("respond", at=step.at, word=step.word, within=step.within)
            place.holder.insert(place.holder.index(place.step) + 1, step)
        if reply in tracer.state_of(_Notes).giving:
            sent = (one for one in nodes_in((place.node.value,)) if tracer.seen.get(id(one)) is reply.body)
            step.expression = next(map(tracer.spell, sent), None) if reply.body else None
        step.kind, step.status, step.is_minor = "respond", status, False

    def _name_parameters(self, tracer: Tracer, function: Closure, cls: Class) -> None:
        methods = methods_of(self.vm, cls)
        method = next((one for one in methods if one.definition == function.node.at), None)
        declarations = [method, *filter(method.overrides, methods)] if method else []
        body = self.vm.sources.body(function.node.at.path, function.node.body) or ir.Body(())
        assigned = {
            target_name(one.target) for one in nodes_in(body.statements) if isinstance(one, ir.Assign)
        }
        for same in zip(*(generics.parameters_of(self.vm, one) for one in declarations), strict=False):
            marks, name = Marks(self.vm, *same), same[0].name
            places = (
                f"{NAMED[one]}.{marks.get(one).text('value', 'name') or name}"
                for one in NAMED
                if marks.has(one)
            )
            place = "body" if marks.has("RequestBody") else next(places, None)
            if place and name not in assigned:
                tracer.state_of(_Notes).inputs[name] = place
            elif place:
                tracer.add(Step("compute", result=name, expression=place, at=same[0].node.at))

"""`Optional` and streams. Their functions run in a condition or a loop, and are given what is held."""

from dataclasses import dataclass, field
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail import foreign
from unwind_analysis.detail.symbols import list_of, unknown
from unwind_analysis.effects.java.calls import library_class, pick_method, restate
from unwind_analysis.effects.java.values import Held, content_of, item_of
from unwind_analysis.evaluate.branches import choose
from unwind_analysis.evaluate.values import NONE, Arguments, Builtin, Class, Closure, Library, Value
from unwind_analysis.exchanges.java.spring.response_entity import ResponseEntity
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step

_KEEP_ITEMS = ("stream", "parallelStream", "toList", "getContent", "sorted", "distinct", "limit", "skip")
_FOR_EACH = ("map", "flatMap", "filter", "forEach", "peek", "anyMatch", "allMatch", "noneMatch")
_ONLY_OF_OPTIONAL = ("ifPresent", "ifPresentOrElse", "orElseThrow", "orElseGet")
_OF_OPTIONAL = (*_ONLY_OF_OPTIONAL, "map", "flatMap", "filter", "orElse", "get", "isPresent", "isEmpty")
# What a method reference is given has no name in the code.
_ITEM = ir.Name("it")


@dataclass
class _Notes:
    """`tests` wait for the name of a step's result. `made` keeps nodes alive, since they are known by id."""

    tests: list[tuple[Step, Step, str]] = field(default_factory=list)
    made: list[ir.Node] = field(default_factory=list)
    # For each `map`, the optional that it started from and the condition that it ran in.
    mapped: dict[int, tuple[ir.Node, Step]] = field(default_factory=dict)


class JavaContainers(Effect):
    name = "java-containers"
    title = "Optional and streams"
    covers = "Lambdas and method references in `map`, `filter`, `forEach`, `ifPresent` and `orElseThrow`"
    omits = "The order in which a stream's stages interleave; most of Reactor's operators"
    calls = frozenset(
        {*_KEEP_ITEMS, *_FOR_EACH, *_OF_OPTIONAL, "of", "ofNullable", "findFirst", "findAny", "collect"}
    )

    def perform(self, call: Call) -> Value | None:
        receiver, callee = call.receiver, call.node.callee
        if call.name.startswith("of"):
            is_optional = library_class(call) == "Optional"
            return Held(call.arguments.at(0)) if is_optional else None
        if call.is_own or receiver is None or not isinstance(callee, ir.Member):
            return None
        content = content_of(self.session, receiver)
        if call.name in (_OF_OPTIONAL if content else _ONLY_OF_OPTIONAL):
            return self._of_optional(call, callee.owner, content or unknown())
        item = None if content else item_of(self.session, receiver)
        if call.name == "forEach" and len(self._parameters(call.arguments.at(0))) < 2:
            item = item or unknown()
        return self._of_stream(call, callee.owner, item) if item else None

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        """A lambda that is one expression is spelled out."""
        function = self.vm.running[-1][0]
        body = self.vm.sources.body(function.node.at.path, function.node.body)
        if function.node.name is None and body and len(body.statements) == 1 and body.statements[0] is node:
            names = ", ".join(self._parameters(function))
            restate(tracer, function.node, ir.Name(f"({names}) -> {step.expression}"))

    def finished(self, tracer: Tracer) -> None:
        for condition, source, sign in tracer.state_of(_Notes).tests:
            condition.expression = f"{tracer.spell.name_result(source)} {sign} null"

    def _of_optional(self, call: Call, owner: ir.Node, content: Value) -> Value:
        name, given = call.name, call.arguments.positional
        if name in ("isPresent", "isEmpty"):
            test = ir.Operator("==", (owner, ir.Literal(None)))
            restate(call.tracer, call.node, test if name == "isEmpty" else ir.Operator("not", (test,)))
            return unknown()
        if name == "orElse":
            restate(call.tracer, call.node, ir.Logical("??", owner, call.written(0) or owner, call.node.at))
            return choose(((), one) for one in (content, *given))
        if name in ("get", "orElseThrow"):
            self._passes_on(call, owner)
            if given:
                with call.tracer.inside(self._test(call, owner, "==")):
                    self.vm.note_thrown(self._apply(call, 0) or unknown())
            return content
        if name == "orElseGet":
            with call.tracer.inside(self._test(call, owner, "==")):
                return choose(((), one) for one in (content, self._apply(call, 0)) if one)
        result = self._if_present(call, owner, content)
        if name == "flatMap":
            result = content_of(self.session, result) or result
        return NONE if name.startswith("if") else Held(content if name == "filter" else result)

    def _if_present(self, call: Call, owner: ir.Node, content: Value) -> Value:
        tracer, source = call.tracer, call.tracer.spell.steps.get(id(owner))
        name = next(iter(self._parameters(call.arguments.at(0))), None)
        if source and name and not source.result:
            source.result = name
        mapped = tracer.state_of(_Notes).mapped
        subject, test = mapped.get(id(owner)) or (owner, self._test(call, owner, "!="))
        if call.name == "map":
            mapped[id(call.node)] = subject, test
        with tracer.inside(test):
            if name and name != (held := tracer.spell(owner)):
                tracer.add(Step("compute", result=name, expression=held))
            result = self._apply(call, 0, content, written=owner)
        test.is_minor &= not (call.name.startswith("if") or _converts(test))
        if call.name == "ifPresentOrElse":
            with tracer.inside(test, test.otherwise):
                self._apply(call, 1)
        return result or unknown()

    def _of_stream(self, call: Call, owner: ir.Node, item: Value) -> Value | None:
        tracer = call.tracer
        if call.name in _KEEP_ITEMS or (call.name == "collect" and _collects_items(call.arguments.at(0))):
            if call.name not in ("sorted", "distinct", "limit", "skip"):
                self._passes_on(call, owner)
            return list_of(item)
        if call.name in ("findFirst", "findAny"):
            return Held(item)
        if call.name not in _FOR_EACH or len(call.arguments.positional) != 1:
            return None
        name = next(iter(self._parameters(call.arguments.at(0))), _ITEM.name)
        loop = Step("loop", result=name, expression=tracer.spell(owner), is_minor=call.name != "forEach")
        with tracer.inside(tracer.add(loop)):
            result = self._apply(call, 0, item, written=_ITEM) or unknown()
        loop.is_minor &= not _converts(loop)
        if call.name == "flatMap":
            result = item_of(self.session, result) or unknown()
        return (
            list_of(item if call.name in ("filter", "peek") else result)
            if "Match" not in call.name
            else unknown()
        )

    def _test(self, call: Call, owner: ir.Node, sign: str) -> Step:
        tracer = call.tracer
        step = tracer.add(Step("condition", is_minor=True))
        owner = tracer.state_of(_Notes).mapped.get(id(owner), (owner,))[0]
        if source := tracer.spell.steps.get(id(owner)):
            tracer.state_of(_Notes).tests.append((step, source, sign))
        else:
            step.expression = f"{tracer.spell(owner)} {sign} null"
        return step

    def _passes_on(self, call: Call, owner: ir.Node) -> None:
        restate(call.tracer, call.node, ir.Cast(owner, owner))
        if source := call.tracer.spell.steps.get(id(owner)):
            call.stands_for(source)

    def _apply(
        self, call: Call, position: int, *given: Value, written: ir.Node | None = None
    ) -> Value | None:
        function, reference = call.arguments.at(position), call.written(position)
        if isinstance(reference, ir.Member):
            action = partial(self._call_reference, call, reference, function, list(given), written)
            function = Builtin(lambda *_: action())
        return foreign.call_back(self.vm, function, Arguments(list(given)))

    def _call_reference(
        self, call: Call, reference: ir.Member, callee: Value, given: list[Value], written: ir.Node | None
    ) -> Value:
        """`orders::save` is traced as `orders.save(it)`, and `Order::pay` as `it.pay()`."""
        tracer, owner = call.tracer, call.tracer.seen.get(id(reference.owner))
        method = pick_method(self.session, owner, reference.name, given) if isinstance(owner, Class) else None
        is_of_item = isinstance(owner, Class) and not (method and "static" in method.modifiers)
        is_of_item |= isinstance(owner, Library) and owner.path.endswith("Optional")
        node = ir.Call(reference, (written,) if written else (), call.node.at)
        if is_of_item and given and written:
            subject = ir.Cast(written, written)
            node, tracer.seen[id(subject)] = (
                ir.Call(ir.Member(subject, reference.name), (), node.at),
                given[0],
            )
            callee, given = self.vm.member(given[0], reference.name), []
        tracer.state_of(_Notes).made.append(node)
        arguments = Arguments(given)
        self.vm.call_stack.append(node)
        try:
            result = tracer.call(node, callee, arguments, partial(self.vm.call_with, callee, arguments))
        finally:
            self.vm.call_stack.pop()
        if isinstance(result, ResponseEntity):
            tracer.seen[id(node)] = result
            step = tracer.add(Step("return", at=node.at, is_minor=True))
            tracer.tell("returned", ir.Jump(ir.Exit.RETURN, node), step)
        elif call.name in ("map", "flatMap") and written is not _ITEM:
            self._passes_on(call, node)
        return result

    def _parameters(self, function: Value) -> list[str]:
        is_lambda = isinstance(function, Closure) and function.node.name is None
        body = (
            self.vm.sources.body(function.node.at.path, function.node.body)
            if is_lambda and isinstance(function, Closure)
            else None
        )
        return [one.name or _ITEM.name for one in body.parameters] if body else []


def _converts(step: Step) -> bool:
    return any(one.kind == "convert" for one in step.walk())


def _collects_items(collector: Value) -> bool:
    paths = (one.path for _, one in alternatives(collector) if isinstance(one, Library))
    return any(path.endswith(("toList()", "toSet()")) for path in paths)

"""Find the method that a call runs, where the evaluator knows only a type, or several overloads."""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.effects.alternatives import MOST_IMPLEMENTATIONS, call_each
from unwind_analysis.effects.java.calls import Chosen, Target, pick_method, target_of
from unwind_analysis.effects.java.values import any_instance, instances_in
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Builtin, Class, Closure, Seq, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.frameworks.spring.catalog import is_concrete
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import bound

_ABSTRACT = ir.Opaque("its method is abstract")


class JavaDispatch(Effect):
    name = "java-dispatch"
    title = "Injection and overloads in Java"
    covers = "An injected field by its type, the few classes that implement an interface, overloads by type"
    omits = "`@Qualifier`, `@Primary` and profiles; aspects"

    def perform(self, call: Call) -> Value | None:
        target = None if isinstance(call.callee, Chosen) else target_of(call)
        if target is None or target.method is None:
            return None
        if target.is_abstract:
            methods = self._implementing(call, target, target.method)
            return call_each(call, methods) if 0 < len(methods) <= MOST_IMPLEMENTATIONS else None
        if isinstance(target.receiver, Typed):
            this: Value = any_instance(self.session, self.session.types.of(target.receiver) or target.cls)
        elif isinstance(call.callee, Builtin):
            this = next(iter(instances_in(target.receiver)), target.receiver)
        else:
            return None
        return call.redirect(chosen(target.method, this))

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        if function.owner:
            tracer.state.setdefault("java this", {})[function.node.at] = this or function.owner
        return None

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        called = tracer.around[-1] if tracer.around else None
        if called and called.kind == "call" and node.value == _ABSTRACT:
            called.ending, step.is_minor = "unresolved", True

    def _implementing(self, call: Call, target: Target, method: Member) -> dict[str, Value]:
        """A repository's fragment is implemented apart from the repository."""
        methods: dict[str, Value] = {}
        for cls in self._subclasses(target.cls) or self._subclasses(method.owner):
            own = pick_method(self.session, cls, call.name, call.arguments.positional)
            is_fragment = classes.ancestry(self.vm, cls)[1:] == [method.owner]
            is_related = is_fragment or target.cls in classes.ancestry(self.vm, cls)
            if own and "abstract" not in own.modifiers and is_related:
                methods[cls.node.name or ""] = chosen(own, any_instance(self.session, cls))
        return methods

    def _subclasses(self, cls: Class) -> list[Class]:
        found = self.session.once(("subclasses", cls), partial(self._find_subclasses, cls))
        return [one for one in self.vm.items(found) if isinstance(one, Class)]

    def _find_subclasses(self, cls: Class) -> Value:
        name = re.escape(cls.node.name or "").encode(errors="replace")
        paths = self.session.memory.matching(re.compile(rb"(?:implements|extends)\s[^{;]*?\b%b\b" % name))
        candidates = (one for path in paths for one in reflection.classes_in(self.vm, path))
        return Seq([one for one in candidates if is_concrete(one) and cls in classes.ancestry(self.vm, one)])


def chosen(method: Member, this: Value) -> Chosen:
    return Chosen(bound(method, this).function, this)

"""What Spring's proxies put around a method, and the templates that do the same for a lambda."""

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.java.calls import is_on_this, library_class
from unwind_analysis.effects.java.persistence import READ_ONLY
from unwind_analysis.evaluate.values import Closure, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.java.lower_expressions import CONSTRUCTOR
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import Marks, lineage, methods_of

_STARTS_NONE = {"NOT_SUPPORTED", "NEVER", "SUPPORTS"}


class SpringProxies(Effect):
    name = "spring-proxies"
    title = "@Transactional and @Async"
    covers = "Both on a method or a class, but not for a call from the same object; `TransactionTemplate`"
    omits = "Rollback rules; the transaction of a method that has both; `@Cacheable`"
    calls = frozenset({"execute", "executeWithoutResult"})

    def perform(self, call: Call) -> Value | None:
        if library_class(call) not in ("TransactionTemplate", "TransactionOperations"):
            return None
        callback = call.arguments.at(0)
        if isinstance(callback, Obj) and callback.cls:
            own = (
                one.name
                for one in methods_of(self.vm, callback.cls)
                if one.name.startswith("doInTransaction")
            )
            callback = self.vm.member(callback, next(own, "doInTransaction"))
        with call.tracer.inside(call.tracer.add(Step("transaction"))):
            return self.vm.call(callback, unknown())

    def entered(self, tracer: Tracer, function: Closure, this: Value | None) -> Step | None:
        vm, name = self.vm, function.node.name
        if not (function.owner and isinstance(this, Obj) and this.cls) or name == CONSTRUCTOR:
            return None
        if vm.running and is_on_this(vm.call_stack[-1] if vm.call_stack else None):
            return None
        methods = [one for one in methods_of(vm, this.cls) if one.name == name]
        own = [one for one in methods if one.definition == function.node.at]
        overridden = (one for method in own for one in methods if method.overrides(one))
        marks = Marks(vm, *own, function.owner, *overridden, *lineage(vm, this.cls))
        if marks.has("Async"):
            return Step("job", function.qualified_name)
        mark = marks.get("Transactional")
        manner = set(mark.words("propagation", "value"))
        is_joined = any(one.kind == "transaction" for one in tracer.around) and "REQUIRES_NEW" not in manner
        if not mark or is_joined or manner & _STARTS_NONE:
            return None
        return Step("transaction", action=READ_ONLY if mark.flag("readOnly") else None)

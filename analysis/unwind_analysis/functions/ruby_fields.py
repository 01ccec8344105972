"""What a Ruby object's variable holds, going by the methods that set it, such as a controller's filters."""

from collections.abc import Callable, Iterator
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Closure, Scope, Value
from unwind_analysis.functions.outline import with_parents
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.routing.recorder import alternatives

_MOST_ASSIGNMENTS = 4


class AnyInstance(Instance):
    """Any method may have set its variables. `scope_in` is given only where their classes are wanted."""

    scope_in: Callable[[Closure], Scope | None] | None = None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if not name.startswith("@"):
            return None
        if (scope_in := self.scope_in) is None:
            return unknown()
        objects = (one for one in _assigned(vm, self.cls, name, scope_in) if getattr(one, "cls", None))
        by_class = {getattr(one, "cls", None): one for one in objects}
        return next(iter(by_class.values())) if len(by_class) == 1 else unknown()


def _assigned(
    vm: Machine, cls: Namespace, name: str, scope_in: Callable[[Closure], Scope | None]
) -> Iterator[Value]:
    """The nearest class that sets it hides those above."""
    for owner in (one for one in cls.ancestors(vm) if isinstance(one, Namespace)):
        found = list(_assignments(vm, owner, name))
        for method, node in found[:_MOST_ASSIGNMENTS]:
            assert isinstance(vm, DetailMachine)
            with vm.replaying():
                scope = scope_in(method)
                value = scope and unless_thrown(partial(vm.eval, node, scope))
            yield from (one for _, one in alternatives(value)) if value else ()
        if found:
            return


def _assignments(vm: Machine, owner: Namespace, name: str) -> Iterator[tuple[Closure, ir.Node]]:
    target = ir.Member(ir.Name(ir.THIS), name)
    for method in [one for one in owner.slots.values() if isinstance(one, Closure)]:
        body = vm.sources.body(method.node.at.path, method.node.body) or ir.Body(())
        nodes = (one for one, _ in with_parents(body.statements) if isinstance(one, ir.Assign))
        yield from ((method, one.value) for one in nodes if one.target == target)

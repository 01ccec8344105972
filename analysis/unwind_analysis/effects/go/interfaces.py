"""Follow a call through an interface whose value start-up did not see."""

import posixpath
import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.effects.alternatives import MOST_IMPLEMENTATIONS, call_each
from unwind_analysis.effects.go.calls import own_function
from unwind_analysis.evaluate.values import NONE, Class, Closure, Const, Seq, Unknown, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.languages.go.names import TUPLE
from unwind_analysis.limits import MAX_REFERENCE_HOPS
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.values import Instance, instance, type_of

_FOR_TESTS = re.compile(r"(?i)mock|fake|stub|dummy|no_?op|unimplemented|test(ing|utils?|data|helpers?)/")


class GoInterfaces(Effect):
    name = "go-interfaces"
    title = "Go's interfaces"
    covers = "The value that start-up gave one, or else the few structs that implement it, mocks aside"
    omits = "A struct that only wraps another of the same interface; channels"

    def perform(self, call: Call) -> Value | None:
        if any(isinstance(one, Instance) for _, one in alternatives(call.callee)):
            interface = self._interface_of(call.receiver, call.name) if call.receiver else None
        else:
            interface = None if own_function(call.callee) else self._given_by_getter(call)
        if not interface:
            return None
        key = "implementations", interface, call.name
        found = self.vm.items(self.session.once(key, partial(self._implementations, interface, call.name)))
        if not 0 < len(found) <= MOST_IMPLEMENTATIONS:
            return None
        methods = {kinds.spell(one): self.vm.member(instance(self.session, one), call.name) for one in found}
        if any(isinstance(one, Typed) for one in methods.values()):
            return None
        return call_each(call, methods)

    def _given_by_getter(self, call: Call) -> Class | None:
        """A field that a setter fills at start-up still looks empty, but its getter has a type."""
        owner = call.node.callee.owner if isinstance(call.node.callee, ir.Member) else None
        if not isinstance(owner, ir.Call) or not isinstance(call.receiver, Const | Unknown):
            return None
        getter = own_function(call.tracer.seen.get(id(owner.callee), NONE))
        body = self.vm.sources.body(getter.node.at.path, getter.node.body) if getter else None
        kind = self.vm.eval(body.full_type, getter.scope) if getter and body and body.full_type else None
        return kinds.class_of(kind) if kind and kinds.is_vague(self.vm, kind) else None

    def _interface_of(self, receiver: Value, name: str) -> Class | None:
        """A struct may have the method from an interface that it embeds."""
        types = (type_of(self.session, one) for _, one in alternatives(receiver))
        kind = next(filter(None, types), None)
        if kind and not kinds.is_vague(self.vm, kind):
            way = kinds.way_to(self.vm, kind, name) or []
            kind = next(
                (one.type(self.vm) for one in way if kinds.is_vague(self.vm, one.type(self.vm))), None
            )
        return kinds.class_of(kind) if kind else None

    def _implementations(self, interface: Class, name: str) -> Value:
        vm, memory, wanted = self.vm, self.session.memory, self._methods_of(interface)
        # The longest name is likely to be the rarest. An embedded interface's may be on an embedded struct.
        own = [one.name for one in kinds.fields_of(vm, interface) if one.name]
        sought = re.escape(max(own or wanted, key=len, default=name)).encode(errors="replace")
        pattern = re.compile(rb"\nfunc \((?:\w+ )?\*?(\w+)[^)\n]*\) %b\(" % sought)
        found: list[Class] = []
        for path in (one for one in memory.matching(pattern) if not _FOR_TESTS.search(one)):
            for owner in (one.decode() for one in pattern.findall(memory.text(path) or b"")):
                cls = None if _FOR_TESTS.search(owner) else vm.eval(ir.Name(owner), vm.load(vm.module(path)))
                if isinstance(cls, Class) and name in wanted and self._implements(cls, interface, wanted):
                    found.append(cls)
        # A service often has the very methods of its store, so the interface's own package comes first.
        folder = posixpath.dirname(interface.node.at.path)
        beside = [one for one in found if posixpath.dirname(one.node.at.path) == folder]
        return Seq([*(beside or found)])

    def _methods_of(self, interface: Class) -> dict[str, kinds.Field]:
        methods: dict[str, kinds.Field] = {}
        pending: list[Value] = [interface]
        for kind in pending:
            fields = kinds.fields_of(self.vm, kind) if len(pending) < MAX_REFERENCE_HOPS else []
            methods |= {one.name: one for one in fields if one.name}
            pending += (one.type(self.vm) for one in fields if not one.name)
        return methods

    def _implements(self, cls: Class, interface: Class, wanted: dict[str, kinds.Field]) -> bool:
        vm = self.vm
        own = {name: kinds.method_of(vm, cls, name) for name in wanted}
        if any(not method and kinds.way_to(vm, cls, name) is None for name, method in own.items()):
            return False
        if any(kinds.class_of(one.type(vm)) is interface for one in kinds.fields_of(vm, cls)):
            return False
        return all(self._gives_the_same(method, wanted[name]) for name, method in own.items() if method)

    def _gives_the_same(self, method: Closure, wanted: kinds.Field) -> bool:
        body = self.vm.sources.body(method.node.at.path, method.node.body) or ir.Body(())
        declared = wanted.node.full_type
        return isinstance(declared, ir.Operator) and _count(declared.operands[0]) == _count(body.full_type)


def _count(results: ir.Node | None) -> int:
    return len(results.operands) if isinstance(results, ir.Operator) and results.operator == TUPLE else 1

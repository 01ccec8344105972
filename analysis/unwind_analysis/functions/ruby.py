"""Ruby's classes are objects of its own package, and its bodies are all functions."""

from collections.abc import Hashable

from unwind_analysis import ir
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.bindings import look_up
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import Arguments, Closure, Frame, Scope, Value, innermost_function
from unwind_analysis.functions.reviving import Revived, Reviver, Written
from unwind_analysis.functions.ruby_fields import AnyInstance
from unwind_analysis.functions.surveyor import SurveyMachine
from unwind_analysis.languages.ruby import calling, names
from unwind_analysis.languages.ruby.objects import Instance, Namespace, Nesting, singleton_of

# In a scope: the object whose own methods a `class << …` defines.
_ATTACHED = "<attached>"


class RubyReviver(Reviver):
    _is_looking_aside = False

    def scope_in(self, written: Written) -> Scope:
        vm, (_, parent, outer) = self.vm, written
        bound: dict[Hashable, Value]
        if opened := self._opened(written):
            line = (opened, *self._nesting(outer).line)
            bound = {
                ir.THIS: opened,
                names.DEFINEE: opened,
                names.NESTING: Nesting(line),
                _ATTACHED: unknown(),
            }
        elif isinstance(parent, ir.Operator) and parent.operator == "singleton class":
            attached = vm.eval(parent.operands[0], outer)
            own = singleton_of(attached, attached.top) if isinstance(attached, Namespace) else unknown()
            bound = {ir.THIS: own, names.DEFINEE: own, _ATTACHED: attached}
        else:
            scope = super().scope_in(written)
            if isinstance(written.node, ir.Function) and written.node.name:
                scope.slots[ir.BLOCK] = unknown()
            return scope
        return Scope(outer, Frame(outer.frame.module), slots=bound)

    def function(self, written: Written) -> Revived:
        vm, (node, parent, scope) = self.vm, written
        assert isinstance(node, ir.Function)
        closure = Closure(node, scope, node.flavor)
        if not (isinstance(parent, ir.Operator) and parent.operator == "def"):
            return Revived(closure, closure, None)
        top, owner = self._nesting(scope).line[-1], vm.eval(parent.operands[0], scope)
        this = self._receiver(parent.operands[0], owner, scope, is_new=node.name == vm.language.constructor)
        # It stands before those that `super` reaches, even if its class has since redefined it.
        holder = Namespace(top.world, "", top)
        holder.slots[f"#{node.name}"] = closure
        owners = calling.method_owners(vm, top.world, this)
        above = owners[owners.index(owner) + 1 :] if owner in owners else []
        return Revived(
            calling.find_method(vm, [holder, *above], this, node.name or "") or closure, closure, this
        )

    def arguments(self, closure: Closure, this: Value | None) -> Arguments:
        given = super().arguments(closure, this)
        given.named[ir.BLOCK] = unknown()
        return given

    def bases(self, written: Written) -> list[tuple[Value, bool]]:
        if (opened := self._opened(written)) is None:
            return []
        extended = singleton_of(opened, opened.top).mixins
        mixins = (one for one in (*opened.prepended, *opened.mixins[::-1], *extended) if one is not opened)
        return [
            *([(opened.superclass, False)] if opened.superclass else []),
            *((one, True) for one in mixins),
        ]

    def _opened(self, written: Written) -> Namespace | None:
        match written:
            case Written(ir.Function(str() as name), ir.Operator("class" | "module", (around, _)), scope):
                top = self._nesting(scope).line[-1]
                owner = top.adopt(self.vm, self.vm.eval(around, scope)) or top
                owner.constant(self.vm, name)
                owner.child(name).prepare(self.vm)
                return owner.child(name)
        return None

    def _receiver(self, written: ir.Node, owner: Value, scope: Scope, *, is_new: bool) -> Value:
        vm = self.vm
        if isinstance(written, ir.Operator):
            return vm.eval(written.operands[0], scope)
        if isinstance(attached := look_up(vm, _ATTACHED, scope), Namespace):
            return attached
        if not isinstance(owner, Namespace):
            return unknown()
        instance = AnyInstance(owner)
        if isinstance(vm, SurveyMachine) and not self._is_looking_aside:
            instance.scope_in = self._scope_of_sibling
        if owner.is_class and not is_new:
            with vm.replaying():
                made = unless_thrown(lambda: self._new(owner))
            if made and type(made) is not Instance and getattr(made, "cls", None) is owner:
                # A model has made it, as it does a record.
                return made
            instance.slots.update(made.slots if isinstance(made, Instance) else {})
            self.age(instance, None)
        return instance

    def _scope_of_sibling(self, method: Closure) -> Scope | None:
        other = RubyReviver(self.session)
        other._is_looking_aside = True
        return other.scope_at(method.node.at.path, method.node.body)

    def _new(self, cls: Namespace) -> Value:
        vm = self.vm
        constructor = innermost_function(vm.member(Instance(cls), vm.language.constructor))
        given = self.arguments(constructor, None) if constructor else Arguments(is_open=True)
        return vm.call_with(vm.member(cls, "new"), given)

    def _nesting(self, scope: Scope) -> Nesting:
        nesting = look_up(self.vm, names.NESTING, scope)
        assert isinstance(nesting, Nesting), "every file starts with a nesting"
        return nesting

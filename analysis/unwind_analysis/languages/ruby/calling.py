"""Find methods, and call them and blocks."""

from collections.abc import Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.bindings import look_up
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Closure,
    Const,
    EnumMember,
    Handler,
    Library,
    Native,
    Obj,
    Origin,
    Scope,
    Seq,
    Unknown,
    Value,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.objects import Instance, Namespace, World, existing_singleton


def symbol(name: str) -> EnumMember:
    return EnumMember(name, name=name)


def block_of(given: Arguments) -> Value | None:
    block = given.named.get(ir.BLOCK)
    return None if is_none(block) else block


def send(vm: Machine, receiver: Value, name: str, *positional: Value) -> Value:
    return vm.call(vm.member(receiver, name), *positional)


def call_block(vm: Machine, block: Value | None, *positional: Value) -> Value:
    if isinstance(block, Closure):
        return invoke(vm, block, Arguments(list(positional)), {})
    if (name := text_of(block)) and positional:
        return send(vm, positional[0], name, *positional[1:])
    return send(vm, block, "call", *positional) if block else Unknown("it is an enumerator")


def invoke(vm: Machine, function: Closure, given: Arguments, bound: dict[Hashable, Value]) -> Value:
    """Call a function with some of the names around it, such as `self`, bound anew."""
    body = vm.sources.body(function.node.at.path, function.node.body)
    scope = Scope(function.scope, function.scope.frame, is_block=True, slots=bound)
    # The evaluator grants a function its budget by whether this object takes part in routing.
    this = look_up(vm, ir.THIS, scope) or NONE
    arguments = _fitted(body.parameters if body else (), given, is_block=function.node.name is None)
    return vm.call_with(Bound(Closure(function.node, scope, ir.Flavor.LEXICAL), this), arguments)


def method_owners(vm: Machine, world: World, receiver: Value) -> list[Value]:
    """Return the classes and modules in which the project may have defined the receiver's methods."""
    if not isinstance(receiver, Native):
        return []
    if isinstance(receiver, Namespace):
        return receiver.own_method_owners(vm)
    if isinstance(receiver, Instance) and not existing_singleton(receiver):
        return [*receiver.cls.ancestors(vm), receiver.cls.top]
    top = receiver.cls.top if isinstance(receiver, Instance) else world.current_top(vm)
    # A library's object names its class, which the project may have reopened.
    named = receiver.cls if isinstance(receiver, Instance) else receiver.member(vm, ir.OWNER, receiver)
    own = (existing_singleton(receiver), top.adopt(vm, named) if named else None)
    return [*(owner for one in own if one for owner in one.ancestors(vm)), top]


def find_method(vm: Machine, owners: list[Value], receiver: Value, name: str) -> Value | None:
    key = f"#{name}"
    for position, owner in enumerate(owners):
        if type(owner) is not Namespace or key not in owner.slots:
            continue
        found = vm.read(owner, key)
        if isinstance(found, Closure):
            above = owners[position + 1 :]
            return Builtin(partial(_call_method, owner.world, found, receiver, name, above), found)
        if isinstance(found, Builtin):
            return with_receiver(found.handler, receiver)
        if found:
            return Unknown(f"`{name}` is defined in more than one way")
    return None


def with_receiver(handler: Handler, receiver: Value) -> Builtin:
    return Builtin(lambda vm, given: handler(vm, Arguments([receiver, *given.positional], given.named)))


def missing_method(vm: Machine, receiver: Value, name: str) -> Value | None:
    """Hand the call to a modelled object that takes any name."""
    handler = receiver.member(vm, "method_missing", receiver) if isinstance(receiver, Native) else None
    return with_receiver(handler.handler, symbol(name)) if isinstance(handler, Builtin) else None


def foreign_method(vm: Machine, receiver: Value, name: str, callee: Unknown | Library) -> Value:
    """Return a method that is not followed. The models of payloads and guards know it by its origin."""
    if vm.reads_details:
        callee.origin = Origin(receiver, name)
    return _not_followed(vm, callee)


def _not_followed(vm: Machine, callee: Unknown | Library) -> Value:
    """Among routes, a statement's block may well be run by the method that is not followed."""
    this = look_up(vm, ir.THIS, vm.running[-1][0].scope) if vm.running else None
    if not (isinstance(this, Native) and this.is_wiring):
        return callee

    def call(vm: Machine, given: Arguments) -> Value:
        block, caller = block_of(given), vm.call_stack[-1] if vm.call_stack else None
        if isinstance(block, Closure) and isinstance(caller, ir.Call) and caller.is_statement:
            wording = f"if `{ir.label(caller.callee)}` runs its block"
            with vm.under((circumstance(wording, caller.at),)):
                call_block(vm, block, *[unknown_from(callee)] * block.node.arity)
        return vm.call_with(callee, Arguments(given.positional))

    return Builtin(call)


class _RunningMethod(Native):
    def __init__(self, receiver: Value, name: str, above: list[Value], given: Arguments) -> None:
        super().__init__()
        self._receiver = receiver
        self._name = name
        self._above = above
        self._given = given

    def member(self, vm: Machine, name: str, this: Value) -> Value:
        origin = Origin(self._receiver, self._name) if vm.reads_details else None
        inherited = (
            find_method(vm, self._above, self._receiver, self._name)
            or missing_method(vm, self._receiver, self._name)
            or Unknown(f"`{self._name}` is inherited from a library", origin=origin)
        )

        def call(vm: Machine, given: Arguments) -> Value:
            positional = (self._given if name == names.BARE_SUPER else given).positional
            return vm.call_with(inherited, Arguments(positional, self._given.named | given.named))

        return Builtin(call)


def _call_method(
    world: World,
    function: Closure,
    receiver: Value,
    name: str,
    above: list[Value],
    vm: Machine,
    given: Arguments,
) -> Value:
    def run() -> Value:
        running, block = _RunningMethod(receiver, name, above, given), block_of(given) or NONE
        return invoke(vm, function, given, {ir.THIS: receiver, ir.BLOCK: block, names.METHOD: running})

    return world.call_method(function, receiver, given, run) if world.call_method else run()


def _fitted(parameters: tuple[ir.Parameter, ...], given: Arguments, *, is_block: bool) -> Arguments:
    """Take keywords out of a trailing hash, and spread a lone list over a block's parameters."""
    positional = list(given.positional)
    keywords = [one.name or "" for one in parameters if one.passing is ir.Passing.NAMED]
    if is_block and len(positional) == 1 and len(parameters) - len(keywords) > 1:
        if isinstance(only := positional[0], Seq):
            positional = [*only.items, *[NONE] * (len(parameters) - len(keywords) - len(only.items))]
        elif isinstance(only, Unknown | Library):
            positional *= len(parameters)
    if not keywords:
        return Arguments(positional, is_open=given.is_open)
    rest = Obj(is_map=True)
    needed = sum(one.passing is ir.Passing.POSITIONAL and one.default is None for one in parameters)
    if len(positional) > needed and isinstance(last := positional[-1], Obj):
        rest = Obj(is_map=True, is_open=last.is_open, keys=dict(last.keys), slots=dict(last.slots))
        positional.pop()
    named = {name: rest.slots.pop(name) for name in keywords if name in rest.slots}
    return Arguments(positional, named | {names.KEYWORDS: rest}, is_open=given.is_open or rest.is_open)


def as_symbol(value: Value) -> Value:
    if isinstance(value, Const) and isinstance(value.value, str):
        return EnumMember(value.value, value.sources, value.assumed, value.value)
    return value

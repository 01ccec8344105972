"""Define classes, modules and methods, and the methods that `Module` gives them."""

from collections.abc import Callable, Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.bindings import look_up
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Closure,
    Const,
    Frame,
    Lazy,
    Library,
    Obj,
    Scope,
    Store,
    Unknown,
    Value,
    assume,
    text_of,
    unknown_from,
)
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.calling import block_of, call_block, invoke, send, symbol
from unwind_analysis.languages.ruby.objects import Instance, Namespace, Nesting, singleton_of


def define(vm: Machine, operator: str, operands: list[Value]) -> Value | None:
    """Apply one of the operators to which definitions are lowered."""
    match operator, operands:
        case "def", [Namespace() as owner, Closure() as function]:
            vm.write(owner, f"#{function.node.name}", function)
            return symbol(function.node.name or "")
        case "class" | "module", [parent, Closure() as body]:
            return _open(vm, parent, body, is_class=operator == "class")
        case "singleton class", [Store() as owner, Closure() as body]:
            singleton = singleton_of(owner, _nesting(vm, body).line[-1])
            _run_body(vm, body, {ir.THIS: singleton, names.DEFINEE: singleton})
            return NONE
        case "inherit", [Namespace() as cls, superclass]:
            cls.superclass = superclass
            cls.world.revision += 1
            return NONE
        case "constant", [Namespace() as owner, Const(name), Closure() as thunk]:
            vm.write(owner, name, Lazy(partial(_compute, vm, thunk)))
            return NONE
    return None


def _open(vm: Machine, parent: Value, body: Closure, *, is_class: bool) -> Value:
    around, name, path = _nesting(vm, body), body.node.name or "", body.node.at.path
    owner = around.line[-1].adopt(vm, parent)
    if owner is None:
        return unknown_from(parent)
    # As in Ruby, the file that is named after the constant runs before any other reopens it.
    owner.constant(vm, name)
    opened = owner.child(name)
    opened.is_declared, opened.is_class = True, is_class
    opened.at = opened.at or body.node.at
    opened.world.opened[path].append(opened)
    bound: dict[Hashable, Value] = {
        ir.THIS: opened,
        names.DEFINEE: opened,
        names.NESTING: Nesting((opened, *around.line)),
    }
    opened.waiting_bodies.append(partial(_run_body, vm, body, bound))
    opened.world.revision += 1
    if path not in opened.world.on_demand or vm.wiring.in_body(path, body.node.body):
        opened.prepare(vm)
    return opened


def _run_body(vm: Machine, function: Closure, bound: dict[Hashable, Value]) -> None:
    if body := vm.enter(function.node.at.path, function.node.body):
        frame = Frame(function.scope.frame.module, conditions=vm.conditions)
        vm.run_once(body, Scope(function.scope, frame, slots=bound))


def _nesting(vm: Machine, function: Closure) -> Nesting:
    nesting = look_up(vm, names.NESTING, function.scope)
    assert isinstance(nesting, Nesting), "every file starts with a nesting"
    return nesting


def _compute(vm: Machine, thunk: Closure) -> Value:
    with vm.budget.for_wiring():
        return call_block(vm, thunk)


def mix_in(vm: Machine, owner: Namespace, modules: list[Value], hook: str, base: Value) -> Value:
    mixins = owner.prepended if hook == "prepended" else owner.mixins
    for module in reversed(modules):
        if isinstance(module, Namespace | Library) and module not in mixins:
            mixins.insert(0, module)
            owner.world.revision += 1
            if isinstance(module, Namespace) and module is not base:
                send(vm, module, hook, base)
    return base


def _include(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    # A module that the class already has is not included again, and its hook does not run twice.
    present = owner.ancestors(vm) if owner.is_class else []
    new = [module for module in given.positional if module not in present]
    return mix_in(vm, owner, new, "included", owner)


def _new(vm: Machine, cls: Namespace, given: Arguments) -> Value:
    instance = Instance(cls)
    if isinstance(initialize := vm.member(instance, "initialize"), Builtin):
        vm.call_with(initialize, given)
    return instance


def _class_eval(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    block = block_of(given)
    if not isinstance(block, Closure):
        return Unknown("it is computed at run time")
    return invoke(vm, block, Arguments(given.positional or [owner]), {ir.THIS: owner, names.DEFINEE: owner})


def _instance_method(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    owners = (one for one in owner.ancestors(vm) if isinstance(one, Namespace))
    return next(filter(None, (vm.read(one, f"#{text_of(given.at(0))}") for one in owners)), NONE)


def _define_method(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    if isinstance(function := given.get(1) or block_of(given), Closure) and (name := text_of(given.at(0))):
        vm.write(owner, f"#{name}", function)
    return given.at(0)


def _alias_method(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    return _define_method(
        vm, owner, Arguments([given.at(0), _instance_method(vm, owner, Arguments([given.at(1)]))])
    )


def _module_function(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    return mix_in(vm, singleton_of(owner, owner.top), [owner], "extended", owner)


def _const_get(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    name = text_of(given.at(0))
    return (name and owner.inherited_constant(vm, name)) or Unknown("a constant is chosen at run time")


def _attributes(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    for name in filter(None, map(text_of, given.positional)):
        vm.write(owner, f"#{name}", Builtin(partial(_read, name)))
        vm.write(owner, f"#{name}=", Builtin(partial(_write, name)))
    return NONE


def _settings(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    """Define attributes of the module itself, which is how gems and applications offer their settings."""
    options = given.at(len(given.positional) - 1) if given.positional else None
    default = vm.read(options, "default") if isinstance(options, Obj) else None
    if block := block_of(given):
        default = call_block(vm, block)
    singleton = singleton_of(owner, owner.top)
    for name in filter(None, map(text_of, given.positional)):
        if default:
            vm.write(owner, f"@@{name}", default)
        vm.write(singleton, f"#{name}", Builtin(partial(_read_setting, owner, name)))
        vm.write(singleton, f"#{name}=", Builtin(partial(_write_setting, owner, name)))
    return NONE


def _configurable(vm: Machine, owner: Namespace, given: Arguments) -> Value:
    """Define settings that are also reached through the module's `config`, which `configure` yields."""
    config = vm.read(owner, "@config")
    if not isinstance(config, Namespace):
        config = Namespace(owner.world, f"{owner.name}.config", owner)
        vm.write(owner, "@config", config)
    _settings(vm, config, given)
    own, shared = singleton_of(owner, owner.top), singleton_of(config, owner.top)
    for name in filter(None, map(text_of, given.positional)):
        for key in (f"#{name}", f"#{name}="):
            vm.write(own, key, shared.slots[key])
    vm.write(own, "#config", Builtin(lambda *_: config))
    vm.write(own, "#configure", Builtin(lambda vm, given: call_block(vm, block_of(given), config)))
    return NONE


def _read(name: str, vm: Machine, given: Arguments) -> Value:
    value = vm.member(given.at(0), f"@{name}")
    return assume(value, name) if isinstance(given.at(0), Namespace) else value


def _write(name: str, vm: Machine, given: Arguments) -> Value:
    if isinstance(receiver := given.at(0), Store):
        vm.write(receiver, f"@{name}", given.at(1))
    return given.at(1)


def _read_setting(owner: Namespace, name: str, vm: Machine, given: Arguments) -> Value:
    return assume(vm.read(owner, f"@@{name}") or NONE, f"{owner.name}.{name}")


def _write_setting(owner: Namespace, name: str, vm: Machine, given: Arguments) -> Value:
    vm.write(owner, f"@@{name}", given.at(1))
    return given.at(1)


MODULE_METHODS: dict[str, Callable[[Machine, Namespace, Arguments], Value]] = {
    "include": _include,
    "prepend": lambda vm, owner, given: mix_in(vm, owner, given.positional, "prepended", owner),
    **dict.fromkeys(("included", "extended", "prepended"), lambda *_: NONE),
    "new": _new,
    "ancestors": lambda vm, owner, _: vm.new_list(list(owner.ancestors(vm))),
    "instance_method": _instance_method,
    "define_method": _define_method,
    "alias_method": _alias_method,
    "module_function": _module_function,
    "const_get": _const_get,
    "config_accessor": _configurable,
    **dict.fromkeys(("name", "to_s"), lambda vm, owner, _: Const(owner.name)),
    **dict.fromkeys(("class_eval", "class_exec", "module_eval", "module_exec"), _class_eval),
    **dict.fromkeys(("attr_accessor", "attr_reader", "attr_writer"), _attributes),
    **dict.fromkeys(("cattr_accessor", "cattr_reader", "mattr_accessor", "mattr_reader"), _settings),
}

"""The methods that every object has, and the functions that any code may call."""

from collections.abc import Callable, Hashable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.evaluate.bindings import look_up
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import negate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Closure,
    Const,
    EnumMember,
    Frame,
    Library,
    Native,
    Obj,
    Pattern,
    Scope,
    Seq,
    Store,
    Unknown,
    Value,
    derive,
    is_none,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.calling import block_of, call_block, invoke
from unwind_analysis.languages.ruby.collections import to_list
from unwind_analysis.languages.ruby.modules import mix_in
from unwind_analysis.languages.ruby.objects import (
    Instance,
    Namespace,
    World,
    current_path,
    name_of,
    singleton_of,
)
from unwind_analysis.languages.ruby.strings import format_text
from unwind_analysis.languages.ruby.system import FileText, as_text

Method = Callable[[Machine, Value, Arguments], Value]

_CLASS_NAMES = {EnumMember: "Symbol", Seq: "Array", Obj: "Hash", Pattern: "Regexp", Closure: "Proc"}
_SCALAR_CLASSES = {str: "String", int: "Integer", float: "Float", type(None): "NilClass"}
_CORE_CLASSES = {*_CLASS_NAMES.values(), *_SCALAR_CLASSES.values()}


def methods_of(world: World) -> dict[str, Method]:
    """Return the methods of every object, with ActiveSupport's few that Ruby code takes for granted."""
    return {
        **dict.fromkeys(("freeze", "itself"), lambda vm, owner, _: owner),
        **dict.fromkeys(("dup", "clone", "deep_dup"), _copy),
        **dict.fromkeys(("send", "public_send", "__send__"), _send),
        **dict.fromkeys(
            ("then", "yield_self"), lambda vm, owner, given: call_block(vm, block_of(given), owner)
        ),
        **dict.fromkeys(
            ("is_a?", "kind_of?", "instance_of?"), lambda vm, one, given: is_a(vm, one, given.at(0))
        ),
        **dict.fromkeys(("instance_eval", "instance_exec"), partial(_instance_eval, world)),
        "extend": partial(_extend, world),
        "try": _try,
        "tap": _tap,
        "class": lambda vm, owner, _: owner.cls if isinstance(owner, Instance) else unknown_from(owner),
        "to_s": lambda vm, owner, _: as_text(owner),
        "nil?": _is_nil,
        "blank?": _is_blank,
        "present?": lambda vm, owner, given: negate(vm, _is_blank(vm, owner, given)),
        "presence": _presence,
    }


def functions_of(world: World) -> dict[str, Method]:
    """Return the private methods of every object."""
    return {
        **dict.fromkeys(("lambda", "proc"), lambda vm, _, given: block_of(given) or NONE),
        **dict.fromkeys(
            ("puts", "p", "pp", "print", "warn", "private", "public", "protected"), lambda *_: NONE
        ),
        **dict.fromkeys(("format", "sprintf"), lambda vm, _, given: format_text(vm, given)),
        **dict.fromkeys(
            ("require", "require_dependency", "load"), partial(_require, world, is_relative=False)
        ),
        "require_relative": partial(_require, world, is_relative=True),
        "eval": partial(_instance_eval, world),
        "binding": lambda vm, owner, _: owner,
        "block_given?": _has_block,
        "<Array>": lambda vm, _, given: vm.each(given.at(0), partial(to_list, vm)),
        "<String>": lambda vm, _, given: as_text(given.at(0)),
        "<Pathname>": lambda vm, _, given: vm.call(Library("Pathname.new"), given.at(0)),
        "<Integer>": lambda vm, _, given: common.pure(int)(vm, given),
    }


def is_a(vm: Machine, value: Value, cls: Value) -> Value:
    if isinstance(value, Instance) and isinstance(cls, Namespace):
        return Const(cls in value.cls.ancestors(vm))
    own = _CLASS_NAMES.get(type(value)) or (
        isinstance(value, Const) and _SCALAR_CLASSES.get(type(value.value))
    )
    name = name_of(cls)
    return derive(own == name, [value]) if own and name in _CORE_CLASSES else unknown_from(value)


def _copy(vm: Machine, owner: Value, given: Arguments) -> Value:
    if isinstance(owner, Obj):
        return Obj(is_map=True, is_open=owner.is_open, keys=dict(owner.keys), slots=dict(owner.slots))
    return vm.new_list(list(owner.items)) if isinstance(owner, Seq) else owner


def _send(vm: Machine, owner: Value, given: Arguments) -> Value:
    def call(name: Value) -> Value:
        if spelled := text_of(name):
            return vm.call_with(vm.member(owner, spelled), Arguments(given.positional[1:], given.named))
        return vm.call(unknown_from(name), owner)

    return vm.each(given.at(0), call)


def _try(vm: Machine, owner: Value, given: Arguments) -> Value:
    return owner if isinstance(owner, Const) and owner.value is None else _send(vm, owner, given)


def _tap(vm: Machine, owner: Value, given: Arguments) -> Value:
    call_block(vm, block_of(given), owner)
    return owner


def _is_nil(vm: Machine, owner: Value, given: Arguments) -> Value:
    return derive(owner.value is None, [owner]) if isinstance(owner, Const) else Const(False)


def _is_blank(vm: Machine, owner: Value, given: Arguments) -> Value:
    if isinstance(owner, Seq | Obj):
        return vm.call(vm.member(owner, "empty?"))
    if isinstance(owner, Const) and isinstance(owner.value, str):
        return derive(not owner.value.strip(), [owner])
    return negate(vm, owner)


def _presence(vm: Machine, owner: Value, given: Arguments) -> Value:
    is_nil = isinstance(owner, Const) and owner.value is None
    return derive(None, [owner]) if truth(vm, _is_blank(vm, owner, given)).guess and not is_nil else owner


def _has_block(vm: Machine, owner: Value, given: Arguments) -> Value:
    block = look_up(vm, ir.BLOCK, vm.running[-1][0].scope) if vm.running else None
    return Const(block is not None and not is_none(block))


def _extend(world: World, vm: Machine, owner: Value, given: Arguments) -> Value:
    if not isinstance(owner, Store):
        return owner
    if isinstance(owner, Native) and owner.is_wiring:
        for module in given.positional:
            if isinstance(module, Unknown):
                owner.lent_to(module)
    return mix_in(vm, singleton_of(owner, world.current_top(vm)), given.positional, "extended", owner)


def _instance_eval(world: World, vm: Machine, owner: Value, given: Arguments) -> Value:
    """Run a block, or the text of one of the project's files, with another `self`."""
    bound: dict[Hashable, Value] = {ir.THIS: owner}
    if isinstance(owner, Store):
        bound[names.DEFINEE] = singleton_of(owner, world.current_top(vm))

    def run(code: Value) -> Value:
        if isinstance(code, Closure):
            return invoke(vm, code, Arguments(given.positional or [owner]), bound)
        if not isinstance(code, FileText):
            return vm.call(unknown_from(code), owner)
        module = vm.module(code.path)
        scope = Scope(None, Frame(module))
        vm.language.prepare_module(vm, module, scope)
        whole = ir.Function(None, (), ir.Site(code.path, (), 0), 0)
        return invoke(vm, Closure(whole, scope, ir.Flavor.LEXICAL), Arguments(), bound)

    return vm.each(block_of(given) or given.at(0), run)


def _require(world: World, vm: Machine, owner: Value, given: Arguments, *, is_relative: bool) -> Value:
    feature = text_of(as_text(given.at(0)))
    if feature and (path := world.layout.required(current_path(vm), feature, is_relative=is_relative)):
        world.load(vm, path)
    return NONE

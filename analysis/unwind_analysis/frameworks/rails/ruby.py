"""Read the arguments of a Ruby call, and call back into Ruby."""

from collections.abc import Callable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import distribute
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Choice,
    Const,
    EnumMember,
    Library,
    Maybe,
    Native,
    Obj,
    Unknown,
    Value,
    innermost_function,
    is_none,
)
from unwind_analysis.routing.records import Callee

Options = dict[str, Value]

_ABSENT = Const(None)
# The alternatives of other options make no difference to routes.
SHAPING_OPTIONS = frozenset(
    {"path", "at", "to", "controller", "action", "module", "via", "on", "as", "param", "only", "except"}
    | {"shallow", "shallow_path", "concerns", "path_names", "constraints"}
)


class Call(NamedTuple):
    """`arrow` is the entry whose key is no symbol, as in `"/a" => "b#c"`. Open options may have more."""

    positional: list[Value]
    options: Options
    arrow: tuple[Value, Value] | None = None
    block: Value | None = None
    is_open: bool = False


def read_call(vm: Machine, given: Arguments) -> Call:
    positional, block = list(given.positional), given.named.get(ir.BLOCK)
    block = None if is_none(block) else block
    if not positional or not isinstance(last := positional[-1], Obj):
        is_open = len(positional) > 1 and _may_be_options(positional[-1])
        return Call(positional[:-1] if is_open else positional, {}, None, block, is_open)
    arrows = [(last.keys[key], value) for key, value in last.slots.items() if not isinstance(key, str)]
    arrow = next(iter([*arrows, *last.strays]), None)
    return Call(positional[:-1], options_of(last), arrow, block, last.is_open and not last.strays)


def for_each_reading(vm: Machine, given: Arguments, action: Callable[[Call], Value]) -> Value:
    """Apply the action to each way in which the arguments may turn out."""

    def with_arguments(positional: list[Value]) -> Value:
        call = read_call(vm, Arguments(positional, given.named))
        open_keys = [
            key for key, one in call.options.items() if isinstance(one, Choice) and key in SHAPING_OPTIONS
        ]
        values = [*(_or_absent(call.options[key]) for key in open_keys), *(call.arrow or ())]

        def with_options(chosen: list[Value]) -> Value:
            options = call.options | dict(zip(open_keys, chosen, strict=False))
            options = {key: value for key, value in options.items() if value is not _ABSENT}
            return action(call._replace(options=options, arrow=call.arrow and (chosen[-2], chosen[-1])))

        return distribute(vm, values, with_options)

    return distribute(vm, given.positional, with_arguments)


def options_of(value: Value | None) -> Options:
    return {k: v for k, v in value.slots.items() if isinstance(k, str)} if isinstance(value, Obj) else {}


def is_set(value: Value | None) -> bool:
    """Say whether an option is there, and neither nil nor false."""
    return value is not None and not (
        isinstance(value, Const) and (value.value is None or value.value is False)
    )


def is_symbol(value: Value) -> bool:
    return isinstance(value, EnumMember)


def symbol(name: str) -> Value:
    return EnumMember(name, name=name)


def name_of(value: Value) -> str | None:
    """Return the name of a class or a module."""
    if isinstance(value, Library):
        return value.path
    text = value.as_text() if isinstance(value, Native) and value.is_a("Module") else None
    return str(text.value) if text else None


def describe_object(vm: Machine, value: Value, *methods: str) -> Callee:
    """Describe an object that Rails calls by one of these methods."""
    if isinstance(value, Library):
        return Callee(value.path.removesuffix("()"))
    if not isinstance(value, Native):
        return Callee(None)
    function = next(filter(None, (innermost_function(vm.member(value, one)) for one in methods)), None)
    name = name_of(value) or name_of(send(vm, value, "class"))
    return Callee(name, None, function.node.at if function else None)


def send(vm: Machine, receiver: Value, name: str, *positional: Value, block: Value | None = None) -> Value:
    return vm.call_with(vm.member(receiver, name), Arguments(list(positional), {ir.BLOCK: block or NONE}))


def calling_file(vm: Machine) -> str:
    return vm.call_stack[-1].at.path if vm.call_stack else ""


def _may_be_options(value: Value) -> bool:
    return isinstance(value, Library) or (isinstance(value, Unknown) and value.text is None)


def _or_absent(value: Value) -> Value:
    if isinstance(value, Maybe) and (conditions := value.options[0][0]):
        return Choice((*value.options, ((conditions[-1].opposite,), _ABSENT)))
    return value

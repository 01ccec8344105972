"""The parts of JavaScript's and Node's libraries that start-up code builds objects and lists with."""

import re
from collections.abc import Hashable
from urllib.parse import quote

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate, contains, negate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Choice,
    Class,
    Closure,
    Const,
    Handler,
    Lazy,
    Library,
    Module,
    Obj,
    Pattern,
    Seq,
    Store,
    Unknown,
    Value,
    innermost_function,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.javascript import objects
from unwind_analysis.languages.javascript.lower_declarations import COMPILER_HELPERS
from unwind_analysis.languages.javascript.settings import Environment
from unwind_analysis.languages.javascript.statuses import status_at

GLOBALS = COMPILER_HELPERS | {
    *("Object", "Array", "String", "Number", "Boolean", "Symbol", "Map", "Set", "WeakMap", "RegExp", "URL"),
    *("Promise", "Reflect", "JSON", "Math", "Date", "Error", "Buffer", "console", "process", "fetch"),
    *("parseInt", "setTimeout", "setImmediate", "setInterval", "structuredClone", "encodeURIComponent"),
    *("parseFloat", "isNaN", "BigInt", "decodeURI", "decodeURIComponent", "TypeError", "RangeError"),
    *("SyntaxError", "Response", "URLSearchParams", "crypto", "performance"),
}


def value_at(path: str) -> Value | None:
    match path:
        case "process.env":
            return Environment()
        case "path.sep":
            return Const("/")
        case "path.posix":
            return Library("path")
        case "Array.prototype":
            return Seq([])
        case "fs.promises":
            return Library("fs/promises")
    return status_at(path)


def _column(position: int) -> Handler:
    return lambda vm, given: vm.new_list(members.column(vm, members.entries(vm, given.at(0)), position))


def _collection(*, is_map: bool) -> Handler:
    def build(vm: Machine, given: Arguments) -> Value:
        built = Obj(is_map=is_map)
        members.add_pairs(vm, built, vm.items(given.at(0)) if given.get(0) else [])
        return built

    return build


def _define_property(vm: Machine, given: Arguments) -> Value:
    target, descriptor = given.at(0), given.at(2)
    if isinstance(descriptor, Obj) and (name := text_of(given.at(1))):
        getter = descriptor.slots.get("get")
        value = Lazy(lambda: vm.call(getter), is_live=True) if getter else vm.member(descriptor, "value")
        members.set_member(vm, target, name, value)
    return target


def _own_names(vm: Machine, given: Arguments) -> Value:
    owner = given.at(0)
    if not isinstance(owner, Class):
        return _column(0)(vm, given)
    classes.prepare(vm, owner)
    return vm.new_list([Const(str(n)) for n, value in owner.slots.items() if isinstance(value, Closure)])


def _is_array(vm: Machine, given: Arguments) -> Value:
    def test(value: Value) -> Value:
        return unknown_from(value) if isinstance(value, Unknown | Library) else Const(isinstance(value, Seq))

    return vm.each(given.at(0), test)


def _promise(vm: Machine, given: Arguments) -> Value:
    results: list[Value] = []

    def resolve(vm: Machine, settled: Arguments) -> Value:
        results.append(settled.at(0))
        return NONE

    vm.call(given.at(0), Builtin(resolve), Unknown("it rejects a promise"))
    return results[0] if results else Unknown("a promise settles at run time")


def _metadata(vm: Machine, key: Value, target: Value, member: Value) -> tuple[Store | None, Hashable]:
    holder = target.cls if isinstance(target, Obj) and target.cls else target
    if isinstance(holder, Class):
        classes.prepare(vm, holder)
    slot = (ir.OWNER, members.key_of(vm, key), text_of(member))
    return (holder if isinstance(holder, Store) else None), slot


def _define_metadata(vm: Machine, given: Arguments) -> Value:
    holder, slot = _metadata(vm, given.at(0), given.at(2), given.at(3))
    if holder:
        vm.write(holder, slot, given.at(1))
    return NONE


def _get_metadata(vm: Machine, given: Arguments) -> Value:
    holder, slot = _metadata(vm, given.at(0), given.at(1), given.at(2))
    return (vm.read(holder, slot) or NONE) if holder else unknown_from(given.at(1))


def _has_metadata(vm: Machine, given: Arguments) -> Value:
    found = _get_metadata(vm, given)
    return found if isinstance(found, Unknown | Choice) else Const(found is not NONE)


def _import_default(vm: Machine, given: Arguments) -> Value:
    module = given.at(0)
    is_compiled = isinstance(module, Module) or (isinstance(module, Obj) and "__esModule" in module.slots)
    return module if is_compiled else Obj(slots={"default": module})


def _export_star(vm: Machine, given: Arguments) -> Value:
    return objects.assign(vm, Arguments([given.at(1), given.at(0)]))


def _decorate(vm: Machine, given: Arguments) -> Value:
    """Apply decorators as the compiler's helper does. One that is not followed keeps what it decorates."""
    target, name = given.at(1), text_of(given.at(2))
    for decorator in reversed(vm.items(given.at(0))):
        if isinstance(decorator, Library | Unknown):
            continue
        if name:
            vm.call(decorator, target, given.at(2), Obj(slots={"value": vm.member(target, name)}))
        elif isinstance(result := vm.call(decorator, target), Class):
            target = result
    return NONE if name else target


def _run_later(vm: Machine, given: Arguments) -> Value:
    return vm.call(given.at(0))


def _format(template: str, *values: ir.Scalar) -> str:
    rest = list(map(str, values))
    text = re.sub(r"%[sd%]", lambda m: "%" if m[0] == "%%" else rest.pop(0) if rest else m[0], template)
    return " ".join([text, *rest])


def _promisify(vm: Machine, given: Arguments) -> Value:
    """A modelled function that takes a callback also returns its result."""
    function = given.at(0)
    is_modelled = isinstance(function, Library) and function.path in vm.library
    return function if is_modelled else Library("util.promisify()", innermost_function(function))


def _symbol(vm: Machine, given: Arguments) -> Value:
    return Obj()


FUNCTIONS: dict[str, Handler] = {
    "Object.keys": _column(0),
    "Object.values": _column(1),
    "Object.entries": lambda vm, given: vm.new_list(members.entries(vm, given.at(0))),
    "Object.fromEntries": _collection(is_map=False),
    "Object.freeze": common.first_argument,
    "Object.seal": common.first_argument,
    "Object.create": lambda vm, given: Obj(prototype=given.at(0)),
    "Object.defineProperty": _define_property,
    "Object.getOwnPropertyNames": _own_names,
    "Reflect.ownKeys": _own_names,
    "Reflect.apply": lambda vm, given: vm.call(vm.member(given.at(0), "apply"), *given.positional[1:]),
    "util.promisify": _promisify,
    "util.format": common.pure(_format),
    "encodeURIComponent": common.pure(lambda text: quote(text, safe="!*'()")),
    "Object.getPrototypeOf": lambda vm, given: vm.member(given.at(0), "constructor"),
    "Object.hasOwn": lambda vm, given: contains(vm, given.at(0), given.at(1)),
    "Array.isArray": _is_array,
    "Array.from": lambda vm, given: vm.call(
        vm.member(vm.new_list(vm.items(given.at(0))), "map"), given.get(1) or Builtin(common.first_argument)
    ),
    "Map": _collection(is_map=True),
    "WeakMap": _collection(is_map=True),
    "Set": lambda vm, given: vm.new_list(common.distinct(vm, vm.items(given.at(0)) if given.get(0) else [])),
    "String": lambda vm, given: concatenate(vm, [given.at(0)]),
    "Number": common.pure(int),
    "parseInt": common.pure(lambda text, base=10: int(str(text), base)),
    "Boolean": lambda vm, given: negate(vm, negate(vm, given.at(0))),
    "Symbol": _symbol,
    "Symbol.for": common.pure(lambda name: f"Symbol({name})"),
    "RegExp": common.pure(lambda source, flags="": Pattern(str(source), flags)),
    "Promise": _promise,
    "Promise.resolve": common.first_argument,
    "Promise.all": common.first_argument,
    "setImmediate": _run_later,
    "process.nextTick": _run_later,
    "Reflect.defineMetadata": _define_metadata,
    "Reflect.getMetadata": _get_metadata,
    "Reflect.getOwnMetadata": _get_metadata,
    "Reflect.hasMetadata": _has_metadata,
    "__importDefault": _import_default,
    "_interopRequireDefault": _import_default,
    **dict.fromkeys(("__decorate", "tslib.__decorate"), _decorate),
    "__importStar": common.first_argument,
    "__exportStar": _export_star,
}

"""Python's built-in functions, and the helpers of its standard library that start-up code leans on."""

import re
from collections.abc import Callable
from itertools import chain

from unwind_analysis import ir
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate, negate
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Handler,
    Library,
    Many,
    Maybe,
    Module,
    Native,
    Obj,
    Seq,
    Store,
    Unknown,
    Value,
    assume,
    native_of,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.python.methods import dictionary, sorted_items
from unwind_analysis.limits import MAX_LOOP_ROUNDS

_SCALAR_TYPES = {"str": str, "int": int, "float": float, "bool": bool}
_LIST_TYPES = ("list", "tuple", "set", "frozenset")


def namespace(vm: Machine, owner: Value) -> Value:
    """Return what `vars()` would."""
    if isinstance(owner, Class):
        classes.prepare(vm, owner)
    store = vm.load(owner) if isinstance(owner, Module) else owner
    if not isinstance(store, Store) or isinstance(store, Native):
        return unknown_from(owner)
    return Obj(is_map=True, slots={k: v for k, v in store.slots.items() if not str(k).startswith("<")})


def _names(vm: Machine, owner: Value) -> list[Value]:
    cls = owner.cls if isinstance(owner, Obj) else owner if isinstance(owner, Class) else None
    holders = [
        owner,
        *(base for base in (classes.ancestry(vm, cls) if cls else []) if isinstance(base, Class)),
    ]
    names = [name for holder in holders for name in vm.items(namespace(vm, holder))]
    return common.in_order(list({members.key_of(vm, name): name for name in names}.values()))


def _get_members(vm: Machine, given: Arguments) -> Value:
    owner, test = given.at(0), given.get(1, "predicate")
    pairs = common.transform(
        vm, _names(vm, owner), lambda name, _: Seq([name, _get_attribute(vm, Arguments([owner, name]))])
    )
    return vm.new_list(
        common.select(vm, pairs, lambda p: vm.call(test, vm.item(p, Const(1)))) if test else pairs
    )


def _find_attribute(vm: Machine, owner: Value, name: Value) -> Value | None:
    """Return the attribute, or None if it is certain that there is none."""
    text = text_of(name)
    if text is None:
        return unknown_from(name)
    if found := members.find_member(vm, owner, text):
        return found
    cls = owner.cls if isinstance(owner, Obj) else owner if isinstance(owner, Class) else None
    is_closed = isinstance(owner, Module | Closure | Bound | Const) or (
        cls and not classes.foreign_base(vm, cls)
    )
    return None if is_closed else vm.member(owner, text)


def _get_attribute(vm: Machine, given: Arguments) -> Value:
    def get(owner: Value, name: Value) -> Value:
        found, default, text = _find_attribute(vm, owner, name), given.get(2), text_of(name) or ""
        if isinstance(found, Unknown) and isinstance(default, Const) and text.isupper():
            # `getattr(config, "PREFIX", "")` is a setting with a default, whatever `config` is.
            return assume(default, text)
        return found or default or unknown_from(owner)

    return vm.each(given.at(0), lambda owner: vm.each(given.at(1), lambda name: get(owner, name)))


def _has_attribute(vm: Machine, given: Arguments) -> Value:
    def test(owner: Value) -> Value:
        found = _find_attribute(vm, owner, given.at(1))
        return unknown_from(found) if isinstance(found, Unknown | Library | Maybe) else Const(bool(found))

    return vm.each(given.at(0), test)


def _set_attribute(vm: Machine, given: Arguments) -> Value:
    if name := text_of(given.at(1)):
        members.set_member(vm, given.at(0), name, given.at(2))
    return NONE


def _is_instance(vm: Machine, given: Arguments) -> Value:
    kinds = kind.items if isinstance(kind := given.at(1), Seq) else [kind]

    def test(value: Value) -> Value:
        verdicts = [_is_of_kind(vm, value, one) for one in kinds]
        if True not in verdicts and None in verdicts:
            return unknown_from(value)
        return Const(True in verdicts, (), value.assumed if isinstance(value, Const) else None)

    return vm.each(given.at(0), test)


def _is_of_kind(vm: Machine, value: Value, kind: Value) -> bool | None:
    if isinstance(value, Unknown | Library) or not isinstance(kind, Class | Library):
        return None
    if isinstance(kind, Class):
        return isinstance(value, Obj) and value.cls is not None and kind in classes.ancestry(vm, value.cls)
    if kind.path in _SCALAR_TYPES:
        return isinstance(value, Const) and isinstance(value.value, _SCALAR_TYPES[kind.path])
    if kind.path in _LIST_TYPES:
        return isinstance(value, Seq)
    if kind.path in ("dict", "type"):
        return isinstance(value, Class) if kind.path == "type" else isinstance(value, Obj) and value.is_map
    if kind.path in vm.stand_ins:
        native = native_of(value)
        return isinstance(native, Native) and native.is_a(kind.path.rpartition(".")[2])
    return None if isinstance(value, Obj | Native | Seq) else False


def _is_subclass(vm: Machine, given: Arguments) -> Value:
    cls, base = given.at(0), given.at(1)
    if not isinstance(cls, Class):
        return unknown_from(cls)
    line = classes.ancestry(vm, cls)
    if isinstance(base, Class):
        return Const(base in line)
    if not isinstance(base, Library):
        return unknown_from(base)
    if classes.inherits(vm, cls, (base.path,)) or not classes.foreign_base(vm, cls):
        return Const(classes.inherits(vm, cls, (base.path,)))
    # A model may know how its library's classes are related.
    check = vm.library.get(f"{base.path}.__subclasscheck__")
    return check(vm, Arguments([cls])) if check else unknown_from(base)


def _type(vm: Machine, given: Arguments) -> Value:
    match given.at(0):
        case Const(scalar, _, None) if type(scalar).__name__ in _SCALAR_TYPES:
            return Library(type(scalar).__name__)
        case Class():
            return Library("type")
        case Closure():
            return Library("types.FunctionType")
        case Obj(is_map=True):
            return Library("dict")
    return vm.member(given.at(0), "__class__")


def _next(vm: Machine, given: Arguments) -> Value:
    """Iterators are lists here. Taking the first item leaves the rest for the next call."""
    source = given.at(0)
    if not isinstance(source, Seq):
        return unknown_from(source)
    if not source.items:
        return given.get(1) or Unknown("an iterator has run out")
    if isinstance(source.items[0], Many | Maybe):
        return Unknown("a list's items depend on run time")
    return source.items.pop(0)


def _extreme(function: Callable[..., object]) -> Handler:
    def handle(vm: Machine, given: Arguments) -> Value:
        items = vm.items(given.at(0)) if len(given.positional) == 1 else given.positional
        key = given.named.get("key")
        if not items or not Seq(items).is_exact:
            return (not items and given.named.get("default")) or Unknown("a list's items depend on run time")
        keys = Seq([vm.call(key, one) for one in items] if key else items)
        position = common.pure(lambda plain: plain.index(function(plain)))(vm, Arguments([keys]))
        return vm.item(Seq(items), position)

    return handle


def _default_dictionary(vm: Machine, given: Arguments) -> Value:
    built = dictionary(vm, Arguments(given.positional[1:], given.named))
    built.prototype = given.get(0)
    return built


def _copy(vm: Machine, given: Arguments) -> Value:
    value = given.at(0)
    if isinstance(value, Obj) and value.is_map:
        return dictionary(vm, Arguments([value]))
    return _as_list(vm, given) if isinstance(value, Seq) else unknown_from(value)


def _is_a(*kinds: type[Value]) -> Handler:
    def test(value: Value) -> Value:
        return (
            unknown_from(value) if isinstance(value, Unknown | Library) else Const(isinstance(value, kinds))
        )

    return lambda vm, given: vm.each(given.at(0), test)


def _as_list(vm: Machine, given: Arguments) -> Seq:
    return vm.new_list(vm.items(given.at(0)) if given.positional else [])


def _length(vm: Machine, given: Arguments) -> Value:
    value = given.at(0)
    return common.length(_as_list(vm, given)) if isinstance(value, Seq | Obj) else common.pure(len)(vm, given)


def _range(*bounds: int) -> list[int]:
    if len(range(*bounds)) > MAX_LOOP_ROUNDS:
        raise ValueError("the range is too long")
    return list(range(*bounds))


def _enumerate(vm: Machine, given: Arguments) -> Value:
    start = given.get(1, "start") or Const(0)
    offset = start.value if isinstance(start, Const) and isinstance(start.value, int) else 0
    items = vm.items(given.at(0))
    return vm.new_list(common.transform(vm, items, lambda one, n: Seq([Const(n + offset), one])))


def _zip(vm: Machine, given: Arguments) -> Value:
    columns = [Seq(vm.items(one)) for one in given.positional]
    if not all(column.is_exact for column in columns):
        return Unknown("a list's items depend on run time")
    return vm.new_list([Seq(list(row)) for row in zip(*(column.items for column in columns), strict=False)])


def _filter(vm: Machine, given: Arguments) -> Value:
    test = given.at(0)
    is_identity = isinstance(test, Const)
    return vm.new_list(
        common.select(vm, vm.items(given.at(1)), lambda x: x if is_identity else vm.call(test, x))
    )


def _any(vm: Machine, given: Arguments) -> Value:
    true = Seq(common.select(vm, vm.items(given.at(0)), lambda one: one))
    return Const(bool(true.items)) if true.is_exact else unknown_from(true)


def _all(vm: Machine, given: Arguments) -> Value:
    negated = common.transform(vm, vm.items(given.at(0)), lambda one, _: negate(vm, one))
    return negate(vm, _any(vm, Arguments([Seq(negated)])))


def _flavored(flavor: ir.Flavor) -> Handler:
    def decorate(vm: Machine, given: Arguments) -> Value:
        function = given.at(0)
        if not isinstance(function, Closure):
            return function
        kept = Closure(function.node, function.scope, flavor, function.owner, function.wraps)
        # `@name.setter` must leave the getter in place.
        kept.slots["setter"] = kept.slots["deleter"] = Builtin(lambda *_: kept)
        return kept

    return decorate


def _partial(vm: Machine, given: Arguments) -> Value:
    def call(vm: Machine, more: Arguments) -> Value:
        positional = given.positional[1:] + more.positional
        return vm.call_with(given.at(0), Arguments(positional, given.named | more.named, [], more.is_open))

    return Builtin(call, wraps=given.at(0))


def _cache(vm: Machine, given: Arguments) -> Value:
    """A cached factory gives all its callers the same router."""
    function = given.at(0)
    if not isinstance(function, Closure):
        return Builtin(_cache)
    if function.owner:
        return function
    remembered: list[Value] = []

    def call(vm: Machine, arguments: Arguments) -> Value:
        if arguments.positional or arguments.named:
            return vm.call_with(function, arguments)
        if not remembered or isinstance(remembered[0], Unknown):
            remembered[:] = [vm.call(function)]
        return remembered[0]

    return Builtin(call, wraps=function)


def _wraps(vm: Machine, given: Arguments) -> Value:
    def decorate(vm: Machine, inner: Arguments) -> Value:
        wrapper, wrapped = inner.at(0), given.at(0)
        if isinstance(wrapper, Closure) and isinstance(wrapped, Closure) and wrapped.serial < wrapper.serial:
            wrapper.wraps = wrapped
            wrapper.slots.update({**wrapped.slots, "__name__": vm.member(wrapped, "__name__")})
        return wrapper

    return Builtin(decorate)


def _substitute(pattern: str, replacement: str, text: str) -> str:
    return common.compile_safely(pattern, re.NOFLAG, text).sub(replacement, text)


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(("list", "tuple", "iter"), _as_list),
    **dict.fromkeys(
        ("set", "frozenset"), lambda vm, given: vm.new_list(common.distinct(vm, _as_list(vm, given).items))
    ),
    "dict": dictionary,
    "collections.OrderedDict": dictionary,
    "types.SimpleNamespace": lambda vm, given: Obj(slots=dict(dictionary(vm, given).slots)),
    "str": lambda vm, given: concatenate(vm, given.positional[:1]),
    "int": common.pure(int),
    "bool": lambda vm, given: negate(vm, negate(vm, given.at(0))),
    "len": _length,
    "range": common.pure(_range),
    "enumerate": _enumerate,
    "zip": _zip,
    "sorted": lambda vm, given: vm.new_list(sorted_items(vm, vm.items(given.at(0)), given)),
    "reversed": lambda vm, given: vm.new_list(vm.items(given.at(0))[::-1]),
    "map": lambda vm, given: vm.new_list(
        common.transform(vm, vm.items(given.at(1)), lambda one, _: vm.call(given.at(0), one))
    ),
    "filter": _filter,
    "any": _any,
    "all": _all,
    "itertools.chain": lambda vm, given: vm.new_list(list(chain(*map(vm.items, given.positional)))),
    "getattr": _get_attribute,
    "hasattr": _has_attribute,
    "setattr": _set_attribute,
    "object.__setattr__": _set_attribute,
    "vars": lambda vm, given: namespace(vm, given.at(0)),
    "dir": lambda vm, given: vm.new_list(_names(vm, given.at(0))),
    "type": _type,
    "next": _next,
    "max": _extreme(max),
    "min": _extreme(min),
    "copy.copy": _copy,
    "collections.defaultdict": _default_dictionary,
    "itertools.chain.from_iterable": lambda vm, given: vm.new_list(
        common.flatten(vm, vm.items(given.at(0)), 1)
    ),
    "re.escape": common.pure(re.escape),
    "isinstance": _is_instance,
    "issubclass": _is_subclass,
    "callable": _is_a(Closure, Bound, Class, Builtin),
    "inspect.getmembers": _get_members,
    "inspect.isclass": _is_a(Class),
    "inspect.ismodule": _is_a(Module),
    "inspect.isfunction": _is_a(Closure),
    "inspect.ismethod": _is_a(Bound),
    "property": _flavored(ir.Flavor.GETTER),
    "functools.cached_property": _flavored(ir.Flavor.CACHED),
    "staticmethod": _flavored(ir.Flavor.STATIC),
    "classmethod": _flavored(ir.Flavor.CLASS),
    "functools.partial": _partial,
    "functools.cache": _cache,
    "functools.lru_cache": _cache,
    "functools.wraps": _wraps,
    "typing.cast": lambda vm, given: given.at(1),
    "asyncio.run": common.first_argument,
    "re.sub": common.pure(_substitute),
}

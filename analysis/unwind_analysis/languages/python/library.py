"""Python's built-in functions, and the helpers of its standard library that start-up code leans on."""

import re
from collections.abc import Callable
from functools import reduce
from itertools import chain

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate, negate, operate
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Handler,
    Library,
    Many,
    Maybe,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common
from unwind_analysis.languages.python.methods import dictionary, sorted_items
from unwind_analysis.limits import MAX_COPY_DEPTH, MAX_LOOP_ROUNDS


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


def _copy(vm: Machine, value: Value, depth: int) -> Value:
    """Copy lists and dictionaries to a depth, and a library's named tuples."""
    if not depth or isinstance(value, Const | Closure | Class | Many):
        return value
    if isinstance(value, Seq):
        return vm.new_list(common.transform(vm, value.items, lambda one, _: _copy(vm, one, depth - 1)))
    if isinstance(value, Obj) and value.is_map:
        copy = dictionary(vm, Arguments([value]))
        copy.slots = {key: _copy(vm, one, depth - 1) for key, one in copy.slots.items()}
        return copy
    if isinstance(value, Native) and (rebuild := value.member(vm, "_replace", value)):
        fields = {str(name): _copy(vm, one, depth - 1) for name, one in value.slots.items()}
        return vm.call_with(rebuild, Arguments(named=fields))
    return unknown_from(value)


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


def _add(vm: Machine, given: Arguments) -> Value:
    return operate(vm, "+", [given.at(0), given.at(1)])


def _reduce(vm: Machine, given: Arguments) -> Value:
    items = [*given.positional[2:], *vm.items(given.at(1))]
    if not items or not Seq(items).is_exact:
        return Unknown("a list's items depend on run time")
    return reduce(lambda total, one: vm.call(given.at(0), total, one), items)


def _sum(vm: Machine, given: Arguments) -> Value:
    start = given.get(1, "start") or Const(0)
    if isinstance(start, Seq):
        return vm.new_list(start.items + common.flatten(vm, vm.items(given.at(0)), 1))
    return _reduce(vm, Arguments([Builtin(_add), given.at(0), start]))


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


def _replace_matches(vm: Machine, given: Arguments) -> Value:
    """`re.sub`, whose replacement may be a function of the project."""
    pattern, text, replace = text_of(given.get(0)), text_of(given.get(2)), given.get(1)
    is_plain = len(given.positional) == 3 and not given.named
    if pattern is None or text is None or not is_plain or not isinstance(replace, Closure):
        return common.pure(_substitute)(vm, given)
    try:
        matches = list(common.compile_safely(pattern, re.NOFLAG, text).finditer(text))
    except (ValueError, re.error):
        return unknown_from(given.at(0))
    parts: list[Value] = []
    end = 0
    for match in matches:
        found = Obj(slots={"group": Builtin(common.pure(match.group))})
        parts += (Const(text[end : match.start()]), vm.call(replace, found))
        end = match.end()
    return concatenate(vm, [*parts, Const(text[end:])])


def _find_all(pattern: str, text: str) -> list[object]:
    return common.compile_safely(pattern, re.NOFLAG, text).findall(text)


def _split_at_matches(pattern: str, text: str) -> list[str]:
    return common.compile_safely(pattern, re.NOFLAG, text).split(text)


def pattern_method(compiled: Library, name: str) -> Value | None:
    """Return a method of a regular expression that has no flags."""
    given = compiled.origin.arguments if compiled.path == "re.compile()" and compiled.origin else None
    if given is None or len(given.positional) != 1 or given.named:
        return None
    methods: dict[str, Callable[..., object]] = {
        "sub": _substitute,
        "findall": _find_all,
        "split": _split_at_matches,
    }
    return common.pure_method(methods.get(name), given.at(0))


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
    "sum": _sum,
    "functools.reduce": _reduce,
    "operator.add": _add,
    "any": _any,
    "all": _all,
    "itertools.chain": lambda vm, given: vm.new_list(list(chain(*map(vm.items, given.positional)))),
    "next": _next,
    "max": _extreme(max),
    "min": _extreme(min),
    "copy.copy": lambda vm, given: _copy(vm, given.at(0), 1),
    "copy.deepcopy": lambda vm, given: _copy(vm, given.at(0), MAX_COPY_DEPTH),
    "collections.defaultdict": _default_dictionary,
    "itertools.chain.from_iterable": lambda vm, given: vm.new_list(
        common.flatten(vm, vm.items(given.at(0)), 1)
    ),
    "re.escape": common.pure(re.escape),
    "property": _flavored(ir.Flavor.GETTER),
    "functools.cached_property": _flavored(ir.Flavor.CACHED),
    "staticmethod": _flavored(ir.Flavor.STATIC),
    "classmethod": _flavored(ir.Flavor.CLASS),
    "functools.partial": _partial,
    "functools.cache": _cache,
    "functools.lru_cache": _cache,
    "functools.wraps": _wraps,
    "functools.update_wrapper": lambda vm, given: vm.call(
        _wraps(vm, Arguments([given.at(1, "wrapped")])), given.at(0, "wrapper")
    ),
    "typing.cast": lambda vm, given: given.at(1),
    "asyncio.run": common.first_argument,
    "re.sub": _replace_matches,
    "re.split": common.pure(_split_at_matches),
    "re.findall": common.pure(_find_all),
}
